"""Feeds an encoder from buffers, with no Python object for a token: text, and Arrow's columns.

Threads look tokens up in the encoder's table, which they only read. One pass then numbers the few
new tokens in the order of the text, so the ids do not depend on the number of threads.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memchr, memcpy
from libcpp.vector cimport vector

from fastsem._native.common.parallel cimport in_a_burst, parallel_for
from fastsem._native.text.encoder cimport SIGNED, UNSIGNED, UTF8, Encoder
from fastsem._native.text.token_table cimport (
    LONGEST_TOKEN, MISSING, QUERIES, Query, Spelling, TokenTable, find, prepare,
)
from fastsem._native.text.whitespace cimport is_ascii_space, space_width, token_end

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


cdef struct Scan:
    TokenTable* table
    vector[Piece] pieces


@cython.final
cdef class TextScanner:
    """Encodes UTF-8, in blocks that end at white space. Lines past `last_line` are left out.

    `block` and `line` are where it has come to, as after an error.
    """

    cdef readonly int64_t block, line
    cdef Encoder encoder
    cdef int64_t last_line, longest_sentence, sentence_length
    cdef bint keep_empty, split_lines
    cdef int32_t[::1] marks

    def __init__(self, Encoder encoder not None, bint keep_empty, bint split_lines,
                 int64_t longest_sentence, int64_t last_line):
        self.encoder, self.keep_empty, self.split_lines = encoder, keep_empty, split_lines
        self.longest_sentence, self.last_line, self.line = longest_sentence, last_line, 1
        self.marks = np.empty(1, np.int32)

    def encode(self, tuple blocks not None, first_lines, int threads):
        """A batch. `first_lines` has the number of each block's first line, or None to count on."""
        cdef Scan scan
        cdef vector[size_t] piece_ends  # by block
        cdef Py_ssize_t size = sum(map(len, blocks)), done = 0
        cdef size_t piece = 0
        cdef bytes block
        if self.marks.shape[0] <= size:
            self.marks = np.empty(2 * size + 1, np.int32)
        for block in blocks:
            cut_pieces(block, len(block), &self.marks[done], scan.pieces)
            piece_ends.push_back(scan.pieces.size())
            done += len(block)
        self.encoder.expect(UTF8)
        scan.table = &self.encoder.table
        with nogil:
            parallel_for(in_a_burst(scan.pieces.size(), threads), mark, &scan)
        for self.block in range(len(blocks)):
            self.line = first_lines[self.block] or self.line
            while piece < piece_ends[self.block]:
                self.number_new_tokens(&scan.pieces[piece])
                piece += 1
        with nogil:
            for piece in range(scan.pieces.size()):
                self.collect(&scan.pieces[piece])
        return self.encoder.take_batch()

    def finish(self):
        """The batch that ends the last sentence."""
        self.end_sentence(self.encoder.ids.size(), False)
        return self.encoder.take_batch()

    cdef int number_new_tokens(self, Piece* piece) except -1:
        """The one step that needs Python."""
        cdef int32_t* marks = piece.marks
        cdef Py_ssize_t at = 0, count = piece.count
        while self.line <= self.last_line:
            while at < count and marks[at] >= 0:
                at += 1
            if at == count:
                break
            if marks[at] == LINE_BREAK:
                self.line += 1
            else:
                marks[at] = resolve(self.encoder, token_at(piece, NEW_TOKEN - marks[at]))
            at += 1
        piece.count = at
        return 0

    cdef int collect(self, const Piece* piece) except -1 nogil:
        cdef size_t size = self.encoder.ids.size()
        self.encoder.ids.resize(size + piece.count)
        cdef int32_t* ids = self.encoder.ids.data()
        cdef int64_t* totals = self.encoder.totals.data()
        cdef const int32_t* marks = piece.marks
        cdef Py_ssize_t at = 0, start, stop
        while at < piece.count:
            start = at
            stop = at + min(piece.count - at, self.longest_sentence - self.sentence_length)
            while at < stop and marks[at] != LINE_BREAK:
                ids[size] = marks[at]
                totals[marks[at]] += 1
                size, at = size + 1, at + 1
            self.sentence_length += at - start
            if self.sentence_length == self.longest_sentence:
                self.end_sentence(size, False)
            elif at < stop:
                at += 1
                if self.split_lines:
                    self.end_sentence(size, self.keep_empty)
        self.encoder.ids.resize(size)
        return 0

    cdef int end_sentence(self, size_t end, bint even_empty) except -1 nogil:
        if self.sentence_length or even_empty:
            self.encoder.ends.push_back(end)
        self.sentence_length = 0
        return 0


cdef int cut_pieces(const uint8_t* text, Py_ssize_t size, int32_t* marks,
                    vector[Piece]& pieces) except -1:
    cdef Py_ssize_t start = 0, cut
    while start < size:
        cut = min(start + PIECE_BYTES, size)
        while cut < size and not is_ascii_space(text[cut]):
            cut += 1
        if cut - start >= LONGEST_TOKEN:
            raise ValueError(f"the text has {LONGEST_TOKEN >> 20} MiB without a space")
        pieces.push_back(Piece(text + start, cut - start, marks + start, 0))
        start = cut
    return 0


cdef inline Spelling token_at(const Piece* piece, Py_ssize_t offset) noexcept nogil:
    cdef const uint8_t* start = piece.text + offset
    return Spelling(<const char*>start, token_end(start, piece.text + piece.size) - start, 1)


cdef void mark(Scan* scan, size_t number) noexcept nogil:
    cdef TokenTable* table = scan.table
    cdef Piece* piece = &scan.pieces[number]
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


cdef int32_t resolve(Encoder encoder, Spelling token) except -1:
    """The id of a token that was new when it was looked up."""
    cdef Query query = prepare(&encoder.table, token)
    cdef int32_t id = find(&encoder.table, &query)
    return encoder.learn(token) if id == MISSING else id


cdef struct Column:
    const char* data
    const int32_t* offsets  # NULL where each token is a number of 8 bytes
    Py_ssize_t size
    TokenTable* table
    int32_t* ids


cdef inline Spelling cell(Column column, Py_ssize_t at) noexcept nogil:
    if column.offsets == NULL:
        return Spelling(column.data + 8 * at, 8, 1)
    cdef int32_t start = column.offsets[at]
    return Spelling(column.data + start, column.offsets[at + 1] - start, 1)


cdef void look_up(Column column, size_t piece) noexcept nogil:
    cdef Query[QUERIES] queries
    cdef Py_ssize_t start = piece * PIECE_TOKENS, count, at
    cdef Py_ssize_t stop = min(start + PIECE_TOKENS, column.size)
    while start < stop:
        count = min(<Py_ssize_t>QUERIES, stop - start)
        for at in range(count):
            queries[at] = prepare(column.table, cell(column, start + at))
        for at in range(count):
            column.ids[start + at] = find(column.table, &queries[at])
        start += count


cdef tuple encode_column(Encoder encoder, Column column, const int64_t[::1] starts,
                         int threads):
    cdef Py_ssize_t at, sentence
    cdef int64_t* totals
    check_offsets(starts, 0, column.size, column.size)
    if starts[0] or starts[starts.shape[0] - 1] != column.size:
        raise ValueError("the sentences must hold all the tokens")
    encoder.ids.resize(column.size)
    cdef int32_t* ids = encoder.ids.data()
    column.table, column.ids = &encoder.table, ids
    with nogil:
        parallel_for(in_a_burst((column.size + PIECE_TOKENS - 1) // PIECE_TOKENS, threads),
                     look_up, column)
    for at in range(column.size):
        if ids[at] == MISSING:
            ids[at] = resolve(encoder, cell(column, at))
    totals = encoder.totals.data()
    with nogil:
        for at in range(column.size):
            totals[ids[at]] += 1
    for sentence in range(1, starts.shape[0]):
        encoder.ends.push_back(starts[sentence])
    return encoder.take_batch()


def encode_strings(Encoder encoder not None, const uint8_t[::1] data,
                   const int32_t[::1] offsets, const int64_t[::1] starts, int threads):
    """A batch of the tokens data[offsets[i]:offsets[i + 1]], in sentences cut at `starts`.

    The table reads up to 8 bytes before a token, so the first may start no sooner.
    """
    check_offsets(offsets, 8, data.shape[0], LONGEST_TOKEN - 1)
    encoder.expect(UTF8)
    cdef Column column = Column(<char*>&data[0], &offsets[0], offsets.shape[0] - 1, NULL, NULL)
    return encode_column(encoder, column, starts, threads)


def encode_integers(Encoder encoder not None, tokens, const int64_t[::1] starts,
                    int threads):
    """The same for an array of whole numbers."""
    unsigned = tokens.dtype.kind == "u" and tokens.dtype.itemsize == 8
    wide = np.require(tokens, np.uint64 if unsigned else np.int64, ["C", "A"])
    encoder.expect(UNSIGNED if unsigned else SIGNED)
    cdef Column column = Column(<const char*><size_t>wide.ctypes.data, NULL, wide.size, NULL, NULL)
    return encode_column(encoder, column, starts, threads)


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
