"""An open-addressing table from a token's bytes to its id.

Most tokens fit in eight bytes, and then the slot holds the token itself: one probe, one cache line.
Any number of threads may call `find` while none calls `insert`.
"""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy
from libcpp.string cimport string
from libcpp.vector cimport vector

from fastsem._native.common.hashing cimport mix
from fastsem._native.common.kernels cimport FS_PREFETCH_READ


cdef struct Spelling:
    # The eight bytes before `data` must be readable. The header of a str or bytes object serves.
    const char* data
    Py_ssize_t size
    int width  # bytes a code unit: equal bytes of different widths are different tokens


cdef struct Slot:
    uint64_t key    # a short token's bytes, or a long one's hash
    uint32_t shape  # size and width; 0 in an empty slot
    int32_t id


cdef struct Query:
    Spelling token
    Slot wanted
    size_t hash


cdef struct TokenTable:
    vector[Slot] slots  # a power of two of them
    size_t used
    bint spells_all        # or only tokens that do not fit in a slot
    string spellings
    vector[size_t] starts  # by id, in `spellings`


cdef enum:
    MISSING = -1
    QUERIES = 64
    CACHED_SLOTS = 1 << 20   # fewer are at most half full, and more three quarters
    LONGEST_TOKEN = 1 << 28  # bytes; keeps `shape` within 32 bits


cdef inline Slot describe(Spelling token) noexcept nogil:
    cdef const char* masks = b"\0\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff"
    cdef uint64_t key = 0, word = 0
    cdef Py_ssize_t at = 0
    memcpy(&key, token.data + token.size - 8, 8)
    if token.size <= 8:
        memcpy(&word, masks + token.size, 8)
        key &= word
    while at + 8 < token.size:
        memcpy(&word, token.data + at, 8)
        key = mix(key) ^ word
        at += 8
    return Slot(key, <uint32_t>(token.size * 8 + token.width), MISSING)


cdef inline Query prepare(TokenTable* table, Spelling token) noexcept nogil:
    """Start fetching a token's slot. Prepare QUERIES of them, then find each: misses overlap."""
    cdef Query query
    query.token, query.wanted = token, describe(token)
    query.hash = mix(query.wanted.key)
    FS_PREFETCH_READ(&table.slots[query.hash & (table.slots.size() - 1)])
    return query


cdef inline int32_t find(TokenTable* table, const Query* query) noexcept nogil:
    cdef Spelling token = query.token
    cdef Slot wanted = query.wanted
    cdef size_t at = query.hash, mask = table.slots.size() - 1
    cdef Slot* slot = &table.slots[at & mask]
    while slot.shape:
        if slot.key == wanted.key and slot.shape == wanted.shape and (
            token.size <= 8
            or not memcmp(&table.spellings[table.starts[slot.id]], token.data, token.size)
        ):
            return slot.id
        at += 1
        slot = &table.slots[at & mask]
    return MISSING


cdef inline void place(vector[Slot]& slots, Slot slot) noexcept nogil:
    cdef size_t at = mix(slot.key), mask = slots.size() - 1
    while slots[at & mask].shape:
        at += 1
    slots[at & mask] = slot


cdef inline int resize(TokenTable* table, size_t capacity) except -1:
    cdef vector[Slot] slots
    cdef Slot slot
    slots.resize(capacity)
    for slot in table.slots:
        if slot.shape:
            place(slots, slot)
    table.slots.swap(slots)
    return 0


cdef inline int clear(TokenTable* table) except -1:
    table.slots.clear()
    table.spellings.assign(8, 0)  # what a Spelling needs before it
    table.starts.clear()
    table.used = 0
    return resize(table, 1024)


cdef inline int insert(TokenTable* table, Spelling token, int32_t id) except -1:
    """Add a token that `find` did not find."""
    cdef Slot slot = describe(token)
    slot.id = id
    if token.size > 8 or table.spells_all:
        if table.starts.size() <= <size_t>id:
            table.starts.resize(id + 1)
        table.starts[id] = table.spellings.size()
        table.spellings.append(token.data, token.size)
    table.used += 1
    if 4 * table.used > (2 + (table.slots.size() >= CACHED_SLOTS)) * table.slots.size():
        resize(table, 2 * table.slots.size())
    place(table.slots, slot)
    return 0
