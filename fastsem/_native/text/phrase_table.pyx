"""Counts words and phrases under the strings that joining them would make, without making those.

A string is cut into atoms at the delimiter's first character, and is a path in a trie. So the token
"new_york" and the pair "new", "york" share one count, as they share one key in gensim's dict.
"""

from libc.stdint cimport int32_t, int64_t
from libcpp.vector cimport vector

from fastsem._native.common.arrays cimport to_array
from fastsem._native.common.control cimport Control
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.text.trie cimport (
    ABSENT, ROOT, Node, Trie, child, count_of, increase, prefetch, reset,
)

import numpy as np

cdef enum:
    AHEAD = 36  # tokens


cdef class PhraseTable:
    def __init__(self, str delimiter not None):
        self.delimiter, self.atoms, self.atom_ids = delimiter, [], {}
        reset(&self.trie)

    def __len__(self):
        return self.trie.counted

    cdef list split(self, str text):
        if not self.delimiter:
            return list(text)
        cdef Py_UCS4 cut = self.delimiter[0]
        return text.split(cut) if cut in text else [text]

    cdef int32_t atom_id(self, atom, bint create) except -2:
        if not create:
            return self.atom_ids.get(atom, ABSENT)
        cdef int32_t id = self.atom_ids.setdefault(atom, len(self.atoms))
        if id == len(self.atoms):
            self.atoms.append(atom)
        return id

    cdef int32_t locate(self, str key, bint create) except -2:
        cdef int32_t node = ROOT
        for atom in self.split(key):
            node = child(&self.trie, node, self.atom_id(atom, create), create)
        return node

    cdef str spell(self, int32_t node):
        cdef list atoms = []
        while node != ROOT:
            atoms.append(self.atoms[self.trie.nodes[node].atom])
            node = self.trie.nodes[node].parent
        atoms.reverse()
        return self.delimiter[:1].join(atoms)

    def get(self, key):
        """A key's count, or 0."""
        return count_of(&self.trie, self.locate(str(key), False)) if isinstance(key, str) else 0

    def put(self, str key not None, int64_t count):
        cdef int32_t node = self.locate(key, True)
        increase(&self.trie, node, count - count_of(&self.trie, node))
        self.version += 1

    def keys(self, const int64_t[::1] nodes):
        return [self.spell(nodes[at]) for at in range(nodes.shape[0])]

    def nodes(self):
        """Copies of each node's parent, atom and count."""
        kind = np.dtype([("parent", np.int32), ("atom", np.int32), ("count", np.int64)])
        return to_array(self.trie.nodes.data(), self.trie.nodes.size(), kind)

    def merge(self, const int32_t[:] parents, const int32_t[:] atoms, const int64_t[:] counts,
              list names not None):
        """Add the `nodes` of another table, whose atoms are `names`."""
        cdef vector[int32_t] own = [self.atom_id(name, True) for name in names], places = [ROOT]
        cdef Py_ssize_t at
        if not 0 < parents.shape[0] == atoms.shape[0] == counts.shape[0]:
            raise ValueError("the phrase table is damaged")
        self.version += 1
        for at in range(1, parents.shape[0]):
            if not (0 <= parents[at] < at and 0 <= atoms[at] < len(names)):
                raise ValueError("the phrase table is damaged")
            places.push_back(child(&self.trie, places[parents[at]], own[atoms[at]], True))
        for at in range(parents.shape[0]):
            increase(&self.trie, places[at], counts[at])

    def prune(self, int64_t least):
        cdef vector[Word] none
        self.drop_rare(least, none)

    cdef int drop_rare(self, long long least, vector[Word]& words) except -1:
        """Forget counts below `least`, and free the nodes that neither a count nor a word needs."""
        cdef vector[Node] old
        cdef vector[int32_t] places = vector[int32_t](self.trie.nodes.size(), ABSENT)
        cdef Py_ssize_t at
        old.swap(self.trie.nodes)
        reset(&self.trie)
        for at in range(<Py_ssize_t>words.size()):
            places[words[at].node] = ROOT
        for at in range(<Py_ssize_t>old.size() - 1, 0, -1):
            if old[at].count >= least or places[at] != ABSENT:
                places[at] = places[old[at].parent] = ROOT
        places[ROOT] = ROOT
        for at in range(<Py_ssize_t>old.size()):
            if at and places[at] != ABSENT:
                places[at] = child(&self.trie, places[old[at].parent], old[at].atom, True)
            if old[at].count >= least:
                increase(&self.trie, places[at], old[at].count)
        for at in range(<Py_ssize_t>words.size()):
            words[at].node = places[words[at].node]
        self.version += 1
        return 0


cdef class Words:
    """Where an encoder's tokens are in a table. With `create`, they are added to it."""

    def __init__(self, PhraseTable table not None, connectors, bint create):
        self.table, self.connectors, self.create = table, connectors, create

    cpdef int learn(self, list tokens) except -1:
        """Look up the tokens that are new in the list."""
        cdef PhraseTable table = self.table
        cdef Word word
        cdef str token
        if tokens is not self.tokens:
            self.settle()
            self.tokens = tokens
            self.known.clear()
            self.paths.assign(1, 0)  # keeps ~place apart from ABSENT
        while <Py_ssize_t>self.known.size() < len(tokens):
            given = tokens[self.known.size()]
            if not isinstance(given, str):
                raise TypeError(f"phrases are made of strings, not {given!r:.80}")
            token = str(given)
            word.connector, word.empty, word.uncounted = token in self.connectors, not token, -1
            atoms = table.split(table.delimiter[1:] + token)
            if len(atoms) == 1:
                word.atom = table.atom_id(atoms[0], self.create)
            else:
                word.atom = ~<int32_t>self.paths.size()
                self.paths.push_back(len(atoms))
                for atom in atoms:
                    self.paths.push_back(table.atom_id(atom, self.create))
            if len(atoms) == len(table.delimiter) == 1:
                word.node = child(&table.trie, ROOT, word.atom, self.create)
            else:
                word.node = table.locate(token, self.create)
            self.known.push_back(word)
        return 0

    cpdef settle(self):
        """Bring the words' counts in the table up to date."""
        for id in range(self.known.size()):
            if self.known[id].uncounted > 0:
                increase(&self.table.trie, self.known[id].node, self.known[id].uncounted)
            self.known[id].uncounted = -1

    def count(self, const int32_t[::1] ids, const int64_t[::1] ends, int64_t most, int64_t least,
              Control control):
        """Count words that have been learnt, and pairs with any connectors between them.

        After a sentence that leaves over `most` keys, those below `least` go and `least` rises by
        one. Returns the new `least`.
        """
        cdef Py_ssize_t sentence, at, last, between, start = 0
        cdef int32_t node
        cdef Trie* trie = &self.table.trie
        with nogil:
            for sentence in range(ends.shape[0]):
                last = -1
                for at in range(start, ends[sentence]):
                    look_ahead(self, &ids[0], at, ids.shape[0])
                    if self.known[ids[at]].connector:
                        continue
                    if self.known[ids[at]].uncounted < 0:  # the first makes it a key at once
                        increase(trie, self.known[ids[at]].node, 1)
                    self.known[ids[at]].uncounted += 1
                    if last >= 0:
                        node = self.known[ids[last]].node
                        for between in range(last + 1, at + 1):
                            node = extend(self, node, ids[between])
                        increase(trie, node, 1)
                    last = at
                    if control.stopping.load():
                        break
                start = ends[sentence]
                if trie.counted > most:
                    with gil:
                        self.settle()
                        self.table.drop_rare(least, self.known)
                    least += 1
        return least

    def ngrams(self, const int32_t[::1] ids, const int64_t[::1] ends, list tokens not None,
               Py_ssize_t shortest, Py_ssize_t longest):
        """A batch of the nodes of all runs of so many tokens."""
        cdef vector[int32_t] nodes
        cdef vector[int64_t] new_ends
        cdef Py_ssize_t sentence, at, size, start = 0
        cdef int32_t node = ROOT
        self.learn(tokens)
        with nogil:
            for sentence in range(ends.shape[0]):
                for at in range(start, ends[sentence]):
                    look_ahead(self, &ids[0], at, ids.shape[0])
                    for size in range(min(longest, ends[sentence] - at)):
                        node = (extend(self, node, ids[at + size]) if size
                                else self.known[ids[at]].node)
                        if size + 1 >= shortest:
                            nodes.push_back(node)
                start = ends[sentence]
                new_ends.push_back(nodes.size())
        return (to_array(nodes.data(), nodes.size(), np.int32),
                to_array(new_ends.data(), new_ends.size(), np.int64))


cdef inline void look_ahead(Words words, const int32_t* ids, Py_ssize_t at,
                            Py_ssize_t size) noexcept nogil:
    """Prefetch the words, links and nodes of the pairs to come, in stages."""
    cdef const Word* known = words.known.data()
    cdef Trie* trie = &words.table.trie
    cdef Py_ssize_t far = at + AHEAD, middle = at + 2 * AHEAD // 3, near = at + AHEAD // 3
    if far < size:
        FS_PREFETCH_READ(&known[ids[far]])
    if middle < size - 1:
        prefetch(trie, known[ids[middle]].node, known[ids[middle + 1]].atom, False)
    if near < size - 1:
        prefetch(trie, known[ids[near]].node, known[ids[near + 1]].atom, True)
