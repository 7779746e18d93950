"""Python values to JSON and flat arrays. Anything but a JSON scalar becomes {"type": ..., ...}."""

import collections
import contextlib
import functools
import pathlib
import re
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.watched import WatchedDict
from fastsem.formats.container import CHECKSUM, can_hold
from fastsem.storage.names import VALUES, stored_name
from fastsem.storage.state import get_state, state_without

COLLECTIONS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
MAPPINGS = {kind.__name__: kind for kind in (dict, collections.Counter, collections.OrderedDict)}
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON would read two as one character
_LONG = 16  # items, from which a list is worth storing as an array


def join_lines(items: list[Any]) -> bytes | None:
    """UTF-8 between line feeds, if the items are all strings without any."""
    if set(map(type, items)) == {str} and (text := "\n".join(items)).count("\n") == len(items) - 1:
        return text.encode("utf-8", "surrogatepass")
    return None


def _is_plain_text(value: Any) -> bool:
    return type(value) is str and (value.isascii() or not _SURROGATE.search(value))


def _is_simple(dtype: np.dtype[Any]) -> bool:
    """Whether its code tells all about it, and a Python value all about one of its scalars."""
    return can_hold(dtype) or dtype.kind in "mMOSU"


def _is_plain_object(value: Any) -> bool:
    """Whether a blank object and some state make it again."""
    kind: Any = type(value)
    if kind.__new__ is not object.__new__:
        return False
    try:
        object.__new__(kind)
    except TypeError:  # a class of an extension that only its own code can instantiate
        return False
    return hasattr(value, "__dict__") or hasattr(value, "__setstate__")


class Packer:
    def __init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}
        self._seen: dict[int, tuple[object, dict[str, Any]]] = {}
        self._shared = 0
        self._named: dict[str, object] = {}

    def pack(self, value: Any, path: str, ignore: Collection[str] = ()) -> Any:
        """`path` names the value's arrays, and the value itself in errors."""
        if value is None or type(value) in (bool, int, float) or _is_plain_text(value):
            return value
        if id(value) in self._seen:
            _, node = self._seen[id(value)]
            if "id" not in node:
                node["id"] = self._shared = self._shared + 1
            return {"type": "same", "as": node["id"]}
        node = {}
        if not isinstance(value, (tuple, frozenset, np.generic)):
            self._seen[id(value)] = value, node  # holding the value keeps its id from being reused
        node.update(self._describe(value, path, ignore))
        return node

    def _describe(self, value: Any, path: str, ignore: Collection[str]) -> dict[str, Any]:
        kind: Any = type(value)
        if kind in COLLECTIONS.values():
            return {"type": kind.__name__, **self._items(list(value), path)}
        if kind in MAPPINGS.values():
            return {"type": kind.__name__, **self._entries(value, path)}
        if kind is WatchedDict:
            return {"type": "dict", **self._entries(value, path)}
        if kind is collections.defaultdict:
            factory = self.pack(value.default_factory, path)
            return {"type": "defaultdict", "factory": factory, **self._entries(value, path)}
        if kind is str:
            return {"type": "text", "data": self._bytes(value.encode(errors="surrogatepass"), path)}
        if kind is bytes:
            return {"type": "bytes", "data": self._bytes(value, path)}
        if kind in (np.ndarray, np.memmap):
            return self._array(value, path)
        if isinstance(value, np.generic) and _is_simple(value.dtype):
            item = value.astype(np.int64) if value.dtype.kind in "mM" else value
            return {
                "type": "scalar",
                "dtype": value.dtype.str,
                "value": self.pack(item.item(), path),
            }
        is_dtype = isinstance(value, np.dtype) or (kind is type and value in np.sctypeDict.values())
        if is_dtype and _is_simple(np.dtype(value)):
            return {"type": "dtype", "dtype": np.dtype(value).str, "class": kind is type}
        if kind is np.random.RandomState:
            return {"type": "random", "state": self.pack(value.get_state(), path)}
        if kind.__module__.startswith("scipy.sparse") and hasattr(value, "tocsr"):
            rows = value.tocsr()
            parts = {"indptr": rows.indptr, "indices": rows.indices, "data": rows.data}
            stored = {name: self._array(part, f"{path}.{name}") for name, part in parts.items()}
            return {"type": "sparse", "class": kind.__name__, "shape": rows.shape, **stored}
        if kind is functools.partial:
            call = value.func, value.args, value.keywords
            return {"type": "partial", "parts": self.pack(call, path)}
        if isinstance(value, pathlib.Path):
            return {"type": "value", "class": "pathlib.Path", "args": self.pack([str(value)], path)}
        if kind in VALUES.values():
            args = self.pack(value.__reduce_ex__(4)[1], path)
            return {"type": "value", "class": self._name(kind), "args": args}
        if callable(value) and (name := self._name(value)):
            return {"type": "name", "name": name}
        if _is_plain_object(value) and (name := self._name(kind)):
            state = state_without(value, ignore) if ignore else get_state(value)
            return {"type": "object", "class": name, "state": self.pack(state, path)}
        raise TypeError(
            f"cannot save {path.lstrip('.')}, {value!r:.80}: use data, or a named function or "
            "plain class, or leave the attribute out with ignore="
        )

    def _name(self, thing: Any) -> str | None:
        """Two closures of one function share a name, and so would load as one."""
        name = stored_name(thing)
        is_alone = name and (
            isinstance(thing, type) or self._named.setdefault(name, thing) is thing
        )
        return name if is_alone else None

    def _items(self, items: list[Any], path: str) -> dict[str, Any]:
        kinds = set(map(type, items)) if len(items) >= _LONG else set()
        if kinds == {str} and (lines := join_lines(items)) is not None:
            return {"lines": self._bytes(lines, path)}
        if len(kinds) == 1 and isinstance(items[0], np.number) and can_hold(items[0].dtype):
            return {"scalars": self._store(np.array(items), path)}
        if kinds in ({float}, {int}):
            with contextlib.suppress(OverflowError):
                numbers = np.fromiter(items, np.int64 if int in kinds else float, len(items))
                return {"numbers": self._store(numbers, path)}
        return {"items": [self.pack(item, f"{path}.{i}") for i, item in enumerate(items)]}

    def _entries(self, mapping: dict[Any, Any], path: str) -> dict[str, Any]:
        # `saved_attributes` reads the model's own from the header, however many they are.
        if (len(mapping) <= 100 or not path) and all(map(_is_plain_text, mapping)):
            return {"fields": {key: self.pack(mapping[key], f"{path}.{key}") for key in mapping}}
        return {
            "keys": self._items(list(mapping), f"{path}.keys"),
            "values": self._items(list(mapping.values()), f"{path}.values"),
        }

    def _array(self, array: NDArray[Any], path: str) -> dict[str, Any]:
        if can_hold(array.dtype):
            return {"type": "array", "data": self._store(array, path)}
        if array.dtype.kind not in "OU":
            raise TypeError(f"cannot save {path.lstrip('.')}, an array of {array.dtype}")
        items = array.ravel().tolist()
        forms = {(item.dtype, item.ndim) if type(item) is np.ndarray else None for item in items}
        if array.ndim == len(forms) == 1 and None not in forms and items[0].ndim == 1:
            ends = self._store(np.cumsum(list(map(len, items)), dtype=np.int64), f"{path}.ends")
            return {"type": "ragged", "ends": ends, "data": self.pack(np.concatenate(items), path)}
        node = {"type": "objects", "shape": array.shape, "text": array.dtype.kind == "U"}
        return node | self._items(items, path)

    def _bytes(self, data: bytes, path: str) -> str:
        return self._store(np.frombuffer(data, np.uint8), path)

    def _store(self, array: NDArray[Any], path: str) -> str:
        name = path.lstrip(".")
        while name in self.arrays or name in ("__metadata__", CHECKSUM):
            name += "+"
        self.arrays[name] = array
        return name
