"""A term's values rounded up to a byte each, for finding out which documents cannot win.

They are made when a query first needs them. So an update, which changes every value, costs nothing
for the terms that nobody asks for.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport calloc
from libc.string cimport memset

from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.search.lists cimport WINDOW_BITS, Lists, value_at


cdef enum:
    DENSE = 16  # a term in one of so many documents gets a byte for every document
    BLOCK = 16  # postings between skip pointers, roughly
    RANKS = 12


cdef struct Impacts:
    # A value above 0 has a level from 1 to 255, and is from level - 1 to level times `step`.
    float step  # negative if the values cannot be bounded so
    bint is_dense
    uint8_t* levels  # by document from the lists' first if dense, or else by posting
    const int32_t* documents
    int32_t* skips  # how many postings come before each block of 2^shift documents
    int shift
    uint8_t[RANKS] ranked  # the levels at the places that `rank_at` gives, or 0


cdef inline Impacts* new_impacts(Lists lists, int64_t start, int64_t stop) noexcept nogil:
    """One block of memory for the caller to free, or NULL if there is none."""
    cdef int64_t size = stop - start, span = lists.stop - lists.first, at, block, blocks
    cdef bint is_dense = DENSE * size >= span
    cdef int shift = WINDOW_BITS
    while size << shift > 2 * BLOCK * span:
        shift -= 1
    blocks = (span >> shift) + 2
    cdef Impacts* made = <Impacts*>calloc(
        1, sizeof(Impacts) + blocks * sizeof(int32_t) + (span if is_dense else size)
    )
    if not made:
        return NULL
    cdef const int32_t* documents = lists.documents + start
    cdef int32_t* skips = <int32_t*>(made + 1)
    cdef uint8_t* levels = <uint8_t*>(skips + blocks)
    cdef float least = 0, most = 0, value
    for at in range(start, stop):
        value = value_at(lists, at)
        least, most = min(least, value), max(most, value)
    made.is_dense, made.levels, made.documents = is_dense, levels, documents
    made.step, made.skips, made.shift = most / 254.99, skips, shift
    if least < 0 or 0 < most < 1e-30 or not most < 1e30:
        made.step = -1
        return made
    cdef float scale = 254.99 / most if most else 0
    cdef int32_t[256] tally
    cdef uint8_t level
    memset(tally, 0, sizeof(tally))
    for at in range(size):
        value = value_at(lists, start + at)
        level = <int>(value * scale) + (value > 0)
        levels[documents[at] - lists.first if is_dense else at] = level
        tally[level] += 1
        skips[((documents[at] - lists.first) >> shift) + 1] = at + 1
    for block in range(1, blocks):
        skips[block] = max(skips[block], skips[block - 1])
    note_ranks(made, tally)
    return made


cdef inline void note_ranks(Impacts* impacts, const int32_t* tally) noexcept nogil:
    cdef int level, rank = 0
    cdef int64_t seen = 0
    for level in range(255, 0, -1):
        seen += tally[level]
        while rank < RANKS and seen >= rank_at(rank):
            impacts.ranked[rank], rank = level, rank + 1


cdef inline int64_t rank_at(int rank) noexcept nogil:
    """1, 2, 5, 10, 20, 50 and so on, which are the usual numbers of results."""
    cdef int64_t place = 1 + (rank % 3) * (rank % 3)
    for _ in range(rank // 3):
        place *= 10
    return place


cdef inline uint8_t kth_level(const Impacts* impacts, int64_t k) noexcept nogil:
    """A level that k documents reach, or 0."""
    cdef int rank
    for rank in range(RANKS):
        if rank_at(rank) >= k:
            return impacts.ranked[rank]
    return 0


cdef inline int64_t postings_before(const Impacts* impacts, int64_t first,
                                    int64_t document) noexcept nogil:
    """`first` is the lists' first document, and `document` may be their `stop`."""
    cdef int64_t block = (document - first) >> impacts.shift
    cdef int64_t at = impacts.skips[block], size = impacts.skips[block + 1] - at
    if not size or block << impacts.shift == document - first:
        return at
    while size > 1:  # a binary search with no branch to mispredict
        at += (size >> 1) * (impacts.documents[at + (size >> 1) - 1] < document)
        size -= size >> 1
    return at + (impacts.documents[at] < document)


cdef inline int64_t prefetch_block(const Impacts* impacts, int64_t first,
                                   int64_t document) noexcept nogil:
    """Start fetching the postings around a document's, and return about where it would be."""
    cdef const int32_t* skip = impacts.skips + ((document - first) >> impacts.shift)
    FS_PREFETCH_READ(impacts.documents + skip[0])
    FS_PREFETCH_READ(impacts.documents + skip[1])
    return (<int64_t>skip[0] + skip[1]) >> 1


cdef inline int64_t posting_of(const Impacts* impacts, int64_t first, int64_t size,
                               int64_t document) noexcept nogil:
    """Where the document is among the term's `size` postings, or -1."""
    if impacts.is_dense and not impacts.levels[document - first]:
        return -1
    cdef int64_t at = postings_before(impacts, first, document)
    return at if at < size and impacts.documents[at] == document else -1
