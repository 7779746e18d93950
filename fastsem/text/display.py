"""Users' text, made safe to show on one line."""

import reprlib
import unicodedata
from collections.abc import Callable
from numbers import Number
from typing import Any

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxlist, _BRIEF.maxstring, _BRIEF.maxother = 2, 3, 100, 200


def repr_showing(*names: str, **computed: Callable[[Any], Any]) -> Callable[[Any], str]:
    """A `__repr__` in gensim's form, `Class<name=value, ...>`, with long values cut short.

    It shows the `computed` values, then those of the attributes in `names` that the object has.
    """

    def __repr__(self: Any) -> str:
        values = {name: compute(self) for name, compute in computed.items()}
        values |= {name: getattr(self, name) for name in names if hasattr(self, name)}
        shown = (f"{k}={v if isinstance(v, Number) else _BRIEF.repr(v)}" for k, v in values.items())
        return f"{type(self).__name__}<{', '.join(shown)}>"

    return __repr__


def printable(thing: object, longest: int | None = None) -> str:
    """Control characters become escapes, so that they cannot act on a terminal or a file."""
    text = str(thing)
    if longest and len(text) > longest:
        text = text[: longest - 1] + "…"
    if text.isprintable():
        return text
    return "".join(
        repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in text
    )


def width(text: str) -> int:
    """The columns that it takes on a terminal."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)
