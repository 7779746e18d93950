"""A tokeniser for any language that puts spaces between its words."""

import os
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable

from fastsem._checks import whole_number
from fastsem._native.words import Kind, find_words
from fastsem.formats.files import read_lines
from fastsem.storage.saveload import SaveLoad

# Marks that writers may leave out. Those of other scripts, such as Hindi's vowels, are spelling.
_ACCENTS = re.compile("(?<=[A-Za-z\u00c0-\u03ff])[\u0300-\u036f]+")  # Latin and Greek
_OPTIONAL = re.compile(
    "[\u0300\u0301"  # stress in Cyrillic
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew's points
    "\u064b-\u0652\u0670]"  # Arabic's short vowels
)
# Soft hyphens, word joiners and byte-order marks; typographers' hyphens and apostrophes.
_VARIANTS = {"\u00ad": "", "\u2060": "", "\ufeff": "", "\u2010": "-", "\u2011": "-", "\u2019": "'"}
_VARIANT = re.compile(f"[{''.join(_VARIANTS)}]")
_LETTERS = int(Kind.LETTER | Kind.MARK)
_LETTERS_AND_DIGITS = _LETTERS | int(Kind.DIGIT)


def byte_table(is_kept: Callable[[str], bool], lowercase: bool) -> bytes:
    """For `bytes.translate`: ASCII that cannot be in a word becomes a space; line breaks stay."""
    kept = "".join(c if is_kept(c) or c in "\r\n" else " " for c in map(chr, range(128)))
    return (kept.lower() if lowercase else kept).encode() + bytes(range(128, 256))


class Tokenizer(SaveLoad):
    """Call it on a string to get its words, in composed form (NFC). `RawText` does so in bulk.

    A word is a run of letters and digits with their combining marks.

    Args:
        lowercase: Whether to lower-case the words.
        strip_accents: Removes accents from Latin and Greek, stress marks from Cyrillic, and vowel
            points from Arabic and Hebrew. Other scripts keep their marks.
        stop_words: Words to leave out, or the `Path` of a file of them. They are lower-cased and
            stripped as the text is.
        min_len: The fewest characters in a word.
        max_len: The most, if there is a limit.
        joiners: Characters that belong to a word when they stand inside it, as in "anak-anak".
        digits: If false, digits part words as punctuation does.
    """

    def __init__(
        self,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: Iterable[str] | os.PathLike[str] = (),
        min_len: int = 1,
        max_len: int | None = None,
        joiners: str = "-",
        digits: bool = True,
    ) -> None:
        if isinstance(stop_words, str):
            raise TypeError(f"stop_words must be a list of words or a Path, not {stop_words!r}")
        if any(map(str.isspace, joiners)):
            raise ValueError("joiners cannot hold white space")
        if isinstance(stop_words, os.PathLike):
            stop_words = re.findall(r"[^\s,;]+", " ".join(read_lines(stop_words)))
        self.lowercase, self.strip_accents, self.digits = lowercase, strip_accents, digits
        self.min_len = whole_number("min_len", min_len, least=0)
        self.max_len = sys.maxsize if max_len is None else whole_number("max_len", max_len, 1)
        self.joiners = _plain(joiners)
        self.stop_words = frozenset(self.fold(word.strip()) for word in stop_words)

    def __call__(self, text: str) -> list[str]:
        inside = _LETTERS_AND_DIGITS if self.digits else _LETTERS
        found = find_words(_plain(text), inside, 1, sys.maxsize, True, self.joiners)
        return [
            word
            for word in map(self._fold, found)
            if self.min_len <= len(word) <= self.max_len and word not in self.stop_words
        ]

    def analyse(self, chunk: str) -> list[str]:
        """The same, for text that has been through `table`."""
        if not (chunk.isascii() and chunk.isalpha()):
            return self(chunk)
        wanted = self.min_len <= len(chunk) <= self.max_len and chunk not in self.stop_words
        return [chunk] if wanted else []

    @property
    def table(self) -> bytes:
        is_inside = str.isalnum if self.digits else str.isalpha
        return byte_table(lambda c: is_inside(c) or c in self.joiners, self.lowercase)

    def fold(self, word: str) -> str:
        """One word, spelled as this tokeniser would give it."""
        return self._fold(_plain(word))

    def _fold(self, word: str) -> str:
        if word.isascii():
            return word.lower() if self.lowercase else word
        if self.lowercase:
            word = unicodedata.normalize("NFC", word.lower().replace("i\u0307", "i"))  # Turkish İ
        if self.strip_accents:
            bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
            word = _OPTIONAL.sub("", unicodedata.normalize("NFC", bare))
        return word


def _plain(text: str) -> str:
    if text.isascii():
        return str(text)
    return unicodedata.normalize("NFC", _VARIANT.sub(lambda found: _VARIANTS[found[0]], text))
