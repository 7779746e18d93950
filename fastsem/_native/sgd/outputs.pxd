"""What inputs are asked to predict: a target among negatives or all, or its Huffman path."""

from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t, uint32_t

from fastsem._native.common.kernels cimport (
    FS_BLOCKS,
    FS_GROUP,
    FS_OUTPUTS,
    FS_PREFETCH_READ,
    fs_block,
    fs_group,
    fs_prefetch,
)
from fastsem._native.sgd.noise cimport negative, next_negatives, rate_of_negative
from fastsem._native.sgd.replica cimport Replica, ask_for, either, locate, slot_of
from fastsem._native.sgd.worker cimport Worker, highest_output_gain


cdef struct Inputs:
    float** rows
    float** gradients
    int count
    const float* gains  # of their steps, if rows have rates of their own; otherwise NULL


cdef struct Target:
    int32_t number
    float* row  # needed only for negative sampling


cdef struct Matrix:
    float* rows
    Py_ssize_t dim


cdef enum:
    WARM_NODES = 10  # levels of the tree that are in the cache anyway


cdef inline Target target_at(Worker* self, Py_ssize_t centre) noexcept nogil:
    return Target(self.span.words[centre], self.target_rows[centre])


cdef inline void ask_for_outputs(Worker* self, Py_ssize_t centre) noexcept nogil:
    """Those that a position of the span will need."""
    cdef Py_ssize_t last = self.span.size - 1, ahead = min(centre, last)
    cdef int32_t word = self.span.words[ahead]
    cdef int64_t at
    if self.noise.count:
        fs_prefetch(self.target_rows[ahead], self.plan.output_dim, not self.plan.frozen)
    if self.plan.path_starts:  # each of these finds what the one before asked for a round ago
        FS_PREFETCH_READ(&self.plan.path_starts[self.span.words[min(ahead + 2, last)]])
        at = self.plan.path_starts[self.span.words[min(ahead + 1, last)]]
        FS_PREFETCH_READ(&self.plan.path_steps[at])
        FS_PREFETCH_READ(&self.plan.path_steps[at + 16])
        for at in range(self.plan.path_starts[word] + WARM_NODES, self.plan.path_starts[word + 1]):
            ask_for(&self.nodes, self.plan.path_steps[at] >> 1, not self.plan.frozen)


cdef inline void flush(Worker* self, int inputs) noexcept nogil:
    """Update the waiting blocks, which all have so many inputs."""
    cdef Py_ssize_t dim = self.plan.output_dim
    if self.plan.frozen:
        self.plan.kernels.update_frozen(self.blocks, self.block_count, dim, self.rate, &self.loss)
    else:
        self.plan.kernels.update(self.blocks, self.block_count, inputs, dim, self.rate, &self.loss)
    self.block_count = 0


cdef inline fs_block* new_block(Worker* self, Inputs inputs) noexcept nogil:
    if self.block_count == FS_BLOCKS:
        flush(self, inputs.count)
    cdef fs_block* block = &self.blocks[self.block_count]
    block.inputs, block.gradients = inputs.rows, inputs.gradients
    block.input_gains, block.bias = inputs.gains, 0
    self.block_count += 1
    return block


cdef inline void hierarchical_softmax(Worker* self, Inputs inputs, int32_t target) noexcept nogil:
    cdef fs_block* block
    cdef int64_t at = self.plan.path_starts[target], end = self.plan.path_starts[target + 1]
    cdef const int32_t* steps = self.plan.path_steps
    cdef Replica nodes = self.nodes  # a local copy stays in registers
    cdef int32_t step, j
    cdef bint used
    cdef float highest = highest_output_gain(self, inputs.count) if inputs.gains else 1
    self.decisions += inputs.count * (end - at)
    while at < end:
        block = new_block(self, inputs)
        for j in range(FS_OUTPUTS):  # without branches, as paths have any length
            step, used = steps[min(at + j, end - 1)], at + j < end
            nodes.uses[slot_of(&nodes, step >> 1)] += used
            block.outputs[j] = either(used, locate(&nodes, step >> 1, used), self.idle_rows[j])
            block.signs[j] = used * (1 - 2 * (step & 1))
        for j in range(FS_OUTPUTS if inputs.gains else 0):
            block.output_gains[j] = min(nodes.rates[steps[min(at + j, end - 1)] >> 1], highest)
        at += FS_OUTPUTS


cdef inline void negative_sampling(Worker* self, Inputs inputs, Target target) noexcept nogil:
    """Negative sampling for inputs with one target. A negative that is the target sits out."""
    cdef fs_block* block
    cdef int first = -1, j
    cdef float highest = highest_output_gain(self, inputs.count) if inputs.gains else 1, own
    self.decisions += inputs.count * (self.noise.count + 1)
    while first < self.noise.count:
        block = new_block(self, inputs)
        for j in range(FS_OUTPUTS):
            if first + j < 0:
                block.outputs[j], block.signs[j] = target.row, 1
            elif first + j < self.noise.count:
                block.outputs[j] = negative(&self.noise, first + j)
                block.signs[j] = -<int>(block.outputs[j] != target.row)
            else:
                block.outputs[j], block.signs[j] = self.idle_rows[j], 0
        for j in range(FS_OUTPUTS if inputs.gains else 0):
            own = (self.targets.rates[target.number] if first + j < 0
                   else rate_of_negative(&self.noise, first + j))
            block.output_gains[j] = min(own, highest)
        block.bias = self.plan.bias
        first += FS_OUTPUTS


cdef inline void negative_sampling_group(Worker* self, const Target* targets,
                                         int count) noexcept nogil:
    """The same, for the group's first `count` inputs, each with a target of its own."""
    cdef fs_group* group = &self.group
    cdef int first = 0, i, j
    cdef bint used, is_usual
    cdef float* row
    cdef float own_gains[FS_GROUP]
    cdef float highest = highest_output_gain(self, 1) if self.plan.has_rates else 1
    group.own_gains = &own_gains[0] if self.plan.has_rates else NULL
    group.block.bias = self.plan.bias
    self.decisions += count * (self.noise.count + 1)
    while first < self.noise.count:
        is_usual = first == 0 and count == FS_GROUP and self.noise.count >= FS_OUTPUTS - 1
        for i in range(FS_GROUP):
            group.own[i] = targets[i].row if first == 0 and i < count else self.idle_rows[0]
        for j in range(1, FS_OUTPUTS):
            used, row = first + j <= self.noise.count, negative(&self.noise, first + j - 1)
            group.block.outputs[j] = row if used else self.idle_rows[j]
            for i in range(FS_GROUP):
                is_usual &= group.block.outputs[j] != targets[i].row
        if not (is_usual and self.has_usual_signs):
            set_signs(self, targets, count, first)
        self.has_usual_signs = is_usual
        for i in range(FS_GROUP if self.plan.has_rates else 0):
            own_gains[i] = min(self.targets.rates[targets[i].number], highest)
        for j in range(1, FS_OUTPUTS if self.plan.has_rates else 0):
            group.block.output_gains[j] = min(rate_of_negative(&self.noise, first + j - 1), highest)
        self.plan.kernels.update_group(group, self.plan.output_dim, self.rate, &self.loss)
        first += FS_OUTPUTS - 1


cdef inline void set_signs(Worker* self, const Target* targets, int count,
                           int first) noexcept nogil:
    """For the group's negatives from the `first` on."""
    cdef int i, j
    cdef bint used
    for i in range(FS_GROUP):
        self.group.signs[i][0] = first == 0 and i < count
        for j in range(1, FS_OUTPUTS):
            used = (first + j <= self.noise.count) & (i < count)
            self.group.signs[i][j] = -<int>(used & (self.group.block.outputs[j] != targets[i].row))


cdef inline Matrix score_all(Worker* self, const float* input) noexcept nogil:
    """Fill `scores`. The targets are this thread's copies, if it has any: it then has them all."""
    cdef Py_ssize_t count = self.plan.target_count, slot
    cdef Matrix targets = Matrix(self.targets.shared, self.plan.output_dim)
    cdef uint32_t* uses = self.targets.uses
    if self.targets.slot_count > 1:
        targets = Matrix(self.targets.copies + self.targets.stride, self.targets.stride)
        for slot in range(1, count + 1):
            uses[slot] += 1
    self.plan.kernels.dots_and_norms(self.scores, self.scores + count, targets.rows, count, input,
                                     targets.dim)
    return targets


cdef inline void full_softmax(Worker* self, float* input, float* gradient,
                              int32_t target) noexcept nogil:
    """The exact softmax. Targets take no step if together they have less than a millionth."""
    cdef Matrix targets = score_all(self, input)
    cdef Py_ssize_t count = self.plan.target_count, i
    cdef float* scores = self.scores
    cdef float rate = self.rate, coarse = 8.0 / count, own = scores[target]
    self.loss.total += self.plan.kernels.softmax(scores, count) - own
    self.decisions += log2(count)
    if rate:
        own = rate * (1 - scores[target])
        for i in range(count):  # this rounds the smallest to 0, with no branch
            scores[i] = -rate * (scores[i] + coarse - coarse)
        scores[target] = own
        self.plan.kernels.softmax_backward(input, gradient, targets.rows, scores, count,
                                           targets.dim, self.plan.frozen)


cdef inline void one_versus_all(Worker* self, float* input, float* gradient, const int32_t* wanted,
                                Py_ssize_t wanted_count) noexcept nogil:
    """A yes or no for each target. Those that are `wanted` must be distinct."""
    cdef Matrix targets = score_all(self, input)
    cdef Py_ssize_t count = self.plan.target_count, i
    for i in range(wanted_count):
        self.scores[wanted[i]] *= -1
    self.plan.kernels.logistic_errors(self.scores, count, self.rate, &self.loss)
    for i in range(wanted_count):
        self.scores[wanted[i]] *= -1
    self.plan.kernels.softmax_backward(input, gradient, targets.rows, self.scores, count,
                                       targets.dim, self.plan.frozen)
    self.decisions += count
    self.predictions += 1


cdef inline void predict(Worker* self, Inputs inputs, Target target,
                         bint with_negatives) noexcept nogil:
    """Have inputs predict a target, under each of the model's losses."""
    cdef int i
    if self.plan.path_starts:
        hierarchical_softmax(self, inputs, target.number)
    if self.noise.count and with_negatives:
        next_negatives(&self.noise, &self.targets)
        negative_sampling(self, inputs, target)
    for i in range(inputs.count if self.plan.softmax else 0):
        full_softmax(self, inputs.rows[i], inputs.gradients[i], target.number)
    self.predictions += inputs.count


cdef inline void predict_group(Worker* self, float** hidden, float** gradients,
                               const Target* targets, int count) noexcept nogil:
    """Have the first `count` of FS_GROUP vectors each predict its target."""
    cdef bint grouped = self.noise.count and not self.plan.frozen
    cdef float one = 1
    cdef const float* gains = &one if self.plan.has_rates else NULL
    cdef int k, _
    if self.plan.path_starts or not grouped:
        for k in range(count):
            predict(self, Inputs(&hidden[k], &gradients[k], 1, gains), targets[k], not grouped)
        flush(self, 1)
    else:
        self.predictions += count
    if grouped:
        for _ in range(FS_GROUP):
            next_negatives(&self.noise, &self.targets)
        self.group.block.inputs, self.group.block.gradients = hidden, gradients
        negative_sampling_group(self, targets, count)
