"""`pool` and `scatter_add` for a classifier's rows, which with few labels are very short.

The kernels would read a whole vector at each, and so fetch the next cache line too.
"""

from fastsem._native.common.kernels cimport fs_kernels


cdef inline void pool_narrow(float* sum, float** rows, Py_ssize_t count, float scale,
                             int dim) noexcept nogil:
    cdef float[4] even = [0, 0, 0, 0]
    cdef float[4] odd = [0, 0, 0, 0]
    cdef Py_ssize_t pair
    cdef int at
    for pair in range(count // 2):
        for at in range(dim):
            even[at] += rows[2 * pair][at]
            odd[at] += rows[2 * pair + 1][at]
    for at in range(dim):
        sum[at] = scale * (even[at] + odd[at] + (rows[count - 1][at] if count & 1 else 0))


cdef inline void add_narrow(float* gradient, float** rows, Py_ssize_t count, float scale,
                            int dim) noexcept nogil:
    cdef float[4] step
    cdef Py_ssize_t i
    cdef int at
    for at in range(dim):
        step[at], gradient[at] = scale * gradient[at], 0
    for i in range(count):
        for at in range(dim):
            rows[i][at] += step[at]


cdef inline void pool_rows(const fs_kernels* kernels, float* sum, float** rows, Py_ssize_t count,
                           float scale, Py_ssize_t dim) noexcept nogil:
    if dim == 2:  # constants unroll the loops
        pool_narrow(sum, rows, count, scale, 2)
    elif dim == 3:
        pool_narrow(sum, rows, count, scale, 3)
    elif dim == 4:
        pool_narrow(sum, rows, count, scale, 4)
    else:
        kernels.pool(sum, rows, count, scale, dim)


cdef inline void add_to_rows(const fs_kernels* kernels, float* gradient, float** rows,
                             Py_ssize_t count, float scale, Py_ssize_t dim) noexcept nogil:
    if dim == 2:
        add_narrow(gradient, rows, count, scale, 2)
    elif dim == 3:
        add_narrow(gradient, rows, count, scale, 3)
    elif dim == 4:
        add_narrow(gradient, rows, count, scale, 4)
    else:
        kernels.scatter_add(gradient, rows, NULL, count, scale, dim)
