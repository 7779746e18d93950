"""gensim's tokenisers, with its results. They suit English; `Tokenizer` suits other languages."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from html.entities import html5

from fastsem._native.text.words import Kind, find_words
from fastsem.storage.names import storable

_ALPHABETIC = int(Kind.LETTER | Kind.UNDERSCORE)
_ENTITY = re.compile(
    r"&(?:#(?P<decimal>[0-9]{1,8})|#[xX](?P<hex>[0-9a-fA-F]{1,8})|(?P<name>\w{1,31}));"
)


def to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Return `text` as a string. Bytes are decoded with `encoding` and the handler `errors`."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def to_utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """Return `text` as UTF-8. Bytes are first decoded with `encoding` and the handler `errors`."""
    return to_unicode(text, encoding, errors).encode("utf8")


class _WithoutMarks(dict[int, int | None]):
    def __missing__(self, point: int) -> int | None:
        self[point] = None if unicodedata.category(chr(point)) == "Mn" else point
        return self[point]


_WITHOUT_MARKS = _WithoutMarks()
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")


@storable("gensim.utils.deaccent")
def deaccent(text: str | bytes) -> str:
    """Return `text`, a string or UTF-8, without its accents and other non-spacing marks.

    Example:
        >>> deaccent("São Tomé")
        'Sao Tome'
    """
    text = to_unicode(text)
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFD", text)
    bare = _BEYOND_ASCII.sub(lambda run: run[0].translate(_WITHOUT_MARKS), decomposed)
    return unicodedata.normalize("NFC", bare)


@storable("gensim.utils.simple_tokenize")
def simple_tokenize(text: str) -> Iterator[str]:
    """Return an iterator over the runs of letters and underscores in the string `text`."""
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
    """Find the runs of letters and underscores in a text.

    Args:
        text: A string, or bytes.
        lowercase, to_lower, lower: Any of these lower-cases the text first.
        deacc: Whether to remove accents first.
        encoding, errors: How to decode bytes, as in `bytes.decode`.

    Returns:
        An iterator over the tokens.

    Raises:
        UnicodeDecodeError: The bytes cannot be decoded.
    """
    text = to_unicode(text, encoding, errors)
    text = text.lower() if lowercase or to_lower or lower else text
    return simple_tokenize(deaccent(text) if deacc else text)


@storable("gensim.utils.simple_preprocess")
def simple_preprocess(
    doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: float = 15
) -> list[str]:
    """Turn a document into lower-case tokens: its runs of letters and underscores.

    Args:
        doc: A string, or bytes. Those that are not UTF-8 are dropped.
        deacc: Whether to remove accents.
        min_len: The fewest characters in a token.
        max_len: The most characters in a token.

    Returns:
        A list of the tokens, less any that start with "_".

    Example:
        >>> simple_preprocess("A café's 2 best cakes!", deacc=True)
        ['cafe', 'best', 'cakes']
    """
    text = to_unicode(doc, errors="ignore").lower()
    longest = int(min(max_len, sys.maxsize))
    return find_words(deaccent(text) if deacc else text, _ALPHABETIC, min_len, longest, False)


def decode_htmlentities(text: str) -> str:
    """Return `text` with its HTML entities as characters. Unknown ones stay as they are."""

    def character(entity: re.Match[str]) -> str:
        if entity["name"]:
            return html5.get(f"{entity['name']};", entity[0])
        point = int(entity["decimal"]) if entity["decimal"] else int(entity["hex"], 16)
        return chr(point) if point <= sys.maxunicode else entity[0]

    return _ENTITY.sub(character, text)
