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
