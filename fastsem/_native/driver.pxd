"""The training loop: for each position, compose some inputs and have them predict its word.

Inputs are pointers to rows, so a model that has more to say about a position (subwords, document
tags) only adds rows.

A span is walked at FS_GROUP places at once. The positions of one round share their negatives and
their window's radius. Neighbours cannot do that without loss, as they have the same context words.
"""

from libc.stdint cimport int32_t, int64_t
from libcpp.atomic cimport atomic

from fastsem._native.hashing cimport below, random_at
from fastsem._native.kernels cimport FS_GROUP, FS_INPUTS, fs_prefetch
from fastsem._native.noise cimport serve
from fastsem._native.outputs cimport Inputs, contrast, contrast_group, descend, flush
from fastsem._native.replica cimport locate, use_all
from fastsem._native.span cimport Sentence
from fastsem._native.worker cimport Worker


cdef struct Context:
    Py_ssize_t centre, left, count  # `count` words from `left` on, leaving out the centre


cdef enum:
    AHEAD = 2       # rounds between asking for a row and using it
    WARM_NODES = 8  # levels of the tree that are in the cache anyway


cdef inline void look_ahead(Worker* self, Py_ssize_t centre) noexcept nogil:
    cdef Py_ssize_t last = self.span.size - 1, ahead = min(centre + AHEAD, last)
    cdef int32_t word = self.span.words[ahead]
    cdef int64_t at
    fs_prefetch(self.rows[min(ahead + self.plan.window, last)], self.plan.dim)
    if self.noise.count:
        fs_prefetch(self.target_rows[ahead], self.plan.dim)
    if self.plan.path_starts:
        for at in range(self.plan.path_starts[word] + WARM_NODES, self.plan.path_starts[word + 1]):
            fs_prefetch(locate(&self.nodes, self.plan.path_steps[at] >> 1), self.plan.dim)


cdef inline void swap_centre(Worker* self, Context context) noexcept nogil:
    """Trade the centre with the leftmost word, which makes the context one slice; or trade back."""
    cdef Py_ssize_t left = context.left, centre = context.centre
    self.rows[centre], self.rows[left] = self.rows[left], self.rows[centre]
    if self.plan.locks:
        self.gains[centre], self.gains[left] = self.gains[left], self.gains[centre]


cdef inline void predict_from_each(Worker* self, Context context) noexcept nogil:
    cdef Py_ssize_t at = context.left + 1, end = at + context.count, i
    cdef Inputs inputs
    look_ahead(self, context.centre)
    swap_centre(self, context)
    while at < end:
        inputs.rows, inputs.count = self.rows + at, min(end - at, <Py_ssize_t>FS_INPUTS)
        inputs.gradients = &self.gradients[0] if self.plan.locks else inputs.rows
        if self.plan.path_starts:
            descend(self, inputs, self.span.words[context.centre])
        if self.noise.count:
            serve(&self.noise, &self.targets)
            contrast(self, inputs, self.target_rows[context.centre])
        flush(self, inputs.count)
        for i in range(inputs.count if self.plan.locks and self.rate else 0):
            self.plan.kernels.spread(self.gradients[i], self.rows + at + i, self.gains + at + i, 1,
                                     1, self.plan.dim)
        at += inputs.count
    swap_centre(self, context)
    self.predictions += context.count


cdef inline void predict_from_pools(Worker* self, const Context* contexts,
                                    int count) noexcept nogil:
    """As in word2vec, a mean's rows each take its whole gradient, and a sum's rows share it."""
    cdef float* targets[5]
    cdef float shares[5]
    cdef Context context
    cdef int k
    for k in range(count):
        context = contexts[k]
        shares[k], targets[k] = <float>1 / max(context.count, 1), self.target_rows[context.centre]
        look_ahead(self, context.centre)
        swap_centre(self, context)
        self.plan.kernels.pool(self.hidden[k], self.rows + context.left + 1, context.count,
                               shares[k] if self.plan.average else 1, self.plan.dim)
        swap_centre(self, context)
        if self.plan.path_starts:
            descend(self, Inputs(&self.hidden[k], &self.gradients[k], 1),
                    self.span.words[context.centre])
    if self.plan.path_starts:
        flush(self, 1)
    if self.noise.count:
        for k in range(FS_GROUP):
            serve(&self.noise, &self.targets)
        contrast_group(self, targets, count)
    for k in range(count if self.rate else 0):
        context = contexts[k]
        swap_centre(self, context)
        self.plan.kernels.spread(self.gradients[k], self.rows + context.left + 1,
                                 self.gains + context.left + 1, context.count,
                                 1 if self.plan.average else shares[k], self.plan.dim)
        swap_centre(self, context)
    self.predictions += count


cdef inline void find_rows(Worker* self) noexcept nogil:
    cdef Py_ssize_t at
    use_all(&self.words, self.span.words, self.span.size, self.rows)
    if self.noise.count:
        use_all(&self.targets, self.span.words, self.span.size, self.target_rows)
    for at in range(self.span.size):
        self.gains[at] = (
            self.plan.locks[self.span.words[at] % self.plan.lock_count] if self.plan.locks else 1
        )


cdef inline Context context_of(Worker* self, Py_ssize_t centre, Py_ssize_t radius) noexcept nogil:
    cdef Sentence sentence = self.span.sentences[centre]
    cdef Py_ssize_t left = max(sentence.start, centre - radius)
    return Context(centre, left, min(sentence.end, centre + radius + 1) - left - 1)


cdef inline void train_span(Worker* self, atomic[bint]* stopping) noexcept nogil:
    cdef Context[5] contexts
    cdef Py_ssize_t rounds = (self.span.last - self.span.first + FS_GROUP - 1) // FS_GROUP
    cdef Py_ssize_t turn, centre, radius
    cdef int count, k
    find_rows(self)
    for turn in range(rounds):
        if stopping.load():
            return
        radius = self.plan.window
        if self.plan.shrink_windows:
            radius -= below(random_at(self.seed, turn), radius)
        centre, count = self.span.first + turn, 0
        while centre < self.span.last:
            contexts[count] = context_of(self, centre, radius)
            centre, count = centre + rounds, count + 1
        if self.plan.pooled:
            predict_from_pools(self, contexts, count)
        else:
            for k in range(count):
                predict_from_each(self, contexts[k])
