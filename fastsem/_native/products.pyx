"""A sparse matrix times a dense one."""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from fastsem._native.control cimport Control
from fastsem._native.kernels cimport active_kernels


def multiply(const int64_t[::1] starts, const int32_t[::1] columns, const float[::1] values,
             const float[:, ::1] dense, float[:, ::1] out, int threads, Control control):
    """out = CSR x dense, whose width is a multiple of 16. The caller vouches for the columns."""
    if out.shape[0] != starts.shape[0] - 1 or out.shape[1] != dense.shape[1] or out.shape[1] % 16:
        raise ValueError("the shapes do not fit")
    cdef const int32_t* rows = &columns[0]
    cdef const float* weights = &values[0]
    cdef Py_ssize_t i
    for i in prange(out.shape[0], nogil=True, num_threads=threads, schedule="dynamic",
                    chunksize=32):
        if not control.stopping.load():
            active_kernels().combine(&out[i, 0], &dense[0, 0], dense.shape[1], rows + starts[i],
                                     weights + starts[i], starts[i + 1] - starts[i])
