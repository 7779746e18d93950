"""FastText's inputs. A short span's distinct words are each composed once, trained as if they were
ordinary rows, and then hand what they have learned back to their parts."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy

from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.sgd.replica cimport Replica, ask_for, locate, slot_of, use
from fastsem._native.sgd.staleness cimport share_of_step
from fastsem._native.sgd.worker cimport (
    GRAMS,
    Composites,
    Locks,
    Pool,
    Worker,
    allowance,
    highest_input_gain,
    lock_of,
)


cdef inline Py_ssize_t part_count(Worker* self, int32_t word) noexcept nogil:
    return 1 + self.plan.gram_starts[word + 1] - self.plan.gram_starts[word]


cdef inline const int32_t* grams_of(Worker* self, int32_t word) noexcept nogil:
    return self.plan.gram_rows + self.plan.gram_starts[word]


cdef inline Pool* find_parts(Worker* self, int32_t word, uint32_t uses) noexcept nogil:
    """Also counts so many `uses` of each."""
    cdef Pool* parts = &self.composites.parts
    cdef const int32_t* grams = grams_of(self, word)
    cdef Replica gram_rows = self.grams  # a local copy stays in registers
    cdef Py_ssize_t i
    parts.count = part_count(self, word)
    parts.rows[0] = use(&self.words, word, uses)
    for i in range(parts.count - 1):
        parts.rows[i + 1] = locate(&gram_rows, grams[i], uses)
    for i in range(parts.count - 1 if uses else 0):
        gram_rows.uses[slot_of(&gram_rows, grams[i])] += uses
        self.composites.crowds[grams[i]] += uses
    return parts


cdef inline void prefetch_parts(Worker* self, int32_t word) noexcept nogil:
    cdef int64_t at
    ask_for(&self.words, word, True)
    for at in range(self.plan.gram_starts[word], self.plan.gram_starts[word + 1]):
        ask_for(&self.grams, self.plan.gram_rows[at], True)
        FS_PREFETCH_READ(&self.composites.crowds[self.plan.gram_rows[at]])


cdef inline void compose_words(Worker* self) noexcept nogil:
    """A word is the sum of its parts, so in a pool it counts and moves as that many rows. One that
    predicts by itself is divided, as in gensim, by the number of its n-grams."""
    cdef Composites* made = &self.composites
    cdef bint alone = self.plan.averages_parts
    cdef float highest = highest_input_gain(self)
    cdef Py_ssize_t at
    cdef int32_t word
    cdef Pool* parts
    for at in range(self.span.size):
        word = self.span.words[at]
        if not made.numbers[word]:
            made.words[made.count], made.uses[made.count] = word, 0
            made.count += 1
            made.numbers[word] = made.count
        made.uses[made.numbers[word] - 1] += 1
        self.rows[at] = made.vectors + (made.numbers[word] - 1) * made.stride
        self.gains[at] = self.sizes[at] = 1 if alone else part_count(self, word)
        if self.plan.has_rates:
            self.gains[at] *= min(self.plan.mean_rates[word], highest)
    for at in range(made.count):
        prefetch_parts(self, made.words[min(at + 1, made.count - 1)])
        parts = find_parts(self, made.words[at], made.uses[at])
        self.plan.kernels.pool(made.vectors + at * made.stride, parts.rows, parts.count,
                               <float>1 / max(parts.count - 1, 1) if alone else 1,
                               self.plan.dim)
    memcpy(made.bases, made.vectors, made.count * made.stride * sizeof(float))


cdef inline int64_t share_out(Worker* self, int32_t word, uint32_t uses) noexcept nogil:
    """The word has moved at the mean of its parts' rates, and each takes its own share of that.
    Returns the uses that it missed, each weighed by its n-gram's rate."""
    cdef Pool parts = self.composites.parts
    cdef const int32_t* grams = grams_of(self, word)
    cdef float missed = 0, rate, scale = 1 / self.plan.mean_rates[word]
    cdef Py_ssize_t i
    parts.gains[0] *= self.words.rates[word] * scale
    for i in range(parts.count - 1):
        rate = self.grams.rates[grams[i]]
        parts.gains[i + 1] *= rate * scale
        missed += rate * (self.composites.crowds[grams[i]] - uses)
    return <int64_t>missed


cdef inline float find_gains(Worker* self, int32_t word, uint32_t uses,
                             float allowed) noexcept nogil:
    """A word has missed the steps that others took on its n-grams. If those are more than allowed,
    on average over its parts, each n-gram takes the mean of its words' steps and not their sum.
    Returns its crowding: the share of that allowance which it needed, up to 1."""
    cdef Pool parts = self.composites.parts
    cdef const uint32_t* crowds = self.composites.crowds
    cdef const int32_t* grams = grams_of(self, word)
    cdef Locks locks = self.plan.gram_locks
    cdef int64_t missed = 0
    cdef Py_ssize_t i
    parts.gains[0] = lock_of(self.plan.word_locks, word)
    for i in range(parts.count - 1):
        parts.gains[i + 1] = lock_of(locks, grams[i])
        missed += crowds[grams[i]] - uses
    if self.plan.has_rates:
        missed = share_out(self, word, uses)
    cdef float crowding = missed / (allowed * parts.count + <float>1e-30)
    for i in range(parts.count - 1 if crowding > 1 else 0):
        parts.gains[i + 1] *= share_of_step(uses, crowds[grams[i]], 0)
    return min(crowding, <float>1)


cdef inline void forget_words(Worker* self) noexcept nogil:
    cdef Composites* made = &self.composites
    cdef const int32_t* grams
    cdef Py_ssize_t at, i
    for at in range(made.count):
        made.numbers[made.words[at]], grams = 0, grams_of(self, made.words[at])
        for i in range(part_count(self, made.words[at]) - 1):
            made.crowds[grams[i]] = 0
    made.count = 0


cdef inline void hand_back(Worker* self) noexcept nogil:
    """Each part takes the whole of its word's step, unless look-alike words crowd the span."""
    cdef Composites* made = &self.composites
    cdef bint alone = self.plan.averages_parts
    cdef float minus_one = -1, crowding = 0, allowed = allowance(self, GRAMS)
    cdef float* step
    cdef Py_ssize_t at
    cdef Pool* parts
    # The last composed are the likeliest to be in the cache.
    for at in range(made.count - 1 if self.rate else -1, -1, -1):
        step, parts = made.vectors + at * made.stride, find_parts(self, made.words[at], 0)
        crowding += find_gains(self, made.words[at], made.uses[at], allowed)
        self.plan.kernels.scatter_add(made.bases + at * made.stride, &step, &minus_one, 1, 1,
                                      self.plan.dim)
        self.plan.kernels.scatter_add(step, parts.rows, parts.gains, parts.count,
                                      1 if alone else <float>1 / parts.count, self.plan.dim)
    made.crowding = crowding / max(made.count, 1)
    forget_words(self)
