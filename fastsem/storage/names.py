"""Classes and functions are stored by name. This decides which names a file may use."""

import datetime
import decimal
import math
import pathlib
import pkgutil
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from fastsem.storage.stored_names import PLACES, STORED_AS

Trusted = Iterable[Any] | str
Function = TypeVar("Function", bound=Callable[..., Any])

#: Under the patch, the module that gensim's classes say they are from.
PATCHED = "fastsem.patch.gensim"
#: Classes whose objects are made again from a few plain arguments.
VALUES: dict[str, Any] = {
    f"{kind.__module__}.{kind.__name__}": kind
    for kind in (
        *(range, slice, decimal.Decimal),
        *(datetime.date, datetime.time, datetime.datetime, datetime.timedelta, datetime.timezone),
    )
} | {f"pathlib.{system}Path": pathlib.Path for system in ("", "Posix", "Windows")}

_BUILT_IN: tuple[Any, ...] = (
    *(abs, hash, len, max, min, round, sorted, sum),
    *(bool, dict, float, frozenset, int, list, set, str, tuple),
    *(str.casefold, str.lower, str.split, str.strip, str.upper),
)
_HARMLESS: dict[str, Any] = (
    {f"builtins.{f.__qualname__}": f for f in _BUILT_IN}
    | {f"math.{name}": f for name, f in vars(math).items() if type(f) is type(abs)}
    | {f"numpy.{name}": f for name, f in vars(np).items() if isinstance(f, np.ufunc)}
    | {f"numpy.{kind.__name__}": kind for kind in (np.dtype(c).type for c in "?bhilqBHILQefd")}
)


class UntrustedError(ValueError):
    """A file names a class or function that the caller has not vouched for."""


def qualified_name(thing: Any) -> str:
    if isinstance(thing, np.ufunc):  # few of them know their module
        homes = (home for home in ("numpy", "scipy.special") if _is_at(thing, home, thing.__name__))
        return f"{next(homes, None)}.{thing.__name__}"
    module = getattr(thing, "__objclass__", thing).__module__
    name = f"{thing._own_module if module == PATCHED else module}.{thing.__qualname__}"
    return STORED_AS.get(name, name)


def stored_name(thing: Any) -> str | None:
    """The name that will stand for a function or class, unless it would bring back another."""
    if not hasattr(thing, "__name__" if isinstance(thing, np.ufunc) else "__qualname__"):
        return None
    name = qualified_name(thing)
    if name in _HARMLESS:
        return name if _HARMLESS[name] is thing else None  # a wrapper borrows its function's name
    if isinstance(thing, (type, types.FunctionType)) and thing.__module__ != "builtins":
        return None if thing.__name__ == "<lambda>" else name
    own = thing.__name__ if isinstance(thing, np.ufunc) else thing.__qualname__
    return name if _is_at(thing, name.removesuffix(f".{own}"), own) else None


def _is_at(thing: Any, module: str, name: str) -> bool:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is thing


def storable(*gensim_names: str) -> Callable[[Function], Function]:
    """Lets files name a function that only computes, by its own name or one of gensim's."""

    def register(function: Function) -> Function:
        _HARMLESS.update(dict.fromkeys([qualified_name(function), *gensim_names], function))
        return function

    return register


class Resolver:
    """Knows the subclasses of `base` that exist already, and whatever is `trusted`."""

    def __init__(self, base: type, trusted: Trusted) -> None:
        self._known: dict[str, Any] = dict(_HARMLESS)
        self._models = _models(base)
        self._importable = set()
        for item in [trusted] if isinstance(trusted, str) or callable(trusted) else trusted:
            if isinstance(item, str):
                self._importable.add(item)
            else:
                self._known[qualified_name(item)] = item

    def instance(self, name: str) -> Any:
        """An object that awaits its state: none of its class's code has run."""
        name = STORED_AS.get(name, name)  # a pickle has its place
        is_listed = name in PLACES or name == "uuid.UUID"
        kind = pkgutil.resolve_name(PLACES.get(name, name)) if is_listed else self._models.get(name)
        kind = kind or self.resolve(name)
        if not isinstance(kind, type):
            raise TypeError(f"{name} is not a class")
        return object.__new__(kind)

    def resolve(self, name: str) -> Any:
        """Something that may later be called. That rules out even fastsem's own classes."""
        if (name := STORED_AS.get(name, name)) in self._known:
            return self._known[name]
        if "<locals>" in name:
            raise UntrustedError(
                f"it refers to {name}, which was defined inside a function. "
                "If you trust the file, define that again and pass it in trusted="
            )
        if name in self._importable:
            return pkgutil.resolve_name(name)
        if name.startswith("gensim."):
            raise UntrustedError(
                f"it holds a {name}, which fastsem does not have. "
                "If it is a model from before gensim 4.0, load and save it with gensim 4"
            )
        raise UntrustedError(
            f"it refers to {name}, which is not part of fastsem. If that is a subclass of a model, "
            f"import it first. Otherwise, if you trust the file, pass trusted=[{name!r}]"
        )


def _models(base: type) -> dict[str, type]:
    found = {qualified_name(kind): kind for kind in _family(base)}
    for kind in stand_ins(base):
        names = f"{PATCHED}.{kind.__name__}", *kind._gensim_names
        found.update(dict.fromkeys(names, kind))
    return found


def stand_ins(base: type) -> list[Any]:
    """The subclasses that take the place of one of gensim's."""
    return [kind for kind in _family(base) if vars(kind).get("_gensim_names")]


def _family(base: Any) -> Iterator[type]:
    yield base
    for child in base.__subclasses__():
        yield from _family(child)
