"""Classes and functions are stored by name. This decides which names a file may use."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

Trusted = Iterable[Any] | str
Function = TypeVar("Function", bound=Callable[..., Any])

_HARMLESS: dict[str, Any] = {
    f"builtins.{f.__name__}": f for f in (hash, int, float, list, dict, set)
}
_HARMLESS |= {f"numpy.{kind.__name__}": kind for kind in (np.float16, np.float32, np.float64)}
_HARMLESS["builtins.long"] = int  # as old pickles spell it
# Modules with models that `import fastsem` leaves out, because they need an extra.
_OPTIONAL = ("fastsem.sklearn.",)


class UntrustedError(ValueError):
    """A file names a class or function that the caller has not vouched for."""


def qualified_name(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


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
        self._base, self._models = base, _models(base)
        self._importable = set()
        for item in [trusted] if isinstance(trusted, str) or callable(trusted) else trusted:
            if isinstance(item, str):
                self._importable.add(item)
            else:
                self._known[qualified_name(item)] = item

    def instance(self, name: str) -> Any:
        """An object that awaits its state: none of its class's code has run."""
        for prefix in filter(name.startswith, _OPTIONAL):
            importlib.import_module(prefix[:-1])
            self._models = _models(self._base)
        kind = self._models.get(name) or self.resolve(name)
        if not isinstance(kind, type):
            raise TypeError(f"{name} is not a class")
        return object.__new__(kind)

    def resolve(self, name: str) -> Any:
        """Something that may later be called. That rules out even fastsem's own classes."""
        if name in self._known:
            return self._known[name]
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
    return {
        name: kind
        for kind in _family(base)
        for name in (qualified_name(kind), *vars(kind).get("_gensim_names", ()))
    }


def _family(base: Any) -> Iterator[type]:
    yield base
    for child in base.__subclasses__():
        yield from _family(child)
