"""Feeds an encoder from buffers, with no Python object for a token: text, and Arrow's columns.

Threads look tokens up in the encoder's table, which they only read. One pass then numbers the few
new tokens in the order of the text, so the ids do not depend on the number of threads.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

from fastsem._native.encoder cimport SIGNED, UNSIGNED, UTF8, SentenceEncoder, emit
from fastsem._native.token_table cimport (
    LONGEST_TOKEN, MISSING, QUERIES, Query, Spelling, TokenTable, find, prepare,
)
from fastsem._native.whitespace cimport is_ascii_space, space_width, token_end

import numpy as np

# A scan writes one mark for each token or line break: an id, LINE_BREAK, or, for a token that is
# not in the table yet, NEW_TOKEN minus its offset in the piece.
cdef enum:
    LINE_BREAK = -1
    NEW_TOKEN = -2
    PIECE_BYTES = 1 << 16
    PIECE_TOKENS = 1 << 13


cdef struct Piece:
    const uint8_t* text
    Py_ssize_t size
    int32_t* marks
    Py_ssize_t count  # of marks


@cython.final
cdef class TextScanner:
    """Encodes UTF-8 in blocks that end at white space: `scan` some, then `collect` each in turn.

    `line` is the number of the line being read. Those past `last_line` are left out.
    """

    cdef public int64_t line
    cdef SentenceEncoder encoder
    cdef int64_t last_line, longest_sentence, sentence_length
    cdef bint split_lines
    cdef list blocks
    cdef int32_t[::1] marks
    cdef vector[Piece] pieces
    cdef vector[size_t] first_pieces  # by block, and one more

    def __init__(self, SentenceEncoder encoder not None, bint split_lines,
                 int64_t longest_sentence, int64_t last_line):
        self.encoder, self.split_lines = encoder, split_lines
        self.longest_sentence, self.last_line, self.line = longest_sentence, last_line, 1
        self.marks = np.empty(1, np.int32)

    def scan(self, blocks, int threads):
        cdef Py_ssize_t piece, start, cut, marks = 0, size
        cdef const uint8_t* text
        cdef TokenTable* table = &self.encoder.table
        cdef bytes block
        self.encoder.expect(UTF8)
        self.blocks = list(blocks)
        if self.marks.shape[0] <= (size := sum(map(len, self.blocks))):
            self.marks = np.empty(2 * size + 1, np.int32)
        self.pieces.clear()
        self.first_pieces.assign(1, 0)
        for block in self.blocks:
            text, size, start = block, len(block), 0
            while start < size:
                cut = min(start + PIECE_BYTES, size)
                while cut < size and not is_ascii_space(text[cut]):
                    cut += 1
                if cut - start >= LONGEST_TOKEN:
                    raise ValueError(f"the text has {LONGEST_TOKEN >> 20} MiB without a space")
                self.pieces.push_back(Piece(text + start, cut - start, &self.marks[marks], 0))
                start, marks = cut, marks + cut - start
            self.first_pieces.push_back(self.pieces.size())
        size = self.pieces.size()
        for piece in prange(size, nogil=True, num_threads=threads, schedule="dynamic"):
            mark(table, &self.pieces[piece])

    def collect(self, size_t block, bint keep_empty):
        """Add a block's tokens to the encoder's batch."""
        cdef Piece* piece
        cdef size_t number
        cdef Py_ssize_t at
        cdef int32_t mark
        if block + 1 >= self.first_pieces.size():
            raise IndexError("that block has not been scanned")
        for number in range(self.first_pieces[block], self.first_pieces[block + 1]):
            piece = &self.pieces[number]
            for at in range(piece.count):
                mark = piece.marks[at]
                if self.line > self.last_line:
                    return
                if mark == LINE_BREAK:
                    self.line += 1
                    if self.split_lines:
                        self.end_sentence(keep_empty)
                    continue
                if mark < 0:
                    mark = resolve(self.encoder, token_at(piece, NEW_TOKEN - mark))
                emit(self.encoder, mark)
                self.sentence_length += 1
                if self.sentence_length == self.longest_sentence:
                    self.end_sentence(False)

    cpdef int end_sentence(self, bint even_empty) except -1:
        if self.sentence_length or even_empty:
            self.encoder.ends.push_back(self.encoder.ids.size())
        self.sentence_length = 0
        return 0


cdef inline Spelling token_at(const Piece* piece, Py_ssize_t offset) noexcept nogil:
    cdef const uint8_t* start = piece.text + offset
    return Spelling(<const char*>start, token_end(start, piece.text + piece.size) - start, 1)


cdef void mark(TokenTable* table, Piece* piece) noexcept nogil:
    cdef const uint8_t* text = piece.text
    cdef int32_t* marks = piece.marks
    cdef Query[QUERIES] queries
    cdef Py_ssize_t[QUERIES] places
    cdef Py_ssize_t at = 0, size = piece.size, count = 0, width, waiting, i
    cdef int32_t id
    while at < size:
        waiting = 0
        while at < size and waiting < QUERIES:
            width = space_width(text + at)
            if width:
                marks[count] = LINE_BREAK
                count += text[at] == b"\n" or (text[at] == b"\r" and text[at + 1] != b"\n")
                at += width
            else:
                queries[waiting], places[waiting] = prepare(table, token_at(piece, at)), count
                at += queries[waiting].token.size
                at += text[at] == b" "
                waiting, count = waiting + 1, count + 1
        for i in range(waiting):
            id = find(table, &queries[i])
            if id == MISSING:
                id = NEW_TOKEN - (queries[i].token.data - <const char*>text)
            marks[places[i]] = id
    piece.count = count


cdef int32_t resolve(SentenceEncoder encoder, Spelling token) except -1:
    """The id of a token that was new when it was looked up."""
    cdef Query query = prepare(&encoder.table, token)
    cdef int32_t id = find(&encoder.table, &query)
    if id != MISSING:
        return id
    if encoder.form == UTF8:
        return encoder.learn(token, token.data[:token.size].decode("utf-8"))
    if encoder.form == SIGNED:
        return encoder.learn(token, (<const int64_t*>token.data)[0])
    return encoder.learn(token, (<const uint64_t*>token.data)[0])


cdef struct Column:
    const char* data
    const int32_t* offsets  # NULL where each token is a number of 8 bytes
    Py_ssize_t size


cdef inline Spelling cell(Column column, Py_ssize_t at) noexcept nogil:
    if column.offsets == NULL:
        return Spelling(column.data + 8 * at, 8, 1)
    cdef int32_t start = column.offsets[at]
    return Spelling(column.data + start, column.offsets[at + 1] - start, 1)


cdef void look_up(TokenTable* table, Column column, Py_ssize_t start, int32_t* ids) noexcept nogil:
    cdef Query[QUERIES] queries
    cdef Py_ssize_t stop = min(start + PIECE_TOKENS, column.size), count, at
    while start < stop:
        count = min(<Py_ssize_t>QUERIES, stop - start)
        for at in range(count):
            queries[at] = prepare(table, cell(column, start + at))
        for at in range(count):
            ids[start + at] = find(table, &queries[at])
        start += count


cdef tuple encode_column(SentenceEncoder encoder, Column column, const int64_t[::1] starts,
                         int threads):
    cdef Py_ssize_t piece, at, sentence
    cdef TokenTable* table = &encoder.table
    check_offsets(starts, 0, column.size, column.size)
    if starts[0] or starts[starts.shape[0] - 1] != column.size:
        raise ValueError("the sentences must hold all the tokens")
    encoder.ids.resize(column.size)
    cdef int32_t* ids = encoder.ids.data()
    for piece in prange(0, column.size, PIECE_TOKENS, nogil=True, num_threads=threads,
                        schedule="dynamic"):
        look_up(table, column, piece, ids)
    for at in range(column.size):
        if ids[at] == MISSING:
            ids[at] = resolve(encoder, cell(column, at))
        encoder.totals[ids[at]] += 1
    for sentence in range(1, starts.shape[0]):
        encoder.ends.push_back(starts[sentence])
    return encoder.take_batch()


def encode_strings(SentenceEncoder encoder not None, const uint8_t[::1] data,
                   const int32_t[::1] offsets, const int64_t[::1] starts, int threads):
    """A batch of the tokens data[offsets[i]:offsets[i + 1]], in sentences cut at `starts`.

    The table reads up to 8 bytes before a token, so the first may start no sooner.
    """
    check_offsets(offsets, 8, data.shape[0], LONGEST_TOKEN - 1)
    encoder.expect(UTF8)
    cdef Column column = Column(<const char*>&data[0], &offsets[0], offsets.shape[0] - 1)
    return encode_column(encoder, column, starts, threads)


def encode_integers(SentenceEncoder encoder not None, tokens, const int64_t[::1] starts,
                    int threads):
    """The same for an array of whole numbers."""
    unsigned = tokens.dtype.kind == "u" and tokens.dtype.itemsize == 8
    wide = np.require(tokens, np.uint64 if unsigned else np.int64, ["C", "A"])
    encoder.expect(UNSIGNED if unsigned else SIGNED)
    return encode_column(
        encoder, Column(<const char*><size_t>wide.ctypes.data, NULL, wide.size), starts, threads
    )


def as_lines(const uint8_t[::1] data, const int64_t[::1] offsets):
    """A line for each text data[offsets[i]:offsets[i + 1]], whose own line breaks become spaces."""
    cdef Py_ssize_t row, size, rows = offsets.shape[0] - 1
    check_offsets(offsets, 0, data.shape[0], data.shape[0])
    lines = PyBytes_FromStringAndSize(NULL, offsets[rows] - offsets[0] + rows)
    cdef char* out = PyBytes_AS_STRING(lines)
    with nogil:
        for row in range(rows):
            size = offsets[row + 1] - offsets[row]
            if size:
                memcpy(out, &data[offsets[row]], size)
                blank_out(out, size, b"\n")
                blank_out(out, size, b"\r")
            out[size] = b"\n"
            out += size + 1
    return lines


cdef inline void blank_out(char* text, Py_ssize_t size, char byte) noexcept nogil:
    cdef char* found = <char*>memchr(text, byte, size)
    while found:
        found[0] = b" "
        found = <char*>memchr(found, byte, text + size - found)


ctypedef fused offset:
    int32_t
    int64_t


cdef int check_offsets(const offset[::1] offsets, int64_t least, int64_t most,
                       int64_t longest) except -1:
    """They must rise within those bounds, whatever a damaged file says."""
    cdef Py_ssize_t at, count = offsets.shape[0]
    cdef bint wrong = not count or offsets[0] < least or offsets[count - 1] > most
    for at in range(1, count):
        wrong |= (offsets[at] < offsets[at - 1]) | (offsets[at] - offsets[at - 1] > longest)
    if wrong:
        raise ValueError(f"the column is damaged, or has a token of {LONGEST_TOKEN >> 20} MiB")
    return 0
