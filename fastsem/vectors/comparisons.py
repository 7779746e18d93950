"""Means of sets of keys, and distances between such sets."""

import itertools
import logging
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsem.vectors.norms import unit
from fastsem.vectors.queries import vector_of
from fastsem.vectors.table import Key, Vector, VectorTable

logger = logging.getLogger("fastsem.models.keyedvectors")


def weighted_mean(
    table: VectorTable, items: list[Any], weights: ArrayLike | None, norm: bool, skip_unknown: bool
) -> Vector:
    """The mean of keys and arrays, or zeros if none is known. `norm` scales keys to length 1."""
    if not items:
        raise ValueError("cannot compute mean with no input")
    shares = np.ones(len(items)) if weights is None else np.asarray(weights, float)
    if shares.shape != (len(items),):
        raise ValueError("keys and weights must have the same length")
    if skip_unknown and not all(used := [isinstance(i, np.ndarray) or i in table for i in items]):
        items, shares = list(itertools.compress(items, used)), shares[used]
    if not items:
        return np.zeros(table.vector_size)
    if any(isinstance(item, np.ndarray) for item in items):
        vectors: Vector = np.array([vector_of(table, item, norm) for item in items])
    else:
        vectors = unit(table[items]) if norm else table[items]
    total: Vector = shares.dot(vectors)
    return total / (len(items) if weights is None else np.abs(shares).sum() or 1)


def by_centrality(table: VectorTable, words: list[Key], norm: bool) -> list[tuple[Any, Key]]:
    """(score, word) for the known words, from the nearest to their mean to the farthest."""
    if unknown := [word for word in words if word not in table]:
        logger.warning("ignoring words that have no vectors: %s", unknown)
    if not (known := [word for word in words if word in table]):
        raise ValueError("cannot select a word from an empty list")
    vectors = unit(table[known]) if norm else table[known]
    scores = vectors @ unit(vectors.mean(axis=0))
    return sorted(zip(scores, known, strict=True), key=lambda p: (p[0], str(p[1])), reverse=True)


def movers_distance(table: VectorTable, first: list[Key], second: list[Key], norm: bool) -> float:
    """The cost of the best transport between two documents' known words."""
    from ot import emd2
    from scipy.spatial.distance import cdist

    bags = [Counter(word for word in words if word in table) for words in (first, second)]
    if not all(bags):
        return float("inf")
    points = [np.array([table.get_vector(word, norm=norm) for word in bag]) for bag in bags]
    masses = [np.array(list(bag.values())) / bag.total() for bag in bags]
    return float(emd2(*masses, cdist(*points)))
