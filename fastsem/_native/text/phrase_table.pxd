from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.text.trie cimport ABSENT, Trie, child


cdef struct Word:
    int32_t node  # of the token alone
    int32_t atom  # that continues a phrase with it, or ABSENT, or ~ a place in `paths`
    bint connector
    bint empty
    int64_t uncounted  # occurrences that its node has yet to hear of, which is far away in memory


cdef class PhraseTable:
    cdef Trie trie
    cdef readonly str delimiter
    cdef readonly list atoms
    cdef dict atom_ids
    cdef readonly Py_ssize_t version  # changes whenever the `Words` made for it may be wrong

    cdef list split(self, str text)
    cdef int32_t atom_id(self, atom, bint create) except -2
    cdef int32_t locate(self, str key, bint create) except -2
    cdef str spell(self, int32_t node)
    cdef int drop_rare(self, long long least, vector[Word]& words) except -1


cdef class Words:
    cdef readonly PhraseTable table
    cdef object connectors
    cdef bint create
    cdef list tokens
    cdef vector[Word] known  # by the encoder's id
    cdef vector[int32_t] paths

    cpdef int learn(self, list tokens) except -1
    cpdef settle(self)


cdef inline int32_t extend(Words words, int32_t node, int32_t id) except -2 nogil:
    """The node of a phrase continued by a token."""
    cdef int32_t atom = words.known[id].atom, at
    if atom >= ABSENT:
        return child(&words.table.trie, node, atom, words.create)
    for at in range(words.paths[~atom]):
        node = child(&words.table.trie, node, words.paths[~atom + 1 + at], words.create)
    return node
