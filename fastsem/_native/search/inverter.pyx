"""Makes, merges and measures posting lists. A segment is as `postings.Searcher` takes it."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy
from libcpp.algorithm cimport lower_bound

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.common.parallel cimport on_demand, parallel_for
from fastsem._native.search.lists cimport PLAIN, Lists, address, lists_of, stored_at

import numpy as np

cdef enum:
    AHEAD = 16  # tokens


cdef packed struct Tally:
    # Of one term, in one share of the text.
    int32_t document  # the last that held it
    uint32_t count    # in that document
    int64_t place     # of its last posting


cdef struct Text:
    const int32_t* tokens
    const int64_t* starts
    const int64_t* shares  # each one's first document
    const int32_t* terms   # by token
    Tally* tallies         # by share and term
    Py_ssize_t width


ctypedef fused stored_t:
    uint8_t
    uint16_t
    float

TALLY = np.dtype([("document", np.int32), ("count", np.uint32), ("place", np.int64)])


def invert(const int32_t[::1] tokens, const int64_t[::1] starts, const int32_t[::1] terms,
           Py_ssize_t width, int64_t first, int threads, Control control):
    """The segment of documents from `first` on, whose tokens stand for `terms` below `width`.

    Each thread counts the postings of its share of the text, and then writes them into place.
    """
    cdef Py_ssize_t size = starts.shape[0] - 1
    if not tokens.shape[0]:
        return np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, "u1"), first, first + size
    threads = max(1, min(<Py_ssize_t>threads, tokens.shape[0] // (8 * width)))
    shares = np.searchsorted(starts, np.arange(threads + 1) * tokens.shape[0] // threads)
    shares, tallies = shares.astype(np.int64), np.zeros((threads, width), TALLY)
    tallies["document"] = -1
    cdef Text text = Text(&tokens[0], &starts[0], <const int64_t*>address(shares), &terms[0],
                          <Tally*>address(tallies), width)
    cdef uint32_t[::1] most = np.zeros(threads, np.uint32)
    with nogil:
        parallel_for(on_demand(threads, threads, 1, control), count_share, text, &most[0],
                     control)
    ends = np.cumsum(tallies["place"].T, dtype=np.int64).reshape(width, threads)
    tallies["place"], tallies["document"] = ends.T - tallies["place"] - 1, -1
    highest = max(most)
    kind = np.uint8 if highest < 1 << 8 else np.uint16 if highest < 1 << 16 else np.float32
    list_starts = np.append(np.int64(0), ends[:, threads - 1])
    documents, counts = np.empty(list_starts[width], np.int32), np.empty(list_starts[width], kind)
    cdef int32_t* out = <int32_t*>address(documents)
    cdef void* stored = address(counts)
    cdef int bytes = counts.itemsize
    with nogil:
        parallel_for(on_demand(threads, threads, 1, control), write_share, text, first, out,
                     stored, bytes, control)
    return list_starts, documents, counts, first, first + size


cdef inline Tally* tallied(Text text, Tally* tallies, int64_t at, int64_t last,
                           int32_t document) noexcept nogil:
    """Count the token at `at`, without a branch: repeats cannot be predicted."""
    FS_PREFETCH_READ(tallies + text.terms[text.tokens[min(at + AHEAD, last)]])
    cdef Tally* tally = tallies + text.terms[text.tokens[at]]
    cdef uint32_t is_new = tally.document != document
    tally[0] = Tally(document, (tally.count & (is_new - 1)) + 1, tally.place + is_new)
    return tally


cdef void count_share(Text text, uint32_t* most, Control control, Py_ssize_t share) noexcept nogil:
    cdef Tally* tallies = text.tallies + share * text.width
    cdef int64_t document, at, last = text.starts[text.shares[share + 1]] - 1
    cdef uint32_t highest = 0
    for document in range(text.shares[share], text.shares[share + 1]):
        if control.stopping.load():
            return
        for at in range(text.starts[document], text.starts[document + 1]):
            highest = max(highest, tallied(text, tallies, at, last, document).count)
    most[share] = highest


cdef void write_share(Text text, int64_t first, int32_t* documents, void* stored, int width,
                      Control control, Py_ssize_t share) noexcept nogil:
    if width == 1:
        write_counts(text, first, documents, <uint8_t*>stored, control, share)
    elif width == 2:
        write_counts(text, first, documents, <uint16_t*>stored, control, share)
    else:
        write_counts(text, first, documents, <float*>stored, control, share)


cdef inline void write_counts(Text text, int64_t first, int32_t* documents, stored_t* counts,
                              Control control, Py_ssize_t share) noexcept nogil:
    cdef Tally* tallies = text.tallies + share * text.width
    cdef int64_t document, at, ahead, last = text.starts[text.shares[share + 1]] - 1
    cdef Tally tally
    for document in range(text.shares[share], text.shares[share + 1]):
        if control.stopping.load():
            return
        for at in range(text.starts[document], text.starts[document + 1]):
            ahead = tallies[text.terms[text.tokens[min(at + AHEAD // 2, last)]]].place + 1
            FS_PREFETCH_READ(documents + ahead)
            FS_PREFETCH_READ(counts + ahead)
            tally = tallied(text, tallies, at, last, document)[0]
            documents[tally.place], counts[tally.place] = first + document, <stored_t>tally.count


def add_frequencies(segment, const uint8_t[::1] is_live, int64_t[::1] out):
    """Add to each term's entry its number of live documents."""
    cdef Lists lists = lists_of(segment, PLAIN, None)
    cdef int64_t term, at, total
    with nogil:
        for term in range(lists.terms):
            total = 0
            for at in range(lists.starts[term], lists.starts[term + 1]):
                total += is_live[lists.documents[at]]
            out[term] += total


def add_squares(segment, const double[::1] weights, double[::1] out, int threads, Control control):
    """Add to each document's entry the squares of its counts times their terms' weights."""
    cdef Lists lists = lists_of(segment, PLAIN, None)
    if lists.terms and lists.first < lists.stop:
        with nogil:
            parallel_for(on_demand(threads, threads, 1, control), square_share, lists,
                         &weights[0], &out[0], threads, control)


cdef void square_share(Lists lists, const double* weights, double* out, int shares,
                       Control control, Py_ssize_t share) noexcept nogil:
    cdef int32_t first = lists.first + (lists.stop - lists.first) * share // shares
    cdef int32_t stop = lists.first + (lists.stop - lists.first) * (share + 1) // shares
    cdef int64_t term, at, end
    cdef double value, weight
    for term in range(lists.terms):
        if control.stopping.load():
            return
        end, weight = lists.starts[term + 1], weights[term]
        at = lower_bound(lists.documents + lists.starts[term], lists.documents + end,
                         first) - lists.documents
        while at < end and lists.documents[at] < stop:
            value = stored_at(lists, at) * weight
            out[lists.documents[at]] += value * value
            at += 1


def append_lists(segment, const int32_t[::1] numbers, int64_t[::1] places, int32_t[::1] documents,
                 stored):
    """Copy each term's postings to its entry in `places`, and move that on. The counts must be of
    one type. With `numbers`, documents are renumbered, and left out where that gives -1."""
    cdef Lists lists = lists_of(segment, PLAIN, None)
    cdef const char* counts = <const char*>lists.stored
    cdef char* out = <char*>address(stored)
    cdef int64_t term, at, start, size, to, width = lists.width
    cdef bint renumbers = numbers is not None
    with nogil:
        for term in range(lists.terms):
            start, to = lists.starts[term], places[term]
            size = lists.starts[term + 1] - start
            if size and not renumbers:
                memcpy(&documents[to], lists.documents + start, size * sizeof(int32_t))
                memcpy(out + to * width, counts + start * width, size * width)
                to += size
            for at in range(start, start + size if renumbers else start):
                if numbers[lists.documents[at]] >= 0:
                    documents[to] = numbers[lists.documents[at]]
                    if width == 1:
                        out[to] = counts[at]
                    else:
                        memcpy(out + to * width, counts + at * width, width)
                    to += 1
            places[term] = to


def is_ordered(segment):
    """Whether each list rises within the segment's documents. `starts` must be sound already."""
    cdef Lists lists = lists_of(segment, PLAIN, None)
    cdef int64_t term, at, start, stop
    cdef int wrong = 0
    with nogil:
        for term in range(lists.terms):
            start, stop = lists.starts[term], lists.starts[term + 1]
            if start < stop:
                wrong |= lists.documents[start] < lists.first
                wrong |= lists.documents[stop - 1] >= lists.stop
            for at in range(start + 1, stop):
                wrong |= lists.documents[at] <= lists.documents[at - 1]
    return not wrong
