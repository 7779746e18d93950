"""From a query's terms to their weights, and from its best documents to Python's objects."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport to_array
from fastsem._native.common.untracked cimport untracked

import numpy as np


def weigh_queries(queries, dict vocabulary not None, const double[::1] idfs, bint is_cosine):
    """Rows of terms and weights, from lists of tokens. A weight is the count x the idf. For a
    cosine those are scaled to length 1 and take the idf again, which the postings lack.

    Terms are in the query's order: their numbers depend on past updates, and rounding must not.
    """
    cdef vector[int64_t] starts = [0]
    cdef vector[int32_t] terms
    cdef vector[double] weights
    cdef size_t at, start
    cdef Py_ssize_t term
    cdef double squares
    cdef dict places = {}
    for tokens in queries:
        places.clear()
        for token in tokens:
            number = vocabulary.get(token)
            term = -1 if number is None else number
            if 0 <= term < idfs.shape[0] and idfs[term]:
                at = places.setdefault(number, terms.size())
                if at == terms.size():
                    terms.push_back(term)
                    weights.push_back(0)
                weights[at] += idfs[term]
        start, squares = starts.back(), 0
        starts.push_back(terms.size())
        if is_cosine:
            for at in range(start, terms.size()):
                squares += weights[at] * weights[at]
            for at in range(start, terms.size()):
                weights[at] *= idfs[terms[at]] / sqrt(squares)
    return (to_array(starts.data(), starts.size(), np.int64),
            to_array(terms.data(), terms.size(), np.int32),
            to_array(weights.data(), weights.size(), np.float64))


@cython.boundscheck(True)
def list_hits(const int64_t[:, ::1] documents, const float[:, ::1] scores, ids):
    """For each row, the (id, score) pairs up to the first score of 0.

    `ids` is a list or an array of int64. Like bags, the pairs are kept from the garbage collector.
    """
    cdef const int64_t[::1] numbers = None if type(ids) is list else ids
    cdef Py_ssize_t query, at
    cdef list found = [], hits
    for query in range(documents.shape[0]):
        hits = []
        for at in range(documents.shape[1]):
            if not scores[query, at]:
                break
            id = ids[documents[query, at]] if numbers is None else numbers[documents[query, at]]
            hits.append(untracked((id, scores[query, at])))
        found.append(untracked(hits))
    return found
