"""The other columns of a table, such as its documents' ids and titles."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

from fastsem.formats.corpus.columnar import ARROW_FILE
from fastsem.formats.corpus.delimited import read_delimited
from fastsem.formats.corpus.fields import Field, find_field
from fastsem.formats.corpus.header import find_header
from fastsem.formats.corpus.json_records import all_records
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import Source, files_in, naming_damage
from fastsem.formats.kinds import HEAD_SIZE


def read_columns(reader: Reader, source: Source, fields: Sequence[Field]) -> list[list[Any]]:
    """A value of each field for each row that `reader` finds. A missing value is None."""
    columns: list[list[Any]] = [[] for _ in fields]
    if hasattr(source, "seek"):
        source.seek(0)
    for name, file in files_in(source):
        with naming_damage(name):
            format, opened = reader.opened(name, file)
            data = opened.read()
        if not data.strip():
            continue
        if format not in _READERS:
            raise ValueError(f"{name} has no field {fields[0]!r}: its format is {format!r}")
        for column, values in zip(
            columns, _READERS[format](data, name, format, fields), strict=True
        ):
            column += values
    return columns


def _chosen(name: str, field: Field, names: Sequence[str]) -> str:
    if (found := find_field(field, names)) is None:
        listed = ", ".join(f"{each!r:.40}" for each in names[:50])
        raise ValueError(f"{name} has no one column {field!r}. Its columns are {listed}")
    return names[found]


def _of_json(data: bytes, name: str, format: str, fields: Sequence[Field]) -> Iterator[list[Any]]:
    rows = all_records(data, name, is_one_value=format == "json")
    records = [row if isinstance(row, dict) else {} for row in rows]
    names = list(dict.fromkeys(key for record in records for key in record))
    for key in (_chosen(name, field, names) for field in fields):
        yield [record.get(key) for record in records]


def _of_delimited(data: bytes, name: str, _: str, fields: Sequence[Field]) -> Iterator[list[Any]]:
    for field in fields:
        if isinstance(field, str) and (header := find_header(data[:HEAD_SIZE], field)):
            _chosen(name, field, header.names)
        passages = read_delimited(io.BytesIO(data), name, field)
        yield [text.strip() or None for passage in passages for text in passage.strings()]


def _of_arrow(data: bytes, name: str, format: str, fields: Sequence[Field]) -> Iterator[list[Any]]:
    import pyarrow as pa
    from pyarrow import ipc, parquet

    try:
        if format == "parquet":
            table = parquet.read_table(pa.BufferReader(data))
        else:
            opener = ipc.open_file if data.startswith(ARROW_FILE) else ipc.open_stream
            table = opener(pa.BufferReader(data)).read_all()
        table.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is damaged or truncated: {error}") from error
    for field in fields:
        yield table.column(_chosen(name, field, table.column_names)).to_pylist()


_READERS = {
    "json": _of_json,
    "jsonl": _of_json,
    "csv": _of_delimited,
    "tsv": _of_delimited,
    "parquet": _of_arrow,
    "arrow": _of_arrow,
}
