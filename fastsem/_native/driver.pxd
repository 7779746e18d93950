"""The training loop: for each position, compose some inputs and have them predict its word.

Inputs are pointers to rows, so a model that has more to say about a position (subwords, document
tags) only adds rows. Outputs are negatives, a Huffman path or both. One block update serves all.
"""

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from fastsem._native.hashing cimport below, random_at
from fastsem._native.kernels cimport (
    FS_INPUTS, FS_OUTPUTS, fs_kernels, fs_loss, fs_outputs, fs_prefetch,
)
from fastsem._native.noise cimport Noise, advance, negative
from fastsem._native.replica cimport Replica, locate, use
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


cdef struct Worker:
    Plan plan
    Replica words, targets, nodes  # input vectors; output vectors of words; those of the tree
    Noise noise
    Span span
    float** rows         # the input row of each word of the span
    float* gains         # and its lock
    float** target_rows  # and its output row
    float* hidden
    float* gradients[10]
    float* idle_row      # fills a block's unused outputs
    float rate
    uint64_t seed
    fs_loss loss
    int64_t predictions, decisions


cdef enum:
    AHEAD = 6  # positions between asking for a row and using it


cdef inline void update(Worker* self, float** inputs, float** gradients, int count,
                        fs_outputs* block) noexcept nogil:
    self.plan.kernels.update(inputs, gradients, count, block, self.plan.dim, self.rate, &self.loss)


cdef inline void contrast(Worker* self, float** inputs, float** gradients, int count,
                          float* target) noexcept nogil:
    """Negative sampling. A negative that happens to be the target sits out."""
    cdef fs_outputs block
    cdef int first = -1, j
    advance(&self.noise, &self.targets)
    block.signs[6] = block.signs[7] = 0
    while first < self.noise.count:
        for j in range(FS_OUTPUTS):
            if first + j < 0:
                block.rows[j], block.signs[j] = target, 1
            elif first + j < self.noise.count:
                block.rows[j] = negative(&self.noise, first + j)
                block.signs[j] = -<int>(block.rows[j] != target)
            else:
                block.rows[j], block.signs[j] = self.idle_row, 0
        update(self, inputs, gradients, count, &block)
        first += FS_OUTPUTS
    self.decisions += count * (self.noise.count + 1)


cdef inline void descend(Worker* self, float** inputs, float** gradients, int count,
                         int32_t word) noexcept nogil:
    """Hierarchical softmax."""
    cdef fs_outputs block
    cdef int64_t at = self.plan.path_starts[word], end = self.plan.path_starts[word + 1]
    cdef int32_t step, j
    self.decisions += count * (end - at)
    block.signs[6] = block.signs[7] = 0
    while at < end:
        for j in range(FS_OUTPUTS):
            if at + j < end:
                step = self.plan.path_steps[at + j]
                block.rows[j], block.signs[j] = use(&self.nodes, step >> 1), 1 - 2 * (step & 1)
            else:
                block.rows[j], block.signs[j] = self.idle_row, 0
        update(self, inputs, gradients, count, &block)
        at += FS_OUTPUTS


cdef inline void predict(Worker* self, float** inputs, float** gradients, int count,
                         Py_ssize_t centre) noexcept nogil:
    if self.plan.path_starts:
        descend(self, inputs, gradients, count, self.span.words[centre])
    if self.noise.count:
        contrast(self, inputs, gradients, count, self.target_rows[centre])
    self.predictions += count


cdef inline void predict_from_each(Worker* self, float** rows, float* gains, Py_ssize_t count,
                                   Py_ssize_t centre) noexcept nogil:
    cdef Py_ssize_t size, i
    while count:
        size = min(count, <Py_ssize_t>FS_INPUTS)
        predict(self, rows, &self.gradients[0] if self.plan.locks else rows, size, centre)
        if self.plan.locks and self.rate:
            for i in range(size):
                self.plan.kernels.spread(self.gradients[i], rows + i, gains + i, 1, 1,
                                         self.plan.dim)
        rows, gains, count = rows + size, gains + size, count - size


cdef inline void predict_from_pool(Worker* self, float** rows, float* gains, Py_ssize_t count,
                                   Py_ssize_t centre) noexcept nogil:
    cdef float share = <float>1 / max(count, 1)
    if count:
        self.plan.kernels.pool(self.hidden, rows, count, share if self.plan.average else 1,
                               self.plan.dim)
    else:
        memset(self.hidden, 0, self.plan.dim * sizeof(float))
    predict(self, &self.hidden, self.gradients, 1, centre)
    # As in word2vec, a mean's rows each take the whole gradient, and a sum's rows share it.
    if not count:
        memset(self.gradients[0], 0, self.plan.dim * sizeof(float))
    elif self.rate:
        self.plan.kernels.spread(self.gradients[0], rows, gains, count,
                                 1 if self.plan.average else share, self.plan.dim)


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
    cdef int32_t word
    for at in range(self.span.size):
        word = self.span.words[at]
        self.rows[at] = use(&self.words, word)
        self.gains[at] = self.plan.locks[word % self.plan.lock_count] if self.plan.locks else 1
        if self.noise.count:
            self.target_rows[at] = use(&self.targets, word)


cdef inline void train_position(Worker* self, Py_ssize_t centre, Py_ssize_t sentence_start,
                                Py_ssize_t sentence_end) noexcept nogil:
    cdef Py_ssize_t radius = self.plan.window
    if self.plan.shrink_windows:
        radius -= below(random_at(self.seed, centre), radius)
    cdef Py_ssize_t left = max(sentence_start, centre - radius)
    cdef Py_ssize_t count = min(sentence_end, centre + radius + 1) - left - 1
    cdef float* row = self.rows[centre]
    cdef float gain = self.gains[centre]
    look_ahead(self, centre)
    # The leftmost word stands in the centre's place, which makes the context one slice.
    self.rows[centre], self.gains[centre] = self.rows[left], self.gains[left]
    if self.plan.pooled:
        predict_from_pool(self, self.rows + left + 1, self.gains + left + 1, count, centre)
    else:
        predict_from_each(self, self.rows + left + 1, self.gains + left + 1, count, centre)
    self.rows[centre], self.gains[centre] = row, gain
