"""Batches of sparse documents, to and from lists of pairs and dense rows."""

from cython cimport floating
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport to_array
from fastsem._native.bags.pairs cimport counted_pair, read_pairs, to_pairs
from fastsem._native.common.untracked cimport untracked

import numpy as np

cdef list shared_ids = [], shared_pairs = []


def pack(documents, size_t most):
    """Take documents from an iterator, up to about `most` entries; return their three arrays."""
    cdef vector[int64_t] starts = [0]
    cdef vector[int32_t] ids
    cdef vector[double] weights
    for document in documents:
        read_pairs(document, ids, weights)
        starts.push_back(ids.size())
        if ids.size() + starts.size() > most:
            break
    return (to_array(starts.data(), starts.size(), np.int64),
            to_array(ids.data(), ids.size(), np.int32),
            to_array(weights.data(), weights.size(), np.float64))


def unpack(const int64_t[::1] starts, const int32_t[::1] ids, const double[::1] weights,
           bint whole=False):
    """Yield each document as a list of pairs, whose weights are ints if `whole`."""
    cdef Py_ssize_t row, at, start, end
    for row in range(starts.shape[0] - 1):
        start, end = starts[row], starts[row + 1]
        if start == end:
            yield []
        elif whole:
            yield untracked([counted_pair(shared_pairs, ids[at], <Py_ssize_t>weights[at])
                             for at in range(start, end)])
        else:
            yield to_pairs(shared_ids, &ids[start], &weights[start], end - start)


def sparsify(const floating[:, ::1] dense, double least):
    """The three arrays of the entries whose size is over `least`."""
    starts = np.zeros(dense.shape[0] + 1, np.int64)
    ids = np.empty(dense.shape[0] * dense.shape[1] + 1, np.int32)
    weights = np.empty(len(ids))
    cdef int64_t[::1] start = starts
    cdef int32_t[::1] id = ids
    cdef double[::1] weight = weights
    cdef Py_ssize_t row, column, size = 0
    with nogil:
        for row in range(dense.shape[0]):
            for column in range(dense.shape[1]):
                id[size], weight[size] = column, dense[row, column]
                size += fabs(dense[row, column]) > least
            start[row + 1] = size
    return starts, ids[:size], weights[:size]


def densify(const int64_t[::1] starts, const int32_t[::1] ids, const double[::1] weights,
            floating[:, ::1] out):
    """Add the documents to rows that are wide enough."""
    cdef Py_ssize_t row, at
    with nogil:
        for row in range(starts.shape[0] - 1):
            for at in range(starts[row], starts[row + 1]):
                out[row, ids[at]] += weights[at]


def add_by_id(const int32_t[::1] ids, const double[::1] weights, double[::1] sums):
    """Like np.add.at, to an array that is long enough. Without `weights`, each counts 1."""
    cdef Py_ssize_t at
    cdef bint weighted = weights is not None
    with nogil:
        for at in range(ids.shape[0]):
            sums[ids[at]] += weights[at] if weighted else 1
