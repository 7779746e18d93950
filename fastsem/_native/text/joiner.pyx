"""Joins the phrases in sentences, greedily from the left."""

cimport cython
from cpython.list cimport PyList_GET_ITEM
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from fastsem._native.text.encoder cimport Encoder, as_list, emit
from fastsem._native.common.gil cimport is_steady_list
from fastsem._native.common.kernels cimport FS_PREFETCH_READ
from fastsem._native.text.phrase_table cimport PhraseTable, Word, Words, extend
from fastsem._native.text.trie cimport ABSENT, ROOT, Trie, child, count_of, hash_of

cdef enum:
    BLOOM_BITS = 1 << 21
    MOST_REMEMBERED = 1 << 21  # distinct tokens, between calls


cpdef enum Scoring:
    ORIGINAL
    NPMI
    CUSTOM  # `extra` is a function of the three counts
    # `extra` is a list of scores, and a phrase's count its place there, from 1. In place of a score
    # may be a dict of them, by the lengths of the phrase's first and last token.
    STORED


cpdef double original_score(double first, double second, double pair, double keys,
                            double min_count) noexcept:
    return (pair - min_count) / (first * second) * keys if first * second else -INFINITY


cpdef double npmi_score(double first, double second, double pair, double tokens,
                        double min_count) noexcept:
    if pair < min_count:
        return -INFINITY
    cdef double score = log(pair / tokens / (first / tokens * (second / tokens)))
    score /= -log(pair / tokens)
    return 1 if score > 1 else score  # a joined token adds to its pair's count, not to its words'


cdef struct Phrase:
    Py_ssize_t first, last
    int32_t node
    double score


@cython.final
cdef class Joiner:
    cdef Words words
    cdef Scoring scoring
    cdef object extra
    cdef double threshold, min_count, corpus_tokens
    cdef Py_ssize_t version
    cdef vector[uint64_t] bloom
    cdef size_t tokens_read
    cdef dict spellings  # by node
    cdef Encoder reader
    cdef list targets
    cdef vector[int32_t] target_ids  # by the id that is read

    def __init__(self, PhraseTable table, connectors, Scoring scoring, extra, double threshold,
                 double min_count=0, double corpus_tokens=0):
        self.words, self.scoring, self.extra = Words(table, connectors, False), scoring, extra
        self.threshold, self.min_count, self.corpus_tokens = threshold, min_count, corpus_tokens
        self.version, self.spellings, self.reader = table.version, {}, Encoder()

    cdef int find(self, const int32_t* ids, Py_ssize_t size, vector[Phrase]& found) except -1:
        cdef Words words = self.words
        if words.table.version != self.version:
            raise RuntimeError("the phrase model changed while it was being applied")
        cdef Trie* trie = &words.table.trie
        cdef Py_ssize_t at, between, last = -1
        cdef int32_t node
        cdef double score
        cdef Word word
        if self.bloom.empty() and self.can_filter():
            self.tokens_read += size
            if self.tokens_read > trie.nodes.size() // 16:  # by now it would have paid for itself
                self.make_bloom(trie)
        for at in range(size):
            word = words.known[ids[at]]
            if word.connector:
                continue
            if last >= 0 and not (last + 1 == at and self.rules_out(words.known[ids[last]], word)):
                node = words.known[ids[last]].node
                for between in range(last + 1, at + 1):
                    node = extend(words, node, ids[between])
                if count_of(trie, node) > 0:
                    score = self.score(trie, words.known[ids[last]].node, word.node, node)
                    if score == INFINITY and self.scoring == STORED:
                        score = self.score_as_cut(count_of(trie, node), ids[last], ids[at])
                    if score > self.threshold:
                        found.push_back(Phrase(last, at, node, score))
                        last = -1
                        continue
            last = -1 if word.empty or word.node == ABSENT else at
        return 0

    cdef inline bint can_filter(self):
        """Whether a pair's node tells its two words, and the scoring is known to refuse most."""
        return self.scoring != CUSTOM and len(self.words.table.delimiter) == 1

    cdef int make_bloom(self, Trie* trie) except -1:
        """A Bloom filter, with one hash, of the pairs that pass. It stays in the CPU cache."""
        cdef vector[uint64_t] bloom = vector[uint64_t](BLOOM_BITS // 64)
        cdef double least = self.min_count if self.scoring == NPMI or self.threshold >= 0 else 0
        cdef int32_t node, parent, atom
        cdef uint32_t bit
        for node in range(1, <int32_t>trie.nodes.size()):
            parent, atom = trie.nodes[node].parent, trie.nodes[node].atom
            if count_of(trie, node) >= max(least, 1.0):
                if self.score(trie, parent, child(trie, ROOT, atom, False), node) > self.threshold:
                    bit = hash_of(parent, atom) % BLOOM_BITS
                    bloom[bit >> 6] |= <uint64_t>1 << (bit & 63)
        self.bloom.swap(bloom)
        return 0

    cdef inline bint rules_out(self, Word first, Word second) noexcept:
        if self.bloom.empty() or second.atom < ABSENT:
            return False
        cdef uint32_t bit = hash_of(first.node, second.atom) % BLOOM_BITS
        return not self.bloom[bit >> 6] >> (bit & 63) & 1

    cdef inline double score(self, Trie* trie, int32_t first, int32_t second,
                             int32_t node) except? -1:
        cdef int64_t pair = count_of(trie, node)
        if self.scoring == STORED:
            stored = self.extra[pair - 1]
            return INFINITY if type(stored) is dict else stored  # which passes the filter
        cdef int64_t a = count_of(trie, first), b = count_of(trie, second)
        if a <= 0 or b <= 0:
            return -INFINITY
        if self.scoring == ORIGINAL:
            return original_score(a, b, pair, trie.counted, self.min_count)
        if self.scoring == NPMI:
            return npmi_score(a, b, pair, self.corpus_tokens, self.min_count)
        return self.extra(a, b, pair)

    cdef double score_as_cut(self, int64_t place, int32_t first, int32_t last) except? -1:
        stored, tokens = self.extra[place - 1], self.words.tokens
        if type(stored) is not dict:
            return stored
        return stored.get((len(tokens[first]), len(tokens[last])), -INFINITY)

    cdef inline spelling(self, int32_t node):
        text = self.spellings.get(node)
        if text is None:
            text = self.spellings[node] = self.words.table.spell(node)
        return text

    cdef list read(self, sentence, vector[int32_t]& ids, vector[Phrase]& found):
        """Fill in a sentence's ids and phrases, and return the tokens that the ids stand for."""
        cdef Encoder reader = self.reader
        cdef list tokens = sentence if is_steady_list(sentence) else as_list(sentence)
        if len(reader.tokens) > MOST_REMEMBERED:
            reader.forget()
        try:
            reader.add(tokens)
            tokens = reader.tokens
            self.words.learn(tokens)
            ids.assign(reader.ids.begin(), reader.ids.end())
        except BaseException:
            reader.forget()  # or else a token that was refused would be met again
            raise
        finally:
            reader.ids.clear()
        for id in ids:
            FS_PREFETCH_READ(PyList_GET_ITEM(tokens, id))
            FS_PREFETCH_READ(&self.words.known[id])
        self.find(ids.data(), ids.size(), found)
        return tokens

    def phrases(self, sentence):
        cdef vector[int32_t] ids
        cdef vector[Phrase] found
        self.read(sentence, ids, found)
        return [(self.spelling(phrase.node), phrase.score) for phrase in found]

    def sentence(self, sentence, bint scored):
        """The tokens with their phrases joined; if `scored`, each with its score or None."""
        cdef vector[int32_t] ids
        cdef vector[Phrase] found
        cdef Phrase phrase
        cdef Py_ssize_t at, start = 0
        cdef list joined = [], tokens = self.read(sentence, ids, found)
        found.push_back(Phrase(ids.size(), 0, ABSENT, 0))
        for phrase in found:
            for at in range(start, phrase.first):
                joined.append((tokens[ids[at]], None) if scored else tokens[ids[at]])
            if phrase.node != ABSENT:
                text = self.spelling(phrase.node)
                joined.append((text, phrase.score) if scored else text)
            start = phrase.last + 1
        return joined

    def batch(self, const int32_t[::1] ids, const int64_t[::1] ends, list tokens not None,
              Encoder target not None):
        """Whole sentences with their phrases joined, as the ids of `target`."""
        cdef vector[Phrase] found
        cdef Phrase phrase
        cdef Py_ssize_t sentence, at, start = 0, done
        if tokens is not self.words.tokens or target.tokens is not self.targets:
            self.targets = target.tokens
            self.target_ids.clear()
        self.words.learn(tokens)
        self.target_ids.resize(len(tokens), ABSENT)
        for sentence in range(ends.shape[0]):
            found.clear()
            if ends[sentence] > start:
                self.find(&ids[start], ends[sentence] - start, found)
            found.push_back(Phrase(ends[sentence] - start, 0, ABSENT, 0))
            done = 0
            for phrase in found:
                for at in range(start + done, start + phrase.first):
                    if self.target_ids[ids[at]] == ABSENT:
                        self.target_ids[ids[at]] = target.identify(tokens[ids[at]])
                    emit(target, self.target_ids[ids[at]])
                if phrase.node != ABSENT:
                    emit(target, target.identify(self.spelling(phrase.node)))
                done = phrase.last + 1
            start = ends[sentence]
            target.ends.push_back(target.ids.size())
        return target.take_batch()
