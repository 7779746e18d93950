"""A corpus as pieces that workers encode for themselves."""

import dataclasses
import io
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from fastsem._util.arrays import cuts
from fastsem._util.checks import whole_number
from fastsem.config import DEFAULT_MEMORY_LIMIT
from fastsem.corpora import EncodedCorpus, RawText, TextFiles
from fastsem.corpora.in_memory import as_column
from fastsem.corpora.sources import as_source, first_present, is_source
from fastsem.corpora.splitting import StoredText
from fastsem.distributed.team import Team
from fastsem.formats.corpus import columnar, json_records
from fastsem.formats.corpus.listing import list_files
from fastsem.formats.corpus.passages import Passage
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import is_tar, local_path, plain_path, split_member
from fastsem.formats.kinds import read_head
from fastsem.text.tokenizer import AnyTokenizer

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 20, 1 << 27
_COMPRESSION = 3  # of text, roughly
_BYTES_A_TOKEN = 6  # likewise
_LINE_BREAK = re.compile(rb"[\r\n]")


class Piece(NamedTuple):
    """A whole file; or its lines, or Parquet's row groups, that start within a range of bytes."""

    path: str
    reader: Reader
    start: int = 0
    stop: int | None = None

    def passages(self) -> Iterator[Passage]:
        if self.stop is None:
            yield from self.reader.passages(self.path, 1)
        elif self.reader.format == "parquet":
            groups = columnar.row_groups_within(self.path, self.start, self.stop)
            yield from columnar.read_parquet(None, self.path, self.reader.field, groups)
        else:
            with open(self.path, "rb") as file:
                window: Any = _Window(
                    file, *(_line_start(file, at) for at in (self.start, self.stop))
                )
                yield from self.reader.passages(window, 1)


@dataclass
class FileShard(StoredText):
    """Consecutive text, from one file or many. `size` is its bytes, or a guess at them."""

    tokenizer: AnyTokenizer | None
    pieces: list[Piece] = field(default_factory=list)
    size: int = 0

    def __str__(self) -> str:
        return f"{self.pieces[0].path}, or a file after it,"

    def passages(self, threads: int) -> Iterator[Passage]:
        return itertools.chain.from_iterable(piece.passages() for piece in self.pieces)

    def encoded(self, memory_limit: int = DEFAULT_MEMORY_LIMIT) -> EncodedCorpus:
        """On one thread: Dask runs a task on each."""
        text = self if self.tokenizer is None else RawText(self, tokenizer=self.tokenizer)
        try:
            return EncodedCorpus(text, workers=1, memory_limit=memory_limit)
        except UnicodeDecodeError as error:  # which would reach the client without its message
            raise ValueError(str(error)) from None


class SentShard(NamedTuple):
    """Text that only the client could read."""

    text: EncodedCorpus
    size: int

    def encoded(self, memory_limit: int = DEFAULT_MEMORY_LIMIT) -> EncodedCorpus:
        return self.text


Shards = tuple[Sequence[FileShard | SentShard], int]


def absolute(path: str) -> str:
    """For a worker, which has a working directory and a home of its own."""
    return os.path.abspath(path) if local_path(path) and path[:1] != "~" else path


def shards_for(
    team: Team, corpus: Any, tokenizer: AnyTokenizer | None, shard_bytes: int | None
) -> Shards:
    """The shards and their size, by default one that gives each thread the same number of them.

    Files are listed on a worker: the client need not see them. Relative paths start from the
    client's working directory all the same.
    """
    corpus, threads = _as_corpus(corpus, tokenizer), sum(team.threads)
    is_raw = type(corpus) is RawText and not corpus.keep_empty
    files, tokenizer = (corpus.corpus, corpus.tokenizer) if is_raw else (corpus, None)
    if type(files) is not TextFiles or not all(isinstance(path, str) for path in files.paths):
        return _sent(EncodedCorpus(corpus), shard_bytes, threads)
    paths = list(map(absolute, files.paths))
    cut = partial(split, paths, files.reader, tokenizer, shard_bytes, threads)
    found: Shards = team.client.submit(cut, pure=False).result()
    return found


def _as_corpus(given: Any, tokenizer: AnyTokenizer | None) -> Any:
    """Strings are paths here, unless they are in a column or a `RawText`."""
    first = given
    if not isinstance(given, (str, os.PathLike)) and not is_source(as_column(given)):
        first, given = first_present(given)
    if isinstance(first, (str, os.PathLike)):
        given = TextFiles(given)
    return as_source(given) if tokenizer is None else RawText(given, tokenizer=tokenizer)


def _step(shard_bytes: int | None, total: int, threads: int) -> int:
    if shard_bytes is not None:
        return whole_number("shard_bytes", shard_bytes, least=1)
    count = threads * (1 + total // (threads * _LARGEST_SHARD))
    return max(1 + total // count, _SMALLEST_SHARD)


def _sent(text: EncodedCorpus, shard_bytes: int | None, threads: int) -> Shards:
    if not len(text):
        raise ValueError("the corpus gave no sentences: it is empty, or a used-up iterator")
    step = _step(shard_bytes, _BYTES_A_TOKEN * len(text.ids), threads)
    starts, shards = np.append(0, text.ends), []
    for rows in cuts(_BYTES_A_TOKEN * starts, step):
        own = starts[rows.start : rows.stop + 1]
        ids = text.ids[own[0] : own[-1]]
        part = EncodedCorpus.from_arrays(ids, own[1:] - own[0], text.tokens)
        shards.append(SentShard(part, _BYTES_A_TOKEN * len(ids)))
    return shards, step


def split(
    paths: list[str],
    reader: Reader,
    tokenizer: AnyTokenizer | None,
    shard_bytes: int | None,
    threads: int,
) -> Shards:
    sizes = [(path, _size(path)) for path in list_files(paths)]
    if not sizes:
        raise ValueError(f"there are no files in {', '.join(paths)}")
    step = _step(shard_bytes, sum(size for _, size in sizes), threads)
    shards, at = dict[int, FileShard](), 0
    for path, size in sizes:
        places = range(step - at % step, size, step)
        if (own := _reader_of_parts(path, reader) if places else None) is None:
            places = range(0)
        for start, stop in zip([0, *places], [*places, size], strict=True):
            shard = shards.setdefault((at + start) // step, FileShard(tokenizer))
            shard.pieces.append(Piece(path, own, start, stop) if own else Piece(path, reader))
            shard.size += stop - start
        at += size
    return list(shards.values()), step


def _reader_of_parts(path: str, reader: Reader) -> Reader | None:
    """One that knows what the file's start would tell; None if it can only be read from there."""
    if not plain_path(path) or is_tar(path) or reader.encoding:
        return None
    with open(path, "rb") as file:
        format, text = reader.opened(path, file)
        if format == "jsonl" and reader.field is None:
            key = json_records.default_field(read_head(text), path)
            return None if key is None else Reader(format, key)
    can_cut = format in ("lines", "jsonl", "parquet")
    return dataclasses.replace(reader, format=format) if can_cut else None


def _size(path: str) -> int:
    if (local := local_path(path)) is None:
        return _LARGEST_SHARD
    if not os.path.isfile(local := split_member(local)[0]):
        raise ValueError(
            f"{path} is not a regular file, so a lost worker's share could not be read"
        )
    return os.path.getsize(local) * (1 if plain_path(path) else _COMPRESSION)


def _line_start(file: IO[bytes], at: int) -> int:
    """The first line break from here on, which then starts a piece; or the file's start or end."""
    file.seek(at)
    while at and (data := file.read(1 << 16)):
        if found := _LINE_BREAK.search(data):
            return at + found.start()
        at += len(data)
    return at


class _Window(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, stop: int) -> None:
        self._file, self._left = file, stop - start
        self.name = f"{file.name}, counting from byte {start:,}"
        file.seek(start)

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(self._left if size < 0 else min(size, self._left))
        self._left -= len(data)
        return data
