"""One 64-bit mixer, for hash tables and for random numbers."""

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    """The SplitMix64 finaliser (Steele, Lea and Flood 2014; constants by Stafford)."""
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL
    return value ^ (value >> 31)


cdef inline uint64_t random_at(uint64_t seed, uint64_t index) noexcept nogil:
    """Any element of a random stream, so that threads agree on it without talking."""
    return mix(seed + index * 0x9E3779B97F4A7C15ULL)


cdef inline uint32_t below(uint32_t bits, uint32_t bound) noexcept nogil:
    return (<uint64_t>bits * bound) >> 32


cdef inline void add_random_row(float* row, Py_ssize_t dim, uint64_t seed,
                                float reach) noexcept nogil:
    """Add numbers that are uniform within +-reach, and the same on every machine.

    Saved FastText models rely on them for their unused buckets: they must never change.
    """
    cdef uint32_t start = <uint32_t>mix(seed), step = <uint32_t>(mix(seed) >> 32) | 1, bits
    cdef float unit = reach / (1 << 23)
    cdef Py_ssize_t i
    for i in range(dim):  # in 32 bits, so that it vectorises
        bits = start + <uint32_t>i * step
        bits = (bits ^ (bits >> 16)) * 0x85EBCA6BU
        bits = (bits ^ (bits >> 13)) * 0xC2B2AE35U
        row[i] += <float>(<int>(bits >> 8) - (1 << 23)) * unit
