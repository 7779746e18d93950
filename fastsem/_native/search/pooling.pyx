"""Sentences as weighted means of their tokens' vectors."""

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport fs_prefetch
from fastsem._native.common.parallel cimport on_demand, parallel_for

import numpy as np

cdef enum:
    AHEAD = 4  # tokens


cdef struct Text:
    const int32_t* rows  # of the table, for each token; -1 leaves it out
    const int64_t* starts


cdef class Pooler:
    """A sentence is the sum of its tokens' rows of `table` times their `weights`, divided by their
    number or else `by_weight`; less its part along a `direction` of length 1, if there is one."""

    cdef const float[:, ::1] table
    cdef const float[::1] weights, direction
    cdef bint by_weight, has_direction

    def __init__(self, table, weights, bint by_weight=False, direction=None):
        self.table, self.weights, self.by_weight = table, weights, by_weight
        self.direction, self.has_direction = direction, direction is not None
        if len(weights) < len(table) or (self.has_direction and len(direction) != table.shape[1]):
            raise ValueError("the shapes do not fit")

    def pool(self, const int32_t[::1] rows, const int64_t[::1] starts, float[:, ::1] out,
             int threads, Control control):
        """Fill `out`, which starts as zeros. The caller vouches for `starts`."""
        if rows.shape[0] and out.shape[1]:
            with nogil:
                parallel_for(on_demand(out.shape[0], threads, 64, control), Pooler.pool_one, self,
                             Text(&rows[0], &starts[0]), &out[0, 0])

    def pool_lists(self, list sentences not None, dict key_to_row not None):
        """A row for each of a few lists of tokens, on this thread."""
        cdef vector[int32_t] rows
        cdef vector[int64_t] starts
        cdef Py_ssize_t sentence
        starts.push_back(0)
        for tokens in sentences:
            for token in tokens:
                rows.push_back(key_to_row.get(token, -1))
            starts.push_back(rows.size())
        pooled = np.zeros((starts.size() - 1, self.table.shape[1]), np.float32)
        cdef float[:, ::1] out = pooled
        for sentence in range(out.shape[0] if out.shape[1] else 0):
            self.pool_one(Text(rows.data(), starts.data()), &out[0, 0], sentence)
        return pooled

    cdef void pool_one(self, Text text, float* out, Py_ssize_t sentence) noexcept nogil:
        cdef Py_ssize_t dim = self.table.shape[1], size = self.table.shape[0], i
        cdef int64_t at, row, stop = text.starts[sentence + 1]
        cdef double total = 0
        cdef float along = 0, scale
        out += sentence * dim
        for at in range(text.starts[sentence] - AHEAD, stop):
            row = text.rows[at + AHEAD] if at + AHEAD < stop else -1
            if 0 <= row < size:
                fs_prefetch(&self.table[row, 0], dim, False)
            row = text.rows[at] if at >= text.starts[sentence] else -1
            if 0 <= row < size:
                add_scaled(out, &self.table[row, 0], self.weights[row], dim)
                total += self.weights[row] if self.by_weight else 1
        if self.has_direction:
            for i in range(dim):
                along += out[i] * self.direction[i]
            add_scaled(out, &self.direction[0], -along, dim)
        scale = 1 / total if total else 0
        for i in range(dim):
            out[i] *= scale


cdef inline void add_scaled(float* out, const float* row, float weight,
                            Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(dim):
        out[at] += weight * row[at]
