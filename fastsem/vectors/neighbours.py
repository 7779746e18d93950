"""Queries that rank the whole vocabulary."""

import numbers
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from fastsem._checks import one_of
from fastsem.vectors import search
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Key, Vector, VectorTable

Neighbours = list[tuple[Key, float]]
Metric = Literal["cosine", "euclidean"]

_METRICS = {"cosine": search.Metric.COSINE, "euclidean": search.Metric.EUCLIDEAN}


class Indexer(Protocol):
    def most_similar(self, vector: Vector, num_neighbors: int) -> Neighbours: ...


class _Query(NamedTuple):
    vector: Vector
    own_rows: set[int]


class NeighbourQueries(VectorTable):
    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> Any:
        """The keys nearest to a mix of others, as (key, score) pairs without the query's own keys.

        Args:
            positive: A key or vector, or a list of them and of (key or vector, weight) pairs.
            negative: Likewise, to subtract.
            topn: How many to return. None gives every candidate's score, as an array.
            clip_start: The first row to search.
            clip_end: The row to stop before.
            restrict_vocab: Search only so many of the first, and most frequent, keys.
            indexer: An approximate index to ask instead, such as `similarities.HnswIndexer`.
            among: Search only these keys.
            metric: "cosine" mixes unit vectors. "euclidean" takes the weighted sum of the vectors
                as they are, over the net weight if that is positive, and scores by distance.
        """
        if topn is not None and topn < 1:
            return []
        query = self._query(positive, negative, metric)
        rows = self._candidates(clip_start, clip_end, restrict_vocab, among, topn is None)
        if topn is None:
            matrix = self._rows(rows)
            if metric == "euclidean":
                return np.linalg.norm(matrix - query.vector, axis=1)
            return search.cosines(matrix, query.vector)
        if metric == "cosine":
            self._directed(query.vector)
        if indexer is None:
            return self._nearest([query], rows, topn, metric)[0]
        if metric != "cosine" or len(rows) != len(self):
            raise ValueError("an indexer searches all keys by cosine, and cannot be restricted")
        own_keys = [self.index_to_key[row] for row in query.own_rows]

        def find(count: int) -> Neighbours:
            found = indexer.most_similar(query.vector, count + len(own_keys))
            return [(key, score) for key, score in found if key not in own_keys][:count]

        return self._without_vacant(find(topn), topn, find)

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> list[Neighbours]:
        """`most_similar(query)` for each query, many times sooner than one by one.

        By cosine, a vector of zeros gets an empty list.
        """
        if isinstance(queries, str):
            raise TypeError(f"expected a list of queries, such as [{queries!r}]")
        mixed = [self._query(query, None, metric) for query in queries]
        if topn < 1 or not mixed:
            return [[] for _ in mixed]
        found = self._nearest(mixed, self._candidates(0, None, restrict_vocab, among), topn, metric)
        ranked = (metric != "cosine" or np.count_nonzero(query.vector) for query in mixed)
        return [each if is_ranked else [] for each, is_ranked in zip(found, ranked, strict=True)]

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Vector, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Like `most_similar`, but multiplying similarities: 3CosMul (Levy, Goldberg 2014)."""
        if topn is not None and topn < 1:
            return []
        terms = list(self._terms(positive, negative))
        if not any(weight > 0 for _, weight in terms):
            raise ValueError("cannot compute similarity with no input")
        matrix = self.vectors[: restrict_vocab or None]
        above, below = np.ones((2, len(matrix)), np.float32)
        for item, weight in terms:
            shifted = (1 + search.cosines(matrix, self._directed(self._term(item, norm=True)))) / 2
            product = above if weight > 0 else below
            product *= np.maximum(shifted, 0) ** abs(weight)
        scores = above / (below + 0.000001)
        return scores if topn is None else self._ranked(scores, topn, self._own_rows(terms))

    def _ranked(self, scores: Vector, topn: int, skip: set[int] | None = None) -> Neighbours:
        skip = skip or set()

        def find(count: int) -> Neighbours:
            rows = search.highest(scores, count + len(skip))
            return self._named(rows, scores[rows], skip, count)

        return self._without_vacant(find(topn), topn, find)

    def _without_vacant(
        self, found: Neighbours, topn: int, find: Callable[[int], Neighbours]
    ) -> Neighbours:
        """Searches again for more, if some rows that were `found` stand for nothing."""
        asked = topn
        while True:
            real = [pair for pair in found if not self._is_vacant(pair[0])]
            if len(real) >= topn or len(found) < asked:
                return real[:topn]
            found = find(asked := 16 * asked)

    def _named(self, rows: search.Rows, scores: Vector, skip: set[int], topn: int) -> Neighbours:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        keys = self.index_to_key
        return [(keys[row], score) for row, score in pairs if row >= 0 and row not in skip][:topn]

    def _nearest(
        self, queries: Sequence[_Query], rows: range | search.Rows, topn: int, metric: Metric
    ) -> list[Neighbours]:
        found = self._search(queries, rows, topn, metric)
        if not self._vacant and (not len(self) or self.index_to_key[-1] is not None):
            return found

        def find(query: _Query, count: int) -> Neighbours:
            return self._search([query], rows, count, metric)[0]

        pairs = zip(found, queries, strict=True)
        return [self._without_vacant(each, topn, partial(find, query)) for each, query in pairs]

    def _search(
        self, queries: Sequence[_Query], rows: range | search.Rows, topn: int, metric: Metric
    ) -> list[Neighbours]:
        spare = max(len(query.own_rows) for query in queries)
        matrix, vectors = self._rows(rows), np.array([query.vector for query in queries])
        found, scores = search.nearest(matrix, vectors, topn + spare, _METRICS[metric])
        if not isinstance(rows, range):
            found = np.where(found < 0, -1, rows[found])
        elif rows.start:
            found[found >= 0] += rows.start
        return [self._named(found[i], scores[i], q.own_rows, topn) for i, q in enumerate(queries)]

    def _candidates(
        self,
        start: int,
        end: int | None,
        first: int | None,
        among: Iterable[Key] | None,
        as_given: bool = False,
    ) -> range | search.Rows:
        span = range(len(self.vectors))[slice(0, first) if first else slice(start, end or None)]
        if among is None:
            return span
        if isinstance(among, str):
            raise TypeError(f"among must be a collection of keys, such as [{among!r}]")
        rows = np.fromiter(map(self.get_index, among), np.int64)
        rows = rows[(span.start <= rows) & (rows < span.stop)]
        return rows if as_given else np.unique(rows)

    def _rows(self, rows: range | search.Rows) -> Vector:
        return (
            self.vectors[rows.start : rows.stop] if isinstance(rows, range) else self.vectors[rows]
        )

    def _query(self, positive: Any, negative: Any, metric: Metric) -> _Query:
        if metric != "cosine":
            one_of("metric", metric, Metric)
        terms = list(self._terms(positive, negative))
        if not terms:
            raise ValueError("cannot compute similarity with no input")
        vectors = [weight * self._term(item, metric == "cosine") for item, weight in terms]
        total: Any = sum(vectors[1:], vectors[0])
        if np.count_nonzero(np.isfinite(total)) < len(total):
            raise ValueError("the query's vector is not finite")
        net = sum(weight for _, weight in terms)
        vector = unit(total) if metric == "cosine" else total / (net if net > 0 else 1)
        return _Query(vector, self._own_rows(terms))

    def _term(self, item: Any, norm: bool) -> Vector:
        """`_vector_of`, but for the zeros that FastText gives a word of which it knows nothing."""
        vector = self._vector_of(item, norm)
        if not (
            np.count_nonzero(vector) or isinstance(item, np.ndarray) or self.has_index_for(item)
        ):
            raise KeyError(f"Key '{item}' not present, and too short to have any n-grams")
        return vector

    @staticmethod
    def _directed(vector: Vector) -> Vector:
        """All keys are equally near to zeros, so any ranking of them would be arbitrary."""
        if not np.count_nonzero(vector):
            raise ValueError("the query's vector is all zeros, so it has no neighbours")
        return vector

    def _terms(self, positive: Any, negative: Any) -> Iterator[tuple[Any, float]]:
        """Keys and vectors with their weights. A pair keeps its own, in either list."""
        for items, sign in (positive, 1.0), (negative, -1.0):
            if items is None:
                continue
            single = self._is_item(items) or (
                isinstance(items, tuple) and len(items) == 2 and isinstance(items[1], float)
            )
            for item in [items] if single else items:
                if self._is_item(item):
                    yield item, sign
                elif len(item) == 2 and isinstance(item[1], numbers.Real):
                    yield item[0], float(item[1])
                else:
                    raise TypeError(
                        f"expected a key, an array or a weighted pair, not {item!r:.80}"
                    )

    def _is_item(self, item: Any) -> bool:
        if isinstance(item, np.ndarray):
            return item.ndim == 1 and item.dtype.kind in "iuf"
        return self._is_one_key(item)

    def _vector_of(self, item: Any, norm: bool) -> Vector:
        """Keys may be scaled to length 1; arrays never are."""
        if not isinstance(item, np.ndarray):
            return self.get_vector(item, norm=norm)
        if item.shape != (self.vector_size,):
            raise ValueError(f"expected a vector of size {self.vector_size}, not {item.shape}")
        return item

    def _own_rows(self, terms: Iterable[tuple[Any, float]]) -> set[int]:
        keys = (item for item, _ in terms if not isinstance(item, np.ndarray))
        return {self.get_index(key, -1) for key in keys} - {-1}
