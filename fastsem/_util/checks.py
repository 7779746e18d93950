"""Argument checks, with errors that name the argument."""

import math
import numbers
from typing import Any, get_args

MOST_DIMENSIONS = 1 << 20


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value` as an int. Floats such as 1e6 will do."""
    real_number(name, value, least)
    if value != int(value):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if value > most:
        raise ValueError(f"{name} must be at most {most:,}, not {value!r}")
    return int(value)


def dimensions(vector_size: Any) -> int:
    return whole_number("vector_size", vector_size, 1, MOST_DIMENSIONS)


def real_number(name: str, value: Any, least: float = -math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {value!r}")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {value!r}")
    return number


def positive_number(name: str, value: Any) -> float:
    if real_number(name, value) <= 0:
        raise ValueError(f"{name} must be over 0, not {value!r}")
    return float(value)


def fraction(name: str, value: Any) -> float:
    if not 0 <= real_number(name, value) <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, literal: Any) -> None:
    """Check a value against a `Literal` type."""
    if value not in get_args(literal):
        choices = ", ".join(map(repr, get_args(literal)))
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")


def require_documents(count: int, corpus: Any) -> None:
    """Refuse a corpus that gave nothing, unless its length shows that it was meant to be empty."""
    if not count:
        try:
            is_empty = len(corpus) == 0
        except TypeError:
            is_empty = corpus is None or hasattr(corpus, "shape")
        if not is_empty:
            raise ValueError("the corpus gave no documents: it is empty, or a used-up iterator")
