"""CBOW with position weights (Mnih and Kavukcuoglu 2013; Mikolov et al. 2018): each context word's
row is multiplied, element by element, by the weights of its offset from the centre.

Each of the span's FS_GROUP lanes takes a run of consecutive positions at once, so that the kernels
touch a row once for several uses. A run's positions miss each other's steps on their context.
"""

from libc.string cimport memset

from fastsem._native.common.kernels cimport FS_GROUP, FS_RUN
from fastsem._native.sgd.inputs cimport ask_for_input
from fastsem._native.sgd.outputs cimport Target, ask_for_outputs, predict_group, target_at
from fastsem._native.sgd.replica cimport locate
from fastsem._native.sgd.span cimport Sentence
from fastsem._native.sgd.staleness cimport steps_within
from fastsem._native.sgd.worker cimport MEAN, Pool, Worker


cdef struct Lane:
    Py_ssize_t centre, stop  # the positions that are left
    Py_ssize_t run           # how many of them are being trained
    float shares[FS_RUN]     # for each, one over the size of its context


cdef inline void lay_taps(Worker* self, Py_ssize_t radius) noexcept nogil:
    """The weights by offset, with zeros at the centre and for FS_RUN - 1 places at each end."""
    cdef Py_ssize_t at, offset
    for at in range(2 * (radius + FS_RUN) - 1):
        offset = at - (radius + FS_RUN - 1)
        if offset and -radius <= offset <= radius:
            offset += self.plan.window - (offset > 0)
            self.taps.rows[at], self.taps.gains[at] = locate(&self.positions, offset, 0), 1
        else:
            self.taps.rows[at], self.taps.gains[at] = self.zero_row, 0


cdef inline void start_run(Worker* self, Lane* lane, Pool* pool, Py_ssize_t longest,
                           Py_ssize_t radius) noexcept nogil:
    """A run keeps to one sentence, beyond whose ends the pool has zeros."""
    cdef Sentence sentence = self.span.sentences[lane.centre]
    cdef Py_ssize_t first = lane.centre - radius, at, left, right
    cdef float** rows = pool.rows
    cdef float* gains = pool.gains
    lane.run = min(longest, min(lane.stop, sentence.end) - lane.centre)
    pool.count = 2 * radius + FS_RUN
    for at in range(first, first + pool.count):
        if sentence.start <= at < sentence.end:
            rows[at - first], gains[at - first] = self.rows[at], self.gains[at]
        else:
            rows[at - first], gains[at - first] = self.zero_row, 0
    for at in range(FS_RUN):
        left, right = max(sentence.start, first + at), lane.centre + at + radius + 1
        lane.shares[at] = <float>1 / max(min(sentence.end, right) - left - 1, 1)


cdef inline void compose_run(Worker* self, const Lane* lane, const Pool* pool, float** hidden,
                             Py_ssize_t radius) noexcept nogil:
    cdef float scales[FS_RUN]
    cdef int at
    for at in range(FS_RUN):
        scales[at] = lane.shares[at] if self.plan.composition == MEAN else 1
    self.plan.kernels.convolve(hidden, scales, self.taps.rows + FS_RUN - 1, 2 * radius + 1,
                               pool.rows, self.plan.dim)


cdef inline void predict_runs(Worker* self, const Lane* lanes) noexcept nogil:
    """Groups go across the lanes, since neighbours should not share their negatives."""
    cdef float* hidden[FS_GROUP]
    cdef float* gradients[FS_GROUP]
    cdef Target targets[FS_GROUP]
    cdef int count = 0, at, k
    for at in range(FS_RUN):
        for k in range(FS_GROUP):
            if at < lanes[k].run:
                hidden[count] = self.hidden[k * FS_RUN + at]
                gradients[count] = self.gradients[k * FS_RUN + at]
                targets[count] = target_at(self, lanes[k].centre + at)
                ask_for_outputs(self, lanes[k].centre + lanes[k].run + at)
                count += 1
            if count == FS_GROUP:
                predict_group(self, hidden, gradients, targets, count)
                count = 0
    if count:
        for k in range(count, FS_GROUP):
            hidden[k], gradients[k], targets[k] = hidden[0], gradients[0], targets[0]
        predict_group(self, hidden, gradients, targets, count)


cdef inline void learn_run(Worker* self, const Lane* lane, const Pool* pool, float** gradients,
                           Py_ssize_t radius, float position_rate) noexcept nogil:
    """As in word2vec, a mean's rows each take its whole gradient, and a sum's rows share it."""
    cdef float* backwards[FS_RUN]
    cdef float scales[FS_RUN]
    cdef int at
    if position_rate:
        for at in range(FS_RUN):
            scales[at] = position_rate * lane.shares[at]
        self.plan.kernels.add_correlation(self.taps.rows + FS_RUN - 1, self.taps.gains + FS_RUN - 1,
                                          2 * radius + 1, gradients, scales, pool.rows,
                                          self.plan.dim)
    for at in range(FS_RUN):
        backwards[FS_RUN - 1 - at] = gradients[at]
        scales[FS_RUN - 1 - at] = 1 if self.plan.composition == MEAN else lane.shares[at]
    self.plan.kernels.add_correlation(pool.rows, pool.gains, pool.count, backwards, scales,
                                      self.taps.rows, self.plan.dim)
    for at in range(lane.run):
        memset(gradients[at], 0, self.plan.dim * sizeof(float))


cdef inline bint train_runs(Worker* self, Lane* lanes, Py_ssize_t radius,
                            float position_rate) noexcept nogil:
    """Move each lane on by a run. Returns whether any has positions left."""
    cdef float fitting = steps_within(self.plan.run_reach, self.rate, self.output_lengths)
    cdef Py_ssize_t longest = max(<int>fitting, 1) if fitting < FS_RUN else FS_RUN, at
    cdef bint goes_on = False
    cdef int k
    lay_taps(self, radius)
    for k in range(FS_GROUP - 1, -1, -1):
        lanes[k].run = 0
        if lanes[k].centre < lanes[k].stop:
            start_run(self, &lanes[k], &self.pools[k], longest, radius)
            compose_run(self, &lanes[k], &self.pools[k], self.hidden + k * FS_RUN, radius)
    predict_runs(self, lanes)
    for k in range(FS_GROUP):
        if lanes[k].run and self.rate:
            learn_run(self, &lanes[k], &self.pools[k], self.gradients + k * FS_RUN, radius,
                      position_rate)
        lanes[k].centre += lanes[k].run
        for at in range(FS_RUN - lanes[k].run, FS_RUN):
            ask_for_input(self, lanes[k].centre + at)
        goes_on |= lanes[k].centre < lanes[k].stop
    return goes_on
