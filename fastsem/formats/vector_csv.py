"""Vectors in CSV or TSV, with a row for each key."""

import codecs
import contextlib
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.files import Source, name_of, read_bytes, writing
from fastsem.formats.kinds import HEADER, NUMBER
from fastsem.formats.vector_arrays import KeysAndVectors
from fastsem.formats.vector_columns import (
    KEY_NAMES,
    arrow_file,
    joined,
    key_column,
    matrix_of,
    naming_errors,
    vector_columns,
)
from fastsem.formats.word2vec_keys import as_strings
from fastsem.formats.word2vec_writer import write_vectors

# A spreadsheet would take these for formulas. An apostrophe in front makes them text.
_FORMULA = re.compile("'*[-+=@\t\r\n\uff0b\uff0d\uff1d\uff20]")
_SAMPLE_ROWS = 20
_LONGEST_ROW = 1 << 22


def write_csv(path: str, keys: Sequence[Any], vectors: NDArray[Any], delimiter: str) -> None:
    cells = (("'" + key if _FORMULA.match(key) else key) for key in as_strings(keys))
    names = [b'"%s"' % cell.replace('"', '""').encode() for cell in cells]
    with writing(path) as file:
        file.write(delimiter.join(["key", *map(str, range(vectors.shape[1]))]).encode() + b"\n")
        write_vectors(file, names, vectors, np.arange(len(names)), False, None, delimiter)


class CsvLayout(NamedTuple):
    delimiter: str
    skipped: int  # lines above the first vector
    width: int
    key: int
    columns: list[int]
    decimal_point: str
    is_ours: bool


def longer_head(file: IO[Any], head: bytes) -> bytes:
    """Enough of a text file for `csv_layout`, though its vectors may be long."""
    while head.count(b"\n") <= _SAMPLE_ROWS and len(head) < _LONGEST_ROW:
        if not (more := read_bytes(file, len(head))):
            break
        head += more
    return head


def csv_layout(head: bytes, name: str) -> CsvLayout | None:
    """How a text file's first bytes divide into columns, unless it is word2vec's or GloVe's."""
    head = head.removeprefix(codecs.BOM_UTF8)
    is_ours = bool(re.match(rb'"?key"?[,;\t]"?0\b', head))
    if HEADER.match(head) or not (is_ours or re.search(r"(?i)\.[ct]sv(\.\w+)?$", name)):
        return None
    text = head.decode("utf-8", "replace")
    samples = {delimiter: _rows(text, delimiter) for delimiter in "\t;,"}
    delimiter = max(samples, key=lambda each: sum(_numbers_in(row) for _, row in samples[each]))
    rows = [(line, row) for line, row in samples[delimiter] if _numbers_in(row)]
    if not rows:
        return None
    (skipped, first), last = rows[0], rows[min(1, len(rows) - 1)][1]
    headings = [""] * len(last)
    above = [row for line, row in samples[delimiter] if line < skipped and len(row) == len(last)]
    if _names_columns(first, last):
        headings, skipped = first, rows[1][0] if len(rows) > 1 else skipped + 1
    elif above and sum(map(bool, above[-1])) > 1:
        headings = above[-1]
    headings = (headings + [""] * len(last))[: len(last)]
    used = {n for _, row in rows for n, cell in enumerate(row) if cell.strip()}
    filled = [n for n in range(len(last)) if n in used or headings[n]]
    texts = [n for n in filled if any(not _is_number(row[n]) for _, row in rows[1:2] or rows)]
    key = key_column(headings, texts[:1]) or 0
    if "." in last[key] and not texts and not headings[key]:
        raise ValueError(f"{name} has only numbers: its first column must hold the keys")
    columns = vector_columns(headings, [n for n in filled if n != key], name)
    commas = any("," in cell for _, row in rows for n, cell in enumerate(row) if n != key)
    point = "," if commas and delimiter != "," else "."
    if delimiter == "\t" and not (skipped or key or commas or text.startswith('"')):
        return None  # GloVe's text, where a quotation mark is a word
    return CsvLayout(delimiter, skipped, len(last), key, columns, point, is_ours)


def read_csv(file: IO[bytes], head: bytes, source: Source, layout: CsvLayout) -> KeysAndVectors:
    import pyarrow as pa
    import pyarrow.csv

    name = name_of(source)
    if not layout.columns:
        raise ValueError(f"{name} has no columns of numbers beside its keys")
    if not any(head.splitlines()[layout.skipped :]) and head.count(b"\n") <= _SAMPLE_ROWS:
        return [], np.empty((0, len(layout.columns)), np.float32)
    key, *columns = map(str, [layout.key, *layout.columns])
    reading = pyarrow.csv.ReadOptions(
        use_threads=False,  # or errors have no row number
        block_size=_LONGEST_ROW,
        skip_rows=layout.skipped,
        column_names=list(map(str, range(layout.width))),
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(
        column_types={key: pa.string(), **dict.fromkeys(columns, pa.float32())},
        include_columns=[key, *columns],
        null_values=[""],
        decimal_point=layout.decimal_point,
    )

    def parts(batches: Iterable[Any]) -> Iterator[KeysAndVectors]:
        for batch in batches:
            keys, matrix = batch[key].to_pylist(), matrix_of(batch.select(columns), name)
            kept = [n for n, key in enumerate(keys) if key or not np.isnan(matrix[n]).all()]
            yield [keys[n] for n in kept], matrix[kept] if len(kept) < len(keys) else matrix

    with (
        naming_errors(name),
        arrow_file(file, head, source) as data,
        pyarrow.csv.open_csv(data, reading, parsing, converting) as reader,
    ):
        keys, matrix = joined(parts(reader), len(columns), name)
    if layout.is_ours:
        keys = [key[1:] if key[:1] == "'" and _FORMULA.match(key) else key for key in keys]
    elif merged := [key for key in keys if "\n" in key and layout.delimiter in key]:
        raise ValueError(f"{name}: a quotation mark joins the rows that start {merged[0][:40]!r}")
    return keys, matrix


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """The first whole rows that are not empty, each with the number of lines above it."""
    rows: list[tuple[int, list[str]]] = []
    whole = text[: max(map(text.rfind, "\r\n")) + 1] if text.count("\n") > 2 else text
    reader, line = csv.reader(io.StringIO(whole, newline=""), delimiter=delimiter), 0
    with contextlib.suppress(csv.Error):
        for row in reader:
            rows += [(line, row)] * any(row)
            line = reader.line_num
            if len(rows) == _SAMPLE_ROWS:
                break
    return rows


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.strip().replace(",", ".").encode()))


def _numbers_in(row: list[str]) -> int:
    """None, unless they are at least half of its cells."""
    count = sum(map(_is_number, row[1:]))
    return count if 2 * count >= sum(map(bool, row)) else 0


def _names_columns(row: list[str], below: list[str]) -> bool:
    """Whether its numbers are 0, 1, 2..., the names of columns, and not a vector."""
    numbers = [cell.strip() for cell in row if _is_number(cell)]
    counts_up = any(numbers == list(map(str, range(n, n + len(numbers)))) for n in (0, 1))
    differs = len(numbers) > 2 and not all(cell.lstrip("-").isdigit() for cell in below[1:])
    return counts_up and (differs or row[0].strip().lower() in ("", *KEY_NAMES))
