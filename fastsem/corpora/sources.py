"""The kinds of corpus that users pass, and how often each may and must be read."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np

from fastsem._native.encoder import Encoder, SentenceEncoder
from fastsem.corpora.batch import Batch, Sentences, decode, doubling, whole_sentences
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.formats.files import FilePath

CorpusFile = FilePath | Iterable[FilePath]

_MOST_REMEMBERED = 1 << 21  # distinct tokens, by a stage that only passes them on


class DerivedCorpus(ABC):
    """Sentences that are made from another `corpus`, and reach a model as ids, not strings."""

    corpus: Any

    @abstractmethod
    def batches(self, encoder: SentenceEncoder, threads: int) -> Iterator[Batch]:
        """One pass, numbered by `encoder`."""

    def __iter__(self) -> Iterator[list[str]]:
        return self._sentences()

    def _sentences(self) -> Iterator[list[str]]:
        encoder = SentenceEncoder()
        return decode(with_tokens(self.batches(encoder, 1), encoder))


def with_tokens(batches: Iterable[Batch], encoder: Encoder) -> Iterator[tuple[Batch, list[Any]]]:
    """Each batch with the tokens that it numbers. The list only grows, until it is replaced."""
    for batch in batches:
        yield batch, encoder.tokens
        if len(encoder.tokens) > _MOST_REMEMBERED and len(batch.ids) in batch.ends[-1:]:
            encoder.forget()


def choose_corpus(sentences: Sentences | None, corpus_file: CorpusFile | None) -> Sentences:
    """The corpus given by one of the two arguments that every model takes."""
    if corpus_file is not None:
        if sentences is not None:
            raise TypeError("pass either sentences or corpus_file, not both")
        return TextFiles(list_files(corpus_file))
    if sentences is None:
        raise TypeError("pass either sentences or corpus_file")
    if isinstance(sentences, (str, bytes, os.PathLike)):
        raise TypeError(
            "a corpus must be an iterable of token lists, such as [text.split()]; "
            "to read a file, pass corpus_file=path"
        )
    if not (isinstance(sentences, Iterable) or hasattr(sentences, "__getitem__")):
        raise TypeError(f"a corpus must be an iterable of token lists, not {sentences!r}")
    return sentences


def iterates_as(corpus: object, *kinds: Any) -> bool:
    """Like isinstance, but false for a subclass that yields something of its own."""
    return any(getattr(type(corpus), "__iter__", None) is kind.__iter__ for kind in kinds)


def is_one_shot(corpus: Sentences) -> bool:
    if isinstance(corpus, DerivedCorpus):
        return is_one_shot(corpus.corpus)
    return corpus.is_stream if isinstance(corpus, TextFiles) else isinstance(corpus, Iterator)


def is_fixed(corpus: Sentences) -> bool:
    """Whether one reading tells all. A user's own class may yield new data on every pass."""
    if iterates_as(corpus, DerivedCorpus):
        return is_fixed(cast(DerivedCorpus, corpus).corpus)
    return is_one_shot(corpus) or iterates_as(corpus, list, tuple, np.ndarray, TextFiles)


def sentence_batches(
    corpus: Sentences, encoder: SentenceEncoder, most: int, threads: int = 1
) -> Iterator[Batch]:
    """One pass over a corpus, in batches of whole sentences and about `most` tokens."""
    if iterates_as(corpus, DerivedCorpus):
        yield from whole_sentences(cast(DerivedCorpus, corpus).batches(encoder, threads))
        return
    sentences = iter(corpus)
    for size in doubling(1 << 16, most):
        batch = Batch(*encoder.encode(sentences, size))
        if not len(batch.ends):
            return
        yield batch
