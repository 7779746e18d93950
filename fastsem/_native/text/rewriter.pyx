"""Turns one encoder's tokens into another's, with a function that sees each distinct token once."""

cimport cython
from libc.stdint cimport INT32_MIN, int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.text.encoder cimport Encoder, emit


cdef int32_t UNMET = INT32_MIN


@cython.final
cdef class Rewriter:
    """Replaces each token by the list that `analyse` makes of it, and numbers them in `target`."""

    cdef object analyse
    cdef Encoder target
    cdef bint keep_empty, sentence_begun
    cdef list sources, targets  # the lists of tokens that `codes` was made for
    cdef vector[int32_t] codes  # by source: its one id, or ~ where in `lists` a size and ids are
    cdef vector[int32_t] lists

    def __init__(self, analyse, Encoder target not None, bint keep_empty):
        self.analyse, self.target, self.keep_empty = analyse, target, keep_empty

    def rewrite(self, const int32_t[::1] ids, const int64_t[::1] ends, list tokens not None):
        cdef Encoder target = self.target
        cdef Py_ssize_t sentence, at, start = 0, end, size, i
        cdef int32_t code
        self.follow(tokens)
        for sentence in range(ends.shape[0] + 1):
            end = ends[sentence] if sentence < ends.shape[0] else ids.shape[0]
            size = target.ids.size()
            for at in range(start, end):
                code = self.codes[ids[at]]
                if code == UNMET:
                    code = self.codes[ids[at]] = self.learn(tokens[ids[at]])
                if code >= 0:
                    emit(target, code)
                else:
                    for i in range(self.lists[~code]):
                        emit(target, self.lists[~code + 1 + i])
            start = end
            self.sentence_begun |= <Py_ssize_t>target.ids.size() > size
            if sentence < ends.shape[0] and (self.sentence_begun or self.keep_empty):
                target.ends.push_back(target.ids.size())
                self.sentence_begun = False
        return target.take_batch()

    cdef int follow(self, list tokens) except -1:
        if tokens is not self.sources or self.target.tokens is not self.targets:
            self.sources, self.targets = tokens, self.target.tokens
            self.codes.clear()
            self.lists.assign(1, 0)  # the empty list, which many tokens share
        self.codes.resize(len(tokens), UNMET)
        return 0

    cdef int32_t learn(self, token) except? -1:
        cdef int32_t code = ~<int32_t>self.lists.size()
        pieces = self.analyse(token)
        if len(pieces) < 2:
            return self.target.identify(pieces[0]) if pieces else ~0
        self.lists.push_back(len(pieces))
        for piece in pieces:
            self.lists.push_back(self.target.identify(piece))
        return code
