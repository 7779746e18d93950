"""CSV and TSV. Arrow parses them, in blocks of whole rows."""

import ast
import contextlib
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.corpus import arrow
from fastsem.formats.corpus.fields import (
    NAME_THE_FIELD,
    READ_AS_LINES,
    Field,
    choose_field,
    column_passages,
    find_field,
)
from fastsem.formats.corpus.header import UNDIVIDED, Header, find_header
from fastsem.formats.corpus.lines import LONGEST_RECORD, Resumed, line_blocks
from fastsem.formats.corpus.passages import Texts, TokenLists
from fastsem.formats.kinds import read_head

_MISSING = ["", "NA", "NaN", "NULL", "\\N"]  # as R and databases write it, without quotes
_SAMPLE = 24
_TOKEN = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+)"""
_LIST = re.compile(rf"\s*\[\s*(?:{_TOKEN}\s*(?:,\s*|(?=\])))*\]\s*")
_LIKE_A_LIST = re.compile(r"""\[\s*(?:\]$|['"].*['"]\s*\]$|[-\d][-\d\s,.]*\]$)""", re.DOTALL)


def read_delimited(file: Any, name: str, field: Field) -> Iterator[Texts | TokenLists]:
    head = read_head(file)
    if (header := find_header(head, field)) is None:
        return
    number = _field_number(name, header, field)
    blocks, has_lists = _after(header.lines, line_blocks(Resumed(head, file), name)), None
    for passage in _Table(name, header, number).passages(blocks):
        has_lists = _has_lists(passage) if has_lists is None else has_lists
        yield _token_lists(passage) if has_lists else passage


def _field_number(name: str, header: Header, field: Field) -> int:
    if isinstance(field, int) or find_field(field, header.names) is not None:
        return choose_field(name, field, header.names, ())
    if header.has_names:
        number = choose_field(name, field, header.names, header.text_columns())
        if " " not in header.names[number].strip():  # which could as well be a short document
            return number
    raise ValueError(
        f"{name} is a table, and starts with {header.names!r:.200}. If those are the names of its "
        f"columns, give the name of the one with text; if it has no header, give that column's "
        f"number, from 0: {NAME_THE_FIELD}. {READ_AS_LINES}"
    )


def _after(lines: int, blocks: Iterator[bytes]) -> Iterator[bytes]:
    for block in blocks:
        if lines:
            text = io.TextIOWrapper(io.BytesIO(block), "latin-1", newline="")
            sizes = list(map(len, itertools.islice(text, lines)))
            block, lines = block[sum(sizes) :], lines - len(sizes)
        yield block


class _Table:
    """Arrow reads a quotation mark that is out of place as best it can, which may join many rows
    into one. So the marks are checked first, which also shows where a block's last row ends."""

    def __init__(self, name: str, header: Header, number: int) -> None:
        self._name, self._header, self._number = name, header, number
        self._row, self._is_quoted = 1, True
        # Such files are often written with no quoting, whatever their text holds.
        self._may_be_unquoted = header.delimiter in ("\t", UNDIVIDED)
        self._borders = np.zeros(256, bool)
        self._borders[list(f'{header.delimiter}"\r\n'.encode())] = True

    def passages(self, blocks: Iterator[bytes]) -> Iterator[Any]:
        rest = b""
        for block in blocks:
            whole, rest = self._whole_rows(rest + block)
            yield from self._taken(whole)
            if len(rest) > LONGEST_RECORD:
                break
        if rest and (len(rest) > LONGEST_RECORD or not self._may_be_unquoted):
            raise self._malformed(0, "a quotation mark is never closed")
        self._is_quoted = False
        yield from self._taken(rest)

    def _taken(self, rows: bytes) -> Iterator[Any]:
        if rows:
            column = self._parsed(rows)
            yield from column_passages(self._name, column, self._row)
            self._row += len(column)

    def _whole_rows(self, block: bytes) -> tuple[bytes, bytes]:
        if not (self._is_quoted and b'"' in block):
            return block, b""
        marks, stray = self._marks(block)
        if stray is not None and b'\\"' in block:  # as Spark and MySQL escape them
            doubled = block.replace(b'\\"', b'""')
            if (found := self._marks(doubled))[1] is None:
                block, (marks, stray) = doubled, found
        if stray is None:
            cut = _row_start(block, marks, len(block))
            return block[:cut], block[cut:]
        if self._may_be_unquoted:
            self._is_quoted = False
        elif not self._has_a_row_a_line(block):  # as in: 7,a 5" disk
            before = block[: _row_start(block, marks, stray)]
            rows = len(self._parsed(before)) if before else 0
            raise self._malformed(rows, "a quotation mark is out of place, or never closed")
        return block, b""

    def _marks(self, block: bytes) -> tuple[NDArray[np.intp], int | None]:
        """Where the quotation marks are, and the first that is neither at a border nor doubled."""
        data = np.frombuffer(block, np.uint8)
        marks = np.flatnonzero(data == ord('"'))
        outside = marks + np.arange(len(marks)) % 2 * 2 - 1  # -1 is the block's last line break
        strays = marks[~self._borders[data[outside]]]
        return marks, int(strays[0]) if len(strays) else None

    def _has_a_row_a_line(self, block: bytes) -> bool:
        lines = [line for line in block.splitlines() if line.strip()]
        # A last row of its own shows that the one before it was closed.
        last = self._header.delimiter.encode() * (len(self._header.names) - 1)
        return len(self._parsed(block + last)) == len(lines) + 1

    def _parsed(self, rows: bytes) -> Any:
        import pyarrow as pa
        from pyarrow import csv

        width, wrong = len(self._header.names), []

        def on_wrong_width(row: Any) -> str:
            if not row.text.replace(self._header.delimiter, "").strip():
                return "skip"
            wrong.append(row)
            return "error"

        names, wanted = list(map(str, range(width))), str(self._number)
        with contextlib.suppress(pa.ArrowInvalid):
            return csv.read_csv(
                pa.BufferReader(rows),
                csv.ReadOptions(use_threads=False, block_size=len(rows) + 1, column_names=names),
                csv.ParseOptions(
                    delimiter=self._header.delimiter,
                    quote_char='"' if self._is_quoted else False,
                    newlines_in_values=True,
                    ignore_empty_lines=width > 1,  # or else that is how a value is missing
                    invalid_row_handler=on_wrong_width,
                ),
                csv.ConvertOptions(
                    check_utf8=False,
                    column_types={wanted: pa.string()},
                    include_columns=[wanted],
                    null_values=_MISSING,
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            ).column(0)
        if not wrong:
            raise self._malformed(0, "this row or one soon after it cannot be parsed")
        found = f"expected {width} columns, not {wrong[0].actual_columns}: {wrong[0].text!r:.80}"
        raise self._malformed(wrong[0].number - 1, found)

    def _malformed(self, rows_on: int, problem: str) -> ValueError:
        under = " under the header" if self._header.lines else ""
        return ValueError(f"{self._name}, row {self._row + rows_on}{under}: {problem}")


def _row_start(block: bytes, marks: NDArray[np.intp], at: int) -> int:
    """The start of the last line, up to `at`, that is not inside quotation marks."""
    while True:
        after_lf = 1 + block.rfind(b"\n", 0, at)
        at = max(after_lf, 1 + block.rfind(b"\r", after_lf, at))
        if not (count := int(np.searchsorted(marks, at))) % 2:
            return at
        at = int(marks[count - 1])


def _has_lists(texts: Texts) -> bool | None:
    """None if the rows are all empty."""
    data, starts = arrow.strings(texts.rows)
    if not len(data) or data[0] != ord("["):
        return False if len(data) else None
    filled = np.flatnonzero(np.diff(starts))[:_SAMPLE]
    rows = (data[starts[at] : starts[at + 1]].tobytes() for at in filled)
    return all(_LIKE_A_LIST.match(row.decode("utf-8", "replace")) for row in rows)


def _token_lists(texts: Texts) -> TokenLists:
    """Lists as Python prints them, which is how pandas writes a column of tokens."""
    rows = []
    for number, text in enumerate(texts.strings(), texts.first):
        try:
            if text and not _LIST.fullmatch(text):  # NumPy prints no commas, and 'a' 'b' is 'ab'
                raise SyntaxError
            rows.append(ast.literal_eval(text.strip() or "[]"))
        except (SyntaxError, ValueError):
            raise ValueError(
                f"{texts.name}, row {number}: expected a list of tokens with commas between them, "
                f"not {text!r:.80}"
            ) from None
    return TokenLists(texts.name, texts.first, rows)
