"""Rows under product quantisation: each part of a row is one of 256 centroids, named by a byte."""

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memcpy

from fastsem._native.common.arrays cimport address_of
from fastsem._native.common.kernels cimport FS_CENTROIDS


cdef struct Codes:
    const uint8_t* codes
    const float* centroids     # by part, then by code. The last part may be shorter
    const uint8_t* norm_codes  # NULL if the rows were not scaled to length 1
    const float* norms
    Py_ssize_t count, dim, parts, part_size


cdef inline Codes as_codes(matrix) except *:
    """`matrix` is a vectors.quantized.QuantizedMatrix, which vouches for all sizes."""
    cdef Codes codes = Codes(<uint8_t*>address_of(matrix.codes),
                             <float*>address_of(matrix.centroids), NULL, NULL, matrix.shape[0],
                             matrix.shape[1], matrix.codes.shape[1], matrix.part_size)
    if matrix.norms is not None:
        codes.norm_codes = <uint8_t*>address_of(matrix.norm_codes)
        codes.norms = <float*>address_of(matrix.norms)
    return codes


cdef inline float norm_of(const Codes* self, int64_t row) noexcept nogil:
    return self.norms[self.norm_codes[row]] if self.norms else 1


cdef inline void copy_parts(float* out, const float* centroids, const uint8_t* codes,
                            Py_ssize_t parts, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t part
    for part in range(parts):
        memcpy(out + part * size, centroids + (part * FS_CENTROIDS + codes[part]) * size, 4 * size)


cdef inline void decode_row(const Codes* self, int64_t row, float* out) noexcept nogil:
    """Without its norm."""
    cdef const uint8_t* codes = self.codes + row * self.parts
    cdef Py_ssize_t size = self.part_size, whole = self.parts - (self.parts * size > self.dim)
    if size == 2:  # a constant size makes each copy one move
        copy_parts(out, self.centroids, codes, whole, 2)
    elif size == 4:
        copy_parts(out, self.centroids, codes, whole, 4)
    else:
        copy_parts(out, self.centroids, codes, whole, size)
    if whole < self.parts:
        copy_parts(out + whole * size, self.centroids + whole * size * FS_CENTROIDS, codes + whole,
                   1, self.dim - whole * size)
