"""Scores documents for sparse queries, from the list of documents that hold each term."""

cimport cython
from libc.stdint cimport int32_t, int64_t
from libc.stdlib cimport calloc, free, malloc
from libcpp.algorithm cimport lower_bound
from libcpp.atomic cimport atomic
from libcpp.vector cimport vector

from fastsem._native.common.control cimport Control
from fastsem._native.common.parallel cimport on_demand, parallel_for, thread_number
from fastsem._native.search.impacts cimport Impacts, new_impacts
from fastsem._native.search.lists cimport (
    PLAIN, SATURATED, SCALED, WINDOW, Filter, Lists, Term, add_values, lists_of, rank_all,
)
from fastsem._native.search.maxscore cimport (
    LOOKUP, MOST_TERMS, Candidate, Workspace, rank_pruned,
)
from fastsem._native.search.top cimport Top, sort_top

import numpy as np

ctypedef Impacts* ImpactsPointer
ctypedef atomic[ImpactsPointer] Slot


cdef struct Queries:
    const int64_t* starts
    const int32_t* terms
    const double* weights


cdef struct Scratch:
    # A thread's. The arrays that the pointers lead to follow it in memory.
    Workspace work
    float[WINDOW] sums
    const Impacts* impacts[MOST_TERMS]
    Term* terms
    int64_t* ends


@cython.final
cdef class Searcher:
    """Queries over segments, each of (starts, documents, stored, first, stop), in document order.

    A posting's value is what is stored; or, with `factors` by document, stored x factor; or, if
    also `saturated`, stored / (stored + factor). The caller vouches for the arrays, and must not
    change them. Any number of threads may search at once.
    """

    cdef object arrays
    cdef vector[Lists] segments
    cdef vector[Slot*] impacts  # by segment and term

    def __cinit__(self, segments, factors=None, bint saturated=False):
        self.arrays = tuple(segments), factors
        for segment in self.arrays[0]:
            self.segments.push_back(lists_of(
                segment, PLAIN if factors is None else SATURATED if saturated else SCALED, factors
            ))
            self.impacts.push_back(<Slot*>calloc(self.segments.back().terms + 1, sizeof(Slot)))
            if not self.impacts.back():
                raise MemoryError()

    def __dealloc__(self):
        cdef size_t segment
        cdef Py_ssize_t term
        for segment in range(self.impacts.size()):
            for term in range(self.segments[segment].terms if self.impacts[segment] else 0):
                if self.impacts[segment][term].load():
                    free(self.impacts[segment][term].load())
            free(self.impacts[segment])

    def add_scores(self, queries, float[:, ::1] out, int threads, Control control):
        """Add each query's scores to its row of `out`."""
        cdef Queries view = view_of(queries)
        with nogil:
            parallel_for(on_demand(out.shape[0], threads, 1, control), score_one, &self.segments,
                         view, &out[0, 0], out.shape[1])

    def best(self, queries, Py_ssize_t k, const int32_t[::1] among, int threads, Control control):
        """For each query, the k documents with scores of the largest magnitude, and those scores.

        They are in order, with the earlier document first among equals, and -1 in place of any that
        score 0. `among` may list the only documents to consider, at least one and in order.
        """
        cdef Queries view = view_of(queries)
        cdef Py_ssize_t count = len(queries[0]) - 1, longest = 0, i
        cdef Filter allowed = Filter(NULL, NULL)
        cdef vector[Scratch*] scratch
        if among is not None:
            allowed = Filter(&among[0], &among[0] + among.shape[0])
        found, scores = np.empty((count, k), np.int64), np.zeros((count, k), np.float32)
        if not count * k:
            return found, scores
        cdef int64_t[:, ::1] rows = found
        cdef float[:, ::1] values = scores
        for i in range(count):
            longest = max(longest, view.starts[i + 1] - view.starts[i])
        try:
            for _ in range(threads):
                scratch.push_back(new_scratch(longest, k))
            with nogil:
                parallel_for(on_demand(count, threads, 1, control), rank_one, &self.segments,
                             self.impacts.data(), view, allowed,
                             Top(&values[0, 0], &rows[0, 0], k), scratch.data())
        finally:
            for i in range(<Py_ssize_t>scratch.size()):
                free(scratch[i])
        return found, scores


cdef Queries view_of(queries) except *:
    cdef const int64_t[::1] starts = queries[0]
    cdef const int32_t[::1] terms = queries[1]
    cdef const double[::1] weights = queries[2]
    if not terms.shape[0]:
        return Queries(&starts[0], NULL, NULL)
    return Queries(&starts[0], &terms[0], &weights[0])


cdef Scratch* new_scratch(Py_ssize_t terms, Py_ssize_t k) except NULL:
    cdef Py_ssize_t room = 4 * k + 2048
    cdef Scratch* made = <Scratch*>malloc(
        sizeof(Scratch) + terms * (sizeof(Term) + sizeof(int64_t)) + room * sizeof(Candidate)
        + k * (sizeof(int64_t) + sizeof(float))
    )
    if not made:
        raise MemoryError()
    made.terms = <Term*>(made + 1)
    made.ends = <int64_t*>(made.terms + terms)
    made.work.finalists, made.work.room = <Candidate*>(made.ends + terms), room
    cdef int64_t* rows = <int64_t*>(made.work.finalists + room)
    made.work.estimates = Top(<float*>(rows + k), rows, k)
    return made


cdef inline Term term_in(Lists lists, Queries queries, int64_t at) noexcept nogil:
    """A segment has no lists for terms that are newer than it."""
    cdef int32_t id = queries.terms[at]
    if id >= lists.terms:
        return Term(id, 0, 0, 0)
    return Term(id, <float>queries.weights[at], lists.starts[id], lists.starts[id + 1])


cdef void score_one(vector[Lists]* segments, Queries queries, float* out, Py_ssize_t width,
                    Py_ssize_t query) noexcept nogil:
    cdef Lists lists
    cdef int64_t at
    for lists in segments[0]:
        for at in range(queries.starts[query], queries.starts[query + 1]):
            add_values(out + query * width, 0, width, lists, term_in(lists, queries, at))


cdef void rank_one(vector[Lists]* segments, Slot** impacts, Queries queries, Filter allowed,
                   Top tops, Scratch** scratch, Py_ssize_t query) noexcept nogil:
    cdef Top top = Top(tops.scores + query * tops.k, tops.rows + query * tops.k, tops.k)
    cdef Py_ssize_t i
    for i in range(top.k):
        top.rows[i] = -1
    for i in range(<Py_ssize_t>segments.size()):
        rank_segment(top, segments[0][i], impacts[i], queries, query, allowed,
                     scratch[thread_number])
    sort_top(top)
    for i in range(top.k):
        if top.rows[i] >= 0:
            top.scores[i] *= -1 if top.rows[i] & 1 else 1
            top.rows[i] >>= 1


cdef void rank_segment(Top top, Lists lists, Slot* slots, Queries queries, Py_ssize_t query,
                       Filter allowed, Scratch* own) noexcept nogil:
    cdef Py_ssize_t count = 0, i
    cdef int64_t listed = 0, at
    cdef Term term
    for at in range(queries.starts[query], queries.starts[query + 1]):
        term = own.terms[count] = term_in(lists, queries, at)
        count, listed = count + (term.start < term.stop), listed + term.stop - term.start
    if not count:
        return
    if allowed.end:
        allowed.next = lower_bound(allowed.next, allowed.end, <int32_t>lists.first)
    # Scoring the finalists takes a look-up for each term, which short lists are not worth.
    if count <= MOST_TERMS and listed > LOOKUP * count * top.k:
        for i in range(count):
            own.impacts[i] = impacts_of(lists, own.terms[i], slots + own.terms[i].id)
        if rank_pruned(top, lists, own.terms, own.impacts, count, allowed, &own.work):
            return
    rank_all(top, lists, own.terms, count, allowed, own.sums, own.ends)


cdef inline Impacts* impacts_of(Lists lists, Term term, Slot* slot) noexcept nogil:
    """If two threads make them at once, the first to finish provides them."""
    cdef Impacts* made = slot.load()
    cdef Impacts* earlier = NULL
    if made:
        return made
    made = new_impacts(lists, term.start, term.stop)
    if slot.compare_exchange_strong(earlier, made):
        return made
    free(made)
    return earlier


def add_wide_scores(const int64_t[::1] starts, const int32_t[::1] documents,
                    const double[::1] values, queries, double[:, ::1] out, int threads,
                    Control control):
    """`Searcher.add_scores` in float64, for one segment that holds every term."""
    cdef Queries view = view_of(queries)
    if values.shape[0]:
        with nogil:
            parallel_for(on_demand(out.shape[0], threads, 1, control), score_wide, &starts[0],
                         &documents[0], &values[0], view, &out[0, 0], out.shape[1])


cdef void score_wide(const int64_t* starts, const int32_t* documents, const double* values,
                     Queries queries, double* out, Py_ssize_t width,
                     Py_ssize_t query) noexcept nogil:
    cdef int64_t i, at
    cdef double weight
    out += query * width
    for i in range(queries.starts[query], queries.starts[query + 1]):
        weight = queries.weights[i]
        for at in range(starts[queries.terms[i]], starts[queries.terms[i] + 1]):
            out[documents[at]] += weight * values[at]
