"""Reads a pickle without running any of it. Each class or function that it names becomes an empty
stand-in, which only notes what was done to it."""

import io
import pickle
from typing import Any

# What other versions of Python and NumPy call them.
_SPELLINGS = {
    "__builtin__.long": "builtins.int",
    "__builtin__.unicode": "builtins.str",
    "__builtin__.xrange": "builtins.range",
    "__builtin__.": "builtins.",
    "numpy._core.": "numpy.core.",
    "numpy.core._multiarray_umath.": "numpy.",
    "pathlib._local.": "pathlib.",
}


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
        if module.startswith("joblib."):  # its arrays lie in the midst of the pickle
            raise ValueError("joblib wrote it: if you trust the file, open it with joblib.load")
        name = f"{module}.{name}"
        for spelling, usual in _SPELLINGS.items():
            name = usual + name[len(spelling) :] if name.startswith(spelling) else name
        # A fresh class, because a pickle can set attributes on whatever it is handed.
        return type("Record", (Record,), {"name": name})


def read_pickle(data: bytes) -> Any:
    # latin1 carries the bytes of Python 2's strings, and so its arrays, unchanged.
    return _Unpickler(io.BytesIO(data), encoding="latin1").load()
