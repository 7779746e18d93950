"""The k best of a stream of scores. Among equals the lower row wins; NaN never does."""

from libc.stdint cimport int64_t


cdef struct Top:
    # A heap with the worst at its root, which starts out as k scores of minus infinity.
    float* scores
    int64_t* rows
    Py_ssize_t k


cdef inline bint is_worse(Top top, Py_ssize_t at, float score, int64_t row) noexcept nogil:
    return top.scores[at] < score or (top.scores[at] == score and top.rows[at] > row)


cdef inline void offer(Top top, float score, int64_t row) noexcept nogil:
    if is_worse(top, 0, score, row):
        replace_worst(top, score, row)


cdef inline void replace_worst(Top top, float score, int64_t row) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < top.k:
        if child + 1 < top.k:
            child += is_worse(top, child + 1, top.scores[child], top.rows[child])
        if not is_worse(top, child, score, row):
            break
        top.scores[at], top.rows[at] = top.scores[child], top.rows[child]
        at, child = child, 2 * child + 1
    top.scores[at], top.rows[at] = score, row


cdef inline void offer_all(Top top, const float* scores, Py_ssize_t count,
                           int64_t first_row) noexcept nogil:
    cdef Py_ssize_t at
    cdef float floor = top.scores[0]
    cdef int better = 0
    for at in range(count):  # vectorises, and usually finds nothing
        better |= scores[at] > floor
    for at in range(count if better else 0):
        offer(top, scores[at], first_row + at)


cdef inline void sort_top(Top top) noexcept nogil:
    """Best first. It is then no longer a heap."""
    cdef float score
    cdef int64_t row
    while top.k > 1:
        top.k -= 1
        score, row = top.scores[top.k], top.rows[top.k]
        top.scores[top.k], top.rows[top.k] = top.scores[0], top.rows[0]
        replace_worst(top, score, row)
