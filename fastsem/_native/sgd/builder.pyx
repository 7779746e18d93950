"""Builds the engine's structs from a training.network.Network, which vouches for all sizes."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset
from libcpp.atomic cimport atomic

from fastsem._native.common.kernels cimport (
    FS_GROUP,
    FS_OUTPUTS,
    FS_RUN,
    active_kernels,
    reset_loss,
)
from fastsem._native.sgd.noise cimport Alias, ring_size
from fastsem._native.sgd.overlay cimport Overlay
from fastsem._native.sgd.span cimport Sentence
from fastsem._native.sgd.worker cimport AT_ONCE, CHUNK, REPLICAS, Composition, replica_of

import numpy as np

from fastsem._util.arrays import aligned_zeros, whole_lines

cdef enum:
    LINE = 128  # bytes that two threads should not share: some CPUs fetch cache lines in pairs


cdef class WorkerBuilder:
    def __cinit__(self):
        self.arrays, self.shared_counts = [], {}

    cdef void* hold(self, array, dtype) except NULL:
        if array.dtype != dtype or not array.flags.c_contiguous:
            raise TypeError(f"expected a contiguous {np.dtype(dtype)} array")
        self.arrays.append(array)
        return <void*><size_t>array.ctypes.data

    cdef void* allocate(self, size_t size) except NULL:
        """Zeroed memory, on cache lines of its own."""
        cdef size_t start = <size_t>self.hold(np.zeros(size + 2 * LINE, np.uint8), np.uint8)
        return <uint8_t*>(start + LINE - start % LINE)

    cdef uint32_t* totals(self, key, Py_ssize_t count) except NULL:
        """Counters that all workers share."""
        if key not in self.shared_counts:
            self.shared_counts[key] = <size_t>self.allocate(count * sizeof(uint32_t))
        return <uint32_t*><size_t>self.shared_counts[key]

    cdef Locks locks(self, values) except *:
        if (values == 1).all():
            return Locks(NULL, 0)
        return Locks(<float*>self.hold(values, np.float32), len(values))

    cdef Plan plan(self, network, bint frozen) except *:
        cdef Plan plan
        memset(&plan, 0, sizeof(plan))
        plan.kernels, plan.frozen, plan.softmax = active_kernels(), frozen, network.softmax
        plan.word_count, plan.dim = network.vectors.shape
        plan.target_count = network.target_count
        plan.output_dim, plan.padding = network.output_dim, network.padding
        plan.window, plan.shrink_windows = network.window, network.shrink_windows
        plan.composition = <Composition><int>network.composition
        plan.has_rates, plan.bias = network.rates is not None, network.bias
        plan.averages_parts = network.averages_parts
        plan.word_locks = self.locks(network.locks)
        if network.subwords:
            plan.gram_starts = <int64_t*>self.hold(network.subwords.starts, np.int64)
            plan.gram_rows = <int32_t*>self.hold(network.subwords.rows, np.int32)
            plan.gram_locks = self.locks(network.subwords.locks)
            if plan.has_rates:
                plan.mean_rates = <float*>self.hold(network.rates.composed, np.float32)
        if network.documents and not frozen:
            plan.tag_locks = self.locks(network.documents.locks)
        if network.tree:
            plan.path_starts = <int64_t*>self.hold(network.tree.starts, np.int64)
            plan.path_steps = <int32_t*>self.hold(network.tree.steps, np.int32)
        return plan

    cdef Worker* worker(self, Plan plan, network, layers, Py_ssize_t span_size) except NULL:
        cdef Worker* worker = <Worker*>self.allocate(sizeof(Worker))
        cdef size_t most = span_size + 2 * plan.window + 1 + CHUNK
        cdef size_t row = whole_lines(plan.output_dim) * sizeof(float)
        worker.plan, worker.span_tokens = plan, span_size
        worker.span.words = <int32_t*>self.allocate(most * sizeof(int32_t))
        worker.span.sentences = <Sentence*>self.allocate(most * sizeof(Sentence))
        worker.rows = <float**>self.allocate(most * sizeof(float*))
        worker.target_rows = <float**>self.allocate(most * sizeof(float*))
        worker.gains = <float*>self.allocate(most * sizeof(float))
        worker.sizes = <float*>self.allocate(most * sizeof(float))
        for i in range(FS_OUTPUTS):
            worker.idle_rows[i] = <float*>self.allocate(row)
        cdef uint8_t* rows = <uint8_t*>self.allocate(2 * AT_ONCE * row)
        for i in range(AT_ONCE):
            worker.hidden[i] = <float*>(rows + <size_t>i * row)
            worker.gradients[i] = <float*>(rows + <size_t>(AT_ONCE + i) * row)
        if network.position_weights is not None:
            worker.spare_row = <float*>self.allocate(row)
            worker.zero_row = <float*>self.allocate(row)
            worker.taps.rows = <float**>self.allocate(2 * (plan.window + FS_RUN) * sizeof(float*))
            worker.taps.gains = <float*>self.allocate(2 * (plan.window + FS_RUN) * sizeof(float))
        reset_loss(&worker.loss)

        for which in range(REPLICAS):
            if layers[which]:
                replica_of(worker, which)[0] = self.replica(layers, which)
        if network.subwords:
            self.make_composites(worker, min(<Py_ssize_t>most, plan.word_count), network.subwords)
        if network.negative:
            worker.noise = self.noise(network.alias_table, network.negative, plan)
        if plan.softmax:
            worker.scores = <float*>self.allocate(2 * whole_lines(plan.target_count) * 4)
        if network.documents:
            worker.tags.vectors = <float*>self.hold(network.documents.vectors, np.float32)
        return worker

    cdef int make_overlays(self, Worker* worker, network, layers, int thread) except -1:
        """There is room for every row, but only the pages that a round touches take memory."""
        cdef Overlay* overlay
        matrices = [layer and layer.weights for layer in layers]
        matrices.append(network.documents and network.documents.vectors)
        for which, matrix in enumerate(matrices):
            if matrix is None:
                continue
            overlay, (count, dim) = &worker.overlays[<int>which], matrix.shape
            overlay.shared = <float*>self.hold(matrix, np.float32)
            overlay.dim, overlay.stride = dim, whole_lines(dim)
            overlay.places = <int32_t*>self.allocate(count * sizeof(int32_t))
            overlay.rows = <int32_t*>self.allocate((count + 1) * sizeof(int32_t))
            overlay.uses = <uint32_t*>self.allocate((count + 1) * sizeof(uint32_t))
            overlay.totals = <atomic[uint32_t]*>self.totals(("overlay", which), count)
            key = thread, which, count, dim
            if key not in network.scratch:
                network.scratch[key] = aligned_zeros(count + 1, overlay.stride)
            overlay.copies = <float*>self.hold(network.scratch[key], np.float32)
            if which < len(layers):
                replica_of(worker, which).overlay = overlay
                overlay.rates = replica_of(worker, which).rates
            else:
                worker.tags.overlay = overlay
        return 0

    cdef int make_pools(self, Worker* worker, Py_ssize_t most_tags) except -1:
        cdef size_t most = most_tags + 2 * worker.plan.window + CHUNK
        for i in range(FS_GROUP):
            worker.pools[i].rows = <float**>self.allocate(most * sizeof(float*))
            worker.pools[i].gains = <float*>self.allocate(most * sizeof(float))
        return 0

    cdef int make_composites(self, Worker* worker, Py_ssize_t words, subwords) except -1:
        cdef size_t stride = whole_lines(worker.plan.dim)
        longest = 1 + np.sort(np.diff(subwords.starts))[-words:]
        cdef size_t parts = longest.max(), all_parts = longest.sum()
        worker.composites.crowds = <uint32_t*>self.allocate(len(subwords.vectors) * 4)
        worker.composites.numbers = <int32_t*>self.allocate(worker.plan.word_count * 4)
        worker.composites.words = <int32_t*>self.allocate(words * sizeof(int32_t))
        worker.composites.uses = <uint32_t*>self.allocate(words * sizeof(uint32_t))
        worker.composites.stride = stride
        worker.composites.vectors = <float*>self.allocate(words * stride * sizeof(float))
        worker.composites.bases = <float*>self.allocate(words * stride * sizeof(float))
        worker.composites.starts = <Py_ssize_t*>self.allocate((words + 1) * sizeof(Py_ssize_t))
        worker.composites.rows = <float**>self.allocate(all_parts * sizeof(float*))
        worker.composites.grams = <int32_t*>self.allocate(all_parts * sizeof(int32_t))
        worker.composites.part_crowds = <uint32_t*>self.allocate(all_parts * sizeof(uint32_t))
        worker.composites.gains = <float*>self.allocate(parts * sizeof(float))
        return 0

    cdef Replica replica(self, layers, int which) except *:
        layer = layers[which]
        cdef Replica replica
        cdef size_t count = len(layer.rows)
        memset(&replica, 0, sizeof(replica))
        replica.shared = <float*>self.hold(layer.weights, np.float32)
        replica.dim = layer.weights.shape[1]
        replica.first_row = layer.rows[int(count > 1)]
        if layer.rates is not None:
            replica.rates = <float*>self.hold(layer.rates, np.float32)
        if layer.slots is not None:
            replica.slots = <uint16_t*>self.hold(layer.slots, np.uint16)
            replica.slot_mask = len(layer.slots) - 1 if len(layer.slots) < len(layer.weights) else 0
        replica.rows, replica.slot_count = <int32_t*>self.hold(layer.rows, np.int32), count
        replica.stride = whole_lines(replica.dim)
        replica.copies = <float*>self.allocate(count * replica.stride * sizeof(float))
        replica.bases = <float*>self.allocate(count * replica.stride * sizeof(float))
        replica.uses = <uint32_t*>self.allocate(count * sizeof(uint32_t))
        replica.totals = self.totals(("replica", which), count)
        replica.seen = <uint32_t*>self.allocate(count * sizeof(uint32_t))
        replica.due = <int32_t*>self.allocate(count * sizeof(int32_t))
        return replica

    cdef Noise noise(self, table, int negative, Plan plan) except *:
        cdef Noise noise
        cdef uint64_t size = 1 << int(ring_size(negative)).bit_length()
        memset(&noise, 0, sizeof(noise))
        noise.table, noise.table_size = <Alias*>self.hold(table, np.uint32), len(table)
        noise.count, noise.read_only = negative, plan.frozen
        noise.sharers = FS_GROUP
        if plan.frozen:  # one document would meet a shared set five times
            noise.sharers = 1
        elif plan.composition == Composition.EACH:  # a window shares already: few would be noisy
            noise.sharers = min(negative, FS_GROUP)
        noise.ring, noise.mask = <float**>self.allocate(size * sizeof(float*)), size - 1
        noise.rates = <float*>self.allocate(size * sizeof(float))
        return noise
