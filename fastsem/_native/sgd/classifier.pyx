"""The engine as a classifier: the mean of a document's rows predicts its labels."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fastsem._native.classify.features cimport FeatureMap, Workspace, find_features
from fastsem._native.classify.lexicon cimport Token
from fastsem._native.classify.narrow cimport add_to_rows, pool_rows
from fastsem._native.common.arrays cimport address_of, to_array
from fastsem._native.common.control cimport Control
from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.common.kernels cimport (
    FS_PREFETCH, FS_PREFETCH_READ, active_kernels, fs_prefetch,
)
from fastsem._native.sgd.driver cimport SAMPLED, sample_length
from fastsem._native.sgd.engine cimport Engine
from fastsem._native.sgd.outputs cimport Inputs, Target, flush, one_versus_all, predict
from fastsem._native.sgd.replica cimport Replica, locate, slot_of, use, use_all
from fastsem._native.sgd.span cimport Text
from fastsem._native.sgd.worker cimport Worker

import numpy as np

cdef enum:
    FETCHED = 1 << 17  # floats in a document's rows, up to which they are asked for ahead
    COUNTED = 4        # one document in so many stands for all, in the uses of copied rows


cdef struct Rows:
    float** rows
    Py_ssize_t count


cdef inline void ask_for_quarter(Rows self, int quarter, Py_ssize_t dim) noexcept nogil:
    """A core can wait for only so many rows at once, so it asks for some between other work."""
    cdef Py_ssize_t count = min(self.count, FETCHED // max(dim, 16)), at
    if 16 % dim:
        for at in range(count * quarter // 4, count * (quarter + 1) // 4):
            fs_prefetch(self.rows[at], dim, True)
    else:  # each lies within a cache line
        for at in range(count * quarter // 4, count * (quarter + 1) // 4):
            FS_PREFETCH(self.rows[at])


@cython.final
cdef class Examples:
    """Documents as ids of `tokens`, which are spelt in `spellings` and whose own ids are rows, and
    their labels. Both come with where each document's start, and where the last one's end."""

    cdef FeatureMap features
    cdef const char* spellings
    cdef const Token[::1] tokens
    cdef const int32_t[::1] ids, labels
    cdef const int64_t[::1] starts, label_starts
    cdef size_t most_bytes
    cdef object held

    def __init__(self, FeatureMap features not None, spellings, tokens, ids, starts, labels,
                 label_starts, size_t most_bytes):
        self.features, self.held, self.tokens = features, spellings, tokens
        self.spellings, self.most_bytes = <char*>address_of(spellings), most_bytes
        self.ids, self.starts, self.labels, self.label_starts = ids, starts, labels, label_starts

    def rows(self, const int32_t[::1] documents, size_t enough):
        """The rows of the first documents, until they are `enough`; and how many that took."""
        cdef Workspace space = Workspace(self.features, self.most_bytes)
        cdef vector[int32_t] rows
        cdef Py_ssize_t taken = 0, count
        while taken < documents.shape[0] and rows.size() < enough:
            count, taken = self.find_rows(documents[taken], space), taken + 1
            rows.insert(rows.end(), space.rows, space.rows + count)
        return to_array(rows.data(), rows.size(), np.int32), taken

    cdef Py_ssize_t find_rows(self, int32_t document, Workspace space) noexcept nogil:
        cdef const int32_t* ids = &self.ids[self.starts[document]]
        cdef Py_ssize_t count = self.starts[document + 1] - self.starts[document], at
        for at in range(count):
            space.tokens[at] = self.tokens[ids[at]]
        return find_features(&self.features.layout, active_kernels(), self.spellings, count, space)

    cdef void look_ahead(self, const int32_t* order, int64_t at, int64_t last) noexcept nogil:
        """Documents come in random order. Each step here finds what the next asked for before."""
        cdef int32_t document = order[min(at + 4, last)]
        cdef int64_t i
        cdef Token token
        FS_PREFETCH_READ(&self.starts[document])
        FS_PREFETCH_READ(&self.label_starts[document])
        document = order[min(at + 3, last)]
        FS_PREFETCH_READ(&self.labels[self.label_starts[document]])
        FS_PREFETCH_READ(&self.ids[self.starts[document]])
        FS_PREFETCH_READ(&self.ids[self.starts[document + 1] - 1])
        document = order[min(at + 2, last)]
        for i in range(self.starts[document], min(self.starts[document + 1],
                                                  self.starts[document] + 64)):
            FS_PREFETCH_READ(&self.tokens[self.ids[i]])
        if not self.features.layout.max_n:
            return
        document = order[min(at + 1, last)]
        for i in range(self.starts[document], min(self.starts[document + 1],
                                                  self.starts[document] + 64)):
            token = self.tokens[self.ids[i]]
            FS_PREFETCH_READ(self.spellings + token.start)
            FS_PREFETCH_READ(self.spellings + token.start + token.size)


@cython.final
cdef class ClassifierEngine(Engine):
    """Its text is the numbers of the `examples`, in the order of training. Each has a label.

    A document predicts one of its labels, drawn at random, unless it `predicts_all`.
    """

    cdef Examples examples
    cdef bint predicts_all
    cdef list held
    cdef vector[void*] spaces  # two for each thread

    def __init__(self, network, layers, pace, Examples examples not None, bint predicts_all):
        cdef Workspace space
        super().__init__(network, layers, pace, False)
        self.examples, self.predicts_all = examples, predicts_all
        self.held = [
            Workspace(examples.features, examples.most_bytes) for _ in range(2 * self.threads)
        ]
        for space in self.held:
            space.pointers = <float**>space.allocate(space.most_rows * sizeof(float*))
            self.spaces.push_back(<void*>space)

    def train_on(self, order, first_rate, last_rate, seed, start, stop, control):
        """`train`, on the examples order[start:stop]."""
        ends, entries = np.array([len(order)], np.int64), np.zeros((1, 2), np.uint32)
        return self.train(order, ends, entries, first_rate, last_rate, seed, start, stop, control)

    cdef int64_t walk(self, Worker* worker, const Text* text, int64_t start, int64_t stop,
                      Control control) noexcept nogil:
        """A document's rows are on their way from memory while the one before it is learnt."""
        cdef int64_t at, trained = 0
        cdef Rows present = Rows(NULL, 0), following
        cdef void** spaces = self.spaces.data()
        for at in range(self.threads):
            spaces = &self.spaces[2 * at] if self.workers[at] == worker else spaces
        for at in range(start, stop + 1):
            if control.stopping.load():
                break
            following.count = 0
            if at < stop:
                self.examples.look_ahead(text.ids, at, text.size - 1)
                following = self.locate_rows(worker, text.ids[at], at % COUNTED == 0,
                                             <Workspace>spaces[at & 1])
            if present.count:
                self.learn(worker, text.ids[at - 1], random_at(text.seed + 2, at), present,
                           following)
            trained, present = trained + present.count, following
        return trained

    cdef Rows locate_rows(self, Worker* worker, int32_t document, bint counts,
                          Workspace space) noexcept nogil:
        cdef Py_ssize_t count = self.examples.find_rows(document, space), at
        cdef Replica words = worker.words  # a local copy stays in registers
        cdef const int32_t* numbers = space.rows
        cdef float** rows = space.pointers
        if words.overlay:
            use_all(&words, numbers, count, rows)
            return Rows(rows, count)
        cdef Py_ssize_t copied = count if words.slots else 0
        while copied < count and numbers[copied] < self.examples.features.layout.words:
            copied += 1  # without slots only words have copies, and they come first
        for at in range(copied):
            rows[at] = locate(&words, numbers[at], 1)
        for at in range(copied, count):
            rows[at] = words.shared + <uint32_t>numbers[at] * <uint64_t><uint32_t>words.dim
        for at in range(copied if counts and words.slot_count > 1 else 0):
            words.uses[slot_of(&words, numbers[at])] += COUNTED
        return Rows(rows, count)

    cdef void learn(self, Worker* worker, int32_t document, uint64_t draw, Rows own,
                    Rows following) noexcept nogil:
        """The rows share the step of their mean."""
        cdef Py_ssize_t dim = worker.plan.dim, count = own.count
        cdef float** rows = own.rows
        cdef int64_t first = self.examples.label_starts[document]
        cdef int64_t label_count = self.examples.label_starts[document + 1] - first
        cdef const int32_t* labels = &self.examples.labels[first]
        cdef Target target = Target(labels[below(draw >> 32, label_count)], NULL)
        cdef float share = <float>1 / count
        ask_for_quarter(following, 0, dim)
        pool_rows(worker.plan.kernels, worker.hidden[0], rows, count, share, dim)
        ask_for_quarter(following, 1, dim)
        if self.predicts_all:
            one_versus_all(worker, worker.hidden[0], worker.gradients[0], labels, label_count)
        else:
            if worker.noise.count:
                target.row = use(&worker.targets, target.number, 1)
            predict(worker, Inputs(&worker.hidden[0], &worker.gradients[0], 1, NULL), target,
                    True)
            if worker.block_count:
                flush(worker, 1)
        ask_for_quarter(following, 2, dim)
        add_to_rows(worker.plan.kernels, worker.gradients[0], rows, count, share, dim)
        ask_for_quarter(following, 3, dim)
        if draw % SAMPLED == 0 or not worker.input_lengths.samples:
            sample_length(worker, &worker.input_lengths, worker.hidden[0])
            sample_length(worker, &worker.output_lengths, locate(
                &worker.nodes if worker.plan.path_starts else &worker.targets, target.number, 0
            ))
