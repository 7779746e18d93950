"""The truncated SVD of a sparse matrix, by randomised subspace iteration (Halko et al. 2011)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._arrays import aligned_zeros, whole_lines
from fastsem._jobs import Job
from fastsem._native.products import multiply
from fastsem._progress import progress_bar
from fastsem.counting.sparse import Csr

Dense = NDArray[np.float32]

_NOISE = 1e-11  # the share of the largest squared length below which float32 holds only rounding
_ROWS_AT_ONCE = 4096


class Factors(NamedTuple):
    """matrix ~ left * values @ right.T. Past the matrix's rank, all three are zeros."""

    left: Dense
    values: NDArray[np.float64]
    right: Dense


class _Operator:
    def __init__(self, matrix: Csr, width: int, threads: int) -> None:
        self._parts = (
            matrix.indptr.astype(np.int64),
            np.ascontiguousarray(matrix.indices, np.int32),
            np.ascontiguousarray(matrix.data, np.float32),
        )
        self._out, self._threads = aligned_zeros(matrix.shape[0], width), threads

    def __matmul__(self, dense: Dense) -> Dense:
        """The product, in an array that the next one overwrites."""
        with Job(partial(multiply, *self._parts, dense, self._out, self._threads)) as job:
            job.result()
        return self._out


def truncated_svd(
    matrix: Csr, rank: int, power_iters: int, extra: int, seed: int | None, threads: int
) -> Factors:
    """The sign of each factor makes the largest entry of its left vector positive."""
    from threadpoolctl import threadpool_limits

    width = whole_lines(min(rank + extra, *matrix.shape))
    matrix = matrix.astype(np.float32, copy=False)
    forward = _Operator(matrix, width, threads)
    backward = _Operator(matrix.T.tocsr(), width, threads)
    right = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    # BLAS's idle threads spin, and would take cores from the sparse products.
    with threadpool_limits(1, "blas"), progress_bar("SVD", "passes", power_iters + 1) as show:
        for done in range(power_iters):
            right = backward @ _orthonormalise(forward @ right)
            right /= np.linalg.norm(right[:: len(right) // 1000 + 1]) or 1  # keeps it in range
            show(done + 1)
        left = _orthonormalise(_orthonormalise(forward @ _orthonormalise(right)))
        right = backward @ left
        rotation, values = _axes(right)
    rotation, values = _fit(rotation, rank), _fit(values, rank)
    left = left @ rotation.astype(np.float32)
    signs = np.sign(left[np.abs(left).argmax(axis=0), np.arange(rank)])
    right = right @ (rotation * signs * _inverse(values)).astype(np.float32)
    return Factors(left * signs, values, right)


def _axes(dense: Dense) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The right singular vectors and the singular values of a tall matrix, largest first."""
    gram = np.zeros((dense.shape[1], dense.shape[1]))
    for start in range(0, len(dense), _ROWS_AT_ONCE):
        rows = dense[start : start + _ROWS_AT_ONCE].astype(np.float64)
        gram += rows.T @ rows
    squares, axes = np.linalg.eigh(gram)
    real = squares > _NOISE * squares[-1]
    return (axes * real)[:, ::-1], np.sqrt(squares * real)[::-1]


def _orthonormalise(dense: Dense) -> Dense:
    """In place. Columns that the others make redundant become zeros."""
    axes, lengths = _axes(dense)
    change = (axes * _inverse(lengths)).astype(np.float32)
    for start in range(0, len(dense), _ROWS_AT_ONCE):
        dense[start : start + _ROWS_AT_ONCE] = dense[start : start + _ROWS_AT_ONCE] @ change
    return dense


def _inverse(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.divide(1, values, out=np.zeros_like(values), where=values > 0)


def _fit(array: NDArray[np.float64], width: int) -> NDArray[np.float64]:
    """Cut, or padded with zeros, along its last axis."""
    fitted = np.zeros((*array.shape[:-1], width))
    fitted[..., : array.shape[-1]] = array[..., :width]
    return fitted
