"""From a document's tokens to its rows: those of its words, character n-grams and word n-grams."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from fastsem._native.classify.lexicon cimport Token
from fastsem._native.common.kernels cimport FS_MAX_LANES, fs_kernels
from fastsem._native.text.fnv cimport continues, hash_word


cdef struct Layout:
    # A matrix has the rows of `words`, then those of the buckets, or of the ones that are kept.
    int32_t words
    int min_n, max_n, word_ngrams
    uint32_t buckets
    const uint64_t* kept  # a bit for each bucket; NULL if none is pruned
    const int32_t* ranks  # by word of `kept`: the row of its first bucket


cdef class FeatureMap:
    cdef Layout layout
    cdef readonly Py_ssize_t row_count
    cdef tuple arrays


cdef class Workspace:
    # One thread's room for a document.
    cdef readonly size_t most_bytes
    cdef Token* tokens
    cdef uint32_t* chars
    cdef int32_t* grams
    cdef int32_t* rows
    cdef float** pointers
    cdef char* text
    cdef size_t most_rows
    cdef list arrays

    cdef void* allocate(self, size_t size) except NULL


cdef inline Py_ssize_t spell(uint32_t* chars, const char* text, const Token* tokens,
                             Py_ssize_t count, int* width) noexcept nogil:
    """Each token's characters in brackets, then a 0. A character's first byte is its lowest.
    `width` is set to at least the most bytes in one."""
    cdef Py_ssize_t last = -1, i
    cdef uint32_t at, character, byte, shift, shifts = 0, more
    for i in range(count):
        if not tokens[i].size:  # the end of the line
            continue
        last, character, shift = last + 1, ord("<"), 0
        chars[last] = character
        for at in range(tokens[i].start, tokens[i].start + tokens[i].size):  # with no branch
            byte = <uint8_t>text[at]
            more = -<uint32_t>continues(byte)
            shift = (shift + 8) & more
            character, last = (character & more) | byte << (shift & 31), last + 1 + <int32_t>more
            chars[last], shifts = character, shifts | shift
        chars[last + 1], chars[last + 2], last = ord(">"), 0, last + 2
    width[0] = 1 + shifts // 8
    return last + 1


cdef inline Py_ssize_t character_grams(const Layout* self, const fs_kernels* kernels,
                                       const char* text, const Token* tokens, Py_ssize_t count,
                                       uint32_t* chars, int32_t* out) noexcept nogil:
    """Their buckets, among which -1 stands for none."""
    cdef int width = 0
    cdef Py_ssize_t size = spell(chars, text, tokens, count, &width), i
    if width <= 4:
        memset(chars + size, 0, (FS_MAX_LANES + self.max_n) * sizeof(uint32_t))
        return kernels.hash_grams(out, chars, size, width, self.min_n, self.max_n, self.buckets)
    cdef char* word = <char*>chars  # this is not UTF-8, and a character does not fit in a lane
    size = 0
    for i in range(count):
        if tokens[i].size:
            word[0], word[tokens[i].size + 1] = b"<", b">"
            memcpy(word + 1, text + tokens[i].start, tokens[i].size)
            size += hash_word(word, tokens[i].size + 2, self.min_n, self.max_n, self.buckets,
                              <uint32_t*>out + size)
    return size


cdef inline Py_ssize_t word_grams(const Layout* self, const Token* tokens, Py_ssize_t count,
                                  int32_t* out) noexcept nogil:
    cdef Py_ssize_t size = 0, first, last
    cdef uint64_t hash
    for first in range(count - 1 if self.word_ngrams > 1 else 0):
        hash = <int64_t><int32_t>tokens[first].hash  # Facebook's extends the sign
        for last in range(first + 1, min(first + self.word_ngrams, count)):
            hash = hash * 116049371 + <uint64_t><int64_t><int32_t>tokens[last].hash
            out[size], size = hash % self.buckets, size + 1
    return size


cdef inline int32_t bit_count(uint64_t bits) noexcept nogil:
    cdef uint64_t ones = 0x0101010101010101ULL
    bits -= bits >> 1 & 0x55 * ones
    bits = (bits & 0x33 * ones) + (bits >> 2 & 0x33 * ones)
    return ((bits + (bits >> 4)) & 0x0F * ones) * ones >> 56


cdef inline Py_ssize_t to_rows(Layout self, const int32_t* buckets, Py_ssize_t count,
                               int32_t* rows) noexcept nogil:
    """The rows of those buckets that have one."""
    cdef Py_ssize_t size = 0, at
    cdef int32_t bucket
    if not self.kept:
        for at in range(count):
            bucket = buckets[at]
            rows[size], size = self.words + bucket, size + (bucket >= 0)
        return size
    for at in range(count):
        bucket = buckets[at]  # `kept` has a word of zeros before its first, for -1
        rows[size], size = bucket, size + (self.kept[bucket >> 6] >> (bucket & 63) & 1)
    for at in range(size):
        bucket = rows[at]
        rows[at] = self.ranks[bucket >> 6] + bit_count(
            self.kept[bucket >> 6] & ~(~0ULL << (bucket & 63))
        )
    return size


cdef inline Py_ssize_t find_features(const Layout* self, const fs_kernels* kernels,
                                     const char* text, Py_ssize_t count,
                                     Workspace space) noexcept nogil:
    """Fill `space.rows` for the first `count` of its tokens. One of size 0 is "</s>"."""
    cdef const Token* tokens = space.tokens
    cdef int32_t* rows = space.rows
    cdef Py_ssize_t size = 0, grams = 0, at
    for at in range(count):
        rows[size], size = tokens[at].id, size + (tokens[at].id >= 0)
    if self.max_n:
        grams = character_grams(self, kernels, text, tokens, count, space.chars, space.grams)
    grams += word_grams(self, tokens, count, space.grams + grams)
    return size + to_rows(self[0], space.grams, grams, rows + size)
