"""Vectors as one matrix, in NumPy's .npy or in safetensors, with their keys as a JSON list."""

import io
import json
import math
import os
import tokenize
from collections.abc import Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats import container
from fastsem.formats.files import Source, compression_of, name_of, plain_path, reading, writing
from fastsem.formats.whole import whole_file

KeysAndVectors = tuple[list[Any], NDArray[Any]]

_HEADER_READERS = {
    (1, 0): np.lib.format.read_array_header_1_0,
    (2, 0): np.lib.format.read_array_header_2_0,
}


def keys_path(path: str) -> str:
    """From "a.npy" to "a.keys.json", and from "a.npy.gz" to "a.keys.json.gz"."""
    plain = path[: len(path) - len(compression_of(path))]
    return f"{os.path.splitext(plain)[0]}.keys.json{path[len(plain) :]}"


def write_npy(path: str, keys: Sequence[Any], vectors: NDArray[Any]) -> None:
    """Neither file is replaced until both are written."""
    with writing(keys_path(path)) as listing, writing(path) as file:
        listing.write(_as_json(keys))
        listing.flush()
        vectors = np.ascontiguousarray(vectors)
        np.lib.format.write_array_header_1_0(
            file, np.lib.format.header_data_from_array_1_0(vectors)
        )
        file.write(vectors.reshape(-1).view(np.uint8).data)


def read_npy(file: IO[bytes], head: bytes, source: Source) -> KeysAndVectors:
    name = name_of(source)
    try:
        with reading(keys_path(name)) as listing:
            keys = _from_json(listing.read(), keys_path(name))
    except FileNotFoundError:
        raise ValueError(
            f"{name} needs a JSON list of its keys in {keys_path(name)}. "
            "If it is a side file of a gensim model, open the main file"
        ) from None
    try:
        version = np.lib.format.read_magic(front := io.BytesIO(head))
        shape, by_column, dtype = _HEADER_READERS[version](front)
    except (LookupError, SyntaxError, TypeError, ValueError, tokenize.TokenError) as error:
        raise ValueError(f"{name} is damaged: its header cannot be read ({error})") from None
    _check_matrix(name, keys, shape, dtype)
    data = whole_file(file, head, source)
    if len(data) < front.tell() + math.prod(shape) * dtype.itemsize:
        raise EOFError(f"{name} is truncated: it is too short for the shape {shape}")
    matrix = np.ndarray(shape, dtype, data, front.tell(), order="F" if by_column else "C")
    return keys, np.asarray(matrix, dtype.newbyteorder("="), order="C")


def write_safetensors(path: str, keys: Sequence[Any], vectors: NDArray[Any]) -> None:
    """The layout of a saved model, checksums and all, with no object described in it."""
    arrays = {"vectors": vectors, "keys": np.frombuffer(_as_json(keys), np.uint8)}
    with writing(path) as file:
        container.write(file, None, arrays)


def read_safetensors(file: IO[bytes], head: bytes, source: Source) -> KeysAndVectors:
    name = name_of(source)
    try:
        _, arrays = container.read(file, head, plain_path(source), None, False)
        listing, matrix = arrays["keys"].tobytes(), arrays["vectors"]
    except (EOFError, ValueError) as error:
        kind = EOFError if isinstance(error, EOFError) else ValueError
        raise kind(f"cannot load {name}: {error}") from None
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"cannot load {name}: it is damaged ({error!r})") from None
    _check_matrix(name, keys := _from_json(listing, name), matrix.shape, matrix.dtype)
    return keys, matrix


def _check_matrix(name: str, keys: list[Any], shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) != 2 or shape[0] != len(keys) or not 0 < shape[1] < 2**31 or dtype.kind != "f":
        raise ValueError(
            f"{name} must hold floats, with a row for each of its {len(keys):,} keys, "
            f"not {dtype} of the shape {shape}"
        )


def _as_json(keys: Sequence[Any]) -> bytes:
    return json.dumps(keys, ensure_ascii=False).encode()


def _from_json(data: bytes, name: str) -> list[Any]:
    try:
        keys = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name}: the keys are not JSON: {error}") from None
    if not (isinstance(keys, list) and set(map(type, keys)) <= {str, int}):
        raise ValueError(f"{name}: the keys must be a list of strings or integers")
    return keys
