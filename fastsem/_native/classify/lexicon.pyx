"""Builds lexicons: from stored spellings, or from lines of labelled text."""

cimport cython
from libc.stdint cimport INT32_MAX, UINT32_MAX, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memchr, memcpy, strlen
from libcpp.string cimport string
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport address_of, to_array
from fastsem._native.common.parallel cimport in_a_burst, parallel_for

import numpy as np

cdef enum:
    AHEAD = 16       # tokens between asking for a slot and using it
    PIECE = 1 << 15  # bytes that a thread takes at a time
    WINDOW = 64      # tokens that are looked up together
    LABEL = -2       # the id of a label, until it has been numbered
    LINE_END = -3


cdef class Lexicon:
    """Numbers distinct tokens. `spellings` has the first of them, each followed by a NUL."""

    def __init__(self, const uint8_t[::1] spellings=b""):
        cdef const Token[::1] tokens = tokens_of(spellings, None)
        cdef Py_ssize_t at, count = tokens.shape[0]
        self.buffer, self.count = np.asarray(spellings), count
        self.table.spellings, self.table.size = <char*>address_of(self.buffer), len(spellings)
        resize(self, count)
        for at in range(count):
            FS_PREFETCH_READ(first_slot(&self.table, tokens[min(at + AHEAD, count - 1)].hash))
            slot_for(&self.table, self.table.spellings, tokens[at])[0] = Slot(
                tokens[at].hash, tokens[at].start, at + 1
            )

    @property
    def spellings(self):
        return self.buffer[:self.table.size]

    def find(self, bytes word not None):
        """Its id, or -1."""
        return slot_for(&self.table, word, whole_token(word, 0, len(word))).number - 1

    def find_all(self, spellings):
        """The id of each of some `spellings`, or -1."""
        found = tokens_of(spellings, None)
        cdef Token* tokens = <Token*>address_of(found)
        cdef const char* text = <char*>address_of(spellings)
        cdef Py_ssize_t first, at, count = len(found)
        for first from 0 <= first < count by WINDOW:
            for at in range(first + WINDOW, min(first + 2 * WINDOW, count)):
                FS_PREFETCH_READ(first_slot(&self.table, tokens[at].hash))
            look_up(&self.table, text, tokens + first, min(WINDOW, count - first))
        return found["id"].copy()

    cdef int reserve(self, Py_ssize_t words, size_t size) except -1:
        """Make room to `add` so many tokens, of so many bytes with their NULs."""
        words, size = words + self.count, size + self.table.size
        if words > INT32_MAX // 4 or size > UINT32_MAX:
            raise ValueError("the text has over 500 million distinct words, or 4 GiB of them")
        if 3 * words >= 2 * <Py_ssize_t>self.table.capacity:
            resize(self, words + words // 2)
        if size > <size_t>len(self.buffer):
            grown = np.empty(2 * size, np.uint8)
            grown[:self.table.size] = self.spellings
            self.buffer, self.table.spellings = grown, <char*>address_of(grown)
        return 0

    cdef int32_t add(self, const char* text, Token token) noexcept nogil:
        """The id of a token, which may be new."""
        cdef Slot* slot = slot_for(&self.table, text, token)
        cdef char* spelling = <char*>self.table.spellings + self.table.size
        if not slot.number:
            memcpy(spelling, text + token.start, token.size)
            spelling[token.size], self.count = 0, self.count + 1
            slot[0] = Slot(token.hash, self.table.size, self.count)
            self.table.size += token.size + 1
        return slot.number - 1


cdef int resize(Lexicon self, Py_ssize_t words) except -1:
    cdef Table old = self.table
    cdef Slot* slot
    cdef uint32_t at
    slots = np.zeros((2 * words + 16, 3), np.uint32)
    self.table.slots, self.table.capacity = <Slot*>address_of(slots), len(slots)
    for at in range(old.capacity):  # they are in the order of their hashes, so this streams
        if old.slots[at].number:
            slot = first_slot(&self.table, old.slots[at].hash)
            while slot.number:
                slot = next_slot(&self.table, slot)
            slot[0] = old.slots[at]
    self.slots = slots
    return 0


TOKEN = np.dtype([("start", "u4"), ("size", "u4"), ("hash", "u4"), ("id", "i4")])


def tokens_of(const uint8_t[::1] spellings, ids):
    """Each spelling as a token, with its entry in `ids` if they are given."""
    if len(spellings) > UINT32_MAX or len(spellings) and spellings[len(spellings) - 1]:
        raise ValueError("the vocabulary is damaged")
    found = np.empty(len(spellings) - np.count_nonzero(spellings), TOKEN)
    cdef Token[::1] tokens = found
    cdef const char* text = <char*>address_of(np.asarray(spellings))
    cdef Py_ssize_t at
    cdef uint32_t start = 0
    for at in range(tokens.shape[0]):
        tokens[at] = whole_token(text, start, strlen(text + start))
        start += tokens[at].size + 1
    if ids is not None:
        found["id"] = ids
    return found


@cython.boundscheck(True)
def select(const uint8_t[::1] spellings, const int64_t[::1] chosen):
    """The spellings with these ids, in that order."""
    starts = np.append(0, np.flatnonzero(np.asarray(spellings) == 0) + 1).astype(np.int64)
    result = np.empty(np.diff(starts)[chosen].sum(), np.uint8)
    cdef const int64_t[::1] places = starts
    cdef char* out = <char*>address_of(result)
    cdef int64_t at, size
    for at in range(chosen.shape[0]):
        size = places[chosen[at] + 1] - places[chosen[at]]
        memcpy(out, &spellings[places[chosen[at]]], size)
        out += size
    return result


@cython.final
cdef class LabeledEncoder:
    """Numbers the words of lines, if `with_words`, and the labels: those tokens with the `prefix`.

    Threads split pieces and look their tokens up. One pass then numbers the new ones in order.
    """

    cdef readonly Lexicon words, labels
    cdef string prefix
    cdef bint with_words
    cdef vector[int64_t] totals, last_lines  # by word; by label, to pass over one that is repeated
    cdef int64_t lines
    cdef object scratch

    def __init__(self, bytes prefix, bint with_words):
        self.words, self.labels = Lexicon(b"</s>\0"), Lexicon()
        self.prefix, self.with_words, self.scratch = prefix, with_words, np.empty(0, TOKEN)
        self.totals.push_back(0)

    @property
    def counts(self):
        return to_array(self.totals.data(), self.totals.size(), np.int64)

    def encode(self, bytes text not None, int threads):
        """For whole lines: their words' ids, where each line's end, and the same for labels.
        Each line's last word is "</s>", whose id is 0."""
        cdef vector[uint32_t] cuts = [0]
        cdef vector[int32_t] ids, label_ids
        cdef vector[int64_t] ends, label_ends
        cdef vector[Py_ssize_t] counts
        cdef size_t piece, first = 0, last, size = len(text)
        if size > 2 * LONGEST_TEXT or not text.endswith(b"\n"):
            raise ValueError(f"a document may have at most {LONGEST_TEXT >> 20} MiB")
        while cuts.back() < size:
            cuts.push_back(text.find(b"\n", min(cuts.back() + PIECE, size - 1)) + 1)
        counts.resize(cuts.size())
        cdef const char* data = text
        cdef Token* tokens
        while first + 1 < cuts.size():
            last = min(first + 8 * threads, cuts.size() - 1)
            if len(self.scratch) < cuts[last] - cuts[first]:
                self.scratch = np.empty(2 * (cuts[last] - cuts[first]), TOKEN)
            tokens = <Token*>address_of(self.scratch)
            with nogil:
                parallel_for(in_a_burst(last - first, threads), LabeledEncoder.scan, self, data,
                             &cuts[first], tokens, &counts[first])
            for piece in range(first, last):
                self.words.reserve(counts[piece], cuts[piece + 1] - cuts[piece])
                self.number(data, tokens + cuts[piece] - cuts[first], counts[piece], ids, ends,
                            label_ids, label_ends)
            first = last
        return (to_array(ids.data(), ids.size(), np.int32),
                to_array(ends.data(), ends.size(), np.int64),
                to_array(label_ids.data(), label_ids.size(), np.int32),
                to_array(label_ends.data(), label_ends.size(), np.int64))

    cdef void scan(self, const char* text, const uint32_t* cuts, Token* tokens, Py_ssize_t* counts,
                   Py_ssize_t piece) noexcept nogil:
        """A piece has no more tokens and line ends than bytes."""
        cdef uint32_t at = cuts[piece], end
        cdef Py_ssize_t count = 0, done = 0, i
        tokens += at - cuts[0]
        while at < cuts[piece + 1]:
            end = <const char*>memchr(text + at, b"\n", cuts[piece + 1] - at) - text
            count += split(&self.words.table, text, at, end, tokens + count)
            tokens[count], count, at = Token(end, 0, 0, 0), count + 1, end + 1
            if count - done >= WINDOW or at == cuts[piece + 1]:
                look_up(&self.words.table, text, tokens + done, (count - done) * self.with_words)
                done = count
        for i in range(count):
            if not tokens[i].size:
                tokens[i].id = LINE_END
            elif tokens[i].id == UNKNOWN and has_prefix(text, tokens[i], self.prefix):
                tokens[i].id = LABEL
        counts[piece] = count

    cdef int number(self, const char* text, const Token* tokens, Py_ssize_t count,
                    vector[int32_t]& ids, vector[int64_t]& ends, vector[int32_t]& label_ids,
                    vector[int64_t]& label_ends) except -1:
        cdef Py_ssize_t at
        cdef int32_t id
        cdef size_t first = ids.size(), i
        for at in range(count):
            FS_PREFETCH_READ(first_slot(&self.words.table, tokens[min(at + AHEAD, count - 1)].hash))
            id = tokens[at].id
            if id == LABEL:
                self.labels.reserve(1, tokens[at].size + 1)
                id = self.labels.add(text, tokens[at])
                self.last_lines.resize(self.labels.count, -1)
                if self.last_lines[id] != self.lines:
                    self.last_lines[id] = self.lines
                    label_ids.push_back(id)
            elif id == LINE_END:
                ids.push_back(0)
                ends.push_back(ids.size())
                label_ends.push_back(label_ids.size())
                self.lines += 1
            elif self.with_words:
                ids.push_back(self.words.add(text, tokens[at]) if id == UNKNOWN else id)
        self.totals.resize(self.words.count)
        for i in range(first, ids.size()):
            self.totals[ids[i]] += 1
        return 0
