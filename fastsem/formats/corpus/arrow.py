"""Arrow's arrays as NumPy buffers. Arrow's own conversions would import pandas, which is slow."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.arrays import cuts, offsets

_MOST_ROWS = 1 << 16
_BYTES_A_TOKEN = 8  # roughly


def _plain(kind: Any) -> Any:
    from pyarrow import types

    return kind.value_type if types.is_dictionary(kind) else kind


def holds_text(kind: Any) -> bool:
    return str(_plain(kind)) in ("string", "large_string", "string_view")


def holds_bytes(kind: Any) -> bool:
    """Some writers do not mark their strings as such; and a column may be missing throughout."""
    return str(_plain(kind)) in ("binary", "large_binary", "binary_view", "null")


def holds_integers(kind: Any) -> bool:
    return str(_plain(kind)).startswith(("int", "uint")) and "interval" not in str(kind)


def holds_lists(kind: Any) -> bool:
    return str(kind).startswith(("list", "large_list", "fixed_size_list"))


def holds_tokens(kind: Any) -> bool:
    return holds_lists(kind) and (holds_text(kind.value_type) or holds_integers(kind.value_type))


def slices(column: Any, size: int) -> Iterator[Any]:
    """An array of strings or lists, chunked or not, in slices of about `size` bytes."""
    for chunk in getattr(column, "chunks", [column]):
        for start in range(0, len(chunk), _MOST_ROWS):
            rows = chunk.slice(start, _MOST_ROWS)
            if holds_lists(rows.type):
                starts = _BYTES_A_TOKEN * list_starts(rows)
            else:
                starts = strings(rows := _with_offsets(rows))[1]
            yield from (rows[part] for part in cuts(starts, size))


def strings(array: Any) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The bytes of all strings, and where each starts. A missing one is empty."""
    array = _with_offsets(array)
    if array.null_count:  # whose slot may hold anything
        data, starts = strings(array.drop_null())
        return data, starts[offsets(_is_present(array))]
    data, starts = _buffers(array)
    return data[starts[0] : starts[-1]], _from_zero(starts)


def padded_strings(array: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The same for strings that are all present, with 8 bytes before the first. Seldom a copy."""
    data, starts = _buffers(_with_offsets(array))
    if starts[0] >= 8 and starts.dtype == np.int32:
        return data, starts
    if starts[-1] - starts[0] >= 2**31 - 8:
        raise ValueError("a list of tokens may hold at most 2 GiB")
    first = int(starts[0]) - 8
    own = data[first : starts[-1]] if first >= 0 else np.pad(data[: starts[-1]], (-first, 0))
    return own, np.subtract(starts, first, dtype=np.int64).astype(np.int32)


def _buffers(array: Any) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    if not len(array):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    _, places, data = array.buffers()
    width = np.int64 if str(array.type).startswith("large") else np.int32
    starts = np.frombuffer(places, width, array.offset + len(array) + 1)[array.offset :]
    return np.frombuffer(data or b"", np.uint8), starts


def integers(array: Any) -> NDArray[Any]:
    """A missing one is any number."""
    array = _decoded(array)
    return np.frombuffer(array.buffers()[1] or b"", str(array.type), array.offset + len(array))[
        array.offset :
    ]


def list_starts(array: Any) -> NDArray[np.int64]:
    """Where each list starts in `array.flatten()`, and where the last ends."""
    if not array.null_count and str(array.type).startswith(("list<", "large_list<")):
        return _from_zero(integers(array.offsets))
    return offsets(integers(array.value_lengths()) * _is_present(array))


def _from_zero(starts: NDArray[Any]) -> NDArray[np.int64]:
    shifted: NDArray[np.int64] = np.subtract(starts, starts[0], dtype=np.int64)
    return shifted


def _is_present(array: Any) -> NDArray[np.bool_]:
    if not array.null_count:
        return np.ones(len(array), bool)
    bits = np.frombuffer(array.buffers()[0], np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(bits, count=skipped + len(array), bitorder="little")[skipped:].view(bool)


def _decoded(array: Any) -> Any:
    return array.dictionary_decode() if hasattr(array, "dictionary") else array


def _with_offsets(array: Any) -> Any:
    if hasattr(array, "dictionary"):
        return _with_offsets(array.dictionary).take(array.indices)
    return array.cast("large_binary") if str(array.type).endswith(("view", "null")) else array
