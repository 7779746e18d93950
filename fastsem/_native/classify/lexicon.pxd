"""fastText's tokens, and a table of them that needs no Python object for each.

They are split at ASCII white space only, and need not be valid UTF-8.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcmp
from libcpp.string cimport string

from fastsem._native.common.hashing cimport below
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.text.fnv cimport FNV_START, fnv_step


cdef struct Token:
    uint32_t start, size  # in some text
    uint32_t hash
    int32_t id            # UNKNOWN if the lexicon lacks it


cdef struct Slot:
    uint32_t hash
    uint32_t start  # in the spellings
    int32_t number  # the id plus 1; 0 in an empty slot


cdef struct Table:
    Slot* slots
    uint32_t capacity
    const char* spellings  # each ends with a NUL
    size_t size


cdef enum:
    UNKNOWN = -1
    END_HASH = -677604519  # of "</s>"
    LONGEST_TEXT = 1 << 28


cdef class Lexicon:
    cdef Table table
    cdef readonly Py_ssize_t count
    cdef object slots, buffer  # what the table points into

    cdef int reserve(self, Py_ssize_t words, size_t size) except -1
    cdef int32_t add(self, const char* text, Token token) noexcept nogil


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte <= 32 and (0x100003E01ULL >> byte) & 1


cdef inline bint is_end(const char* text, Token token) noexcept nogil:
    return token.hash == <uint32_t>END_HASH and token.size == 4 and not memcmp(
        text + token.start, b"</s>", 4
    )


cdef inline bint has_prefix(const char* text, Token token, const string& prefix) noexcept nogil:
    return (token.size >= prefix.size() and text[token.start] == prefix.c_str()[0]
            and not memcmp(text + token.start, prefix.c_str(), prefix.size()))


cdef inline Token whole_token(const char* text, uint32_t start, uint32_t size) noexcept nogil:
    cdef uint32_t hash = FNV_START, at
    for at in range(start, start + size):
        hash = fnv_step(hash, text[at])
    return Token(start, size, hash, UNKNOWN)


cdef inline Slot* first_slot(const Table* table, uint32_t hash) noexcept nogil:
    return table.slots + below(hash * 0x9E3779B1U, table.capacity)


cdef inline Slot* next_slot(const Table* table, Slot* slot) noexcept nogil:
    return slot + 1 if slot + 1 < table.slots + table.capacity else table.slots


cdef inline Py_ssize_t split(const Table* table, const char* text, uint32_t at, uint32_t stop,
                             Token* tokens) noexcept nogil:
    """The tokens of text[at:stop], up to any "</s>". Starts fetching their slots."""
    cdef Py_ssize_t count = 0
    cdef uint32_t start, hash
    while at < stop:
        start, hash = at, FNV_START
        while at < stop and not is_space(text[at]):
            hash, at = fnv_step(hash, text[at]), at + 1
        if at > start:
            tokens[count] = Token(start, at - start, hash, UNKNOWN)
            if is_end(text, tokens[count]):
                break
            FS_PREFETCH_READ(first_slot(table, hash))
            count += 1
        at += 1
    return count


cdef inline Slot* slot_for(const Table* table, const char* text, Token token) noexcept nogil:
    """The token's slot, or the empty one where it belongs."""
    cdef Slot* slot = first_slot(table, token.hash)
    while slot.number and not (
        slot.hash == token.hash
        and <size_t>slot.start + token.size < table.size
        and not table.spellings[slot.start + token.size]
        and not memcmp(table.spellings + slot.start, text + token.start, token.size)
    ):
        slot = next_slot(table, slot)
    return slot


cdef inline void look_up(const Table* table, const char* text, Token* tokens,
                         Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        FS_PREFETCH_READ(table.spellings + first_slot(table, tokens[at].hash).start)
    for at in range(count):
        tokens[at].id = slot_for(table, text, tokens[at]).number - 1
