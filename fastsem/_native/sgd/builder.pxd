from libc.stdint cimport uint32_t

from fastsem._native.sgd.worker cimport Locks, Plan, Worker
from fastsem._native.sgd.noise cimport Noise
from fastsem._native.sgd.replica cimport Replica


cdef class WorkerBuilder:
    cdef list arrays  # keeps alive everything that the workers point into
    cdef dict shared_counts

    cdef void* hold(self, array, dtype) except NULL
    cdef void* allocate(self, size_t size) except NULL
    cdef uint32_t* totals(self, key, Py_ssize_t count) except NULL
    cdef Locks locks(self, values) except *
    cdef Plan plan(self, network, bint frozen) except *
    cdef Worker* worker(self, Plan plan, network, layers, Py_ssize_t span_size) except NULL
    cdef int make_overlays(self, Worker* worker, network, layers, int thread) except -1
    cdef int make_pools(self, Worker* worker, Py_ssize_t most_tags) except -1
    cdef int make_composites(self, Worker* worker, Py_ssize_t words, subwords) except -1
    cdef Replica replica(self, layers, int which) except *
    cdef Noise noise(self, table, int negative, Plan plan) except *
