"""Where str.split() splits, read straight from UTF-8. The text must end with a NUL, as bytes do."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from fastsem._native.common.bits cimport lowest_bit


cdef inline bint is_ascii_space(uint8_t byte) noexcept nogil:
    return byte == 0x20 or 0x09 <= byte <= 0x0D or 0x1C <= byte <= 0x1F


cdef inline int space_width(const uint8_t* text) noexcept nogil:
    """The length of the white-space character that starts here, or 0."""
    if text[0] < 0x80:
        return is_ascii_space(text[0])
    if text[0] == 0xC2:  # U+0085, U+00A0
        return 2 * (text[1] == 0x85 or text[1] == 0xA0)
    if text[0] == 0xE1:  # U+1680
        return 3 * (text[1] == 0x9A and text[2] == 0x80)
    if text[0] == 0xE2 and text[1] == 0x80:  # U+2000 to U+200A, U+2028, U+2029, U+202F
        return 3 * (0x80 <= text[2] <= 0x8A or 0xA8 <= text[2] <= 0xA9 or text[2] == 0xAF)
    if text[0] == 0xE2:  # U+205F
        return 3 * (text[1] == 0x81 and text[2] == 0x9F)
    return 3 * (text[0] == 0xE3 and text[1] == 0x80 and text[2] == 0x80)  # U+3000


cdef inline uint64_t bytes_below(uint64_t word, uint64_t bound) noexcept nogil:
    """The top bit of each byte that is less than `bound`, itself at most 0x80."""
    cdef uint64_t ones = 0x0101010101010101ULL
    return ~(((word & 0x7F * ones) + (0x80 - bound) * ones) | word) & 0x80 * ones


cdef inline const uint8_t* token_end(const uint8_t* text, const uint8_t* end) noexcept nogil:
    """Skips eight bytes at a time to the next one that could start a space."""
    cdef uint64_t word = 0, suspects, ones = 0x0101010101010101ULL
    while text < end:
        if end - text >= 8:
            memcpy(&word, text, 8)
            # Control characters and the space; 0xC0 to 0xC3 and 0xE0 to 0xE3.
            suspects = bytes_below(word, 0x21) | bytes_below(word & 0xDF * ones ^ 0xC0 * ones, 4)
            if not suspects:
                text += 8
                continue
            text += lowest_bit(suspects) >> 3
        if space_width(text):
            break
        text += 1
    return text
