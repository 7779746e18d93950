"""FastText's character n-grams: their buckets, bit for bit as Facebook's, and their vectors."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fastsem._native.common.control cimport Control
from fastsem._native.common.hashing cimport add_random_row, random_at
from fastsem._native.common.kernels cimport fs_prefetch
from fastsem._native.common.parallel cimport evenly, on_demand, parallel_for
from fastsem._native.text.fnv cimport FNV_START, fnv_step, hash_word

import numpy as np


def hash_bytes(bytes data):
    cdef uint32_t hash = FNV_START
    cdef unsigned char byte
    for byte in data:
        hash = fnv_step(hash, byte)
    return hash


cdef void hash_nth(const char** words, const Py_ssize_t* sizes, int min_n, int max_n,
                   uint32_t buckets, int64_t* starts, uint32_t* out, Py_ssize_t i) noexcept nogil:
    if out:
        hash_word(words[i], sizes[i], min_n, max_n, buckets, out + starts[i])
    else:
        starts[i + 1] = hash_word(words[i], sizes[i], min_n, max_n, buckets, NULL)


def hash_words(list words, int min_n, int max_n, uint32_t buckets, int threads, Control control):
    """For UTF-8 words in their brackets: where each one's buckets start, and the buckets."""
    cdef vector[const char*] texts
    cdef vector[Py_ssize_t] sizes
    cdef bytes word
    for word in words:
        texts.push_back(word)
        sizes.push_back(len(word) if buckets else 0)
    offsets = np.zeros(len(words) + 1, np.int64)
    cdef int64_t[::1] starts = offsets
    cdef Py_ssize_t i, count = len(words)
    with nogil:
        parallel_for(evenly(count, threads, control), hash_nth, texts.data(), sizes.data(), min_n,
                     max_n, buckets, &starts[0], <uint32_t*>NULL)
    for i in range(count):
        starts[i + 1] += starts[i]
    hashes = np.zeros(starts[count] + 1, np.uint32)
    cdef uint32_t[::1] out = hashes
    with nogil:
        parallel_for(evenly(count, threads, control), hash_nth, texts.data(), sizes.data(), min_n,
                     max_n, buckets, &starts[0], &out[0])
    return offsets, hashes[:starts[count]]


def find_rows(const int64_t[::1] buckets, int64_t count, const int32_t[::1] slots):
    """The rows of some among `count` buckets, or ~b for a bucket b that has none. `slots` are
    one more than each bucket's row, or 0; None if every bucket is its own row."""
    rows = np.empty(buckets.shape[0], np.int64)
    cdef int64_t[::1] out = rows
    cdef Py_ssize_t at
    count = count if slots is None else min(count, slots.shape[0])
    for at in range(buckets.shape[0]):
        out[at] = buckets[at]
        if not 0 <= out[at] < count:
            raise ValueError(f"buckets_word must hold numbers below bucket={count}")
        if slots is not None:
            out[at] = slots[out[at]] - 1 if slots[out[at]] else ~out[at]
    return rows


def add_rows(float[:, ::1] out, const int64_t[::1] starts, const int64_t[::1] rows, matrix,
             uint64_t seed, int threads, Control control):
    """Add to out[i] the rows[starts[i]:starts[i + 1]] of a C-contiguous float32 matrix.

    A negative row ~b stands for the initial value of bucket b, which has never been trained.
    """
    cdef const unsigned char[:, ::1] stored = matrix.view(np.uint8)  # mapped files are unaligned
    cdef const char* data = <const char*>&stored[0, 0] if stored.shape[0] else NULL
    cdef Py_ssize_t at, dim = out.shape[1]
    cdef int64_t last = -1
    for at in range(rows.shape[0]):
        last = max(last, rows[at])
    if last >= stored.shape[0] or stored.shape[1] != 4 * dim:
        raise ValueError(f"vectors_ngrams cannot have the shape {matrix.shape}")
    with nogil:
        parallel_for(on_demand(out.shape[0], threads, 256, control), add_rows_of, out, &starts[0],
                     rows, data, seed)


cdef void add_rows_of(float[:, ::1] out, const int64_t* starts, const int64_t[::1] rows,
                      const char* data, uint64_t seed, Py_ssize_t i) noexcept nogil:
    cdef Py_ssize_t at, dim = out.shape[1]
    for at in range(starts[i], starts[i + 1]):
        if at + 8 < rows.shape[0] and rows[at + 8] >= 0:
            fs_prefetch(<const float*>(data + 4 * rows[at + 8] * dim), dim, False)
        if rows[at] < 0:
            add_random_row(&out[i, 0], dim, random_at(seed, ~rows[at]), <float>1 / dim)
        else:
            add_unaligned(&out[i, 0], data + 4 * rows[at] * dim, dim)


cdef inline void add_unaligned(float* total, const char* row, Py_ssize_t dim) noexcept nogil:
    cdef Py_ssize_t column
    cdef float value = 0
    for column in range(dim):
        memcpy(&value, row + 4 * column, 4)
        total[column] += value
