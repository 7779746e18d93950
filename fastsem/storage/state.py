"""An object's state, as pickle would get and set it."""

import types
from collections.abc import Collection
from typing import Any


def get_state(thing: Any) -> Any:
    return thing.__getstate__() if hasattr(thing, "__getstate__") else vars(thing)


def set_state(thing: Any, state: Any) -> None:
    if hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
        return
    state, slots = state if isinstance(state, tuple) else (state, {})
    vars(thing).update(state or {})
    for name, value in slots.items():
        if isinstance(getattr(type(thing), name, None), types.MemberDescriptorType):
            setattr(thing, name, value)


def state_without(thing: Any, names: Collection[str]) -> dict[str, Any]:
    """Its state with None for some attributes, if it can be restored from that."""
    whole = get_state(thing)
    state = {name: None if name in names else whole[name] for name in whole}
    if ignored := [name for name in whole if state[name] is not whole[name]]:
        try:
            set_state(object.__new__(type(thing)), dict(state))
        except Exception as error:
            raise ValueError(
                f"a {type(thing).__name__} could not be loaded without {', '.join(ignored)}"
            ) from error
    return state
