"""From passages of stored text to token ids.

Raw text takes the same route as tokenised text. Translating its bytes turns ASCII punctuation into
spaces, so the parallel scanner can cut it into chunks. The tokeniser then sees each distinct chunk
once.
"""

import copy
import itertools
import sys
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from fastsem._native.text.encoder import Encoder, missing_token
from fastsem._native.text.rewriter import Rewriter
from fastsem._native.text.scanner import TextScanner, encode_integers, encode_strings
from fastsem._util.arrays import doubling
from fastsem._util.jobs import Job
from fastsem.corpora.batch import Batch
from fastsem.corpora.text_source import TextSource
from fastsem.formats.corpus import arrow
from fastsem.formats.corpus.passages import (
    PASSAGE_BYTES,
    Lines,
    Passage,
    Texts,
    TokenLists,
    documents,
)
from fastsem.text.tokenizer import ChunkTokenizer, Tokenizer

_SMALL_BUNDLE = 1 << 16  # bytes that are not worth starting threads for
_MOST_CHUNK_BYTES = 1 << 26  # remembered at once; text without spaces never repeats a chunk


class Cutting(NamedTuple):
    """How lines become sentences."""

    keep_empty: bool = False
    split_lines: bool = True
    longest_sentence: int = sys.maxsize
    last_line: int = sys.maxsize


class _Step(NamedTuple):
    encode: Callable[[int], Batch]  # on so many threads
    size: int  # roughly, in bytes

    def run(self, threads: int, _: object) -> Batch:
        return self.encode(threads)


class StoredText(TextSource):
    """A source whose text is in buffers: files, or columns."""

    _keeps_empty = False

    @abstractmethod
    def passages(self, threads: int) -> Iterator[Passage]:
        """One pass."""

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        return self.split(encoder, threads, None)

    def with_empty_lines(self) -> "StoredText":
        other = copy.copy(self)
        other._keeps_empty = True
        return other

    def texts(self) -> Iterator[str]:
        return (text for _, _, text in documents(self.passages(1), self._keeps_empty))

    def split(
        self, encoder: Encoder, threads: int, tokenizer: ChunkTokenizer | None
    ) -> Iterator[Batch]:
        """`batches` of what `tokenizer` finds, or by default of what stands between spaces."""
        return split(
            self.passages(threads), encoder, threads, tokenizer, Cutting(self._keeps_empty)
        )


def split(
    passages: Iterable[Passage],
    encoder: Encoder,
    threads: int,
    tokenizer: ChunkTokenizer | None,
    cutting: Cutting,
) -> Iterator[Batch]:
    """A table's rows are sentences even if they are empty."""
    for (kind, is_prose), run in itertools.groupby(passages, _kind):
        own = cutting if kind is Lines else Cutting(keep_empty=True)
        if chosen := tokenizer or (Tokenizer() if is_prose else None):
            yield from _tokenised(run, encoder, threads, chosen, own)
        elif kind is TokenLists:
            yield from _pipelined((_listed(passage, encoder) for passage in run), threads)
        else:
            yield from _scanned(run, encoder, threads, None, own)


def _kind(passage: Passage) -> tuple[type, bool]:
    return type(passage), isinstance(passage, Texts) and passage.is_prose


def _tokenised(
    passages: Iterable[Passage],
    encoder: Encoder,
    threads: int,
    tokenizer: ChunkTokenizer,
    cutting: Cutting,
) -> Iterator[Batch]:
    chunks, rewriter = Encoder(), Rewriter(tokenizer.analyse, encoder, cutting.keep_empty)
    for ids, ends in _scanned(passages, chunks, threads, tokenizer.table, cutting):
        yield Batch(*rewriter.rewrite(ids, ends, chunks.tokens))
        if chunks.remembered_bytes > _MOST_CHUNK_BYTES:
            chunks.forget()


def _scanned(
    passages: Iterable[Passage],
    encoder: Encoder,
    threads: int,
    table: bytes | None,
    cutting: Cutting,
) -> Iterator[Batch]:
    scanner = TextScanner(encoder, *cutting)

    def scan(bundle: list[tuple[Passage, bytes]], threads: int) -> Batch:
        own, blocks = zip(*bundle, strict=True)
        try:
            return Batch(*scanner.encode(blocks, [passage.first for passage in own], threads))
        except UnicodeDecodeError as error:
            raise own[scanner.block].undecodable(error, scanner.line) from None

    steps = (
        _Step(partial(scan, bundle), sum(len(block) for _, block in bundle))
        for bundle in _bundles(passages, table)
    )
    for batch in _pipelined(steps, threads):
        yield batch
        if scanner.line > cutting.last_line:
            return
    yield Batch(*scanner.finish())


def _pipelined(steps: Iterator[_Step], threads: int) -> Iterator[Batch]:
    """Take each step while reading, and perhaps decompressing and parsing, the next."""
    step = next(steps, None)
    while step is not None:
        if step.size < 2 * _SMALL_BUNDLE:
            yield step.encode(1)
            step = next(steps, None)
            continue
        with Job(partial(step.run, threads)) as job:
            step = next(steps, None)
            batch = job.result()
        yield batch


def _bundles(
    passages: Iterable[Passage], table: bytes | None
) -> Iterator[list[tuple[Passage, bytes]]]:
    """Passages with their lines, enough at a time for all threads even if the files are small."""
    remaining = iter(passages)
    for room in doubling(_SMALL_BUNDLE // 2, PASSAGE_BYTES // 2):
        bundle = []
        for passage in remaining:
            bundle.append((passage, block := passage.lines(table)))
            if (room := room - len(block) - 256) <= 0:
                break
        if not bundle:
            return
        yield bundle


def _listed(passage: Any, encoder: Encoder) -> _Step:
    rows = passage.rows
    if isinstance(rows, list) or not arrow.holds_tokens(rows.type):
        return _Step(lambda _: Batch(*encoder.encode(iter(passage.lists()), sys.maxsize)), 0)
    tokens, starts = rows.flatten(), arrow.list_starts(rows)

    def row_of(token: int) -> int:
        return int(passage.first + starts.searchsorted(token, "right") - 1)

    if tokens.null_count:
        place = f"{passage.name}, row {row_of(tokens.is_null().index(True).as_py())}"
        raise missing_token(None, place)
    if arrow.holds_integers(tokens.type):
        work = partial(encode_integers, encoder, arrow.integers(tokens), starts)
    else:
        work = partial(encode_strings, encoder, *arrow.padded_strings(tokens), starts)

    def encode(threads: int) -> Batch:
        try:
            return Batch(*work(threads))
        except UnicodeDecodeError as error:
            token = tokens.cast("large_binary").to_pylist().index(error.object)
            raise passage.undecodable(error, row_of(token)) from None

    return _Step(encode, 4 * len(tokens))
