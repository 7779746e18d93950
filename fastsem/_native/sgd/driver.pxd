"""The training loop of every model: at each position, some inputs predict its word.

A span is walked at FS_GROUP places at once. The positions of one round share their negatives and
their window's radius. Neighbours cannot do that without loss, as they have the same context words.
"""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t
from libcpp.atomic cimport atomic

from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.sgd.inputs cimport add_context, compose, find_rows, learn, start_pool
from fastsem._native.common.kernels cimport FS_GROUP, FS_INPUTS, FS_PREFETCH_READ, fs_prefetch
from fastsem._native.sgd.noise cimport next_negatives
from fastsem._native.sgd.outputs cimport Inputs, Target, flush, negative_sampling_group, predict
from fastsem._native.sgd.replica cimport ask_for, locate
from fastsem._native.sgd.staleness cimport Lengths, add_sample, steps_within
from fastsem._native.sgd.subwords cimport hand_back
from fastsem._native.sgd.worker cimport EACH, NONE, Pool, Worker


cdef enum:
    AHEAD = 2        # rounds between asking for a row and using it
    WARM_NODES = 10  # levels of the tree that are in the cache anyway
    SAMPLED = 16     # one round in so many has the lengths of its vectors measured


cdef inline void look_ahead(Worker* self, Py_ssize_t centre) noexcept nogil:
    cdef Py_ssize_t last = self.span.size - 1, ahead = min(centre + AHEAD, last)
    cdef int32_t word = self.span.words[ahead]
    cdef int64_t at
    if self.plan.composition != NONE:
        fs_prefetch(self.rows[min(ahead + self.plan.window, last)], self.plan.dim,
                    not self.plan.frozen)
    if self.noise.count:
        fs_prefetch(self.target_rows[ahead], self.plan.output_dim, not self.plan.frozen)
    if self.plan.path_starts:  # each of these finds what the one before asked for a round ago
        FS_PREFETCH_READ(&self.plan.path_starts[self.span.words[min(ahead + 2, last)]])
        at = self.plan.path_starts[self.span.words[min(ahead + 1, last)]]
        FS_PREFETCH_READ(&self.plan.path_steps[at])
        FS_PREFETCH_READ(&self.plan.path_steps[at + 16])
        for at in range(self.plan.path_starts[word] + WARM_NODES, self.plan.path_starts[word + 1]):
            ask_for(&self.nodes, self.plan.path_steps[at] >> 1, not self.plan.frozen)


cdef inline Target target_at(Worker* self, Py_ssize_t centre) noexcept nogil:
    return Target(self.span.words[centre], self.target_rows[centre])


cdef inline void predict_from_each(Worker* self, const Pool* pool) noexcept nogil:
    cdef bint locked = self.plan.word_locks.values != NULL and self.plan.gram_starts == NULL
    cdef float fitting = steps_within(self.plan.block_reach, self.rate, self.input_lengths)
    cdef Py_ssize_t most = max(<int>fitting, 1) if fitting < FS_INPUTS else FS_INPUTS
    cdef Py_ssize_t at = 0, i
    cdef Inputs inputs
    while at < pool.count:
        inputs.rows, inputs.count = pool.rows + at, min(pool.count - at, most)
        inputs.gradients = &self.gradients[0] if locked else inputs.rows
        predict(self, inputs, target_at(self, pool.centre), True)
        flush(self, inputs.count)
        for i in range(inputs.count if locked and self.rate else 0):
            self.plan.kernels.scatter_add(self.gradients[i], pool.rows + at + i,
                                          pool.gains + at + i, 1, 1, self.plan.dim)
        at += inputs.count


cdef inline void predict_from_pools(Worker* self, int count) noexcept nogil:
    cdef bint grouped = self.noise.count and not self.plan.frozen
    cdef float* target_rows[FS_GROUP]
    cdef Target target
    cdef int k, _
    for k in range(count):
        compose(self, &self.pools[k], self.hidden[k])
        target = target_at(self, self.pools[k].centre)
        target_rows[k] = target.row
        predict(self, Inputs(&self.hidden[k], &self.gradients[k], 1), target, not grouped)
    if self.block_count:
        flush(self, 1)
    if grouped:
        for _ in range(FS_GROUP):
            next_negatives(&self.noise, &self.targets)
        negative_sampling_group(self, target_rows, count)
    for k in range(count if self.rate else 0):
        learn(self, &self.pools[k], self.gradients[k])


cdef inline void train_round(Worker* self, Py_ssize_t first, Py_ssize_t stride,
                             Py_ssize_t radius) noexcept nogil:
    cdef bint pooled = self.plan.composition != NONE and self.plan.composition != EACH
    cdef Py_ssize_t centre = first, tag = 0
    cdef int count = 0
    while centre < self.span.last:
        look_ahead(self, centre)
        if self.plan.composition != NONE:
            start_pool(self, &self.pools[count], centre, 0, INT32_MAX if pooled else 0)
            add_context(self, &self.pools[count], radius)
        if self.plan.composition == EACH:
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


cdef inline void sample_lengths(Worker* self, Py_ssize_t centre, uint32_t draw) noexcept nogil:
    """Of an input and an output at `centre`, the first position of the round just trained."""
    cdef int32_t word = self.span.words[centre], node
    cdef int64_t start, end
    sample_length(self, &self.input_lengths,
                  self.rows[centre] if self.plan.composition == EACH else self.hidden[0])
    if self.targets.shared:
        sample_length(self, &self.output_lengths, locate(&self.targets, word, 0))
    if self.plan.path_starts:
        start, end = self.plan.path_starts[word], self.plan.path_starts[word + 1]
        if start < end:
            node = self.plan.path_steps[start + below(draw, end - start)] >> 1
            sample_length(self, &self.output_lengths, locate(&self.nodes, node, 0))


cdef inline void train_span(Worker* self, atomic[bint]* stopping) noexcept nogil:
    cdef Py_ssize_t rounds = (self.span.last - self.span.first + FS_GROUP - 1) // FS_GROUP
    cdef Py_ssize_t turn, radius
    find_rows(self)
    for turn in range(rounds):
        if stopping.load():
            break
        radius = self.plan.window
        if self.plan.shrink_windows:
            radius -= below(random_at(self.seed, turn), radius)
        train_round(self, self.span.first + turn, rounds, radius)
        if turn % SAMPLED == 0 and not self.plan.frozen:
            sample_lengths(self, self.span.first + turn, random_at(self.seed, turn) >> 32)
    hand_back(self)
