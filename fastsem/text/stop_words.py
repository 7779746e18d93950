"""Stop words, by their language's name or from a file."""

import os
import re
from collections.abc import Iterable

from fastsem.formats.files import read_lines
from fastsem.text.english import STOPWORDS

#: The words, a language's name or code, or the path of a file.
StopWords = Iterable[str] | str | os.PathLike[str]


def stop_words_of(given: StopWords) -> Iterable[str]:
    """English has gensim's list, and other languages those of the package `stop-words`."""
    if isinstance(given, os.PathLike):
        return re.findall(r"[^\s,;]+", " ".join(read_lines(given)))
    if not isinstance(given, str):
        return given
    if (language := language_of(given)) is None:
        raise ValueError(
            f"there are no stop words for {given!r}. Pass a list of words, the Path of a file, or "
            f"one of {', '.join(sorted(_languages().values()))}"
        )
    if language == "english":
        return STOPWORDS
    import stop_words

    words: list[str] = stop_words.get_stop_words(language)
    return words


def language_of(name: str) -> str | None:
    """The full name of a language that has stop words, from that or its two-letter code."""
    languages, name = _languages(), name.lower()
    return name if name in languages.values() else languages.get(name)


def _languages() -> dict[str, str]:
    from stop_words import LANGUAGE_MAPPING

    return dict(LANGUAGE_MAPPING)
