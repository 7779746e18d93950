"""The steps that rows have taken, as machines exchange them: in bfloat16, the upper half of a
float32. That halves the traffic, and is off by at most 0.4% of a step, not of a weight."""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcmp, memcpy, memset

from fastsem._native.common.kernels cimport active_kernels
from fastsem._native.common.parallel cimport evenly, parallel_for, thread_number

import numpy as np


cdef float FLAT = 0.05  # a pull times a curvature below which steps are simply added


cdef union Bits:
    float value
    uint32_t whole


def take_steps(float[:, ::1] moved, const float[:, ::1] base, int part, int parts, int threads):
    """Among the rows numbered `part` modulo `parts`, those that differ from `base`, and by how
    much. They are put back."""
    if moved.shape[0] != base.shape[0] or moved.shape[1] != base.shape[1] or not 0 <= part < parts:
        raise ValueError("the shapes do not fit")
    cdef Py_ssize_t dim = base.shape[1]
    cdef uint8_t[::1] differs = np.empty(len(range(part, base.shape[0], parts)), np.uint8)
    with nogil:
        parallel_for(evenly(differs.shape[0], threads, None), compare_row, &moved[0, 0],
                     &base[0, 0], dim, part, parts, &differs[0])
    changed = part + parts * np.flatnonzero(differs).astype(np.int64)
    steps = np.empty((len(changed), dim), np.uint16)
    cdef const int64_t[::1] rows = changed
    cdef uint16_t[:, ::1] out = steps
    with nogil:
        parallel_for(evenly(rows.shape[0], threads, None), take_step, &moved[0, 0], &base[0, 0],
                     dim, &rows[0], &out[0, 0])
    return changed, steps


cdef void compare_row(const float* moved, const float* base, Py_ssize_t dim, int part, int parts,
                      uint8_t* differs, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t at = (part + i * parts) * dim
    differs[i] = memcmp(moved + at, base + at, dim * sizeof(float)) != 0


cdef void take_step(float* moved, const float* base, Py_ssize_t dim, const int64_t* rows,
                    uint16_t* steps, Py_ssize_t i) noexcept nogil:
    subtract(steps + i * dim, moved + rows[i] * dim, base + rows[i] * dim, dim)
    memcpy(moved + rows[i] * dim, base + rows[i] * dim, dim * sizeof(float))


def merge_steps(const uint16_t[:, ::1] steps, const int64_t[::1] order, const int64_t[::1] starts,
                const float[::1] pulls, const float[:, ::1] directions,
                const float[::1] curvatures, int threads):
    """Row i joins the steps `order[starts[i]:starts[i + 1]]`, whose pulls add up to `pulls[i]`, by
    the rule in distributed/merging.py. `curvatures` descend."""
    cdef Py_ssize_t dim = steps.shape[1]
    if not directions.shape[0] == directions.shape[1] == curvatures.shape[0] == dim:
        raise ValueError("the shapes do not fit")
    merged = np.empty((pulls.shape[0], dim), np.uint16)
    cdef uint16_t[:, ::1] out = merged
    cdef float[:, ::1] scratch = np.empty((threads, 3 * dim + 32), np.float32)
    with nogil:
        parallel_for(evenly(pulls.shape[0], threads, None), join, &out[0, 0], scratch,
                     &steps[0, 0], &order[0], &starts[0], &pulls[0], &directions[0, 0],
                     &curvatures[0], dim)
    return merged


def add_steps(float[:, ::1] matrix, const int64_t[::1] rows, const uint16_t[:, ::1] steps,
              int threads):
    """matrix[rows] += steps, for distinct rows."""
    numbers = np.asarray(rows)
    if (
        steps.shape[0] != rows.shape[0] or steps.shape[1] != matrix.shape[1]
        or ((numbers < 0) | (numbers >= matrix.shape[0])).any()
    ):
        raise ValueError("the steps do not fit the matrix")
    with nogil:
        parallel_for(evenly(rows.shape[0], threads, None), add_step, &matrix[0, 0], &rows[0],
                     &steps[0, 0], steps.shape[1])


cdef void add_step(float* matrix, const int64_t* rows, const uint16_t* steps, Py_ssize_t dim,
                   Py_ssize_t i) noexcept nogil:
    add(matrix + rows[i] * dim, steps + i * dim, dim)


cdef void join(uint16_t* out, float[:, ::1] scratch, const uint16_t* steps, const int64_t* order,
               const int64_t* starts, const float* pulls, const float* directions,
               const float* curvatures, Py_ssize_t dim, Py_ssize_t i) noexcept nogil:
    cdef float* total = &scratch[thread_number, 0]
    cdef float* along = total + dim
    cdef float pull = pulls[i]
    cdef Py_ssize_t at, curved = 0, count = starts[i + 1] - starts[i]
    memset(total, 0, dim * sizeof(float))
    for at in range(count):
        add(total, steps + order[starts[i] + at] * dim, dim)
    while count > 1 and curved < dim and pull * curvatures[curved] > FLAT:
        curved += 1
    active_kernels().dots_and_norms(along, total + 2 * dim, directions, curved, total, dim)
    for at in range(curved):
        along[at] *= (1 + pull * curvatures[at] / count) / (1 + pull * curvatures[at]) - 1
    active_kernels().softmax_backward(total, total, <float*>directions, along, curved, dim, True)
    for at in range(dim):
        out[i * dim + at] = upper_half(total[at])


cdef inline uint16_t upper_half(float value) noexcept nogil:
    cdef Bits bits
    bits.value = value
    return (bits.whole + 0x8000) >> 16


cdef inline void subtract(uint16_t* out, const float* a, const float* b,
                          Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(dim):
        out[at] = upper_half(a[at] - b[at])


cdef inline void add(float* row, const uint16_t* step, Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t at
    cdef Bits bits
    for at in range(dim):
        bits.whole = <uint32_t>step[at] << 16
        row[at] += bits.value
