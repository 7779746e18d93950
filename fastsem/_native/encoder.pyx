"""Turns tokens into ids, a batch at a time."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_ITEM, PySequence_Fast_GET_SIZE
from cython.parallel cimport prange
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint8_t
from libcpp.vector cimport vector

from fastsem._native.arrays cimport to_array
from fastsem._native.token_table cimport (
    LONGEST_TOKEN, MISSING, QUERIES, Query, Spelling, clear, find, insert, prepare,
)
from fastsem._native.untracked cimport untracked
from fastsem._native.whitespace cimport is_ascii_space, space_width, token_end

import numpy as np


cdef extern from "Python.h":
    bint PyUnicode_CheckExact(PyObject* token)
    bint PyUnicode_IS_COMPACT(PyObject* token)
    int PyUnicode_KIND(PyObject* token)
    void* PyUnicode_DATA(PyObject* token)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* token)
    str PyUnicode_FromKindAndData(int width, const void* data, Py_ssize_t length)


cdef class Encoder:
    """Numbers tokens in order of first sight, and counts them.

    Given a `vocabulary`, all tokens outside it share id 0, and take no memory.
    """

    def __init__(self, vocabulary=None):
        self.vocabulary = vocabulary
        self.forget()

    @property
    def counts(self):
        return to_array(self.totals.data(), len(self.tokens), np.int64)

    @property
    def remembered_bytes(self):
        return self.table.long_tokens.size() + 16 * self.table.used

    def forget(self):
        """Start numbering afresh, with a new list of `tokens`."""
        self.tokens = [] if self.vocabulary is None else [object()]
        self.totals.assign(len(self.tokens), 0)
        clear(&self.table)

    cdef int32_t number(self, token) except -1:
        """The id for a token that has none yet."""
        if self.vocabulary is not None and token not in self.vocabulary:
            return 0
        if self.totals.size() == INT32_MAX:
            raise ValueError(f"a corpus may hold at most {INT32_MAX} distinct tokens")
        self.tokens.append(token)
        self.totals.push_back(0)
        return self.totals.size() - 1

    cdef tuple take_batch(self):
        batch = (to_array(self.ids.data(), self.ids.size(), np.int32),
                 to_array(self.ends.data(), self.ends.size(), np.int64))
        self.ids.clear()
        self.ends.clear()
        return batch


cdef inline bint is_placeholder(Encoder encoder, int32_t id) noexcept:
    return id == 0 and encoder.vocabulary is not None


cdef inline int32_t remember(Encoder encoder, Spelling spelling, int32_t id) except -1:
    if not is_placeholder(encoder, id):
        insert(&encoder.table, spelling, id)
    return id


cdef class SentenceEncoder(Encoder):
    """Encodes sequences of Python objects.

    A dict decides what a token's id is, so tokens are equal exactly when Python says so. The table
    is a cache in front of it, which spares all but the first sight of each string.
    """

    def forget(self):
        Encoder.forget(self)
        self.index = {}

    def encode(self, sentences, size_t size):
        """Take whole sentences from an iterator, up to about `size` tokens; return (ids, ends)."""
        for sentence in sentences:
            if type(sentence) is not list and type(sentence) is not tuple:
                sentence = as_list(sentence)
            self.add(sentence)
            self.ends.push_back(self.ids.size())
            if self.ids.size() + self.ends.size() >= size:
                break
        return self.take_batch()

    cdef int add(self, sentence) except -1:
        cdef Query[QUERIES] queries
        cdef Py_ssize_t start = 0, count, at
        cdef int32_t id
        while start < PySequence_Fast_GET_SIZE(sentence):
            count = min(<Py_ssize_t>QUERIES, PySequence_Fast_GET_SIZE(sentence) - start)
            # Borrowed: counting references would write to every string in the corpus.
            for at in range(count):
                if not spell(self, PySequence_Fast_GET_ITEM(sentence, start + at), &queries[at]):
                    count = at
                    break
            for at in range(count):
                id = find(&self.table, &queries[at])
                if id == MISSING:
                    id = remember(self, queries[at].token, self.identify(copy(queries[at].token)))
                emit(self, id)
            if not count:
                emit(self, self.identify(<object>PySequence_Fast_GET_ITEM(sentence, start)))
            start += max(count, 1)
            if self.ids.size() & 0xFFFF < QUERIES:
                PyErr_CheckSignals()
        return 0

    cdef int32_t identify(self, token) except -1:
        id = self.index.get(token)
        if id is None:
            id = self.number(token)
            if not is_placeholder(self, id):
                self.index[token] = id
        return id


cdef inline bint spell(Encoder encoder, PyObject* token, Query* query) noexcept:
    """Whether the table can look this token up: only plain strings have a spelling."""
    if not (PyUnicode_CheckExact(token) and PyUnicode_IS_COMPACT(token)):
        return False
    cdef int width = PyUnicode_KIND(token)
    cdef Py_ssize_t size = PyUnicode_GET_LENGTH(token) * width
    query[0] = prepare(&encoder.table, Spelling(<const char*>PyUnicode_DATA(token), size, width))
    return size < LONGEST_TOKEN


cdef str copy(Spelling token):
    """Originals are strewn over the corpus's memory, where every use would miss the cache."""
    return PyUnicode_FromKindAndData(token.width, token.data, token.size // token.width)


cpdef list as_list(sentence):
    if isinstance(sentence, (str, bytes)):
        raise TypeError(
            f"each sentence must be a list of tokens, not a string such as {sentence[:40]!r}; "
            "split them first: [line.split() for line in lines]"
        )
    return sentence.tolist() if isinstance(sentence, np.ndarray) else list(sentence)


def spell_out(const int32_t[::1] ids, Py_ssize_t start, Py_ssize_t end, list tokens not None):
    if not 0 <= start <= end <= ids.shape[0]:
        raise ValueError("a sentence ends outside the text")
    with cython.boundscheck(True):
        return untracked([tokens[ids[at]] for at in range(start, end)])


# A scan writes one mark for each token or line break: an id, LINE_BREAK, or, for a token that is
# not in the table yet, NEW_TOKEN minus its offset in the text.
cdef enum:
    LINE_BREAK = -1
    NEW_TOKEN = -2


@cython.final
cdef class TextEncoder(Encoder):
    """Encodes UTF-8 text, in blocks that end at white space: `scan` a block, then `collect` it.

    Scanning only reads the table, so it runs in parallel. Collecting numbers the few new tokens
    in the order of the text, so the ids do not depend on the number of threads.
    """

    cdef readonly int64_t line
    cdef int64_t last_line, longest_sentence, sentence_length
    cdef bint split_lines, keep_empty
    cdef bytes text
    cdef int32_t[::1] marks      # a piece's marks start at its own offset in the text
    cdef vector[Py_ssize_t] starts, mark_counts

    def start_file(self, bint split_lines, bint keep_empty, int64_t longest_sentence,
                   int64_t last_line):
        self.split_lines, self.keep_empty = split_lines, keep_empty
        self.longest_sentence = longest_sentence
        self.line, self.last_line, self.sentence_length = 1, last_line, 0

    def scan(self, bytes text, int threads):
        cdef const uint8_t* data = text
        cdef Py_ssize_t size = len(text), piece, pieces = 4 * threads, cut = 0
        if size >= LONGEST_TOKEN:
            raise ValueError("the block is too long")
        if self.text is None or self.marks.shape[0] <= size:
            self.marks = np.empty(2 * size + 1, np.int32)
        self.text = text
        self.starts.assign(pieces + 1, size)
        self.mark_counts.assign(pieces, 0)
        for piece in range(pieces):
            cut = max(cut, size * piece // pieces)
            while 0 < cut < size and not is_ascii_space(data[cut]):
                cut += 1
            self.starts[piece] = cut
        for piece in prange(pieces, nogil=True, num_threads=threads, schedule="dynamic"):
            self.mark_counts[piece] = self.mark(data, self.starts[piece], self.starts[piece + 1])

    cdef Py_ssize_t mark(self, const uint8_t* data, Py_ssize_t start,
                         Py_ssize_t stop) noexcept nogil:
        cdef const uint8_t* at = data + start
        cdef const uint8_t* end = data + stop
        cdef int32_t* marks = &self.marks[start]
        cdef Query[QUERIES] queries
        cdef Py_ssize_t[QUERIES] places
        cdef Py_ssize_t count = 0, width, waiting, i
        cdef int32_t id
        while at < end:
            waiting = 0
            while at < end and waiting < QUERIES:
                width = space_width(at)
                if width:
                    marks[count] = LINE_BREAK
                    count += at[0] == b"\n" or (at[0] == b"\r" and at[1] != b"\n")
                    at += width
                else:
                    queries[waiting], places[waiting] = self.query(at, end), count
                    at += queries[waiting].token.size
                    at += at[0] == b" "
                    waiting, count = waiting + 1, count + 1
            for i in range(waiting):
                id = find(&self.table, &queries[i])
                if id == MISSING:
                    id = NEW_TOKEN - (queries[i].token.data - <const char*>data)
                marks[places[i]] = id
        return count

    cdef inline Query query(self, const uint8_t* start, const uint8_t* end) noexcept nogil:
        return prepare(&self.table, Spelling(<const char*>start, token_end(start, end) - start, 1))

    def collect(self, bint end_of_file):
        """Return (ids, ends). Tokens past the last end begin a sentence of the next batch."""
        cdef size_t piece
        cdef Py_ssize_t at
        cdef int32_t mark
        for piece in range(self.mark_counts.size()):
            for at in range(self.starts[piece], self.starts[piece] + self.mark_counts[piece]):
                mark = self.marks[at]
                if self.line > self.last_line:
                    break
                if mark == LINE_BREAK:
                    self.line += 1
                    if self.split_lines:
                        self.end_sentence(self.keep_empty)
                    continue
                emit(self, mark if mark >= 0 else self.resolve(NEW_TOKEN - mark))
                self.sentence_length += 1
                if self.sentence_length == self.longest_sentence:
                    self.end_sentence(False)
        if end_of_file:
            self.end_sentence(False)
        return self.take_batch()

    cdef int32_t resolve(self, Py_ssize_t offset) except -1:
        cdef const uint8_t* data = self.text
        cdef Query query = self.query(data + offset, data + len(self.text))
        cdef int32_t id = find(&self.table, &query)
        if id != MISSING:
            return id
        token = query.token.data[:query.token.size].decode("utf-8")
        return remember(self, query.token, self.number(token))

    cdef int end_sentence(self, bint even_empty) except -1:
        if self.sentence_length or even_empty:
            self.ends.push_back(self.ids.size())
        self.sentence_length = 0
        return 0
