from libc.stdint cimport uint8_t
from libc.string cimport memcpy


cdef inline object to_array(const void* data, size_t count, dtype):
    """A copy, as a NumPy array."""
    from numpy import empty
    array = empty(count, dtype)
    cdef uint8_t[::1] raw = array.view("u1")
    if count:
        memcpy(&raw[0], data, raw.shape[0])
    return array


cdef inline void* address_of(array) except NULL:
    """Of a NumPy array, which the caller must keep. It may be empty, read-only or unaligned."""
    if not array.flags.c_contiguous:
        raise TypeError("expected a contiguous array")
    return <void*><size_t>array.ctypes.data
