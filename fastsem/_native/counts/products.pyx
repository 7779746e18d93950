"""A sparse matrix times a dense one."""

from cython cimport floating
from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport active_kernels


def multiply(const int64_t[::1] starts, const int32_t[::1] columns, const float[::1] values,
             const float[:, ::1] dense, float[:, ::1] out, float keep, int threads,
             Control control):
    """out = CSR x dense + keep x out, at a multiple of 16 wide. The caller vouches for columns."""
    if out.shape[0] != starts.shape[0] - 1 or out.shape[1] != dense.shape[1] or out.shape[1] % 16:
        raise ValueError("the shapes do not fit")
    cdef const int32_t* rows = &columns[0]
    cdef const float* weights = &values[0]
    cdef Py_ssize_t i
    for i in prange(out.shape[0], nogil=True, num_threads=threads, schedule="dynamic",
                    chunksize=32):
        if not control.stopping.load():
            active_kernels().combine(&out[i, 0], keep, &dense[0, 0], dense.shape[1],
                                     rows + starts[i], weights + starts[i],
                                     starts[i + 1] - starts[i])


def project(const int64_t[::1] starts, const int32_t[::1] ids, const double[::1] weights,
            const floating[:, ::1] dense, floating[:, ::1] out, int threads, Control control):
    """Add CSR x dense to `out`, at any width. Ids past the last dense row count for nothing."""
    if out.shape[0] != starts.shape[0] - 1 or out.shape[1] != dense.shape[1]:
        raise ValueError("the shapes do not fit")
    cdef Py_ssize_t i, at, width = out.shape[1]
    for i in prange(out.shape[0] if width else 0, nogil=True, num_threads=threads,
                    schedule="dynamic", chunksize=32):
        for at in range(starts[i], starts[i] if control.stopping.load() else starts[i + 1]):
            if ids[at] < dense.shape[0]:
                add_scaled(&out[i, 0], &dense[ids[at], 0], <floating>weights[at], width)


cdef inline void add_scaled(floating* out, const floating* row, floating weight,
                            Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(width):
        out[at] += weight * row[at]
