"""A corpus as the engine takes it, pass after pass."""

from collections.abc import Iterator, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder
from fastsem.config import thread_count
from fastsem.corpora.batch import Batch, Sentences, whole_sentences
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.in_memory import TokenIterable
from fastsem.corpora.sources import as_source, is_source

#: Where each sentence's tags start, and their rows.
TagRows = tuple[NDArray[np.int64], NDArray[np.int32]]

_STREAMED_TOKENS = 1 << 21


def as_encoded(corpus: Any, workers: int, memory_limit: int) -> EncodedCorpus:
    if is_source(corpus) and isinstance(corpus, EncodedCorpus):
        return corpus
    return EncodedCorpus(corpus, workers=workers, memory_limit=memory_limit)


class Feed:
    """Encodes a fixed corpus once, and a user's own re-iterable afresh on every pass."""

    def __init__(
        self, corpus: Sentences, key_to_index: Mapping[Any, int], workers: int, memory_limit: int
    ) -> None:
        self._text_source = source = as_source(corpus)
        self._key_to_index = key_to_index
        self._words = np.empty(0, np.int32)
        #: The whole text, unless it is streamed.
        self.text: Batch | None = None
        if source.is_fixed:
            threads = thread_count(workers)
            self.text, self._tokens, _ = source.encode(key_to_index, threads, memory_limit)
            return
        if isinstance(source, TokenIterable):
            source.batch_tokens = max(min(_STREAMED_TOKENS, memory_limit // 32), 1 << 16)
        self._encoder = Encoder(key_to_index)
        self._tokens = self._encoder.tokens

    def batches(self) -> Iterator[Batch]:
        if self.text is not None:
            return iter([self.text] if len(self.text.ends) else [])
        return whole_sentences(self._text_source.batches(self._encoder, 1))

    def tags(self, batch: Batch) -> TagRows | None:
        """The tags of the batch that was read last, if its sentences have any."""
        return None

    def entries(self, keep: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """For each id met so far, its word and that word's chance of being kept."""
        new = self._tokens[len(self._words) :] if len(self._words) else self._tokens
        found = np.fromiter(map(self._key_to_index.get, new, repeat(-1)), np.int32, len(new))
        self._words = np.concatenate([self._words, found])
        known = np.flatnonzero(self._words >= 0)
        entries, words = np.zeros((len(self._words), 2), np.uint32), self._words[known]
        entries[known, 0], entries[known, 1] = words, keep[words]
        return entries
