"""Which vector each document's tags stand for."""

import logging
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._arrays import offsets
from fastsem.corpora.batch import Batch
from fastsem.corpora.documents import EncodedDocuments, Words
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.training.feed import Feed, TagRows
from fastsem.vectors.table import VectorTable

logger = logging.getLogger("fastsem.models.doc2vec")


def new_tags(documents: EncodedDocuments, known: VectorTable) -> list[Any]:
    """Whole numbers from 0 to the highest, which are a new model's row numbers; then the rest."""
    tags = [len(documents) - 1] if documents.tags is None else documents.tags.tokens
    numbers = {tag for tag in tags if isinstance(tag, (int, np.integer)) and tag >= 0}
    highest = int(max(numbers, default=-1))
    if highest > 10**6 + 100 * (len(documents) + len(known)):
        raise ValueError(
            f"a tag that is a whole number is a row number, and {highest} would need that many "
            "vectors; use strings for tags such as database keys"
        )
    present = set(known.index_to_key)
    ordered = [*range(highest + 1), *(tag for tag in tags if tag not in numbers)]
    return [tag for tag in ordered if tag not in present]


def tag_rows(tags: EncodedCorpus | int, table: VectorTable) -> TagRows:
    """Unknown tags are left out. A number stands for so many documents, tagged 0, 1, 2..."""
    rows: NDArray[np.integer]
    if isinstance(tags, int):
        rows, ends = np.array([table.get_index(n, -1) for n in range(tags)]), np.arange(tags) + 1
    else:
        rows, ends = (
            np.array([table.get_index(tag, -1) for tag in tags.tokens])[tags.ids],
            tags.ends,
        )
    known = (rows >= 0) & (rows < len(table))
    if not known.all():
        logger.warning("ignoring %d unknown tags: add them with build_vocab", (~known).sum())
    return offsets(known)[np.append(0, ends)], rows[known].astype(np.int32)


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
