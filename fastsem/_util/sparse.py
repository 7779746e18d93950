"""CSR matrices that may be larger than memory. SciPy is imported late: it is slow to load."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._util.arrays import cuts, offsets
from fastsem._util.spool import Spool, is_mapped, release_pages

Csr = Any  # scipy.sparse.csr_matrix
Values = NDArray[np.float64]

_MOST_NARROW_ENTRIES = 2**31 - 1
_BLOCK_ENTRIES = 1 << 17  # NumPy's temporaries then stay in the cache


class Parts(NamedTuple):
    """A matrix as the native code reads it."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32 | np.int64]
    values: Values

    def release_pages(self) -> None:
        release_pages(self.columns)
        release_pages(self.values)


class Block(NamedTuple):
    """Some whole rows of a matrix."""

    rows: slice
    sizes: NDArray[np.int64]
    columns: NDArray[np.int32 | np.int64]
    values: Values

    def row_sums(self, values: Values) -> Values:
        sums, filled = np.zeros(len(self.sizes)), np.flatnonzero(self.sizes)
        sums[filled] = np.add.reduceat(values, offsets(self.sizes)[filled])
        return sums


class CsrBuilder:
    """Takes rows in order, and moves them to temporary files once they pass `memory_limit`."""

    def __init__(self, memory_limit: int) -> None:
        self._memory_limit = memory_limit
        self._sizes: list[NDArray[np.int64]] = [np.empty(0, np.int64)]
        self._columns, self._values = Spool(np.int32), Spool(np.float64)

    def append(self, sizes: NDArray[np.int64], columns: NDArray[Any], values: Values) -> None:
        self._sizes.append(sizes)
        if 12 * (self._values.size + len(values)) > self._memory_limit:
            self._columns.spill()
            self._values.spill()
        self._columns.append(columns)
        self._values.append(values)

    def finish(self, shape: tuple[int, int]) -> Csr:
        starts, columns = offsets(np.concatenate(self._sizes)), self._columns.finish()
        if len(columns) > _MOST_NARROW_ENTRIES:  # SciPy wants columns as wide as the offsets
            wide = Spool(np.int64)
            wide.spill()
            for start in range(0, len(columns), 1 << 22):
                wide.append(columns[start : start + (1 << 22)])
                release_pages(columns)
            columns = wide.finish()
        return assemble(shape, starts.astype(columns.dtype), columns, self._values.finish())


def assemble(
    shape: tuple[int, int], starts: NDArray[Any], columns: NDArray[Any], values: NDArray[Any]
) -> Csr:
    """A matrix of sorted rows on these very arrays. SciPy's constructor might copy them."""
    from scipy.sparse import csr_matrix

    matrix = csr_matrix(shape)
    matrix.indptr, matrix.indices, matrix.data = starts, columns, values
    matrix.has_canonical_format = True
    return matrix


def empty(size: int) -> Csr:
    return assemble((size, size), np.zeros(size + 1, np.int32), np.empty(0, np.int32), np.empty(0))


def is_sparse(thing: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(thing))


def checked(matrix: Any, counts: bool) -> Csr:
    """Any SciPy matrix as sound CSR, copied only if it must be. `counts` become float64."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise ValueError("the matrix must have two dimensions and hold real numbers")
    matrix = (matrix.astype(np.float64, copy=False) if counts else matrix).tocsr()
    starts = matrix.indptr
    if (
        any(part.ndim != 1 or part.dtype not in ("i4", "i8") for part in (starts, matrix.indices))
        or matrix.data.ndim != 1
        or len(starts) != matrix.shape[0] + 1
        or starts[0] != 0
        or (np.diff(starts) < 0).any()
        or starts[-1] > min(len(matrix.indices), len(matrix.data))
    ):
        raise ValueError("the matrix's row offsets or columns are damaged")
    has_zeros = False
    for _, _, columns, values in blocks(matrix):
        if len(values) and not 0 <= columns.min() <= columns.max() < matrix.shape[1]:
            raise ValueError("the matrix has entries outside its columns")
        if len(bad := values[~np.isfinite(values) | (counts & (values < 0))]):
            rule = "counts must be finite and not negative" if counts else "weights must be finite"
            raise ValueError(f"{rule}, but one is {bad[0]}")
        has_zeros = has_zeros or not values.all()
    if has_zeros or not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    return matrix


def parts_of(matrix: Csr) -> Parts:
    columns = np.ascontiguousarray(matrix.indices)
    return Parts(matrix.indptr.astype(np.int64), columns, np.ascontiguousarray(matrix.data))


def bytes_in_memory(matrix: Csr) -> int:
    return sum(array.nbytes for array in (matrix.indices, matrix.data) if not is_mapped(array))


def blocks(matrix: Csr) -> Iterator[Block]:
    parts = parts_of(matrix)
    for rows in cuts(parts.starts, _BLOCK_ENTRIES):
        starts = parts.starts[rows.start : rows.stop + 1]
        entries = slice(starts[0], starts[-1])
        yield Block(rows, np.diff(starts), parts.columns[entries], parts.values[entries])
        parts.release_pages()


def mapped(matrix: Csr, change: Callable[[Block], Values], memory_limit: int) -> Csr:
    """A matrix of new values for the same cells, less those that become zero."""
    result = CsrBuilder(memory_limit)
    for block in blocks(matrix):
        values = change(block)
        kept = np.flatnonzero(values != 0)
        sizes = np.diff(np.searchsorted(kept, offsets(block.sizes)))
        result.append(sizes, block.columns.take(kept), values.take(kept))
    return result.finish(matrix.shape)
