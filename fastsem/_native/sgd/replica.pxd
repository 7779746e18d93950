"""A thread's view of a weight matrix: private copies of the busiest rows, and the rest in place.

Threads update shared rows without locks. That is cheap for a rare word, but a frequent word's row
would move between cores at every step. Each thread therefore works on its own copy of those rows,
and now and then adds what it has learned to the shared one.
"""

from libc.stdint cimport int32_t, uint16_t, uint32_t
from libc.string cimport memcpy

from fastsem._native.common.kernels cimport fs_kernels, fs_prefetch
from fastsem._native.sgd.overlay cimport Overlay, announce, is_in_part, own_row
from fastsem._native.sgd.staleness cimport rate_of, share_of_step


cdef struct Replica:
    float* shared
    Py_ssize_t dim
    const float* rates     # by row, the factor of its steps; NULL if they are all 1
    const uint16_t* slots  # by row; 0 where the row has no copy. NULL if the copied rows are
    int32_t first_row      # consecutive from this one, which spares a cache miss
    int32_t slot_mask      # if not 0, `slots` is by row & slot_mask, and so fits in the cache
    const int32_t* rows    # by slot
    int slot_count         # slot 0 included
    float* copies          # by slot, `stride` floats apart
    float* bases           # each copy as it was after its last merge
    Py_ssize_t stride
    uint32_t* uses         # by slot, since its last merge
    uint32_t* totals       # by slot: the uses that all threads have merged. Shared, and may wrap
    uint32_t* seen         # each total as it was at the copy's last merge
    int32_t* due           # the slots that are to be merged
    int due_count
    Overlay* overlay       # holds the other rows in a repeatable run; otherwise NULL


cdef enum:
    MERGE_AHEAD = 8  # rows that a merge prefetches


cdef inline size_t slot_of(const Replica* self, int32_t row) noexcept nogil:
    cdef size_t slot = row - self.first_row + 1
    if self.slot_mask:
        slot = self.slots[row & self.slot_mask]
        return slot & -<size_t>(self.rows[slot] == row)
    return self.slots[row] if self.slots else slot & -<size_t>(slot < <size_t>self.slot_count)


cdef inline float* either(bint test, float* yes, float* no) noexcept nogil:
    """Arithmetic, not a branch, for an outcome that is as good as random."""
    return <float*>(<size_t>no ^ ((<size_t>no ^ <size_t>yes) & -<size_t>test))


cdef inline float* locate(const Replica* self, int32_t row, uint32_t uses) noexcept nogil:
    """An overlay counts the `uses` of its rows. Counting those of a copy is left to the caller."""
    cdef size_t slot = slot_of(self, row)
    if self.overlay and not slot:
        return own_row(self.overlay, row, uses)
    return either(slot != 0, self.copies + slot * self.stride, self.shared + row * self.dim)


cdef inline void ask_for(const Replica* self, int32_t row, bint writing) noexcept nogil:
    if self.overlay and not slot_of(self, row) and not self.overlay.places[row]:
        announce(self.overlay, row)
    else:
        fs_prefetch(locate(self, row, 0), self.dim, writing)


cdef inline float* use(Replica* self, int32_t row, uint32_t times) noexcept nogil:
    self.uses[slot_of(self, row)] += times
    return locate(self, row, times)


cdef inline void use_all(Replica* self, const int32_t* rows, Py_ssize_t count,
                         float** out) noexcept nogil:
    cdef Replica local = self[0]  # stays in registers, whatever `out` may alias
    cdef Py_ssize_t at
    if local.overlay:
        for at in range(-MERGE_AHEAD, count):
            if at + MERGE_AHEAD < count and not slot_of(&local, rows[at + MERGE_AHEAD]):
                announce(local.overlay, rows[at + MERGE_AHEAD])
            if at >= 0:
                out[at] = locate(&local, rows[at], 1)
    else:
        for at in range(count):
            out[at] = locate(&local, rows[at], 1)
    # A pass of its own: these stores would hold up the loads above, which miss the cache.
    for at in range(count if local.slot_count > 1 else 0):
        local.uses[slot_of(&local, rows[at])] += 1


cdef inline int32_t missed_uses(const Replica* self, int slot) noexcept nogil:
    """Signed, because threads add to the totals without locks, and may set one back a little."""
    return <int32_t>(self.totals[slot] - self.seen[slot])


cdef inline void choose_due(Replica* self, uint32_t own_uses, int32_t other_uses) noexcept nogil:
    """A copy is due once this thread has used it so often, or the others have."""
    cdef int slot, count = 0
    for slot in range(1, self.slot_count):
        self.due[count] = slot
        count += (self.uses[slot] >= own_uses) | (missed_uses(self, slot) >= other_uses)
    self.due_count = count


cdef inline void count_due(Replica* self) noexcept nogil:
    cdef int at
    for at in range(self.due_count):
        self.totals[self.due[at]] += self.uses[self.due[at]]


cdef inline void merge(Replica* self, const fs_kernels* kernels, float allowance, int part,
                       int parts) noexcept nogil:
    """Add each due copy's step to the shared row, then refresh the copy, for one part of them."""
    cdef int slot, at, count = self.due_count
    cdef float share
    for at in range(count):
        slot = self.due[min(at + MERGE_AHEAD, count - 1)]
        if is_in_part(slot, part, parts):
            fs_prefetch(self.shared + self.rows[slot] * self.dim, self.dim, True)
            fs_prefetch(self.bases + slot * self.stride, self.dim, True)
        slot = self.due[at]
        if not is_in_part(slot, part, parts):
            continue
        share = share_of_step(self.uses[slot], missed_uses(self, slot),
                              allowance / rate_of(self.rates, self.rows[slot]))
        kernels.merge(self.shared + self.rows[slot] * self.dim, self.copies + slot * self.stride,
                      self.bases + slot * self.stride, share, self.dim)
        self.uses[slot], self.seen[slot] = 0, self.totals[slot]


cdef inline void refresh(Replica* self) noexcept nogil:
    """Bring the copies that were just merged up to date with other threads' merges too."""
    cdef int slot, at
    for at in range(self.due_count):
        slot = self.due[min(at + MERGE_AHEAD, self.due_count - 1)]
        fs_prefetch(self.shared + self.rows[slot] * self.dim, self.dim, False)
        slot = self.due[at]
        memcpy(self.copies + slot * self.stride, self.shared + self.rows[slot] * self.dim,
               self.dim * sizeof(float))
        memcpy(self.bases + slot * self.stride, self.copies + slot * self.stride,
               self.dim * sizeof(float))
