"""What predicts a position's word: the rows of its document's tags and of the words around it."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from fastsem._native.sgd.overlay cimport own_row
from fastsem._native.sgd.replica cimport use, use_all
from fastsem._native.sgd.span cimport Sentence
from fastsem._native.sgd.subwords cimport compose_words
from fastsem._native.sgd.worker cimport CONCATENATE, MEAN, NONE, SUM, Pool, Worker, lock_of


cdef inline void find_rows(Worker* self) noexcept nogil:
    cdef Py_ssize_t at
    if self.noise.count:
        use_all(&self.targets, self.span.words, self.span.size, self.target_rows)
    if self.plan.gram_starts:
        compose_words(self)
    elif self.plan.composition != NONE:
        use_all(&self.words, self.span.words, self.span.size, self.rows)
        for at in range(self.span.size):
            self.gains[at] = lock_of(self.plan.word_locks, self.span.words[at])


cdef inline void add_row(Pool* pool, float* row, float gain) noexcept nogil:
    pool.rows[pool.count], pool.gains[pool.count] = row, gain
    pool.count += 1


cdef inline void start_pool(Worker* self, Pool* pool, Py_ssize_t centre, Py_ssize_t first_tag,
                            Py_ssize_t most_tags) noexcept nogil:
    cdef int64_t sentence = self.span.first_sentence + self.span.sentences[centre].number, at
    cdef int32_t row
    cdef float* vector
    pool.centre, pool.count = centre, 0
    if self.tags.starts:
        at = self.tags.starts[sentence] + first_tag
        while at < self.tags.starts[sentence + 1] and pool.count < most_tags:
            row, at = self.tags.rows[at], at + 1
            vector = self.tags.vectors + row * self.plan.dim
            if self.tags.overlay:
                vector = own_row(self.tags.overlay, row, 1)
            add_row(pool, vector, lock_of(self.plan.tag_locks, row))
    pool.tags = pool.count


cdef inline void add_context(Worker* self, Pool* pool, Py_ssize_t radius) noexcept nogil:
    cdef Sentence sentence = self.span.sentences[pool.centre]
    cdef Py_ssize_t centre = pool.centre, left = max(sentence.start, centre - radius)
    cdef Py_ssize_t right = min(sentence.end, centre + radius + 1), i, at
    cdef Pool local = pool[0]
    if self.plan.composition == CONCATENATE:
        pad(self, &local, radius - (centre - left))
    for i in range(left, right - 1):
        at = i + (i >= centre)
        add_row(&local, self.rows[at], self.gains[at])
    if self.plan.composition == CONCATENATE:
        pad(self, &local, radius - (right - 1 - centre))
    pool.count = local.count


cdef inline void pad(Worker* self, Pool* pool, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t _
    for _ in range(count):
        add_row(pool, use(&self.words, self.plan.padding, 1),
                lock_of(self.plan.word_locks, self.plan.padding))


cdef inline float share_of(Worker* self, const Pool* pool) noexcept nogil:
    """One over the number of rows that the pool stands for."""
    cdef float rows = 0
    cdef Py_ssize_t i
    if not self.plan.gram_starts:
        return <float>1 / max(pool.count, 1)
    for i in range(pool.count):
        rows += pool.gains[i]
    return 1 / max(rows, <float>1)


cdef inline void compose(Worker* self, const Pool* pool, float* hidden) noexcept nogil:
    cdef Py_ssize_t i, dim = self.plan.dim
    if self.plan.composition == CONCATENATE:
        for i in range(pool.count):
            memcpy(hidden + i * dim, pool.rows[i], dim * sizeof(float))
    else:
        self.plan.kernels.pool(hidden, pool.rows, pool.count,
                               share_of(self, pool) if self.plan.composition == MEAN else 1, dim)


cdef inline void learn(Worker* self, const Pool* pool, float* gradient) noexcept nogil:
    """As in word2vec, a mean's rows each take its whole gradient, and a sum's rows share it."""
    cdef Py_ssize_t i, dim = self.plan.dim, count = pool.tags if self.plan.frozen else pool.count
    if self.plan.composition == CONCATENATE:
        for i in range(pool.count):
            self.plan.kernels.scatter_add(gradient + i * dim, pool.rows + i, pool.gains + i,
                                          i < count, 1, dim)
    else:
        self.plan.kernels.scatter_add(gradient, pool.rows, pool.gains, count, share_of(self,
                                      pool) if self.plan.composition == SUM else 1, dim)
