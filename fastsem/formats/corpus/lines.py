"""Plain text, and cutting any file into blocks of whole lines."""

import codecs
import io
from collections.abc import Iterator
from typing import IO, Any

from fastsem._util.arrays import doubling
from fastsem.formats.corpus.passages import PASSAGE_BYTES, Lines
from fastsem.formats.files import read_bytes

_FIRST_BLOCK = 1 << 18
_LONGEST_RUN = 1 << 26  # bytes without a space, tab or line break
LONGEST_RECORD = 1 << 28


class Resumed(io.RawIOBase):
    """A file as UTF-8, with the `head` that was read from it put back."""

    def __init__(self, head: bytes, file: IO[Any]) -> None:
        self._head, self._file = head, file

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        head, self._head = (self._head, b"") if size < 0 else (self._head[:size], self._head[size:])
        if len(head) == size:
            return head
        return head + read_bytes(self._file, size - len(head) if size > 0 else -1)


def read_lines(file: Any, name: str) -> Iterator[Lines]:
    """Blocks that never part a token or a CRLF. The last ends with a line break."""
    first: int | None = 1
    for block in _blocks(file, name, b" \t", _LONGEST_RUN):
        yield Lines(name, first, block)
        first = None


def line_blocks(file: Any, name: str) -> Iterator[bytes]:
    """Blocks of whole lines."""
    return _blocks(file, name, b"", LONGEST_RECORD)


def _blocks(file: Any, name: str, other_cuts: bytes, longest: int) -> Iterator[bytes]:
    rest, last = b"", b""
    for number, size in enumerate(doubling(_FIRST_BLOCK, PASSAGE_BYTES)):
        if not (data := read_bytes(file, max(size, len(rest)))):
            break
        data = data if number else data.removeprefix(codecs.BOM_UTF8)
        last, cut = data[-1:], 1 + data.rfind(b"\n")
        cut = cut or 1 + max([data.rfind(b"\r", 0, -1), *map(data.rfind, other_cuts)])
        if cut:
            yield rest + memoryview(data)[:cut]
            rest = b""
        rest += data[cut:]
        if len(rest) >= longest:
            missing = "space or line break" if other_cuts else "line break"
            raise ValueError(f"{name} has {longest >> 20} MiB without a {missing}")
    if last not in (b"", b"\n"):
        yield rest + b"\n"
