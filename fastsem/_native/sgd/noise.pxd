"""Negative samples. Each set serves a few predictions, and stays in the cache between them.

Every prediction still gets its full number of independent negatives from the right distribution.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.common.kernels cimport fs_prefetch
from fastsem._native.sgd.replica cimport Replica, use_all


cdef struct Alias:
    uint32_t threshold
    uint32_t other


cdef struct Noise:
    const Alias* table
    uint32_t table_size
    int count  # negatives in a set
    int sharers  # predictions that each set serves
    bint read_only  # for inference
    uint64_t seed
    float** ring  # the rows drawn, by number of the draw & mask
    float* rates  # likewise their own rates, if they have any
    uint64_t mask
    uint64_t drawn
    uint64_t first  # the draw that begins the present set
    int served      # predictions that have had it


cdef enum:
    DRAWS = 64      # made together, so that their cache misses overlap
    SETS_AHEAD = 2  # between asking for a row and using it


cdef inline size_t ring_size(int count) noexcept nogil:
    return <size_t>count * (SETS_AHEAD + 1) + DRAWS


cdef inline void refill(Noise* self, Replica* weights) noexcept nogil:
    cdef int32_t[DRAWS] words
    cdef uint64_t bits
    cdef uint32_t word
    cdef Alias alias
    cdef int at
    while self.drawn < self.first + <uint64_t>self.count * (SETS_AHEAD + 1):
        for at in range(DRAWS):
            bits = random_at(self.seed, self.drawn + at)
            word = below(bits >> 32, self.table_size)
            alias = self.table[word]
            words[at] = word ^ (word ^ alias.other) & -<uint32_t>(<uint32_t>bits >= alias.threshold)
        use_all(weights, words, DRAWS, self.ring + (self.drawn & self.mask))
        for at in range(DRAWS if weights.rates else 0):
            self.rates[(self.drawn & self.mask) + at] = weights.rates[words[at]]
        self.drawn += DRAWS


cdef inline void restart(Noise* self, Replica* weights, uint64_t seed) noexcept nogil:
    self.seed, self.drawn, self.first, self.served = seed, 0, 0, 0
    refill(self, weights)


cdef inline float* negative(const Noise* self, Py_ssize_t which) noexcept nogil:
    return self.ring[(self.first + which) & self.mask]


cdef inline float rate_of_negative(const Noise* self, Py_ssize_t which) noexcept nogil:
    return self.rates[(self.first + which) & self.mask]


cdef inline void next_negatives(Noise* self, Replica* weights) noexcept nogil:
    """Make ready for one more prediction."""
    if self.served == self.sharers:
        self.served, self.first = 0, self.first + self.count
        refill(self, weights)
    cdef Py_ssize_t which = self.served
    while which < self.count:
        fs_prefetch(negative(self, SETS_AHEAD * self.count + which), weights.dim,
                    not self.read_only)
        which += self.sharers
    self.served += 1
