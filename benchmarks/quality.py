"""One evaluator for the vectors of every program."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from fastsem.models import KeyedVectors


def scores(theirs: Any, corpus: Path, test_sets: Path | None) -> dict[str, float]:
    vectors = KeyedVectors(theirs.vector_size)
    vectors.add_vectors(theirs.index_to_key, theirs.vectors)
    found = {}
    if test_sets:
        found["analogy"] = vectors.evaluate_word_analogies(
            test_sets / "questions-words.txt", 30000
        )[0]
        pairs = [vectors.evaluate_word_pairs(path) for path in test_sets.glob("*.tsv")]
        if pairs:
            found["similarity"] = float(np.mean([spearman[0] for _, spearman, _ in pairs]))
    return found | {"retrieval": retrieval(vectors, corpus)}


def retrieval(vectors: KeyedVectors, corpus: Path, most: int = 5000) -> float:
    """For any language: the mean reciprocal rank of a line's first half, sought by its second."""
    with corpus.open(encoding="utf-8") as file:
        known = ([word for word in line.split() if word in vectors] for line in file)
        lines = list(itertools.islice((words for words in known if len(words) >= 20), most))
    firsts = [vectors.get_mean_vector(words[: len(words) // 2]) for words in lines]
    seconds = [vectors.get_mean_vector(words[len(words) // 2 :]) for words in lines]
    return reciprocal_rank(firsts, seconds) if lines else 0


def reciprocal_rank(targets: Any, queries: Any) -> float:
    """Query i should find target i."""
    index = KeyedVectors(len(targets[0]))
    index.add_vectors(range(len(targets)), targets)
    answers = enumerate(index.most_similar_batch(queries, topn=100))
    hits = (1 / rank for n, found in answers for rank, (key, _) in enumerate(found, 1) if key == n)
    return sum(hits) / len(targets)
