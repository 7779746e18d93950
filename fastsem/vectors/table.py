"""The keys of a KeyedVectors, and what the layers below it may ask of one."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsem.storage.packing import join_lines

Key = Any
Vector = NDArray[np.floating]


class VectorTable(Protocol):
    """A KeyedVectors. Look-ups go through its methods, so that a subclass's overrides count."""

    vector_size: int
    vectors: Vector
    expandos: dict[str, NDArray[Any]]
    _vacant: frozenset[Key]

    @property
    def index_to_key(self) -> list[Key]: ...
    @property
    def key_to_index(self) -> dict[Key, int]: ...
    def __len__(self) -> int: ...
    def __contains__(self, key: Key) -> bool: ...
    def __getitem__(self, key_or_keys: Any) -> Vector: ...
    def has_index_for(self, key: Key) -> bool: ...
    def get_index(self, key: Key, default: int | None = None) -> int: ...
    def get_vector(self, key: Key, norm: bool = False) -> Vector: ...
    def _is_one_key(self, item: Any) -> bool: ...


def listed(keys: Iterable[Key]) -> list[Key]:
    """The keys as a list. Refuses a string, whose letters would be taken for keys."""
    if isinstance(keys, (str, bytes)):
        raise TypeError(f"expected a list of keys, not the string {keys!r:.80}: split it first")
    return list(keys)


def is_placeholder(table: VectorTable, key: Key) -> bool:
    """Whether a key only fills a gap among Doc2Vec's tags, or a preallocated row."""
    return None not in table.key_to_index if key is None else key in table._vacant


def first_rows(keys: Sequence[Key]) -> dict[Key, int]:
    """Where each key first occurs."""
    return dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))


def find_line(lines: bytes, key: Key) -> int:
    """A key's row among `lines`, which start and end with a newline; or -1."""
    at = lines.find(b"\n" + line + b"\n") if (line := join_lines([key])) else -1
    return lines.count(b"\n", 0, at) if at >= 0 else -1


def split_known(
    keys: list[Key], key_to_index: Mapping[Key, int], replace: bool
) -> tuple[list[int], list[Key], Any]:
    """The rows to overwrite, the keys to add, and where in `keys` the two come from, in turn.

    Of a repeated key the first counts, or the last if `replace`.
    """
    if len(distinct := set(keys)) == len(keys) and key_to_index.keys().isdisjoint(distinct):
        return [], keys, slice(None)
    sources: dict[Key, int] = {}
    for position, key in enumerate(keys):
        if replace or not (key in sources or key in key_to_index):
            sources[key] = position
    known = [key for key in sources if key in key_to_index]
    new = [key for key in sources if key not in key_to_index]
    return [key_to_index[key] for key in known], new, [sources[key] for key in known + new]
