"""What a `TextIndex` holds of its documents, kept in step through updates and saving."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.words import is_unspaced
from fastsem.corpora.batch import Batch
from fastsem.similarities.catalog import Catalog, Id
from fastsem.similarities.embedders import Topics
from fastsem.similarities.inverted import InvertedIndex
from fastsem.similarities.keywords import Bm25Ranker, KeywordRanker, TfidfRanker
from fastsem.similarities.sentences import Rows
from fastsem.vectors.growth import grown

_MOST_DOCUMENTS = 2**31 - 1


class Collection:
    """Its parts have an entry for each position in the catalog, whether removed or not.

    What depends on all the documents is made by the first query that needs it after an update.

    Attributes:
        postings: The counts of terms, if the ranking uses any.
        embeddings: The documents' vectors, if it uses any.
        lsa: The arguments of `LsiModel`, if that is where those come from.
    """

    def __init__(
        self,
        catalog: Catalog,
        postings: InvertedIndex | None,
        embeddings: Rows | None,
        lsa: dict[str, Any] | None,
        topics: Topics | None = None,
    ) -> None:
        self.catalog, self.postings, self.embeddings, self.lsa = catalog, postings, embeddings, lsa
        self._topics = topics
        self._keywords: tuple[Any, KeywordRanker] | None = None
        self._pairs: dict[str, list[str]] | None = None

    @classmethod
    def empty(cls, lsa: dict[str, Any] | None) -> "Collection":
        return cls(Catalog(np.empty(0, np.int64), 0, {}), InvertedIndex.empty(), None, lsa)

    @property
    def vocabulary(self) -> dict[str, int]:
        if self.postings is None:
            return self._topics.token2id if self._topics else {}
        return self.postings.vocabulary

    def add(
        self,
        text: Batch,
        terms: list[str] | None,
        rows: Rows | None,
        ids: list[Id] | None,
        fields: dict[str, list[Any]],
        replaced: NDArray[np.int32],
    ) -> Sequence[Id]:
        """Nothing changes until the long steps are over, so an interruption loses nothing."""
        self._require_counts()
        size, count = len(self.catalog.ids), len(text.ends)
        if size + count > _MOST_DOCUMENTS:
            raise ValueError(f"an index holds at most {_MOST_DOCUMENTS:,} documents")
        postings = None if terms is None else self._counts().extended(text, terms)
        if rows is not None and self.embeddings is not None and size:
            rows, new = grown(self.embeddings, size + count), rows
            rows[size:] = new
        added = self.catalog.append(count, ids, fields, replaced)
        self.postings, self.embeddings = postings, rows
        self._changed()
        return added

    def remove(self, positions: NDArray[np.int32]) -> None:
        self._require_counts()
        if len(positions):
            self.catalog.remove(positions)
            self._changed()

    def _changed(self) -> None:
        self._topics = self._keywords = self._pairs = None
        if self.lsa is not None:
            self.embeddings = None
        if 4 * self.catalog.removed > len(self.catalog.ids):
            self.compact()

    def compact(self) -> None:
        """Free what the removed documents take."""
        if self.catalog.removed:
            parts = self.catalog.compacted(), self._live_postings(), self._live_embeddings()
            self.catalog, self.postings, self.embeddings, self._keywords = *parts, None

    def keywords(self, k1: float | None, b: float | None) -> KeywordRanker:
        """BM25, or without its settings TF-IDF."""
        if (kept := self._keywords) is None or kept[0] != (k1, b):
            parts = self._counts(), self.catalog.is_live if self.catalog.removed else None
            ranker = TfidfRanker(*parts) if k1 is b is None else Bm25Ranker(*parts, k1, b)
            kept = self._keywords = (k1, b), ranker
        return kept[1]

    def topics(self) -> Topics | None:
        """It also makes `embeddings`. There are none if the documents have no words."""
        if self._topics is None:
            topics, rows = Topics.fitted(self._counts(), self.catalog.is_live, self.lsa or {})
            self.embeddings, self._topics = rows, topics
        return self._topics

    def pairs_with(self, character: str) -> list[str]:
        """The longer terms of an unspaced script that hold a character, in sorted order."""
        if (pairs := self._pairs) is None:
            pairs = {}
            for term in sorted(term for term in self.vocabulary if is_unspaced(term) and term[1:]):
                for each in set(term):
                    pairs.setdefault(each, []).append(term)
            self._pairs = pairs
        return pairs.get(character, [])

    def as_data(self) -> dict[str, Any]:
        """What `taken_from` takes. Nothing of a removed document is in it."""
        if self.lsa is not None:
            self.topics()
        catalog = self.catalog.compacted()
        return {
            "ids": catalog.ids,
            "next_id": catalog.next_id,
            "places": catalog.fields,
            "postings": self.postings and self.postings.as_data(self.catalog.is_live),
            "embeddings": self._live_embeddings(),
            "lsa": self.lsa,
            "topics": self._topics and tuple(self._topics),
        }

    @classmethod
    def taken_from(cls, state: dict[str, Any]) -> "Collection":
        """It removes its entries from `state`."""
        next_id, postings, topics = (
            state.pop("next_id"),
            state.pop("postings"),
            state.pop("topics", None),
        )
        ids = state.pop("ids")
        ids = list(ids) if next_id is None else np.ascontiguousarray(ids, np.int64).ravel()
        self = cls(
            Catalog(ids, next_id, {name: list(each) for name, each in state.pop("places").items()}),
            postings and InvertedIndex.from_data(*postings),
            state.pop("embeddings", None),
            state.pop("lsa", None),
            topics and Topics(*topics),
        )
        parts = self.postings and self.postings.lengths, self.embeddings
        if any(part is not None and len(part) != len(ids) for part in parts):
            raise ValueError("the index's parts do not hold the same documents")
        return self

    def _counts(self) -> InvertedIndex:
        if self.postings is None:
            raise ValueError("the index holds no counts of terms")
        return self.postings

    def _require_counts(self) -> None:
        if self._topics and self.postings is None:
            raise ValueError("an LSA index from version 0.3.0 cannot be updated: build it again")

    def _live_postings(self) -> InvertedIndex | None:
        return self.postings and self.postings.compacted(self.catalog.is_live)

    def _live_embeddings(self) -> Rows | None:
        if self.embeddings is None or not self.catalog.removed:
            return self.embeddings
        return self.embeddings[self.catalog.is_live]
