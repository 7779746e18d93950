"""Which vector each document's tags stand for."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.arrays import offsets
from fastsem.corpora.batch import Batch
from fastsem.corpora.documents import EncodedDocuments, Words
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.training.feed import Feed, TagRows
from fastsem.vectors.table import VectorTable

logger = logging.getLogger("fastsem.models.doc2vec")


def new_tags(documents: EncodedDocuments, known: VectorTable) -> list[Any]:
    """The keys that `known` needs for these documents. It is told which of them only fill gaps.

    While its keys are their own row numbers, whole numbers go on so, from 0 to the highest.
    """
    tags = range(len(documents)) if documents.tags is None else documents.tags.tokens
    present, rows = set(known.index_to_key), range(0)
    if known.index_to_key == list(range(len(known))):
        highest = max((tag for tag in tags if isinstance(tag, (int, np.integer))), default=-1)
        if highest > 10**6 + 100 * (len(documents) + len(known)):
            raise ValueError(
                f"a tag that is a whole number is a row number, and {highest} would need that many "
                "vectors; use strings for tags such as database keys"
            )
        rows = range(len(known), int(highest) + 1)
    known._vacant = known._vacant.union(rows).difference(tags)
    return [tag for tag in dict.fromkeys([*rows, *tags]) if tag not in present]


def tag_rows(tags: EncodedCorpus | int, table: VectorTable) -> TagRows:
    """Unknown tags are left out. A number stands for so many documents, tagged 0, 1, 2..."""
    rows: NDArray[np.integer]
    if isinstance(tags, int):
        rows, ends = _rows(range(tags), table), np.arange(tags) + 1
    else:
        rows, ends = _rows(tags.tokens, table)[tags.ids], tags.ends
    known = (rows >= 0) & (rows < len(table))
    if not known.all():
        logger.warning("ignoring %d unknown tags: add them with build_vocab", (~known).sum())
    return offsets(known)[np.append([0], ends)], rows[known].astype(np.int32)


def _rows(tags: Iterable[Any], table: VectorTable) -> NDArray[np.int64]:
    """A number is not the row of another tag here, as it is in a query."""
    keys, find, vacant = table.index_to_key, table.key_to_index.get, table._vacant

    def row(tag: Any) -> int:
        found = -1 if tag in vacant else find(tag)
        if found is None:  # gensim keeps integer tags out of key_to_index
            is_row = isinstance(tag, (int, np.integer)) and 0 <= tag < len(keys)
            return int(tag) if is_row and keys[tag] == tag else -1
        return found

    return np.fromiter(map(row, tags), np.int64)


def find_gaps(table: VectorTable) -> None:
    """For tags that fastsem counted before it marked gaps: they are the numbers of no document."""
    counts = table.expandos.get("doc_count")
    if counts is not None and "_vacant" not in vars(table):
        counts = counts[: len(table.vectors)]
        unused = np.flatnonzero(counts[: np.flatnonzero(counts).max(initial=0)] == 0).tolist()
        table._vacant = frozenset(row for row in unused if table.index_to_key[row] == row)


class TaggedFeed(Feed):
    def __init__(
        self, documents: Any, table: VectorTable, exactly: int | None, *options: Any
    ) -> None:
        """`exactly` is how many tags each document must have, if any number will not do."""
        self._table, self._exactly = table, exactly
        self._source = documents if isinstance(documents, EncodedDocuments) else Words(documents)
        self._fixed: TagRows | None = None
        if isinstance(documents, EncodedDocuments):
            self._fixed = self._rows(len(documents) if documents.tags is None else documents.tags)
        super().__init__(getattr(self._source, "words", self._source), *options)

    def tags(self, batch: Batch) -> TagRows | None:
        if not isinstance(self._source, Words):
            return self._fixed
        tags, self._source.tags = self._source.tags[-len(batch.ends) :], []
        return self._rows(EncodedCorpus(tags))

    def _rows(self, tags: EncodedCorpus | int) -> TagRows:
        starts, rows = tag_rows(tags, self._table)
        if self._exactly is not None and (np.diff(starts) != self._exactly).any():
            raise ValueError(
                f"with dm_concat, every document needs dm_tag_count={self._exactly} known tags"
            )
        return starts, rows
