"""The one protocol by which text reaches a model: a source gives batches of token ids."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder, PackedTokens
from fastsem._util.jobs import Job
from fastsem._util.progress import progress_bar
from fastsem._util.spool import Spool
from fastsem.corpora.batch import Batch, decode, whole_sentences

Tokens = list[Any] | PackedTokens
#: A whole text, the tokens that its ids stand for, and their counts.
Encoding = tuple[Batch, Tokens, NDArray[np.int64]]

_MOST_REMEMBERED = 1 << 21  # distinct tokens, by a stage that only passes them on


class TextSource(ABC):
    """Sentences that can be numbered with no Python object for each token.

    A subclass provides `batches`. Iterating gives the same sentences, as lists.
    """

    @abstractmethod
    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        """One pass, numbered by `encoder`."""

    @property
    def is_stream(self) -> bool:
        """Whether reading uses it up, as it does a pipe or a generator."""
        return False

    @property
    def is_fixed(self) -> bool:
        """Whether one reading tells all. A user's own class may yield new data on every pass."""
        return True

    def with_empty_lines(self) -> "TextSource":
        """The same text with nothing left out, so that a document's number is its line's."""
        return self

    def texts(self) -> Iterator[str]:
        """Each sentence as a string, for a tokeniser."""
        return (" ".join(map(str, tokens)) for tokens in self)

    def stream(self, threads: int) -> Iterator[tuple[Batch, list[Any]]]:
        """One pass in bounded memory: batches of whole sentences, each with the tokens that it
        numbers. That list only grows, until it is replaced."""
        encoder = Encoder()
        wholes = whole_sentences(_with_bounded_vocabulary(self.batches(encoder, threads), encoder))
        return ((batch, encoder.tokens) for batch in wholes)

    def encode(
        self, vocabulary: Container[Any] | None, threads: int, memory_limit: int
    ) -> Encoding:
        """All of it at once. Tokens outside a `vocabulary` may become one placeholder."""
        encoder, ids, ends = Encoder(vocabulary, packs=True), Spool(np.int32), Spool(np.int64)

        def keep(batch: Batch, _: object = None) -> None:
            ends.append(batch.ends + ids.size)
            ids.append(batch.ids)
            if ids.bytes_in_memory + ends.bytes_in_memory > memory_limit:
                ids.spill()
                ends.spill()

        with progress_bar("Reading", "tokens") as show:
            batch = next(batches := self.batches(encoder, threads), None)
            while batch is not None:
                if ids.size and not ids.bytes_in_memory:  # write one while reading the next
                    with Job(partial(keep, batch)) as job:
                        batch = next(batches, None)
                        job.result()
                else:
                    keep(batch)
                    batch = next(batches, None)
                show(ids.size)
        counts = encoder.counts
        return Batch(ids.finish(), ends.finish()), encoder.take_tokens(), counts

    def __iter__(self) -> Iterator[list[Any]]:
        return self._sentences()

    def _sentences(self) -> Iterator[list[Any]]:
        """Override this: a class with an `__iter__` of its own is read through that instead."""
        return decode(self.stream(1))


def _with_bounded_vocabulary(batches: Iterable[Batch], encoder: Encoder) -> Iterator[Batch]:
    for batch in batches:
        yield batch
        if len(encoder.tokens) > _MOST_REMEMBERED and len(batch.ids) in batch.ends[-1:]:
            encoder.forget()
