"""The functions and classes of `gensim.utils` that programs import."""

import contextlib
import heapq
import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from smart_open import open

from fastsem._helpers import FakeDict, identity
from fastsem._native.text.encoder import as_list
from fastsem.corpora.bags import bag_batches, is_corpus
from fastsem.corpora.views import ClippedCorpus, RepeatCorpus, SlicedCorpus
from fastsem.formats.files import Source, reading, writing
from fastsem.storage.saveload import SaveLoad
from fastsem.text.simple import (
    deaccent,
    decode_htmlentities,
    simple_preprocess,
    simple_tokenize,
    to_unicode,
    to_utf8,
    tokenize,
)
from fastsem.training.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP, TrimRule, select

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "ClippedCorpus",
    "FakeDict",
    "RepeatCorpus",
    "SaveLoad",
    "SlicedCorpus",
    "any2unicode",
    "any2utf8",
    "chunkize_serial",
    "deaccent",
    "decode_htmlentities",
    "dict_from_corpus",
    "flatten",
    "get_max_id",
    "grouper",
    "identity",
    "is_corpus",
    "iter_windows",
    "keep_vocab_item",
    "merge_counts",
    "open",
    "open_file",
    "prune_vocab",
    "revdict",
    "sample_dict",
    "save_as_line_sentence",
    "simple_preprocess",
    "simple_tokenize",
    "strided_windows",
    "to_unicode",
    "to_utf8",
    "tokenize",
    "trim_vocab_by_freq",
]


def get_max_id(corpus: Any) -> int:
    """Return the largest term id in the bags of words of `corpus`, or -1 if there is none."""
    return max((bags.width for bags in bag_batches(corpus)), default=0) - 1


def dict_from_corpus(corpus: Any) -> FakeDict:
    """Return a `FakeDict` that covers every term id in `corpus`."""
    return FakeDict(get_max_id(corpus) + 1)


def revdict(d: Any) -> dict[Any, Any]:
    """Return a dict from the values of `d` to its keys. Of equal values, the last one wins."""
    return {value: key for key, value in dict(d).items()}


@contextlib.contextmanager
def open_file(input: Source) -> Iterator[IO[Any]]:
    """Give a `with` block `input`: a path opened as bytes, or an open file wound to its start."""
    with reading(input) as file:
        if file is input:
            file.seek(0)
        yield file


def save_as_line_sentence(corpus: Iterable[Iterable[Any]], filename: Source) -> None:
    """Write a corpus as UTF-8 text that `LineSentence` and `corpus_file=` read.

    Args:
        corpus: The sentences, as lists of strings. Each becomes one line.
        filename: The path or open binary file to write.

    Raises:
        ValueError: A token has white space inside it, so it would not read back as one token.
    """
    with writing(filename) as file:
        for sentence in corpus:
            tokens = list(map(to_unicode, as_list(sentence)))
            if (line := " ".join(tokens)).split() != tokens:
                if bad := [token for token in tokens if len(token.split()) > 1]:
                    raise ValueError(f"the token {bad[0]!r} holds white space")
                line = " ".join(line.split())
            file.write(f"{line}\n".encode())


def grouper(
    iterable: Iterable[Any], chunksize: int, as_numpy: bool = False, dtype: DTypeLike = np.float32
) -> Iterator[list[Any]]:
    """Cut an iterable into chunks.

    Args:
        iterable: The items.
        chunksize: The number of items in a chunk. The last one may have fewer.
        as_numpy: Whether to turn each item into an array.
        dtype: The type of those arrays.

    Yields:
        Each chunk, as a list.

    Example:
        >>> list(grouper(range(5), 2))
        [[0, 1], [2, 3], [4]]
    """
    items = iter(iterable)
    while chunk := list(itertools.islice(items, int(chunksize))):
        yield [np.array(item, dtype) for item in chunk] if as_numpy else chunk


def flatten(nested_list: Iterable[Any]) -> list[Any]:
    """Return the leaves of `nested_list`, at any depth, as one list. Strings stay whole."""
    return [
        leaf
        for item in nested_list
        for leaf in (
            flatten(item) if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        )
    ]


def strided_windows(ndarray: Any, window_size: int) -> NDArray[Any]:
    """Return a view of `ndarray` with a row for each run of `window_size` items, if it has any."""
    array = np.asarray(ndarray)
    if window_size > len(array):
        return np.empty((0, 0))
    return np.lib.stride_tricks.sliding_window_view(
        array, window_size, writeable=array.flags.writeable
    )


def iter_windows(
    texts: Iterable[Any],
    window_size: int,
    copy: bool = False,
    ignore_below_size: bool = True,
    include_doc_num: bool = False,
) -> Iterator[Any]:
    """Slide a window over each of some texts.

    Args:
        texts: Lists or arrays of tokens.
        window_size: The number of tokens in a window.
        copy: Whether to give copies instead of views of the text.
        ignore_below_size: If false, a text that is too short is its own window.
        include_doc_num: Whether to give each window as a pair of its text's number and itself.

    Yields:
        Each window, as an array.
    """
    for number, text in enumerate(texts):
        windows: Any = strided_windows(text, window_size)
        for window in windows if len(windows) or ignore_below_size else [text]:
            window = window.copy() if copy else window
            yield (number, window) if include_doc_num else window


def sample_dict(d: Mapping[Any, Any], n: int = 10, use_random: bool = True) -> list[Any]:
    """Return up to `n` items of the dict `d`: random ones if `use_random`, or else the first."""
    items = list(d.items())
    return random.sample(items, min(n, len(items))) if use_random else items[:n]


def merge_counts(dict1: dict[Any, int], dict2: Mapping[Any, int]) -> dict[Any, int]:
    """Add the counts in `dict2` to those in `dict1`, and return `dict1`."""
    dict1.update({key: dict1.get(key, 0) + count for key, count in dict2.items()})
    return dict1


def keep_vocab_item(
    word: Any, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    """Decide whether a word belongs in a vocabulary.

    Args:
        word: The word.
        count: How often it occurs.
        min_count: The lowest count that is kept by default.
        trim_rule: A function of those three that returns `RULE_KEEP`, `RULE_DISCARD` or
            `RULE_DEFAULT`.

    Returns:
        True if the word is kept.
    """
    return bool(select({word: count}, min_count, trim_rule))


def prune_vocab(vocab: dict[Any, int], min_reduce: int, trim_rule: TrimRule | None = None) -> int:
    """Delete the rare words from a dict of counts, in place.

    Args:
        vocab: The counts, by word.
        min_reduce: The lowest count that is kept.
        trim_rule: A function that may overrule that, as in `keep_vocab_item`.

    Returns:
        The sum of the deleted counts.
    """
    return sum(map(vocab.pop, vocab.keys() - select(vocab, min_reduce, trim_rule).keys()))


def trim_vocab_by_freq(vocab: dict[Any, int], topk: int, trim_rule: TrimRule | None = None) -> None:
    """Keep only the most frequent words in a dict of counts, in place.

    Args:
        vocab: The counts, by word.
        topk: The number of words to keep. Any that tie with the last of them are kept too.
        trim_rule: A function that may overrule that, as in `keep_vocab_item`.
    """
    if topk < len(vocab):
        prune_vocab(vocab, heapq.nlargest(topk, vocab.values())[-1], trim_rule)


any2unicode, any2utf8, chunkize_serial = to_unicode, to_utf8, grouper
