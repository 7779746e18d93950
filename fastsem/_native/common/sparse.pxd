"""A read-only view of a CSR matrix, whichever width SciPy chose for its indices."""

from libc.stdint cimport int32_t, int64_t


cdef struct Sparse:
    Py_ssize_t rows
    const int64_t* starts
    const void* columns
    bint wide
    const double* values


cdef inline Sparse view_of(parts) except *:
    """`parts` is a _sparse.Parts, which must outlive the view."""
    return Sparse(len(parts.starts) - 1, <int64_t*><size_t>parts.starts.ctypes.data,
                  <void*><size_t>parts.columns.ctypes.data, parts.columns.itemsize == 8,
                  <double*><size_t>parts.values.ctypes.data)


cdef inline int64_t column_at(const Sparse* matrix, int64_t at) noexcept nogil:
    return (<int64_t*>matrix.columns)[at] if matrix.wide else (<int32_t*>matrix.columns)[at]
