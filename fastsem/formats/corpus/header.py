"""The delimiter and the header of a CSV or TSV file, from its first rows."""

import csv
import io
import itertools
import re
from collections import Counter
from typing import NamedTuple

from fastsem.formats.corpus.fields import Field, find_field
from fastsem.formats.kinds import HEAD_SIZE

#: A character that text does not hold, and so the delimiter of a table with one column.
UNDIVIDED = "\x1f"
_DELIMITERS = ",;\t|"
_SAMPLE, _MOST_TITLES = 24, 8  # rows
_NAME = re.compile(r"\s*(?![-+.\d])(?:[^\s,;|]{1,64}(?: [^\s,;|]{1,32}){0,3})?\s*")
_WORDS = re.compile(r"\S +\S")
_TEXT = re.compile(r"[^\W\d_]{2}|\S\s+\S|^\[")


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    lines: int  # that it and any titles above it take
    rows: list[list[str]]  # the first ones under it

    @property
    def has_names(self) -> bool:
        """Whether it looks like the names of columns, and not like data."""
        return all(map(_NAME.fullmatch, self.names))

    @property
    def regularity(self) -> float:
        return sum(len(row) == len(self.names) for row in self.rows) / max(len(self.rows), 1)

    def column(self, number: int) -> list[str]:
        return [row[number] for row in self.rows if len(row) == len(self.names)]

    def text_columns(self) -> list[str]:
        numbered = enumerate(self.names)
        found = [name for at, name in numbered if any(map(_TEXT.search, self.column(at)))]
        is_alone = len(self.names) == 1 and not all(map(str.isdecimal, self.column(0) or [""]))
        return self.names if is_alone else found


def find_header(head: bytes, field: Field) -> Header | None:
    """Of the ways to part the first rows, the one that shows the field, or is most like a table."""

    def merit(header: Header) -> tuple[object, ...]:
        has_field = not isinstance(field, int) and find_field(field, header.names) is not None
        is_table = len(header.names) > 1 and header.regularity >= 0.5
        has_names = header.has_names and not isinstance(field, int)
        return has_field, has_names and is_table, is_table, header.regularity, len(header.names)

    for delimiter in _DELIMITERS * (not isinstance(field, int)):  # the usual case, at little cost
        for names, lines in _first_rows(head[:1024], delimiter, 1):
            if len(names) > 1 and find_field(field, names) is not None and b"\n" in head[:1024]:
                return Header(delimiter, names, lines, [])
    delimiters = [UNDIVIDED, *(each for each in _DELIMITERS if each.encode() in head)]
    headers = (_header(head, delimiter, field) for delimiter in delimiters)
    return max(filter(None, headers), key=merit, default=None)


def is_table(head: bytes) -> bool:
    """Whether a file of any name is a table."""
    start = head[: HEAD_SIZE // 16]
    headers = (_header(head, each, None) for each in _DELIMITERS if each.encode() in start)
    return any(_is_table(header) for header in headers if header)


def _is_table(header: Header) -> bool:
    """Prose has commas too, and tokens may stand between tabs. So rows of one width are not enough:
    it needs a header that shows itself, or a column of sentences beside another."""
    if len(header.names) < 2 or header.regularity < 0.9:
        return False
    columns = [cells for at in range(len(header.names)) if any(cells := header.column(at))]
    has_words = [any(map(_WORDS.search, cells)) for cells in columns]
    has_numbers = any(all(map(str.isdecimal, cells)) for cells in columns)
    if header.has_names and find_field(None, header.names) is not None and header.delimiter != "\t":
        return True
    if header.has_names and has_numbers and header.text_columns():
        return True
    if len(columns) < 2 or not any(has_words):
        return False
    is_spaced = any(cell[:1] == " " for cells in columns[1:] for cell in cells[:3])
    has_labels = len(header.rows) > 2 and not all(has_words)
    return header.delimiter == "\t" or (not is_spaced and (header.has_names or has_labels))


def _header(head: bytes, delimiter: str, field: Field) -> Header | None:
    rows = _first_rows(head, delimiter, _SAMPLE)
    if not rows:
        return None
    width = Counter(len(cells) for cells, _ in rows).most_common(1)[0][0]
    if isinstance(field, int):
        return Header(delimiter, list(map(str, range(width))), 0, [cells for cells, _ in rows])
    top = [cells for cells, _ in rows[: _MOST_TITLES + 1]]
    # A title is narrower than the table, or fills only its first cell.
    titles = len(list(itertools.takewhile(lambda c: len(c) < width or not any(c[1:]), top)))
    # A header may take two rows, of which the first has gaps.
    above = top[: titles + 1 + any("" in cells for cells in top[titles : titles + 1])]
    named = (at for at, cells in enumerate(above) if find_field(field, cells) is not None)
    at = next(named, titles if titles < len(top) else 0)
    return Header(delimiter, rows[at][0], rows[at][1], [cells for cells, _ in rows[at + 1 :]])


def _first_rows(head: bytes, delimiter: str, count: int) -> list[tuple[list[str], int]]:
    """Those that are not empty, each with the number of lines up to its end."""
    for quoting in csv.QUOTE_MINIMAL, csv.QUOTE_NONE:
        text = io.TextIOWrapper(io.BytesIO(head[:HEAD_SIZE]), "utf-8-sig", "replace", newline="")
        lines = (line.replace("\0", " ") for line in text)
        reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, strict=delimiter == "\t")
        filled = ((cells, reader.line_num) for cells in reader if any(map(str.strip, cells)))
        rows: list[tuple[list[str], int]] = []
        try:
            rows.extend(itertools.islice(filled, count))
        except csv.Error:  # in many a TSV, quotation marks are only text
            if text.read(1):
                continue
        is_cut = len(head) >= HEAD_SIZE and 2 < len(rows) < count
        return rows[:-1] if is_cut else rows
    return []
