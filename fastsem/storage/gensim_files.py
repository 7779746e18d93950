"""Pickles: of fastsem's models, or of gensim's, whose `save` may put large arrays beside them.

The pickle is read inertly, and only the things listed here are then built from it. Even NumPy's own
constructors stay unused: a pickle can talk them into treating bytes as pointers.
"""

import collections
import functools
import io
import re
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.container import MapMode
from fastsem.formats.files import companion_path, compression_of, plain_path, reading
from fastsem.storage.inert_pickle import Record, read_pickle
from fastsem.storage.names import VALUES, Resolver
from fastsem.storage.state import set_state
from fastsem.storage.unpacking import random_state, sparse_matrix

_PLAIN = {type(None), bool, int, float, str, bytes, bytearray}
_SIMPLE_DTYPE = re.compile(r"[biufUSO]\d+")
_SPARSE = re.compile(r"scipy\.sparse\.\w+\.((cs[rc])_(?:matrix|array))")
_SPARSE_PARTS = ("data", "indices", "indptr")


class Converter:
    def __init__(self, resolver: Resolver, path: str | None, mmap: MapMode | None) -> None:
        self._resolver, self._path, self._mmap = resolver, path, mmap
        self._done: dict[int, Any] = {}

    def convert(self, value: Any, prefix: str = "") -> Any:
        """`prefix` is the attribute path that the names of an object's side files start with."""
        if type(value) in _PLAIN:
            return value
        if id(value) not in self._done:
            self._done[id(value)] = self._build(value, prefix)
        return self._done[id(value)]

    def _build(self, value: Any, prefix: str) -> Any:
        if isinstance(value, type):
            return self._resolver.resolve(value.name)  # type: ignore[attr-defined]
        if isinstance(value, Record):
            return self._call(value, prefix)
        if isinstance(value, dict):
            return dict(zip(self._all(value), self._all(value.values()), strict=True))
        return type(value)(self._all(value))

    def _all(self, values: Any) -> Any:
        return values if set(map(type, values)) <= _PLAIN else map(self.convert, values)

    def _call(self, record: Record, prefix: str) -> Any:
        args = record.args
        match record.name:
            case "numpy.dtype":
                if not _SIMPLE_DTYPE.fullmatch(args[0]):
                    raise ValueError(f"it holds an array of the unsupported type {args[0]}")
                return np.dtype("O" if args[0][0] == "O" else args[0]).newbyteorder(record.state[1])
            case "numpy.core.multiarray._reconstruct":
                _, shape, dtype, fortran, data = record.state
                return self._array(data, dtype, shape, "F" if fortran else "C")
            case "numpy.core.numeric._frombuffer":
                return self._array(*args[:4])
            case "numpy.core.multiarray.scalar":
                if not self.convert(args[1]):  # an empty string
                    return self.convert(args[0]).type()
                return self._array(args[1], args[0], (), "C")[()]
            case "numpy.random._pickle.__randomstate_ctor" | "numpy.random.__RandomState_ctor":
                return random_state(self.convert(record.state))
            case "_codecs.encode":
                return args[0].encode("latin1")
            case "builtins.bytes" if not args:
                return b""
            case "builtins.set" | "builtins.frozenset":
                items = self.convert(args[0]) if args else ()
                return set(items) if record.name == "builtins.set" else frozenset(items)
            case "builtins.dict" | "collections.Counter":
                kind = dict if record.name == "builtins.dict" else collections.Counter
                return kind(self.convert(args[0]))
            case "builtins.getattr" if isinstance(args[0], type):  # a method, such as str.split
                return self._resolver.resolve(f"{args[0].name}.{args[1]}")  # type: ignore[attr-defined]
            case "numpy.core._ufunc_reconstruct":
                return self._resolver.resolve(f"{args[0]}.{args[1]}")
            case name if name in VALUES:
                return VALUES[name](*self._all(args))
            case "collections.defaultdict" | "collections.OrderedDict":
                entries = {self.convert(key): self.convert(value) for key, value in record.entries}
                if record.name == "collections.OrderedDict":
                    return collections.OrderedDict(entries)
                return collections.defaultdict(self.convert(args[0]) if args else None, entries)
            case "gensim.models.keyedvectors.Vocab" | "gensim.models.word2vec.Vocab":
                return types.SimpleNamespace(**self.convert(record.state))
            case "functools.partial":
                function, given, keywords, _ = self.convert(record.state)
                return functools.partial(function, *given, **keywords or {})
            case name if _SPARSE.fullmatch(name):
                return _sparse(record, [self.convert(record.state[p]) for p in _SPARSE_PARTS])
        return self._object(record, prefix)

    def _array(self, data: Any, dtype: Any, shape: Any, order: Any) -> NDArray[Any]:
        dtype, data = self.convert(dtype), self.convert(data)
        if dtype.hasobject:
            return np.fromiter(data, object).reshape(shape)
        data = data.encode("latin1") if isinstance(data, str) else data
        array = np.frombuffer(data, dtype).reshape(shape, order=order)
        return array.astype(dtype.newbyteorder("="))

    def _object(self, record: Record, prefix: str) -> Any:
        thing = self._done[id(record)] = self._resolver.instance(record.name)
        if record.args or record.entries:
            raise ValueError(f"making its {record.name} would run code: open it with pickle.load")
        if record.name.startswith("fastsem.") or not hasattr(thing, "_state_from_gensim"):
            state = self.convert(record.state)
        else:
            try:
                state = self._gensim_state(thing, record, prefix)
            except KeyError:  # a user's subclass may be of either library's model
                if record.name.startswith("gensim."):
                    raise
                state = self.convert(record.state)
        set_state(thing, state)
        return thing

    def _gensim_state(self, thing: Any, record: Record, prefix: str) -> Any:
        saved = dict(record.state)
        for name in thing._gensim_unused:
            saved.pop(name, None)
        arrays, ignored = saved.pop("__numpys", []), saved.pop("__ignoreds", [])
        matrices = saved.pop("__scipys", [])
        saved.pop("__recursive_saveloads", None)
        state = dict.fromkeys(ignored)
        state.update({name: self.convert(saved[name], f"{prefix}.{name}") for name in saved})
        state.update({name: self._side_array(f"{prefix}.{name}") for name in arrays})
        state.update({name: self._side_matrix(f"{prefix}.{name}") for name in matrices})
        for name in thing._gensim_companions:
            if state.get(name) is None:
                state[name] = self._companion(name)
        return type(thing)._state_from_gensim(state)

    def _companion(self, name: str) -> Any:
        """An attribute that gensim saves as a model of its own."""
        path = companion_path(self._beside(""), name)
        with reading(path) as file:
            return Converter(self._resolver, path, self._mmap).convert(read_pickle(file.read()))

    def _side_matrix(self, attribute: str) -> Any:
        """Its arrays are in files of their own, and the rest is a pickle under an array's name."""
        if self._compressed:
            parts = self._archived(f"{attribute}.sparse", *_SPARSE_PARTS)
        else:
            parts = [self._side_array(f"{attribute}.{part}") for part in _SPARSE_PARTS]
        with reading(self._beside(attribute) + (".npz" if self._compressed else ".npy")) as file:
            return _sparse(read_pickle(file.read()), parts)

    @property
    def _compressed(self) -> bool:
        return compression_of(self._path or "") in (".gz", ".bz2")

    def _beside(self, attribute: str) -> str:
        if not all(part.isidentifier() for part in attribute.split(".")[1:]):
            raise ValueError(f"{attribute!r} cannot name a side file")
        if self._path is None:
            raise ValueError("its arrays are in side files, so load it by its path")
        return self._path + attribute

    def _archived(self, attribute: str, *names: str) -> list[Any]:
        with reading(f"{self._beside(attribute)}.npz") as file:
            archive = np.load(io.BytesIO(file.read()), allow_pickle=False)
        return [archive[name] for name in names]

    def _side_array(self, attribute: str) -> Any:
        if self._compressed:
            return self._archived(attribute, "val")[0]
        name = f"{self._beside(attribute)}.npy"
        if path := plain_path(name):
            # Mapped first even to be copied: that checks the file's size before allocating.
            array = np.load(path, self._mmap or "r", allow_pickle=False)
            return array if self._mmap else np.load(path, allow_pickle=False)
        with reading(name) as file:
            return np.load(io.BytesIO(file.read()), allow_pickle=False)


def _sparse(record: Record, parts: list[Any]) -> Any:
    if not (kind := _SPARSE.fullmatch(record.name)):
        raise ValueError(f"it holds a {record.name} where a sparse matrix belongs")
    return sparse_matrix(kind[1], kind[2], parts, record.state["_shape"])
