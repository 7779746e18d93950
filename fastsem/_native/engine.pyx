"""Runs the loop of driver.pxd on several threads: to train, to score, or to infer new documents."""

cimport cython
from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastsem._native.control cimport Control
from fastsem._native.driver cimport train_span
from fastsem._native.hashing cimport add_random_row, mix, random_at
from fastsem._native.kernels cimport take_loss
from fastsem._native.noise cimport restart
from fastsem._native.replica cimport merge
from fastsem._native.span cimport Text, as_text, gather
from fastsem._native.worker cimport EACH, Plan, Tags, Worker
from fastsem._native.workshop cimport Workshop

import numpy as np

cdef enum:
    MERGE_USES = 8       # a copied row is merged after a claim, once it has been used so often
    COMPOSED_SPAN = 512  # tokens; over more, words would miss too much of their n-grams' learning

# How far one use moves a row towards where all threads are taking it, at a rate of 1 and for each
# input of a block. Measured: skip-gram diverges on many threads without it, and CBOW needs none.
cdef double PULL = 0.05


@cython.final
cdef class Engine:
    """`layers` are the network's matrices, with the rows that every thread should copy. A `frozen`
    engine never writes to them."""

    cdef Workshop workshop
    cdef Worker** workers
    cdef int threads
    cdef int64_t claim_size, span_size, most_tags, documents

    def __init__(self, network, layers, int threads, bint frozen):
        self.workshop, self.threads, self.most_tags = Workshop(), threads, -1
        self.claim_size = self.span_size = network.span_size
        self.documents = len(network.documents.vectors) if network.documents else 0
        if network.subwords:
            self.span_size = min(self.span_size, <int64_t>COMPOSED_SPAN)
        cdef Plan plan = self.workshop.plan(network, frozen)
        self.workers = <Worker**>self.workshop.allocate(threads * sizeof(Worker*))
        for thread in range(threads):
            self.workers[thread] = self.workshop.worker(plan, network, layers, self.span_size)
        self.allow_tags(0)

    cdef int allow_tags(self, int64_t most) except -1:
        for thread in range(self.threads if most > self.most_tags else 0):
            self.workshop.make_pools(self.workers[thread], most)
        self.most_tags = max(most, self.most_tags)
        return 0

    def train(self, ids, ends, entries, tags, double first_rate, double last_rate, uint64_t seed,
              Control control):
        """Return the words trained, the predictions made, their loss untrained in bits, and their
        loss. `tags`, if any, are (starts by sentence, rows of the documents' vectors)."""
        cdef Text text = as_text(ids, ends, entries, seed)
        cdef const int64_t[::1] tag_starts
        cdef const int32_t[::1] tag_rows
        cdef int thread
        cdef int64_t trained = 0, predictions = 0
        cdef double loss = 0, decisions = 0
        if tags is not None:
            tag_starts, tag_rows = tags[0], np.append(tags[1], np.int32(0))
            if tag_starts.shape[0] != text.sentences + 1 or (tags[1] >= self.documents).any():
                raise ValueError("the tags do not fit the text and the documents' vectors")
            self.allow_tags(np.diff(tags[0]).max())
            for thread in range(self.threads):
                self.workers[thread].tags.starts = &tag_starts[0]
                self.workers[thread].tags.rows = &tag_rows[0]
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            trained += self.train_claims(thread, &text, first_rate, last_rate, control)
            predictions += self.workers[thread].predictions
            decisions += self.workers[thread].decisions
            loss += take_loss(&self.workers[thread].loss)
        return trained, predictions, decisions, loss

    cdef int64_t train_claims(self, int thread, const Text* text, double first_rate,
                              double last_rate, Control control) noexcept nogil:
        cdef Worker* worker = self.workers[thread]
        cdef int64_t start, trained = 0
        worker.predictions, worker.decisions = 0, 0
        self.merge_copies(worker, 0)
        restart(&worker.noise, &worker.targets, random_at(text.seed + 1, thread))
        while not control.stopping.load():
            start = control.claimed.fetch_add(self.claim_size)
            if start >= text.size:
                break
            worker.rate = first_rate + (last_rate - first_rate) * start / text.size
            trained += self.walk(worker, text, start, min(start + self.claim_size, text.size),
                                 control)
            self.merge_copies(worker, MERGE_USES)
        self.merge_copies(worker, 0)
        return trained

    cdef int64_t walk(self, Worker* worker, const Text* text, int64_t start, int64_t stop,
                      Control control) noexcept nogil:
        """Take a step at each word of text[start:stop] that survives, and return how many do."""
        cdef int64_t trained = 0
        while start < stop and not control.stopping.load():
            worker.seed = random_at(text.seed + 2, start)
            gather(&worker.span, text, start, min(start + self.span_size, stop), worker.plan.window)
            train_span(worker, &control.stopping)
            start, trained = start + self.span_size, trained + worker.span.last - worker.span.first
        return trained

    cdef void merge_copies(self, Worker* worker, uint32_t least_uses) noexcept nogil:
        cdef float pull = PULL * worker.rate * (worker.plan.window + 1)
        pull *= worker.plan.composition == EACH
        merge(&worker.words, worker.plan.kernels, least_uses, self.threads, pull)
        merge(&worker.grams, worker.plan.kernels, least_uses, self.threads, pull)
        merge(&worker.targets, worker.plan.kernels, least_uses, self.threads, pull)
        merge(&worker.nodes, worker.plan.kernels, least_uses, self.threads, pull)

    def losses(self, ids, ends, entries, Control control):
        """Each sentence's loss. The engine must have no negatives and no copied rows."""
        cdef Text text = as_text(ids, ends, entries, 0)
        result = np.zeros(text.sentences)
        cdef double[::1] out = result
        cdef int64_t sentence
        cdef int thread
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            self.workers[thread].rate = 0
            sentence = control.claimed.fetch_add(1)
            while sentence < text.sentences and not control.stopping.load():
                self.walk(self.workers[thread], &text, text.ends[sentence - 1] if sentence else 0,
                          text.ends[sentence], control)
                out[sentence] = take_loss(&self.workers[thread].loss)
                sentence = control.claimed.fetch_add(1)
        return result

    def infer(self, ids, ends, entries, int tag_count, const double[::1] rates, uint64_t seed,
              Control control):
        """Learn a vector for each sentence, an epoch at each rate. The engine must be frozen."""
        cdef Text text = as_text(ids, ends, entries, seed)
        vectors = np.zeros((text.sentences, self.workers[0].plan.dim), np.float32)
        cdef float[:, ::1] out = vectors
        cdef int64_t[2] tag_starts = [0, tag_count]
        cdef int32_t[::1] tag_rows = np.zeros(tag_count, np.int32)
        cdef int64_t sentence
        cdef int thread
        self.allow_tags(tag_count)
        for thread in prange(self.threads, nogil=True, num_threads=self.threads):
            sentence = control.claimed.fetch_add(1)
            while sentence < text.sentences and not control.stopping.load():
                self.workers[thread].tags = Tags(&out[sentence, 0], &tag_starts[0], &tag_rows[0])
                self.infer_one(self.workers[thread], text, sentence, &rates[0], rates.shape[0],
                               control)
                sentence = control.claimed.fetch_add(1)
        return vectors

    cdef void infer_one(self, Worker* worker, Text text, int64_t sentence, const double* rates,
                        Py_ssize_t epochs, Control control) noexcept nogil:
        """Nothing but the seed and the sentence's own known words may shape its vector."""
        cdef int64_t start = text.ends[sentence - 1] if sentence else 0, at
        cdef int64_t size = text.ends[sentence] - start
        cdef uint64_t seed = text.seed
        text.ids, text.size, text.ends, text.sentences = text.ids + start, size, &size, 1
        for at in range(size):
            seed = mix(seed + text.entries[text.ids[at]].word + 1)
        add_random_row(worker.tags.vectors, worker.plan.dim, seed, 0.5 / worker.plan.dim)
        restart(&worker.noise, &worker.targets, seed + 1)
        for at in range(epochs):
            worker.rate, text.seed = rates[at], random_at(seed + 2, at)
            self.walk(worker, &text, 0, size, control)
