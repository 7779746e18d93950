"""The kinds of corpus that users pass, and how often each may and must be read."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fastsem._native.encoder import SentenceEncoder
from fastsem.corpora.batch import Batch, Sentences, doubling
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.formats.files import FilePath

CorpusFile = FilePath | Iterable[FilePath]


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
    return corpus.is_stream if isinstance(corpus, TextFiles) else isinstance(corpus, Iterator)


def is_fixed(corpus: Sentences) -> bool:
    """Whether one reading tells all. A user's own class may yield new data on every pass."""
    return is_one_shot(corpus) or iterates_as(corpus, list, tuple, np.ndarray, TextFiles)


def sentence_batches(corpus: Sentences, encoder: SentenceEncoder, most: int) -> Iterator[Batch]:
    """One pass over a corpus, in batches of whole sentences and about `most` tokens."""
    sentences = iter(corpus)
    for size in doubling(1 << 16, most):
        batch = Batch(*encoder.encode(sentences, size))
        if not len(batch.ends):
            return
        yield batch
