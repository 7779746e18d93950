"""Counting the terms of documents."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.bags.batches import add_by_id
from fastsem._native.bags.terms import as_term
from fastsem._native.common.control import Control
from fastsem._native.counts.counter import RowCounter
from fastsem._util.arrays import offsets
from fastsem._util.jobs import run_sized
from fastsem.config import thread_count
from fastsem.corpora.bags import BagCorpus, Bags
from fastsem.corpora.batch import Batch, Sentences
from fastsem.corpora.encoded import stream
from fastsem.text.display import repr_showing

_STEPS_A_TOKEN = 32


def count_terms(text: Batch, columns: NDArray[np.int32]) -> Bags:
    """A bag for each sentence. `columns` has the term of each id, or -1."""
    starts, width = text.starts, int(columns.max(initial=0)) + 1
    ids, counts = np.empty(len(text.ids) + 1, np.int32), np.empty(len(text.ids) + 1)

    def work(threads: int, control: Control) -> NDArray[np.int64]:
        counter = RowCounter(width, threads, documents=(text.ids, starts, columns))
        return counter.rows(0, starts, ids, counts, 1, control)

    rows = offsets(run_sized(work, _STEPS_A_TOKEN * len(text.ids)))
    return Bags(rows, ids[: rows[-1]], counts[: rows[-1]])


def look_up(terms: list[Any], term_ids: Mapping[Any, int]) -> NDArray[np.int32]:
    return np.fromiter(map(term_ids.get, terms, itertools.repeat(-1)), np.int32, len(terms))


class CountedCorpus(BagCorpus):
    """`dictionary.doc2bow(document)` for each document."""

    _whole = True
    __repr__ = repr_showing("documents", "dictionary")

    def __init__(self, documents: Sentences, dictionary: Any) -> None:
        self.documents, self.dictionary = documents, dictionary

    @property
    def num_terms(self) -> int:
        return int(max(self.dictionary.token2id.values(), default=-1)) + 1

    def __len__(self) -> int:
        return len(self.documents)  # type: ignore[arg-type]

    def __getitem__(self, docno: int | slice) -> Any:
        found = self.documents[docno]  # type: ignore[index]
        if isinstance(docno, slice):
            return CountedCorpus(found, self.dictionary)
        return self.dictionary.doc2bow(found)

    def batches(self) -> Iterator[Bags]:
        known, columns = None, np.empty(0, np.int32)
        for text, tokens in stream(self.documents, thread_count(None)):
            known, columns = tokens, columns if tokens is known else columns[:0]
            new = list(map(as_term, tokens[len(columns) :]))
            columns = np.concatenate([columns, look_up(new, self.dictionary.token2id)])
            yield count_terms(text, columns)


class TermStatistics(NamedTuple):
    documents: int
    entries: int
    dfs: NDArray[np.float64]  # by id: how many documents hold it
    sums: NDArray[np.float64]  # by id: its weights added up

    @classmethod
    def of(cls, batches: Iterable[Bags]) -> "TermStatistics":
        documents = entries = 0
        totals = np.zeros((2, 0))
        for bags in batches:
            if (width := bags.width) > totals.shape[1]:
                totals, old = np.zeros((2, max(width, 2 * totals.shape[1]))), totals
                totals[:, : old.shape[1]] = old
            add_by_id(bags.ids, None, totals[0])
            add_by_id(bags.ids, bags.weights, totals[1])
            documents, entries = documents + bags.documents, entries + len(bags.ids)
        return cls(documents, entries, *totals)

    def by_id(self, values: NDArray[Any]) -> dict[int, Any]:
        """The values of the terms that occur."""
        ids = np.flatnonzero(self.dfs)
        return dict(zip(ids.tolist(), values[ids].tolist(), strict=True))

    def document_counts(self) -> dict[int, int]:
        return self.by_id(self.dfs.astype(np.int64))
