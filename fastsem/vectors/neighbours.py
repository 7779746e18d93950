"""Ranking the vocabulary: from a store's rows to (key, score) pairs."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import Protocol

import numpy as np

from fastsem.vectors import search
from fastsem.vectors.queries import Metric, Query, Terms, nonzero, term_vector
from fastsem.vectors.search import Rows, RowStore
from fastsem.vectors.table import Key, Vector, VectorTable, is_placeholder

Neighbours = list[tuple[Key, float]]

_METRICS = {"cosine": search.Metric.COSINE, "euclidean": search.Metric.EUCLIDEAN}


class Indexer(Protocol):
    """An approximate index, such as `HnswIndexer` or gensim's `AnnoyIndexer`."""

    def most_similar(self, vector: Vector, num_neighbors: int) -> Neighbours: ...


def candidates(
    table: VectorTable, span: range, among: Iterable[Key] | None, as_given: bool = False
) -> range | Rows:
    """The rows in `span`, or those of them whose keys are `among` some: sorted, or `as_given`."""
    if among is None:
        return span
    if isinstance(among, str):
        raise TypeError(f"among must be a collection of keys, such as [{among!r}]")
    rows = np.fromiter(map(table.get_index, among), np.int64)
    rows = rows[(span.start <= rows) & (rows < span.stop)]
    return rows if as_given else np.unique(rows)


class ExactSearch:
    """Scores every one of some `rows` of a store, and names the best by the table's keys."""

    def __init__(self, table: VectorTable, store: RowStore, rows: range | Rows, metric: Metric):
        self._table, self._store, self._rows, self._metric = table, store.select(rows), rows, metric

    def scores(self, query: Query) -> Vector:
        """The cosine or distance of each row."""
        score = self._store.cosines if self._metric == "cosine" else self._store.distances
        return score(query.vector)

    def nearest(self, queries: Sequence[Query], topn: int) -> list[Neighbours]:
        """The `topn` neighbours of each query."""
        table, found = self._table, self._search(queries, topn)
        if not table._vacant and (not len(table) or table.index_to_key[-1] is not None):
            return found

        def find(query: Query, count: int) -> Neighbours:
            return self._search([query], count)[0]

        pairs = zip(queries, found, strict=True)
        return [_without_placeholders(table, partial(find, q), topn, first) for q, first in pairs]

    def _search(self, queries: Sequence[Query], topn: int) -> list[Neighbours]:
        k = topn + max(len(query.own_rows) for query in queries)
        vectors = np.array([query.vector for query in queries])
        found, scores = self._store.nearest(vectors, k, _METRICS[self._metric])
        if not isinstance(self._rows, range):
            found = np.where(found < 0, -1, self._rows[found])
        elif self._rows.start:
            found[found >= 0] += self._rows.start
        keys = self._table.index_to_key
        return [_pairs(keys, found[i], scores[i], q.own_rows)[:topn] for i, q in enumerate(queries)]


def approximate(table: VectorTable, indexer: Indexer, query: Query, topn: int) -> Neighbours:
    """The `topn` neighbours that an indexer finds."""
    own_keys = [table.index_to_key[row] for row in query.own_rows]

    def find(count: int) -> Neighbours:
        found = indexer.most_similar(query.vector, count + len(own_keys))
        return [(key, score) for key, score in found if key not in own_keys][:count]

    return _without_placeholders(table, find, topn, find(topn))


def top_keys(table: VectorTable, scores: Vector, topn: int, skip: Collection[int]) -> Neighbours:
    """The `topn` keys with the highest `scores`, other than those in the rows `skip`."""

    def find(count: int) -> Neighbours:
        rows = search.highest(scores, count + len(skip))
        return _pairs(table.index_to_key, rows, scores[rows], skip)[:count]

    return _without_placeholders(table, find, topn, find(topn))


def cosmul_scores(table: VectorTable, store: RowStore, terms: Terms) -> Vector:
    """Each row's 3CosMul: its similarities to positive terms, over those to negative ones."""
    if not any(weight > 0 for _, weight in terms):
        raise ValueError("cannot compute similarity with no input")
    above, below = np.ones((2, len(store)), np.float32)
    for item, weight in terms:
        shifted = (1 + store.cosines(nonzero(term_vector(table, item, norm=True)))) / 2
        product = above if weight > 0 else below
        product *= np.maximum(shifted, 0) ** abs(weight)
    scores: Vector = above / (below + 0.000001)
    return scores


def _pairs(keys: list[Key], rows: Rows, scores: Vector, skip: Collection[int]) -> Neighbours:
    pairs = zip(rows.tolist(), scores.tolist(), strict=True)
    return [(keys[row], score) for row, score in pairs if row >= 0 and row not in skip]


def _without_placeholders(
    table: VectorTable, find: Callable[[int], Neighbours], topn: int, found: Neighbours
) -> Neighbours:
    """Searches again for more, if some keys that were `found` are placeholders."""
    asked = topn
    while True:
        real = [pair for pair in found if not is_placeholder(table, pair[0])]
        if len(real) >= topn or len(found) < asked:
            return real[:topn]
        found = find(asked := 16 * asked)
