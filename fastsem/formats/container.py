"""fastsem's own file: a JSON description and flat arrays, laid out as safetensors.

docs/formats.md specifies it. The layout is read and written here because the safetensors package
copies every array, where this must stream them out and map them back.
"""

import json
import math
import os
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import NDArray

VERSION = 1
MapMode = Literal["r", "r+", "c"]

_CODES = {"b": "BOOL", "i": "I", "u": "U", "f": "F"}
_DTYPES = {
    _CODES[dtype.kind] + ("" if dtype.kind == "b" else str(8 * dtype.itemsize)): dtype
    for dtype in map(np.dtype, "? <i1 <i2 <i4 <i8 <u1 <u2 <u4 <u8 <f2 <f4 <f8".split())  # noqa: SIM905
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_CHUNK = 1 << 24


def can_hold(dtype: np.dtype[Any]) -> bool:
    return dtype.newbyteorder("<") in _NAMES


def write(file: IO[bytes], tree: Any, arrays: dict[str, NDArray[Any]]) -> None:
    metadata = {"format": "fastsem", "version": str(VERSION), "object": json.dumps(tree)}
    header: dict[str, Any] = {"__metadata__": metadata}
    # There may be no gaps, so the widest types go first: that keeps every array aligned.
    names = sorted(arrays, key=lambda name: -arrays[name].itemsize)
    offset = 0
    for name in names:
        array = arrays[name]
        header[name] = {
            "dtype": _NAMES[array.dtype.newbyteorder("<")],
            "shape": array.shape,
            "data_offsets": [offset, offset := offset + array.nbytes],
        }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    file.write(len(text).to_bytes(8, "little") + text)
    for name in names:
        flat = np.ascontiguousarray(arrays[name], arrays[name].dtype.newbyteorder("<")).ravel()
        data = flat.view(np.uint8).data
        for start in range(0, len(data), _CHUNK):
            file.write(data[start : start + _CHUNK])


def read(
    file: IO[bytes], head: bytes, path: str | None, mmap: MapMode | None
) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The description and the arrays. `path`, if there is one, is the file's own plain path."""
    start = 8 + int.from_bytes(head[:8], "little")
    front = _read_on(file, head, start)
    header = json.loads(front[8:start])
    metadata = header.pop("__metadata__")
    if int(metadata["version"]) > VERSION:
        raise ValueError(
            f"it is in version {metadata['version']} of the format, and this fastsem reads up to "
            f"version {VERSION}; upgrade fastsem"
        )
    size = max((entry["data_offsets"][1] for entry in header.values()), default=0)
    data: NDArray[np.uint8]
    if path is None:
        data = np.frombuffer(_read_on(file, front[start:], size), np.uint8)
        file.read(1)  # a decompressor checks its checksum at the end
    else:
        _check_size(os.fstat(file.fileno()).st_size - start, size)
        if mmap and size:
            data = np.memmap(path if mmap == "r+" else file, np.uint8, mmap, start, (size,))
        else:
            file.seek(start)
            data = np.empty(size, np.uint8)
            pieces = (data[at : at + _CHUNK].data for at in range(0, size, _CHUNK))  # for Ctrl-C
            _check_size(sum(map(file.readinto, pieces)), size)  # type: ignore[attr-defined]
    return json.loads(metadata["object"]), {
        name: _array(data, **entry) for name, entry in header.items()
    }


def _array(
    data: NDArray[np.uint8], dtype: str, shape: list[int], data_offsets: list[int]
) -> NDArray[Any]:
    start, end = data_offsets
    if not 0 <= start == end - math.prod(shape) * _DTYPES[dtype].itemsize:
        raise ValueError("an array's size does not match its shape")
    return data[start:end].view(_DTYPES[dtype]).reshape(shape)


def _read_on(file: IO[bytes], first: bytes | bytearray, size: int) -> bytearray:
    """At least `size` bytes in all. They are taken as they come, since the size may be a lie."""
    data = bytearray(first)
    while len(data) < size and (more := file.read(min(_CHUNK, size - len(data)))):
        data += more
    _check_size(len(data), size)
    return data


def _check_size(found: int, needed: int) -> None:
    if found < needed:
        raise EOFError(f"it is truncated: at least {needed - found:,} bytes are missing")
