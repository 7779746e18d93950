"""A table's column of labels, which unlike text may hold numbers."""

from collections.abc import Iterator
from typing import Any

from fastsem.formats.corpus import columnar, delimited, json_records
from fastsem.formats.corpus.fields import choose_field, find_field
from fastsem.formats.corpus.lines import line_blocks
from fastsem.formats.corpus.passages import TokenLists
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import Source, files_in, naming_damage


def read_labels(reader: Reader, source: Source) -> Iterator[Any]:
    """The value of the reader's field in each row that it would give."""
    if not isinstance(source, str):
        source.seek(0)  # type: ignore[union-attr]
    for name, packed in files_in(source):
        with naming_damage(name):
            format, file = reader.opened(name, packed)
            if format in ("parquet", "arrow"):
                read = columnar.read_parquet if format == "parquet" else columnar.read_arrow
                parts = read(file, name, reader.field, take=lambda _, rows, __: [rows.to_pylist()])
                yield from (value for part in parts for value in part)
            elif format in ("json", "jsonl"):
                yield from _of_records(_records(file, name, format), name, reader.field)
            else:
                for rows in delimited.read_delimited(file, name, reader.field):
                    yield from rows.lists() if isinstance(rows, TokenLists) else rows.strings()


def _records(file: Any, name: str, format: str) -> Iterator[Any]:
    if format == "json":
        yield from json_records.whole_array(file, name)
        return
    row = 1
    for block in line_blocks(file, name):
        yield from (records := json_records.parse_lines(block.splitlines(), name, row))
        row += len(records)


def _of_records(records: Iterator[Any], name: str, field: Any) -> Iterator[Any]:
    key, seen = None, dict[str, Any]()
    for record in records:
        record = record if isinstance(record, dict) else {}
        if key is None:  # the first records may lack it
            seen |= record
            key = None if (at := find_field(field, list(seen))) is None else list(seen)[at]
        yield record.get(key)
    if key is None and seen:
        choose_field(name, field, list(seen), ())  # which says what there is
