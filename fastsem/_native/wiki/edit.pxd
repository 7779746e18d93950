"""Shortening UTF-8 text in passes. A pass reads `text`, and lists its changes from left to right.

No change lengthens the text, so two buffers of its first size serve every pass. The text ends with
a NUL, so that a rule can look at the next byte without a check.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memchr, memcpy, strchr, strlen, strncmp


cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISALNUM(uint32_t point)
    bint Py_UNICODE_ISDECIMAL(uint32_t point)


cdef struct Edit:
    char* text
    char* out
    Py_ssize_t size, read, written


cdef inline void put(Edit* edit, const char* piece, Py_ssize_t size) noexcept nogil:
    memcpy(edit.out + edit.written, piece, size)
    edit.written += size


cdef inline Py_ssize_t cut(Edit* edit, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Leave out a stretch, and return its end. `put` then writes in its place."""
    put(edit, edit.text + edit.read, start - edit.read)
    edit.read = end
    return end


cdef inline void commit(Edit* edit) noexcept nogil:
    """End a pass: its result becomes the text."""
    if edit.read:
        cut(edit, edit.size, edit.size)
        edit[0] = Edit(edit.out, edit.text, edit.written, 0, 0)
        edit.text[edit.size] = 0


cdef inline bint has(const Edit* edit, Py_ssize_t at, const char* piece) noexcept nogil:
    return edit.text[at] == piece[0] and not strncmp(edit.text + at, piece, strlen(piece))


cdef inline bint among(char byte, const char* choices) noexcept nogil:
    return byte != 0 and strchr(choices, byte) != NULL


cdef inline Py_ssize_t find_byte(const Edit* edit, char byte, Py_ssize_t at,
                                 Py_ssize_t end) noexcept nogil:
    """Like every search here, it gives the end if there is nothing to find."""
    cdef const char* found = <char*>memchr(edit.text + at, byte, end - at) if at < end else NULL
    return found - edit.text if found else end


cdef inline Py_ssize_t find(const Edit* edit, const char* piece, Py_ssize_t at) noexcept nogil:
    at = find_byte(edit, piece[0], at, edit.size)
    while at < edit.size and not has(edit, at, piece):
        at = find_byte(edit, piece[0], at + 1, edit.size)
    return at


cdef inline Py_ssize_t find_again(const Edit* edit, const char* piece, Py_ssize_t at,
                                  Py_ssize_t found) noexcept nogil:
    """`find`, given its last result or -1. Unclosed markup would otherwise take quadratic time."""
    return found if found >= at else find(edit, piece, at)


cdef inline Py_ssize_t find_either(const Edit* edit, char one, char other,
                                   Py_ssize_t at) noexcept nogil:
    while at < edit.size and edit.text[at] != one and edit.text[at] != other:
        at += 1
    return at


cdef inline Py_ssize_t find_last(const Edit* edit, char byte, Py_ssize_t start,
                                 Py_ssize_t end) noexcept nogil:
    """`start - 1` if there is none."""
    while end > start and edit.text[end - 1] != byte:
        end -= 1
    return end - 1


cdef inline void replace(Edit* edit, const char* old, const char* new) noexcept nogil:
    cdef Py_ssize_t at = find(edit, old, 0)
    while at < edit.size:
        at = find(edit, old, cut(edit, at, at + strlen(old)))
        put(edit, new, strlen(new))
    commit(edit)


cdef inline Py_ssize_t after(const Edit* edit, Py_ssize_t at) noexcept nogil:
    """Where the next character starts."""
    at += 1
    while edit.text[at] & 0xC0 == 0x80:
        at += 1
    return at


cdef inline uint32_t character(const Edit* edit, Py_ssize_t at) noexcept nogil:
    cdef uint32_t point = <uint8_t>edit.text[at]
    cdef Py_ssize_t end
    if point >= 0x80:
        end = after(edit, at)
        point &= 0x7F >> (end - at)
        for at in range(at + 1, end):
            point = point << 6 | edit.text[at] & 0x3F
    return point


cdef inline bint is_digit(const Edit* edit, Py_ssize_t at) noexcept nogil:
    return Py_UNICODE_ISDECIMAL(character(edit, at))


cdef inline Py_ssize_t word_end(const Edit* edit, Py_ssize_t at, const char* also) noexcept nogil:
    """The end of a run of letters and digits, of any script, and of the bytes in `also`."""
    while among(edit.text[at], also) or Py_UNICODE_ISALNUM(character(edit, at)):
        at = after(edit, at)
    return at
