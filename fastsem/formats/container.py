"""fastsem's own file: a JSON description and flat arrays, laid out as safetensors.

docs/formats.md specifies it. The layout is read and written here because the safetensors package
copies every array, where this must stream them out and map them back.
"""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, Literal, NamedTuple

import numpy as np
import xxhash
from numpy.typing import NDArray

VERSION = 2
MapMode = Literal["r", "r+", "c"]
#: The last array: a checksum of the others, which is known only once they are written.
CHECKSUM = "__checksum__"

_CODES = {"b": "BOOL", "i": "I", "u": "U", "f": "F"}
_DTYPES = {
    _CODES[dtype.kind] + ("" if dtype.kind == "b" else str(8 * dtype.itemsize)): dtype
    for dtype in map(np.dtype, "? <i1 <i2 <i4 <i8 <u1 <u2 <u4 <u8 <f2 <f4 <f8".split())  # noqa: SIM905
}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
_CHUNK = 1 << 18  # bytes, which are still in a core's cache when they are hashed
_BLANK = b"-" * 16  # in place of a checksum's digits. Not zeros, which a crash can leave
_HEADER_CHECKSUM = re.compile(rb'[^,]*,"version":"[^,]*,"header_checksum":"(.{16})', re.DOTALL)


class Header(NamedTuple):
    tree: Any
    entries: dict[str, Any]
    #: Where the arrays start, and what has been read of them already.
    start: int
    read_ahead: bytearray
    has_checksum: bool


def can_hold(dtype: np.dtype[Any]) -> bool:
    return dtype.newbyteorder("<") in _NAMES


def write(file: IO[bytes], tree: Any, arrays: dict[str, NDArray[Any]]) -> None:
    # There may be no gaps, so the widest types go first: that keeps every array aligned.
    arrays = dict(sorted(arrays.items(), key=lambda item: -item[1].itemsize))
    file.write(_header(tree, arrays | {CHECKSUM: np.frombuffer(_BLANK, np.uint8)}))
    hasher = xxhash.xxh3_64()
    for array in arrays.values():
        data = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().view(np.uint8)
        # Copies, so that the checksum is of what is written even if another thread is training.
        for piece in map(bytes, _pieces(data)):
            hasher.update(piece)
            file.write(piece)
    file.write(hasher.hexdigest().encode())


def _header(tree: Any, arrays: dict[str, NDArray[Any]]) -> bytes:
    metadata = {"format": "fastsem", "version": str(VERSION), "header_checksum": _BLANK.decode()}
    header: dict[str, Any] = {"__metadata__": metadata | {"object": json.dumps(tree)}}
    offset = 0
    for name, array in arrays.items():
        header[name] = {
            "dtype": _NAMES[array.dtype.newbyteorder("<")],
            "shape": array.shape,
            "data_offsets": [offset, offset := offset + array.nbytes],
        }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-(8 + len(text)) % 64)
    return len(text).to_bytes(8, "little") + text.replace(_BLANK, _checksum([text]), 1)


def read_header(file: IO[bytes], head: bytes) -> Header:
    """`head` is what has been read of the file so far."""
    start = 8 + int.from_bytes(head[:8], "little")
    front = _read_on(file, head, start)
    text = bytes(front[8:start])
    if stated := _HEADER_CHECKSUM.match(text):
        blanked = text[: stated.start(1)], _BLANK, text[stated.end(1) :]
        _check(_checksum(blanked) == stated[1], "its header does not match its checksum")
    try:
        entries = json.loads(text)
    except ValueError as error:
        raise ValueError(f"it is damaged: its header is not JSON ({error})") from None
    metadata = entries.pop("__metadata__")
    if (version := int(metadata["version"])) > VERSION:
        raise ValueError(
            f"it is in version {version} of the format, and this fastsem reads up to "
            f"version {VERSION}; upgrade fastsem"
        )
    _check(bool(stated) or version == 1, "its header has lost its checksum")
    return Header(json.loads(metadata["object"]), entries, start, front[start:], bool(stated))


def read(
    file: IO[bytes], head: bytes, path: str | None, mmap: MapMode | None, verify_mapped: bool
) -> tuple[Any, dict[str, NDArray[Any]]]:
    """The description and the arrays. `path`, if there is one, is the file's own plain path."""
    header = read_header(file, head)
    size = max((entry["data_offsets"][1] for entry in header.entries.values()), default=0)
    summed = size - len(_BLANK) * header.has_checksum
    data: NDArray[np.uint8]
    pieces: Iterable[memoryview] | None
    if path is None:
        data = np.frombuffer(_read_on(file, header.read_ahead, size), np.uint8)[:size]
        file.read(1)  # a decompressor checks its checksum at the end
        pieces = _pieces(data[:summed])
    else:
        _check_size(os.fstat(file.fileno()).st_size - header.start, size)
        if mmap and size:
            data = np.memmap(path if mmap == "r+" else file, np.uint8, mmap, header.start, (size,))
            # Through a buffer, since pages that are read through the mapping stay in memory.
            buffer = np.empty(_CHUNK, np.uint8).data
            buffers = (buffer[: summed - at] for at in range(0, summed, _CHUNK))
            pieces = _filled(file, header.start, buffers) if verify_mapped else None
        else:
            data = np.empty(size, np.uint8)
            list(_filled(file, header.start + summed, _pieces(data[summed:])))
            pieces = _filled(file, header.start, _pieces(data[:summed]))
    stated = data[summed:]
    if pieces is not None:
        found = _checksum(pieces)
        _check(bytes(stated) in (found, _BLANK, b""), "its arrays do not match their checksum")
    if mmap == "r+" and isinstance(stated, np.memmap) and len(stated):
        stated[:] = list(_BLANK)  # the caller may now change the arrays
        stated.flush()
    return header.tree, {name: _array(data, **entry) for name, entry in header.entries.items()}


def _array(
    data: NDArray[np.uint8], dtype: str, shape: list[int], data_offsets: list[int]
) -> NDArray[Any]:
    start, end = data_offsets
    if not 0 <= start == end - math.prod(shape) * _DTYPES[dtype].itemsize:
        raise ValueError("an array's size does not match its shape")
    return data[start:end].view(_DTYPES[dtype]).reshape(shape)


def _pieces(data: NDArray[np.uint8]) -> Iterator[memoryview]:
    whole = data.data
    return (whole[at : at + _CHUNK] for at in range(0, len(data), _CHUNK))


def _filled(file: IO[bytes], start: int, buffers: Iterable[memoryview]) -> Iterator[memoryview]:
    file.seek(start)
    for buffer in buffers:
        _check_size(file.readinto(buffer), len(buffer))  # type: ignore[attr-defined]
        yield buffer


def _checksum(pieces: Iterable[bytes | memoryview]) -> bytes:
    hasher = xxhash.xxh3_64()
    for piece in pieces:
        hasher.update(piece)
    return hasher.hexdigest().encode()


def _read_on(file: IO[bytes], first: bytes | bytearray, size: int) -> bytearray:
    """At least `size` bytes in all. They are taken as they come, since the size may be a lie."""
    data = bytearray(first)
    while len(data) < size and (more := file.read(min(_CHUNK, size - len(data)))):
        data += more
    _check_size(len(data), size)
    return data


def _check(is_sound: bool, fault: str) -> None:
    if not is_sound:
        raise ValueError(f"it is damaged: {fault}")


def _check_size(found: int, needed: int) -> None:
    if found < needed:
        raise EOFError(f"it is truncated: at least {needed - found:,} bytes are missing")
