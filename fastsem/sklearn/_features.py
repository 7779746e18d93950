"""A vectorizer's documents as the ids of their features."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.phrase_table import PhraseTable, Words
from fastsem._native.text.words import Kind, find_words
from fastsem.config import DEFAULT_MEMORY_LIMIT
from fastsem.corpora.batch import Batch, Sentences
from fastsem.corpora.in_memory import as_column
from fastsem.corpora.raw import RawText
from fastsem.corpora.sources import as_source, holds_strings
from fastsem.corpora.text_source import TextSource
from fastsem.text.tokenizer import byte_table

_DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
_WORD = int(Kind.LETTER | Kind.DIGIT | Kind.UNDERSCORE)
_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}"
_FEW_CHARACTERS = 1 << 10  # that are not worth the parallel tokeniser's setting up


class Features(NamedTuple):
    text: Batch
    width: int
    names: Callable[[NDArray[np.int64]], list[Any]]


class _DefaultWords:
    """scikit-learn's own way of finding words, for `RawText`."""

    def __init__(self, vectorizer: Any, lowercase: bool) -> None:
        self._lowercase = lowercase
        self._stop_words = vectorizer.get_stop_words() or ()
        self.table = byte_table(lambda c: c.isalnum() or c == "_", lowercase)

    def __call__(self, text: str) -> list[str]:
        words = find_words(text.lower() if self._lowercase else text[:], _WORD, 2, sys.maxsize)
        return [word for word in words if word not in self._stop_words]

    def analyse(self, chunk: str) -> Sequence[str]:
        if not chunk.isascii():
            return self(chunk)
        return (chunk,) if len(chunk) > 1 and chunk not in self._stop_words else ()


def features(vectorizer: Any, documents: Iterable[Any], threads: int) -> Features:
    shortest, longest = vectorizer.ngram_range
    documents = _iterable(vectorizer, documents)
    if by_word := vectorizer.analyzer == "word" and not _overrides(vectorizer, "build_analyzer"):
        sentences = _words(vectorizer, documents)
    else:
        sentences = map(vectorizer.build_analyzer(), documents)
    text, tokens, _ = as_source(sentences).encode(None, threads, DEFAULT_MEMORY_LIMIT)
    if not by_word or longest == 1:
        return Features(text, len(tokens), lambda ids: list(map(tokens.__getitem__, ids.tolist())))
    table = PhraseTable(" ")
    runs = Batch(*Words(table, (), True).ngrams(*text, list(tokens), shortest, longest))
    return Features(runs, int(runs.ids.max(initial=-1)) + 1, table.keys)


def _iterable(vectorizer: Any, documents: Any) -> Iterable[Any]:
    """A source's documents are strings, or its tokens for code of the user's that expects them."""
    if not isinstance(source := as_column(documents), TextSource):
        return documents  # type: ignore[no-any-return]
    source = source.with_empty_lines()
    has_own_code = callable(vectorizer.analyzer) or vectorizer.preprocessor or vectorizer.tokenizer
    return source if has_own_code and not holds_strings(source)[0] else source.texts()


def _overrides(vectorizer: Any, *methods: str) -> bool:
    return any(not getattr(vectorizer, m).__module__.startswith("sklearn.") for m in methods)


def _words(vectorizer: Any, documents: Iterable[Any]) -> Sentences:
    plain = vectorizer.input == "content" and not _overrides(vectorizer, "decode")
    texts = (d if plain and type(d) is str else vectorizer.decode(d) for d in documents)
    prepare, split = vectorizer.build_preprocessor(), vectorizer.build_tokenizer()
    if (
        vectorizer.preprocessor
        or vectorizer.tokenizer
        or vectorizer.token_pattern != _DEFAULT_PATTERN
        or callable(vectorizer.strip_accents)
        or _overrides(vectorizer, "build_preprocessor", "build_tokenizer")
    ):
        stop_words = vectorizer.get_stop_words() or ()
        return ([w for w in split(prepare(text)) if w not in stop_words] for text in texts)
    if plain and _is_brief(documents):
        return map(_DefaultWords(vectorizer, False), map(prepare, texts))
    if vectorizer.strip_accents:  # it can make capitals and drop spaces, so it needs whole texts
        return RawText(map(prepare, texts), tokenizer=_DefaultWords(vectorizer, False))
    if vectorizer.lowercase:  # a sigma's lower case depends on what is around it
        texts = (text.lower() if _SIGMA in text else text for text in texts)
    return RawText(texts, tokenizer=_DefaultWords(vectorizer, vectorizer.lowercase))


def _is_brief(documents: Any) -> bool:
    few = isinstance(documents, list) and len(documents) < 16
    return few and all(isinstance(d, str) and len(d) < _FEW_CHARACTERS for d in documents)
