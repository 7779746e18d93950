"""FastText's inputs. A short span's distinct words are each composed once, trained as if they were
ordinary rows, and then hand what they have learned back to their parts.

The parts' rows flush the cache as they pass through it. So whatever is kept by n-gram is looked up
first, in tight loops, and kept in the order of the parts.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from fastsem._native.common.kernels cimport FS_PREFETCH_READ, fs_prefetch
from fastsem._native.sgd.overlay cimport announce
from fastsem._native.sgd.replica cimport Replica, locate, slot_of, use
from fastsem._native.sgd.staleness cimport share_of_step
from fastsem._native.sgd.worker cimport (
    GRAMS,
    Composites,
    Locks,
    Worker,
    allowance,
    highest_input_gain,
    lock_of,
)


cdef enum:
    PARTS_AHEAD = 16  # between asking for a part's row and using it


cdef inline Py_ssize_t part_count(Worker* self, int32_t word) noexcept nogil:
    return 1 + self.plan.gram_starts[word + 1] - self.plan.gram_starts[word]


cdef inline void find_words(Worker* self) noexcept nogil:
    """A word is the sum of its parts, so in a pool it counts and moves as that many rows. One that
    predicts by itself is divided, as in gensim, by the number of its n-grams."""
    cdef Composites* made = &self.composites
    cdef float highest = highest_input_gain(self)
    cdef Py_ssize_t at
    cdef int32_t word
    for at in range(self.span.size):
        word = self.span.words[at]
        if not made.numbers[word]:
            made.words[made.count], made.uses[made.count] = word, 0
            made.count += 1
            made.numbers[word] = made.count
            FS_PREFETCH_READ(self.plan.gram_rows + self.plan.gram_starts[word])
        made.uses[made.numbers[word] - 1] += 1
        self.rows[at] = made.vectors + (made.numbers[word] - 1) * made.stride
        self.gains[at] = self.sizes[at] = 1 if self.plan.averages_parts else part_count(self, word)
        if self.plan.has_rates:
            self.gains[at] *= min(self.plan.mean_rates[word], highest)


cdef inline void list_parts(Worker* self) noexcept nogil:
    """A word's own row comes first. In `grams` its place holds any n-gram, with no uses."""
    cdef Composites* made = &self.composites
    cdef Py_ssize_t at, i, first = 0, count
    cdef const int32_t* grams
    for at in range(made.count):
        grams = self.plan.gram_rows + self.plan.gram_starts[made.words[at]]
        count, made.starts[at] = part_count(self, made.words[at]), first
        made.numbers[made.words[at]] = 0
        made.grams[first], made.part_crowds[first] = self.plan.gram_rows[0], 0
        for i in range(1, count):
            made.grams[first + i], made.part_crowds[first + i] = grams[i - 1], made.uses[at]
        first += count
    made.starts[made.count] = first


cdef inline void find_parts(Worker* self) noexcept nogil:
    """`part_crowds` comes with the uses of each part's word, and leaves with its n-gram's."""
    cdef Composites made = self.composites  # local copies stay in registers
    cdef Replica grams = self.grams
    cdef Py_ssize_t at, count = made.starts[made.count]
    cdef int32_t ahead
    for at in range(count):
        ahead = made.grams[min(at + PARTS_AHEAD, count - 1)]
        if grams.overlay and not slot_of(&grams, ahead):
            announce(grams.overlay, ahead)
        made.rows[at] = locate(&grams, made.grams[at], made.part_crowds[at])
    for at in range(count if grams.slot_count > 1 else 0):
        grams.uses[slot_of(&grams, made.grams[at])] += made.part_crowds[at]
    for at in range(count):
        made.crowds[made.grams[at]] += made.part_crowds[at]
    for at in range(count):
        made.part_crowds[at] = made.crowds[made.grams[at]]
    for at in range(count):
        made.crowds[made.grams[at]] = 0
    for at in range(made.count):
        made.rows[made.starts[at]] = use(&self.words, made.words[at], made.uses[at])


cdef inline void compose_words(Worker* self) noexcept nogil:
    cdef Composites* made = &self.composites
    cdef Py_ssize_t at, count, asked = 0
    find_words(self)
    list_parts(self)
    find_parts(self)
    for at in range(made.count):
        while asked < min(made.starts[at + 1] + PARTS_AHEAD, made.starts[made.count]):
            fs_prefetch(made.rows[asked], self.plan.dim, True)
            asked += 1
        count = made.starts[at + 1] - made.starts[at]
        self.plan.kernels.pool(made.vectors + at * made.stride, made.rows + made.starts[at], count,
                               <float>1 / max(count - 1, 1) if self.plan.averages_parts else 1,
                               self.plan.dim)
        memcpy(made.bases + at * made.stride, made.vectors + at * made.stride,
               self.plan.dim * sizeof(float))


cdef inline float find_gains(Worker* self, Py_ssize_t number, float allowed) noexcept nogil:
    """A word has missed the steps that others took on its n-grams. If those are more than allowed,
    on average over its parts, each n-gram takes the mean of its words' steps and not their sum.
    Returns its crowding: the share of that allowance which it needed, up to 1."""
    cdef Composites made = self.composites
    cdef const uint32_t* crowds = made.part_crowds + made.starts[number]
    cdef const int32_t* grams = made.grams + made.starts[number]
    cdef Py_ssize_t i, count = made.starts[number + 1] - made.starts[number]
    cdef uint32_t uses = made.uses[number]
    cdef Locks locks = self.plan.gram_locks
    cdef int64_t missed = 0
    made.gains[0] = lock_of(self.plan.word_locks, made.words[number])
    for i in range(1, count):
        made.gains[i] = lock_of(locks, grams[i])
        missed += crowds[i] - uses
    if self.plan.has_rates:
        missed = share_out(self, number)
    cdef float crowding = missed / (allowed * count + <float>1e-30)
    for i in range(1, count if crowding > 1 else 0):
        made.gains[i] *= share_of_step(uses, crowds[i], 0)
    return min(crowding, <float>1)


cdef inline int64_t share_out(Worker* self, Py_ssize_t number) noexcept nogil:
    """The word has moved at the mean of its parts' rates, and each takes its own share of that.
    Returns the uses that it missed, each weighed by its n-gram's rate."""
    cdef Composites made = self.composites
    cdef Py_ssize_t at, first = made.starts[number]
    cdef float missed = 0, rate, scale = 1 / self.plan.mean_rates[made.words[number]]
    made.gains[0] *= self.words.rates[made.words[number]] * scale
    for at in range(first + 1, made.starts[number + 1]):
        rate = self.grams.rates[made.grams[at]]
        made.gains[at - first] *= rate * scale
        missed += rate * (made.part_crowds[at] - made.uses[number])
    return <int64_t>missed


cdef inline void hand_back(Worker* self) noexcept nogil:
    """Each part takes the whole of its word's step, unless look-alike words crowd the span."""
    cdef Composites* made = &self.composites
    cdef float minus_one = -1, crowding = 0, allowed = allowance(self, GRAMS)
    cdef float* step
    cdef Py_ssize_t at, count, asked = made.starts[made.count] if made.count else 0
    # The last composed are the likeliest to be in the cache.
    for at in range(made.count - 1 if self.rate else -1, -1, -1):
        while asked > max(made.starts[at] - PARTS_AHEAD, 0):
            asked -= 1
            fs_prefetch(made.rows[asked], self.plan.dim, True)
        step, count = made.vectors + at * made.stride, made.starts[at + 1] - made.starts[at]
        crowding += find_gains(self, at, allowed)
        self.plan.kernels.scatter_add(made.bases + at * made.stride, &step, &minus_one, 1, 1,
                                      self.plan.dim)
        self.plan.kernels.scatter_add(step, made.rows + made.starts[at], made.gains, count,
                                      1 if self.plan.averages_parts else <float>1 / count,
                                      self.plan.dim)
    made.crowding, made.count = crowding / max(made.count, 1), 0
