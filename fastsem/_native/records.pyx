"""The records of word2vec files: a key and its numbers, as a line of text or as raw float32."""

cimport cython
from cython cimport floating
from cython.parallel cimport prange
from libc.math cimport isinf
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

import numpy as np


cdef extern from *:
    """
    #include <charconv>
    template <class T> static inline bool read_number(const char* first, const char* last, T* out) {
        auto result = std::from_chars(first, last, *out);
        return result.ec == std::errc() && result.ptr == last;
    }
    template <class T> static inline char* write_number(char* first, char* last, T value) {
        return std::to_chars(first, last, value).ptr;
    }
    """
    bint read_number[T](const char* first, const char* last, T* out) nogil
    char* write_number[T](char* first, char* last, T value) nogil


cdef enum:
    WIDEST = 25  # a separator and "-1.2345678901234567e-100"


cdef struct Record:
    Py_ssize_t start, key_end, end  # key_end is -1 in a line that could not be parsed
    int64_t line


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == b" " or byte == b"\t" or byte == b"\r"


@cython.final
cdef class Block:
    """The whole records at the start of some bytes: at most `most` of them, up to `consumed`."""

    cdef bytes data
    cdef vector[Record] records
    cdef Py_ssize_t dim
    cdef bint binary
    cdef readonly Py_ssize_t consumed
    cdef readonly int64_t lines

    def __init__(self, bytes data, Py_ssize_t dim, bint binary, size_t most):
        self.data, self.dim, self.binary = data, dim, binary
        cdef const char* text = data
        cdef const char* found
        cdef Py_ssize_t size = len(data), at = 0, end
        while self.records.size() < most:
            while binary and at < size and (text[at] == b"\n" or text[at] == b"\r"):
                at += 1
            found = <const char*>memchr(text + at, b" " if binary else b"\n", size - at)
            if not found or (binary and (size - (found + 1 - text)) // 4 < dim):
                break
            end = found - text
            if binary:
                self.records.push_back(Record(at, end, end + 1 + 4 * dim, 0))
                at = self.records.back().end
                continue
            while end > at and is_blank(text[end - 1]):
                end -= 1
            if end > at:
                self.records.push_back(Record(at, -1, end, self.lines))
            at, self.lines = found + 1 - text, self.lines + 1
        self.consumed = at

    def __len__(self):
        return self.records.size()

    def parse(self, floating[:, ::1] out, int threads):
        if out.shape[0] != len(self) or out.shape[1] != self.dim:
            raise ValueError("the records do not fit")
        if self.binary and floating is not float:
            raise TypeError("binary records are float32")
        cdef const char* text = self.data
        cdef Record* records = self.records.data()
        cdef Py_ssize_t i
        for i in prange(out.shape[0], nogil=True, num_threads=threads, schedule="guided"):
            if self.binary:
                memcpy(&out[i, 0], text + records[i].key_end + 1, 4 * self.dim)
            else:
                parse_line(text, &records[i], &out[i, 0], self.dim)

    def keys(self):
        """After `parse`: each record's key, or None where it is malformed."""
        cdef const char* text = self.data
        return [None if r.key_end < 0 else text[r.start:r.key_end] for r in self.records]

    def line(self, size_t index):
        """A text record, and how many of the block's lines come before it."""
        cdef Record record = self.records.at(index)
        return self.data[record.start:record.end], record.line


cdef inline bint parse_number(const char* first, const char* last, floating* out) noexcept nogil:
    cdef double wide = 0
    if read_number(first, last, out):
        return True
    # from_chars refuses a plus sign, and numbers too small for the type.
    if not read_number(first + (first[0] == b"+" and first[1] != b"-"), last, &wide):
        return False
    out[0] = <floating>wide
    return isinf(out[0]) == isinf(wide)


cdef void parse_line(const char* text, Record* record, floating* out,
                     Py_ssize_t dim) noexcept nogil:
    """From the right: the last `dim` fields are numbers, and the rest, spaces and all, the key."""
    cdef Py_ssize_t start = record.start, at = record.end, end, column
    for column in range(dim - 1, -1, -1):
        while at > start and is_blank(text[at - 1]):
            at -= 1
        end = at
        at = field_start(text, start, end)
        if at == start or not parse_number(text + at, text + end, out + column):
            return
    end = at - 1
    while start < end and is_blank(text[start]):
        start += 1
    if start < end:  # or else the key is itself blank
        record.start = start
        while is_blank(text[end - 1]):
            end -= 1
    record.key_end = end


cdef inline Py_ssize_t field_start(const char* text, Py_ssize_t start,
                                   Py_ssize_t end) noexcept nogil:
    while end > start and not is_blank(text[end - 1]):
        end -= 1
    return end


def format_lines(list keys, const floating[:, ::1] matrix, int threads):
    """Text records, in pieces. Numbers get the fewest digits that read back exactly."""
    cdef vector[const char*] names
    cdef vector[Py_ssize_t] starts = [0]  # the room for each line
    cdef Py_ssize_t rows = matrix.shape[0], dim = matrix.shape[1], piece, pieces = 4 * threads
    cdef bytes key
    if len(keys) != rows:
        raise ValueError("each row needs a key")
    for key in keys:
        names.push_back(key)
        starts.push_back(starts.back() + len(key) + dim * WIDEST + 1)
    buffer = np.empty(starts.back() + 1, np.uint8)
    cdef unsigned char[::1] room = buffer
    cdef vector[Py_ssize_t] ends = vector[Py_ssize_t](pieces)
    for piece in prange(pieces, nogil=True, num_threads=threads, schedule="dynamic"):
        ends[piece] = format_piece(<char*>&room[0], names.data(), starts.data(), &matrix[0, 0], dim,
                                   rows * piece // pieces, rows * (piece + 1) // pieces)
    return [buffer[starts[rows * piece // pieces]:ends[piece]].data for piece in range(pieces)]


cdef Py_ssize_t format_piece(char* room, const char** keys, const Py_ssize_t* starts,
                             const floating* matrix, Py_ssize_t dim, Py_ssize_t first,
                             Py_ssize_t last) noexcept nogil:
    cdef char* at = room + starts[first]
    cdef Py_ssize_t row, column, key_size
    for row in range(first, last):
        key_size = starts[row + 1] - starts[row] - dim * WIDEST - 1
        memcpy(at, keys[row], key_size)
        at += key_size
        for column in range(dim):
            at[0] = b" "
            at = write_number(at + 1, at + WIDEST, <floating>matrix[row * dim + column])
        at[0] = b"\n"
        at += 1
    return at - room
