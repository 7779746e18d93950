"""Checks and holds what features.pxd points into."""

from libc.stdint cimport INT32_MAX

from fastsem._native.common.arrays cimport address_of

import numpy as np

LONGEST_NGRAM = 64


cdef class FeatureMap:
    """`kept` are the buckets that have rows, which are in ascending order; or None for all."""

    def __init__(self, words, min_n, max_n, word_ngrams, buckets, kept):
        min_n, word_ngrams = max(min_n, 1), max(word_ngrams, 1) if buckets else 1
        max_n = max_n if buckets and max_n >= min_n else 0
        if max(max_n, word_ngrams) > LONGEST_NGRAM:
            raise ValueError(f"n-grams may have at most {LONGEST_NGRAM} characters or words")
        if min(words, buckets) < 0 or words + buckets > INT32_MAX:
            raise ValueError("the words and buckets must together be fewer than 2**31")
        self.layout = Layout(words, min_n, max_n, word_ngrams, buckets, NULL, NULL)
        self.row_count = words + (buckets if kept is None else len(kept))
        if kept is None:
            return
        kept = np.sort(kept).astype(np.int64)
        if not (np.diff(kept, prepend=-1, append=buckets) > 0).all():
            raise ValueError("the list of buckets that were kept is damaged")
        bits, ranks = np.zeros(buckets // 64 + 2, np.uint64), np.zeros(buckets // 64 + 1, np.int32)
        used, firsts = np.unique(kept >> 6, return_index=True)
        bits[used + 1] = np.add.reduceat(np.uint64(1) << (kept & 63).astype(np.uint64), firsts)
        ranks[used], self.arrays = words + firsts, (bits, ranks)
        self.layout.kept = <uint64_t*>address_of(bits) + 1
        self.layout.ranks = <int32_t*>address_of(ranks)


cdef class Workspace:
    """For a document of up to `most_bytes`. Only the pages that are used take memory."""

    def __init__(self, FeatureMap features not None, size_t most_bytes):
        cdef Layout layout = features.layout
        cdef size_t tokens = most_bytes // 2 + 2, chars = most_bytes + 3 * tokens + FS_MAX_LANES
        self.most_bytes, self.arrays = most_bytes, []
        self.most_rows = tokens * layout.word_ngrams
        if layout.max_n:
            self.most_rows += chars * (layout.max_n - layout.min_n + 1)
            self.chars = <uint32_t*>self.allocate((1 + chars + layout.max_n) * 4) + 1
            (self.chars - 1)[0] = 0
        self.tokens = <Token*>self.allocate(tokens * sizeof(Token))
        self.grams = <int32_t*>self.allocate(self.most_rows * sizeof(int32_t))
        self.rows = <int32_t*>self.allocate(self.most_rows * sizeof(int32_t))

    cdef void* allocate(self, size_t size) except NULL:
        array = np.empty(size + 256, np.uint8)  # with cache lines to spare between threads
        self.arrays.append(array)
        return <void*>((<size_t>address_of(array) + 128) & ~<size_t>63)
