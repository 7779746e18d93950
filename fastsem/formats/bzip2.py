"""Decompressing bzip2 on several threads.

Its blocks are independent, and each starts with a 48-bit mark, at any bit. So the data is cut at
the marks, and the standard library decompresses each block as a stream of its own.
"""

import bz2
import contextlib
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from fastsem._util.pipeline import map_ahead

SIGNATURE = b"BZh"

_BLOCK, _END = 0x314159265359, 0x177245385090  # the marks; a 32-bit checksum follows either
_LONGEST_BLOCK = 1 << 22  # bytes; over twice what 900 kB can become
_MOST_FALSE_MARKS = 3  # in one block; chance makes one in about 17 TB


class _Bits(NamedTuple):
    value: int
    size: int

    def __add__(self, other: "_Bits") -> "_Bits":  # type: ignore[override]
        return _Bits(self.value << other.size | other.value, self.size + other.size)

    def mark_and_checksum(self) -> tuple[int, int]:
        return divmod(self.value >> (self.size - 80), 1 << 32) if self.size >= 80 else (0, 0)


def decompress(data: Iterable[bytes], name: str, threads: int) -> Generator[bytes, None, None]:
    """The contents of one or more streams, a block at a time. Every checksum is verified."""
    damaged = ValueError(f"{name} cannot be decompressed: it is damaged")
    expected, ended, held, false_marks = 0, False, _Bits(0, 0), 0
    results = map_ahead(ThreadPoolExecutor(threads), _attempt, _cut(data, damaged), 2 * threads)
    with contextlib.closing(results):
        for bits, contents in results:
            if false_marks:  # perhaps what ended the last block only looked like a mark
                bits, contents = _attempt(held + bits)
            mark, checksum = bits.mark_and_checksum()
            ended = mark == _END
            if contents is not None:
                expected, false_marks = (expected << 1 | expected >> 31) & 0xFFFFFFFF ^ checksum, 0
                yield contents
            elif ended and checksum == expected:
                expected = 0
            elif ended or false_marks == _MOST_FALSE_MARKS:
                raise damaged
            else:
                held, false_marks = bits, false_marks + 1
    if not ended:
        raise EOFError(f"{name} is truncated or damaged: its compressed data does not end")


def _attempt(bits: _Bits) -> tuple[_Bits, bytes | None]:
    mark, checksum = bits.mark_and_checksum()
    if mark == _BLOCK:
        stream = bits + _Bits(_END << 32 | checksum, 80) + _Bits(0, -bits.size % 8)
        with contextlib.suppress(OSError, ValueError):
            return bits, bz2.decompress(b"BZh9" + stream.value.to_bytes(stream.size // 8, "big"))
    return bits, None


def _cut(data: Iterable[bytes], damaged: Exception) -> Iterator[_Bits]:
    """The bits from each mark to the next."""
    held, start = b"", 32  # the first mark follows the signature and a digit
    for more in data:
        searched, held = max(len(held) - 6, 0), held + more
        for mark in sorted(_marks(held, searched)):
            if mark > start:
                yield _slice(held, start, mark)
                start = mark
        if len(held) >= start // 8:
            held, start = held[start // 8 :], start % 8
        if len(held) > _LONGEST_BLOCK:
            raise damaged
    yield _slice(held, start, max(8 * len(held), start))


def _marks(data: bytes, first: int) -> Iterator[int]:
    """The bits at which marks start, from the byte `first` on."""
    for mark in _BLOCK, _END:
        for shift in range(8):
            whole_bytes = (mark << (8 - shift)).to_bytes(7, "big")[1:6]
            at = data.find(whole_bytes, first + 1)
            while at >= 0:
                start = 8 * (at - 1) + shift
                if start + 48 <= 8 * len(data) and _slice(data, start, start + 48).value == mark:
                    yield start
                at = data.find(whole_bytes, at + 1)


def _slice(data: bytes, start: int, end: int) -> _Bits:
    value = int.from_bytes(data[start // 8 : (end + 7) // 8], "big") >> (-end % 8)
    return _Bits(value & ((1 << (end - start)) - 1), end - start)
