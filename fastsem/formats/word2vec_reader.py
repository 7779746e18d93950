"""Reads word2vec's text and binary formats, and so GloVe's and fastText's .vec files."""

import codecs
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._native.io.records import Block
from fastsem._util.checks import whole_number
from fastsem._util.jobs import Job
from fastsem.config import thread_count
from fastsem.formats.files import explained, read_bytes
from fastsem.formats.finite import first_not_finite, not_finite
from fastsem.formats.kinds import HEADER, NUMBER, Kind, kind_of, starts_with_text_record
from fastsem.formats.word2vec_keys import ends_in_number, has_stray_number

Rows = NDArray[np.floating]

_BLOCK_SIZE = 1 << 22
_LONGEST_RECORD = 1 << 26


class VectorReader:
    """One pass over an open file, of which `head` has been read."""

    def __init__(
        self,
        file: IO[Any],
        head: bytes,
        name: str,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        no_header: bool = False,
    ) -> None:
        if binary and no_header:
            raise NotImplementedError("a binary file needs its header, to tell its dimensions")
        self._file, self._name, self._binary = file, name, binary
        self._encoding, self._unicode_errors = encoding, unicode_errors
        self._limit = whole_number("limit", limit, least=0) if limit else sys.maxsize
        self._lines_end_in_cr = not binary and b"\r" in head and b"\n" not in head
        self._pending = self._with_line_feeds(head.removeprefix(codecs.BOM_UTF8))
        self._records = self._lines = self._keys_ending_in_numbers = 0
        self._ended, self._last_key = False, ""
        self._dtype: DTypeLike = np.float32

        header = None if no_header else HEADER.match(self._pending)
        kind = kind_of(head)
        if binary and kind is Kind.TEXT and header and not starts_with_text_record(header):
            kind = Kind.BINARY  # a few floats can pass for letters
        if kind is not (Kind.BINARY if binary else Kind.TEXT):
            raise ValueError(f"{name} is {kind.value}")
        #: The number of vectors that the header promises, if there is one.
        self.promised = int(header[1]) if header else None
        self.dim = int(header[2]) if header else self._usual_width()
        if not 0 < self.dim <= _LONGEST_RECORD // 4:
            raise ValueError(f"{name}, line 1: vectors cannot have {self.dim} dimensions")
        if header:
            self._lines, self._pending = header[0].count(b"\n"), self._pending[header.end() :]

    def read(self, dtype: DTypeLike, file_size: int = 0) -> tuple[list[str], Rows]:
        """All keys and vectors. Memory follows what the file holds, not what it promises."""
        self._dtype = dtype
        wide = np.dtype(dtype).itemsize > 4 and not self._binary
        most = min(self._limit, sys.maxsize if self.promised is None else self.promised)
        fits = 0 if self.promised is None else file_size // (2 * self.dim)
        matrix: Rows = np.empty((min(most, fits), self.dim), np.float64 if wide else np.float32)
        keys: list[str] = []

        def extend(count: int) -> Rows:
            needed = len(keys) + count
            if needed > len(matrix):  # in place: no view of it is alive between blocks
                matrix.resize((max(needed, min(most, needed * 9 // 8)), self.dim), refcheck=False)
            return matrix[len(keys) : needed]

        for more in self.blocks(extend):
            keys += more
        matrix.resize((len(keys), self.dim), refcheck=False)
        return keys, matrix.astype(dtype, copy=False)

    def blocks(self, room: Callable[[int], Rows]) -> Iterator[list[str]]:
        """Yield keys a block at a time, having put their vectors in `room(count)`."""
        self._read_more()
        while self._records < self._limit:
            block = Block(self._pending, self.dim, self._binary, self._limit - self._records)
            self._pending = self._pending[block.consumed :]
            was_last = self._ended
            if len(block):
                rows = self._parse(block, room)
                keys = self._keys(block)
                if (row := first_not_finite(rows, self._dtype)) is not None:
                    raise not_finite(self._where(block, row), keys[row], rows[row])
                self._last_key = keys[-1]
                yield keys
            else:
                self._read_more()
            self._records, self._lines = self._records + len(block), self._lines + block.lines
            if was_last:
                break
        self._check_end()

    def _parse(self, block: Block, room: Callable[[int], Rows]) -> Rows:
        if not self._binary and block.consumed < 2 * self.dim * len(block):
            # Too short to hold its numbers: say which line, before making room for them all.
            raise self._malformed(
                block, min(range(len(block)), key=lambda i: len(block.line(i)[0]))
            )
        rows = room(len(block))
        threads = thread_count(None) if block.consumed > 1 << 18 and not self._binary else 1
        with Job(lambda _: block.parse(rows, threads)) as job:
            self._read_more()
            job.result()
        return rows

    def _read_more(self) -> None:
        if self._ended:
            return
        if len(self._pending) > _LONGEST_RECORD:
            raise ValueError(f"{self._name}: record {self._records + 1} is over 64 MiB long")
        more = self._with_line_feeds(read_bytes(self._file, _BLOCK_SIZE, self._encoding))
        self._ended = not more
        self._pending += more or (b"" if self._binary else b"\n")

    def _with_line_feeds(self, data: bytes) -> bytes:
        return data.replace(b"\r", b"\n") if self._lines_end_in_cr else data

    def _usual_width(self) -> int:
        """How many numbers end most of the first lines."""
        while self._pending.strip().count(b"\n") < 3 and not self._ended:
            self._read_more()
        lines = self._pending.split(b"\n", 100)[:-1]
        widths = Counter(_numbers_at_end(line) for line in lines if line.strip())
        width = max(widths, key=lambda width: (widths[width], width), default=0)
        if not width:
            raise ValueError(
                f"{self._name}, line 1: expected two whole numbers, or a word and its numbers "
                f"between spaces, not {self._pending.lstrip()[:50]!r}"
            )
        return width

    def _keys(self, block: Block) -> list[str]:
        keys: list[str] = []
        for key in block.names():
            if key is None:
                raise self._malformed(block, len(keys))
            if self._binary:
                if b"\n" in key or len(key) > 4096:
                    where = self._where(block, len(keys))
                    raise ValueError(f"{where} is not a word and {self.dim} floats: {key[:50]!r}")
            elif b" " in key or b"\t" in key:
                if has_stray_number(key):
                    raise self._malformed(block, len(keys))
                line, _ = block.line(len(keys))
                alike = b"." in key or b"." not in line  # "route 66 0.5" is no row of numbers
                self._keys_ending_in_numbers += alike and ends_in_number(key)
            try:
                keys.append(key.decode(self._encoding, self._unicode_errors))
            except UnicodeDecodeError as error:
                raise explained(
                    error,
                    f", in {self._where(block, len(keys))}. Pass the file's encoding=, or "
                    "unicode_errors='replace' if a word was cut inside a character",
                ) from None
        return keys

    def _where(self, block: Block, index: int) -> str:
        if self._binary:
            return f"{self._name}, record {self._records + index + 1}"
        return f"{self._name}, line {self._lines + block.line(index)[1] + 1}"

    def _malformed(self, block: Block, index: int) -> ValueError:
        line, _ = block.line(index)
        found, fields = _numbers_at_end(line), line.split()[1:]
        if len(fields) < self.dim or found > self.dim:
            cause = f"expected a word and {self.dim} numbers, but found {found}"
        elif found < self.dim:
            cause = f"{fields[-found - 1][:50]!r} is not a number"
        else:
            cause = "a number is out of range, or two lines have run together"
        return ValueError(f"{self._where(block, index)}: {cause}")

    def _check_end(self) -> None:
        name, found, promised = self._name, self._records, self.promised
        if not self._binary and found and self._keys_ending_in_numbers == found:
            raise ValueError(f"{name}: from line 1 on, lines have more than {self.dim} numbers")
        if promised is None or found == self._limit <= promised:
            return
        if found == promised + 1 and self._last_key == "<unk>":
            promised = found  # Stanford's GloVe adds this word, and does not count it
        if found < promised:
            raise EOFError(
                f"{name} ends at record {found + 1}: "
                f"its header promises {promised} vectors, and it holds {found}"
            )
        if found > promised or self._pending.strip():
            at_least = "at least " if found == self._limit else ""
            raise ValueError(
                f"{name} goes on past record {promised}: "
                f"its header promises {promised} vectors, and it holds {at_least}{found}"
                + (" and some stray bytes" if found == promised else "")
            )


def _numbers_at_end(line: bytes) -> int:
    return sum(1 for _ in takewhile(NUMBER.fullmatch, reversed(line.split()[1:])))
