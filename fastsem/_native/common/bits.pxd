from libc.stdint cimport uint64_t


cdef extern from "compiler.h":
    int lowest_bit "fs_lowest_bit"(uint64_t word) nogil
