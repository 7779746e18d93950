"""A corpus as the engine takes it, pass after pass."""

import zlib
from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.encoder import SentenceEncoder
from fastsem.corpora.batch import Batch, Sentences
from fastsem.corpora.encoded import EncodedCorpus, encode
from fastsem.corpora.sources import is_fixed, iterates_as, sentence_batches

#: Where each sentence's tags start, and their rows.
TagRows = tuple[NDArray[np.int64], NDArray[np.int32]]

_STREAMED_TOKENS = 1 << 21


class Feed:
    """Encodes a fixed corpus once, and a user's own re-iterable afresh on every pass."""

    def __init__(
        self, corpus: Sentences, key_to_index: Mapping[Any, int], workers: int, memory_limit: int
    ) -> None:
        self._corpus = corpus
        self._key_to_index = key_to_index
        self._words = np.empty(0, np.int64)
        self._batch_tokens = max(min(_STREAMED_TOKENS, memory_limit // 32), 1 << 16)
        #: The whole text, unless it is streamed.
        self.text: Batch | None = None
        if isinstance(corpus, EncodedCorpus) and iterates_as(corpus, EncodedCorpus):
            self.text, self._tokens = corpus.checked(), corpus.tokens
        elif is_fixed(corpus):
            self.text, self._tokens, _ = encode(corpus, key_to_index, workers, memory_limit)
        else:
            self._encoder = SentenceEncoder(key_to_index)
            self._tokens = self._encoder.tokens

    def batches(self) -> Iterator[Batch]:
        if self.text is not None:
            return iter([self.text] if len(self.text.ends) else [])
        return sentence_batches(self._corpus, self._encoder, self._batch_tokens)

    def fingerprint(self) -> list[int]:
        """The same for the same fixed corpus, and seldom for another."""
        if self.text is None:
            return []
        ids, ends = self.text
        return [len(ends), len(ids), zlib.crc32(ends[:: len(ends) // 1000 + 1].tobytes())]

    def tags(self, batch: Batch) -> TagRows | None:
        """The tags of the batch that was read last, if its sentences have any."""
        return None

    def entries(self, keep: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """For each id met so far, its word and that word's chance of being kept."""
        new = self._tokens[len(self._words) :]
        found = np.fromiter(map(self._key_to_index.get, new, repeat(-1)), np.int64, len(new))
        self._words = np.concatenate([self._words, found])
        known = self._words >= 0
        entries = np.zeros((len(known), 2), np.uint32)
        entries[known, 0] = self._words[known]
        entries[known, 1] = keep[self._words[known]]
        return entries
