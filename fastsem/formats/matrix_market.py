"""Matrix Market's coordinate format: a banner, a line of sizes, and a line for each entry."""

import codecs
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.io.matrix_market import parse
from fastsem.formats.files import read_bytes

BANNER = "%%MatrixMarket matrix coordinate real general"
_BANNER = re.compile(rb"(?i)\s*%%matrixmarket\s+matrix\s+coordinate\s+(?:real|integer)\s+general\b")
_LINE = re.compile(rb"[^\r\n]+")
_SIZES = re.compile(rb"\s*(\d{1,10})\s+(\d{1,10})\s+(\d{1,18})\s*")
_LONGEST_HEADER = _LONGEST_LINE = 1 << 20

Entries = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]


class Header(NamedTuple):
    rows: int
    columns: int
    entries: int
    read_ahead: bytes = b""  # what has been read of the entries already

    @staticmethod
    def text(rows: int, columns: int, entries: int) -> bytes:
        return f"{BANNER}\n{rows} {columns} {entries}\n".encode()


def read_header(file: IO[Any], name: str) -> Header:
    head = b""
    while len(head) < _LONGEST_HEADER and (more := read_bytes(file, _LONGEST_HEADER)):
        head += more
    if not head:
        return Header(0, 0, 0)
    start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
    if not (banner := _BANNER.match(head, start)):
        raise ValueError(f"{name} must start with {BANNER!r}, not {head[:60]!r}")
    for line in _LINE.finditer(head, banner.end()):
        if line[0].strip()[:1] in (b"", b"%"):
            continue
        if (sizes := _SIZES.fullmatch(line[0])) and max(map(int, sizes.groups()[:2])) < 2**31:
            return Header(int(sizes[1]), int(sizes[2]), int(sizes[3]), head[line.end() :])
        raise ValueError(
            f"{name} must give its numbers of rows and columns, each below 2^31, and of entries, "
            f"not {line[0][:60]!r}"
        )
    raise ValueError(f"{name} ends before its line of sizes")


def read_entries(
    file: IO[Any], name: str, header: Header, block_size: int, is_shared: bool = False
) -> Iterator[Entries]:
    """Rows, columns and values from here on, a block at a time. The first two start at 0.

    Only a file that `is_shared`, and may be read elsewhere meanwhile, has to be able to seek.
    """
    rest, more, position = header.read_ahead, True, file.tell() if is_shared else 0
    while more:
        if is_shared:
            file.seek(position)
        data = read_bytes(file, max(block_size, len(rest)))
        position, text, more = file.tell() if is_shared else 0, rest + data, bool(data)
        cut = 1 + max(map(text.rfind, b"\r\n")) if more else len(text)
        rows, columns, values, malformed = parse(text[:cut])
        rest = text[cut:]
        if malformed >= 0 or len(rest) > _LONGEST_LINE:
            line = text[malformed if malformed >= 0 else cut :][:80].splitlines()[0]
            raise ValueError(
                f"{name} has the line {line!r}, where a row, a column (both from 1) and a finite "
                "number belong, with spaces between them"
            )
        if rows.max(initial=-1) >= header.rows or columns.max(initial=-1) >= header.columns:
            raise ValueError(f"{name} has entries outside {header.rows} x {header.columns}")
        yield rows, columns, values
