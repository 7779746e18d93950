"""Rows of numbers as text."""

from libcpp.vector cimport vector


cdef extern from "<charconv>" namespace "std" nogil:
    struct to_chars_result:
        char* ptr

    to_chars_result to_chars(char* first, char* last, float value)


cdef enum:
    WIDEST = 16  # a separator and "-1.23456789e-10"


def format_rows(const float[:, ::1] matrix):
    """Each row as b" 1.5 -2\\n", with the fewest digits that read back as the same float32."""
    cdef vector[char] line = vector[char](matrix.shape[1] * WIDEST + 1)
    cdef Py_ssize_t row, column
    cdef char* end
    lines = []
    for row in range(matrix.shape[0]):
        end = line.data()
        for column in range(matrix.shape[1]):
            end[0] = b" "
            end = to_chars(end + 1, end + WIDEST, matrix[row, column]).ptr
        end[0] = b"\n"
        lines.append(line.data()[:end + 1 - line.data()])
    return lines
