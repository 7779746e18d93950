"""Files as pieces that workers read for themselves."""

import io
import os
import re
from typing import IO, Any, NamedTuple

from fastsem._checks import whole_number
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.raw import RawText
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.corpora.sources import CorpusFile
from fastsem.formats.files import plain_path
from fastsem.text.tokenizer import Tokenizer

SHARD_BYTES = 1 << 27
_LINE_BREAK = re.compile(rb"[\r\n]")


class Shard(NamedTuple):
    """A whole file, or the lines of it that start from one byte and before another."""

    path: str
    start: int = 0
    stop: int | None = None

    def encode(self, tokenizer: Tokenizer | None, threads: int) -> EncodedCorpus:
        if self.stop is None:
            return _encoded(self.path, tokenizer, threads)
        with open(os.path.expanduser(self.path), "rb") as file:
            start, stop = (_line_start(file, at) for at in (self.start, self.stop))
            return _encoded(_Window(file, start, stop), tokenizer, threads)


def split(files: CorpusFile, shard_bytes: int) -> list[Shard]:
    """Compressed and remote files can only be read from their start, so each is one shard."""
    step, shards = whole_number("shard_bytes", shard_bytes, least=1), []
    for path in list_files(files):
        size = os.path.getsize(plain) if (plain := plain_path(path)) else 0
        pieces = [Shard(path, at, min(at + step, size)) for at in range(0, size, step)]
        shards += pieces if len(pieces) > 1 else [Shard(path)]
    if not shards:
        raise ValueError(f"there are no files in {files}")
    return shards


def _encoded(source: Any, tokenizer: Tokenizer | None, threads: int) -> EncodedCorpus:
    lines = TextFiles([source])
    return EncodedCorpus(RawText(None, lines, tokenizer) if tokenizer else lines, workers=threads)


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
