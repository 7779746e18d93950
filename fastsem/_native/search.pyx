"""Exhaustive search of a matrix. Threads take tiles of rows, and each keeps its own best."""

cimport cython
from cython.parallel cimport prange
from libc.math cimport INFINITY, fabsf, sqrtf
from libc.stdint cimport int32_t, int64_t

from fastsem._native.control cimport Control
from fastsem._native.kernels cimport FS_PANEL, active_kernels
from fastsem._native.top cimport Top, offer, offer_all, sort_top

import numpy as np

from fastsem._arrays import aligned_zeros

cdef enum:
    TILE = 96   # rows scored at once: with a panel of queries, they fit the second-level cache
    CLAIM = 16  # tiles that a thread takes at once
    FEWEST = 12  # queries that are worth a panel

cdef const float[:, :, ::1] NO_PANELS = np.empty((0, 1, FS_PANEL), np.float32)


cpdef enum Metric:
    COSINE     # with queries of length 1
    EUCLIDEAN  # minus the squared distance
    MAGNITUDE  # the size of the dot product


def cosines(const float[:, ::1] matrix, const float[::1] query, int threads, Control control):
    """Each row's cosine with a query of length 1."""
    check_width(matrix, query.shape[0])
    scores = np.empty(matrix.shape[0], np.float32)
    cdef float[::1] out = scores
    cdef Py_ssize_t start
    for start in prange(0, matrix.shape[0], TILE, nogil=True, num_threads=threads,
                        schedule="static"):
        if not control.stopping.load():
            score_tile(&out[start], &matrix[start, 0], min(TILE, matrix.shape[0] - start),
                       &query[0], query.shape[0], COSINE)
    return scores


def unit_rows(const float[:, ::1] matrix, int threads, Control control):
    """The rows at length 1. Zeros stay zeros."""
    scaled = np.empty((matrix.shape[0], matrix.shape[1]), np.float32)
    cdef float[:, ::1] out = scaled
    cdef Py_ssize_t start
    for start in prange(0, matrix.shape[0], TILE, nogil=True, num_threads=threads,
                        schedule="static"):
        scale_tile(&out[start, 0], &matrix[start, 0], min(TILE, matrix.shape[0] - start),
                   matrix.shape[1])
    return scaled


cdef void scale_tile(float* out, const float* rows, Py_ssize_t count,
                     Py_ssize_t dim) noexcept nogil:
    cdef float[TILE] gains
    cdef Py_ssize_t i, at
    find_gains(gains, rows, count, dim)
    for i in range(count):
        for at in range(i * dim, (i + 1) * dim):
            out[at] = rows[at] * gains[i]


cdef int check_width(const float[:, ::1] matrix, Py_ssize_t dim) except -1:
    if matrix.shape[1] != dim or not dim:
        raise ValueError(f"the query has {dim} dimensions, and the vectors {matrix.shape[1]}")
    return 0


cdef inline float inverse_length(float square) noexcept nogil:
    return (square != 0) / sqrtf(square + (square == 0))  # a branch would not vectorise


cdef void score_tile(float* out, const float* rows, Py_ssize_t count, const float* query,
                     Py_ssize_t dim, Metric metric) noexcept nogil:
    cdef float[TILE] squares
    cdef Py_ssize_t i
    if metric == EUCLIDEAN:
        active_kernels().closeness(out, rows, count, query, dim)
        return
    active_kernels().measure(out, squares, rows, count, query, dim)
    if metric == COSINE:
        for i in range(count):
            out[i] *= inverse_length(squares[i])
    else:
        for i in range(count):
            out[i] = fabsf(out[i])


cdef void find_gains(float* gains, const float* rows, Py_ssize_t count,
                     Py_ssize_t dim) noexcept nogil:
    """What turns each row's dot products into cosines."""
    cdef float[TILE] unused
    cdef Py_ssize_t i
    active_kernels().measure(unused, gains, rows, count, rows, dim)
    for i in range(count):
        gains[i] = inverse_length(gains[i])


@cython.final
cdef class Ranking:
    """The k best rows for each of some queries."""

    cdef float[:, :, ::1] scores  # by thread, query and place
    cdef int64_t[:, :, ::1] rows
    cdef int threads
    cdef Control control

    def __init__(self, Py_ssize_t queries, Py_ssize_t k, int threads, Control control):
        if queries < 1 or k < 1:
            raise ValueError("nothing to rank")
        self.scores = np.empty((threads, queries, k), np.float32)
        self.rows = np.empty((threads, queries, k), np.int64)
        self.scores[...], self.rows[...] = -INFINITY, -1
        self.threads, self.control = threads, control

    def best(self):
        """Ends the ranking: rows and scores, best first. An unfilled place has the row -1."""
        cdef Py_ssize_t query, at
        cdef Top other
        for query in range(self.scores.shape[1]):
            for thread in range(1, self.threads):
                other = self.top(thread, query)
                for at in range(other.k):
                    offer(self.top(0, query), other.scores[at], other.rows[at])
            sort_top(self.top(0, query))
        return self.rows.base[0], self.scores.base[0]

    cdef inline Top top(self, int thread, Py_ssize_t query) noexcept nogil:
        return Top(&self.scores[thread, query, 0], &self.rows[thread, query, 0],
                   self.scores.shape[2])

    def add_scores(self, const float[::1] scores):
        """Rank one query's rows by scores found elsewhere."""
        if scores.shape[0]:
            offer_all(self.top(0, 0), &scores[0], scores.shape[0], 0)

    def add_nearest(self, const float[:, ::1] matrix, queries, Metric metric):
        check_width(matrix, queries.shape[1])
        cdef const float[:, ::1] plain = queries[:self.scores.shape[1]]
        cdef const float[:, :, ::1] panels = NO_PANELS
        if metric != EUCLIDEAN and plain.shape[0] >= FEWEST:
            panels = as_panels(plain, FEWEST)
        cdef int thread
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            self.search(thread, &matrix[0, 0], matrix.shape[0], plain, panels, metric)

    cdef void search(self, int thread, const float* matrix, Py_ssize_t size,
                     const float[:, ::1] queries, const float[:, :, ::1] panels,
                     Metric metric) noexcept nogil:
        cdef float[TILE] scores
        cdef Py_ssize_t start = 0, stop = 0, count, query, dim = queries.shape[1]
        while not self.control.stopping.load():
            if start == stop:
                start = self.control.claimed.fetch_add(TILE * CLAIM)
                stop = start + TILE * CLAIM
            if start >= size:
                break
            count = min(TILE, size - start)
            if panels.shape[0]:
                self.search_panels(thread, matrix + start * dim, start, count, panels, metric)
            for query in range(panels.shape[0] * FS_PANEL, queries.shape[0]):
                score_tile(scores, matrix + start * dim, count, &queries[query, 0], dim, metric)
                offer_all(self.top(thread, query), scores, count, start)
            start += TILE

    cdef void search_panels(self, int thread, const float* tile, Py_ssize_t start, Py_ssize_t count,
                            const float[:, :, ::1] panels, Metric metric) noexcept nogil:
        cdef float[TILE * 64] dots
        cdef float[TILE] gains
        cdef float[64] floors
        cdef Py_ssize_t panel, first, width, row, j, dim = panels.shape[1]
        cdef float* scores
        cdef int better
        find_gains(gains, tile, count, dim)
        for panel in range(panels.shape[0]):
            first = panel * FS_PANEL
            width = min(<Py_ssize_t>FS_PANEL, self.scores.shape[1] - first)
            active_kernels().multiply(dots, tile, count, &panels[panel, 0, 0], dim)
            for j in range(width):
                floors[j] = self.scores[thread, first + j, 0]
            for row in range(count):
                scores, better = dots + row * FS_PANEL, 0
                for j in range(width):
                    scores[j] = scores[j] * gains[row] if metric == COSINE else fabsf(scores[j])
                    better |= scores[j] > floors[j]
                for j in range(width if better else 0):
                    if scores[j] > floors[j]:
                        offer(self.top(thread, first + j), scores[j], start + row)

    def add_analogies(self, const float[:, ::1] matrix, const float[:, ::1] words,
                      const int32_t[:, ::1] questions, bint multiply):
        """Rank answers to "a is to b as c is to what?", for rows (a, b, c) of unit `words`.

        A test set has few distinct words, so each one's cosines are found once for all questions.
        """
        check_width(matrix, words.shape[1])
        cdef const float[:, :, ::1] panels = as_panels(words, 1)
        cdef float[:, :, ::1] scratch = np.zeros((self.threads, panels.shape[0] * FS_PANEL, TILE),
                                                 np.float32)
        cdef Py_ssize_t start
        cdef int thread
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            start = self.control.claimed.fetch_add(TILE)
            while start < matrix.shape[0] and not self.control.stopping.load():
                self.answer(thread, &matrix[start, 0], start, min(TILE, matrix.shape[0] - start),
                            panels, questions, &scratch[thread, 0, 0], multiply)
                start = self.control.claimed.fetch_add(TILE)

    cdef void answer(self, int thread, const float* tile, Py_ssize_t start, Py_ssize_t count,
                     const float[:, :, ::1] panels, const int32_t[:, ::1] questions,
                     float* by_word, bint multiply) noexcept nogil:
        cdef float[TILE * 64] dots
        cdef float[TILE] gains, scores
        cdef Py_ssize_t panel, row, j, dim = panels.shape[1]
        cdef const float* a
        cdef const float* b
        cdef const float* c
        find_gains(gains, tile, count, dim)
        for panel in range(panels.shape[0]):
            active_kernels().multiply(dots, tile, count, &panels[panel, 0, 0], dim)
            for j in range(FS_PANEL):
                for row in range(count):
                    by_word[(panel * FS_PANEL + j) * TILE + row] = (
                        dots[row * FS_PANEL + j] * gains[row]
                    )
        for j in range(questions.shape[0]):
            a = by_word + questions[j, 0] * TILE
            b = by_word + questions[j, 1] * TILE
            c = by_word + questions[j, 2] * TILE
            if multiply:  # 3CosMul of Levy and Goldberg (2014), but for a constant factor
                for row in range(TILE):
                    scores[row] = (<float>1 + b[row]) * (<float>1 + c[row]) / (
                        <float>1.000002 + a[row]
                    )
            else:
                for row in range(TILE):
                    scores[row] = b[row] + c[row] - a[row]
            offer_all(self.top(thread, j), scores, count, start)


cdef as_panels(queries, Py_ssize_t least):
    """Queries as the columns of panels. Fewer than `least` left over get none."""
    count, dim = (len(queries) + FS_PANEL - least) // FS_PANEL, queries.shape[1]
    padded = np.zeros((count * FS_PANEL, dim), np.float32)
    padded[:len(queries)] = np.asarray(queries)[:len(padded)]
    panels = aligned_zeros(count, dim, FS_PANEL)
    panels[:] = padded.reshape(count, FS_PANEL, dim).transpose(0, 2, 1)
    return panels
