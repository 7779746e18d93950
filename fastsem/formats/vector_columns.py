"""From the columns of a table, as pyarrow reads it, to keys and vectors."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.files import Source, plain_path
from fastsem.formats.vector_arrays import KeysAndVectors
from fastsem.formats.whole import whole_file

KEY_NAMES = "key", "word", "token", "term", "id"
_NO_DIMENSION = re.compile(r"count|freq(uency)?|id|index|rank|unnamed: 0|__index_level_0__")


def arrow_file(file: IO[bytes], head: bytes, source: Source) -> Any:
    """Not Python's file: pyarrow's threads may go on reading after an error, or at exit."""
    import pyarrow as pa

    path = plain_path(source)
    return pa.OSFile(path) if path else pa.BufferReader(whole_file(file, head, source))


@contextlib.contextmanager
def naming_errors(name: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise ValueError(f"{name} cannot be read as vectors: {str(error)[:300]}") from error


def key_column(headings: Sequence[str], texts: list[int]) -> int | None:
    names = [heading.strip().lower() for heading in headings]
    named = [names.index(name) for name in KEY_NAMES if name in names]
    if len(texts) == 1 and (not named or names[named[0]] == "id"):
        return texts[0]
    return next(iter(named), None)


def vector_columns(headings: Sequence[str], numbers: list[int], name: str) -> list[int]:
    """The columns of numbers, less counts and a table's own index."""
    names = {n: headings[n].strip().lower() for n in numbers}
    if any(names.values()):
        names = {n: text for n, text in names.items() if not _NO_DIMENSION.fullmatch(text)}
        names = {n: text for n, text in names.items() if text or n}
    stems = {text.rstrip("0123456789") if text[-1:].isdigit() else None for text in names.values()}
    if len(stems) > 1:
        odd = [text for text in names.values() if not text[-1:].isdigit()] or list(names.values())
        raise ValueError(f"{name}: cannot tell whether the columns {odd[:9]} are dimensions")
    return list(names)


def matrix_of(batch: Any, name: str) -> NDArray[Any]:
    """What is missing becomes NaN."""
    import pyarrow as pa

    if not pa.types.is_nested(batch.schema[0].type):
        return np.stack([column.to_numpy(zero_copy_only=False) for column in batch.columns], 1)
    lengths = set(batch[0].value_lengths().to_pylist())
    if len(lengths) > 1 or not all(lengths):
        raise ValueError(f"{name}: a vector is missing, or they differ in length")
    numbers: NDArray[Any] = batch[0].flatten().to_numpy(zero_copy_only=False)
    return numbers.reshape(len(batch), *lengths)


def joined(parts: Iterable[KeysAndVectors], dim: int, name: str) -> KeysAndVectors:
    """The matrix grows in place, so the vectors are never in memory twice."""
    keys: list[Any] = []
    matrix: NDArray[Any] = np.empty((0, dim), np.float32)
    for more, rows in parts:
        if not keys:
            matrix = np.empty((0, rows.shape[1]), rows.dtype if rows.dtype.kind == "f" else "f4")
        if rows.shape[1] != matrix.shape[1]:
            raise ValueError(f"{name}: the vectors differ in length")
        if len(keys) + len(more) > len(matrix):
            matrix.resize((len(keys) * 9 // 8 + len(more), rows.shape[1]), refcheck=False)
        matrix[len(keys) : len(keys) + len(more)] = rows
        keys += more
    matrix.resize((len(keys), matrix.shape[1]), refcheck=False)
    return keys, matrix
