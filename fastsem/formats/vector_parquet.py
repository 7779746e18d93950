"""Vectors in Parquet, with a row for each key."""

from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.files import Source, name_of, writing
from fastsem.formats.vector_arrays import KeysAndVectors
from fastsem.formats.vector_columns import (
    arrow_file,
    joined,
    key_column,
    matrix_of,
    naming_errors,
    vector_columns,
)
from fastsem.formats.word2vec_keys import as_strings

_GROUP_NUMBERS = 1 << 23


def write_parquet(path: str, keys: Sequence[Any], vectors: NDArray[Any]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    are_numbers = bool(keys) and all(type(key) is int and abs(key) < 2**63 for key in keys)
    names = pa.array(
        keys if are_numbers else as_strings(keys), "int64" if are_numbers else "string"
    )
    dim, dtype = vectors.shape[1], np.promote_types(vectors.dtype, np.float32)
    schema = pa.schema({"key": names.type, "vector": pa.list_(pa.from_numpy_dtype(dtype), dim)})
    step = max(_GROUP_NUMBERS // max(dim, 1), 1)
    options = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with writing(path) as file, pq.ParquetWriter(file, schema, **options) as writer:
        for start in range(0, len(keys), step):
            numbers = np.ascontiguousarray(vectors[start : start + step], dtype).ravel()
            rows = pa.FixedSizeListArray.from_arrays(numbers, dim)
            writer.write_table(pa.table([names[start : start + step], rows], schema=schema))


def read_parquet(file: IO[bytes], head: bytes, source: Source) -> KeysAndVectors:
    """A column of keys, and either one of lists or one for each dimension."""
    import pyarrow.parquet as pq

    name = name_of(source)
    with naming_errors(name), arrow_file(file, head, source) as data:
        parquet = pq.ParquetFile(data, page_checksum_verification=True)
        fields = list(parquet.schema_arrow)
        lists, texts, numbers = _columns_by_type(fields)
        headings = [field.name for field in fields]
        key = key_column(headings, texts)
        columns = lists or vector_columns(headings, [n for n in numbers if n != key], name)
        if key is None or len(lists) > 1 or not columns or len(set(headings)) < len(headings):
            raise ValueError(
                f"{name} must have a column of keys, such as 'key' or 'word', and one of lists of "
                f"numbers or one for each dimension; it has {headings[:20]}"
            )
        wanted = [headings[n] for n in (key, *columns)]
        batches = parquet.iter_batches(1 << 12, columns=wanted)
        parts = ((b[wanted[0]].to_pylist(), matrix_of(b.select(wanted[1:]), name)) for b in batches)
        empty = getattr(fields[columns[0]].type, "list_size", len(columns))
        keys, matrix = joined(parts, empty, name)
    if odd := [n for n, key in enumerate(keys) if type(key) not in (str, int)]:
        raise ValueError(f"{name}, row {odd[0] + 1}: its key is {keys[odd[0]]!r}")
    return keys, matrix


def _columns_by_type(fields: list[Any]) -> tuple[list[int], list[int], list[int]]:
    """Those of lists of numbers, of text and of numbers."""
    from pyarrow import types

    lists, texts, numbers = [], [], []
    for column, field in enumerate(fields):
        kind = getattr(field.type, "value_type", field.type)  # of a list's or a category's
        is_number = types.is_floating(kind) or types.is_integer(kind)
        if types.is_nested(field.type):
            lists += [column] * is_number
        elif is_number:
            numbers.append(column)
        elif "string" in str(kind):
            texts.append(column)
    return lists, texts, numbers
