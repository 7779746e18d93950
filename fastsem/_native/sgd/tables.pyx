"""Tables that are built in one sequential pass over the vocabulary."""

from libc.stdint cimport int32_t, int64_t, uint32_t
from libcpp.vector cimport vector

import numpy as np


def alias_table(weights):
    """Walker's alias table: rows of (threshold, alias), for drawing in constant time.

    Pick a row uniformly, and keep it if 32 random bits are below its threshold.
    """
    cdef double[::1] share = weights * (len(weights) / weights.sum())
    table = np.empty((len(weights), 2), np.uint32)
    cdef uint32_t[:, ::1] rows = table
    cdef vector[int32_t] small, large
    cdef int32_t row, donor
    for row in range(share.shape[0]):
        rows[row, 0], rows[row, 1] = 0, row
        if share[row] < 1:
            small.push_back(row)
        else:
            large.push_back(row)
    while not small.empty() and not large.empty():
        row, donor = small.back(), large.back()
        small.pop_back()
        rows[row, 0], rows[row, 1] = <uint32_t>(max(share[row], 0.0) * 4294967296.0), donor
        share[donor] -= 1 - share[row]
        if share[donor] < 1:
            large.pop_back()
            small.push_back(donor)
    return table


def huffman_merges(const int64_t[::1] counts):
    """The two children of each inner node, for ascending counts. Inner node i is ~i, as a child."""
    children = np.empty((max(counts.shape[0] - 1, 0), 2), np.int32)
    cdef int32_t[:, ::1] pairs = children
    cdef int64_t[::1] weights = np.zeros(pairs.shape[0], np.int64)
    cdef int32_t node, side, leaf = 0, inner = 0
    # Inner nodes appear in ascending order of weight, so two queues do the work of a heap.
    for node in range(pairs.shape[0]):
        for side in range(1, -1, -1):
            if leaf < counts.shape[0] and (inner == node or counts[leaf] < weights[inner]):
                pairs[node, side] = leaf
                weights[node] += counts[leaf]
                leaf += 1
            else:
                pairs[node, side] = ~inner
                weights[node] += weights[inner]
                inner += 1
    return children
