"""The dictionary in Facebook's files. An entry is a spelling, a NUL, a count and a kind."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memchr, memcpy, strlen

from fastsem._native.common.arrays cimport address_of

import numpy as np

cdef enum:
    TAIL = 9  # bytes after the NUL


def parse_entries(const uint8_t[::1] data, Py_ssize_t start, Py_ssize_t count, Py_ssize_t words):
    """The spellings with their NULs, the counts, and where the entries end. If one is cut short or
    of the wrong kind, the counts stop before it."""
    cdef const uint8_t* first = &data[0] + start
    cdef const uint8_t* stop = &data[0] + data.shape[0]
    cdef const uint8_t* at = first
    cdef const uint8_t* end
    cdef Py_ssize_t found = 0, i, size
    while found < count:
        end = <uint8_t*>memchr(at, 0, stop - at)
        if end == NULL or stop - end <= TAIL or end[TAIL] != (found >= words):
            break
        at, found = end + 1 + TAIL, found + 1
    spellings, counts = np.empty(at - first - TAIL * found, np.uint8), np.empty(found, np.int64)
    cdef char* out = <char*>address_of(spellings)
    cdef int64_t* numbers = <int64_t*>address_of(counts)
    for i in range(found):
        size = strlen(<char*>first) + 1
        memcpy(out, first, size)
        memcpy(numbers + i, first + size, 8)
        out, first = out + size, first + size + TAIL
    return spellings, counts, at - &data[0]


def format_entries(bytes spellings, const int64_t[::1] counts, Py_ssize_t words):
    """The reverse. The entries after the first `words` are labels."""
    cdef Py_ssize_t i, size
    if spellings.count(0) != counts.shape[0]:
        raise ValueError("there must be a count for each word and label")
    entries = bytearray(len(spellings) + TAIL * counts.shape[0])
    cdef char* out = entries
    cdef const char* at = spellings
    for i in range(counts.shape[0]):
        size = strlen(at) + 1
        memcpy(out, at, size)
        memcpy(out + size, &counts[i], 8)
        out[size + 8] = i >= words
        out, at = out + size + TAIL, at + size
    return entries
