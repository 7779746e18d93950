"""Untokenised text as a corpus.

Translating its bytes turns ASCII punctuation into spaces, so the parallel tokeniser for files can
cut it into chunks. The real tokeniser then sees each distinct chunk once.
"""

import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from fastsem._native.encoder import SentenceEncoder, TextEncoder
from fastsem._native.rewriter import Rewriter
from fastsem._native.words import join_lines
from fastsem.corpora.batch import Batch, doubling
from fastsem.corpora.documents import DocumentLines
from fastsem.corpora.readers import TextFiles, encode_blocks, list_files
from fastsem.corpora.sources import CorpusFile, DerivedCorpus
from fastsem.text.tokenizer import Tokenizer

_MOST_CHUNK_BYTES = 1 << 26  # remembered at once; text without spaces never repeats a chunk


class ChunkTokenizer(Protocol):
    @property
    def table(self) -> bytes: ...
    def analyse(self, chunk: str) -> Sequence[str]: ...


class RawText(DerivedCorpus):
    """Strings, or the lines of files, as lists of words. Pass it to any model or `EncodedCorpus`.

    Args:
        texts: Strings, each a sentence or document. One without words is an empty list.
        corpus_file: Instead, a file, folder or list of files, or a `LineSentence`.
        tokenizer: By default `Tokenizer()`.
        keep_empty: Whether lines without words count, so that documents keep their lines' numbers.
    """

    def __init__(
        self,
        texts: Iterable[str] | None = None,
        corpus_file: CorpusFile | TextFiles | None = None,
        tokenizer: ChunkTokenizer | None = None,
        keep_empty: bool = False,
    ) -> None:
        if (texts is None) == (corpus_file is None):
            raise TypeError("pass either texts or corpus_file")
        if isinstance(texts, (str, bytes, os.PathLike, TextFiles)):
            raise TypeError("texts must be strings, such as [text]; for a file, pass corpus_file=")
        if tokenizer is not None and not hasattr(tokenizer, "analyse"):
            raise TypeError(
                "tokenizer must be a Tokenizer; for your own, pass map(function, texts)"
            )
        if corpus_file is not None and not isinstance(corpus_file, TextFiles):
            corpus_file = DocumentLines(list_files(corpus_file))
        self.corpus = corpus_file if texts is None else texts
        self.tokenizer = tokenizer or Tokenizer()
        self.keep_empty = keep_empty or texts is not None

    def batches(self, encoder: SentenceEncoder, threads: int) -> Iterator[Batch]:
        chunks, table = TextEncoder(), self.tokenizer.table
        if isinstance(self.corpus, TextFiles):
            batches = self.corpus.batches(chunks, threads, table=table)
        else:
            chunks.start_file(True, True, sys.maxsize, sys.maxsize)
            batches = encode_blocks(chunks, _blocks(self.corpus, table), "the texts", threads)
        rewriter = Rewriter(self.tokenizer.analyse, encoder, self.keep_empty)
        for ids, ends in batches:
            yield Batch(*rewriter.rewrite(ids, ends, chunks.tokens))
            if chunks.remembered_bytes > _MOST_CHUNK_BYTES:
                chunks.forget()


def _blocks(texts: Iterable[str], table: bytes) -> Iterator[bytes]:
    """A line for each text."""
    table, remaining = table.replace(b"\r", b" ").replace(b"\n", b" "), iter(texts)
    blocks = (join_lines(remaining, most, table) for most in doubling(1 << 16, 1 << 21))
    return itertools.takewhile(bool, blocks)
