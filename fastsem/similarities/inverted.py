"""The counts of terms in documents, in a form that is cheap to add to.

New documents make a segment of their own. Segments are merged as they come to be of like size, so
there are few of them, and each posting is copied only a few times.
"""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.search import inverter
from fastsem._util.arrays import offsets
from fastsem._util.jobs import run_sized
from fastsem.corpora.batch import Batch

Mask = NDArray[np.bool_]

_SIZE_RATIO = 8  # the least between a segment and the next
_STEPS_A_TOKEN = 16


class Segment(NamedTuple):
    """For each term, which of the documents from `first` to `stop` hold it, and how often."""

    starts: NDArray[np.int64]
    documents: NDArray[np.int32]
    counts: NDArray[Any]  # uint8, uint16 or float32
    first: int
    stop: int

    @property
    def size(self) -> int:
        return len(self.documents) + self.stop - self.first


class InvertedIndex(NamedTuple):
    """Removed documents stay in it, so its methods take a mask of those that are live.

    Attributes:
        vocabulary: The terms' numbers. An index shares it with those that `extended` makes.
        lengths: The number of tokens in each document.
    """

    vocabulary: dict[str, int]
    segments: tuple[Segment, ...]
    lengths: NDArray[np.int64]

    @classmethod
    def empty(cls) -> "InvertedIndex":
        return cls({}, (), np.empty(0, np.int64))

    def extended(self, text: Batch, terms: list[str]) -> "InvertedIndex":
        """This with more documents, whose ids stand for `terms`. Those may repeat."""
        vocabulary, starts = self.vocabulary, text.starts
        numbers = np.array([vocabulary.setdefault(t, len(vocabulary)) for t in terms], np.int32)
        work = partial(
            inverter.invert, text.ids, starts, numbers, len(vocabulary), len(self.lengths)
        )
        older = list(self.segments)
        newer = [Segment(*run_sized(work, _STEPS_A_TOKEN * len(text.ids)))]
        while older and older[-1].size < _SIZE_RATIO * sum(each.size for each in newer):
            newer.insert(0, older.pop())
        last = newer[0] if len(newer) == 1 else _merged(newer, len(vocabulary))
        return InvertedIndex(vocabulary, (*older, last), np.append(self.lengths, np.diff(starts)))

    def compacted(self, is_live: Mask) -> "InvertedIndex":
        """One segment of the live documents, numbered afresh, and of the terms that they hold."""
        if len(self.segments) == 1 and is_live.all():
            whole = self.segments[0]
        else:
            whole = _merged(self.segments, len(self.vocabulary), is_live)
        is_used = np.diff(whole.starts) > 0
        words = compress(self.vocabulary, is_used.tolist())
        whole = whole._replace(starts=offsets(np.diff(whole.starts)[is_used]))
        return InvertedIndex(_numbered(list(words)), (whole,), self.lengths[is_live])

    def frequencies(self, is_live: Mask | None) -> NDArray[np.int64]:
        """How many live documents hold each term. No mask means that all are live."""
        return _frequencies(self.segments, len(self.vocabulary), is_live)

    def as_data(self, is_live: Mask) -> tuple[Any, ...]:
        """What `from_data` takes. Nothing of a removed document is in it."""
        vocabulary, (whole,), lengths = self.compacted(is_live)
        return list(vocabulary), whole.starts, whole.documents, whole.counts, lengths

    @classmethod
    def from_data(cls, words: list[str], *arrays: NDArray[Any]) -> "InvertedIndex":
        """The native code trusts the arrays, so they are checked here. None is copied."""
        starts, documents, counts, lengths = map(np.asarray, arrays)
        whole, vocabulary = Segment(starts, documents, counts, 0, len(lengths)), _numbered(words)
        if not (
            all(array.ndim == 1 for array in arrays)
            and starts.dtype == lengths.dtype == np.int64
            and documents.dtype == np.int32
            and counts.dtype in (np.uint8, np.uint16, np.float32)
            and len(starts) - 1 == len(words) == len(vocabulary)
            and starts[0] == 0
            and starts[-1] == len(documents) == len(counts)
            and (starts[:-1] <= starts[1:]).all()
            and inverter.is_ordered(whole)
            and (lengths >= 0).all()
            and 0 < counts.min(initial=1) <= float(counts.max(initial=1)) < 1e30
        ):
            raise ValueError("the index's postings are damaged")
        return cls(vocabulary, (whole,), lengths)


def _numbered(words: list[str]) -> dict[str, int]:
    return dict(zip(words, range(len(words)), strict=True))


def _frequencies(
    segments: Sequence[Segment], width: int, is_live: Mask | None
) -> NDArray[np.int64]:
    totals = np.zeros(width, np.int64)
    for segment in segments:
        if is_live is None:
            totals[: len(segment.starts) - 1] += np.diff(segment.starts)
        else:
            inverter.add_frequencies(segment, is_live, totals)
    return totals


def _merged(segments: Sequence[Segment], width: int, is_live: Mask | None = None) -> Segment:
    """Consecutive segments as one. With a mask they must be all, and only the live are kept."""
    starts = offsets(_frequencies(segments, width, is_live))
    kind = np.result_type(np.uint8, *(segment.counts.dtype for segment in segments))
    documents, counts = np.empty(starts[-1], np.int32), np.empty(starts[-1], kind)
    places, numbers = starts.copy(), None
    if is_live is not None:
        numbers = np.where(is_live, np.cumsum(is_live) - 1, -1).astype(np.int32)
    for segment in segments:
        alike = segment._replace(counts=segment.counts.astype(kind, copy=False))
        inverter.append_lists(alike, numbers, places, documents, counts)
    if is_live is not None:
        return Segment(starts, documents, counts, 0, int(is_live.sum()))
    return Segment(starts, documents, counts, segments[0].first, segments[-1].stop)
