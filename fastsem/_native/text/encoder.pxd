from libc.stdint cimport int32_t, int64_t
from libcpp.string cimport string
from libcpp.vector cimport vector

from fastsem._native.text.token_table cimport Spelling, TokenTable


cdef enum Form:  # in which the table holds tokens
    UTF8
    PYTHON
    SIGNED
    UNSIGNED


cdef class PackedTokens:
    cdef Form form
    cdef string spellings, widths
    cdef vector[size_t] starts  # by id, and one more

    cdef Spelling spelling(self, size_t id) noexcept


cdef class Encoder:
    cdef readonly list tokens  # by id; empty while they are packed
    cdef string widths         # of those that are
    cdef int64_t sentences  # in earlier batches
    cdef object vocabulary
    cdef TokenTable table
    cdef Form form
    cdef dict index  # None until it is needed
    cdef vector[int64_t] totals
    cdef vector[int32_t] ids   # the batch under way
    cdef vector[int64_t] ends

    cdef int expect(self, Form form) except -1
    cdef int32_t number(self, token) except -1
    cdef int32_t identify(self, token) except -1
    cdef int32_t new_id(self) except -1
    cdef int32_t learn(self, Spelling spelling) except -1
    cdef PackedTokens take_packed(self)
    cdef int add(self, sentence) except -1
    cdef int count(self, sentence, size_t start, size_t stop) except -1
    cpdef tuple take_batch(self)


cdef inline int emit(Encoder encoder, int32_t id) except -1:
    encoder.totals[id] += 1
    encoder.ids.push_back(id)
    return 0


cpdef bint is_missing(value) except -1
cpdef list as_list(sentence)
