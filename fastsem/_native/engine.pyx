"""Runs the training loop of driver.pxd on several threads, and owns the memory that they use."""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastsem._native.control cimport Control
from fastsem._native.driver cimport train_span
from fastsem._native.hashing cimport random_at
from fastsem._native.kernels cimport FS_GROUP, FS_INPUTS, active_kernels, reset_loss, take_loss
from fastsem._native.noise cimport Alias, Noise, restart, ring_size
from fastsem._native.replica cimport Replica, merge
from fastsem._native.span cimport Sentence, Text, as_text, gather
from fastsem._native.worker cimport Plan, Worker

import numpy as np

cdef enum:
    LINE = 128  # bytes that two threads should not share: some CPUs fetch cache lines in pairs
    MERGE_USES = 8  # a copied row is merged after a span, once it has been used so often

# How far one use moves a row towards where all threads are taking it, at a rate of 1 and for each
# input of a block. Measured: skip-gram diverges on many threads without it, and CBOW needs none.
cdef double PULL = 0.05


@cython.final
cdef class Engine:
    """Trains on batches of text, or scores them. The caller vouches for the arrays' sizes.

    `words`, `targets` and `nodes` are layers: weights, and the rows that every thread should copy.
    `targets` comes with `noise`, an alias table; `nodes` with `paths`, a Huffman tree.
    """

    cdef Worker** workers
    cdef int threads
    cdef int64_t span_size
    cdef list arrays  # keeps alive everything that the workers point into

    def __init__(self, *, words, targets, nodes, noise, paths, locks, int negative,
                 Py_ssize_t window, bint shrink_windows, bint pooled, bint average,
                 int64_t span_size, int threads):
        cdef Plan plan = Plan(active_kernels(), words.weights.shape[1], window, shrink_windows,
                              pooled, average, NULL, 0, NULL, NULL)
        self.arrays, self.threads, self.span_size = [], threads, span_size
        if (locks != 1).any():
            plan.locks, plan.lock_count = <float*>self.hold(locks, np.float32), len(locks)
        if nodes:
            plan.path_starts = <int64_t*>self.hold(paths.starts, np.int64)
            plan.path_steps = <int32_t*>self.hold(paths.steps, np.int32)
        self.workers = <Worker**>self.allocate(threads * sizeof(Worker*))
        cdef Worker* worker
        for thread in range(threads):
            worker = self.workers[thread] = self.new_worker(plan)
            worker.words = self.new_replica(words)
            if nodes:
                worker.nodes = self.new_replica(nodes)
            if targets:
                worker.targets = self.new_replica(targets)
                worker.noise = self.new_noise(noise, negative)

    cdef void* hold(self, array, dtype) except NULL:
        if array.dtype != dtype or not array.flags.c_contiguous:
            raise TypeError(f"expected a contiguous {np.dtype(dtype)} array")
        self.arrays.append(array)
        return <void*><size_t>array.ctypes.data

    cdef void* allocate(self, size_t size) except NULL:
        """Zeroed memory, on cache lines of its own."""
        cdef size_t start = <size_t>self.hold(np.zeros(size + 2 * LINE, np.uint8), np.uint8)
        return <uint8_t*>(start + LINE - start % LINE)

    cdef Worker* new_worker(self, Plan plan) except NULL:
        cdef Worker* worker = <Worker*>self.allocate(sizeof(Worker))
        cdef size_t most = self.span_size + 2 * plan.window + 1, row = plan.dim * sizeof(float)
        worker.plan = plan
        worker.span.words = <int32_t*>self.allocate(most * sizeof(int32_t))
        worker.span.sentences = <Sentence*>self.allocate(most * sizeof(Sentence))
        worker.rows = <float**>self.allocate(most * sizeof(float*))
        worker.target_rows = <float**>self.allocate(most * sizeof(float*))
        worker.gains = <float*>self.allocate(most * sizeof(float))
        for i in range(FS_GROUP):
            worker.hidden[i] = <float*>self.allocate(row)
        worker.idle_row = <float*>self.allocate(row)
        for i in range(FS_INPUTS):
            worker.gradients[i] = <float*>self.allocate(row)
        reset_loss(&worker.loss)
        return worker

    cdef Replica new_replica(self, layer) except *:
        cdef Replica replica
        cdef size_t count = len(layer.rows)
        replica.shared = <float*>self.hold(layer.weights, np.float32)
        replica.dim = layer.weights.shape[1]
        replica.slots = <uint16_t*>self.hold(layer.slots, np.uint16)
        replica.rows, replica.slot_count = <int32_t*>self.hold(layer.rows, np.int32), count
        replica.stride = (replica.dim + 15) // 16 * 16  # whole cache lines
        replica.copies = <float*>self.allocate(count * replica.stride * sizeof(float))
        replica.bases = <float*>self.allocate(count * replica.stride * sizeof(float))
        replica.uses = <uint32_t*>self.allocate(count * sizeof(uint32_t))
        replica.due = <int32_t*>self.allocate(count * sizeof(int32_t))
        return replica

    cdef Noise new_noise(self, table, int negative) except *:
        cdef uint64_t size = 1 << int(ring_size(negative)).bit_length()
        return Noise(<Alias*>self.hold(table, np.uint32), len(table), negative, 0,
                     <float**>self.allocate(size * sizeof(float*)), size - 1, 0, 0, 0)

    def train(self, const int32_t[::1] ids, const int64_t[::1] ends, const uint32_t[:, ::1] entries,
              double first_rate, double last_rate, uint64_t seed, Control control):
        """Return the words trained, the predictions and yes-or-no decisions made, and the loss."""
        cdef Text text = as_text(ids, ends, entries, seed)
        cdef int thread
        cdef int64_t trained = 0, predictions = 0, decisions = 0
        cdef double loss = 0
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            trained += self.train_spans(thread, &text, first_rate, last_rate, control)
            predictions += self.workers[thread].predictions
            decisions += self.workers[thread].decisions
            loss += take_loss(&self.workers[thread].loss)
        return trained, predictions, decisions, loss

    cdef int64_t train_spans(self, int thread, const Text* text, double first_rate,
                             double last_rate, Control control) noexcept nogil:
        cdef Worker* worker = self.workers[thread]
        cdef int64_t start, stop, trained = 0
        worker.predictions = worker.decisions = 0
        self.merge_copies(worker, 0)
        if worker.noise.count:
            restart(&worker.noise, &worker.targets, random_at(text.seed + 1, thread))
        while not control.stopping.load():
            start = control.claimed.fetch_add(self.span_size)
            if start >= text.size:
                break
            worker.rate = first_rate + (last_rate - first_rate) * start / text.size
            worker.seed = random_at(text.seed + 2, start)
            stop = min(start + self.span_size, text.size)
            trained += run_span(worker, text, start, stop, control)
            self.merge_copies(worker, MERGE_USES)
        self.merge_copies(worker, 0)
        return trained

    cdef void merge_copies(self, Worker* worker, uint32_t least_uses) noexcept nogil:
        cdef float pull = 0 if worker.plan.pooled else PULL * worker.rate * (worker.plan.window + 1)
        merge(&worker.words, worker.plan.kernels, least_uses, self.threads, pull)
        merge(&worker.targets, worker.plan.kernels, least_uses, self.threads, pull)
        merge(&worker.nodes, worker.plan.kernels, least_uses, self.threads, pull)

    def losses(self, const int32_t[::1] ids, const int64_t[::1] ends,
               const uint32_t[:, ::1] entries, Control control):
        """Each sentence's loss. The engine must have no negatives and no copied rows."""
        cdef Text text = as_text(ids, ends, entries, 0)
        result = np.zeros(text.sentences)
        cdef double[::1] out = result
        cdef int thread
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            self.score_sentences(self.workers[thread], &text, &out[0], control)
        return result

    cdef void score_sentences(self, Worker* worker, const Text* text, double* out,
                              Control control) noexcept nogil:
        cdef int64_t start, end, sentence = control.claimed.fetch_add(1)
        worker.rate = 0
        while sentence < text.sentences and not control.stopping.load():
            start, end = text.ends[sentence - 1] if sentence else 0, text.ends[sentence]
            while start < end and not control.stopping.load():
                run_span(worker, text, start, min(start + self.span_size, end), control)
                start += self.span_size
            out[sentence] = take_loss(&worker.loss)
            sentence = control.claimed.fetch_add(1)


cdef int64_t run_span(Worker* worker, const Text* text, int64_t start, int64_t stop,
                      Control control) noexcept nogil:
    """Take a step at each word of text[start:stop] that survives, and return how many do."""
    gather(&worker.span, text, start, stop, worker.plan.window)
    train_span(worker, &control.stopping)
    return worker.span.last - worker.span.first
