"""Exhaustive search of a matrix. Threads take tiles of rows, and each keeps its own best."""

cimport cython
from libc.math cimport INFINITY, fabsf, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_PANEL, active_kernels
from fastsem._native.common.parallel cimport (
    each_thread, evenly, on_demand, parallel_for, thread_number,
)
from fastsem._native.search.top cimport Top, offer, offer_all, sort_top

import numpy as np

from fastsem._util.arrays import aligned_zeros

cdef enum:
    TILE = 96   # rows scored at once: with a panel of queries, they fit the second-level cache
    CLAIM = 16  # tiles that a thread takes at once
    FEWEST = 12  # queries that are worth a panel


cpdef enum Metric:
    COSINE     # with queries of length 1
    EUCLIDEAN  # minus the squared distance
    MAGNITUDE  # the size of the dot product


cdef struct Rows:
    # Consecutive rows of float32 or float16. Only `score_tile` and `decode` read the numbers.
    const uint8_t* data
    Py_ssize_t count, dim, itemsize


cdef Rows as_rows(matrix, Py_ssize_t dim) except *:
    cdef const uint8_t[:, ::1] data = matrix.view(np.uint8)
    if matrix.shape[1] != dim or not dim:
        raise ValueError(f"the query has {dim} dimensions, and the vectors {matrix.shape[1]}")
    with cython.boundscheck(False):  # there may be no rows
        return Rows(&data[0, 0], data.shape[0], dim, data.shape[1] // dim)


cdef inline Rows tile_at(Rows rows, Py_ssize_t start) noexcept nogil:
    return Rows(rows.data + start * rows.dim * rows.itemsize, min(TILE, rows.count - start),
                rows.dim, rows.itemsize)


def score_rows(matrix, const float[::1] query, Metric metric, int threads, Control control):
    """Each row's score for one query."""
    cdef Rows rows = as_rows(matrix, query.shape[0])
    cdef float[::1] out = np.empty(rows.count, np.float32)
    with nogil:
        parallel_for(evenly((rows.count + TILE - 1) // TILE, threads, control), score_nth_tile,
                     &out[0], rows, &query[0], metric)
    return out.base


cdef void score_nth_tile(float* out, Rows rows, const float* query, Metric metric,
                         Py_ssize_t n) noexcept nogil:
    score_tile(out + n * TILE, tile_at(rows, n * TILE), query, metric)


def unit_rows(matrix, int threads, Control control):
    """The rows at length 1, in float32. Zeros stay zeros."""
    _, dim = matrix.shape  # indexing a tuple is not checked here
    cdef Rows rows = as_rows(matrix, dim)
    cdef float[:, ::1] out = np.empty(matrix.shape, np.float32)
    with nogil:
        parallel_for(evenly((rows.count + TILE - 1) // TILE, threads, control), scale_nth_tile,
                     &out[0, 0], rows)
    return out.base


cdef void scale_nth_tile(float* units, Rows rows, Py_ssize_t n) noexcept nogil:
    cdef Rows tile = tile_at(rows, n * TILE)
    cdef float* out = units + n * TILE * rows.dim
    cdef float[TILE] scales
    cdef const float* numbers = decode(tile, out, scales)
    cdef Py_ssize_t i, at
    for i in range(tile.count):
        for at in range(i * tile.dim, (i + 1) * tile.dim):
            out[at] = numbers[at] * scales[i]


cdef inline float inverse_length(float square) noexcept nogil:
    return (square != 0) / sqrtf(square + (square == 0))  # a branch would not vectorise


cdef void score_tile(float* out, Rows tile, const float* query, Metric metric) noexcept nogil:
    cdef float[TILE] squares
    cdef Py_ssize_t i, count = tile.count, dim = tile.dim
    if metric == EUCLIDEAN and tile.itemsize == 2:
        active_kernels().closeness_half(out, <const uint16_t*>tile.data, count, query, dim)
    elif metric == EUCLIDEAN:
        active_kernels().closeness(out, <const float*>tile.data, count, query, dim)
    elif tile.itemsize == 2:
        active_kernels().dots_and_norms_half(out, squares, <const uint16_t*>tile.data, count, query,
                                             dim)
    else:
        active_kernels().dots_and_norms(out, squares, <const float*>tile.data, count, query, dim)
    for i in range(count if metric == COSINE else 0):
        out[i] *= inverse_length(squares[i])
    for i in range(count if metric == MAGNITUDE else 0):
        out[i] = fabsf(out[i])


cdef const float* decode(Rows tile, float* scratch, float* scales) noexcept nogil:
    """The tile as float32, in place or in `scratch`, and one over each row's length."""
    cdef const float* numbers = <const float*>tile.data
    cdef float[TILE] unused
    cdef Py_ssize_t i
    if tile.itemsize == 2:
        active_kernels().widen(scratch, scales, <const uint16_t*>tile.data, tile.count, tile.dim)
        numbers = scratch
    else:
        active_kernels().dots_and_norms(unused, scales, numbers, tile.count, numbers, tile.dim)
    for i in range(tile.count):
        scales[i] = inverse_length(scales[i])
    return numbers


@cython.final
cdef class Ranking:
    """The k best rows for each of some queries."""

    cdef float[:, :, ::1] scores  # by thread, query and place
    cdef int64_t[:, :, ::1] rows
    cdef const float[:, :, ::1] panels  # of the first `paneled` queries
    cdef Py_ssize_t paneled
    cdef float[:, ::1] decoded  # a tile for each thread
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

    cdef set_panels(self, queries, Py_ssize_t least):
        """Make queries the columns of panels. Fewer than `least` left over get none."""
        count, dim = (len(queries) + FS_PANEL - least) // FS_PANEL, queries.shape[1]
        padded = np.zeros((count * FS_PANEL, dim), np.float32)
        padded[:len(queries)] = queries[:len(padded)]
        panels = aligned_zeros(count, dim, FS_PANEL)
        panels[:] = padded.reshape(count, FS_PANEL, dim).transpose(0, 2, 1)
        self.panels, self.paneled = panels, count * FS_PANEL
        self.decoded = aligned_zeros(self.threads, TILE * dim)

    def add_nearest(self, matrix, queries, Metric metric):
        """Rank the rows of a float32 or float16 matrix for each query."""
        cdef Rows rows = as_rows(matrix, queries.shape[1])
        cdef const float[:, ::1] plain = queries[:self.scores.shape[1]]
        if metric != EUCLIDEAN and plain.shape[0] >= FEWEST:
            self.set_panels(queries[:plain.shape[0]], FEWEST)
        with nogil:
            parallel_for(each_thread(self.threads), Ranking.search, self, rows, plain, metric)

    cdef void search(self, Rows rows, const float[:, ::1] queries, Metric metric,
                     int thread) noexcept nogil:
        cdef float[TILE] scores
        cdef Py_ssize_t query, start = self.control.claimed.fetch_add(TILE * CLAIM)
        while start < rows.count and not self.control.stopping.load():
            tile = tile_at(rows, start)
            if self.paneled:
                self.search_panels(thread, tile, start, metric)
            for query in range(self.paneled, queries.shape[0]):
                score_tile(scores, tile, &queries[query, 0], metric)
                offer_all(self.top(thread, query), scores, tile.count, start)
            start += TILE
            if start % (TILE * CLAIM) == 0:
                start = self.control.claimed.fetch_add(TILE * CLAIM)

    cdef void search_panels(self, int thread, Rows tile, Py_ssize_t start,
                            Metric metric) noexcept nogil:
        cdef float[TILE * 64] dots
        cdef float[TILE] scales
        cdef float[64] floors
        cdef Py_ssize_t panel, first, width, row, j, count = tile.count
        cdef const float* numbers = decode(tile, &self.decoded[thread, 0], scales)
        cdef float* scores
        cdef int better
        for panel in range(self.panels.shape[0]):
            first = panel * FS_PANEL
            width = min(<Py_ssize_t>FS_PANEL, self.scores.shape[1] - first)
            active_kernels().multiply(dots, numbers, count, &self.panels[panel, 0, 0], tile.dim)
            for j in range(width):
                floors[j] = self.scores[thread, first + j, 0]
            for row in range(count):
                scores, better = dots + row * FS_PANEL, 0
                for j in range(width):
                    scores[j] = scores[j] * scales[row] if metric == COSINE else fabsf(scores[j])
                    better |= scores[j] > floors[j]
                for j in range(width if better else 0):
                    if scores[j] > floors[j]:
                        offer(self.top(thread, first + j), scores[j], start + row)

    def add_analogies(self, matrix, words, const int32_t[:, ::1] questions, bint multiply):
        """Rank answers to "a is to b as c is to what?", for rows (a, b, c) of unit `words`.

        A test set has few distinct words, so each one's cosines are found once for all questions.
        """
        cdef Rows rows = as_rows(matrix, words.shape[1])
        self.set_panels(words, 1)
        cdef float[:, ::1] cosines = np.zeros((self.threads, self.paneled * TILE), np.float32)
        with nogil:
            parallel_for(on_demand((rows.count + TILE - 1) // TILE, self.threads, 1, self.control),
                         Ranking.answer, self, rows, questions, cosines, multiply)

    cdef void answer(self, Rows rows, const int32_t[:, ::1] questions, float[:, ::1] cosines,
                     bint multiply, Py_ssize_t n) noexcept nogil:
        cdef int thread = thread_number
        cdef Py_ssize_t start = n * TILE
        cdef float* by_word = &cosines[thread, 0]
        cdef float[TILE * 64] dots
        cdef float[TILE] scales, scores
        cdef Rows tile = tile_at(rows, start)
        cdef Py_ssize_t panel, row, j, count = tile.count
        cdef const float* numbers = decode(tile, &self.decoded[thread, 0], scales)
        for panel in range(self.panels.shape[0]):
            active_kernels().multiply(dots, numbers, count, &self.panels[panel, 0, 0], tile.dim)
            for j in range(FS_PANEL):
                for row in range(count):
                    by_word[(panel * FS_PANEL + j) * TILE + row] = (
                        dots[row * FS_PANEL + j] * scales[row]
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
        self.control.claimed.fetch_add(TILE)
