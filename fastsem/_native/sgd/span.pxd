"""A stretch of the corpus, reduced to the words that will be trained on.

Spans are cut by token position, whatever the sentences, so that threads share one endless line as
evenly as many short ones. A span also reads the context beyond its borders.
"""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.algorithm cimport upper_bound

from fastsem._native.common.hashing cimport below, random_at
from fastsem._native.common.kernels cimport FS_PREFETCH_READ


cdef struct Entry:
    uint32_t word
    uint32_t keep  # the chance of surviving subsampling, out of 2^32 - 1; 0 for an unknown token


cdef struct Text:
    const int32_t* ids
    int64_t size
    const int64_t* ends  # of sentences; the last is `size`
    int64_t sentences
    const Entry* entries  # by id
    uint64_t seed


cdef struct Order:
    # Blocks of so many tokens, visited at a stride. The tokens after the last block stay last.
    int64_t block, blocks, stride, first


cdef struct Sentence:
    int32_t start, end  # in a span's words
    int32_t number      # counted from the span's first sentence


cdef struct Span:
    int32_t* words
    Py_ssize_t size
    Py_ssize_t first, last  # words[first:last] are the span's own; the rest are only context
    Sentence* sentences     # the one around each word
    int64_t first_sentence


cdef inline Text as_text(const int32_t[::1] ids, const int64_t[::1] ends,
                         const uint32_t[:, ::1] entries, uint64_t seed) except *:
    if not ends.shape[0] or ends[ends.shape[0] - 1] != ids.shape[0]:
        raise ValueError("the last sentence must end with the text")
    cdef Text text = Text(NULL, ids.shape[0], &ends[0], ends.shape[0], NULL, seed)
    if text.size:
        text.ids, text.entries = &ids[0], <Entry*>&entries[0, 0]
    return text


cdef inline Order shuffled(const Text* text, int64_t block) noexcept nogil:
    """Strides in the golden ratio spread any run of blocks more evenly than chance would."""
    cdef int64_t blocks = text.size // block if block else 0, stride = <int64_t>(blocks * 0.618034)
    while blocks and gcd(stride, blocks) > 1:
        stride += 1
    return Order(block, blocks, stride, below(random_at(text.seed + 3, 0) >> 32, blocks))


cdef inline int64_t gcd(int64_t a, int64_t b) noexcept nogil:
    return gcd(b, a % b) if b else a


cdef inline (int64_t, int64_t) next_run(Order order, int64_t at, int64_t stop) noexcept nogil:
    """Where in the text the order's token `at` is, and how many before `stop` follow it there."""
    if at >= order.blocks * order.block:
        return at, stop - at
    cdef int64_t block = (order.first + at // order.block * order.stride) % order.blocks
    return block * order.block + at % order.block, min(stop - at, order.block - at % order.block)


cdef inline bint survives(const Text* text, int64_t at) noexcept nogil:
    # A function of the position alone: neighbouring spans must agree on their shared context.
    cdef uint64_t draw = (random_at(text.seed, at) >> 32) * 0xFFFFFFFFULL >> 32
    return draw < text.entries[text.ids[at]].keep


cdef inline Py_ssize_t append(const Text* text, int64_t start, int64_t stop, int32_t* words,
                              Py_ssize_t size) noexcept nogil:
    cdef int64_t at
    for at in range(start, stop):
        FS_PREFETCH_READ(&text.entries[text.ids[min(at + 48, text.size - 1)]])
        words[size] = text.entries[text.ids[at]].word
        size += survives(text, at)
    return size


cdef inline void end_sentence(Span* span, Py_ssize_t end, int64_t sentence) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(span.size, end):
        span.sentences[at] = Sentence(span.size, end, sentence - span.first_sentence)
    span.size = end


cdef inline void gather(Span* span, const Text* text, int64_t start, int64_t stop,
                        Py_ssize_t window) noexcept nogil:
    cdef const int64_t* end = upper_bound(text.ends, text.ends + text.sentences, start)
    cdef int64_t at = start, sentence_start = (end - 1)[0] if end > text.ends else 0
    cdef Py_ssize_t size = 0
    span.first = span.last = span.size = 0
    span.first_sentence = end - text.ends
    # Leaving early keeps a long run of dropped tokens from being searched once for every span.
    while at < stop and not survives(text, at):
        at += 1
    if at == stop:
        return

    at = start
    while at > sentence_start and size < window:
        at -= 1
        size += survives(text, at)
    span.first = size = append(text, at, start, span.words, 0)

    at = start
    while end[0] < stop:
        size = append(text, at, end[0], span.words, size)
        end_sentence(span, size, end - text.ends)
        at, end = end[0], end + 1
    span.last = size = append(text, at, stop, span.words, size)

    at = stop
    while at < end[0] and size < span.last + window:
        size = append(text, at, at + 1, span.words, size)
        at += 1
    end_sentence(span, size, end - text.ends)
