"""Scores documents for sparse queries, from the list of documents that hold each term."""

from cython cimport floating
from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from fastsem._native.common.control cimport Control
from fastsem._native.common.parallel cimport on_demand, parallel_for, thread_number
from fastsem._native.search.top cimport Top, offer

import numpy as np

cdef enum:
    RUN = 64  # scores that are checked at once for one worth keeping


cdef inline void accumulate(floating* scores, const int64_t* starts, const int32_t* documents,
                            const floating* values, const int32_t* terms, const double* weights,
                            Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i, at
    cdef floating weight
    for i in range(size):
        weight = <floating>weights[i]
        for at in range(starts[terms[i]], starts[terms[i] + 1]):
            scores[documents[at]] += weight * values[at]


def score(const int64_t[::1] starts, const int32_t[::1] documents, const floating[::1] values,
          queries, floating[:, ::1] out, int threads, Control control):
    """Add each query's scores to its row of `out`. The caller vouches for terms and documents."""
    cdef const int64_t[::1] first = queries[0]
    cdef const int32_t[::1] terms = queries[1]
    cdef const double[::1] weights = queries[2]
    with nogil:
        parallel_for(on_demand(out.shape[0], threads, 1, control), score_one[floating], &starts[0],
                     &documents[0], &values[0], &first[0], &terms[0], &weights[0], out)


cdef void score_one(const int64_t* starts, const int32_t* documents, const floating* values,
                    const int64_t* first, const int32_t* terms, const double* weights,
                    floating[:, ::1] out, Py_ssize_t query) noexcept nogil:
    accumulate(&out[query, 0], starts, documents, values, terms + first[query],
               weights + first[query], first[query + 1] - first[query])


def best(const int64_t[::1] starts, const int32_t[::1] documents, const float[::1] values, queries,
         Py_ssize_t count, Py_ssize_t k, int threads, Control control):
    """For each query, in no order, the k of `count` documents with scores of the largest size."""
    cdef const int64_t[::1] first = queries[0]
    cdef const int32_t[::1] terms = queries[1]
    cdef const double[::1] weights = queries[2]
    shape = first.shape[0] - 1, k
    found, sizes = np.full(shape, -1, np.int64), np.zeros(shape, np.float32)
    cdef int64_t[:, ::1] rows = found
    cdef float[:, ::1] size = sizes
    cdef float[:, ::1] scores = np.zeros((threads, count + 2 * RUN), np.float32)
    with nogil:
        parallel_for(on_demand(rows.shape[0], threads, 1, control), rank_one,
                     Top(&size[0, 0], &rows[0, 0], k), scores, count, &starts[0], &documents[0],
                     &values[0], &first[0], &terms[0], &weights[0])
    return found, sizes


cdef void rank_one(Top tops, float[:, ::1] scores, Py_ssize_t count, const int64_t* starts,
                   const int32_t* documents, const float* values, const int64_t* first,
                   const int32_t* terms, const double* weights, Py_ssize_t query) noexcept nogil:
    if first[query] < first[query + 1]:
        rank(Top(tops.scores + query * tops.k, tops.rows + query * tops.k, tops.k),
             &scores[thread_number, 0], count, starts, documents, values, terms + first[query],
             weights + first[query], first[query + 1] - first[query])


cdef void rank(Top top, float* scores, Py_ssize_t count, const int64_t* starts,
               const int32_t* documents, const float* values, const int32_t* terms,
               const double* weights, Py_ssize_t size) noexcept nogil:
    """Leaves the signed scores in `top`, and `scores` all zeros again."""
    cdef Py_ssize_t i, at, start, listed = 0
    cdef float floor
    cdef int better
    accumulate(scores, starts, documents, values, terms, weights, size)
    for i in range(size):
        listed += starts[terms[i] + 1] - starts[terms[i]]
    cdef bint few = 8 * listed < count
    if few:  # visit those alone; a document's first visit takes its score away
        for i in range(size):
            for at in range(starts[terms[i]], starts[terms[i] + 1]):
                take(top, scores, documents[at])
    else:
        for i in range(count // RUN + 1):
            start, floor, better = i * RUN, top.scores[0], 0
            for at in range(start, start + RUN):
                better |= (scores[at] > floor) | (-scores[at] > floor)
            for at in range(start, start + RUN if better else start):
                take(top, scores, at)
            memset(scores + start, 0, RUN * sizeof(float))
    for i in range(top.k):
        if top.rows[i] >= 0:
            top.scores[i] *= -1 if top.rows[i] & 1 else 1
            top.rows[i] >>= 1


cdef inline void take(Top top, float* scores, int64_t document) noexcept nogil:
    """The sign travels in the row's lowest bit."""
    if scores[document]:
        offer(top, fabs(scores[document]), 2 * document + (scores[document] < 0))
        scores[document] = 0
