"""An extrinsic probe: how well a linear model finds named entities from the vectors alone."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.evaluation_sets import read_tagged
from fastsem.formats.files import Source, name_of
from fastsem.vectors.norms import unit

_FOLDS = 3


def tagging_f1(vectors: Any, source: Source) -> tuple[float, float]:
    """Measure how well named entities can be recognised from word vectors alone.

    Logistic regression tags each token from its vector and its two neighbours'. Each third of the
    file is tagged by a model fitted to the rest. A word is looked up as it is, then in lower case.

    Args:
        vectors: A `KeyedVectors`.
        source: A CoNLL file, with a word first and its tag last on each line.

    Returns:
        The F1 of whole entities, and the share of the tokens that have a vector.

    Raises:
        ValueError: The file is malformed, or has too few entities to learn from.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_predict

    sentences = read_tagged(source)
    words, tags = zip(*itertools.chain.from_iterable(sentences), strict=True)
    sentence = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    features, coverage = _features(vectors, words, sentence)
    kinds, fold = np.array([tag[2:] for tag in tags]), sentence * _FOLDS // len(sentences)
    splits = [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in np.unique(fold)]
    if any(len(set(kinds[fitted])) < 2 for fitted, _ in splits):
        raise ValueError(f"{name_of(source)} has too few entities to learn from")
    tagger = LogisticRegression(C=10, max_iter=1000, tol=1e-4)
    guesses = [
        f"I-{k}" if k else "O" for k in cross_val_predict(tagger, features, kinds, cv=splits)
    ]
    true, found = (set(entities(side, sentence.tolist())) for side in (tags, guesses))
    return 2 * len(true & found) / (len(true) + len(found)), coverage


def _features(vectors: Any, words: Sequence[str], sentence: Any) -> tuple[NDArray[Any], float]:
    numbers = {word: number for number, word in enumerate(dict.fromkeys(words))}
    rows = np.zeros((len(numbers), vectors.vector_size), np.float32)
    for word, number in numbers.items():
        key = word if word in vectors.key_to_index else word.lower()
        if key in vectors:
            rows[number] = unit(vectors[key])
    own = rows[[numbers[word] for word in words]]
    linked = (np.diff(sentence) == 0)[:, None]
    before = np.pad(own[:-1] * linked, ((1, 0), (0, 0)))
    after = np.pad(own[1:] * linked, ((0, 1), (0, 0)))
    return np.hstack([before, own, after]), float(own.any(axis=1).mean())


def entities(tags: Sequence[str], sentence: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    """The start, end and type of each, in IOB1, IOB2 or BIOES."""
    start = 0
    for at in range(1, len(tags) + 1):
        if (
            at == len(tags)
            or (sentence[at], tags[at][2:]) != (sentence[at - 1], tags[at - 1][2:])
            or tags[at][0] in "BSU"
            or tags[at - 1][0] in "ESUL"
        ):
            if tags[start] != "O":
                yield start, at, tags[start][2:]
            start = at
