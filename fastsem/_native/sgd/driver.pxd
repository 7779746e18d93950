"""The training loop of every model: at each position, some inputs predict its word.

A span is walked at FS_GROUP places at once. The positions of one round share their negatives and
their window's radius. Neighbours cannot do that without loss, as they have the same context words.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t
from libcpp.atomic cimport atomic

from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.common.kernels cimport FS_GROUP, FS_INPUTS
from fastsem._native.sgd.inputs cimport (
    add_context,
    ask_for_input,
    compose,
    find_rows,
    learn,
    start_pool,
)
from fastsem._native.sgd.outputs cimport (
    Inputs,
    Target,
    ask_for_outputs,
    flush,
    predict,
    predict_group,
    target_at,
)
from fastsem._native.sgd.positions cimport Lane, train_runs
from fastsem._native.sgd.replica cimport locate
from fastsem._native.sgd.staleness cimport Lengths, add_sample, steps_within
from fastsem._native.sgd.subwords cimport hand_back
from fastsem._native.sgd.worker cimport EACH, NONE, Pool, Worker


cdef enum:
    AHEAD = 2     # rounds between asking for a row and using it
    SAMPLED = 16  # one round in so many has the lengths of its vectors measured
    TAUGHT = 4    # and one run in so many moves the position weights, by that many steps


cdef inline void predict_from_each(Worker* self, const Pool* pool) noexcept nogil:
    cdef bint locked = self.plan.word_locks.values != NULL and not (
        self.plan.gram_starts or self.plan.has_rates
    )
    cdef float fitting = steps_within(self.plan.block_reach, self.rate, self.input_lengths)
    cdef Py_ssize_t most = max(<int>fitting, 1) if fitting < FS_INPUTS else FS_INPUTS
    cdef Py_ssize_t at = 0, i
    cdef Inputs inputs
    while at < pool.count:
        inputs.rows, inputs.count = pool.rows + at, min(pool.count - at, most)
        inputs.gradients = &self.gradients[0] if locked else inputs.rows
        inputs.gains = pool.gains + at if self.plan.has_rates else NULL
        predict(self, inputs, target_at(self, pool.centre), True)
        flush(self, inputs.count)
        for i in range(inputs.count if locked and self.rate else 0):
            self.plan.kernels.scatter_add(self.gradients[i], pool.rows + at + i,
                                          pool.gains + at + i, 1, 1, self.plan.dim)
        at += inputs.count


cdef inline void predict_from_pools(Worker* self, int count) noexcept nogil:
    """Rows are asked for a few at a time, between the kernels: a burst would stall the core."""
    cdef Target targets[FS_GROUP]
    cdef int k
    for k in range(FS_GROUP - 1, -1, -1):  # the last to learn are the likeliest to be in the cache
        targets[k] = target_at(self, self.pools[min(k, count - 1)].centre)
        if k < count:
            compose(self, &self.pools[k], self.hidden[k])
            ask_for_input(self, self.pools[k].centre + AHEAD)
    predict_group(self, self.hidden, self.gradients, targets, count)
    for k in range(count):
        ask_for_outputs(self, self.pools[k].centre + AHEAD)
        if self.rate:
            learn(self, &self.pools[k], self.gradients[k])


cdef inline void train_round(Worker* self, Py_ssize_t first, Py_ssize_t stride,
                             Py_ssize_t radius) noexcept nogil:
    cdef bint pooled = self.plan.composition != NONE and self.plan.composition != EACH
    cdef Py_ssize_t centre = first, tag = 0
    cdef int count = 0
    while centre < self.span.last:
        if self.plan.composition != NONE:
            start_pool(self, &self.pools[count], centre, 0, INT32_MAX if pooled else 0)
            add_context(self, &self.pools[count], radius)
        if self.plan.composition == EACH:
            ask_for_input(self, centre + AHEAD)
            ask_for_outputs(self, centre + AHEAD)
            predict_from_each(self, &self.pools[count])
        centre, count = centre + stride, count + 1
    if pooled:
        predict_from_pools(self, count)
        return
    while self.tags.starts:  # Doc2Vec's DBOW: each tag predicts by itself
        centre, count = first, 0
        while centre < self.span.last:
            start_pool(self, &self.pools[count], centre, tag, 1)
            centre, count = centre + stride, count + self.pools[count].count
        if not count:
            break
        predict_from_pools(self, count)
        tag += 1


cdef inline void sample_length(Worker* self, Lengths* lengths, const float* row) noexcept nogil:
    cdef float square, _
    self.plan.kernels.dots_and_norms(&_, &square, row, 1, row, self.plan.output_dim)
    add_sample(lengths, square)


cdef inline const float* product(Worker* self, const float* a, const float* b) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(self.plan.dim):
        self.spare_row[at] = a[at] * b[at]
    return self.spare_row


cdef inline void sample_output(Worker* self, float* row, uint32_t draw) noexcept nogil:
    """An input meets it through the weights of some position, and they meet their product."""
    cdef float* weights
    if not self.plan.position_rate:
        sample_length(self, &self.output_lengths, row)
        return
    weights = locate(&self.positions, draw % (2 * self.plan.window), 0)
    sample_length(self, &self.output_lengths, product(self, row, weights))
    sample_length(self, &self.position_lengths, product(self, row, self.hidden[0]))


cdef inline void sample_lengths(Worker* self, Py_ssize_t centre, uint32_t draw) noexcept nogil:
    """Of an input and an output at `centre`, the first position of the round just trained."""
    cdef int32_t word = self.span.words[centre], node
    cdef int64_t start, end
    sample_length(self, &self.input_lengths,
                  self.rows[centre] if self.plan.composition == EACH else self.hidden[0])
    if self.targets.shared:
        sample_output(self, locate(&self.targets, word, 0), draw)
    if self.plan.path_starts:
        start, end = self.plan.path_starts[word], self.plan.path_starts[word + 1]
        if start < end:
            node = self.plan.path_steps[start + below(draw, end - start)] >> 1
            sample_output(self, locate(&self.nodes, node, 0), draw)


cdef inline Py_ssize_t radius_for(Worker* self, Py_ssize_t turn) noexcept nogil:
    if not self.plan.shrink_windows:
        return self.plan.window
    return self.plan.window - below(random_at(self.seed, turn), self.plan.window)


cdef inline void train_lanes(Worker* self, Py_ssize_t length,
                             atomic[bint]* stopping) noexcept nogil:
    """With position weights. They are used so often that a sample of the steps teaches them."""
    cdef Lane lanes[FS_GROUP]
    cdef Py_ssize_t turn = 0, centre, k
    cdef bint goes_on = length > 0
    cdef float rate
    for k in range(FS_GROUP):
        lanes[k].centre = self.span.first + k * length
        lanes[k].stop = min(lanes[k].centre + length, self.span.last)
    while goes_on and not stopping.load():
        centre = lanes[0].centre
        rate = TAUGHT * self.plan.position_rate if (self.seed + turn) % TAUGHT == 0 else 0
        goes_on = train_runs(self, lanes, radius_for(self, turn), rate)
        if turn % (SAMPLED // TAUGHT) == 0 and lanes[0].run:
            sample_lengths(self, centre, random_at(self.seed, turn) >> 32)
        turn += 1


cdef inline void train_span(Worker* self, atomic[bint]* stopping) noexcept nogil:
    cdef Py_ssize_t rounds = (self.span.last - self.span.first + FS_GROUP - 1) // FS_GROUP, turn
    find_rows(self)
    if self.plan.position_rate:
        train_lanes(self, rounds, stopping)
    for turn in range(0 if self.plan.position_rate else rounds):
        if stopping.load():
            break
        train_round(self, self.span.first + turn, rounds, radius_for(self, turn))
        if turn % SAMPLED == 0 and not self.plan.frozen:
            sample_lengths(self, self.span.first + turn, random_at(self.seed, turn) >> 32)
    hand_back(self)
