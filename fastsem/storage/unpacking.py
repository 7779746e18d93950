"""The reverse of packing."""

import collections
import functools
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.io.records import split_lines
from fastsem.storage.names import VALUES, Resolver
from fastsem.storage.packing import COLLECTIONS, MAPPINGS
from fastsem.storage.state import set_state


class Unpacker:
    def __init__(self, arrays: dict[str, NDArray[Any]], resolver: Resolver) -> None:
        self._arrays, self._resolver = arrays, resolver
        self._shared: dict[int | None, Any] = {}

    def unpack(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        return self._keep(node, self._build(node))

    def _keep(self, node: dict[str, Any], value: Any) -> Any:
        """Containers are kept before they are filled, since they may hold themselves."""
        self._shared[node.get("id")] = value
        return value

    def _build(self, node: dict[str, Any]) -> Any:
        match node["type"]:
            case "same":
                return self._shared[node["as"]]
            case "list":
                items = self._keep(node, [])
                items += self._items(node)
                return items
            case kind if kind in COLLECTIONS:
                return COLLECTIONS[kind](self._items(node))
            case kind if kind in MAPPINGS:
                return self._fill(node, MAPPINGS[kind]())
            case "defaultdict":
                return self._fill(node, collections.defaultdict(self.unpack(node["factory"])))
            case "text":
                return self._arrays[node["data"]].tobytes().decode(errors="surrogatepass")
            case "bytes":
                return self._arrays[node["data"]].tobytes()
            case "array":
                return self._arrays[node["data"]]
            case "ragged":
                data, ends = np.asarray(self.unpack(node["data"])), self._arrays[node["ends"]]
                pieces = (data[start:end] for start, end in pairwise([0, *ends.tolist()]))
                return np.fromiter(pieces, object, len(ends))
            case "objects":
                array = np.fromiter(self._items(node), object).reshape(node["shape"])
                return array.astype(str) if node["text"] else array
            case "scalar":
                return np.array(self.unpack(node["value"]), node["dtype"])[()]
            case "value":
                return VALUES[node["class"]](*self.unpack(node["args"]))
            case "dtype":
                return np.dtype(node["dtype"]).type if node["class"] else np.dtype(node["dtype"])
            case "random":
                return random_state(self.unpack(node["state"]))
            case "sparse":
                return self._sparse(node)
            case "partial":
                function, args, keywords = self.unpack(node["parts"])
                return functools.partial(function, *args, **keywords)
            case "name":
                return self._resolver.resolve(node["name"])
            case "object" if node["class"] == "numpy.ufunc":  # as version 1 has them
                return self._resolver.resolve(f"numpy.{self.unpack(node['state'])['__qualname__']}")
            case "object":
                thing = self._keep(node, self._resolver.instance(node["class"]))
                set_state(thing, self.unpack(node["state"]))
                return thing
        raise ValueError(f"unknown type {node['type']!r}")

    def _sparse(self, node: dict[str, Any]) -> Any:
        parts = [self.unpack(node[name]) for name in ("data", "indices", "indptr")]
        return sparse_matrix(node["class"], "csr", parts, node["shape"])

    def _items(self, node: dict[str, Any]) -> Any:
        if "lines" in node:
            return split_lines(self._arrays[node["lines"]])
        if "scalars" in node:
            return list(self._arrays[node["scalars"]].ravel())
        if "numbers" in node:
            return self._arrays[node["numbers"]].ravel().tolist()
        return [self.unpack(item) for item in node["items"]]

    def _fill(self, node: dict[str, Any], mapping: Any) -> Any:
        self._keep(node, mapping)
        entries: Iterable[tuple[Any, Any]]
        if "fields" in node:
            entries = [(key, self.unpack(value)) for key, value in node["fields"].items()]
        else:
            entries = zip(self._items(node["keys"]), self._items(node["values"]), strict=True)
        # A Counter would count the pairs themselves.
        mapping.update(entries if type(mapping) is dict else dict(entries))
        return mapping


def sparse_matrix(kind: str, stored_as: str, parts: list[Any], shape: Any) -> Any:
    """One of SciPy's classes, from the data, indices and offsets of its "csr" or "csc" form."""
    from scipy import sparse

    layout, flavour = kind.split("_")
    stored = getattr(sparse, f"{stored_as}_{'array' if flavour == 'array' else 'matrix'}")
    matrix = stored(tuple(parts), tuple(shape))
    matrix.check_format(full_check=True)  # SciPy's loops trust the indices
    return matrix.asformat(layout)


def random_state(state: Any) -> np.random.RandomState:
    random = np.random.RandomState(0)
    random.set_state(state)
    if not 0 <= random.get_state()[2] <= 624:  # type: ignore[index]
        raise ValueError("the random generator's position is outside its state")  # NumPy reads it
    return random
