"""For repeatable runs: a thread's own copy of every row that it touches during a round.

Nobody writes the matrix meanwhile. At the end of the round the copies become steps, which are added
to it in a fixed order.
"""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memcpy
from libcpp.atomic cimport atomic, memory_order_relaxed

from fastsem._native.common.kernels cimport FS_PREFETCH_READ, fs_prefetch
from fastsem._native.sgd.staleness cimport rate_of, share_of_step


cdef struct Overlay:
    float* shared
    Py_ssize_t dim, stride
    const float* rates  # as in a Replica
    int32_t* places   # by row, from 1; 0 for a row that has no copy
    int32_t* rows     # by place
    uint32_t* uses    # by place
    atomic[uint32_t]* totals  # by row: the uses of all threads, at the end of a round. Shared
    float* copies
    int32_t count


cdef enum:
    ROWS_AHEAD = 8


cdef inline float* own_row(Overlay* self, int32_t row, uint32_t uses) noexcept nogil:
    if not self.places[row]:
        self.count += 1
        self.places[row], self.rows[self.count], self.uses[self.count] = self.count, row, 0
        memcpy(self.copies + self.count * self.stride, self.shared + row * self.dim,
               self.dim * sizeof(float))
    self.uses[self.places[row]] += uses
    return self.copies + self.places[row] * self.stride


cdef inline void announce(Overlay* self, int32_t row) noexcept nogil:
    """Ask for a row that is about to be copied."""
    if not self.places[row]:
        fs_prefetch(self.shared + row * self.dim, self.dim, False)


cdef inline bint is_in_part(int32_t row, int part, int parts) noexcept nogil:
    return parts == 1 or (row >> 4) % parts == part


cdef inline void count_uses(Overlay* self) noexcept nogil:
    cdef int32_t place
    for place in range(1, self.count + 1):
        FS_PREFETCH_READ(&self.totals[self.rows[min(place + ROWS_AHEAD, self.count)]])
        self.totals[self.rows[place]].fetch_add(self.uses[place], memory_order_relaxed)


cdef inline void to_steps(Overlay* self, float allowance) noexcept nogil:
    cdef int32_t place, row
    cdef Py_ssize_t at
    cdef float share
    cdef float* copy
    for place in range(1, self.count + 1):
        row = self.rows[min(place + ROWS_AHEAD, self.count)]
        fs_prefetch(self.shared + row * self.dim, self.dim, False)
        FS_PREFETCH_READ(&self.totals[row])
        row, copy = self.rows[place], self.copies + place * self.stride
        share = share_of_step(self.uses[place], self.totals[row].load(),
                              allowance / rate_of(self.rates, row))
        for at in range(self.dim):
            copy[at] = (copy[at] - self.shared[row * self.dim + at]) * share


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
            self.totals[self.rows[place]].store(0, memory_order_relaxed)
            for at in range(self.dim):
                row[at] += self.copies[place * self.stride + at]
