"""Vectors to and from the files that other programs use."""

import contextlib
import os
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem.formats import stanford, vector_formats
from fastsem.formats.files import FilePath, Source, name_of, plain_path, reading, writing
from fastsem.formats.finite import check_finite
from fastsem.formats.kinds import read_head
from fastsem.formats.word2vec_keys import as_strings
from fastsem.formats.word2vec_reader import VectorReader
from fastsem.formats.word2vec_writer import encode_keys, write_pieces, write_vectors
from fastsem.vectors.table import Key, Vector, VectorTable

_SAMPLED_KEYS = 1000


def read_word2vec(
    file: IO[Any], head: bytes, source: Source, dtype: DTypeLike, *options: Any
) -> tuple[list[Key], Vector]:
    """The keys and vectors of an open file that began with `head`, by a VectorReader's options."""
    if np.dtype(dtype).kind != "f":
        raise ValueError(f"datatype must be a floating-point type, not {np.dtype(dtype)}")
    size = os.path.getsize(path) if (path := plain_path(source)) else 0
    return VectorReader(file, head, name_of(source), *options).read(dtype, size)


def are_numerals(keys: list[Key]) -> bool:
    """Whether most keys are whole numbers written as strings."""
    sample = keys[:: len(keys) // _SAMPLED_KEYS + 1]
    return 2 * sum(type(key) is str and key.lstrip("-").isdecimal() for key in sample) > len(sample)


def read_known(
    table: VectorTable, source: Source, binary: bool, encoding: str, errors: str
) -> dict[int, Vector]:
    """A word2vec file's vectors for the table's keys, by row. The rest are never held at once."""
    found: dict[int, Vector] = {}
    block: list[Vector] = []

    def allocate(count: int) -> Vector:
        block[:] = [np.empty((count, table.vector_size), np.float32)]
        return block[0]

    with reading(source) as file:
        head, name = read_head(file, encoding), name_of(source)
        reader = VectorReader(file, head, name, binary, encoding, errors)
        if reader.dim != table.vector_size:
            raise ValueError(f"{name} has {reader.dim} dimensions, not {table.vector_size}")
        for keys in reader.blocks(allocate):
            for key, vector in zip(keys, block[0], strict=True):
                if key in table.key_to_index:
                    found.setdefault(table.key_to_index[key], vector.copy())
    return found


def write_word2vec(
    table: VectorTable,
    target: Source,
    vocab: Source | None,
    binary: bool,
    total: int | None,
    header: bool,
    prefix: str,
    append: bool,
    sort_attr: str,
) -> None:
    """Write the vectors in descending order of an attribute, and that attribute to `vocab`."""
    order, values = _exported_rows(table, np.float32 if binary else None), None
    if sort_attr in table.expandos and len(table.expandos[sort_attr]) >= len(table):
        values = table.expandos[sort_attr]
        order = order[::-1][np.argsort(values[order[::-1]], kind="stable")][::-1]  # ties stay
    elif vocab is not None:
        raise ValueError(f"cannot write fvocab: not every key has the attribute {sort_attr!r}")
    keys = [table.index_to_key[row] for row in order.tolist()]
    names = encode_keys(as_strings(keys, prefix), binary)
    total = (len(order) if total is None else total) if header else None
    with contextlib.ExitStack() as files:
        if vocab is not None and values is not None:
            lines = stanford.format_counts(names, values[order])
            write_pieces(files.enter_context(writing(vocab, append)), [lines])
        file = files.enter_context(writing(target, append))
        write_vectors(file, names, table.vectors, order, binary, total)


def write_table(table: VectorTable, path: FilePath, ending: str) -> None:
    """Write one of `vector_formats.WRITERS`, whose keys are strings or integers."""
    rows = _exported_rows(table)
    keys = [table.index_to_key[row] for row in rows.tolist()]
    if not set(map(type, keys)) <= {str, int}:
        are_numbers = all(isinstance(key, (int, np.integer)) for key in keys)
        keys = list(map(int, keys)) if are_numbers else as_strings(keys)
    vectors = table.vectors if len(rows) == len(table.vectors) else table.vectors[rows]
    vector_formats.WRITERS[ending](os.fspath(path), keys, vectors)


def _exported_rows(table: VectorTable, dtype: DTypeLike | None = None) -> NDArray[np.intp]:
    """Those that have a key. Numbers that no reader would take are refused."""
    if len(table.vectors) < len(table):
        raise ValueError(f"there are {len(table)} keys, but {len(table.vectors)} vectors")
    check_finite("cannot export", table.index_to_key, table.vectors[: len(table)], dtype)
    absent = {None, *table._vacant}
    return np.flatnonzero([key not in absent for key in table.index_to_key])
