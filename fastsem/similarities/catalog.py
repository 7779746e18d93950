"""Which document is where in an index: their ids, and the fields that are kept with them."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import is_missing

Id = str | int
Fields = Mapping[str, Iterable[Any]]


class Catalog:
    """Documents keep their positions, in the order of adding, until it is `compacted`.

    Attributes:
        ids: By position. It is a rising array if the index numbers its documents, or else a list.
        next_id: The number for the next document, or None if the user names them.
    """

    def __init__(self, ids: Any, next_id: int | None, fields: dict[str, list[Any]]) -> None:
        self.ids, self.next_id, self.fields = ids, next_id, fields
        self.is_live, self.removed = np.ones(len(ids), bool), 0
        self._positions: dict[Id, int] | None = None

    def __len__(self) -> int:
        return len(self.ids) - self.removed

    def position(self, id: Id) -> int | None:
        if self.next_id is None:
            return self._named().get(id)
        if not isinstance(id, numbers.Integral) or not 0 <= int(id) < self.next_id:
            return None
        at = int(self.ids.searchsorted(id))
        return at if at < len(self.ids) and self.ids[at] == id and self.is_live[at] else None

    def positions(self, ids: Iterable[Id]) -> NDArray[np.int32]:
        """In order and without repeats. An id that is not in the index is a KeyError."""
        ids = listed("ids", ids)
        if self.next_id is None:
            found = np.fromiter(map(self._named().get, ids, repeat(-1)), np.int64, len(ids))
        elif len(self.ids) and (wanted := np.array(ids)).dtype.kind == "i" and wanted.ndim == 1:
            found = self.ids.searchsorted(wanted).clip(max=len(self.ids) - 1)
            found[(self.ids[found] != wanted) | ~self.is_live[found]] = -1
        else:
            found = np.array([-1 if at is None else at for at in map(self.position, ids)], np.int64)
        if len(missing := np.flatnonzero(found < 0)):
            raise KeyError(f"no document has the id {ids[missing[0]]!r}")
        found.sort()
        return found[np.diff(found, prepend=-1) > 0].astype(np.int32)

    def new_ids(self, ids: Iterable[Id] | None) -> list[Id] | None:
        """Ids for documents that are to be added, checked. Some may be in use."""
        if ids is None:
            if self.next_id is None:
                raise ValueError("this index's documents have ids, so new ones need them too")
            return None
        if self.next_id:
            raise ValueError("this index numbers its documents itself: build it with ids instead")
        ids = listed("ids", ids)
        if not {str, int} >= set(map(type, ids)):
            ids = list(map(_as_id, ids))
        if len(set(ids)) < len(ids):
            last = {id: at for at, id in enumerate(ids)}
            twice = next(id for at, id in enumerate(ids) if last[id] != at)
            raise ValueError(f"the id {twice!r} is given to more than one document")
        return ids

    def append(
        self,
        count: int,
        ids: list[Id] | None,
        fields: dict[str, list[Any]],
        replaced: NDArray[np.int32],
    ) -> Sequence[Id]:
        """Add documents, and return their ids. A field that either side lacks is None there."""
        size = len(self.ids)
        self.remove(replaced)
        first = self.next_id or 0
        if ids is None:
            self.next_id = first + count
            self.ids = np.concatenate([self.ids, np.arange(first, first + count, dtype=np.int64)])
        else:
            self.ids, self.next_id = self.ids if size else [], None
            self._named().update(zip(ids, range(size, size + count), strict=True))
            self.ids += ids
        self.is_live = np.concatenate([self.is_live, np.ones(count, bool)])
        for name in fields | self.fields:
            if name not in self.fields:
                self.fields[name] = [None] * size
            self.fields[name] += fields.get(name, [None] * count)
        return range(first, first + count) if ids is None else ids

    def remove(self, positions: NDArray[np.int32]) -> None:
        for at in positions.tolist() if self.next_id is None else ():
            del self._named()[self.ids[at]]
        self.is_live[positions] = False
        self.removed += len(positions)

    def compacted(self) -> "Catalog":
        """One without the removed documents."""
        if not self.removed:
            return self
        is_live = self.is_live.tolist()
        fields = {name: list(compress(column, is_live)) for name, column in self.fields.items()}
        ids = self.live_ids() if self.next_id is None else self.ids[self.is_live]
        return Catalog(ids, self.next_id, fields)

    def live_ids(self) -> list[Id]:
        ids = self.ids if self.next_id is None else self.ids.tolist()
        return list(compress(ids, self.is_live.tolist()))

    def _named(self) -> dict[Id, int]:
        """It is made late, since searching does not need it, and kept up from then on."""
        if self._positions is None:
            self._positions = dict(zip(self.ids, range(len(self.ids)), strict=True))
        return self._positions


def listed(name: str, values: Any) -> list[Any]:
    """Any iterable or column, as a list of Python's own values."""
    if isinstance(values, (str, bytes)) or not isinstance(values, Iterable):
        raise TypeError(f"{name} must be a list, such as [{values!r:.80}]")
    for method in "to_pylist", "tolist":
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def _as_id(id: Any) -> Id:
    if isinstance(id, str):
        return str(id)
    if isinstance(id, numbers.Integral) and not isinstance(id, bool):
        return int(id)
    if is_missing(id):
        raise ValueError(f"a document's id is missing: it is {id!r}")
    raise TypeError(f"an id must be a string or a whole number, not {id!r:.80}")
