"""Corpora in text files. Tokens are what `str.split()` gives, found by one native tokeniser."""

import codecs
import errno
import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from fastsem._checks import whole_number
from fastsem._jobs import Job
from fastsem._native.encoder import TextEncoder
from fastsem.corpora.batch import Batch, decode, doubling
from fastsem.formats.files import FilePath, Source, located, name_of, read_bytes, reading

MAX_WORDS_IN_BATCH = 10_000
_SMALL_BLOCK = 1 << 16  # bytes that are not worth starting threads for
_LARGE_BLOCK = 1 << 22
_LONGEST_RUN = 1 << 26  # bytes without a space, tab or line break
_MOST_REMEMBERED = 1 << 20  # distinct tokens, while iterating


class MissingCorpusError(FileNotFoundError, TypeError):
    """Also a TypeError, which is what programs written for gensim catch."""


class TextFiles:
    """Sentences from files, a line each. Lines with no tokens are left out."""

    split_lines = True
    keep_empty = False

    def __init__(
        self,
        input_files: Sequence[Source],
        max_sentence_length: int | None = None,
        limit: int | None = None,
    ) -> None:
        self.input_files = input_files
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    def __iter__(self) -> Iterator[list[str]]:
        return decode(self._batches_with_tokens())

    def _batches_with_tokens(self) -> Iterator[tuple[Batch, list[str]]]:
        encoder = TextEncoder()
        for batch in self.batches(encoder, threads=1, block_size=_SMALL_BLOCK):
            yield batch, encoder.tokens
            if len(encoder.tokens) > _MOST_REMEMBERED:
                encoder.forget()

    @property
    def is_stream(self) -> bool:
        """Whether some of the text, such as a pipe's, can be read only once."""
        return any(
            os.path.exists(source) and not os.path.isfile(source)
            if isinstance(source, (str, os.PathLike))
            else not source.seekable()
            for source in self.input_files
        )

    def batches(
        self,
        encoder: TextEncoder,
        threads: int,
        block_size: int = _LARGE_BLOCK,
        table: bytes | None = None,
    ) -> Iterator[Batch]:
        """`table` translates the bytes first."""
        longest = _or_unlimited("max_sentence_length", self.max_sentence_length, least=1)
        last_line = _or_unlimited("limit", self.limit, least=0)
        for source in self.input_files:
            encoder.start_file(self.split_lines, self.keep_empty, longest, last_line)
            name = name_of(source)
            with reading(source) as file:
                if file is source and file.seekable():
                    file.seek(0)
                blocks = _blocks(file, name, block_size)
                if table:
                    blocks = (block.translate(table) for block in blocks)
                for batch in encode_blocks(encoder, blocks, name, threads):
                    yield batch
                    if encoder.line > last_line:
                        break


class LineSentence(TextFiles):
    """The lines of a file, as lists of tokens.

    `source` is a path, compressed or not, or an open file. Long lines are cut into sentences of
    `max_sentence_length` tokens, and only the first `limit` lines are read.
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        super().__init__([source], max_sentence_length, limit)
        self.source = source


class PathLineSentences(TextFiles):
    """Like `LineSentence`, for the files of a folder in order of name. `limit` applies to each."""

    def __init__(
        self,
        source: FilePath,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        if not os.path.exists(source):
            raise ValueError(f"{os.fspath(source)!r} is neither a file nor a folder")
        super().__init__(list_files(source), max_sentence_length, limit)
        self.source = source


class Text8Corpus(TextFiles):
    """A file as one run of tokens, cut into sentences of `max_sentence_length`."""

    split_lines = False

    def __init__(self, fname: Source, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        super().__init__([fname], max_sentence_length)
        self.fname = fname


def list_files(paths: FilePath | Iterable[FilePath]) -> list[Any]:
    """The files named, with each folder replaced by the visible files directly inside it."""
    if hasattr(paths, "read"):
        return [paths]
    files = []
    for path in map(os.fsdecode, [paths] if isinstance(paths, (str, os.PathLike)) else paths):
        if os.path.isdir(path):
            inside = (entry for entry in os.scandir(path) if not entry.name.startswith("."))
            files += sorted(entry.path for entry in inside if not entry.is_dir())
        elif "://" in path or os.path.exists(os.path.expanduser(path)):
            files.append(path)
        else:
            raise MissingCorpusError(errno.ENOENT, "No such corpus file", path)
    return files


def _or_unlimited(name: str, value: int | None, least: int) -> int:
    return sys.maxsize if value is None else min(whole_number(name, value, least), sys.maxsize)


def _blocks(file: IO[Any], name: str, block_size: int) -> Iterator[bytes]:
    """A file's UTF-8, in blocks that never part a token or a CRLF."""
    rest = b""
    for number, size in zip(itertools.count(), doubling(_SMALL_BLOCK, block_size)):
        data = read_bytes(file, max(size, len(rest)))
        if not data:
            break
        data = data if number else data.removeprefix(codecs.BOM_UTF8)
        cut = 1 + data.rfind(b"\n")
        cut = cut or 1 + max(data.rfind(b"\r", 0, -1), *map(data.rfind, b" \t"))
        if cut:
            yield rest + memoryview(data)[:cut]
            rest = b""
        rest += data[cut:]
        if len(rest) >= _LONGEST_RUN:
            raise ValueError(f"{name} has {_LONGEST_RUN >> 20} MiB without a space or line break")
    yield rest


def encode_blocks(
    encoder: TextEncoder, blocks: Iterator[bytes], name: str, threads: int
) -> Iterator[Batch]:
    block = next(blocks, None)
    while block is not None:
        block = _scan_and_read(encoder, block, blocks, threads)
        yield _collect(encoder, name, end_of_file=block is None)


def _scan_and_read(
    encoder: TextEncoder, block: bytes, blocks: Iterator[bytes], threads: int
) -> bytes | None:
    """Scan one block while reading, and perhaps decompressing, the next."""
    if len(block) < 2 * _SMALL_BLOCK:
        encoder.scan(block, 1)
        return next(blocks, None)
    with Job(lambda _: encoder.scan(block, threads)) as job:
        following = next(blocks, None)
        job.result()
    return following


def _collect(encoder: TextEncoder, name: str, end_of_file: bool) -> Batch:
    try:
        return Batch(*encoder.collect(end_of_file))
    except UnicodeDecodeError as error:
        raise located(error, encoder.line, name) from None
