"""Lengths of vectors, and distances between them."""

import math
from collections.abc import Set
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem._checks import one_of
from fastsem._native.weighting import Local, Norm, Weighting
from fastsem._sparse import is_sparse
from fastsem.corpora.bags import Bags
from fastsem.matutils._conversions import isbow
from fastsem.storage.names import storable

NormName = Literal["l1", "l2", "unique"]


def scaling(norm: NormName) -> Weighting:
    """What `unitvec` does, for whole batches."""
    return Weighting(Local.COUNT, np.empty(0), Norm[norm.upper()], unknown=1)


def veclen(vec: Any) -> float:
    return math.hypot(*(weight for _, weight in vec))


@storable("gensim.matutils.unitvec")
def unitvec(vec: Any, norm: NormName = "l2", return_norm: bool = False) -> Any:
    """A copy of an array, SciPy matrix or list of pairs, with length 1 unless it is all zeros.

    The length "unique" is the number of terms. `return_norm` adds the divisor as a second result.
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
    """The cosine of two lists of pairs; 0 if either is all zeros."""
    first, second = dict(vec1), dict(vec2)
    dot = sum(first[term] * second[term] for term in first.keys() & second.keys())
    return float(dot / (math.hypot(*first.values()) * math.hypot(*second.values()) or 1))


def _aligned(vec1: Any, vec2: Any, width: int | None = None) -> list[NDArray[np.float64]]:
    if all(isinstance(vec, (list, tuple)) and isbow(vec) for vec in (vec1, vec2)):
        return list(Bags.of([vec1, vec2]).dense(width, np.float64))
    return [np.ravel(v.toarray() if is_sparse(v) else np.asarray(v, float)) for v in (vec1, vec2)]


def kullback_leibler(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    from scipy.stats import entropy

    return float(entropy(*_aligned(vec1, vec2, num_features)))


def jensen_shannon(vec1: Any, vec2: Any, num_features: int | None = None) -> float:
    first, second = _aligned(vec1, vec2, num_features)
    return sum(kullback_leibler(side, (first + second) / 2) for side in (first, second)) / 2


def hellinger(vec1: Any, vec2: Any) -> float:
    first, second = _aligned(vec1, vec2)
    return math.sqrt(((np.sqrt(first) - np.sqrt(second)) ** 2).sum() / 2)


def jaccard(vec1: Any, vec2: Any) -> float:
    """For bags, 1 - shared weight / the weight of both, as gensim has it; else that of the sets."""
    vectors = [vec.toarray() if is_sparse(vec) else vec for vec in (vec1, vec2)]
    if all(map(isbow, vectors)):
        first, second = Bags.of(vectors).dense(None, np.float64)
        return 1 - float(np.minimum(first, second).sum()) / float((first + second).sum())
    return jaccard_distance(*(set(np.ravel(vec).tolist()) for vec in vectors))


def jaccard_distance(set1: Set[Any], set2: Set[Any]) -> float:
    return 1 - len(set1 & set2) / (len(set1 | set2) or 1)
