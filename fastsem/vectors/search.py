"""The rows of a matrix that are nearest to some queries."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._jobs import run_sized
from fastsem._native import search
from fastsem._native.control import Control
from fastsem._native.search import Metric as Metric

Matrix = NDArray[np.floating]
Rows = NDArray[np.int64]

_QUERY_NUMBERS = 1 << 17  # searched for at once: they stay in the cache as the matrix streams by


def as_float32(array: Any) -> NDArray[np.float32]:
    return np.ascontiguousarray(array, np.float32)


def cosines(matrix: Matrix, unit_query: Matrix) -> NDArray[np.float32]:
    work = partial(search.cosines, as_float32(matrix), as_float32(unit_query))
    return run_sized(work, matrix.size)


def highest(scores: Matrix, k: int) -> Rows:
    """Where the k highest scores are, best first."""
    if min(k, len(scores)) < 1:
        return np.empty(0, np.int64)
    ranking = search.Ranking(1, min(k, len(scores)), 1, Control())
    ranking.add_scores(as_float32(scores))
    rows: Rows = ranking.best()[0][0]
    return rows[rows >= 0]


def nearest(matrix: Matrix, queries: Matrix, k: int, metric: Metric) -> tuple[Rows, Matrix]:
    """For each query, k rows (-1 if there are too few) and their scores or distances.

    For cosines, queries must have length 1.
    """
    matrix, queries, k = as_float32(matrix), as_float32(queries), min(k, len(matrix))
    rows, scores = np.empty((len(queries), k), np.int64), np.empty((len(queries), k), np.float32)

    def work(part: slice, threads: int, control: Control) -> None:
        ranking = search.Ranking(len(queries[part]), k, threads, control)
        ranking.add_nearest(matrix, queries[part], metric)
        rows[part], scores[part] = ranking.best()

    step = max(1, _QUERY_NUMBERS // max(matrix.shape[1], k, 1) // 64) * 64
    for start in range(0, len(queries) if k else 0, step):
        part = slice(start, start + step)
        run_sized(partial(work, part), matrix.size * len(queries[part]))
    return rows, np.sqrt(-scores) if metric is Metric.EUCLIDEAN else scores


def analogy_answers(
    matrix: Matrix, unit_words: Matrix, questions: NDArray[np.int32], k: int, multiply: bool
) -> Rows:
    """The k best rows for each question, which is three row numbers in `unit_words`."""

    def work(threads: int, control: Control) -> Rows:
        ranking = search.Ranking(len(questions), k, threads, control)
        ranking.add_analogies(as_float32(matrix), as_float32(unit_words), questions, multiply)
        return ranking.best()[0]

    return run_sized(work, len(matrix) * len(questions))
