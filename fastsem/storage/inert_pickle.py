"""Reads a pickle without running any of it. Each class or function that it names becomes an empty
stand-in, which only notes what was done to it."""

import io
import pickle
from typing import Any


class Record:
    """Its class stands for something called `name`, and it for the result of calling that."""

    name: str
    args: tuple[Any, ...]
    state: Any
    entries: list[tuple[Any, Any]]

    def __new__(cls, *args: Any) -> "Record":
        record = super().__new__(cls)
        record.args, record.state, record.entries = args, None, []
        return record

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        self.entries.append((key, value))


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        module = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        # A fresh class, because a pickle can set attributes on whatever it is handed.
        return type("Record", (Record,), {"name": f"{module}.{name}"})


def read_pickle(data: bytes) -> Any:
    # latin1 carries the bytes of Python 2's strings, and so its arrays, unchanged.
    return _Unpickler(io.BytesIO(data), encoding="latin1").load()
