"""Queries about given keys and sets of keys."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastsem.vectors import search
from fastsem.vectors.neighbours import NeighbourQueries
from fastsem.vectors.norms import cosine, unit
from fastsem.vectors.table import Key, Vector, listed

logger = logging.getLogger("fastsem.models.keyedvectors")


class Comparisons(NeighbourQueries):
    def similarity(self, w1: Key, w2: Key) -> Any:
        """The cosine of two keys."""
        return cosine(self[w1], self[w2])

    def distance(self, w1: Key, w2: Key) -> Any:
        return 1 - self.similarity(w1, w2)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Vector:
        query, matrix = unit(np.asarray(vector_1)), np.asarray(vectors_all)
        return search.cosines(matrix, query) if matrix.itemsize <= 4 else unit(matrix) @ query

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> Vector:
        """One minus the cosine with each of `other_words`, or else with every key."""
        is_key = self._is_one_key(word_or_vector)
        vector = self.get_vector(word_or_vector) if is_key else word_or_vector
        rows = [self.get_index(word) for word in listed(other_words)]
        return 1 - self.cosine_similarities(vector, self.vectors[rows] if rows else self.vectors)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """The keys that are closer to `key1` than `key2` is."""
        self._directed(self._term(key1, norm=False))
        distances, own = self.distances(key1), self.get_index(key1)
        rows = np.flatnonzero(distances < distances[self.get_index(key2)])
        keys = (self.index_to_key[row] for row in rows.tolist() if row != own)
        return list(itertools.filterfalse(self._is_vacant, keys))

    def rank(self, key1: Key, key2: Key) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        keys = listed(keys_list)
        query = self._directed(self._term(key1, norm=True))
        return keys[int(np.argmax(unit(self[keys]) @ query))]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """The cosine of two keys, over the sum of those of the first's `topn` neighbours."""
        neighbours = self.similar_by_key(wa, topn)
        if not neighbours:
            raise ValueError("cannot find a relative similarity without any neighbours")
        return float(self.similarity(wa, wb) / sum(score for _, score in neighbours))

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Vector:
        """The weighted mean of keys and arrays. `pre_normalize` scales each key to length 1."""
        items = listed(keys)
        if not items:
            raise ValueError("cannot compute mean with no input")
        shares = np.ones(len(items)) if weights is None else np.asarray(weights, float)
        if shares.shape != (len(items),):
            raise ValueError("keys and weights must have the same length")
        if ignore_missing:
            used = [isinstance(item, np.ndarray) or item in self for item in items]
            if not all(used):
                items, shares = list(itertools.compress(items, used)), shares[used]
        if not items:
            return np.zeros(self.vector_size, self.vectors.dtype)
        if any(isinstance(item, np.ndarray) for item in items):
            vectors = np.array([self._vector_of(item, pre_normalize) for item in items])
        else:
            vectors = unit(self[items]) if pre_normalize else self[items]
        mean = shares.dot(vectors) / (len(items) if weights is None else np.abs(shares).sum() or 1)
        result: Vector = (unit(mean) if post_normalize else mean).astype(self.vectors.dtype)
        return result

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> Any:
        """The cosine of the means of two lists of keys."""
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("at least one of the lists is empty")
        return cosine(*(self.get_mean_vector(ws, pre_normalize=False) for ws in (ws1, ws2)))

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[Any]:
        """(score, word) for the known words, from the nearest to their mean to the farthest."""
        known = self._known(words)
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = unit(self[known]) if use_norm else self[known]
        scores = vectors @ unit(vectors.mean(axis=0))
        return sorted(
            zip(scores, known, strict=True), key=lambda p: (p[0], str(p[1])), reverse=True
        )

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """The word farthest from the mean of them all."""
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Word Mover's Distance (Kusner et al. 2015); infinite if a side has no known word.

        Needs the extra `fastsem[wmd]`.
        """
        from ot import emd2
        from scipy.spatial.distance import cdist

        documents = listed(document1), listed(document2)
        bags = [Counter(word for word in words if word in self) for words in documents]
        if not all(bags):
            return float("inf")
        points = [np.array([self.get_vector(word, norm=norm) for word in bag]) for bag in bags]
        masses = [np.array(list(bag.values())) / bag.total() for bag in bags]
        return float(emd2(*masses, cdist(*points)))

    def _known(self, words: Iterable[Key]) -> list[Key]:
        words = listed(words)
        if unknown := [word for word in words if word not in self]:
            logger.warning("ignoring words that have no vectors: %s", unknown)
        return [word for word in words if word in self]
