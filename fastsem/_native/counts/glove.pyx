"""GloVe's training. Words fall into `bands` classes by their number modulo `bands`, and so do
contexts; the cells of one class of each make a tile.

A tile's vectors fit in the cache. Tiles of different classes share nothing, so threads need no
locks and cannot change the result.
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t

from fastsem._native.common.control cimport Control
from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.common.kernels cimport (
    active_kernels, fs_cell, fs_factors, fs_glove_plan, fs_scalars,
)
from fastsem._native.common.parallel cimport evenly, on_demand, parallel_for
from fastsem._native.common.sparse cimport Sparse, column_at, view_of

import numpy as np

cdef enum:
    CELLS_AT_ONCE = 1 << 16  # between looks at the stop flag


def fill_tiles(parts, const int64_t[:, ::1] rows, const int32_t[::1] contexts, int bits,
               const int64_t[::1] room, uint64_t[::1] cells, uint64_t seed, int threads,
               Control control):
    """Write the shuffled tiles of some bands, band i from room[i] on; return where they end.

    rows[i] are the matrix's rows for band i's words, and contexts[j] is column j's context. Either
    may be -1, for none. There are 2^bits bands.
    """
    cdef Sparse matrix = view_of(parts)
    ends = np.zeros((rows.shape[0], 1 << bits), np.int64)
    cdef int64_t[:, ::1] tiles = ends
    with nogil:
        parallel_for(on_demand(rows.shape[0], threads, 1, control), fill_band, &matrix, rows,
                     &contexts[0], bits, <fs_cell*>&cells[0], &room[0], &tiles[0, 0], seed)
    return ends


cdef void fill_band(const Sparse* matrix, const int64_t[:, ::1] all_rows, const int32_t* contexts,
                    int bits, fs_cell* all_cells, const int64_t* room, int64_t* all_ends,
                    uint64_t seed, Py_ssize_t band) noexcept nogil:
    cdef const int64_t* rows = &all_rows[band, 0]
    cdef fs_cell* cells = all_cells + room[band]
    cdef int64_t* ends = all_ends + (band << bits)
    cdef Py_ssize_t word, tile, mask = (1 << bits) - 1
    cdef int64_t at, total = 0
    cdef int32_t context
    cdef int placing
    for placing in range(2):  # first to count each tile's cells, then to place them
        for word in range(all_rows.shape[1]):
            if rows[word] < 0:
                continue
            for at in range(matrix.starts[rows[word]], matrix.starts[rows[word] + 1]):
                context = contexts[column_at(matrix, at)]
                if context >= 0 and matrix.values[at] > 0:
                    if placing:
                        cells[ends[context & mask]] = fs_cell(
                            <uint16_t>word, <uint16_t>(context >> bits), log(matrix.values[at])
                        )
                    ends[context & mask] += 1
        for tile in range(0 if placing else mask + 1):
            ends[tile], total = total, total + ends[tile]
    for tile in range(mask + 1):
        at = ends[tile - 1] if tile else 0
        shuffle(cells + at, ends[tile] - at, random_at(seed, (<uint64_t>rows[0] << bits) + tile))


cdef inline void shuffle(fs_cell* cells, uint32_t count, uint64_t seed) noexcept nogil:
    cdef uint32_t at, other
    for at in range(1, count):
        other = below(random_at(seed, at), at + 1)
        cells[at], cells[other] = cells[other], cells[at]


cdef struct Side:  # the words or the contexts
    float* vectors
    float* scalars
    Py_ssize_t vectors_a_band, scalars_a_band
    const int64_t* order


cdef Side as_side(float[:, :, ::1] vectors, float[:, :, ::1] scalars, const int64_t[::1] order):
    return Side(&vectors[0, 0, 0], &scalars[0, 0, 0], vectors.shape[1] * vectors.shape[2],
                scalars.shape[1] * scalars.shape[2], &order[0])


cdef inline fs_factors band_of(const Side* side, Py_ssize_t band) noexcept nogil:
    return fs_factors(side.vectors + band * side.vectors_a_band,
                      <fs_scalars*>(side.scalars + band * side.scalars_a_band))


def train_epoch(const uint64_t[::1] cells, const int64_t[::1] starts,
                float[:, :, ::1] word_vectors, float[:, :, ::1] word_scalars,
                float[:, :, ::1] context_vectors, float[:, :, ::1] context_scalars,
                const int64_t[::1] word_order, const int64_t[::1] context_order, Py_ssize_t dim,
                float rate, double x_max, float power, int threads, Control control):
    """Visit every tile once, and return the cost. Weights are by band, then place in the band."""
    cdef fs_glove_plan plan = fs_glove_plan(dim, word_vectors.shape[2], rate, log(x_max), power)
    cdef Py_ssize_t bands = word_order.shape[0], turn
    cdef Side words = as_side(word_vectors, word_scalars, word_order)
    cdef Side contexts = as_side(context_vectors, context_scalars, context_order)
    costs = np.zeros((bands, 16))  # a cache line or two for each band
    cdef double[:, ::1] cost = costs
    with nogil:
        for turn in range(bands):
            # Each thread keeps its words, and passes one band of contexts on after each turn.
            parallel_for(evenly(bands, threads, control), fit_tile, <const fs_cell*>&cells[0],
                         &starts[0], &words, &contexts, &plan, cost, turn, control)
            control.claimed.fetch_add(1)
    return costs.sum()


cdef void fit_tile(const fs_cell* cells, const int64_t* starts, const Side* words,
                   const Side* contexts, const fs_glove_plan* plan, double[:, ::1] costs,
                   Py_ssize_t turn, Control control, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t bands = costs.shape[0]
    cdef int64_t word = words.order[i], context = contexts.order[(i + turn) % bands]
    cdef int64_t start = starts[word * bands + context], stop = starts[word * bands + context + 1]
    cdef double cost = 0
    while start < stop and not control.stopping.load():
        cost += active_kernels().fit_cells(cells + start, min(<int64_t>CELLS_AT_ONCE, stop - start),
                                           band_of(words, word), band_of(contexts, context), plan)
        start += CELLS_AT_ONCE
    costs[i, 0] += cost
