"""Every term weighting: a local weight from the count, times the term's own, over a norm."""

cimport cython
from libc.math cimport NAN, fabs, isfinite, isnan, log, log2, sqrt
from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.bags.pairs cimport read_pairs, to_pairs

import numpy as np

cdef list shared_ids = []


cpdef enum Local:
    COUNT
    BINARY
    SHARE        # count / the document's length
    LOG2         # 1 + log2 count
    DOUBLE_LOG2  # 1 + log2(1 + log2 count)
    MEAN_LOG2    # (1 + log2 count) / (1 + log2 mean count)
    AUGMENTED    # 0.5 + 0.5 count / largest count
    LOG          # 1 + ln count
    LOG_OF_NEXT  # ln(1 + count)
    SATURATED    # BM25's gain count / (count + rest + per_token length)


cpdef enum Norm:
    NONE
    L1
    L2
    UNIQUE      # the number of terms
    CHARACTERS  # the document's length in characters, with a space after each token


@cython.final
cdef class Weighting:
    """`by_term` holds the terms' own weights. Terms past its end, or with NaN, get `unknown`.

    Entries whose term weight or result is NaN or no larger than `least` are left out. The divisor
    is (1 - slope) pivot + slope norm.
    """

    cdef Local local
    cdef Norm norm
    cdef const double[::1] by_term, term_lengths
    cdef double unknown, least, pivot, slope, gain, rest, per_token

    def __init__(self, Local local, by_term, Norm norm, *, double unknown=NAN, double least=-1,
                 double pivot=0, double slope=1, term_lengths=None, saturation=(1, 0, 0)):
        self.local, self.by_term, self.norm = local, by_term, norm
        self.unknown, self.least, self.pivot, self.slope = unknown, least, pivot, slope
        if norm == CHARACTERS:
            self.term_lengths = term_lengths[:]
        self.gain, self.rest, self.per_token = saturation

    def document(self, pairs):
        cdef vector[int32_t] ids
        cdef vector[double] weights
        read_pairs(pairs, ids, weights)
        size = self.weigh(ids.data(), weights.data(), ids.size(), ids.data(), weights.data())
        return to_pairs(shared_ids, ids.data(), weights.data(), size)

    def batch(self, const int64_t[::1] starts, const int32_t[::1] ids, const double[::1] counts,
              out=None):
        """`out` may be the arrays given, to overwrite them."""
        out = out or (np.zeros_like(starts), np.empty_like(ids), np.empty_like(counts))
        cdef int64_t[::1] new_starts = out[0]
        cdef int32_t[::1] new_ids = out[1]
        cdef double[::1] weights = out[2]
        cdef Py_ssize_t row, start = starts[0], end, size = 0
        with nogil:
            for row in range(starts.shape[0] - 1):
                end = starts[row + 1]
                if end > start:
                    size += self.weigh(&ids[start], &counts[start], end - start, &new_ids[size],
                                       &weights[size])
                start, new_starts[row + 1] = end, size
        return out[0], out[1][:size], out[2][:size]

    cdef Py_ssize_t weigh(self, const int32_t* ids, const double* counts, Py_ssize_t size,
                          int32_t* new_ids, double* weights) except -1 nogil:
        cdef double summary = self.summarise(counts, size), own, norm = 0, divisor
        cdef Py_ssize_t at, kept = 0
        if self.norm == CHARACTERS:
            for at in range(size):
                if ids[at] < self.term_lengths.shape[0] and self.term_lengths[ids[at]] >= 0:
                    norm += counts[at] * (self.term_lengths[ids[at]] + 1)
        for at in range(size):
            own = self.by_term[ids[at]] if ids[at] < self.by_term.shape[0] else NAN
            own = self.unknown if isnan(own) else own
            if fabs(own) > self.least:
                own *= self.local_weight(counts[at], summary) if counts[at] else 0
                if not isfinite(own):
                    with gil:
                        raise ValueError(f"this weighting cannot take a count of {counts[at]}")
                new_ids[kept], weights[kept] = ids[at], own
                kept += 1
        norm += self.norm_of(weights, kept)
        divisor = (1 - self.slope) * self.pivot + self.slope * norm
        divisor = divisor if divisor else 1
        size, kept = kept, 0
        for at in range(size):
            new_ids[kept], weights[kept] = new_ids[at], weights[at] / divisor
            kept += fabs(weights[kept]) > self.least
        return kept

    cdef inline double summarise(self, const double* counts, Py_ssize_t size) noexcept nogil:
        """What the local weight needs to know of the whole document."""
        cdef double total = 0, largest = 0
        cdef Py_ssize_t at
        if self.local not in (SHARE, MEAN_LOG2, AUGMENTED, SATURATED):
            return 0
        for at in range(size):
            total, largest = total + counts[at], max(largest, counts[at])
        if self.local == MEAN_LOG2:
            return 1 + log2(total / size)
        if self.local == SATURATED:
            return self.rest + self.per_token * total
        return largest if self.local == AUGMENTED else total

    cdef inline double local_weight(self, double count, double summary) noexcept nogil:
        if self.local == COUNT:
            return count
        elif self.local == BINARY:
            return 1
        elif self.local == SHARE:
            return count / summary
        elif self.local == AUGMENTED:
            return 0.5 + 0.5 * count / summary
        elif self.local == SATURATED:
            return self.gain * count / (count + summary)
        elif self.local == LOG_OF_NEXT:
            return log(1 + count)
        elif self.local == LOG:
            return 1 + log(count)
        elif self.local == LOG2:
            return 1 + log2(count)
        elif self.local == DOUBLE_LOG2:
            return 1 + log2(1 + log2(count))
        return (1 + log2(count)) / summary

    cdef inline double norm_of(self, const double* weights, Py_ssize_t size) noexcept nogil:
        cdef double total = 0
        cdef Py_ssize_t at
        if self.norm == L2:
            for at in range(size):
                total += weights[at] * weights[at]
            return sqrt(total)
        if self.norm == L1:
            for at in range(size):
                total += fabs(weights[at])
            return total
        return size if self.norm == UNIQUE else self.norm == NONE
