"""The training loop: for each position, compose some inputs and have them predict its word.

Inputs are pointers to rows, so a model that has more to say about a position (subwords, document
tags) only adds rows. Outputs are negatives, a Huffman path or both. One block update serves all.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t

from fastsem._native.hashing cimport below, random_at
from fastsem._native.kernels cimport (
    FS_BLOCKS, FS_INPUTS, FS_OUTPUTS, fs_block, fs_kernels, fs_loss, fs_prefetch,
)
from fastsem._native.noise cimport Noise, advance, negative
from fastsem._native.replica cimport Replica, locate, use, use_all
from fastsem._native.span cimport Span


cdef struct Plan:
    const fs_kernels* kernels
    Py_ssize_t dim
    Py_ssize_t window
    bint shrink_windows
    bint pooled   # the context predicts as one input (CBOW), not word by word (skip-gram)
    bint average
    const float* locks  # scale the steps of input rows; NULL if they are all 1
    Py_ssize_t lock_count
    const int64_t* path_starts  # by word; NULL without hierarchical softmax
    const int32_t* path_steps   # 2 * node + branch, from the root down


cdef struct Context:
    Py_ssize_t centre, left, count  # `count` words from `left` on, leaving out the centre


cdef enum:
    AHEAD = 6  # positions between asking for a row and using it
    POOLS = 4  # pooled positions that share an update: each alone would mostly wait on itself


cdef struct Worker:
    Plan plan
    Replica words, targets, nodes  # input vectors; output vectors of words; those of the tree
    Noise noise
    Span span
    float** rows         # the input row of each word of the span
    float* gains         # and its lock
    float** target_rows  # and its output row
    float* hidden[POOLS]
    Context pooled[POOLS]
    int pooled_count
    float* gradients[10]
    fs_block blocks[8]
    int block_count
    float* idle_row      # fills a block's unused outputs
    float rate
    uint64_t seed
    fs_loss loss
    int64_t predictions, decisions


cdef struct Inputs:
    float** rows
    float** gradients
    int count


cdef inline void flush(Worker* self, int inputs) noexcept nogil:
    self.plan.kernels.update(self.blocks, self.block_count, inputs, self.plan.dim, self.rate,
                             &self.loss)
    self.block_count = 0


cdef inline fs_block* new_block(Worker* self, Inputs inputs) noexcept nogil:
    if self.block_count == FS_BLOCKS:
        flush(self, inputs.count)
    cdef fs_block* block = &self.blocks[self.block_count]
    block.inputs, block.gradients = inputs.rows, inputs.gradients
    self.block_count += 1
    return block


cdef inline void contrast(Worker* self, Inputs inputs, float* target) noexcept nogil:
    """Negative sampling. A negative that happens to be the target sits out."""
    cdef fs_block* block
    cdef int first = -1, j
    advance(&self.noise, &self.targets)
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
                block.outputs[j], block.signs[j] = self.idle_row, 0
        first += FS_OUTPUTS


cdef inline void descend(Worker* self, Inputs inputs, int32_t word) noexcept nogil:
    """Hierarchical softmax."""
    cdef fs_block* block
    cdef int64_t at = self.plan.path_starts[word], end = self.plan.path_starts[word + 1]
    cdef int32_t step, j
    self.decisions += inputs.count * (end - at)
    while at < end:
        block = new_block(self, inputs)
        for j in range(FS_OUTPUTS):
            if at + j < end:
                step = self.plan.path_steps[at + j]
                block.outputs[j], block.signs[j] = use(&self.nodes, step >> 1), 1 - 2 * (step & 1)
            else:
                block.outputs[j], block.signs[j] = self.idle_row, 0
        at += FS_OUTPUTS


cdef inline void predict(Worker* self, Inputs inputs, Py_ssize_t centre) noexcept nogil:
    if self.plan.path_starts:
        descend(self, inputs, self.span.words[centre])
    if self.noise.count:
        contrast(self, inputs, self.target_rows[centre])
    self.predictions += inputs.count


cdef inline void swap_centre(Worker* self, Context context) noexcept nogil:
    """Trade the centre with the leftmost word, which makes the context one slice; or trade back."""
    cdef Py_ssize_t left = context.left, centre = context.centre
    self.rows[centre], self.rows[left] = self.rows[left], self.rows[centre]
    self.gains[centre], self.gains[left] = self.gains[left], self.gains[centre]


cdef inline void predict_from_each(Worker* self, Context context) noexcept nogil:
    cdef Py_ssize_t at = context.left + 1, end = at + context.count, i
    cdef Inputs inputs
    swap_centre(self, context)
    while at < end:
        inputs.rows, inputs.count = self.rows + at, min(end - at, <Py_ssize_t>FS_INPUTS)
        inputs.gradients = &self.gradients[0] if self.plan.locks else inputs.rows
        predict(self, inputs, context.centre)
        flush(self, inputs.count)
        if self.plan.locks and self.rate:
            for i in range(inputs.count):
                self.plan.kernels.spread(self.gradients[i], self.rows + at + i,
                                         self.gains + at + i, 1, 1, self.plan.dim)
        at += inputs.count
    swap_centre(self, context)


cdef inline void predict_from_pool(Worker* self, Context context) noexcept nogil:
    cdef int k = self.pooled_count
    swap_centre(self, context)
    self.plan.kernels.pool(self.hidden[k], self.rows + context.left + 1, context.count,
                           <float>1 / max(context.count, 1) if self.plan.average else 1,
                           self.plan.dim)
    swap_centre(self, context)
    predict(self, Inputs(&self.hidden[k], &self.gradients[k], 1), context.centre)
    self.pooled[k] = context
    self.pooled_count += 1
    if self.pooled_count == POOLS:
        settle_pools(self)


cdef inline void settle_pools(Worker* self) noexcept nogil:
    """As in word2vec, a mean's rows each take its whole gradient, and a sum's rows share it."""
    cdef Context context
    cdef int k
    flush(self, 1)
    for k in range(self.pooled_count if self.rate else 0):
        context = self.pooled[k]
        swap_centre(self, context)
        self.plan.kernels.spread(self.gradients[k], self.rows + context.left + 1,
                                 self.gains + context.left + 1, context.count,
                                 1 if self.plan.average else <float>1 / max(context.count, 1),
                                 self.plan.dim)
        swap_centre(self, context)
    self.pooled_count = 0


cdef inline void look_ahead(Worker* self, Py_ssize_t centre) noexcept nogil:
    cdef Py_ssize_t last = self.span.size - 1, ahead = min(centre + AHEAD, last)
    cdef int64_t at, end
    cdef int32_t word = self.span.words[ahead]
    fs_prefetch(self.rows[min(ahead + self.plan.window, last)], self.plan.dim)
    if self.noise.count:
        fs_prefetch(self.target_rows[ahead], self.plan.dim)
    if self.plan.path_starts:
        end = self.plan.path_starts[word + 1]
        # Nodes nearer the root are in the cache already.
        for at in range(self.plan.path_starts[word] + 8, end):
            fs_prefetch(locate(&self.nodes, self.plan.path_steps[at] >> 1), self.plan.dim)


cdef inline void find_rows(Worker* self) noexcept nogil:
    cdef Py_ssize_t at
    use_all(&self.words, self.span.words, self.span.size, self.rows)
    if self.noise.count:
        use_all(&self.targets, self.span.words, self.span.size, self.target_rows)
    for at in range(self.span.size):
        self.gains[at] = (
            self.plan.locks[self.span.words[at] % self.plan.lock_count] if self.plan.locks else 1
        )


cdef inline void train_position(Worker* self, Py_ssize_t centre, Py_ssize_t sentence_start,
                                Py_ssize_t sentence_end) noexcept nogil:
    cdef Py_ssize_t radius = self.plan.window
    if self.plan.shrink_windows:
        radius -= below(random_at(self.seed, centre), radius)
    cdef Py_ssize_t left = max(sentence_start, centre - radius)
    cdef Py_ssize_t count = min(sentence_end, centre + radius + 1) - left - 1
    look_ahead(self, centre)
    if self.plan.pooled:
        predict_from_pool(self, Context(centre, left, count))
    else:
        predict_from_each(self, Context(centre, left, count))
