from libc.stdint cimport uint64_t


cdef extern from *:
    """
    #include <stdint.h>
    #if defined(_MSC_VER) && !defined(__clang__)
    #include <intrin.h>
    #define lowest_bit(word) ((int)_CountTrailingZeros64(word))
    #else
    #define lowest_bit(word) __builtin_ctzll(word)
    #endif
    #if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    #error "fastsem needs a little-endian machine"
    #endif
    """
    int lowest_bit(uint64_t word) nogil
