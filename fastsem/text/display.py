"""Users' text, made safe to show on one line."""

import unicodedata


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
