"""From the keys, vectors and weights that a user gives, to the vector that is searched for."""

import numbers
from typing import Any, Literal, NamedTuple

import numpy as np

from fastsem._util.checks import one_of
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Vector, VectorTable

Metric = Literal["cosine", "euclidean"]
Terms = list[tuple[Any, float]]


class Query(NamedTuple):
    """A vector to search for, and the rows of its own keys, which are never answers."""

    vector: Vector
    own_rows: set[int]


def make_query(table: VectorTable, positive: Any, negative: Any, metric: Metric) -> Query:
    """Combine the terms as `KeyedVectors.most_similar` describes."""
    if metric != "cosine":
        one_of("metric", metric, Metric)
    if not (terms := parse_terms(table, positive, negative)):
        raise ValueError("cannot compute similarity with no input")
    vectors = [weight * term_vector(table, item, metric == "cosine") for item, weight in terms]
    total: Any = sum(vectors[1:], vectors[0])
    if np.count_nonzero(np.isfinite(total)) < len(total):
        raise ValueError("the query's vector is not finite")
    net = sum(weight for _, weight in terms)
    vector = unit(total) if metric == "cosine" else total / (net if net > 0 else 1)
    return Query(vector, own_rows(table, terms))


def parse_terms(table: VectorTable, positive: Any, negative: Any) -> Terms:
    """Keys and vectors with their weights. A pair keeps its own, in either list."""
    terms: Terms = []
    for items, sign in (positive, 1.0), (negative, -1.0):
        if items is None:
            continue
        is_pair = isinstance(items, tuple) and len(items) == 2 and isinstance(items[1], float)
        for item in [items] if is_pair or _is_term(table, items) else items:
            if _is_term(table, item):
                terms.append((item, sign))
            elif len(item) == 2 and isinstance(item[1], numbers.Real):
                terms.append((item[0], float(item[1])))
            else:
                raise TypeError(f"expected a key, an array or a weighted pair, not {item!r:.80}")
    return terms


def _is_term(table: VectorTable, item: Any) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim == 1 and item.dtype.kind in "iuf"
    return table._is_one_key(item)


def own_rows(table: VectorTable, terms: Terms) -> set[int]:
    """The rows of those terms that are keys in the vocabulary."""
    return {table.get_index(key, -1) for key, _ in terms if not isinstance(key, np.ndarray)} - {-1}


def vector_of(table: VectorTable, item: Any, norm: bool) -> Vector:
    """A key's vector, of length 1 if `norm`; or an array, as it is."""
    if not isinstance(item, np.ndarray):
        return table.get_vector(item, norm=norm)
    if item.shape != (table.vector_size,):
        raise ValueError(f"expected a vector of size {table.vector_size}, not {item.shape}")
    return item


def term_vector(table: VectorTable, item: Any, norm: bool) -> Vector:
    """`vector_of`, in at least float32. Refuses FastText's zeros for a word without n-grams."""
    vector = vector_of(table, item, norm)
    if not (np.count_nonzero(vector) or isinstance(item, np.ndarray) or table.has_index_for(item)):
        raise KeyError(f"Key '{item}' not present, and too short to have any n-grams")
    return vector.astype(np.float32) if vector.dtype.char == "e" else vector


def nonzero(vector: Vector) -> Vector:
    """Refuses zeros: all keys are equally near to them, so any ranking would be arbitrary."""
    if not np.count_nonzero(vector):
        raise ValueError("the query's vector is all zeros, so it has no neighbours")
    return vector
