"""Adds up one sparse row at a time in a dense array, and reads it out in order of column."""

from libc.stdint cimport int32_t, uint64_t

from fastsem._native.common.bits cimport lowest_bit


cdef struct RowSum:
    double* sums      # by column; all zeros between rows
    int32_t* touched  # room for every column, and one more
    Py_ssize_t count
    uint64_t* marks   # a bit for each column,
    uint64_t* groups  # and one for each word of `marks`
    Py_ssize_t group_count


cdef inline void add(RowSum* self, int32_t column, double value) noexcept nogil:
    """`value` must be positive."""
    self.touched[self.count] = column
    self.count += self.sums[column] == 0
    self.sums[column] += value


cdef inline Py_ssize_t drain(RowSum* self, int32_t* columns, double* values,
                             double divisor) noexcept nogil:
    cdef Py_ssize_t at, group, word, column, size = 0
    cdef uint64_t words, bits
    for at in range(self.count):
        column = self.touched[at]
        self.marks[column >> 6] |= <uint64_t>1 << (column & 63)
        self.groups[column >> 12] |= <uint64_t>1 << (column >> 6 & 63)
    for group in range(self.group_count):
        words, self.groups[group] = self.groups[group], 0
        while words:
            word = 64 * group + lowest_bit(words)
            bits, self.marks[word] = self.marks[word], 0
            while bits:
                columns[size] = 64 * word + lowest_bit(bits)
                size += 1
                bits &= bits - 1
            words &= words - 1
    for at in range(size):
        values[at], self.sums[columns[at]] = self.sums[columns[at]] / divisor, 0
    self.count = 0
    return size
