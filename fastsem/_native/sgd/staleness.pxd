"""The one rule for steps that are taken on stale values of a row.

Threads' copies of a row miss each other's steps. So do the words of a span that share an n-gram,
and the words of a window that predict the same outputs. All pull the row towards the same place,
and their sum overshoots it if there are too many. One step changes the row's dot products by about
the learning rate times the squared length of the vectors on the other side. Both are known, so the
steps that may be missed follow from how far a dot product may move unseen: its reach.

A row with a rate of its own moves that much further at each use, so it may miss that many fewer,
and its rate is capped where one step alone would go beyond the reach. Position weights stand
between an input and the outputs, so the other side's lengths are measured through them.
"""


cdef struct Lengths:
    # Of the vectors on one side of recent dot products.
    float mean_square
    int samples


cdef inline void add_sample(Lengths* self, float square) noexcept nogil:
    self.samples = min(self.samples + 1, 16)  # older ones fade
    self.mean_square += (square - self.mean_square) / self.samples


cdef inline float steps_within(float reach, float rate, Lengths other_side) noexcept nogil:
    return reach / (rate * other_side.mean_square + <float>1e-30)


cdef inline float highest_gain(float reach, float rate, Lengths other_side) noexcept nogil:
    """The most that a row's own rate may be. No row is hurried until the lengths are known."""
    return max(steps_within(reach, rate, other_side), <float>1) if other_side.samples else 1


cdef inline float rate_of(const float* rates, Py_ssize_t row) noexcept nogil:
    return rates[row] if rates else 1


cdef inline float share_of_step(float uses, float all_uses, float allowance) noexcept nogil:
    """The factor for a step that took `uses` of the row, while the rest of `all_uses` moved it too.

    A step may miss as many uses as it had itself, or the `allowance` if that is more. Beyond that
    it shrinks in proportion, so that any number of steps together move the row about as far as one.
    """
    cdef float missed = all_uses - uses, allowed = max(uses, allowance)
    return allowed / missed if missed > allowed else 1
