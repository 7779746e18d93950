from libc.stdint cimport int64_t
from libcpp.atomic cimport atomic


cdef class Control:
    cdef atomic[bint] stopping
    cdef char[128] padding  # workers read `stopping` constantly: keep it off the line they write
    cdef atomic[int64_t] claimed
