"""A tokeniser for any language, and what `RawText` needs of others."""

import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeGuard

from fastsem._native.text.words import (
    Kind,
    character_pairs,
    find_words,
    is_spaced_word,
    is_unspaced,
)
from fastsem._util.checks import whole_number
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing
from fastsem.text.stop_words import StopWords, stop_words_of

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


#: Any function from a string to its tokens.
AnyTokenizer = Callable[[str], Iterable[Any]]


class ChunkTokenizer(Protocol):
    """One that works in two steps: `table` translates the bytes, and `analyse` then takes each of
    the chunks that stand between spaces."""

    @property
    def table(self) -> bytes: ...
    def analyse(self, chunk: str) -> Sequence[str]: ...


def is_chunk_tokenizer(tokenizer: object) -> TypeGuard[ChunkTokenizer]:
    """A subclass that is called in a way of its own is not."""
    return hasattr(tokenizer, "analyse") and type(tokenizer).__call__.__module__.startswith(
        "fastsem."
    )


def tokens_of(tokenizer: AnyTokenizer, text: str) -> list[Any]:
    """What it gives, less the white space that some segmenters keep."""
    if type(tokenizer) is Tokenizer:
        return tokenizer(text)
    found = tokenizer(text) if text else []
    if not isinstance(found, (str, bytes, Mapping)):
        found = found.tolist() if hasattr(found, "tolist") else list(found)
        if all(issubclass(kind, (str, bytes, int, tuple)) for kind in set(map(type, found))):
            return [token for token in found if not isinstance(token, str) or token.strip()]
    raise TypeError(f"the tokenizer must give a list of strings, not {found!r:.80}")


def byte_table(is_kept: Callable[[str], bool], lowercase: bool) -> bytes:
    """For `bytes.translate`: ASCII that cannot be in a word becomes a space; line breaks stay."""
    kept = "".join(c if is_kept(c) or c in "\r\n" else " " for c in map(chr, range(128)))
    return (kept.lower() if lowercase else kept).encode() + bytes(range(128, 256))


class Tokenizer(SaveLoad):
    """A tokeniser for any language. Call it on a string, or give it to `RawText` for a corpus.

    A word is a run of letters and digits with their combining marks. Chinese, Japanese, Thai, Lao,
    Khmer and Burmese have no spaces to go by, so they give overlapping pairs of characters.

    Args:
        lowercase: Whether to lower-case the words.
        strip_accents: Whether to remove accents from Latin and Greek, stress marks from Cyrillic,
            and vowel points from Arabic and Hebrew. Other scripts keep their marks.
        stop_words: Words to leave out: a list, a language's name such as "portuguese", or the
            `Path` of a file. They are lower-cased and stripped as the text is.
        min_len: The fewest characters in a word.
        max_len: The most characters in a word, if there is a limit.
        joiners: Characters that belong to a word when they stand inside it, as in "anak-anak".
        digits: If false, digits separate words as punctuation does.
        character_pairs: If false, text without spaces stays in whole runs. The limits on length do
            not apply to pairs.

    Raises:
        ValueError: `joiners` holds white space, or there are no stop words for the language.

    Example:
        >>> Tokenizer(stop_words="english")("The well-known cafés of 北京市")
        ['well-known', 'cafés', '北京', '京市']
    """

    character_pairs = False  # in a tokeniser that was saved before there were any
    __repr__ = repr_showing("lowercase", "strip_accents", "min_len", "joiners", "stop_words")

    def __init__(
        self,
        lowercase: bool = True,
        strip_accents: bool = False,
        stop_words: StopWords = (),
        min_len: int = 1,
        max_len: int | None = None,
        joiners: str = "-",
        digits: bool = True,
        character_pairs: bool = True,
    ) -> None:
        if any(map(str.isspace, joiners)):
            raise ValueError("joiners cannot hold white space")
        self.lowercase, self.strip_accents, self.digits = lowercase, strip_accents, digits
        self.min_len = whole_number("min_len", min_len, least=0)
        self.max_len = sys.maxsize if max_len is None else whole_number("max_len", max_len, 1)
        self.joiners, self.character_pairs = _normalized(joiners), character_pairs
        self.stop_words = frozenset(self.fold(word.strip()) for word in stop_words_of(stop_words))

    def __call__(self, text: str) -> list[str]:
        """Return a list of the words in the string `text`, in composed form (NFC)."""
        inside = _LETTERS_AND_DIGITS if self.digits else _LETTERS
        shortest, longest, stop_words = self.min_len, self.max_len, self.stop_words
        if text.isascii():
            text = text.lower() if self.lowercase else str(text)
            words = find_words(text, inside, shortest, longest, True, self.joiners)
            return [word for word in words if word not in stop_words] if stop_words else words
        words, pairs = [], self.character_pairs
        for word in find_words(_normalized(text), inside, 1, sys.maxsize, True, self.joiners):
            if word.isascii():
                words.append(word.lower() if self.lowercase else word)
            else:
                word = self._fold(word)
                words += character_pairs(word, self.joiners) if pairs else [word]
        return [
            word
            for word in words
            if word not in stop_words
            and (shortest <= len(word) <= longest or (pairs and is_unspaced(word)))
        ]

    def analyse(self, chunk: str) -> list[str]:
        """Return the words in `chunk`, a piece between spaces of text translated by `table`."""
        is_as_written = is_spaced_word(chunk, self.joiners) and (
            chunk.isascii()
            or (
                not self.strip_accents
                and chunk.lower() == chunk
                and unicodedata.is_normalized("NFC", chunk)
            )
        )
        if not is_as_written:
            return self(chunk)
        wanted = self.min_len <= len(chunk) <= self.max_len and chunk not in self.stop_words
        return [chunk] if wanted else []

    @property
    def table(self) -> bytes:
        """A `bytes.translate` table that turns ASCII separators into spaces and folds case."""
        is_inside = str.isalnum if self.digits else str.isalpha
        return byte_table(lambda c: is_inside(c) or c in self.joiners, self.lowercase)

    def fold(self, word: str) -> str:
        """Return `word` normalised as this tokeniser would: its case, accents and hyphens."""
        return self._fold(_normalized(word))

    def _fold(self, word: str) -> str:
        if word.isascii():
            return word.lower() if self.lowercase else word
        if self.lowercase:
            word = unicodedata.normalize("NFC", word.lower().replace("i\u0307", "i"))  # Turkish İ
        if self.strip_accents:
            bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word))
            word = _OPTIONAL.sub("", unicodedata.normalize("NFC", bare))
        return word


def _normalized(text: str) -> str:
    if text.isascii():
        return str(text)
    return unicodedata.normalize("NFC", _VARIANT.sub(lambda found: _VARIANTS[found[0]], text))
