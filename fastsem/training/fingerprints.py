"""Telling the corpus that a run began with from any other.

Checkpoints hold these digests, so what goes into one must stay the same in later releases.
"""

import itertools
import numbers
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import xxhash
from numpy.typing import NDArray

from fastsem._util.sparse import Csr
from fastsem._util.spool import release_pages
from fastsem.corpora.batch import Batch
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.training.feed import Feed, TagRows

Form = Literal["text", "stream", "counts", "shards"]

_CHUNK = 1 << 16  # items, which then stay in the cache
_END = 0  # the digest that follows a stream's last batch


class Fingerprint(TypedDict):
    form: Form
    #: One for a fixed corpus, or one for each shard or streamed batch.
    digests: list[int]
    #: What else the digests depend on, such as how many words the model knew.
    basis: list[int]
    #: Whether a stream gives the same on every pass; None until two passes have shown it.
    repeats: bool | None


def fingerprint(form: Form, digests: list[int], basis: Iterable[int] = ()) -> Fingerprint:
    return Fingerprint(form=form, digests=digests, basis=list(basis), repeats=None)


def require_same(is_same: bool) -> None:
    if not is_same:
        raise ValueError(
            "resume needs the corpus that training began with, in the same form. "
            "To learn from another, call train, or delete the checkpoint and start again"
        )


def recognised(earlier: Fingerprint | None, found: Fingerprint) -> Fingerprint:
    """`found`, unless it shows that the corpus is another."""
    if earlier is not None:
        require_same(earlier["form"] == found["form"])
        require_same(earlier["basis"] != found["basis"] or earlier["digests"] == found["digests"])
    return found


def outline(text: Batch | None) -> list[int]:
    """The lengths of a fixed corpus. They hold whatever happens to the vocabulary."""
    if text is None:
        return []
    ids, ends = text
    return [len(ends), len(ids), zlib.crc32(ends[:: len(ends) // 1000 + 1].tobytes())]


def text_digest(corpus: EncodedCorpus) -> int:
    return _batch_digest(corpus.checked(), _codes(corpus.tokens))


def counts_digest(matrix: Csr, keys: Sequence[Any]) -> int:
    cells = matrix.indptr[-1]
    hasher = xxhash.xxh3_64(_codes(keys).data)
    _absorb(hasher, "<i8", matrix.indptr)
    _absorb(hasher, "<i4", matrix.indices[:cells])
    _absorb(hasher, "<f8", matrix.data[:cells])
    return _digest(hasher)


class KnownFeed:
    """Stands in for a Feed, and keeps its `fingerprint`. Words outside `keys` are all alike."""

    def __init__(self, feed: Feed, keys: Sequence[Any], basis: Iterable[int]) -> None:
        self._feed, self._keys = feed, keys
        self._codes = np.empty(0, np.uint32)  # by the feed's ids
        self._tags: TagRows | None = None
        self.fingerprint = fingerprint("stream" if feed.text is None else "text", [], basis)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._feed, name)

    def recognise(self, earlier: Fingerprint | None) -> None:
        """Refuse a corpus that is not `earlier`'s, before anything is trained on it."""
        found = self.fingerprint
        if self._feed.text is not None:
            found["digests"] = [self._digest(self._feed.text)]
            recognised(earlier, found)
        elif earlier is not None:
            require_same(earlier["form"] == "stream")
            if earlier["basis"] == found["basis"]:
                require_same(earlier["repeats"] is False or self._could_be(earlier))
                found["digests"], found["repeats"] = list(earlier["digests"]), earlier["repeats"]

    def _could_be(self, earlier: Fingerprint) -> bool:
        """A user's class may give new text on each pass. One that differs from itself is such."""
        pairs = zip(earlier["digests"], self._digests(), strict=False)
        changed = next(((at, new) for at, (old, new) in enumerate(pairs) if old != new), None)
        del pairs  # so that the first pass lets go of its files
        if changed is None:
            return True
        place, first = changed
        return (
            not earlier["repeats"]
            and next(itertools.islice(self._digests(), place, None), None) != first
        )

    def batches(self) -> Iterator[Batch]:
        return self._feed.batches() if self._feed.text is not None else self._noted_batches()

    def tags(self, batch: Batch) -> TagRows | None:
        return self._tags if self._feed.text is None else self._feed.tags(batch)

    def _noted_batches(self) -> Iterator[Batch]:
        place = 0
        for place, batch in enumerate(self._feed.batches(), start=1):
            self._note(place - 1, self._digest(batch))
            yield batch
        self._note(place, _END)

    def _note(self, place: int, digest: int) -> None:
        known = self.fingerprint
        if place == len(known["digests"]):
            known["digests"].append(digest)
        elif known["digests"][place] != digest:
            known["repeats"] = False
        elif digest == _END and known["repeats"] is None:
            known["repeats"] = True

    def _digests(self) -> Iterator[int]:
        return itertools.chain(map(self._digest, self._feed.batches()), [_END])

    def _digest(self, batch: Batch) -> int:
        everything = np.broadcast_to(np.uint32(1), len(self._keys))
        rows, is_known = self._feed.entries(everything)[len(self._codes) :].T
        codes = np.zeros(len(rows), np.uint32)
        codes[is_known > 0] = _codes(self._keys, rows[is_known > 0].tolist())
        self._codes = np.concatenate([self._codes, codes])
        self._tags = self._feed.tags(batch)  # a stream tells them only once
        return _batch_digest(batch, self._codes, self._tags)


def _codes(keys: Sequence[Any], rows: Sequence[int] | None = None) -> NDArray[np.uint32]:
    """Of some keys or all: from their spelling, which outlasts sorting, or else their rows."""
    rows = range(len(keys)) if rows is None else rows
    names = [keys[row] for row in rows]
    if set(map(type, names)) != {str}:
        spelt = (str, bytes, numbers.Number)
        names = [str(keys[row] if isinstance(keys[row], spelt) else row) for row in rows]
    return np.array([zlib.crc32(name.encode("utf-8", "surrogatepass")) for name in names], "<u4")


def _batch_digest(batch: Batch, codes: NDArray[np.uint32], tags: TagRows | None = None) -> int:
    hasher = xxhash.xxh3_64()
    _absorb(hasher, "<u4", batch.ids, codes)
    for array in batch.ends, *(tags or ()):
        _absorb(hasher, "<i8", array)
    return _digest(hasher)


def _absorb(
    hasher: Any, dtype: str, array: NDArray[Any], table: NDArray[Any] | None = None
) -> None:
    """Hash an array that may be larger than memory, or what it picks from `table`."""
    for number, start in enumerate(range(0, len(array), _CHUNK), start=1):
        piece = array[start : start + _CHUNK]
        hasher.update(np.ascontiguousarray(piece if table is None else table.take(piece), dtype))
        if number % 64 == 0:
            release_pages(array)


def _digest(hasher: Any) -> int:
    return int(hasher.intdigest() >> 1)  # lists of int64 are saved as arrays
