"""Exhaustive search: the rows that are nearest to some queries."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control
from fastsem._native.search import dense
from fastsem._native.search.dense import Metric as Metric
from fastsem._util.jobs import run_sized
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Vector

Rows = NDArray[np.int64]

_QUERY_NUMBERS = 1 << 17  # searched for at once: they stay in the cache as the matrix streams by


class RowStore:
    """The rows that queries rank. Nothing above it knows how their numbers are encoded.

    It wraps a matrix and caches nothing. Another encoding, such as product quantisation, is a
    subclass that `KeyedVectors._row_store` returns.
    """

    def __init__(self, matrix: Vector) -> None:
        self._matrix = matrix

    def __len__(self) -> int:
        return len(self._matrix)

    def select(self, rows: range | Rows) -> "RowStore":
        """A store of some rows: a view of a range, and a copy of any others."""
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        return RowStore(self._matrix[chosen])

    def cosines(self, unit_query: Vector) -> Vector:
        """Each row's cosine with a query of length 1."""
        return cosines(self._matrix, unit_query)

    def distances(self, query: Vector) -> Any:
        """Each row's Euclidean distance from a query."""
        if self._matrix.dtype == np.float16:
            return np.sqrt(-_scores(self._matrix, query, Metric.EUCLIDEAN))
        return np.linalg.norm(self._matrix - query, axis=1)

    def nearest(self, queries: Vector, k: int, metric: Metric) -> tuple[Rows, Vector]:
        """See the function `nearest`."""
        return nearest(self._matrix, queries, k, metric)

    def analogy_answers(self, questions: Rows, k: int, multiply: bool) -> Rows:
        """The k best rows for each question of three rows, by 3CosAdd or else 3CosMul."""
        words, numbered = np.unique(questions, return_inverse=True)
        units, asked = _float32(unit(self._matrix[words])), numbered.reshape(-1, 3).astype(np.int32)
        return self._answers(units, asked, k, multiply)[0]

    def _answers(self, units: Vector, asked: Any, k: int, multiply: bool) -> tuple[Rows, Vector]:
        def work(threads: int, control: Control) -> tuple[Rows, Vector]:
            ranking = dense.Ranking(len(asked), k, threads, control)
            ranking.add_analogies(_searchable(self._matrix), units, asked, multiply)
            return ranking.best()

        return run_sized(work, len(self) * len(asked))


def _float32(array: Vector) -> NDArray[np.float32]:
    return np.ascontiguousarray(array, np.float32)


def _searchable(matrix: Vector) -> Vector:
    """The kernels read float32 and float16 in place, if in C order. Anything else is copied."""
    return np.ascontiguousarray(matrix, np.float16 if matrix.dtype == np.float16 else np.float32)


def _scores(matrix: Vector, query: Vector, metric: Metric) -> Vector:
    work = partial(dense.score_rows, _searchable(matrix), _float32(query), metric)
    return run_sized(work, matrix.size)


def cosines(matrix: Vector, unit_query: Vector) -> Vector:
    """Each row's cosine with a query of length 1, in float32."""
    return _scores(matrix, unit_query, Metric.COSINE)


def highest(scores: Vector, k: int) -> Rows:
    """Where the k highest scores are, best first."""
    if (k := min(k, len(scores))) < 1:
        return np.empty(0, np.int64)
    ranking = dense.Ranking(1, k, 1, Control())
    ranking.add_scores(_float32(scores))
    rows: Rows = ranking.best()[0][0]
    return rows[rows >= 0]


def nearest(matrix: Vector, queries: Vector, k: int, metric: Metric) -> tuple[Rows, Vector]:
    """For each query, k rows (-1 if there are too few) and their scores or distances.

    For cosines, queries must have length 1.
    """
    matrix, queries, k = _searchable(matrix), _float32(queries), min(k, len(matrix))
    rows, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)

    def work(part: slice, threads: int, control: Control) -> None:
        ranking = dense.Ranking(len(queries[part]), k, threads, control)
        ranking.add_nearest(matrix, queries[part], metric)
        rows[part], scores[part] = ranking.best()

    step = max(1, _QUERY_NUMBERS // max(matrix.shape[1], k, 1) // 64) * 64
    for start in range(0, len(queries) if k else 0, step):
        part = slice(start, start + step)
        run_sized(partial(work, part), matrix.size * len(queries[part]))
    return rows, np.sqrt(-scores) if metric is Metric.EUCLIDEAN else scores
