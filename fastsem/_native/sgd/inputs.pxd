"""What predicts a position's word: the rows of its document's tags and of the words around it."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy

from fastsem._native.common.kernels cimport fs_prefetch
from fastsem._native.sgd.overlay cimport own_row
from fastsem._native.sgd.replica cimport use, use_all
from fastsem._native.sgd.span cimport Sentence
from fastsem._native.sgd.subwords cimport compose_words
from fastsem._native.sgd.worker cimport (
    CHUNK,
    CONCATENATE,
    MEAN,
    NONE,
    SUM,
    Pool,
    Worker,
    highest_input_gain,
    lock_of,
)


cdef inline void find_rows(Worker* self) noexcept nogil:
    cdef float highest = highest_input_gain(self)
    cdef Py_ssize_t at
    if self.noise.count:
        use_all(&self.targets, self.span.words, self.span.size, self.target_rows)
    if self.plan.gram_starts:
        compose_words(self)
    elif self.plan.composition != NONE:
        use_all(&self.words, self.span.words, self.span.size, self.rows)
        for at in range(self.span.size):
            self.gains[at] = lock_of(self.plan.word_locks, self.span.words[at])
        for at in range(self.span.size if self.plan.has_rates else 0):
            self.gains[at] *= min(self.words.rates[self.span.words[at]], highest)
    for at in range(1, self.positions.slot_count if self.rate else 0):
        self.positions.uses[at] += self.span.last - self.span.first


cdef inline void ask_for_input(Worker* self, Py_ssize_t centre) noexcept nogil:
    """The row that enters the window at that position."""
    if self.plan.composition != NONE:
        fs_prefetch(self.rows[min(centre + self.plan.window, self.span.size - 1)], self.plan.dim,
                    not self.plan.frozen)


cdef inline void add_row(Pool* pool, float* row, float gain) noexcept nogil:
    pool.rows[pool.count], pool.gains[pool.count] = row, gain
    pool.count += 1


cdef inline void add_rows(Worker* self, Pool* pool, Py_ssize_t start,
                          Py_ssize_t stop) noexcept nogil:
    """Those of a span's words. It copies whole chunks, so that no branch depends on the radius."""
    cdef Py_ssize_t at = 0
    while True:
        memcpy(pool.rows + pool.count + at, self.rows + start + at, CHUNK * sizeof(float*))
        memcpy(pool.gains + pool.count + at, self.gains + start + at, CHUNK * sizeof(float))
        at += CHUNK
        if at >= stop - start:
            break
    pool.count += stop - start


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
    cdef Py_ssize_t right = min(sentence.end, centre + radius + 1)
    cdef Pool local = pool[0]
    if self.plan.composition == CONCATENATE:
        pad(self, &local, radius - (centre - left))
    add_rows(self, &local, left, centre)
    add_rows(self, &local, centre + 1, right)
    if self.plan.composition == CONCATENATE:
        pad(self, &local, radius - (right - 1 - centre))
    pool.count, pool.before = local.count, centre - left


cdef inline void pad(Worker* self, Pool* pool, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t _
    for _ in range(count):
        add_row(pool, use(&self.words, self.plan.padding, 1),
                lock_of(self.plan.word_locks, self.plan.padding))


cdef inline float share_of(Worker* self, const Pool* pool) noexcept nogil:
    """One over the number of rows that the pool stands for."""
    cdef float rows = 0
    cdef Py_ssize_t i
    if not self.plan.gram_starts or self.plan.averages_parts:
        return <float>1 / max(pool.count, 1)
    for i in range(pool.count):
        rows += self.sizes[pool.centre - pool.before + i + (i >= pool.before)]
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
