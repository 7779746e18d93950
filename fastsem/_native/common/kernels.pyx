"""Chooses the SIMD kernels at import, and lets Python call each of them on arrays."""

cimport cython
from libc.stdint cimport int64_t

import numpy as np


cdef extern from "kernels.h" nogil:
    const fs_kernels* fs_supported(int rank)
    void fs_loss_reset(fs_loss* loss)
    double fs_loss_total(fs_loss* loss)


cdef const fs_kernels* chosen = fs_supported(0)


cdef const fs_kernels* active_kernels() noexcept nogil:
    return chosen


cdef void reset_loss(fs_loss* loss) noexcept nogil:
    fs_loss_reset(loss)


cdef double take_loss(fs_loss* loss) noexcept nogil:
    cdef double total = fs_loss_total(loss)
    fs_loss_reset(loss)
    return total


def supported():
    """The names of the kernels that this CPU can run, fastest first."""
    names = []
    while fs_supported(len(names)) != NULL:
        names.append(fs_supported(len(names)).name.decode())
    return names


def active():
    return chosen.name.decode()


def use(name):
    global chosen
    if name not in supported():
        raise ValueError(f"this CPU has no {name!r} kernel; it can run {', '.join(supported())}")
    chosen = fs_supported(supported().index(name))


# The engine calls the training kernels directly. These entry points serve tests and benchmarks.

@cython.boundscheck(True)
cdef size_t[::1] addresses(float[:, ::1] matrix, const int64_t[::1] rows):
    return np.array([<size_t>&matrix[rows[i], 0] for i in range(rows.shape[0])], np.uintp)


def update(float[:, ::1] matrix, inputs, gradients, outputs, signs, float rate, int repeats=1,
           gains=None, float bias=0):
    """Update numbered rows of one matrix, a block for each six outputs, and return the loss.
    `gains` has one for each row of the matrix."""
    cdef int i, j, count = len(outputs) // FS_OUTPUTS
    if not (0 < len(inputs) == len(gradients) <= FS_INPUTS and 0 < count <= FS_BLOCKS):
        raise ValueError("not the shape of an update")
    cdef size_t[::1] x = addresses(matrix, inputs), y = addresses(matrix, outputs)
    cdef size_t[::1] steps = x if gradients is inputs else addresses(matrix, gradients)
    cdef float[::1] input_gains = None if gains is None else gains[inputs]
    cdef fs_block[8] blocks
    cdef fs_loss loss
    for i in range(count):
        blocks[i].inputs, blocks[i].gradients = <float**>&x[0], <float**>&steps[0]
        blocks[i].signs = [*signs[i * FS_OUTPUTS:(i + 1) * FS_OUTPUTS], 0, 0]
        blocks[i].input_gains, blocks[i].bias = NULL if gains is None else &input_gains[0], bias
        for j in range(FS_OUTPUTS):
            blocks[i].output_gains[j] = 1 if gains is None else gains[outputs[i * FS_OUTPUTS + j]]
            blocks[i].outputs[j] = <float*>y[i * FS_OUTPUTS + j]
    reset_loss(&loss)
    for _ in range(repeats):
        chosen.update(blocks, count, x.shape[0], matrix.shape[1], rate, &loss)
    return take_loss(&loss)


@cython.boundscheck(True)
def update_group(float[:, ::1] matrix, inputs, gradients, own, shared, signs, float rate,
                 int repeats=1, gains=None, float bias=0):
    cdef size_t[::1] x = addresses(matrix, inputs), steps = addresses(matrix, gradients)
    cdef size_t[::1] targets = addresses(matrix, own), y = addresses(matrix, shared)
    if not x.shape[0] == steps.shape[0] == FS_GROUP:
        raise ValueError("not the shape of a group")
    cdef float[::1] own_gains = None if gains is None else gains[own]
    cdef fs_group group
    cdef fs_loss loss
    cdef int i
    group.block.inputs, group.block.gradients = <float**>&x[0], <float**>&steps[0]
    group.signs = [[*row, 0, 0] for row in signs] + [[0] * 8]
    group.own_gains, group.block.bias = NULL if gains is None else &own_gains[0], bias
    for i in range(FS_GROUP):
        group.block.output_gains[i + 1] = 1 if gains is None else gains[shared[i]]
        group.own[i], group.block.outputs[i + 1] = <float*>targets[i], <float*>y[i]
    reset_loss(&loss)
    for _ in range(repeats):
        chosen.update_group(&group, matrix.shape[1], rate, &loss)
    return take_loss(&loss)


@cython.boundscheck(True)
def pool(float[:, ::1] matrix, Py_ssize_t total, rows, float scale, int repeats=1):
    cdef size_t[::1] x = addresses(matrix, np.append(rows, 0))  # one spare, so never empty
    for _ in range(repeats):
        chosen.pool(&matrix[total, 0], <float**>&x[0], len(rows), scale, matrix.shape[1])


@cython.boundscheck(True)
def scatter_add(float[:, ::1] matrix, Py_ssize_t gradient, rows, gains, float scale, int repeats=1):
    cdef size_t[::1] x = addresses(matrix, np.append(rows, 0))
    cdef float[::1] factors = np.resize(gains, x.shape[0])
    for _ in range(repeats):
        chosen.scatter_add(&matrix[gradient, 0], <float**>&x[0], &factors[0], len(rows), scale,
                           matrix.shape[1])


@cython.boundscheck(True)
def convolve(float[:, ::1] matrix, sums, float[::1] scales, taps, rows):
    cdef size_t[::1] out = addresses(matrix, sums), w = addresses(matrix, taps)
    cdef size_t[::1] x = addresses(matrix, rows)
    if not len(sums) == len(scales) == len(rows) - len(taps) + 1 == FS_RUN:
        raise ValueError("not the shape of a convolution")
    chosen.convolve(<float**>&out[0], &scales[0], <float**>&w[0], len(taps), <float**>&x[0],
                    matrix.shape[1])


@cython.boundscheck(True)
def add_correlation(float[:, ::1] matrix, sums, gains, taps, float[::1] scales, rows):
    cdef size_t[::1] out = addresses(matrix, sums), w = addresses(matrix, taps)
    cdef size_t[::1] x = addresses(matrix, rows)
    if not len(taps) == len(scales) == len(rows) - len(sums) + 1 == FS_RUN:
        raise ValueError("not the shape of a correlation")
    cdef float[::1] factors = np.resize(gains, len(sums))
    chosen.add_correlation(<float**>&out[0], &factors[0], len(sums), <float**>&w[0], &scales[0],
                           <float**>&x[0], matrix.shape[1])


@cython.boundscheck(True)
def merge(float[:, ::1] matrix, Py_ssize_t shared, Py_ssize_t copy, Py_ssize_t base, float share):
    chosen.merge(&matrix[shared, 0], &matrix[copy, 0], &matrix[base, 0], share, matrix.shape[1])
