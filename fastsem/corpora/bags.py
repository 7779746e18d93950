"""Documents as bags of weighted terms. Users see lists of pairs; underneath they are CSR rows."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._native.bags import batches as native
from fastsem._util import sparse
from fastsem._util.arrays import cuts, doubling, offsets
from fastsem.storage.saveload import SaveLoad

Bag = list[tuple[int, float]]

_BATCH_ENTRIES = 1 << 18


class Bags(NamedTuple):
    """Some documents. Document i has the ids and weights from starts[i] to starts[i + 1]."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, documents: Iterable[Any]) -> "Bags":
        return cls(*native.pack(iter(documents), 1 << 62))

    @classmethod
    def of_dense(cls, rows: Any, least: float = 1e-9) -> "Bags":
        """The entries whose size is over `least`."""
        kind = np.float32 if rows.dtype == np.float32 else np.float64
        if np.count_nonzero(np.isfinite(rows := np.ascontiguousarray(rows, kind))) < rows.size:
            raise ValueError("weights must be finite")
        return cls(*native.sparsify(rows, least))

    @classmethod
    def joined(cls, batches: Iterable["Bags"]) -> "Bags":
        batches = [*batches] or [cls.of([])]
        if len(batches) == 1:
            return batches[0]
        starts = offsets(np.concatenate([np.diff(bags.starts) for bags in batches]))
        ids = np.concatenate([bags.ids for bags in batches])
        return cls(starts, ids, np.concatenate([bags.weights for bags in batches]))

    @property
    def documents(self) -> int:
        return len(self.starts) - 1

    @property
    def width(self) -> int:
        return int(self.ids.max(initial=-1)) + 1

    def part(self, rows: slice) -> "Bags":
        starts = self.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        return Bags(starts - starts[0], self.ids[entries], self.weights[entries])

    def within(self, width: int | None, name: str = "num_terms") -> int:
        """A width that holds all ids: the one given, if there is one."""
        if width is not None and self.width > width:
            raise ValueError(f"a document holds the id {self.width - 1}, but {name} is {width}")
        return self.width if width is None else width

    def pairs(self, whole: bool = False) -> Iterator[Bag]:
        return native.unpack(*self, whole)

    def dense(self, width: int | None, dtype: DTypeLike) -> NDArray[Any]:
        kind = np.float32 if np.dtype(dtype) == np.float32 else np.float64
        rows = np.zeros((self.documents, self.within(width)), kind)
        native.densify(*self, rows)
        return rows.astype(dtype, copy=False)

    def csr(self, width: int | None = None, dtype: DTypeLike = np.float64) -> sparse.Csr:
        from scipy.sparse import csr_matrix

        parts = self.weights.astype(dtype, copy=False), self.ids, self.starts
        return csr_matrix(parts, (self.documents, self.within(width)))


class CorpusABC(SaveLoad):
    """The base of corpora, which yield documents as lists of (id, weight) pairs on each pass."""

    def __iter__(self) -> Iterator[Any]:
        raise NotImplementedError

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} does not know its length")


class BagCorpus(CorpusABC):
    """A corpus that hands the next stage whole batches, and makes pairs only if it is iterated."""

    #: Whether the weights are counts, to be given as ints.
    _whole: ClassVar[bool] = False

    def batches(self) -> Iterator[Bags]:
        raise NotImplementedError

    def __iter__(self) -> Iterator[Bag]:
        return itertools.chain.from_iterable(bags.pairs(self._whole) for bags in self.batches())


def bag_batches(corpus: Any) -> Iterator[Bags]:
    """One pass over any corpus. The documents of a SciPy matrix are its columns."""
    if sparse.is_sparse(corpus):
        return row_batches(corpus.T)
    if isinstance(corpus, BagCorpus) and type(corpus).__iter__ is BagCorpus.__iter__:
        return corpus.batches()  # but a subclass that yields its own documents is asked for them
    documents = iter(corpus)
    batches = (Bags(*native.pack(documents, most)) for most in doubling(1 << 10, _BATCH_ENTRIES))
    return itertools.takewhile(lambda bags: bags.documents > 0, batches)


def row_batches(matrix: Any, least: float = 0) -> Iterator[Bags]:
    """The rows of a SciPy matrix, or the entries over `least` in those of an array."""
    if not sparse.is_sparse(matrix):
        step = _BATCH_ENTRIES // max(matrix.shape[1], 1) + 1
        for start in range(0, len(matrix), step):
            yield Bags.of_dense(matrix[start : start + step], least)
        return
    rows = sparse.checked(matrix, counts=False)
    starts = rows.indptr.astype(np.int64)
    for part in cuts(starts + np.arange(len(starts)), _BATCH_ENTRIES):
        _, ids, weights = bags = Bags(starts, rows.indices, rows.data).part(part)
        yield Bags(bags.starts, np.array(ids, np.int32), np.array(weights, np.float64))


def regrouped(batches: Iterable[Bags], size: int) -> Iterator[Bags]:
    """Batches of so many documents; the last may have fewer."""
    held: list[Bags] = []
    room = size
    for bags in batches:
        start = 0
        while start < bags.documents:
            held.append(bags.part(slice(start, start + room)))
            start, room = start + room, room - held[-1].documents
            if not room:
                yield Bags.joined(held)
                held, room = [], size
    if held:
        yield Bags.joined(held)


def peek(items: Any, test: Callable[[Any], bool]) -> tuple[bool, Any]:
    """Whether there is a first item and it passes the test; and the items, none of them spent."""
    try:
        remaining = iter(items)
    except TypeError:
        return False, items
    first = list(itertools.islice(remaining, 1))
    items = itertools.chain(first, remaining) if remaining is items else items
    return bool(first and test(first[0])), items


def is_corpus(obj: Any) -> tuple[bool, Any]:
    """Tell a corpus from a single document.

    Any class with "Corpus" in its name is a corpus, and an empty list is a document.

    Args:
        obj: The object in question. Its first item may be read.

    Returns:
        Whether it is a corpus, and the object to use from now on: `obj` itself or, for an iterator,
        one that still has the first item.
    """
    if type(obj) is list:
        return bool(obj) and _is_bag(obj[0]), obj
    return (True, obj) if "Corpus" in type(obj).__name__ else peek(obj, _is_bag)


def _is_bag(item: Any) -> bool:
    if type(item) is tuple and item and type(item[0]) is int:  # the common case, a pair
        return False
    try:
        for term, weight in item if len(item) else ():
            int(term), float(weight)
            return not isinstance(item, str)
    except (TypeError, ValueError):
        return False
    return True
