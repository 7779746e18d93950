"""A corpus as token ids, read once and replayed at memory speed."""

from collections.abc import Container, Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from fastsem._checks import whole_number
from fastsem._native.encoder import Encoder, SentenceEncoder, TextEncoder
from fastsem._progress import progress_bar
from fastsem._spool import Spool, release_pages
from fastsem.config import DEFAULT_MEMORY_LIMIT, thread_count
from fastsem.corpora.batch import Batch, Sentences, decode, whole_sentences
from fastsem.corpora.readers import TextFiles
from fastsem.corpora.sources import (
    CorpusFile,
    choose_corpus,
    iterates_as,
    sentence_batches,
    with_tokens,
)

_BATCH_TOKENS = 1 << 18


class EncodedCorpus:
    """A corpus that has been tokenised and counted, to pass to any number of models.

    Give `sentences`, an iterable of token lists, or `corpus_file`: a path, a folder or a list of
    paths, compressed or not, with a sentence on each line. `workers` threads tokenise files.
    A token takes 4 bytes and a sentence 8; past `memory_limit` they move to a temporary file.

    Attributes:
        tokens: The distinct tokens, in order of first sight.
        counts: How often each of them occurs.
        ids: The whole text, as positions in `tokens`.
        ends: Where in `ids` each sentence ends.
    """

    _sound: tuple[Any, Any, int] = None, None, 0

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        workers: int | None = None,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        corpus = choose_corpus(sentences, corpus_file)
        text, self.tokens, self.counts = encode(corpus, None, workers, memory_limit)
        self.ids, self.ends = text
        for array in text:
            array.setflags(write=False)  # the kernels rely on them
        self._sound = self.ids, self.ends, len(self.tokens)

    def checked(self) -> Batch:
        """The text. The kernels trust it, so any part that has been replaced is checked first."""
        ids, ends, count = self._sound
        same = ids is self.ids and ends is self.ends and count <= len(self.tokens)
        if same and not (ids.flags.writeable or ends.flags.writeable):
            return Batch(ids, ends)
        ids, ends = np.asarray(self.ids), np.asarray(self.ends)
        if not (
            ids.ndim == ends.ndim == 1
            and {ids.dtype.kind, ends.dtype.kind} <= set("iu")
            and 0 <= ids.min(initial=0) <= ids.max(initial=0) < max(len(self.tokens), not len(ids))
            and (np.diff(np.append(0, ends.astype(np.int64))) >= 0).all()
            and ends.max(initial=0) == len(ids)
        ):
            raise ValueError("ids must be positions in tokens, and ends must rise to len(ids)")
        return Batch(np.array(ids, np.int32), np.array(ends, np.int64))

    def token_counts(self) -> dict[Any, int]:
        """Each token's count, in order of first sight."""
        return dict(zip(self.tokens, self.counts.tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.ends)

    def __iter__(self) -> Iterator[list[Any]]:
        return decode((batch, self.tokens) for batch in self._batches())

    def __repr__(self) -> str:
        return (
            f"<EncodedCorpus: {len(self):,} sentences, {len(self.ids):,} tokens, "
            f"{len(self.tokens):,} distinct>"
        )

    def _batches(self) -> Iterator[Batch]:
        (ids, ends), first = self.checked(), 0
        for start in range(0, len(ids) + 1, _BATCH_TOKENS):
            last = int(np.searchsorted(ends, start + _BATCH_TOKENS, side="right"))
            yield Batch(ids[start : start + _BATCH_TOKENS], ends[first:last] - start)
            first = last
            release_pages(ids)


def _read(
    corpus: Sentences, vocabulary: Container[Any] | None, threads: int
) -> tuple[Encoder, Iterator[Batch]]:
    if iterates_as(corpus, TextFiles):
        text_encoder = TextEncoder(vocabulary)
        return text_encoder, cast(TextFiles, corpus).batches(text_encoder, threads)
    encoder = SentenceEncoder(vocabulary)
    return encoder, sentence_batches(corpus, encoder, _BATCH_TOKENS, threads)


def stream(corpus: Sentences, threads: int) -> Iterator[tuple[Batch, list[Any]]]:
    """One pass in bounded memory: batches of whole sentences, as `with_tokens` gives them."""
    if isinstance(corpus, EncodedCorpus) and iterates_as(corpus, EncodedCorpus):
        return ((batch, corpus.tokens) for batch in whole_sentences(corpus._batches()))
    encoder, batches = _read(choose_corpus(corpus, None), None, threads)
    wholes = whole_sentences(batch for batch, _ in with_tokens(batches, encoder))
    return ((batch, encoder.tokens) for batch in wholes)


def encode(
    corpus: Sentences, vocabulary: Container[Any] | None, workers: int | None, memory_limit: int
) -> tuple[Batch, list[Any], NDArray[np.int64]]:
    """A whole corpus as one batch, with its tokens and their counts.

    Given a `vocabulary`, all tokens outside it become one placeholder.
    """
    memory_limit = whole_number("memory_limit", memory_limit, least=0)
    encoder, batches = _read(corpus, vocabulary, thread_count(workers))
    ids, ends = Spool(np.int32), Spool(np.int64)
    with progress_bar("Reading", "tokens") as show:
        for batch in batches:
            ends.append(batch.ends + ids.size)
            ids.append(batch.ids)
            if ids.bytes_in_memory + ends.bytes_in_memory > memory_limit:
                ids.spill()
                ends.spill()
            show(ids.size)
    return Batch(ids.finish(), ends.finish()), encoder.tokens, encoder.counts
