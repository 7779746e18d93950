"""Scores from 0 to 1 for a model of either library, from whatever is known of its corpus."""

from pathlib import Path
from typing import Any

import numpy as np
from matrix_corpora import Corpus, Lines

from fastsem.models import KeyedVectors

_MOST = 3000  # words, lines or documents that are compared with each other


def documents(corpus: Corpus) -> Lines:
    """For Doc2Vec: lines that have groups, and otherwise the halves of each."""
    if corpus.line_groups:
        return corpus.lines
    return [half for words in corpus.lines for half in _halves(words)]


def scores(model: Any, corpus: Corpus, test_sets: Path | None) -> dict[str, float]:
    if hasattr(model, "dv"):
        return {"documents": _document_score(model.dv.vectors, corpus)}
    vectors, found = KeyedVectors(model.vector_size), {}
    vectors.add_vectors(model.wv.index_to_key, np.nan_to_num(model.wv.vectors, posinf=0, neginf=0))
    if words := sorted(corpus.word_groups.keys() & vectors.key_to_index.keys()):
        groups = np.array([corpus.word_groups[word] for word in words])
        found["neighbours"] = _purity(vectors[words], groups)
    if corpus.prose:
        found["retrieval"] = _retrieval(vectors, corpus.prose)
    if corpus.analogies and test_sets:
        found["analogy"] = vectors.evaluate_word_analogies(test_sets / corpus.analogies, 30000)[0]
    return found


def _halves(words: list[str]) -> tuple[list[str], list[str]]:
    return words[: len(words) // 2], words[len(words) // 2 :]


def _some(count: int) -> slice:
    return slice(None, None, count // _MOST + 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    vectors = np.nan_to_num(vectors, posinf=0, neginf=0).astype(float)
    return (vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30)).astype(np.float32)


def _purity(vectors: np.ndarray, groups: np.ndarray) -> float:
    """The share of a vector's 3 nearest that are in its group."""
    unit, asked = _unit(vectors), np.arange(len(vectors))[_some(len(vectors))]
    cosines, hits = unit[asked] @ unit.T, []
    nearest = asked
    for _ in range(3):
        cosines[np.arange(len(asked)), nearest] = -2
        nearest = cosines.argmax(axis=1)
        hits.append(groups[nearest] == groups[asked])
    return float(np.mean(hits))


def _reciprocal_rank(firsts: np.ndarray, seconds: np.ndarray) -> float:
    """Of each first half, sought by its second."""
    cosines = _unit(seconds) @ _unit(firsts).T
    return float(np.mean(1 / (cosines >= cosines.diagonal()[:, None]).sum(axis=1)))


def _retrieval(vectors: KeyedVectors, lines: Lines) -> float:
    lines, unit = [words for words in lines if len(words) >= 20], _unit(vectors.vectors)

    def total(words: list[str]) -> np.ndarray:
        return unit[[vectors.key_to_index[word] for word in words if word in vectors]].sum(axis=0)

    totals = np.array([list(map(total, _halves(words))) for words in lines[_some(len(lines))]])
    return _reciprocal_rank(totals[:, 0], totals[:, 1])


def _document_score(vectors: np.ndarray, corpus: Corpus) -> float:
    if corpus.line_groups:
        return _purity(vectors, np.array(corpus.line_groups))
    long = np.flatnonzero([len(words) >= 20 for words in corpus.lines])
    long = long[_some(len(long))]
    return _reciprocal_rank(vectors[2 * long], vectors[2 * long + 1])
