"""Counts words in windows or in documents, one row of the matrix at a time.

An index says where each word occurs, so its whole row can be added up in one dense array: there is
no hash table, no sort and no lock, and rows come out in order. Sums are whole numbers, so neither
the threads nor the cuts in the text can change them.
"""

cimport cython
from libc.math cimport fabs, rint
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memmove
from libcpp.vector cimport vector

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.common.parallel cimport on_demand, parallel_for, thread_number
from fastsem._native.counts.row_sum cimport RowSum, add, drain
from fastsem._native.sgd.span cimport Sentence, Span, Text, as_text, gather
from fastsem._native.common.sparse cimport Sparse, column_at, view_of

import numpy as np

cdef enum:
    BORDER = -1  # stands between sentences
    AHEAD = 8    # occurrences between asking for a window and reading it


@cython.final
cdef class WordIndex:
    """The words of text[start:stop] with the context around them, and where each word is."""

    cdef int32_t[::1] words
    cdef uint32_t[::1] places
    cdef int64_t[::1] starts  # by word, in `places`

    def __init__(self, ids, ends, entries, Py_ssize_t word_count, int64_t start, int64_t stop,
                 Py_ssize_t window, uint64_t seed, Control control):
        cdef Text text = as_text(ids, ends, entries, seed)
        cdef int64_t step = max(1 << 14, 4 * window), at, size = 1
        cdef Py_ssize_t room = min(step + 2 * window, text.size) + 1, i, spans
        spans = (stop - start) // step + 1
        cdef vector[int32_t] words = vector[int32_t](room)
        cdef vector[Sentence] sentences = vector[Sentence](room)
        cdef vector[int64_t] own = vector[int64_t](2 * spans)  # where each span's own words are
        cdef Span span = Span(words.data(), 0, 0, 0, sentences.data(), 0)
        borders = np.searchsorted(ends, stop) - np.searchsorted(ends, start)
        self.words = np.empty(spans * (room + 1) + min(borders, stop - start) + 1, np.int32)
        self.starts = np.zeros(word_count + 2, np.int64)
        if self.words.shape[0] >= 2**32:
            raise ValueError("too much text for one index")
        self.words[0] = BORDER
        with nogil:
            for at in range(spans):
                if start + at * step == stop or control.stopping.load():
                    break
                gather(&span, &text, start + at * step, min(start + (at + 1) * step, stop), window)
                for i in range(span.size):
                    if i == span.first:
                        own[2 * at] = size
                    if span.first <= i < span.last:
                        self.starts[span.words[i] + 2] += 1
                        own[2 * at + 1] = size + 1
                    self.words[size], self.words[size + 1] = span.words[i], BORDER
                    size += 1 + (i + 1 == span.sentences[i].end)
        np.cumsum(self.starts, out=np.asarray(self.starts))
        self.places = np.zeros(self.starts[word_count + 1] + AHEAD, np.uint32)
        with nogil:
            for i in range(spans):
                for at in range(own[2 * i], 0 if control.stopping.load() else own[2 * i + 1]):
                    if self.words[at] != BORDER:
                        self.places[self.starts[self.words[at] + 1]] = at
                        self.starts[self.words[at] + 1] += 1

    @property
    def occurrences(self):
        return np.diff(self.starts)[:self.starts.shape[0] - 2]


@cython.final
cdef class RowCounter:
    """Sums the windows of an index, the rows of earlier matrices and the tokens of documents.

    `left` and `right` weigh the context by distance. `runs` pairs each matrix with the factor that
    makes its values whole again. `documents` is their ids, where each starts, and each id's column
    or else -1.
    """

    cdef WordIndex index
    cdef const double[::1] left, right
    cdef const int32_t[::1] ids, column_of
    cdef const int64_t[::1] document_starts
    cdef bint has_documents
    cdef vector[Sparse] runs
    cdef vector[double] gains
    cdef vector[RowSum] sums  # by thread
    cdef list held

    def __init__(self, Py_ssize_t columns, int threads, WordIndex index=None, left=None,
                 right=None, runs=(), documents=None):
        self.index, self.left, self.right, self.held = index, left, right, [runs]
        self.has_documents = documents is not None
        if self.has_documents:
            self.ids, self.document_starts, self.column_of = documents
        for parts, gain in runs:
            self.runs.push_back(view_of(parts))
            self.gains.push_back(gain)
        for _ in range(threads):
            self.sums.push_back(RowSum(
                <double*>self.zeros(columns), <int32_t*>self.zeros(columns // 2), 0,
                <uint64_t*>self.zeros(columns >> 6), <uint64_t*>self.zeros(columns >> 12),
                (columns >> 12) + 1,
            ))

    cdef void* zeros(self, Py_ssize_t count) except NULL:
        self.held.append(np.zeros(count + 32))  # the spare keeps threads off each other's lines
        return <void*><size_t>self.held[len(self.held) - 1].ctypes.data

    def rows(self, Py_ssize_t first, const int64_t[::1] room, int32_t[::1] columns,
             double[::1] values, double divisor, Control control):
        """Fill `columns` and `values` with rows from `first` on, and return the rows' sizes.

        On the way, row i may use the entries from room[i] to room[i + 1].
        """
        sizes = np.zeros(room.shape[0] - 1, np.int64)
        cdef int64_t[::1] size = sizes
        cdef Py_ssize_t i, end = 0
        cdef int threads = self.sums.size()
        cdef Py_ssize_t count = size.shape[0], chunk = 1 + count // (64 * threads)
        with nogil:
            parallel_for(on_demand(count, threads, chunk, control), RowCounter.count_row, self,
                         first, &room[0], &columns[0], &values[0], &size[0], divisor, control)
            for i in range(size.shape[0]):
                memmove(&columns[end], &columns[room[i]], size[i] * sizeof(int32_t))
                memmove(&values[end], &values[room[i]], size[i] * sizeof(double))
                end = end + size[i]
        return sizes

    cdef void count_row(self, Py_ssize_t first, const int64_t* room, int32_t* columns,
                        double* values, int64_t* sizes, double divisor, Control control,
                        Py_ssize_t i) noexcept nogil:
        cdef RowSum row = self.sums[thread_number]
        cdef Py_ssize_t word = first + i
        cdef int64_t at
        cdef size_t run
        cdef const Sparse* matrix
        cdef double value
        if self.index is not None:
            self.add_windows(&row, word, control)
        if self.has_documents:
            for at in range(self.document_starts[word], self.document_starts[word + 1]):
                if self.column_of[self.ids[at]] >= 0:
                    add(&row, self.column_of[self.ids[at]], 1)
        for run in range(self.runs.size()):
            matrix = &self.runs[run]
            if word < matrix.rows:
                for at in range(matrix.starts[word], matrix.starts[word + 1]):
                    value = matrix.values[at] * self.gains[run]
                    if value > 0:
                        add(&row, column_at(matrix, at),
                            rint(value) if fabs(rint(value) - value) < 1e-13 * value else value)
        sizes[i] = drain(&row, columns + room[i], values + room[i], divisor)

    cdef inline void add_windows(self, RowSum* out, Py_ssize_t word,
                                 Control control) noexcept nogil:
        cdef RowSum row = out[0]  # a local copy stays in registers
        cdef const int32_t* words = &self.index.words[0]
        cdef const uint32_t* places = &self.index.places[0]
        cdef const int32_t* centre
        cdef Py_ssize_t at, distance
        for at in range(self.index.starts[word], self.index.starts[word + 1]):
            if control.stopping.load():
                break
            FS_PREFETCH_READ(words + places[at + AHEAD] - 8)
            FS_PREFETCH_READ(words + places[at + AHEAD] + 8)
            centre = words + places[at]
            for distance in range(self.left.shape[0]):
                if (centre - 1 - distance)[0] == BORDER:
                    break
                add(&row, (centre - 1 - distance)[0], self.left[distance])
            for distance in range(self.right.shape[0]):
                if centre[1 + distance] == BORDER:
                    break
                add(&row, centre[1 + distance], self.right[distance])
        out.count = row.count
