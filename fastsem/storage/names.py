"""Classes and functions are stored by name. This decides which names a file may use."""

import pkgutil
from collections.abc import Iterable, Iterator
from typing import Any

Trusted = Iterable[Any] | str

_HARMLESS = {f"builtins.{f.__name__}": f for f in (hash, int, float, list, dict, set)}
_HARMLESS["builtins.long"] = int  # as old pickles spell it


class UntrustedError(ValueError):
    """A file names a class or function that the caller has not vouched for."""


def qualified_name(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


class Resolver:
    """Knows the subclasses of `base` that exist already, and whatever is `trusted`."""

    def __init__(self, base: type, trusted: Trusted) -> None:
        self._known: dict[str, Any] = dict(_HARMLESS)
        self._models: dict[str, type] = {}
        for kind in _family(base):
            self._models[qualified_name(kind)] = kind
            self._models.update(dict.fromkeys(vars(kind).get("_gensim_names", ()), kind))
        self._importable = set()
        for item in [trusted] if isinstance(trusted, str) or callable(trusted) else trusted:
            if isinstance(item, str):
                self._importable.add(item)
            else:
                self._known[qualified_name(item)] = item

    def instance(self, name: str) -> Any:
        """An object that awaits its state: none of its class's code has run."""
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


def _family(base: Any) -> Iterator[type]:
    yield base
    for child in base.__subclasses__():
        yield from _family(child)
