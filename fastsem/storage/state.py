"""An object's state, as pickle would get and set it."""

from typing import Any


def get_state(thing: Any) -> Any:
    return thing.__getstate__() if hasattr(thing, "__getstate__") else vars(thing)


def set_state(thing: Any, state: Any) -> None:
    if hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
    else:
        vars(thing).update(state or {})
