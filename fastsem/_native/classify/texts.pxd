"""Documents where they lie: in Python's strings, or in lines of bytes."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(str text)
    int PyUnicode_KIND(str text)
    void* PyUnicode_DATA(str text)


cdef struct Text:
    const void* data
    size_t length
    int width  # of Python's characters; 0 for bytes, ASCII included


ctypedef fused unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline Text text_of(str string) noexcept:
    return Text(PyUnicode_DATA(string), len(string),
                0 if PyUnicode_IS_ASCII(string) else PyUnicode_KIND(string))


cdef inline size_t most_bytes(Text text) noexcept nogil:
    return text.length * min(text.width + 1, 4)


cdef inline size_t encode_units(char* out, const unit* units, size_t length) noexcept nogil:
    cdef size_t size = 0, at
    cdef uint32_t code
    for at in range(length):
        code = units[at]
        if code < 0x80:
            out[size], size = code, size + 1
            continue
        if code < 0x800:
            out[size], size = 0xC0 | code >> 6, size + 2
        elif code < 0x10000:
            out[size], out[size + 1], size = 0xE0 | code >> 12, 0x80 | code >> 6 & 63, size + 3
        else:
            out[size], out[size + 1] = 0xF0 | code >> 18, 0x80 | code >> 12 & 63
            out[size + 2], size = 0x80 | code >> 6 & 63, size + 4
        out[size - 1] = 0x80 | code & 63
    return size


cdef inline Text in_utf8(Text text, char* room) noexcept nogil:
    """Python would need the GIL for this, and keep a copy of each string."""
    if text.width == 1:
        return Text(room, encode_units(room, <uint8_t*>text.data, text.length), 0)
    if text.width == 2:
        return Text(room, encode_units(room, <uint16_t*>text.data, text.length), 0)
    if text.width == 4:
        return Text(room, encode_units(room, <uint32_t*>text.data, text.length), 0)
    return text
