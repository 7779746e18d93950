"""Posting lists, and scoring every document in them.

A score is the sum, in float32 and in the query's order, of each term's weight times its value in
the document. Every route to a score adds up just that, so all agree to the last bit.
"""

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memset

from fastsem._native.search.top cimport Top, offer


cdef enum:
    WINDOW_BITS = 15
    WINDOW = 1 << WINDOW_BITS  # documents whose sums are kept at once, close to the core
    RUN = 64                   # sums that are checked at once for one worth keeping
    REVISIT = 16               # sums that are scanned in the time that one is fetched


cdef enum Formula:  # for a posting's value, from what is stored and its document's factor
    PLAIN
    SCALED     # stored x factor
    SATURATED  # stored / (stored + factor)


cdef struct Lists:
    # For each term, the documents from `first` to `stop` that hold it, in order.
    const int64_t* starts
    Py_ssize_t terms
    const int32_t* documents
    const void* stored
    int width  # in bytes: of uint8, uint16 or float32
    int64_t first
    int64_t stop
    Formula formula
    const float* factors


cdef struct Term:
    # One of a query's. Its postings are from `start` to `stop`.
    int32_t id
    float weight
    int64_t start
    int64_t stop


cdef struct Filter:
    # The only documents that may be found, in order. Both are NULL if any may.
    const int32_t* next
    const int32_t* end


cdef inline void* address(array) except? NULL:
    if not array.flags.c_contiguous:
        raise ValueError("the array must be contiguous")
    return <void*><size_t>array.ctypes.data


cdef inline Lists lists_of(segment, Formula formula, factors) except *:
    """A view of (starts, documents, stored, first, stop), which the caller must keep."""
    starts, documents, stored, first, stop = segment
    cdef Lists lists
    lists.starts, lists.terms = <const int64_t*>address(starts), len(starts) - 1
    lists.documents, lists.first, lists.stop = <const int32_t*>address(documents), first, stop
    lists.stored, lists.width = address(stored), stored.itemsize
    lists.formula = formula
    lists.factors = NULL
    if factors is not None:
        lists.factors = <const float*>address(factors)
    return lists


cdef inline float stored_at(Lists lists, int64_t at) noexcept nogil:
    if lists.width == 1:
        return (<const uint8_t*>lists.stored)[at]
    if lists.width == 2:
        return (<const uint16_t*>lists.stored)[at]
    return (<const float*>lists.stored)[at]


cdef inline float value_at(Lists lists, int64_t at) noexcept nogil:
    cdef float stored = stored_at(lists, at)
    if lists.formula == PLAIN:
        return stored
    cdef float factor = lists.factors[lists.documents[at]]
    return stored * factor if lists.formula == SCALED else stored / (stored + factor)


cdef inline int64_t add_values(float* sums, int64_t first, int64_t stop, Lists lists,
                               Term term) noexcept nogil:
    """Add a term to the sums of the documents from `first` to `stop`. Returns where it ended."""
    cdef int64_t at = term.start
    while at < term.stop and lists.documents[at] < stop:
        sums[lists.documents[at] - first] += term.weight * value_at(lists, at)
        at += 1
    return at


cdef inline void keep(Top top, float score, int64_t document) noexcept nogil:
    """Documents rank by the magnitude of the score, whose sign travels in the row's lowest bit."""
    if score:
        offer(top, fabs(score), 2 * document + (score < 0))


cdef inline void rank_all(Top top, Lists lists, Term* terms, Py_ssize_t count, Filter allowed,
                          float* sums, int64_t* ends) noexcept nogil:
    """Offer every document. It uses up `terms`, and needs a window of `sums` and `count` `ends`."""
    cdef int64_t first = lists.first, stop, listed, at, place
    cdef Py_ssize_t i
    memset(sums, 0, whole_runs(min(<int64_t>WINDOW, lists.stop - first)) * sizeof(float))
    while first < lists.stop:
        stop, listed = min(first + WINDOW, lists.stop), 0
        for i in range(count):
            ends[i] = add_values(sums, first, stop, lists, terms[i])
            listed += ends[i] - terms[i].start
        if not allowed.end and REVISIT * listed < stop - first:
            for i in range(count):  # a document's first visit takes its score away
                for at in range(terms[i].start, ends[i]):
                    place = lists.documents[at] - first
                    keep(top, sums[place], first + place)
                    sums[place] = 0
        else:
            if not allowed.end:
                keep_best(top, sums, first, stop - first)
            while allowed.next != allowed.end and allowed.next[0] < stop:
                keep(top, sums[allowed.next[0] - first], allowed.next[0])
                allowed.next += 1
            memset(sums, 0, (stop - first) * sizeof(float))
        for i in range(count):
            terms[i].start = ends[i]
        first = stop


cdef inline void keep_best(Top top, const float* sums, int64_t first, int64_t size) noexcept nogil:
    cdef int64_t run, at
    cdef float floor
    cdef int better
    for run in range(whole_runs(size) // RUN):
        floor, better = top.scores[0], 0
        for at in range(RUN):
            better |= (sums[run * RUN + at] > floor) | (-sums[run * RUN + at] > floor)
        for at in range(RUN if better else 0):
            keep(top, sums[run * RUN + at], first + run * RUN + at)


cdef inline int64_t whole_runs(int64_t size) noexcept nogil:
    return (size + RUN - 1) // RUN * RUN
