from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.token_table cimport TokenTable


cdef class Encoder:
    cdef readonly list tokens  # by id
    cdef object vocabulary
    cdef TokenTable table
    cdef vector[int64_t] totals
    cdef vector[int32_t] ids   # the batch under way
    cdef vector[int64_t] ends

    cdef int32_t number(self, token) except -1
    cdef tuple take_batch(self)


cdef class SentenceEncoder(Encoder):
    cdef dict index

    cdef int add(self, sentence) except -1
    cdef int32_t identify(self, token) except -1


cdef inline int emit(Encoder encoder, int32_t id) except -1:
    encoder.totals[id] += 1
    encoder.ids.push_back(id)
    return 0


cpdef list as_list(sentence)
