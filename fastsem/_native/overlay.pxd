"""For repeatable runs: a thread's own copy of every row that it touches during a round.

Nobody writes the matrix meanwhile. At the end of the round the copies become steps, which are added
to it in a fixed order.
"""

from libc.stdint cimport int32_t
from libc.string cimport memcpy

from fastsem._native.kernels cimport fs_prefetch


cdef struct Overlay:
    float* shared
    Py_ssize_t dim, stride
    int32_t* places  # by row, from 1; 0 for a row that has no copy
    int32_t* rows    # by place
    float* copies
    int32_t count


cdef enum:
    ROWS_AHEAD = 8


cdef inline float* own_row(Overlay* self, int32_t row) noexcept nogil:
    if not self.places[row]:
        self.count += 1
        self.places[row], self.rows[self.count] = self.count, row
        memcpy(self.copies + self.count * self.stride, self.shared + row * self.dim,
               self.dim * sizeof(float))
    return self.copies + self.places[row] * self.stride


cdef inline void announce(Overlay* self, int32_t row) noexcept nogil:
    """Ask for a row that is about to be copied."""
    if not self.places[row]:
        fs_prefetch(self.shared + row * self.dim, self.dim, False)


cdef inline void to_step(Overlay* self, int32_t place, float share) noexcept nogil:
    cdef float* copy = self.copies + place * self.stride
    cdef const float* base = self.shared + self.rows[place] * self.dim
    cdef Py_ssize_t at
    fs_prefetch(self.shared + self.rows[min(place + ROWS_AHEAD, self.count)] * self.dim, self.dim,
                False)
    for at in range(self.dim):
        copy[at] = (copy[at] - base[at]) * share


cdef inline bint is_in_part(int32_t row, int part, int parts) noexcept nogil:
    return parts == 1 or (row >> 4) % parts == part


cdef inline void add_steps(Overlay* self, int part, int parts) noexcept nogil:
    """Hand over the steps of one part of the rows."""
    cdef int32_t place, ahead
    cdef Py_ssize_t at
    cdef float* row
    for place in range(1, self.count + 1):
        ahead = min(place + 2 * ROWS_AHEAD, self.count)
        if is_in_part(self.rows[ahead], part, parts):
            fs_prefetch(self.shared + self.rows[ahead] * self.dim, self.dim, True)
            fs_prefetch(self.copies + ahead * self.stride, self.dim, False)
        if is_in_part(self.rows[place], part, parts):
            row, self.places[self.rows[place]] = self.shared + self.rows[place] * self.dim, 0
            for at in range(self.dim):
                row[at] += self.copies[place * self.stride + at]
