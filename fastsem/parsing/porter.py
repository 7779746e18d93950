"""Porter's stemmer (1980), with the "bli" and "logi" rules of his own later implementations."""

import functools
from collections.abc import Iterable

Rules = dict[str, list[tuple[str, str]]]


def _rules(text: str) -> Rules:
    """Endings and their replacements, by last letter and longest first."""
    pairs = sorted((rule.partition(">")[::2] for rule in text.split()), key=lambda p: -len(p[0]))
    return {last: [pair for pair in pairs if pair[0][-1] == last] for last in set(text)}


_PLURALS = _rules("sses>ss ies>i ss>ss s")
_DERIVED = _rules(
    "ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble alli>al entli>ent eli>e "
    "ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous "
    "aliti>al iviti>ive biliti>ble logi>log"
)
_ADJECTIVAL = _rules("icate>ic ative alize>al iciti>ic ical>ic ful ness")
_RESIDUAL = _rules(
    "al ance ence er ic able ible ant ement ment ent sion>s tion>t ou ism ate iti ous ive ize"
)
_SHAPES = "".join("v" if chr(code) in "aeiou" else "c" for code in range(128))


def _shape(word: str) -> str:
    """ "c" for each consonant and "v" for each vowel. After a consonant, y is a vowel."""
    if word.isascii() and "y" not in word:
        return word.translate(_SHAPES)
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape[-1:] == "c") else "c"
    return shape


def _measure(word: str) -> int:
    return _shape(word).count("vc")


def _ends_short(word: str) -> bool:
    return _shape(word).endswith("cvc") and word[-1] not in "wxy"


def _replace(word: str, rules: Rules, least_measure: int) -> str:
    for ending, replacement in rules.get(word[-1], ()):
        if word.endswith(ending):
            stem = word[: -len(ending)]
            measured = stem + replacement if rules is _RESIDUAL else stem
            return stem + replacement if _measure(measured) >= least_measure else word
    return word


def _uninflect(word: str) -> str:
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word.removesuffix("ed" if word.endswith("ed") else "ing")
    if stem == word or "v" not in _shape(stem):
        return word
    if stem.endswith(("at", "bl", "iz")):
        return stem + "e"
    if stem[-2:] == 2 * stem[-1] and _shape(stem)[-1] == "c":
        return stem if stem[-1] in "lsz" else stem[:-1]
    return stem + "e" if _measure(stem) == 1 and _ends_short(stem) else stem


@functools.lru_cache(1 << 17)
def stem_word(word: str) -> str:
    """Return the stem of the English `word`, in lower case."""
    word = word.lower()
    if len(word) <= 2:
        return word
    word = _uninflect(_replace(word, _PLURALS, 0))
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    word = _replace(_replace(_replace(word, _DERIVED, 1), _ADJECTIVAL, 1), _RESIDUAL, 2)
    if word.endswith("e") and _measure(word) > _ends_short(word[:-1]):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


class PorterStemmer:
    """Porter's stemmer for English.

    Example:
        >>> PorterStemmer().stem_sentence("Connected connections")
        'connect connect'
    """

    def stem(self, w: str) -> str:
        """Return the stem of the word `w`, in lower case."""
        return stem_word(w)

    def stem_sentence(self, txt: str) -> str:
        """Return the stems of the words between spaces in `txt`, joined by spaces."""
        return " ".join(map(self.stem, txt.split()))

    def stem_documents(self, docs: Iterable[str]) -> list[str]:
        """Return a list of `stem_sentence` of each string in `docs`."""
        return list(map(self.stem_sentence, docs))
