"""Keys, their vectors and their attributes: looking them up and changing them."""

import functools
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._checks import whole_number
from fastsem._native.records import split_lines
from fastsem.storage.packing import join_lines
from fastsem.storage.saveload import SaveLoad
from fastsem.vectors.growth import grown
from fastsem.vectors.norms import lengths, unit

Key = Any
Self = TypeVar("Self", bound="VectorTable")
Vector = NDArray[np.floating]

_INTEGERS = (int, np.integer)
_SCANS = 3  # look-ups answered from the saved lines, before it is worth building the dict
_MANY_KEYS = 100
_GENSIM_3_NAMES = {
    "vocab": "key_to_index and get_vecattr",
    "index2word": "index_to_key",
    "index2entity": "index_to_key",
    "vectors_norm": "get_normed_vectors()",
}


def _gone(name: str) -> property:
    def refuse(*_: object) -> None:
        raise AttributeError(f"{name} is gone since gensim 4.0: use {_GENSIM_3_NAMES[name]}")

    return property(refuse, refuse)


def listed(keys: Iterable[Key]) -> list[Key]:
    """Refuses a string, whose letters would be taken for keys."""
    if isinstance(keys, (str, bytes)):
        raise TypeError(f"expected a list of keys, not the string {keys!r:.80}: split it first")
    return list(keys)


def first_vectors(count: int, known: Vector, seed: int | None) -> Vector:
    """`count` rows: the known ones, then those that gensim would draw for this seed."""
    vectors = np.random.default_rng(seed).random((count, known.shape[1]), np.float32)
    vectors *= 2
    vectors -= 1
    vectors /= known.shape[1]
    vectors = vectors.astype(known.dtype, copy=False)
    vectors[: len(known)] = known[:count]
    return vectors


class VectorTable(SaveLoad):
    vectors_lockf: NDArray[np.floating]
    vocab, index2word, index2entity, vectors_norm = map(_gone, _GENSIM_3_NAMES)
    # Where each row was before any sorting or removing, until a model has moved its own rows too.
    _former_rows: NDArray[np.intp] | None = None
    #: Whether the keys are numbers that a file gave as strings, so that 5 must not mean row 5.
    _numbers_as_text = False
    #: Keys that only fill the gaps among Doc2Vec's integer tags. They are nobody's neighbours.
    _vacant: frozenset[Key] = frozenset()
    _key_lines = b""
    _scans = 0
    _unsaved: ClassVar[tuple[str, ...]] = ("_scans", "_key_lines")

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        """`count` rows are set aside for `add_vector`. As in gensim, `mapfile_path` is idle."""
        self.vector_size = whole_number("vector_size", vector_size, least=0)
        self.index_to_key = [None] * count
        self.key_to_index = {}
        self.next_index = 0
        self.vectors: Vector = np.zeros((count, self.vector_size), dtype)
        self.norms: Vector | None = None
        self.expandos: dict[str, NDArray[Any]] = {}
        self.mapfile_path = mapfile_path

    @classmethod
    def _of(cls: type[Self], keys: Iterable[Key], vectors: Vector, counts: ArrayLike) -> Self:
        """A table on this very matrix."""
        table = cls(vectors.shape[1], dtype=vectors.dtype)
        table.index_to_key, table.vectors = list(keys), vectors
        table.key_to_index = table._numbered_keys()
        table.expandos["count"] = np.array(counts, np.int64)
        return table

    @functools.cached_property
    def index_to_key(self) -> list[Key]:
        """Many strings are saved as lines of text, and split on first use."""
        return split_lines(np.frombuffer(self._key_lines, np.uint8)[1:-1])

    @functools.cached_property
    def key_to_index(self) -> dict[Key, int]:
        """Left out of saved files. A mapped one builds it on first use."""
        return self._numbered_keys()

    def _numbered_keys(self) -> dict[Key, int]:
        return dict(zip(self.index_to_key, range(len(self.index_to_key)), strict=True))

    def __getstate__(self) -> dict[str, Any]:
        keys = self.index_to_key
        state = {**super().__getstate__(), "norms": None}
        if state.get("key_to_index") == self._numbered_keys():
            del state["key_to_index"]
        if len(keys) >= _MANY_KEYS and (lines := join_lines(keys)) is not None:
            del state["index_to_key"]
            state["_key_lines"] = b"\n" + lines + b"\n"
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """As in gensim, `vars` then has the keys; but a mapped file must open at once."""
        vars(self).update(state)
        is_mapped = any(isinstance(value, np.memmap) for value in state.values())
        if not is_mapped and self.index_to_key is not None:
            vars(self).pop("_key_lines", None)
            self.key_to_index  # noqa: B018

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Vector:
        """One key's vector, read-only; or a copy of several keys' vectors, as rows."""
        if type(key_or_keys) is str or self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        if type(self).get_vector is VectorTable.get_vector and type(self.vectors) is np.ndarray:
            return self.vectors[[self.get_index(key) for key in key_or_keys]]
        return np.vstack([self.get_vector(key) for key in key_or_keys] or [self.vectors[:0]])

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        if self._is_one_key(keys):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        self.add_vectors(keys, weights, replace=True)

    def __delitem__(self, keys: Any) -> None:
        self.remove_keys([keys] if self._is_one_key(keys) else keys)

    def _is_one_key(self, item: Any) -> bool:
        if isinstance(item, (str, bytes)) or not isinstance(item, Iterable):
            return True
        try:
            return isinstance(item, Hashable) and item in self.key_to_index
        except TypeError:  # a tuple of arrays
            return False

    def has_index_for(self, key: Key) -> bool:
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        """A key's row. A row number stands for itself, except among integer keys."""
        if self._key_lines and self._scans < _SCANS and (row := self._scan(key)) >= 0:
            return row
        row = self.key_to_index.get(key, -1)
        if row >= 0:
            return row
        if isinstance(key, _INTEGERS) and 0 <= key < len(self):
            owner = self.index_to_key[key]
            are_numbers = self._numbers_as_text or isinstance(owner, _INTEGERS)
            if not are_numbers or owner in (key, str(key)):
                return int(key)
        if default is None:
            is_text = isinstance(key, _INTEGERS) and str(key) in self.key_to_index
            advice = f' as a number; use the string "{key}"' if is_text else ""
            raise KeyError(f"Key '{key}' not present{advice}")
        return default

    def _scan(self, key: Key) -> int:
        """A key's row, from the saved lines, if nothing has needed them split yet."""
        self._scans += 1
        if vars(self).keys() & {"index_to_key", "key_to_index"} or not (line := join_lines([key])):
            return -1
        at = self._key_lines.find(b"\n" + line + b"\n")
        return self._key_lines.count(b"\n", 0, at) if at >= 0 else -1

    def get_vector(self, key: Key, norm: bool = False) -> Vector:
        """A key's vector, read-only; of length 1 if `norm`."""
        vector: Vector = self.vectors[self.get_index(key)]
        vector = unit(vector) if norm else vector
        vector.setflags(False)  # type: ignore[call-arg]  # `write=` would take twice as long
        return vector

    def get_normed_vectors(self) -> Vector:
        return unit(self.vectors)

    def fill_norms(self, force: bool = False) -> None:
        """Set `norms` to the vectors' lengths; always afresh, as any may have changed."""
        self.norms = lengths(self.vectors)

    def unit_normalize_all(self) -> None:
        self.vectors = unit(self.vectors).astype(self.vectors.dtype, copy=False)
        self.fill_norms()

    def get_vecattr(self, key: Key, attr: str) -> Any:
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        row = self.get_index(key)
        self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][row] = val

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[Any] | None = None
    ) -> None:
        """Give the attributes, by default all, an entry for each key, wide enough for `types`."""
        names = list(self.expandos if attrs is None else attrs)
        kinds = [self.expandos[name].dtype for name in names] if types is None else types
        for name, kind in zip(names, kinds, strict=True):
            dtype = np.dtype(kind) if np.dtype(kind).kind in "biuf" else np.dtype(object)
            values = self.expandos.get(name, np.zeros(0, dtype))
            if not (kind is int and values.dtype.kind in "iu"):
                dtype = np.promote_types(values.dtype, dtype)
                values = values if values.dtype.kind == dtype.kind else values.astype(dtype)
            values = self._writable(values)
            self.expandos[name] = values if len(values) == len(self) else values[: len(self)]

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add a key, in a row set aside for it if there is one, and return its row."""
        self.add_vectors([key], np.reshape(vector, (1, -1)))
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys with their vectors and attributes. Known keys change only if `replace`."""
        if self._is_one_key(keys):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys, weights = list(keys), np.asarray(weights, self.vectors.dtype)
        columns = {name: np.asarray(values) for name, values in (extras or {}).items()}
        if keys and weights.shape != (len(keys), self.vector_size):
            raise ValueError(
                f"expected {len(keys)} vectors of size {self.vector_size}, not {weights.shape}"
            )
        if any(len(values) != len(keys) for values in columns.values()):
            raise ValueError("each of the extras needs a value for every key")

        rows: list[int] = []
        positions: Any = slice(None)
        distinct = set(keys)
        if len(distinct) < len(keys) or not self.key_to_index.keys().isdisjoint(distinct):
            sources: dict[Key, int] = {}
            for position, key in enumerate(keys):
                if replace or not (key in sources or key in self.key_to_index):
                    sources[key] = position
            known = [key for key in sources if key in self.key_to_index]
            keys = [key for key in sources if key not in self.key_to_index]
            rows = [self.key_to_index[key] for key in known]
            positions = [sources[key] for key in known + keys]
        if not (rows or keys):
            return
        self._occupy(self.index_to_key[row] for row in rows)
        rows += self._add_keys(keys)
        self.vectors[rows] = weights[positions]
        self.allocate_vecattrs(columns, [values.dtype for values in columns.values()])
        for name, values in columns.items():
            self.expandos[name][rows] = values[positions]

    def _occupy(self, keys: Iterable[Key]) -> None:
        if self._vacant:
            self._vacant = self._vacant.difference(keys)

    def _is_vacant(self, key: Key) -> bool:
        """Whether it stands for a gap among tags, or for a row that is set aside."""
        return None not in self.key_to_index if key is None else key in self._vacant

    def _add_keys(self, keys: Sequence[Key]) -> list[int]:
        """Their rows: first any that were set aside, then new ones."""
        rows: list[int] = []
        for row, key in zip(range(self.next_index, len(self)), keys, strict=False):
            if self.index_to_key[row] is not None:
                break
            self.index_to_key[row], self.next_index = key, row + 1
            rows.append(row)
        size = len(self)
        self.index_to_key.extend(keys[len(rows) :])
        rows += range(size, len(self))
        self.key_to_index.update(zip(keys, rows, strict=True))
        self._fit_rows()
        return rows

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Give random vectors to the keys that have none: those that gensim would give them."""
        self._extend_locks()
        self.vectors = first_vectors(len(self), self.vectors, seed)
        self._fit_rows()

    def _fit_rows(self) -> None:
        """Make every array writable, with a row for each key."""
        self._extend_locks()
        self.vectors, self.norms = self._writable(self.vectors), None
        self.allocate_vecattrs()

    def _writable(self, array: NDArray[Any]) -> NDArray[Any]:
        fits = len(array) >= len(self) and array.flags.writeable
        return array if fits else grown(array, max(len(self), len(array)))

    def _has_lock_per_row(self) -> bool:
        return len(getattr(self, "vectors_lockf", ())) == len(self.vectors) > 1

    def _extend_locks(self) -> None:
        if hasattr(self, "vectors_lockf"):
            self.vectors_lockf = self._longer_locks(self.vectors_lockf, self.vectors)

    def _longer_locks(self, locks: Any, rows: NDArray[Any]) -> Any:
        """Locks repeat along the rows, so new keys would otherwise inherit the first keys'."""
        if 1 < len(locks) == len(rows) < len(self):
            locks = grown(np.asarray(locks), len(self))
            locks[len(rows) :] = 1
        return locks

    def _take_keys(self, other: "VectorTable") -> None:
        self.index_to_key, self.key_to_index = list(other.index_to_key), dict(other.key_to_index)
        self.expandos = {name: values.copy() for name, values in other.expandos.items()}
        if self._vacant or other._vacant:
            self._vacant = other._vacant

    def remove_keys(self, keys: Iterable[Key]) -> None:
        """Remove keys, with their vectors and attributes. The rest keep their order."""
        rows = [self.get_index(key) for key in listed(keys)]
        self._occupy(self.index_to_key[row] for row in rows)
        self._keep_rows(np.delete(np.arange(len(self)), rows))

    def sort_by_descending_frequency(self) -> None:
        if len(self):
            self._keep_rows(np.argsort(self.expandos["count"], kind="stable")[::-1])

    def _keep_rows(self, rows: NDArray[np.intp]) -> None:
        former = np.full(len(self), np.iinfo(np.intp).max)
        known = np.arange(len(self)) if self._former_rows is None else self._former_rows
        former[: len(known)] = known
        if self._has_lock_per_row():
            self.vectors_lockf = np.asarray(self.vectors_lockf)[rows]
        self.vectors, self.norms, self._former_rows = self.vectors[rows], None, former[rows]
        self.expandos = {name: values[rows] for name, values in self.expandos.items()}
        self.index_to_key = [self.index_to_key[row] for row in rows.tolist()]
        self.key_to_index = self._numbered_keys()
        self.key_to_index.pop(None, None)
        self.next_index = self.index_to_key.index(None) if None in self.index_to_key else 0
