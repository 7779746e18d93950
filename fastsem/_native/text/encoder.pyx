"""Numbers tokens, a batch at a time, and reads sentences of Python objects."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport upper_bound
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport to_array
from fastsem._native.common.gil cimport is_steady_list
from fastsem._native.common.parallel cimport in_a_burst, parallel_for
from fastsem._native.text.token_table cimport (
    LONGEST_TOKEN, MISSING, QUERIES, Query, Spelling, TokenTable, clear, find, insert, prepare,
)
from fastsem._native.common.untracked cimport untracked

import numpy as np


cdef extern from "Python.h" nogil:
    bint PyUnicode_CheckExact(PyObject* token)
    bint PyUnicode_IS_COMPACT(PyObject* token)
    int PyUnicode_KIND(PyObject* token)
    void* PyUnicode_DATA(PyObject* token)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* token)
    bint PyLong_CheckExact(PyObject* token)
    long long PyLong_AsLongLongAndOverflow(PyObject* token, int* overflow)

cdef extern from "Python.h":
    str PyUnicode_FromKindAndData(int width, const void* data, Py_ssize_t length)

cdef enum:
    PIECE = 1 << 13  # tokens that a thread takes at a time
    NUMBER = 3       # a width that no string has


cdef struct Held:
    TokenTable* table
    vector[PyObject**] items  # by sentence
    vector[int64_t] starts    # by sentence, and one more
    int32_t* ids


@cython.final
cdef class PackedTokens:
    """A sequence of tokens that are made when they are asked for. Most of a large corpus's distinct
    tokens are too rare for any model, and as objects they would take several times the memory."""

    def __len__(self):
        return self.widths.size()

    def __getitem__(self, where):
        ids = range(len(self))[where]
        return [self[id] for id in ids] if type(ids) is range else token_of(
            self.spelling(ids), self.form
        )

    def __iter__(self):
        cdef size_t id
        for id in range(self.widths.size()):
            yield token_of(self.spelling(id), self.form)

    cdef Spelling spelling(self, size_t id) noexcept:
        cdef size_t start = self.starts[id]
        return Spelling(self.spellings.data() + start, self.starts[id + 1] - start, self.widths[id])


cdef class Encoder:
    """Numbers tokens in order of first sight, and counts them.

    Tokens are equal exactly when Python says so. While they all come in one `form`, the table alone
    can tell. After that a dict decides, and the table is a cache in front of it.
    Given a `vocabulary`, all tokens outside it share id 0, and take no memory. Without one,
    an encoder that `packs` leaves them in the table for as long as it can: see `take_tokens`.
    """

    def __init__(self, vocabulary=None, bint packs=False):
        self.vocabulary, self.table.spells_all = vocabulary, packs and vocabulary is None
        self.forget()

    @property
    def counts(self):
        return to_array(self.totals.data(), self.totals.size(), np.int64)

    @property
    def distinct(self):
        return self.totals.size()

    @property
    def remembered_bytes(self):
        return self.table.spellings.size() + 16 * self.table.used

    def forget(self):
        """Start numbering afresh, with a new list of `tokens`."""
        self.tokens, self.index = [] if self.vocabulary is None else [object()], None
        self.totals.assign(len(self.tokens), 0)
        self.widths.clear()
        clear(&self.table)

    def take_tokens(self):
        """The tokens by id, packed or as a list. Numbering then starts afresh."""
        tokens = self.take_packed() if self.table.spells_all else self.tokens
        self.forget()
        return tokens

    def retain(self, const int64_t[::1] ids):
        """Forget all tokens but those, which keep their counts and are numbered in that order."""
        cdef const int64_t[::1] counts = self.counts[ids]
        cdef Py_ssize_t at
        tokens = self.take_tokens()
        for at in range(ids.shape[0]):
            if self.table.spells_all:
                self.learn((<PackedTokens>tokens).spelling(ids[at]))
            else:
                self.identify(tokens[ids[at]])
            self.totals[at] = counts[at]

    cdef PackedTokens take_packed(self):
        cdef PackedTokens packed = PackedTokens()
        packed.form = self.form
        packed.widths.swap(self.widths)
        packed.spellings.swap(self.table.spellings)
        packed.starts.swap(self.table.starts)
        packed.starts.push_back(packed.spellings.size())
        clear(&self.table)
        return packed

    cpdef tuple take_batch(self):
        """(ids, ends). Tokens past the last end begin a sentence of the next batch."""
        batch = (to_array(self.ids.data(), self.ids.size(), np.int32),
                 to_array(self.ends.data(), self.ends.size(), np.int64))
        self.sentences += self.ends.size()
        self.ids.clear()
        self.ends.clear()
        return batch

    cdef int expect(self, Form form) except -1:
        """Make the table ready for tokens in that form."""
        if form != self.form and self.table.used:
            build_index(self)
            clear(&self.table)
        self.form = form
        return 0

    cdef int32_t number(self, token) except -1:
        """The id for a token that has none yet."""
        if self.vocabulary is not None and token not in self.vocabulary:
            return 0
        self.tokens.append(token)
        return self.new_id()

    cdef int32_t new_id(self) except -1:
        if self.totals.size() == INT32_MAX:
            raise ValueError(f"a corpus may hold at most {INT32_MAX} distinct tokens")
        self.totals.push_back(0)
        return self.totals.size() - 1

    cdef int32_t identify(self, token) except -1:
        """The id of any token."""
        build_index(self)
        id = self.index.get(token)
        if id is None:
            if is_missing(token):
                row = 1 + self.sentences + self.ends.size()
                raise missing_token(token, f"row {row} of the corpus, counting from 1,")
            id = self.number(token)
            if not is_placeholder(self, id):
                self.index[token] = id
        return id

    cdef int32_t learn(self, Spelling spelling) except -1:
        """The id of a token that the table does not have."""
        cdef int32_t id
        token = token_of(spelling, self.form)  # even to be packed, it must be valid
        if self.table.spells_all:
            id = self.new_id()
            self.widths.push_back(spelling.width)
        else:
            id = self.number(token) if self.index is None else self.identify(token)
        if not is_placeholder(self, id):
            insert(&self.table, spelling, id)
        return id

    def encode(self, sentences, size_t size):
        """A batch of whole sentences from an iterator, of about `size` tokens."""
        for sentence in sentences:
            self.add(as_sequence(sentence))
            self.ends.push_back(self.ids.size())
            if self.ids.size() + self.ends.size() >= size:
                break
        return self.take_batch()

    def encode_held(self, sentences, Py_ssize_t size, int threads):
        """`encode` on several threads, which first takes the whole batch's sentences. That suits
        a list, but not a generator, which may refill the list that it yields."""
        cdef Held held
        cdef list taken = []
        cdef size_t at
        for sentence in sentences:
            taken.append(sentence := as_sequence(sentence))
            size -= PySequence_Fast_GET_SIZE(sentence) + 1
            if size <= 0:
                break
        self.expect(PYTHON)
        held.starts.push_back(0)
        for sentence in taken:
            held.items.push_back(PySequence_Fast_ITEMS(sentence))
            held.starts.push_back(held.starts.back() + PySequence_Fast_GET_SIZE(sentence))
        self.ids.resize(held.starts.back())
        held.table, held.ids = &self.table, self.ids.data()
        # Any GIL is kept, so no list or string can change while the threads read it.
        parallel_for(in_a_burst((held.starts.back() + PIECE - 1) // PIECE, threads),
                     look_up_piece, &held)
        for at in range(held.items.size()):
            self.count(taken[at], held.starts[at], held.starts[at + 1])
            self.ends.push_back(held.starts[at + 1])
        return self.take_batch()

    cdef int add(self, sentence) except -1:
        """Append the tokens of a list or tuple to the batch."""
        cdef size_t start = self.ids.size(), size = PySequence_Fast_GET_SIZE(sentence)
        self.expect(PYTHON)
        self.ids.resize(start + size)
        look_up(&self.table, PySequence_Fast_ITEMS(sentence), size, self.ids.data() + start)
        return self.count(sentence, start, start + size)

    cdef int count(self, sentence, size_t start, size_t stop) except -1:
        """Count ids[start:stop], after numbering those that `look_up` left MISSING."""
        cdef Spelling spelling
        cdef Query query
        cdef long long number
        cdef size_t at
        cdef int32_t id
        for at in range(start, stop):
            id = self.ids[at]
            if id == MISSING:
                with cython.boundscheck(True):
                    token = sentence[at - start]
                spelling = spell(<PyObject*>token, &number)
                if spelling.width:
                    query = prepare(&self.table, spelling)
                    id = find(&self.table, &query)
                    if id == MISSING:
                        id = self.learn(spelling)
                else:
                    id = self.identify(token)
                self.ids[at] = id
            self.totals[id] += 1
            if not at & 0xFFFF:
                PyErr_CheckSignals()
        return 0


cdef inline bint is_placeholder(Encoder encoder, int32_t id) noexcept:
    return id == 0 and encoder.vocabulary is not None


cdef inline int build_index(Encoder encoder) except -1:
    if encoder.table.spells_all:
        encoder.tokens.extend(encoder.take_packed())
        encoder.table.spells_all = False
    if encoder.index is None:
        encoder.index = {token: id for id, token in enumerate(encoder.tokens)}
    return 0


cdef inline Spelling spell(PyObject* token, long long* number) noexcept nogil:
    """Plain strings and ints have a spelling, an int's in `number`. Otherwise the width is 0."""
    cdef int overflow = 0
    if PyLong_CheckExact(token):
        number[0] = PyLong_AsLongLongAndOverflow(token, &overflow)
        return Spelling(<const char*>number, 8, NUMBER * (not overflow))
    if not (PyUnicode_CheckExact(token) and PyUnicode_IS_COMPACT(token)):
        return Spelling(NULL, 0, 0)
    cdef int width = PyUnicode_KIND(token)
    cdef Py_ssize_t size = PyUnicode_GET_LENGTH(token) * width
    return Spelling(<const char*>PyUnicode_DATA(token), size, width * (size < LONGEST_TOKEN))


cdef void look_up(TokenTable* table, PyObject** tokens, Py_ssize_t count,
                  int32_t* ids) noexcept nogil:
    """Tokens are borrowed: counting references would write to every string in the corpus."""
    cdef Query[QUERIES] queries
    cdef long long[QUERIES] numbers
    cdef Py_ssize_t at, size
    while count:
        size = min(<Py_ssize_t>QUERIES, count)
        for at in range(size):
            queries[at].token = spell(tokens[at], &numbers[at])
        for at in range(size):
            if queries[at].token.width:
                queries[at] = prepare(table, queries[at].token)
        for at in range(size):
            ids[at] = find(table, &queries[at]) if queries[at].token.width else MISSING
        tokens, ids, count = tokens + size, ids + size, count - size


cdef object token_of(Spelling token, Form form):
    """A new object: a corpus's own are strewn over its memory, where each use misses the cache."""
    cdef int64_t number = 0
    if form == UTF8:
        return token.data[:token.size].decode("utf-8")
    if form != PYTHON or token.width == NUMBER:
        memcpy(&number, token.data, 8)
        if form == UNSIGNED:
            return <uint64_t>number
        return number
    return PyUnicode_FromKindAndData(token.width, token.data, token.size // token.width)


cdef void look_up_piece(Held* held, size_t piece) noexcept nogil:
    cdef int64_t at = <int64_t>piece * PIECE, stop = min(at + PIECE, held.starts.back()), end
    cdef size_t sentence = upper_bound(held.starts.begin(), held.starts.end(), at) - (
        held.starts.begin() + 1
    )
    while at < stop:
        end = min(held.starts[sentence + 1], stop)
        look_up(held.table, held.items[sentence] + at - held.starts[sentence], end - at,
                held.ids + at)
        at, sentence = end, sentence + 1


cpdef bint is_missing(value) except -1:
    """Whether it is None, NaN, or what pandas puts in their place."""
    if isinstance(value, (str, int)):
        return False
    if isinstance(value, (float, np.floating)):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def missing_token(token, place):
    return ValueError(
        f"{place} holds {token!r}, which is a missing value and not a token. "
        "If it is padding, cut it off: sentences may have any length"
    )


cdef inline object as_sequence(sentence):
    return sentence if is_steady_list(sentence) or type(sentence) is tuple else as_list(sentence)


cpdef list as_list(sentence):
    """A sentence's tokens as plain Python values. A missing sentence has none."""
    if type(sentence) is list or type(sentence) is tuple:
        return list(sentence)
    if hasattr(sentence, "as_py"):  # an Arrow scalar
        return as_list(sentence.as_py())
    if isinstance(sentence, (str, bytes)):
        raise TypeError(
            f"each sentence must be a list of tokens, not a string such as {sentence[:40]!r}. "
            "Pass RawText(texts), from fastsem.corpora, or split them first: "
            "[line.split() for line in lines]"
        )
    if type(sentence) is dict and str in map(type, sentence.values()):
        raise TypeError(
            f"each sentence must be a list of tokens, not a record of {list(sentence)!r:.80}: "
            "pass one of its fields"
        )
    if is_missing(sentence):
        return []
    # The items of a tensor or an Arrow array are objects of their own, which equal no int or str.
    tokens = sentence.tolist() if hasattr(sentence, "tolist") else sentence
    return tokens if tokens is not sentence and type(tokens) is list else list(tokens)


def spell_out(const int32_t[::1] ids, Py_ssize_t start, Py_ssize_t end, list tokens not None):
    if not 0 <= start <= end <= ids.shape[0]:
        raise ValueError("a sentence ends outside the text")
    with cython.boundscheck(True):
        return untracked([tokens[ids[at]] for at in range(start, end)])
