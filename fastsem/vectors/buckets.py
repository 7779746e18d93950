"""The vectors of FastText's buckets. Only those in use are stored, until all are asked for."""

import functools
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastsem._native.ngrams import find_rows
from fastsem.vectors.ngrams import Hashes, Matrix, add_rows
from fastsem.vectors.table import VectorTable


class Buckets(VectorTable):
    """A bucket that is not stored has its first value, a fixed function of the seed and itself."""

    _unsaved: ClassVar[tuple[str, ...]] = (*VectorTable._unsaved, "_slots")
    bucket: int
    ngram_seed: int
    #: The stored vectors, and their buckets; None if they are all there, in order.
    ngram_rows: Any
    ngram_buckets: NDArray[np.int64] | None

    @property
    def vectors_ngrams(self) -> Any:
        """A row for every bucket. From its first use on, this matrix is the storage."""
        if self.ngram_buckets is not None:
            self.vectors_ngrams = self._bucket_vectors(np.arange(self.bucket))
        return self.ngram_rows

    @vectors_ngrams.setter
    def vectors_ngrams(self, matrix: Any) -> None:
        self._store(matrix, None)

    def _store(self, rows: Any, buckets: NDArray[np.int64] | None) -> None:
        self.ngram_rows, self.ngram_buckets = rows, buckets
        vars(self).pop("_slots", None)

    @functools.cached_property
    def _slots(self) -> NDArray[np.int32]:
        """One more than each bucket's row, or 0."""
        slots = np.zeros(self.bucket, np.int32)
        slots[self.ngram_buckets] = np.arange(1, len(self.ngram_rows) + 1)
        return slots

    def _rows_of(self, buckets: NDArray[np.integer]) -> NDArray[np.int64]:
        """Rows of `ngram_rows`, or ~b for a bucket b that has none."""
        slots = None if self.ngram_buckets is None else self._slots
        return find_rows(np.ascontiguousarray(buckets, np.int64), self.bucket, slots)

    def _add_ngrams(self, out: Matrix, hashes: Hashes) -> Matrix:
        add_rows(
            out, hashes.starts, self._rows_of(hashes.buckets), self.ngram_rows, self.ngram_seed
        )
        return out

    def _bucket_vectors(self, buckets: NDArray[np.int64]) -> Matrix:
        out = np.zeros((len(buckets), self.vector_size), np.float32)
        return self._add_ngrams(out, Hashes(np.arange(len(buckets) + 1, dtype=np.int64), buckets))

    def _reserve(self, buckets: NDArray[np.integer]) -> NDArray[np.int32]:
        """Store these buckets, so that they can be trained, and return their rows."""
        rows = self._rows_of(buckets)
        if self.ngram_buckets is not None and rows.min(initial=0) < 0:
            needed = self._slots > 0
            needed[buckets] = True
            stored = np.flatnonzero(needed).astype(np.int64)
            self._store(self._bucket_vectors(stored), stored)
            rows = self._rows_of(buckets)
        return rows.astype(np.int32)
