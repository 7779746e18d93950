"""Facebook's hash of words and of character n-grams, bit for bit."""

from libc.stdint cimport int8_t, uint32_t


cdef extern from *:
    const uint32_t FNV_START "2166136261U"


cdef inline uint32_t fnv_step(uint32_t hash, char byte) noexcept nogil:
    return (hash ^ <uint32_t><int8_t>byte) * 16777619U  # Facebook's extends the sign


cdef inline bint continues(char byte) noexcept nogil:
    return byte & 0xC0 == 0x80


cdef inline Py_ssize_t hash_word(const char* word, Py_ssize_t size, int min_n, int max_n,
                                 uint32_t buckets, uint32_t* out) noexcept nogil:
    """Count the n-grams of a word in its brackets, and write their buckets unless `out` is NULL."""
    cdef Py_ssize_t start, end, count = 0
    cdef uint32_t hash
    cdef int n
    for start in range(size):
        if continues(word[start]):
            continue
        hash, end, n = FNV_START, start, 0
        while end < size and n < max_n:
            hash, end, n = fnv_step(hash, word[end]), end + 1, n + 1
            while end < size and continues(word[end]):
                hash, end = fnv_step(hash, word[end]), end + 1
            if n >= min_n and not (n == 1 and (start == 0 or end == size)):
                if out:
                    out[count] = hash % buckets
                count += 1
    return count
