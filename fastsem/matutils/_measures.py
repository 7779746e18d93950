"""Lengths of vectors, and distances between them."""

import math
from collections.abc import Set
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem._native.bags.weighting import Local, Norm, Weighting
from fastsem._util.checks import one_of
from fastsem._util.sparse import is_sparse
from fastsem.corpora.bags import Bags
from fastsem.matutils._conversions import isbow
from fastsem.storage.names import storable

NormName = Literal["l1", "l2", "unique"]


def scaling(norm: NormName) -> Weighting:
    """What `unitvec` does, for whole batches."""
    return Weighting(Local.COUNT, np.empty(0), Norm[norm.upper()], unknown=1)


def veclen(vec: Any) -> float:
    """Find the Euclidean norm of a bag of words.

    Args:
        vec: (id, weight) pairs.

    Returns:
        The norm; 0 if there are none.
    """
    return math.hypot(*(weight for _, weight in vec))


@storable("gensim.matutils.unitvec")
def unitvec(vec: Any, norm: NormName = "l2", return_norm: bool = False) -> Any:
    """Scale a vector to length 1. Zeros stay zeros.

    Args:
        vec: An array, a SciPy matrix or (id, weight) pairs.
        norm: What length means: "l2", "l1", or "unique" for the number of terms.
        return_norm: Return the divisor too.

    Returns:
        A copy in the same form; with `return_norm`, that and the divisor.

    Raises:
        ValueError: If `vec` is none of those, or `norm` is unknown.

    Examples:
        >>> unitvec([(0, 3), (7, 4)], return_norm=True)
        ([(0, 0.6), (7, 0.8)], 5.0)
    """
    if norm != "l2":
        one_of("norm", norm, NormName)
    if isinstance(vec, np.ndarray):
        length = _length(vec, norm)
        scaled: Any = vec / length
    elif is_sparse(vec):
        length = _length((vec := vec.tocsr()).data, norm)
        scaled = vec.astype(vec.dtype if vec.dtype.kind == "f" else float)
        scaled.data /= length
    else:
        try:
            pairs = list(vec)
            weights = [weight for _, weight in pairs]
        except TypeError:
            raise ValueError("expected an array, a SciPy matrix or (id, weight) pairs") from None
        length = (math.hypot(*weights) or 1.0) if norm == "l2" else _length(weights, norm)
        scaled = [(term, weight / length) for term, weight in pairs]
    return (scaled, length) if return_norm else scaled


def _length(values: Any, norm: NormName) -> float:
    values = np.asarray(values, float).ravel()
    if norm == "l2":
        return math.sqrt(values.dot(values)) or 1.0
    return float(np.abs(values).sum() if norm == "l1" else np.count_nonzero(values)) or 1.0


def cossim(vec1: Any, vec2: Any) -> float:
    """Find the cosine similarity of two bags of words.

    Args:
        vec1: (id, weight) pairs.
        vec2: Likewise.

    Returns:
        The cosine; 0 if either is all zeros.

    Examples:
        >>> cossim([(0, 3), (1, 4)], [(1, 2)])
        0.8
    """
    first, second = dict(vec1), dict(vec2)
    dot = sum(first[term] * second[term] for term in first.keys() & second.keys())
    return float(dot / (math.hypot(*first.values()) * math.hypot(*second.values()) or 1))


def _aligned(vec1: Any, vec2: Any, width: int | None = None) -> list[NDArray[np.float64]]:
    if all(isinstance(vec, (list, tuple)) and isbow(vec) for vec in (vec1, vec2)):
        return list(Bags.of([vec1, vec2]).dense(width, np.float64))
    return [np.ravel(v.toarray() if is_sparse(v) else np.asarray(v, float)) for v in (vec1, vec2)]


def kullback_leibler(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    """Find the Kullback-Leibler divergence of two distributions, each scaled to sum to 1.

    Args:
        vec1: A distribution: an array, a SciPy matrix or (id, weight) pairs.
        vec2: Another, in the same form.
        num_features: The number of dimensions of pairs; by default, as many as they use.

    Returns:
        KL(vec1 || vec2) in nats; infinite if `vec2` is 0 where `vec1` is not.
    """
    from scipy.stats import entropy

    return float(entropy(*_aligned(vec1, vec2, num_features)))


def jensen_shannon(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    """Find the Jensen-Shannon divergence of two distributions.

    Args:
        vec1: A distribution: an array, a SciPy matrix or (id, weight) pairs.
        vec2: Another, in the same form.
        num_features: The number of dimensions of pairs; by default, as many as they use.

    Returns:
        The mean of their `kullback_leibler` divergences from their mean.
    """
    first, second = _aligned(vec1, vec2, num_features)
    return sum(kullback_leibler(side, (first + second) / 2) for side in (first, second)) / 2


def hellinger(vec1: Any, vec2: Any) -> float:
    """Find the Hellinger distance of two distributions.

    Args:
        vec1: A distribution: an array, a SciPy matrix or (id, weight) pairs.
        vec2: Another, in the same form.

    Returns:
        From 0, if they are equal, to 1, if they share nothing.
    """
    first, second = _aligned(vec1, vec2)
    return math.sqrt(((np.sqrt(first) - np.sqrt(second)) ** 2).sum() / 2)


def jaccard(vec1: Any, vec2: Any) -> float:
    """Find the Jaccard distance of two vectors, as gensim defines it.

    Args:
        vec1: (id, weight) pairs, an array or a SciPy matrix.
        vec2: Another, in the same form.

    Returns:
        For pairs, 1 - their shared weight / the weight of both. Otherwise, the
        `jaccard_distance` of their sets of values.

    Raises:
        ZeroDivisionError: If both are pairs without any weight.
    """
    vectors = [vec.toarray() if is_sparse(vec) else vec for vec in (vec1, vec2)]
    if all(map(isbow, vectors)):
        first, second = Bags.of(vectors).dense(None, np.float64)
        return 1 - float(np.minimum(first, second).sum()) / float((first + second).sum())
    return jaccard_distance(*(set(np.ravel(vec).tolist()) for vec in vectors))


def jaccard_distance(set1: Set[Any], set2: Set[Any]) -> float:
    """Find the Jaccard distance of two sets.

    Args:
        set1: A set.
        set2: Another.

    Returns:
        1 - the size of their intersection / that of their union; 1 if both are empty.
    """
    return 1 - len(set1 & set2) / (len(set1 | set2) or 1)
