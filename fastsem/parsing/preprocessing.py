"""Filters from a string to a string, and `preprocess_string`, which chains them."""

import glob
import re
import string
from collections.abc import Callable, Container, Iterable

from fastsem.formats.files import FilePath, reading
from fastsem.parsing.porter import stem_word
from fastsem.storage.names import storable
from fastsem.text.english import STOPWORDS as STOPWORDS
from fastsem.text.simple import to_unicode

Text = str | bytes

RE_PUNCT = re.compile(f"[{re.escape(string.punctuation)}]+")
RE_TAGS = re.compile("<[^>]+>")
RE_NUMERIC = re.compile("[0-9]+")
RE_NONALPHA = re.compile(r"\W")
RE_WHITESPACE = re.compile(r"\s+")
_LETTER_MEETS_DIGIT = re.compile("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")
_GENSIM = "gensim.parsing.preprocessing."


@storable(_GENSIM + "remove_stopword_tokens")
def remove_stopword_tokens(
    tokens: Iterable[str], stopwords: Container[str] | None = None
) -> list[str]:
    """Return a list of the `tokens` that are not in `stopwords`, by default `STOPWORDS`."""
    stopwords = STOPWORDS if stopwords is None else stopwords
    return [token for token in tokens if token not in stopwords]


@storable(_GENSIM + "remove_short_tokens")
def remove_short_tokens(tokens: Iterable[str], minsize: int = 3) -> list[str]:
    """Return a list of the `tokens` that have at least `minsize` characters."""
    return [token for token in tokens if len(token) >= minsize]


@storable(_GENSIM + "lower_to_unicode")
def lower_to_unicode(text: Text, encoding: str = "utf8", errors: str = "strict") -> str:
    """Return `text` in lower case. Bytes are decoded with `encoding` and the handler `errors`."""
    return to_unicode(text, encoding, errors).lower()


@storable(_GENSIM + "strip_multiple_whitespaces")
def strip_multiple_whitespaces(s: Text) -> str:
    """Return `s` with one space for each run of white space."""
    text = to_unicode(s)
    return text if text.isprintable() and "  " not in text else RE_WHITESPACE.sub(" ", text)


@storable(_GENSIM + "remove_stopwords")
def remove_stopwords(s: Text, stopwords: Container[str] | None = None) -> str:
    """Return `s` without the words in `stopwords`, by default `STOPWORDS`. Letter case counts."""
    return " ".join(remove_stopword_tokens(to_unicode(s).split(), stopwords))


@storable(_GENSIM + "strip_short")
def strip_short(s: Text, minsize: int = 3) -> str:
    """Return `s` without the words that have fewer than `minsize` characters."""
    return " ".join(remove_short_tokens(to_unicode(s).split(), minsize))


@storable(_GENSIM + "strip_punctuation")
def strip_punctuation(s: Text) -> str:
    """Return `s` with one space for each run of ASCII punctuation."""
    return RE_PUNCT.sub(" ", to_unicode(s))


@storable(_GENSIM + "strip_tags")
def strip_tags(s: Text) -> str:
    """Return `s` without its HTML tags, or anything else between "<" and ">"."""
    # Past the last ">" nothing can match, and trying from every "<" would take quadratic time.
    tagged, mark, rest = to_unicode(s).rpartition(">")
    return RE_TAGS.sub("", tagged + mark) + rest


@storable(_GENSIM + "strip_numeric")
def strip_numeric(s: Text) -> str:
    """Return `s` without the digits 0 to 9."""
    return RE_NUMERIC.sub("", to_unicode(s))


@storable(_GENSIM + "strip_non_alphanum")
def strip_non_alphanum(s: Text) -> str:
    """Return `s` with a space for each character that is not a letter, digit or underscore."""
    return RE_NONALPHA.sub(" ", to_unicode(s))


@storable(_GENSIM + "split_alphanum")
def split_alphanum(s: Text) -> str:
    """Return `s` with a space wherever a lower-case ASCII letter meets a digit."""
    return _LETTER_MEETS_DIGIT.sub(" ", to_unicode(s))


@storable(_GENSIM + "stem_text")
def stem_text(text: Text) -> str:
    """Return `text` in lower case, with each word reduced to its Porter stem."""
    return " ".join(map(stem_word, to_unicode(text).split()))


@storable(_GENSIM + "split_on_space")
def split_on_space(s: Text) -> list[str]:
    """Return a list of the pieces of `s` between spaces. Tabs inside it do not separate them."""
    return list(filter(None, to_unicode(s).strip().split(" ")))


stem = stem_text

DEFAULT_FILTERS: list[Callable[[str], str]] = [
    lower_to_unicode,
    strip_tags,
    strip_punctuation,
    strip_multiple_whitespaces,
    strip_numeric,
    remove_stopwords,
    strip_short,
    stem_text,
]


@storable(_GENSIM + "preprocess_string")
def preprocess_string(
    s: Text, filters: Iterable[Callable[[str], str]] = DEFAULT_FILTERS
) -> list[str]:
    """Clean a text with a chain of filters, and split it at white space.

    Args:
        s: A string, or UTF-8.
        filters: Functions from a string to a string, applied in turn. The default ones lower-case
            it, remove tags, punctuation, digits, stop words and short words, and stem the rest.

    Returns:
        A list of the tokens.

    Example:
        >>> preprocess_string("<b>The 3 runners</b> were running.")
        ['runner', 'run']
    """
    text = to_unicode(s)
    for apply in filters:
        text = apply(text)
    return text.split()


def preprocess_documents(docs: Iterable[Text]) -> list[list[str]]:
    """Return a list of `preprocess_string` of each text in `docs`, with the default filters."""
    return list(map(preprocess_string, docs))


def read_file(path: FilePath) -> bytes:
    """Return the bytes of the file at `path`, decompressed if its name says so."""
    with reading(path) as file:
        return bytes(file.read())


def read_files(pattern: str) -> list[bytes]:
    """Return the bytes of each file that matches the glob `pattern`, in order of name."""
    return list(map(read_file, sorted(glob.glob(pattern))))
