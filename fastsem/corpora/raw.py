"""Untokenised text as a corpus."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from fastsem._native.text.encoder import Encoder
from fastsem.corpora.batch import Batch
from fastsem.corpora.files import TextFiles
from fastsem.corpora.in_memory import TextIterable, TokenIterable
from fastsem.corpora.sources import CorpusFile, as_text_source
from fastsem.corpora.splitting import StoredText
from fastsem.corpora.text_source import TextSource
from fastsem.text.display import repr_showing
from fastsem.text.tokenizer import AnyTokenizer, Tokenizer, is_chunk_tokenizer, tokens_of


class RawText(TextSource):
    """Ordinary text as lists of words. Pass it wherever a corpus of token lists goes.

    Args:
        texts: Strings, each a sentence or document: any iterable, or a column of Arrow, pandas,
            polars or `datasets`. One that is missing or has no words gives an empty list.
        corpus_file: Files to read instead: whatever `TextFiles` takes, a `TextFiles` or a
            `LineSentence`.
        tokenizer: A `Tokenizer`, or any function from a string to its tokens. The default is
            `Tokenizer()`. That class and `str.split` run natively, on all threads.
        keep_empty: Whether a file's lines without words count, so that documents keep their lines'
            numbers. A table's rows always do.
        **options: `format`, `field` and `encoding`, as for `TextFiles`.

    Raises:
        TypeError: Both or neither of `texts` and `corpus_file` are given, `texts` is one string, or
            there are options but no paths.

    Example:
        >>> list(RawText(["The cat sat.", None, "Well-fed, too!"]))
        [['the', 'cat', 'sat'], [], ['well-fed', 'too']]
    """

    __repr__ = repr_showing("corpus", "tokenizer")

    def __init__(
        self,
        texts: Iterable[str | None] | TextSource | None = None,
        corpus_file: CorpusFile | None = None,
        tokenizer: AnyTokenizer | None = None,
        keep_empty: bool = False,
        **options: Any,
    ) -> None:
        if (texts is None) == (corpus_file is None):
            raise TypeError("pass either texts or corpus_file")
        if not (tokenizer is None or callable(tokenizer)):
            raise TypeError(f"tokenizer must be a Tokenizer or a function, not {tokenizer!r:.80}")
        given: Any = corpus_file if texts is None else texts
        if texts is None and not isinstance(corpus_file, TextSource):
            given = TextFiles(given, **options)
        elif options:
            raise TypeError(f"{', '.join(options)} would apply only to paths")
        as_text_source(given)  # which refuses a wrong kind
        self.corpus, self.keep_empty = given, keep_empty
        self.tokenizer = Tokenizer() if tokenizer is None else tokenizer

    @property
    def is_stream(self) -> bool:
        return as_text_source(self.corpus).is_stream

    @property
    def is_fixed(self) -> bool:
        return as_text_source(self.corpus).is_fixed

    def with_empty_lines(self) -> "RawText":
        other = copy.copy(self)
        other.keep_empty = True
        return other

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        tokenizer, corpus = self.tokenizer, as_text_source(self.corpus)
        corpus = corpus.with_empty_lines() if self.keep_empty else corpus
        if tokenizer is not str.split and not is_chunk_tokenizer(tokenizer):
            sentences = (tokens_of(tokenizer, text) for text in corpus.texts())
            return TokenIterable(sentences).batches(encoder, threads)
        stored = corpus if isinstance(corpus, StoredText) else TextIterable(corpus.texts())
        chunks = tokenizer if is_chunk_tokenizer(tokenizer) else None
        return stored.split(encoder, threads, chunks)
