"""Runs the loop of driver.pxd on several threads: to train, to score, or to infer new documents."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from fastsem._native.common.control cimport Control
from fastsem._native.sgd.driver cimport train_span
from fastsem._native.common.hashing cimport add_random_row, mix, random_at
from fastsem._native.common.kernels cimport take_loss
from fastsem._native.common.parallel cimport each_thread, on_demand, parallel_for, thread_number
from fastsem._native.sgd.lockstep cimport end_round, merge_all, merge_in_turns, refresh_copies
from fastsem._native.sgd.noise cimport restart
from fastsem._native.sgd.span cimport Text, as_text, gather, next_run, shuffled
from fastsem._native.sgd.staleness cimport Lengths
from fastsem._native.sgd.worker cimport Plan, Tags, Worker, choose_copies, merge_copies
from fastsem._native.sgd.builder cimport WorkerBuilder

import numpy as np


cdef class Engine:
    """`layers` are the network's matrices, with the rows that every thread should copy, and `pace`
    is a training.engines.Pace. A `frozen` engine never writes to the matrices."""

    def __init__(self, network, layers, pace, bint frozen):
        cdef int threads = pace.threads
        self.builder, self.threads, self.most_tags = WorkerBuilder(), threads, -1
        self.span_size, self.claim_size, self.shard = pace.span, pace.claim, pace.shard
        self.crowded_span = min(pace.crowded_span, pace.span)
        self.most_crowding, self.shuffled_block = pace.most_crowding, network.shuffled_block
        self.batch_size, self.merge_uses = network.span_size, pace.merge_uses
        self.documents = len(network.documents.vectors) if network.documents else 0
        cdef Plan plan = self.builder.plan(network, frozen)
        plan.input_reach, plan.output_reach = pace.input_reach, pace.output_reach
        plan.block_reach, plan.gain_reach = pace.block_reach, pace.gain_reach
        plan.run_reach = pace.run_reach
        plan.position_rate = 0 if network.position_weights is None else pace.position_rate
        self.workers = <Worker**>self.builder.allocate(threads * sizeof(Worker*))
        for thread in range(threads):
            self.workers[thread] = self.builder.worker(plan, network, layers, self.span_size)
            if self.shard:
                self.builder.make_overlays(self.workers[thread], network, layers, thread)
        self.allow_tags(0)

    cdef int allow_tags(self, int64_t most) except -1:
        for thread in range(self.threads if most > self.most_tags else 0):
            self.builder.make_pools(self.workers[thread], most)
        self.most_tags = max(most, self.most_tags)
        return 0

    def take_tags(self, tags):
        """For the next text: (starts by sentence, rows of the documents' vectors), or None."""
        if tags is None:
            return
        if (tags[1] >= self.documents).any():
            raise ValueError("the tags do not fit the documents' vectors")
        self.tag_starts, self.tag_rows = tags[0], np.append(tags[1], np.int32(0))
        self.allow_tags(np.diff(tags[0]).max())
        for thread in range(self.threads):
            self.workers[thread].tags.starts = &self.tag_starts[0]
            self.workers[thread].tags.rows = &self.tag_rows[0]

    def train(self, ids, ends, entries, double first_rate, double last_rate, uint64_t seed,
              int64_t start, int64_t stop, Control control):
        """Train on text[start:stop], counted in the seed's order if the network shuffles. The
        rates are those of the whole text's ends. Returns the words trained, the predictions made,
        their loss untrained in bits, and their loss."""
        cdef Text text = as_text(ids, ends, entries, seed)
        cdef int64_t block = self.shuffled_block(text.size)
        cdef Stretch stretch
        stretch.text, stretch.order = &text, shuffled(&text, block)
        stretch.start, stretch.stop = start, stop
        stretch.first_rate, stretch.last_rate = first_rate, last_rate
        cdef int thread
        cdef int64_t predictions = 0
        cdef int64_t[::1] trained = np.zeros(self.threads, np.int64)
        cdef double loss = 0, decisions = 0
        if self.workers[0].tags.starts and self.tag_starts.shape[0] != text.sentences + 1:
            raise ValueError("the tags do not fit the text")
        if not 0 <= start <= stop <= text.size:
            raise ValueError("the position is outside the text")
        for thread in range(self.threads):  # a resumed run must go on as this one does
            self.workers[thread].input_lengths = self.workers[thread].output_lengths = Lengths(0, 0)
            self.workers[thread].position_lengths = Lengths(0, 0)
            self.workers[thread].span_tokens = self.span_size
        with nogil:
            if self.shard:
                self.train_in_step(stretch, &trained[0], control)
            else:
                parallel_for(each_thread(self.threads), Engine.train_claims, self, stretch,
                             &trained[0], control)
        for thread in range(self.threads):
            predictions += self.workers[thread].predictions
            decisions += self.workers[thread].decisions
            loss += take_loss(&self.workers[thread].loss)
            self.workers[thread].predictions, self.workers[thread].decisions = 0, 0
        return sum(trained), predictions, decisions, loss

    cdef void train_claims(self, Stretch stretch, int64_t* trained, Control control,
                           int thread) noexcept nogil:
        cdef Worker* worker = self.workers[thread]
        cdef int64_t start
        merge_copies(worker, 0, self.threads)
        self.draw_afresh(thread, stretch)
        while not control.stopping.load():
            start = stretch.start + control.claimed.fetch_add(self.claim_size)
            if start >= stretch.stop:
                break
            trained[thread] += self.train_claim(worker, stretch, start, stretch.stop, control)
            merge_copies(worker, self.merge_uses, self.threads)
        merge_copies(worker, 0, self.threads)

    cdef void train_in_step(self, Stretch stretch, int64_t* trained,
                            Control control) noexcept nogil:
        cdef int64_t shard, claim
        merge_all(self.workers, self.threads)
        while stretch.start < stretch.stop and not control.stopping.load():
            shard = min(self.shard, (stretch.stop - stretch.start - 1) // self.threads + 1)
            for claim in range((shard - 1) // self.claim_size + 1):
                parallel_for(each_thread(self.threads), Engine.train_shard, self, stretch, shard,
                             claim, trained, control)
                if control.stopping.load():
                    break
                merge_in_turns(self.workers, self.threads)
                control.claimed.fetch_add(self.threads * self.claim_size)
            end_round(self.workers, self.threads)
            stretch.start += self.threads * shard
        merge_all(self.workers, self.threads)

    cdef void train_shard(self, Stretch stretch, int64_t shard, int64_t claim, int64_t* trained,
                          Control control, int thread) noexcept nogil:
        cdef Worker* worker = self.workers[thread]
        cdef int64_t first = stretch.start + thread * shard
        refresh_copies(worker)
        if not claim:  # negatives that were drawn ahead point into the last round
            self.draw_afresh(thread, stretch)
        trained[thread] += self.train_claim(worker, stretch, first + claim * self.claim_size,
                                            min(first + shard, stretch.stop), control)
        choose_copies(worker, self.merge_uses, self.threads)

    cdef void draw_afresh(self, int thread, Stretch stretch) noexcept nogil:
        restart(&self.workers[thread].noise, &self.workers[thread].targets,
                random_at(stretch.text.seed + 1, stretch.start + thread))

    cdef int64_t train_claim(self, Worker* worker, Stretch stretch, int64_t start, int64_t limit,
                             Control control) noexcept nogil:
        cdef int64_t batch = start - start % self.batch_size  # the rate falls as gensim's does
        cdef int64_t stop = min(start + self.claim_size, limit), trained = 0, first, size
        worker.rate = stretch.first_rate + (
            (stretch.last_rate - stretch.first_rate) * batch / stretch.text.size
        )
        while start < stop:
            first, size = next_run(stretch.order, start, stop)
            trained += self.walk(worker, stretch.text, first, first + size, control)
            start += size
        return trained

    cdef int64_t walk(self, Worker* worker, const Text* text, int64_t start, int64_t stop,
                      Control control) noexcept nogil:
        """Take a step at each word of text[start:stop] that survives, and return how many do."""
        cdef int64_t end, trained = 0
        while start < stop and not control.stopping.load():
            worker.seed, end = random_at(text.seed + 2, start), start + worker.span_tokens
            gather(&worker.span, text, start, min(end, stop), worker.plan.window)
            train_span(worker, &control.stopping)
            start, trained = end, trained + worker.span.last - worker.span.first
            if worker.composites.crowding > self.most_crowding:
                worker.span_tokens = max(worker.span_tokens // 2, self.crowded_span)
            else:
                worker.span_tokens = min(worker.span_tokens * 2, self.span_size)
        return trained

    def losses(self, ids, ends, entries, Control control):
        """Each sentence's loss. The engine must have no negatives and no copied rows."""
        cdef Text text = as_text(ids, ends, entries, 0)
        result = np.zeros(text.sentences)
        cdef double[::1] out = result
        with nogil:
            parallel_for(on_demand(text.sentences, self.threads, 1, control), Engine.score_one,
                         self, &text, &out[0], control)
        return result

    cdef void score_one(self, const Text* text, double* out, Control control,
                        int64_t sentence) noexcept nogil:
        cdef Worker* worker = self.workers[thread_number]
        worker.rate = 0
        self.walk(worker, text, text.ends[sentence - 1] if sentence else 0, text.ends[sentence],
                  control)
        out[sentence] = take_loss(&worker.loss)
        control.claimed.fetch_add(1)

    def infer(self, ids, ends, entries, int tag_count, const double[::1] rates, uint64_t seed,
              Control control):
        """Learn a vector for each sentence, an epoch at each rate. The engine must be frozen."""
        cdef Text text = as_text(ids, ends, entries, seed)
        vectors = np.zeros((text.sentences, self.workers[0].plan.dim), np.float32)
        cdef float[:, ::1] out = vectors
        cdef int64_t[2] tag_starts = [0, tag_count]
        cdef int32_t[::1] tag_rows = np.zeros(tag_count, np.int32)
        self.allow_tags(tag_count)
        with nogil:
            parallel_for(on_demand(text.sentences, self.threads, 1, control), Engine.infer_one,
                         self, text, Tags(&out[0, 0], &tag_starts[0], &tag_rows[0], NULL),
                         &rates[0], rates.shape[0], control)
        return vectors

    cdef void infer_one(self, Text text, Tags tags, const double* rates, Py_ssize_t epochs,
                        Control control, int64_t sentence) noexcept nogil:
        """Nothing but the seed and the sentence's own known words may shape its vector."""
        cdef int64_t start = text.ends[sentence - 1] if sentence else 0, at
        cdef int64_t size = text.ends[sentence] - start
        cdef uint64_t seed = text.seed
        cdef Worker* worker = self.workers[thread_number]
        worker.tags = tags
        worker.tags.vectors += sentence * worker.plan.dim
        control.claimed.fetch_add(1)
        text.ids, text.size, text.ends, text.sentences = text.ids + start, size, &size, 1
        for at in range(size):
            seed = mix(seed + text.entries[text.ids[at]].word + 1)
        add_random_row(worker.tags.vectors, worker.plan.dim, seed, 0.5 / worker.plan.dim)
        restart(&worker.noise, &worker.targets, seed + 1)
        for at in range(epochs):
            worker.rate, text.seed = rates[at], random_at(seed + 2, at)
            self.walk(worker, &text, 0, size, control)
