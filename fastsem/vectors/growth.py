"""Making room for new keys in the arrays that have a row for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.vectors.table import Vector


class _Buffer(np.ndarray[Any, Any]):
    """Memory whose first `used` rows have been handed out."""

    used: int


def grown(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """`array`, followed by zeros up to so many rows, in amortised constant time."""
    buffer = array.base
    if not (
        isinstance(buffer, _Buffer)
        and array.__array_interface__ == buffer[: buffer.used].__array_interface__
        and rows <= len(buffer)
    ):
        buffer = _Buffer((max(rows, len(array) * 9 // 8 + 8), *array.shape[1:]), array.dtype)
        buffer[: len(array)] = array
    buffer[len(array) : rows] = 0
    buffer.used = rows
    return np.ndarray((rows, *array.shape[1:]), array.dtype, buffer)


def writable(array: NDArray[Any], rows: int) -> NDArray[Any]:
    """`array`, or else a copy that can be written and has at least so many rows."""
    fits = len(array) >= rows and array.flags.writeable
    return array if fits else grown(array, max(rows, len(array)))


def initial_vectors(count: int, known: Vector, seed: int | None) -> Vector:
    """`count` rows: the known ones, then those that gensim would draw for this seed."""
    vectors = np.random.default_rng(seed).random((count, known.shape[1]), np.float32)
    vectors *= 2
    vectors -= 1
    vectors /= known.shape[1]
    vectors = vectors.astype(known.dtype, copy=False)
    vectors[: len(known)] = known[:count]
    return vectors


def grown_locks(locks: Any, old_rows: int, rows: int) -> Any:
    """Lock factors repeat along the rows, so new keys would otherwise inherit the first keys'."""
    if 1 < len(locks) == old_rows < rows:
        locks = grown(np.asarray(locks), rows)
        locks[old_rows:] = 1
    return locks


def attribute_array(values: NDArray[Any] | None, kind: Any, rows: int) -> NDArray[Any]:
    """An attribute's `values`, with so many entries and a dtype that can also hold a `kind`."""
    dtype = np.dtype(kind) if np.dtype(kind).kind in "biuf" else np.dtype(object)
    values = np.zeros(0, dtype) if values is None else values
    if not (kind is int and values.dtype.kind in "iu"):
        dtype = np.promote_types(values.dtype, dtype)
        values = values if values.dtype.kind == dtype.kind else values.astype(dtype)
    return writable(values if len(values) <= rows else values[:rows], rows)
