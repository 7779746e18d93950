"""A sparse matrix times a dense one."""

from cython cimport floating
from libc.stdint cimport int32_t, int64_t

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport active_kernels
from fastsem._native.common.parallel cimport on_demand, parallel_for


def multiply(const int64_t[::1] starts, const int32_t[::1] columns, const float[::1] values,
             const float[:, ::1] dense, float[:, ::1] out, float keep, int threads,
             Control control):
    """out = CSR x dense + keep x out, at a multiple of 16 wide. The caller vouches for columns."""
    if out.shape[0] != starts.shape[0] - 1 or out.shape[1] != dense.shape[1] or out.shape[1] % 16:
        raise ValueError("the shapes do not fit")
    with nogil:
        parallel_for(on_demand(out.shape[0], threads, 32, control), multiply_row, &starts[0],
                     &columns[0], &values[0], &dense[0, 0], &out[0, 0], out.shape[1], keep)


cdef void multiply_row(const int64_t* starts, const int32_t* columns, const float* values,
                       const float* dense, float* out, Py_ssize_t width, float keep,
                       Py_ssize_t i) noexcept nogil:
    active_kernels().combine(out + i * width, keep, dense, width, columns + starts[i],
                             values + starts[i], starts[i + 1] - starts[i])


def project(const int64_t[::1] starts, const int32_t[::1] ids, const double[::1] weights,
            const floating[:, ::1] dense, floating[:, ::1] out, int threads, Control control):
    """Add CSR x dense to `out`, at any width. Ids past the last dense row count for nothing."""
    if out.shape[0] != starts.shape[0] - 1 or out.shape[1] != dense.shape[1]:
        raise ValueError("the shapes do not fit")
    with nogil:
        parallel_for(on_demand(out.shape[0] if out.shape[1] else 0, threads, 32, control),
                     project_row[floating], &starts[0], &ids[0], &weights[0], dense, &out[0, 0])


cdef void project_row(const int64_t* starts, const int32_t* ids, const double* weights,
                      const floating[:, ::1] dense, floating* out, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t at, width = dense.shape[1]
    for at in range(starts[i], starts[i + 1]):
        if ids[at] < dense.shape[0]:
            add_scaled(out + i * width, &dense[ids[at], 0], <floating>weights[at], width)


cdef inline void add_scaled(floating* out, const floating* row, floating weight,
                            Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(width):
        out[at] += weight * row[at]
