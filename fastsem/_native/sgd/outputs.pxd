"""What inputs are asked to predict: a target among negatives or all, or its Huffman path."""

from libc.math cimport log2
from libc.stdint cimport int32_t, int64_t, uint32_t

from fastsem._native.common.kernels cimport FS_BLOCKS, FS_GROUP, FS_OUTPUTS, fs_block, fs_group
from fastsem._native.sgd.noise cimport negative, next_negatives
from fastsem._native.sgd.replica cimport Replica, either, locate, slot_of
from fastsem._native.sgd.worker cimport Worker


cdef struct Inputs:
    float** rows
    float** gradients
    int count


cdef struct Target:
    int32_t number
    float* row  # needed only for negative sampling


cdef struct Matrix:
    float* rows
    Py_ssize_t dim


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
    self.block_count += 1
    return block


cdef inline void hierarchical_softmax(Worker* self, Inputs inputs, int32_t target) noexcept nogil:
    cdef fs_block* block
    cdef int64_t at = self.plan.path_starts[target], end = self.plan.path_starts[target + 1]
    cdef const int32_t* steps = self.plan.path_steps
    cdef Replica nodes = self.nodes  # a local copy stays in registers
    cdef int32_t step, j
    cdef bint used
    self.decisions += inputs.count * (end - at)
    while at < end:
        block = new_block(self, inputs)
        for j in range(FS_OUTPUTS):  # without branches, as paths have any length
            step, used = steps[min(at + j, end - 1)], at + j < end
            nodes.uses[slot_of(&nodes, step >> 1)] += used
            block.outputs[j] = either(used, locate(&nodes, step >> 1, used), self.idle_rows[j])
            block.signs[j] = used * (1 - 2 * (step & 1))
        at += FS_OUTPUTS


cdef inline void negative_sampling(Worker* self, Inputs inputs, float* target) noexcept nogil:
    """Negative sampling for inputs with one target. A negative that is the target sits out."""
    cdef fs_block* block
    cdef int first = -1, j
    self.decisions += inputs.count * (self.noise.count + 1)
    while first < self.noise.count:
        block = new_block(self, inputs)
        for j in range(FS_OUTPUTS):
            if first + j < 0:
                block.outputs[j], block.signs[j] = target, 1
            elif first + j < self.noise.count:
                block.outputs[j] = negative(&self.noise, first + j)
                block.signs[j] = -<int>(block.outputs[j] != target)
            else:
                block.outputs[j], block.signs[j] = self.idle_rows[j], 0
        first += FS_OUTPUTS


cdef inline void negative_sampling_group(Worker* self, float** targets, int count) noexcept nogil:
    """The same, for the first `count` hidden vectors, each with a target of its own."""
    cdef fs_group* group = &self.group
    cdef int first = 0, i, j
    cdef bint used
    cdef float* row
    group.block.inputs, group.block.gradients = self.hidden, self.gradients
    self.decisions += count * (self.noise.count + 1)
    while first < self.noise.count:
        for i in range(FS_GROUP):
            group.own[i] = targets[i] if first == 0 and i < count else self.idle_rows[0]
            group.signs[i][0] = first == 0 and i < count
        for j in range(1, FS_OUTPUTS):
            used = first < self.noise.count
            row = negative(&self.noise, first) if used else self.idle_rows[j]
            group.block.outputs[j] = row
            for i in range(FS_GROUP):
                group.signs[i][j] = -<int>(used & (i < count) & (row != targets[min(i, count - 1)]))
            first += 1
        self.plan.kernels.update_group(group, self.plan.output_dim, self.rate, &self.loss)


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
        negative_sampling(self, inputs, target.row)
    for i in range(inputs.count if self.plan.softmax else 0):
        full_softmax(self, inputs.rows[i], inputs.gradients[i], target.number)
    self.predictions += inputs.count
