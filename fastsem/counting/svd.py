"""The truncated SVD of a sparse matrix, by randomised subspace iteration (Halko et al. 2011).

Two things make few passes enough. The random start is weighted towards columns of large norm, as
one power iteration would make it. And each pass subtracts a multiple of its input, at a root of a
Chebyshev polynomial, which damps the unwanted end of the spectrum far more than plain powers do.
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._native.counts.products import multiply
from fastsem._util.arrays import aligned_zeros, whole_lines
from fastsem._util.jobs import run_job
from fastsem._util.progress import progress_bar
from fastsem._util.sparse import Csr

Dense = NDArray[Any]
Values = NDArray[np.float64]

_NOISE = 1e-11  # the share of the largest squared length below which float32 holds only rounding
_MOST_CONDITION = 300  # a condition number whose square nearly exhausts float32's precision
_ROWS_AT_ONCE = 4096
_EXACT_CELLS = 1 << 16


class Factors(NamedTuple):
    """matrix ~ left * values @ right.T. Past the matrix's rank, all three are zeros."""

    left: Dense | None
    values: Values
    right: Dense


class _Operator:
    def __init__(self, matrix: Csr, threads: int) -> None:
        self._threads = threads
        self._parts = (
            matrix.indptr.astype(np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
            np.ascontiguousarray(matrix.data, np.float32),
        )

    def __call__(self, dense: Dense, out: Dense, keep: float = 0) -> None:
        """out = matrix @ dense + keep * out."""
        run_job(partial(multiply, *self._parts, dense, out, keep, self._threads))


class _TallAlgebra:
    """Algebra on tall matrices, in fixed blocks of rows, so that threads cannot change a result."""

    def __init__(self, pool: ThreadPoolExecutor, threads: int) -> None:
        self._pool, self._threads = pool, threads

    def each(self, count: int, work: Callable[[slice], Any]) -> Iterator[Any]:
        blocks = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, count, _ROWS_AT_ONCE)]
        for first in range(0, len(blocks), 8 * self._threads):  # bounds results, and Ctrl-C's wait
            yield from self._pool.map(work, blocks[first : first + 8 * self._threads])

    def axes(self, *sides: Dense, scales: Any = 1) -> tuple[Values, Values]:
        """The right singular vectors and values of matrices side by side, largest first."""

        def gram(rows: slice) -> Values:
            block: Values = np.hstack([side[rows] for side in sides], dtype=np.float64)
            return block.T @ block

        total = sum(self.each(len(sides[0]), gram)) * np.outer(scales, scales)
        squares, axes = np.linalg.eigh(total)
        real = squares > _NOISE * squares[-1]
        return (axes * real)[:, ::-1], np.sqrt(squares * real)[::-1]

    def product(self, sides: list[Dense], change: Values, out: Dense) -> Dense:
        small = change.astype(np.result_type(*sides))

        def fill(rows: slice) -> None:
            block = np.hstack([side[rows] for side in sides]) if sides[1:] else sides[0][rows]
            out[rows] = block @ small

        list(self.each(len(out), fill))
        return out

    def random(self, scales: Dense, width: int, seed: int | None) -> Dense:
        dense, entropy = aligned_zeros(len(scales), width), np.random.SeedSequence(seed).entropy

        def fill(rows: slice) -> None:
            bits = np.random.SFC64(np.random.SeedSequence(entropy, spawn_key=[rows.start]))
            noise = bits.random_raw(dense[rows].size // 8).view(np.int8).reshape(-1, width) | 1
            np.multiply(noise, scales[rows, None], out=dense[rows])

        list(self.each(len(dense), fill))
        return dense

    def is_ill_conditioned(self, dense: Dense) -> bool:
        """From a sample of the rows, and the longest one."""
        longest = np.abs(dense[:, 0]).argmax()
        sample = dense[:: len(dense) // (16 * dense.shape[1]) + 1]
        lengths = self.axes(np.vstack([sample, dense[longest]]))[1]
        return bool(lengths[0] > _MOST_CONDITION * lengths[-1])

    def orthonormalise(self, dense: Dense) -> Values:
        """In place; columns that the others make redundant become zeros. Returns the lengths."""
        axes, lengths = self.axes(dense)
        self.product([dense], axes * _inverse(lengths), dense)
        return lengths


@contextlib.contextmanager
def _tall_algebra(threads: int) -> Iterator[_TallAlgebra]:
    from threadpoolctl import threadpool_limits

    # BLAS's own idle threads spin, and would take cores from the sparse products.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        yield _TallAlgebra(pool, threads)


def truncated_svd(
    matrix: Csr,
    rank: int,
    power_iters: int,
    extra: int,
    seed: int | None,
    threads: int,
    with_left: bool = True,
) -> Factors:
    """In float32, unless the matrix is small enough to factor exactly. Signs are arbitrary."""
    if math.prod(matrix.shape) <= _EXACT_CELLS:
        left, values, right = np.linalg.svd(matrix.toarray().astype(float), full_matrices=False)
        real = values**2 > _NOISE * values.max(initial=0) ** 2
        return Factors(*(_resized(part * real, rank) for part in (left, values, right.T)))
    width = whole_lines(min(rank + extra, *matrix.shape))
    scale = 2.0 ** -math.frexp(max(matrix.data.max(initial=0), -matrix.data.min(initial=0)))[1]
    parts = np.multiply(matrix.data, scale, dtype=np.float32), matrix.indices, matrix.indptr
    matrix = type(matrix)(parts, matrix.shape)
    columns = matrix.T.tocsr()
    forward, backward = _Operator(matrix, threads), _Operator(columns, threads)
    left = aligned_zeros(matrix.shape[0], width)
    with _tall_algebra(threads) as tall, progress_bar("SVD", "passes", power_iters + 1) as show:
        right = tall.random(_column_weights(columns, width), width, seed)
        forward(right, left)
        if ill_conditioned := tall.is_ill_conditioned(left):
            # A weighted start would lose the small singular values to rounding.
            right = tall.random(np.ones(len(right), np.float32), width, seed)
            forward(right, left)
        for done in range(power_iters):
            shift = 0.0
            if ill_conditioned:
                tall.orthonormalise(left)
            elif done:  # the last columns are near the smallest singular values that are kept
                weakest = np.square(left[:, -4:], dtype=np.float64).sum(axis=0).min()
                shift = weakest * (1 - math.cos(math.pi * (done + 0.5) / power_iters)) / 2
            backward(left, right, -shift)
            tall.orthonormalise(right)
            forward(right, left)
            show(done + 1)
        lengths = tall.orthonormalise(left)
        if lengths[0] > 30 * lengths[-1]:
            tall.orthonormalise(left)
        backward(left, right)
        rotation, values = (_resized(part, rank) for part in tall.axes(right))

        def rotated(dense: Dense, change: Values) -> Dense:
            return tall.product([dense], change, np.empty((len(dense), rank), np.float32))

        kept = rotated(left, rotation) if with_left else None
        del left  # before making room for the other side
        return Factors(kept, values / scale, rotated(right, rotation * _inverse(values)))


def _column_weights(columns: Csr, width: int) -> Dense:
    """The weights of the random start: equal for the largest columns, and never zero."""
    squares = np.zeros(columns.shape[0], np.float32)
    filled = np.flatnonzero(np.diff(columns.indptr))
    squares[filled] = np.add.reduceat(columns.data**2, columns.indptr[filled])
    most = np.sort(squares[filled])[-width] if len(filled) > width else 0
    weights: Dense = np.clip(squares / (2 * most), 0.01, 1) ** 1.5 if most else squares * 0 + 1
    return weights


def merged(first: Factors, second: Factors, rank: int, threads: int) -> Factors:
    """The right factors of two matrices, one above the other."""
    sides, scales = [first.right, second.right], np.concatenate([first.values, second.values])
    with _tall_algebra(threads) as tall:
        axes, values = (part[..., :rank] for part in tall.axes(*sides, scales=scales))
        right = np.empty((len(first.right), len(values)), np.result_type(*sides))
        tall.product(sides, scales[:, None] * axes * _inverse(values), right)
    return Factors(None, values, right)


def refined(pieces: Iterable[Csr], factors: Factors, threads: int) -> Factors:
    """Better right factors of the pieces, one above the other, from one more pass (Nyström's)."""
    terms, rank = factors.right.shape
    basis, total = (aligned_zeros(terms, whole_lines(rank)) for _ in range(2))
    basis[:, :rank], scale = factors.right, 1 / factors.values[0]
    with _tall_algebra(threads) as tall:
        for piece in pieces:
            left, piece = aligned_zeros(piece.shape[0], basis.shape[1]), piece * scale
            _Operator(piece, threads)(basis, left)
            _Operator(piece.T.tocsr(), threads)(left, total, keep=1)
        gram = sum(tall.each(terms, lambda rows: basis[rows].T.astype(float) @ total[rows]))
        squares, axes = np.linalg.eigh(gram)
        roots = np.sqrt(squares * (squares > 1e-6 * squares[-1]))
        axes, values = (
            _resized(part, rank)
            for part in tall.axes(tall.product([total], axes * _inverse(roots), total))
        )
        right = tall.product([total], axes * _inverse(values), np.empty((terms, rank), np.float32))
    return Factors(None, values / scale, right)


def signs(vectors: Dense, dtype: DTypeLike) -> Dense:
    """What makes each column's largest entry positive; of several about as large, the first."""
    high, low = vectors.max(axis=0, initial=0), -vectors.min(axis=0, initial=0)
    found = np.where(high >= low, 1, -1).astype(dtype)
    for column in np.flatnonzero(np.abs(high - low) < 1e-4 * high):
        first = np.argmax(np.abs(vectors[:, column]) > (1 - 2e-4) * high[column])
        found[column] = np.sign(vectors[first, column])
    return found


def _inverse(values: Values) -> Values:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _resized(array: Values, width: int) -> Values:
    """Cut, or padded with zeros, along its last axis."""
    resized = np.zeros((*array.shape[:-1], width))
    resized[..., : array.shape[-1]] = array[..., :width]
    return resized
