"""Writes word2vec's text and binary formats."""

import io
from collections.abc import Iterable, Sequence
from functools import partial
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.io.records import format_records
from fastsem._util.jobs import Job
from fastsem.config import thread_count
from fastsem.formats.word2vec_keys import ends_in_number, objection

_BLOCK_NUMBERS = 1 << 19


def encode_keys(keys: Iterable[str], binary: bool) -> list[bytes]:
    """The keys as bytes. Call it before opening the file: it refuses any that would not survive."""
    names = [key.encode() for key in keys]
    joined = b"".join(names)
    if any(space in joined for space in b" \t\r\n"):
        for name in names:
            if reason := objection(name, binary):
                raise ValueError(
                    f"word2vec's {'binary' if binary else 'text'} format cannot hold the key "
                    f"{name.decode()!r}, which {reason}; save() keeps any key"
                )
        if all(map(ends_in_number, names)):
            raise ValueError(
                "every key ends in a number, which would pass for a coordinate in word2vec's text "
                "format; save() keeps any key"
            )
    return names


def write_vectors(
    file: IO[Any],
    names: Sequence[bytes],
    vectors: NDArray[Any],
    order: NDArray[np.intp],
    binary: bool,
    total: int | None,
    separator: str = " ",
) -> None:
    """Write `vectors[order]` under `names`, after a header if `total` is given."""
    dim = vectors.shape[1]
    dtype = np.float64 if vectors.dtype.itemsize > 4 and not binary else np.float32
    step = max(1, _BLOCK_NUMBERS // max(dim, 1))
    threads = thread_count(None) if len(order) > step and not binary else 1

    def records(start: int, _: object) -> Sequence[bytes | memoryview]:
        keys = list(names[start : start + step])
        rows: NDArray[Any] = np.ascontiguousarray(vectors[order[start : start + step]], dtype)
        return format_records(keys, rows, binary, threads, ord(separator))

    ready: Sequence[bytes | memoryview] = [] if total is None else [b"%d %d\n" % (total, dim)]
    for start in range(0, len(order), step):
        with Job(partial(records, start)) as job:
            write_pieces(file, ready)
            ready = job.result()
    write_pieces(file, ready)


def write_pieces(file: IO[Any], pieces: Iterable[bytes | memoryview]) -> None:
    for piece in pieces:
        file.write(str(piece, "utf-8") if isinstance(file, io.TextIOBase) else piece)
