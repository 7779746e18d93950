"""Vectors and labels for documents, from rows that are dense or quantised."""

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.ref cimport Py_INCREF
from cpython.tuple cimport PyTuple_New, PyTuple_SET_ITEM
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memchr, memcpy, memset
from libcpp.string cimport string
from libcpp.vector cimport vector

from fastsem._native.classify.features cimport FeatureMap, Workspace, find_features
from fastsem._native.classify.lexicon cimport (
    END_HASH, LONGEST_TEXT, UNKNOWN, Lexicon, Token, has_prefix, is_end, look_up, split,
    whole_token,
)
from fastsem._native.classify.narrow cimport pool_rows
from fastsem._native.classify.ranking cimport (
    HIERARCHICAL, SIGMOIDS, Best, Choice, Head, finish, rank_flat, rank_tree, smoothed,
)
from fastsem._native.classify.texts cimport Text, in_utf8, most_bytes, text_of
from fastsem._native.common.arrays cimport address_of
from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_PREFETCH_READ, active_kernels, fs_prefetch
from fastsem._native.common.parallel cimport on_demand, parallel_for, thread_number
from fastsem._native.common.untracked cimport untracked
from fastsem._native.search.codes cimport Codes, as_codes, decode_row, norm_of

import numpy as np

from fastsem._native.text.words import as_text
from fastsem._util.arrays import aligned_zeros, whole_lines

cdef enum:
    TILE = 64        # rows that are added up at once
    BRIEF = 1 << 12  # bytes that are not worth letting go of the GIL for
    CLAIM = 1 << 14  # bytes that a thread takes at a time
    KEPT = 1 << 20   # bytes of a document whose room is worth keeping
    SMALL_TREE = 1 << 13  # numbers, up to which it is quicker to score all of its nodes

cdef object empty = np.empty, OBJECT = np.dtype(object), FLOAT = np.dtype(np.float32)
cdef const float[::1] SIGMOID_TABLE = (
    1 / (1 + np.exp(-np.linspace(-8, 8, SIGMOIDS + 1)))
).astype(np.float32)


cdef inline void* data_of(array) except NULL:
    """`address_of` in a tenth of the time, for an array that was just made."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    PyBuffer_Release(&view)
    return view.buf


cdef enum Kind:
    RANK, SPREAD, EMBED, EMBED_WORD


cdef struct Job:
    Kind kind
    Best best
    float* values  # results, by text
    int32_t* numbers


@cython.final
cdef class Texts:
    """A list of strings, of which a missing one is empty; or bytes that end with a line break."""

    cdef vector[Text] texts
    cdef readonly size_t size, longest  # in UTF-8, at most
    cdef object held

    def __init__(self, given):
        cdef Text each
        cdef const char* start
        cdef const char* stop
        cdef const char* end
        if isinstance(given, bytes):
            self.held, start, stop = given, <bytes>given, <char*>given + len(given)
            while (end := <char*>memchr(start, b"\n", stop - start)) != NULL:
                self.texts.push_back(Text(start, end - start, 0))
                start = end + 1
        else:
            self.held = [text if type(text) is str else as_text(text) for text in given]
            for text in <list>self.held:
                self.texts.push_back(text_of(<str>text))
        for each in self.texts:
            self.size, self.longest = self.size + each.length, max(self.longest, most_bytes(each))

    def __len__(self):
        return self.texts.size()

    def has_line_breaks(self):
        """Of a list."""
        for text in <list>self.held:
            if "\n" in <str>text:
                return True
        return False


@cython.boundscheck(True)
def ragged(const int32_t[:, ::1] numbers, chances, list names not None):
    """The rows of `predict` without their filling: lists of names, and arrays."""
    cdef Py_ssize_t row, count, k = numbers.shape[1]
    cdef list labels = [], arrays = list(chances), own
    for row in range(numbers.shape[0]):
        own = [names[numbers[row, count]] for count in range(k) if numbers[row, count] >= 0]
        labels.append(untracked(own))
        if len(own) < k:
            arrays[row] = arrays[row][:len(own)]
    return labels, arrays


@cython.final
cdef class Room(Workspace):
    cdef float* hidden
    cdef float* decoded
    cdef float* scores
    cdef Choice* choices
    cdef Choice* stack


@cython.final
cdef class Predictor:
    """`inputs` have the rows that `features` speak of. `lexicon` has its words, then any labels.

    Without a `head` it only embeds. That is a loss, the number of labels, their `outputs` or None
    if the inputs have been multiplied by them, and the children of a tree's nodes.
    """

    cdef Lexicon lexicon
    cdef FeatureMap features
    cdef string prefix
    cdef const float* dense  # or else there are codes
    cdef Codes codes
    cdef Head head
    cdef Py_ssize_t dim, stride, label_stride
    cdef const int32_t* in_order  # 0, 1, 2...
    cdef Token end
    cdef object held
    cdef list idle  # rooms for single documents; callers on many threads take one apiece

    def __init__(self, Lexicon lexicon not None, FeatureMap features not None, bytes prefix, inputs,
                 head=None):
        self.lexicon, self.features, self.prefix, self.idle = lexicon, features, prefix, []
        self.dim, self.stride, self.held = inputs.shape[1], whole_lines(inputs.shape[1]), [inputs]
        if len(inputs) != features.row_count or lexicon.count < features.layout.words:
            raise ValueError(f"the input vectors must have {features.row_count:,} rows")
        if isinstance(inputs, np.ndarray):
            self.dense = <float*>self.hold(inputs, np.float32)
        else:
            self.codes = as_codes(inputs)
        self.in_order = <int32_t*>self.hold(np.arange(max(TILE, self.dim)), np.int32)
        end = lexicon.find(b"</s>")
        self.end = Token(0, 0, <uint32_t>END_HASH, end if end < features.layout.words else UNKNOWN)
        if head is None:
            return
        loss, labels, outputs, children = head
        self.label_stride = whole_lines(labels)
        self.head = Head(loss, labels, self.dim, NULL, NULL, NULL, &SIGMOID_TABLE[0])
        if (self.dim != labels if outputs is None else outputs.shape != (labels, self.dim)):
            raise ValueError(f"the output vectors must have the shape {(labels, self.dim)}")
        if outputs is not None and loss == HIERARCHICAL and outputs.size > SMALL_TREE:
            self.head.outputs = <float*>self.hold(outputs, np.float32)
        elif outputs is not None:
            columns = aligned_zeros(self.dim, self.label_stride)
            columns[:, :labels] = outputs.T
            self.head.columns = <float*>self.hold(columns, np.float32)
        if loss == HIERARCHICAL:
            self.head.children = <int32_t*>self.hold(children, np.int32)

    cdef void* hold(self, array, dtype) except NULL:
        self.held.append(array := np.ascontiguousarray(array, dtype))
        return address_of(array)

    cdef Room room(self, size_t size):
        if size > 4 * <size_t>LONGEST_TEXT:
            raise ValueError(f"a document may have at most {LONGEST_TEXT >> 20} MiB")
        cdef Room room = Room(self.features, size)
        room.text = <char*>room.allocate(size)
        room.hidden = <float*>room.allocate(4 * self.stride)
        room.scores = <float*>room.allocate(4 * self.label_stride)
        room.choices = <Choice*>room.allocate((self.head.labels + 1) * sizeof(Choice))
        room.stack = <Choice*>room.allocate((self.head.labels + 1) * sizeof(Choice))
        if not self.dense:
            room.decoded = <float*>room.allocate(4 * TILE * self.stride)
            memset(room.decoded, 0, 4 * TILE * self.stride)
        return room

    cdef Py_ssize_t find_rows(self, Text text, bint is_word, Room room) noexcept nogil:
        text = in_utf8(text, room.text)
        cdef const char* data = <char*>text.data
        cdef Token* tokens = room.tokens
        cdef Py_ssize_t count = 1, words = 0, at
        if is_word:
            tokens[0] = whole_token(data, 0, text.length)
        else:
            count = split(&self.lexicon.table, data, 0, text.length, tokens)
        look_up(&self.lexicon.table, data, tokens, count)
        if is_word:
            if is_end(data, tokens[0]):
                tokens[0] = self.end
            elif tokens[0].id >= self.features.layout.words:
                tokens[0].id = UNKNOWN
            return find_features(&self.features.layout, active_kernels(), data, 1, room)
        for at in range(count):  # labels in the text are no part of it
            tokens[words] = tokens[at]
            words += tokens[at].id < self.features.layout.words and not (
                has_prefix(data, tokens[at], self.prefix) and tokens[at].id == UNKNOWN
            )
        tokens[words] = self.end
        return find_features(&self.features.layout, active_kernels(), data, words + 1, room)

    cdef inline void ask_for(self, const int32_t* rows, Py_ssize_t count) noexcept nogil:
        cdef Py_ssize_t at, dim = self.dim
        for at in range(count):
            if 16 % dim:
                fs_prefetch(self.dense + rows[at] * dim, dim, False)
            else:
                FS_PREFETCH_READ(self.dense + rows[at] * dim)

    cdef void add_dense(self, const int32_t* rows, Py_ssize_t count, float* sum) noexcept nogil:
        cdef float* pointers[TILE + 1]
        cdef Py_ssize_t first, at, size, dim = self.dim
        pointers[0] = sum
        self.ask_for(rows, min(TILE, count))
        for first from 0 <= first < count by TILE:
            size = min(TILE, count - first)
            for at in range(size):
                pointers[at + 1] = <float*>self.dense + rows[first + at] * dim
            self.ask_for(rows + first + size, min(TILE, count - first - size))
            pool_rows(active_kernels(), sum, pointers, size + 1, 1, dim)

    cdef void add_codes(self, const int32_t* rows, Py_ssize_t count, Room room) noexcept nogil:
        cdef Codes codes = self.codes
        cdef float* decoded = room.decoded
        cdef float[TILE] norms
        cdef Py_ssize_t first, at, stride = self.stride
        for at in range(count):
            FS_PREFETCH_READ(codes.codes + rows[at] * codes.parts)
        for first from 0 <= first < count by TILE:
            for at in range(min(TILE, count - first)):
                decode_row(&codes, rows[first + at], decoded + at * stride)
                norms[at] = norm_of(&codes, rows[first + at])
            active_kernels().combine(room.hidden, 1, decoded, stride, self.in_order, norms,
                                     min(TILE, count - first))

    cdef Py_ssize_t compose(self, Text text, bint is_word, Room room) noexcept nogil:
        """The mean of its rows, in `room.hidden`. Returns how many they are."""
        cdef Py_ssize_t count = self.find_rows(text, is_word, room), at
        cdef float share = 1.0 / max(count, 1)
        memset(room.hidden, 0, 4 * self.stride)
        if self.dense:
            self.add_dense(room.rows, count, room.hidden)
        else:
            self.add_codes(room.rows, count, room)
        for at in range(self.stride):
            room.hidden[at] *= share
        return count

    cdef Py_ssize_t choose(self, Text text, Best best, Room room) noexcept nogil:
        """Fill `room.choices`, and return how many there are."""
        cdef float* scores = room.scores if self.head.columns else room.hidden
        best.choices = room.choices
        if not self.compose(text, False, room):
            return 0
        if self.head.columns:
            active_kernels().combine(scores, 0, self.head.columns, self.label_stride, self.in_order,
                                     room.hidden, self.dim)
        if self.head.loss == HIERARCHICAL:
            rank_tree(&self.head, active_kernels(), scores, room.stack, &best)
        else:
            rank_flat(&self.head, active_kernels(), scores, &best)
        finish(&best)
        return best.count

    cdef Best wanted(self, Py_ssize_t k, float threshold) except *:
        if k < 1 and k != -1:
            raise ValueError(f"k must be at least 1, or -1 for all labels, not {k}")
        if threshold != threshold:
            raise ValueError("threshold must be a number, not nan")
        k = self.head.labels if k < 0 else min(k, self.head.labels)
        return Best(NULL, 0, k, smoothed(max(threshold, 0)), True)

    cdef Room choose_here(self, str text, Best* best, list names):
        """Fills `best`, which points into the room. Hand that to `release`."""
        cdef Text document = text_of(text)
        cdef size_t size = most_bytes(document)
        if len(names) != self.head.labels:
            raise ValueError(f"the model must have {self.head.labels} labels")
        cdef Room room
        with cython.critical_section(self):
            room = self.idle.pop() if self.idle else None
        if room is None or room.most_bytes < size:
            room = self.room(size + size // 2 + BRIEF if size < KEPT else size)
        if size < BRIEF:
            best.count = self.choose(document, best[0], room)
        else:
            with nogil:
                best.count = self.choose(document, best[0], room)
        best.choices = room.choices
        return room

    cdef int release(self, Room room) except -1:
        if room.most_bytes < 2 * KEPT:
            with cython.critical_section(self):
                self.idle.append(room)
        return 0

    def predict_one(self, str text not None, Py_ssize_t k, float threshold, list names not None):
        """A tuple of the best labels' `names`, and their probabilities in float64."""
        cdef Best best = self.wanted(k, threshold)
        cdef Room room = self.choose_here(text, &best, names)
        cdef Py_ssize_t at
        labels, chances = PyTuple_New(best.count), empty(best.count)
        cdef double* out = <double*>data_of(chances)
        for at in range(best.count):
            Py_INCREF(name := names[best.choices[at].label])
            PyTuple_SET_ITEM(labels, at, name)
            out[at] = best.choices[at].probability
        self.release(room)
        return labels, chances

    def predict_row(self, str text not None, Py_ssize_t k, float threshold, list names not None):
        """The same as arrays of k objects and of float32 up to 1, filled up with None and 0."""
        cdef Best best = self.wanted(k, threshold)
        cdef Room room = self.choose_here(text, &best, names)
        cdef Py_ssize_t at
        labels, chances = empty(best.k, OBJECT), empty(best.k, FLOAT)
        cdef float* out = <float*>data_of(chances)
        for at in range(best.k):
            out[at] = min(best.choices[at].probability, 1) if at < best.count else 0
        for at in range(best.count):
            labels[at] = names[best.choices[at].label]
        self.release(room)
        return labels, chances

    def predict(self, Texts texts not None, Py_ssize_t k, float threshold, int threads,
                Control control):
        """For each text, its best labels' numbers and probabilities, filled up with -1 and 0."""
        cdef Best best = self.wanted(k, threshold)
        labels = np.full((len(texts), best.k), -1, np.int32)
        chances = np.zeros(labels.shape, np.float32)
        self.run(texts, Job(RANK, best, <float*>address_of(chances), <int32_t*>address_of(labels)),
                 threads, control)
        return labels, chances

    def probabilities(self, Texts texts not None, int threads, Control control):
        """Each text's probability of each label."""
        chances = np.zeros((len(texts), self.head.labels), np.float32)
        cdef Best best = Best(NULL, 0, self.head.labels, 0, False)
        self.run(texts, Job(SPREAD, best, <float*>address_of(chances), NULL), threads, control)
        return chances

    def embed(self, Texts texts not None, bint are_words, int threads, Control control):
        """The mean of each document's rows, or of each word's; and how many those are."""
        vectors, sizes = np.empty((len(texts), self.dim), np.float32), np.empty(len(texts), "i4")
        self.run(texts, Job(EMBED_WORD if are_words else EMBED, Best(NULL, 0, 0, 0, False),
                            <float*>address_of(vectors), <int32_t*>address_of(sizes)),
                 threads, control)
        return vectors, sizes

    cdef int run(self, Texts texts, Job job, int threads, Control control) except -1:
        rooms = [self.room(texts.longest) for _ in range(threads)]
        cdef vector[void*] pointers
        for room in rooms:
            pointers.push_back(<void*>room)
        cdef Py_ssize_t count = texts.texts.size(), claim = CLAIM * count // (texts.size + 1)
        with nogil:
            parallel_for(on_demand(count, threads, min(1 + claim, 256), control), Predictor.serve,
                         self, texts.texts.data(), &job, pointers.data())
        return 0

    cdef void serve(self, const Text* texts, const Job* job, void** rooms,
                    Py_ssize_t number) noexcept nogil:
        self.serve_in(texts[number], job, <Room>rooms[thread_number], number)

    cdef void serve_in(self, Text text, const Job* job, Room room,
                       Py_ssize_t number) noexcept nogil:
        cdef Py_ssize_t at, first = number * job.best.k
        if job.kind == EMBED or job.kind == EMBED_WORD:
            job.numbers[number] = self.compose(text, job.kind == EMBED_WORD, room)
            memcpy(job.values + number * self.dim, room.hidden, 4 * self.dim)
            return
        for at in range(self.choose(text, job.best, room)):
            if job.kind == RANK:
                job.values[first + at] = room.choices[at].probability
                job.numbers[first + at] = room.choices[at].label
            else:
                job.values[first + room.choices[at].label] = room.choices[at].probability
