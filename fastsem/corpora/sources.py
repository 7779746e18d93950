"""From whatever users pass as a corpus to a `TextSource`."""

import copy
import itertools
import os
from collections.abc import Iterable
from typing import Any, TypeGuard

import numpy as np

from fastsem._native.text.encoder import is_missing
from fastsem._util.sparse import is_sparse
from fastsem.corpora.batch import Sentences
from fastsem.corpora.files import TextFiles
from fastsem.corpora.in_memory import (
    Column,
    IntegerSentences,
    TextIterable,
    TokenIterable,
    as_column,
)
from fastsem.corpora.text_source import TextSource
from fastsem.formats.corpus.listing import Paths

CorpusFile = Paths | TextSource


class DerivedCorpus(TextSource):
    """Sentences that are made from another `corpus`."""

    corpus: Any

    @property
    def is_stream(self) -> bool:
        return as_source(self.corpus).is_stream

    @property
    def is_fixed(self) -> bool:
        return as_source(self.corpus).is_fixed

    def with_empty_lines(self) -> "DerivedCorpus":
        other = copy.copy(self)
        other.corpus = as_source(self.corpus).with_empty_lines()
        return other


def choose_corpus(sentences: Sentences | None, corpus_file: CorpusFile | None) -> Sentences:
    """The corpus given by one of the two arguments that every model takes."""
    if corpus_file is not None:
        if sentences is not None:
            raise TypeError("pass either sentences or corpus_file, not both")
        return corpus_file if isinstance(corpus_file, TextSource) else TextFiles(corpus_file)
    if sentences is None:
        raise TypeError("pass either sentences or corpus_file")
    as_source(sentences)  # which refuses a wrong kind before anything changes
    return sentences


def as_source(corpus: Any) -> TextSource:
    """A corpus of token lists. Nothing is read yet."""
    if is_source(corpus):
        return corpus
    if isinstance(corpus, (str, bytes, os.PathLike)):
        raise TypeError(
            "a corpus must be an iterable of token lists, such as [text.split()]; "
            "to read a file, pass corpus_file=path"
        )
    if isinstance(corpus := as_column(corpus), Column):
        if corpus.holds_text:
            raise TypeError(
                "the column holds strings, not lists of tokens: pass RawText(column), from "
                "fastsem.corpora, to find their words"
            )
        return corpus
    if type(corpus) in (np.ndarray, np.memmap, np.matrix):
        corpus = np.asarray(corpus)
        if corpus.ndim == 2 and corpus.dtype.kind in "iu":
            return IntegerSentences(corpus)
    if is_sparse(corpus) or not (isinstance(corpus, Iterable) or hasattr(corpus, "__getitem__")):
        raise TypeError(f"a corpus must be an iterable of token lists, not {corpus!r:.200}")
    return TokenIterable(corpus)


def as_text_source(texts: Any) -> TextSource:
    """Documents that are to be tokenised: strings, or any source. Nothing is read yet."""
    if isinstance(texts, (str, bytes, os.PathLike)):
        raise TypeError(
            "texts must be strings, such as [text]; for a file, pass corpus_file= or a TextFiles"
        )
    if is_source(texts := as_column(texts)):
        return texts
    return TokenIterable(texts) if isinstance(texts, TextSource) else TextIterable(texts)


def holds_strings(documents: Any) -> tuple[bool, Any]:
    """Whether they are strings and not lists of tokens; and the documents, none of them spent."""
    if isinstance(documents := as_column(documents), TextSource):
        return isinstance(documents, Column) and documents.holds_text, documents
    first, documents = first_present(documents)
    return isinstance(first, str) or first is None, documents


def first_present(items: Iterable[Any]) -> tuple[Any, Iterable[Any]]:
    """The first item that is not missing, or None; and the items, none of them spent."""
    remaining, seen = iter(items), []
    for item in remaining:
        seen.append(item)
        if not is_missing(item):
            break
    first = seen[-1] if seen and not is_missing(seen[-1]) else None
    return first, itertools.chain(seen, remaining) if remaining is items else items


def is_source(corpus: object) -> TypeGuard[TextSource]:
    """A subclass that yields sentences of its own is not: it must be asked for them."""
    return isinstance(corpus, TextSource) and type(corpus).__iter__ is TextSource.__iter__
