"""Files as pieces that workers read for themselves."""

import contextlib
import io
import os
import re
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any, NamedTuple

from fastsem._checks import whole_number
from fastsem.config import DEFAULT_MEMORY_LIMIT
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.raw import RawText
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.corpora.sources import CorpusFile
from fastsem.distributed.team import Team
from fastsem.formats.files import local_path, plain_path
from fastsem.text.tokenizer import Tokenizer

_SMALLEST_SHARD, _LARGEST_SHARD = 1 << 20, 1 << 27
_COMPRESSION = 3  # of text, roughly
_LINE_BREAK = re.compile(rb"[\r\n]")


class Piece(NamedTuple):
    """A whole file, or the lines of it that start from one byte and before another."""

    path: str
    start: int = 0
    stop: int | None = None

    def source(self, stack: contextlib.ExitStack) -> Any:
        if self.stop is None:
            return self.path
        file = stack.enter_context(open(os.path.expanduser(self.path), "rb"))  # noqa: SIM115
        return _Window(file, *(_line_start(file, at) for at in (self.start, self.stop)))


@dataclass
class Shard:
    """Consecutive text, from one file or many. `size` is its bytes, or a guess at them."""

    pieces: list[Piece] = field(default_factory=list)
    size: int = 0

    def encode(
        self, tokenizer: Tokenizer | None, memory_limit: int = DEFAULT_MEMORY_LIMIT
    ) -> EncodedCorpus:
        """On one thread: Dask runs a task on each."""
        with contextlib.ExitStack() as stack:
            lines = TextFiles([piece.source(stack) for piece in self.pieces])
            text = RawText(None, lines, tokenizer) if tokenizer else lines
            try:
                return EncodedCorpus(text, workers=1, memory_limit=memory_limit)
            except UnicodeDecodeError as error:  # which would reach the client without its message
                raise ValueError(str(error)) from None


def shards_for(team: Team, files: CorpusFile, shard_bytes: int | None) -> tuple[list[Shard], int]:
    """`split`, on a worker: the client need not see the files. Relative paths start from the
    client's working directory all the same."""
    paths = map(os.fsdecode, [files] if isinstance(files, (str, os.PathLike)) else files)
    whole = [
        os.path.abspath(path) if local_path(path) and path[:1] != "~" else path for path in paths
    ]
    cut = partial(split, whole, shard_bytes, sum(team.threads))
    shards, size = team.client.submit(cut, pure=False).result()
    return shards, size


def split(files: list[str], shard_bytes: int | None, threads: int) -> tuple[list[Shard], int]:
    """The shards and their size, by default one that gives each thread the same number of them.

    Compressed and remote files can only be read from their start, so they stay whole.
    """
    sizes = [(path, _size(path)) for path in list_files(files)]
    if not sizes:
        raise ValueError(f"there are no files in {', '.join(files)}")
    if shard_bytes is None:
        total = sum(size for _, size in sizes)
        count = threads * (1 + total // (threads * _LARGEST_SHARD))
        shard_bytes = max(1 + total // count, _SMALLEST_SHARD)
    step, shards, at = whole_number("shard_bytes", shard_bytes, least=1), dict[int, Shard](), 0
    for path, size in sizes:
        cuts = range(step - at % step, size, step) if plain_path(path) else []
        for start, stop in zip([0, *cuts], [*cuts, size], strict=True):
            shard = shards.setdefault((at + start) // step, Shard())
            shard.pieces.append(Piece(path, start, stop) if cuts else Piece(path))
            shard.size += stop - start
        at += size
    return list(shards.values()), step


def _size(path: str) -> int:
    if (local := local_path(path)) is None:
        return _LARGEST_SHARD
    if not os.path.isfile(local):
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
