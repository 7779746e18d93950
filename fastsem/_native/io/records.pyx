"""The records of word2vec files: a key and its numbers, as a line of text or as raw float32."""

cimport cython
from cython cimport floating
from libc.stdint cimport int64_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

from fastsem._native.common.parallel cimport on_demand, parallel_for
from fastsem._native.io.decimals cimport WIDEST, read_number, write_number

import numpy as np


cdef struct Record:
    Py_ssize_t start, key_end, end  # key_end is -1 in a line that could not be parsed
    int64_t line


cdef inline bint is_blank(char byte) noexcept nogil:
    return byte == b" " or byte == b"\t" or byte == b"\r"


cdef inline bint is_padding(char byte, bint spaced) noexcept nogil:
    return byte == b" " if spaced else is_blank(byte)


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
            while binary and at < size and text[at + (text[at] == b"\r")] == b"\n":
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
        with nogil:
            parallel_for(on_demand(out.shape[0], threads, 1 + out.shape[0] // (16 * threads), None),
                         parse_record[floating], text, self.records.data(), &out[0, 0], self.dim,
                         self.binary)

    def names(self):
        """After `parse`: each record's key, or None where it is malformed."""
        cdef const char* text = self.data
        return [None if r.key_end < 0 else text[r.start:r.key_end] for r in self.records]

    def line(self, size_t index):
        """A text record, and how many of the block's lines come before it."""
        cdef Record record = self.records.at(index)
        return self.data[record.start:record.end], record.line


cdef void parse_record(const char* text, Record* records, floating* out, Py_ssize_t dim,
                       bint binary, Py_ssize_t i) noexcept nogil:
    if binary:
        memcpy(out + i * dim, text + records[i].key_end + 1, 4 * dim)
    else:
        parse_line(text, &records[i], out + i * dim, dim)


cdef void parse_line(const char* text, Record* record, floating* out,
                     Py_ssize_t dim) noexcept nogil:
    """From the right: the last `dim` fields are numbers, and the rest, spaces and all, the key."""
    cdef Py_ssize_t start = record.start, at = record.end, end, column
    cdef bint spaced
    for column in range(dim - 1, -1, -1):
        while at > start and is_blank(text[at - 1]):
            at -= 1
        end = at
        at = field_start(text, start, end)
        if at == start or not read_number(text + at, text + end, out + column):
            return
    end = at - 1
    # Where only spaces separate the numbers, a tab or CR beside the key is part of it.
    spaced = text[end] == b" " and not memchr(text + end, b"\t", record.end - end)
    while start < end and is_padding(text[start], spaced):
        start += 1
    if start < end:  # or else the key is itself blank
        record.start = start
        while is_padding(text[end - 1], spaced):
            end -= 1
    record.key_end = end


cdef inline Py_ssize_t field_start(const char* text, Py_ssize_t start,
                                   Py_ssize_t end) noexcept nogil:
    while end > start and not is_blank(text[end - 1]):
        end -= 1
    return end


def format_records(list keys, const floating[:, ::1] matrix, bint binary, int threads,
                   char separator):
    """The bytes of some records, in pieces."""
    cdef Py_ssize_t rows = matrix.shape[0], dim = matrix.shape[1], piece, pieces = 4 * threads
    cdef Py_ssize_t tail = 1 + dim * (sizeof(floating) if binary else WIDEST + 1)
    cdef vector[const char*] names
    cdef vector[Py_ssize_t] starts = [0]  # of the room for each record
    cdef bytes key
    if len(keys) != rows:
        raise ValueError("each row needs a key")
    for key in keys:
        names.push_back(key)
        starts.push_back(starts.back() + len(key) + tail)
    buffer = np.empty(starts.back() + 1, np.uint8)
    cdef unsigned char[::1] room = buffer
    cdef vector[Py_ssize_t] ends = vector[Py_ssize_t](pieces)
    with nogil:
        parallel_for(on_demand(pieces, threads, 1, None), format_piece[floating], <char*>&room[0],
                     starts.data(), ends.data(), pieces, names.data(), tail, matrix, binary,
                     separator)
    return [buffer[starts[rows * piece // pieces]:ends[piece]].data for piece in range(pieces)]


cdef void format_piece(char* room, const Py_ssize_t* starts, Py_ssize_t* ends, Py_ssize_t pieces,
                       const char** keys, Py_ssize_t tail, const floating[:, ::1] matrix,
                       bint binary, char separator, Py_ssize_t piece) noexcept nogil:
    cdef Py_ssize_t row, rows = matrix.shape[0]
    cdef char* at = room + starts[rows * piece // pieces]
    for row in range(rows * piece // pieces, rows * (piece + 1) // pieces):
        at = format_record(at, keys[row], starts[row + 1] - starts[row] - tail, &matrix[row, 0],
                           matrix.shape[1], binary, separator)
    ends[piece] = at - room


cdef char* format_record(char* at, const char* key, Py_ssize_t key_size, const floating* row,
                         Py_ssize_t dim, bint binary, char separator) noexcept nogil:
    cdef Py_ssize_t column
    memcpy(at, key, key_size)
    at += key_size
    if binary:
        at[0] = b" "
        memcpy(at + 1, row, dim * sizeof(floating))
        return at + 1 + dim * sizeof(floating)
    for column in range(dim):
        at[0] = separator
        at = write_number(at + 1, <floating>row[column])
    at[0] = b"\n"
    return at + 1


def split_lines(const unsigned char[::1] data):
    """`data.decode().split("\\n")`, without widening every line to the widest character of all."""
    cdef Py_ssize_t start = 0, end
    if not data.shape[0]:
        return [""]
    cdef const char* text = <const char*>&data[0]
    lines = []
    for end in range(data.shape[0] + 1):
        if end == data.shape[0] or text[end] == b"\n":
            lines.append(text[start:end].decode("utf-8", "surrogatepass"))
            start = end + 1
    return lines
