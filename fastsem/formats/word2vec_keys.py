"""Which keys a word2vec file can hold."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from fastsem.formats.kinds import NUMBER

# Keys may hold spaces, so a line with a number too many could pass for a longer key. Names end in
# numbers such as 66 or 2.0; those with a sign, a leading zero or many decimals are strays.
_STRAY_NUMBER = re.compile(
    rb"[ \t](?:-\d*\.\d+|0?\.\d+|\d+\.\d{3,}|-?[\d.]+[eE][-+]\d+)(?:[ \t]|\Z)"
)


def has_stray_number(key: bytes) -> bool:
    return bool(_STRAY_NUMBER.search(key))


def ends_in_number(key: bytes) -> bool:
    return bool(NUMBER.fullmatch(key.split()[-1])) if len(key.split()) > 1 else False


def objection(key: bytes, binary: bool) -> str | None:
    """Why a key would not read back as itself, if it would not."""
    if b"\n" in key or b"\r" in key:
        return "holds a line break"
    if binary:
        return "holds a space" if b" " in key else None
    if key.strip(b" \t") not in (key, b""):
        return "starts or ends with white space"
    return "holds a number that would pass for a coordinate" if has_stray_number(key) else None


def as_strings(keys: Sequence[Any], prefix: str = "") -> list[str]:
    """For a format whose keys are all text."""
    strings = [f"{prefix}{key}" for key in keys]
    if set(map(type, keys)) != {str} and len(set(strings)) < len(set(keys)):
        [(twice, _)] = Counter(strings).most_common(1)
        raise ValueError(f"two keys would both be written as {twice!r}; save() keeps any key")
    return strings
