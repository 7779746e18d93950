"""What `Dictionary` does for each token."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from fastsem._native.text.encoder cimport as_list
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.bags.pairs cimport counted_pair, prefetch_pair
from fastsem._native.common.untracked cimport untracked

cdef enum:
    UNSEEN = -1
    PENDING = -2


cpdef as_term(token):
    if isinstance(token, str):
        return token
    if not isinstance(token, (bytes, bytearray)):
        raise TypeError(f"a Dictionary's tokens must be strings, not {token!r:.80}")
    return token.decode("utf-8")


cdef inline int32_t checked_id(id) except -1:
    if not 0 <= <int64_t>id < INT32_MAX:
        raise ValueError(f"ids must be from 0 to {INT32_MAX - 1}, not {id}")
    return id


def bag_of(document, token2id, dict missing=None):
    """(id, count) pairs in order of id. Unknown tokens are counted in `missing`, if it is given."""
    cdef list tokens = document if type(document) is list else as_list(document)
    cdef list found = [], bag = []
    cdef vector[int32_t] ids
    cdef size_t at, start = 0
    ids.reserve(len(tokens))
    for token in tokens:  # apart from the look-ups, so that their cache misses can overlap
        if type(token) is str:
            hash(token)
    for token in tokens:
        if type(token) is not str:
            token = as_term(token)
        id = (<dict>token2id).get(token) if type(token2id) is dict else token2id.get(token)
        if id is not None:
            FS_PREFETCH_READ(<PyObject*>id)
            found.append(id)
        elif missing is not None:
            missing[token] = missing.get(token, 0) + 1
    for id in found:
        ids.push_back(checked_id(id))
        prefetch_pair(shared_pairs, ids.back())
    sort(ids.begin(), ids.end())
    for at in range(1, ids.size() + 1):
        if at == ids.size() or ids[at] != ids[start]:
            bag.append(counted_pair(shared_pairs, ids[start], at - start))
            start = at
    return untracked(bag)


def count_bag(list bag, dfs, cfs):
    """Count a document in two dicts, and return its number of tokens."""
    cdef int64_t tokens = 0
    for term, count in bag:
        add_to(dfs, term, 1)
        add_to(cfs, term, count)
        tokens += <int64_t>count
    return tokens


cdef inline int add_to(counts, term, more) except -1:
    counts[term] = more + ((<dict>counts).get(term, 0) if type(counts) is dict
                           else counts.get(term, 0))
    return 0


cdef list shared_pairs = []


cdef struct Count:
    int32_t term
    int64_t last_document
    int64_t documents
    int64_t occurrences


@cython.final
cdef class Tally:
    """Gives new terms their ids, in sorted order within each document, and counts all terms."""

    cdef object token2id
    cdef readonly int64_t next_id
    cdef int64_t documents
    cdef list tokens
    cdef vector[int32_t] places  # by the encoder's id, in `counts`
    cdef dict place_of_term
    cdef vector[Count] counts

    def __init__(self, token2id, int64_t next_id):
        self.token2id, self.next_id, self.place_of_term = token2id, next_id, {}

    def add(self, const int32_t[::1] ids, const int64_t[::1] starts, list tokens not None):
        cdef Py_ssize_t document, at
        cdef Count* count
        cdef vector[int32_t] unseen
        if tokens is not self.tokens:
            self.tokens = tokens
            self.places.clear()
        self.places.resize(len(tokens), UNSEEN)
        for document in range(starts.shape[0] - 1):
            for at in range(starts[document], starts[document + 1]):
                if self.places[ids[at]] == UNSEEN:
                    self.places[ids[at]] = PENDING
                    unseen.push_back(ids[at])
            if unseen.size():
                self.assign_ids(unseen)
                unseen.clear()
            self.documents += 1
            for at in range(starts[document], starts[document + 1]):
                count = &self.counts[self.places[ids[at]]]
                count.documents += count.last_document != self.documents
                count.last_document = self.documents
                count.occurrences += 1

    cdef int assign_ids(self, vector[int32_t]& unseen) except -1:
        cdef list terms = [as_term(self.tokens[id]) for id in unseen]
        cdef size_t at
        for term in sorted(terms) if len(terms) > 1 else terms:
            if term not in self.token2id:
                self.token2id[term] = self.next_id
                self.next_id += 1
        for at in range(unseen.size()):
            term = self.token2id[terms[at]]
            self.places[unseen[at]] = self.place_of_term.setdefault(term, self.counts.size())
            if <size_t>self.places[unseen[at]] == self.counts.size():
                self.counts.push_back(Count(checked_id(term), 0, 0, 0))
        return 0

    def move_to(self, dfs, cfs):
        """Add the counts to two dicts, and forget them. Returns documents, pairs and tokens."""
        cdef Count count
        cdef int64_t entries = 0, tokens = 0
        for count in self.counts:
            term = <object>count.term
            add_to(dfs, term, count.documents)
            add_to(cfs, term, count.occurrences)
            entries, tokens = entries + count.documents, tokens + count.occurrences
        totals = self.documents, entries, tokens
        self.counts.clear()
        self.documents, self.tokens, self.place_of_term = 0, None, {}
        return totals
