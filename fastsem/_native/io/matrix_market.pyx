"""The entries of a Matrix Market file: lines of a row, a column and a value."""

from libc.math cimport isfinite
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport to_array
from fastsem._native.io.decimals cimport WIDEST, from_text, read_number, to_text

import numpy as np


cdef inline bint is_gap(char byte) noexcept nogil:
    return byte == b" " or byte == b"\t"


cdef inline bint ends_line(char byte) noexcept nogil:
    return byte == b"\n" or byte == b"\r"


def parse(bytes text not None):
    """The rows, columns and values in whole lines, and where a malformed line starts, or -1."""
    cdef const char* data = text
    cdef const char* at = data
    cdef const char* end = data + len(text)
    cdef const char* line = data
    cdef const char* firsts[4]
    cdef const char* lasts[4]
    cdef vector[int64_t] rows, columns
    cdef vector[double] values
    cdef int64_t row = 0, column = 0
    cdef double value = 0
    cdef int fields
    cdef bint malformed = False
    with nogil:
        while at < end and not malformed:
            line, fields = at, 0
            while at < end and not ends_line(at[0]):
                if is_gap(at[0]):
                    at += 1
                    continue
                firsts[min(fields, 3)] = at
                while at < end and not is_gap(at[0]) and not ends_line(at[0]):
                    at += 1
                lasts[min(fields, 3)], fields = at, min(fields + 1, 4)
            at += 1
            if not fields or firsts[0][0] == b"%":
                continue
            malformed = not (
                fields == 3 and from_text(firsts[0], lasts[0], &row)
                and from_text(firsts[1], lasts[1], &column) and row > 0 and 0 < column <= INT32_MAX
                and read_number(firsts[2], lasts[2], &value) and isfinite(value)
            )
            if not malformed:
                rows.push_back(row - 1)
                columns.push_back(column - 1)
                values.push_back(value)
    return (to_array(rows.data(), rows.size(), np.int64),
            to_array(columns.data(), columns.size(), np.int64),
            to_array(values.data(), values.size(), np.float64), line - data if malformed else -1)


def render(int64_t first_row, const int64_t[::1] starts, const int32_t[::1] ids,
           const double[::1] values):
    """The lines of some documents, and where each document's start."""
    text, offsets = np.empty(3 * (WIDEST + 1) * ids.shape[0] + 1, np.int8), np.empty_like(starts)
    cdef signed char[::1] buffer = text
    cdef int64_t[::1] offset = offsets
    cdef char* start = <char*>&buffer[0]
    cdef char* out = start
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(starts.shape[0] - 1):
            offset[row] = out - start
            for at in range(starts[row], starts[row + 1]):
                out = to_text(out, out + WIDEST, first_row + row + 1)
                out[0] = b" "
                out = to_text(out + 1, out + 1 + WIDEST, <int64_t>ids[at] + 1)
                out[0] = b" "
                out = to_text(out + 1, out + 1 + WIDEST, <double>values[at])
                out[0] = b"\n"
                out += 1
        offset[starts.shape[0] - 1] = out - start
    return text[:out - start], offsets
