"""Dicts that users may edit, and from which native tables are derived."""

from collections.abc import Callable
from typing import Any, TypeVar

Derived = TypeVar("Derived")


def _forgetting(method: Callable[..., Any]) -> Any:
    def change(self: "WatchedDict", *args: Any, **kwargs: Any) -> Any:
        self._derived = None
        return method(self, *args, **kwargs)

    return change


class WatchedDict(dict[Any, Any]):
    """Keeps one thing that is derived from it, until it changes."""

    _derived: tuple[object, Any] | None = None

    __setitem__, __delitem__ = _forgetting(dict.__setitem__), _forgetting(dict.__delitem__)
    __ior__, update = _forgetting(dict.__ior__), _forgetting(dict.update)
    pop, popitem = _forgetting(dict.pop), _forgetting(dict.popitem)
    clear, setdefault = _forgetting(dict.clear), _forgetting(dict.setdefault)

    def derived(self, make: Callable[["WatchedDict"], Derived], settings: object = None) -> Derived:
        """`make(self)`, found again if `settings` differ from last time."""
        if self._derived is None or self._derived[0] != settings:
            self._derived = settings, make(self)
        return self._derived[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class Watched:
    """An attribute that takes any dict, and gives a WatchedDict."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None or self._name not in vars(instance):
            raise AttributeError(f"{owner.__name__} has no {self._name} before it is fitted")
        value = vars(instance)[self._name]
        if value is not None and type(value) is not WatchedDict:
            value = vars(instance)[self._name] = WatchedDict(value)
        return value

    def __set__(self, instance: object, value: Any) -> None:
        vars(instance)[self._name] = value
