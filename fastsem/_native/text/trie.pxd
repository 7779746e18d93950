"""Sequences of numbers, each with a count. A node is a sequence: its parent and one more atom."""

from libc.stdint cimport INT32_MAX, int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fastsem._native.common.hashing cimport mix
from fastsem._native.common.kernels cimport FS_PREFETCH_READ


cdef enum:
    ROOT = 0
    ABSENT = -1


cdef struct Node:
    int32_t parent
    int32_t atom
    int64_t count


cdef struct Link:
    uint32_t hash  # its top bits are its slot, so a larger table fills from left to right
    int32_t node   # ROOT in an empty slot


cdef struct Trie:
    vector[Node] nodes  # parents come first
    vector[Link] links  # 2^(32 - shift) of them, at most two thirds in use
    int shift
    int64_t counted     # nodes with a count


cdef inline uint32_t hash_of(int32_t parent, int32_t atom) noexcept nogil:
    return mix(<uint64_t><uint32_t>parent << 32 | <uint32_t>atom) >> 32


cdef inline void prefetch(Trie* trie, int32_t parent, int32_t atom, bint node) noexcept nogil:
    """Prefetch a child's link or, once that is in the cache, its node."""
    cdef Link* link = &trie.links[hash_of(parent, atom) >> trie.shift]
    FS_PREFETCH_READ(<void*>&trie.nodes[link.node] if node else <void*>link)


cdef inline int reset(Trie* trie) except -1 nogil:
    trie.nodes.assign(1, Node(ABSENT, ABSENT, 0))
    trie.links.assign(1 << 8, Link(0, ROOT))
    trie.shift, trie.counted = 24, 0
    return 0


cdef inline int enlarge(Trie* trie) except -1 nogil:
    cdef vector[Link] links
    cdef size_t old, at
    if trie.nodes.size() >= INT32_MAX // 2:
        with gil:
            raise ValueError(f"there may be at most {INT32_MAX // 2} distinct words and phrases")
    if trie.nodes.capacity() < 2 * trie.links.size():
        trie.nodes.reserve(8 * trie.links.size())  # untouched pages cost nothing; copying does
    links.resize(2 * trie.links.size())
    trie.shift -= 1
    for old in range(trie.links.size()):
        if trie.links[old].node != ROOT:
            at = trie.links[old].hash >> trie.shift
            while links[at].node != ROOT:
                at = (at + 1) & (links.size() - 1)
            links[at] = trie.links[old]
    trie.links.swap(links)
    return 0


cdef inline int32_t child(Trie* trie, int32_t parent, int32_t atom, bint create) except -2 nogil:
    cdef uint32_t hash = hash_of(parent, atom)
    cdef size_t at = hash >> trie.shift
    cdef Link link = trie.links[at]
    while link.node != ROOT:
        if (link.hash == hash and trie.nodes[link.node].parent == parent
                and trie.nodes[link.node].atom == atom):
            return link.node
        at = (at + 1) & (trie.links.size() - 1)
        link = trie.links[at]
    if not create:
        return ABSENT
    trie.nodes.push_back(Node(parent, atom, 0))
    trie.links[at] = Link(hash, trie.nodes.size() - 1)
    if 3 * trie.nodes.size() > 2 * trie.links.size():
        enlarge(trie)
    return trie.nodes.size() - 1


cdef inline int64_t count_of(Trie* trie, int32_t node) noexcept nogil:
    return 0 if node == ABSENT else trie.nodes[node].count


cdef inline void increase(Trie* trie, int32_t node, int64_t step) noexcept nogil:
    cdef int64_t old = trie.nodes[node].count
    trie.nodes[node].count = old + step
    trie.counted += <int>(old + step != 0) - <int>(old != 0)
