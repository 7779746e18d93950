"""Floats to and from decimal text, exactly."""

from cython cimport floating
from libc.math cimport fabs, isinf
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef extern from "decimals.h" namespace "fs":
    bint from_text[T](const char* first, const char* last, T* out) nogil
    char* to_text[T](char* first, char* last, T value) nogil
    const double* POWERS_OF_TEN


cdef enum:
    WIDEST = 24  # "-1.2345678901234567e-100"


cdef inline bint read_number(const char* first, const char* last, floating* out) noexcept nogil:
    cdef double wide = 0
    if from_text(first, last, out):
        return True
    # from_chars refuses a plus sign, and numbers too small for the type.
    if not from_text(first + (first[0] == b"+" and first[1] != b"-"), last, &wide):
        return False
    out[0] = <floating>wide
    return isinf(out[0]) == isinf(wide)


cdef inline char* write_number(char* at, floating value) noexcept nogil:
    """Write the fewest digits that read back as `value`, and return their end."""
    cdef uint32_t bits = 0
    if floating is float:
        memcpy(&bits, &value, 4)
        # Below a power of two, floats are closer together than above it.
        if 1e-4 <= fabs(value) < 9 and bits & 0x7FFFFF:
            at[0] = b"-"
            return write_small(at + (bits >> 31), fabs(value), <int>(bits >> 23 & 0xFF) - 150)
    return to_text(at, at + WIDEST, value)


cdef inline uint64_t eight_digits(uint64_t number) noexcept nogil:
    """As the bytes of one word: halved three times, with all parts divided at once."""
    cdef uint64_t parts = number // 10000 | number % 10000 << 32
    cdef uint64_t upper = parts * 10486 >> 20 & 0x0000007F0000007FULL  # each // 100
    parts = upper | (parts - 100 * upper) << 16
    upper = parts * 103 >> 10 & 0x000F000F000F000FULL  # each // 10
    return upper | (parts - 10 * upper) << 8 | 0x3030303030303030ULL


cdef inline char* write_small(char* at, double value, int exponent) noexcept nogil:
    """The same for nearly all coordinates, several times faster than to_chars.

    `value` is a float32 whose neighbours are 2^exponent away. In units of 1e-12, a double holds
    both it and that gap exactly. The largest power of ten within the gap always has a multiple
    that is near enough; the next has at most one, which is then the shortest.
    After any change, run tests/floats.py, which checks every float32.
    """
    cdef double units = value * 1e12, reach = (<int64_t>1 << (exponent + 40)) * (0.5e12 / 2.0**40)
    cdef int zeros = 12 + (exponent * 1233 >> 12)
    cdef double fine = POWERS_OF_TEN[zeros], coarse = POWERS_OF_TEN[zeros + 1]
    cdef double[2] nearest = [<int64_t>(units / fine + 0.5) * fine,
                              <int64_t>(units / coarse + 0.5) * coarse]
    cdef int shorter = fabs(nearest[1] - units) < reach
    cdef uint64_t whole = <int64_t>nearest[shorter]
    cdef uint64_t high = eight_digits(whole // 100000000) >> 16
    cdef uint64_t low = eight_digits(whole % 100000000)
    memcpy(at, &high, 8)
    memcpy(at + 6, &low, 8)
    at[0], at[1] = at[1], b"."
    at += 14 - zeros - shorter
    while (at - 1)[0] == b"0":
        at -= 1
    return at - <int>((at - 1)[0] == b".")  # 3, not "3."
