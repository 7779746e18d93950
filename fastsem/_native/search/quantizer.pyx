"""Product quantisation: k-means for each part of the rows, then encoding and decoding."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_CENTROIDS, active_kernels
from fastsem._native.common.parallel cimport evenly, on_demand, parallel_for, thread_number
from fastsem._native.search.codes cimport Codes, as_codes, decode_row, norm_of

import numpy as np

cdef enum:
    TILE = 256  # points that are assigned at once
    ROUNDS = 25


cdef struct Points:
    const float* rows
    Py_ssize_t count, dim, part_size


cdef inline Py_ssize_t size_of(Points points, Py_ssize_t part) noexcept nogil:
    return min(points.part_size, points.dim - part * points.part_size)


cdef void transpose(float* out, Points points, Py_ssize_t part, Py_ssize_t first) noexcept nogil:
    """One part of a tile of the points. The last point fills a tile that is short."""
    cdef Py_ssize_t i, at
    cdef const float* row
    for i in range(TILE):
        row = points.rows + min(first + i, points.count - 1) * points.dim + part * points.part_size
        for at in range(size_of(points, part)):
            out[at * TILE + i] = row[at]


def fit(const float[:, ::1] sample, Py_ssize_t part_size, int threads, Control control):
    """The centroids of all parts, from rows that are in random order."""
    cdef Points points = Points(&sample[0, 0], sample.shape[0], sample.shape[1], part_size)
    cdef Py_ssize_t parts = (points.dim - 1) // part_size + 1
    cdef float[::1] centroids = np.zeros(FS_CENTROIDS * points.dim, np.float32)
    threads = min(threads, parts)
    cdef float[:, ::1] tiles = np.empty((threads, (points.count + TILE) * part_size), np.float32)
    cdef double[:, ::1] sums = np.empty((threads, FS_CENTROIDS * part_size))
    with nogil:
        parallel_for(on_demand(parts, threads, 1, control), fit_part, points, &centroids[0],
                     &tiles[0, 0], tiles.shape[1], &sums[0, 0], control)
    return centroids.base


cdef void fit_part(Points points, float* centroids, float* tiles, Py_ssize_t room, double* sums,
                   Control control, Py_ssize_t part) noexcept nogil:
    """Lloyd's algorithm. A centroid that has no points moves to a point that is badly served. That
    also parts those that start out the same, as on the zeros of unused rows."""
    cdef Py_ssize_t size = size_of(points, part), first, i, at, code, _
    cdef Py_ssize_t count = points.count, tile_count = (count - 1) // TILE + 1
    cdef float[TILE] nearest
    cdef float[TILE] distances
    cdef int64_t[FS_CENTROIDS] members
    cdef int64_t[FS_CENTROIDS] outliers  # each is the worst of every 256th point
    cdef float[FS_CENTROIDS] worst
    cdef float* tile
    centroids += part * points.part_size * FS_CENTROIDS
    tiles += thread_number * room
    sums += thread_number * FS_CENTROIDS * points.part_size
    for i in range(tile_count):
        transpose(tiles + i * TILE * size, points, part, i * TILE)
    for i in range(FS_CENTROIDS * size):
        centroids[i] = tiles[i % size * TILE + i // size]
    for _ in range(ROUNDS):
        memset(sums, 0, FS_CENTROIDS * size * sizeof(double))
        for code in range(FS_CENTROIDS):
            members[code], outliers[code], worst[code] = 0, 0, 0
        for first from 0 <= first < count by TILE:
            if control.stopping.load():
                return
            tile = tiles + first * size
            active_kernels().assign_points(nearest, distances, tile, TILE, centroids, size)
            for i in range(min(TILE, count - first)):
                code = <int>nearest[i]
                members[code] += 1
                for at in range(size):
                    sums[code * size + at] += tile[at * TILE + i]
                if distances[i] > worst[i]:
                    worst[i], outliers[i] = distances[i], first * size + i
        if not any_above_zero(worst):
            return
        for code in range(FS_CENTROIDS):
            for at in range(size):
                centroids[code * size + at] = (
                    sums[code * size + at] / members[code] if members[code]
                    else tiles[outliers[code] + at * TILE]
                )


cdef inline bint any_above_zero(const float* worst) noexcept nogil:
    cdef int code, found = 0
    for code in range(FS_CENTROIDS):
        found |= worst[code] > 0
    return found


def encode(const float[:, ::1] rows, const float[::1] centroids, Py_ssize_t part_size, int threads,
           Control control):
    """The nearest centroid for each part of each row."""
    cdef Points points = Points(&rows[0, 0], rows.shape[0], rows.shape[1], part_size)
    cdef uint8_t[:, ::1] codes = np.empty((points.count, (points.dim - 1) // part_size + 1), "u1")
    cdef float[:, ::1] tiles = np.empty((threads, TILE * part_size), np.float32)
    if centroids.shape[0] != FS_CENTROIDS * points.dim:
        raise ValueError("the centroids do not fit the rows")
    with nogil:
        parallel_for(on_demand((points.count - 1) // TILE + 1, threads, 4, control), encode_tile,
                     points, &centroids[0], &codes[0, 0], codes.shape[1], &tiles[0, 0])
    return codes.base


cdef void encode_tile(Points points, const float* centroids, uint8_t* codes, Py_ssize_t parts,
                      float* tile, Py_ssize_t number) noexcept nogil:
    cdef Py_ssize_t first = number * TILE, part, i
    cdef float[TILE] nearest
    cdef float[TILE] distances
    tile += thread_number * TILE * points.part_size
    for part in range(parts):
        transpose(tile, points, part, first)
        active_kernels().assign_points(nearest, distances, tile, TILE,
                                       centroids + part * points.part_size * FS_CENTROIDS,
                                       size_of(points, part))
        for i in range(min(TILE, points.count - first)):
            codes[(first + i) * parts + part] = <int>nearest[i]


def decode(matrix, int threads, Control control):
    """All the rows of a QuantizedMatrix, as float32."""
    cdef Codes codes = as_codes(matrix)
    result = np.empty(matrix.shape, np.float32)
    cdef float[:, ::1] out = result
    if codes.count:
        with nogil:
            parallel_for(evenly(codes.count, threads, control), decode_scaled, &codes, &out[0, 0])
    return result


cdef inline void decode_scaled(const Codes* codes, float* out, Py_ssize_t row) noexcept nogil:
    cdef float norm = norm_of(codes, row)
    cdef Py_ssize_t at
    out += row * codes.dim
    decode_row(codes, row, out)
    for at in range(codes.dim if codes.norms else 0):
        out[at] *= norm
