"""Snowball's stemmers, through PyStemmer."""

import functools
from collections.abc import Callable


@functools.cache
def stemmer_for(language: str) -> Callable[[list[str]], list[str]]:
    """A function from words to their stems. Its cache is off: callers give it distinct words."""
    import Stemmer

    try:
        stem_words: Callable[[list[str]], list[str]] = Stemmer.Stemmer(language, 0).stemWords
    except (KeyError, AttributeError, TypeError):
        known = ", ".join(Stemmer.algorithms())
        raise ValueError(f"there is no stemmer for {language!r:.80}. Pass one of {known}") from None
    return stem_words
