"""Negative samples, from a ring of recent draws.

Each draw serves a few predictions some way apart, and stays in the cache between them. Every
prediction still gets its full number of independent negatives from the right distribution.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t

from fastsem._native.hashing cimport below, random_at
from fastsem._native.kernels cimport fs_prefetch
from fastsem._native.replica cimport Replica, use_all


cdef struct Alias:
    uint32_t threshold
    uint32_t other


cdef struct Noise:
    const Alias* table
    uint32_t table_size
    uint64_t seed
    uint64_t drawn, newest
    int fresh             # draws for each prediction
    int count             # negatives for each prediction
    const uint32_t* lags  # how many draws ago each negative was drawn
    float** ring
    uint64_t mask


cdef enum:
    DRAWS = 64  # made together, so that their cache misses overlap


cdef inline void refill(Noise* self, Replica* weights) noexcept nogil:
    cdef int32_t[DRAWS] words
    cdef uint64_t bits
    cdef uint32_t word, at
    cdef Alias alias
    for at in range(DRAWS):
        bits = random_at(self.seed, self.drawn + at)
        word = below(bits >> 32, self.table_size)
        alias = self.table[word]
        words[at] = word ^ ((word ^ alias.other) & -<uint32_t>(<uint32_t>bits >= alias.threshold))
    use_all(weights, words, DRAWS, self.ring + (self.drawn & self.mask))
    self.drawn += DRAWS


cdef inline void advance(Noise* self, Replica* weights) noexcept nogil:
    """Move on to the next prediction's negatives."""
    cdef int _
    for _ in range(self.fresh):
        self.newest += 1
        if self.newest == self.drawn:
            refill(self, weights)
        fs_prefetch(self.ring[self.newest & self.mask], weights.dim)


cdef inline float* negative(const Noise* self, int which) noexcept nogil:
    return self.ring[(self.newest - self.lags[which]) & self.mask]
