"""gensim's tokenisers, with its results. They suit English; `Tokenizer` suits other languages."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from html.entities import html5

from fastsem._native.words import Kind, find_words
from fastsem.storage.names import storable

_ALPHABETIC = int(Kind.LETTER | Kind.UNDERSCORE)
_ENTITY = re.compile(
    r"&(?:#(?P<decimal>[0-9]{1,8})|#[xX](?P<hex>[0-9a-fA-F]{1,8})|(?P<name>\w{1,31}));"
)


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding, errors)


def to_utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    return to_unicode(text, encoding, errors).encode("utf8")


class _WithoutMarks(dict[int, int | None]):
    def __missing__(self, point: int) -> int | None:
        self[point] = None if unicodedata.category(chr(point)) == "Mn" else point
        return self[point]


_WITHOUT_MARKS = _WithoutMarks()
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


@storable("gensim.utils.deaccent")
def deaccent(text: str | bytes) -> str:
    """The text without its non-spacing marks, in any script."""
    text = to_unicode(text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)
    bare = _BEYOND_ASCII.sub(lambda run: run[0].translate(_WITHOUT_MARKS), decomposed)
    return unicodedata.normalize("NFC", bare)


@storable("gensim.utils.simple_tokenize")
def simple_tokenize(text: str) -> Iterator[str]:
    """The runs of word characters other than digits."""
    return iter(find_words(text[:], _ALPHABETIC, 1, sys.maxsize))


@storable("gensim.utils.tokenize")
def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """`simple_tokenize`, after decoding. `to_lower` and `lower` mean the same as `lowercase`."""
    text = to_unicode(text, encoding, errors)
    text = text.lower() if lowercase or to_lower or lower else text
    return simple_tokenize(deaccent(text) if deacc else text)


@storable("gensim.utils.simple_preprocess")
def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: float = 15
) -> list[str]:
    """Lower-case tokens of those lengths, less any that start with "_"."""
    text = to_unicode(doc, errors="ignore").lower()
    longest = int(min(max_len, sys.maxsize))
    return find_words(deaccent(text) if deacc else text, _ALPHABETIC, min_len, longest, False)


def decode_htmlentities(text: str) -> str:
    """Named and numbered entities become their characters; unknown ones stay."""

    def character(entity: re.Match[str]) -> str:
        if entity["name"]:
            return html5.get(f"{entity['name']};", entity[0])
        point = int(entity["decimal"]) if entity["decimal"] else int(entity["hex"], 16)
        return chr(point) if point <= sys.maxunicode else entity[0]

    return _ENTITY.sub(character, text)
