"""Small helpers of `gensim.utils` that programs import."""

import contextlib
import heapq
import itertools
import random
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem._native.encoder import as_list
from fastsem.corpora.bags import bag_batches
from fastsem.formats.files import Source, reading, writing
from fastsem.storage.names import storable
from fastsem.storage.saveload import SaveLoad
from fastsem.text.simple import to_unicode
from fastsem.training.vocabulary import TrimRule, select


@storable("gensim.utils.identity")
def identity(p: Any) -> Any:
    return p


class FakeDict(SaveLoad, Mapping[int, str]):
    """Names each of so many terms by its id."""

    _gensim_names = ("gensim.utils.FakeDict",)

    def __init__(self, num_terms: int) -> None:
        self.num_terms = num_terms

    def __getitem__(self, val: int) -> str:
        if not 0 <= val < self.num_terms:
            raise KeyError(val)
        return str(val)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.num_terms))

    def __len__(self) -> int:
        return self.num_terms


def get_max_id(corpus: Any) -> int:
    """The largest id in the corpus, or -1."""
    return max((bags.width for bags in bag_batches(corpus)), default=0) - 1


def dict_from_corpus(corpus: Any) -> FakeDict:
    return FakeDict(get_max_id(corpus) + 1)


def revdict(d: Any) -> dict[Any, Any]:
    return {value: key for key, value in dict(d).items()}


@contextlib.contextmanager
def open_file(input: Source) -> Iterator[IO[Any]]:
    """A path opened as bytes, or an open file wound back to its start."""
    with reading(input) as file:
        if file is input:
            file.seek(0)
        yield file


def save_as_line_sentence(corpus: Iterable[Iterable[Any]], filename: Source) -> None:
    """Write a line for each sentence. Tokens that would not read back as one are refused."""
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
    """Lists of so many items; with `as_numpy`, each item as an array."""
    items = iter(iterable)
    while chunk := list(itertools.islice(items, int(chunksize))):
        yield [np.array(item, dtype) for item in chunk] if as_numpy else chunk


def flatten(nested_list: Iterable[Any]) -> list[Any]:
    return [
        leaf
        for item in nested_list
        for leaf in (
            flatten(item) if isinstance(item, Iterable) and not isinstance(item, str) else [item]
        )
    ]


def strided_windows(ndarray: Any, window_size: int) -> NDArray[Any]:
    """A view with a row for each window; it has none if the array is too short."""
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
    """The windows of each text. Unless ignored, a text that is too short is its own window."""
    for number, text in enumerate(texts):
        windows: Any = strided_windows(text, window_size)
        for window in windows if len(windows) or ignore_below_size else [text]:
            window = window.copy() if copy else window
            yield (number, window) if include_doc_num else window


def sample_dict(d: Mapping[Any, Any], n: int = 10, use_random: bool = True) -> list[Any]:
    """Up to `n` items: random ones, or the first."""
    items = list(d.items())
    return random.sample(items, min(n, len(items))) if use_random else items[:n]


def merge_counts(dict1: dict[Any, int], dict2: Mapping[Any, int]) -> dict[Any, int]:
    """Add the second's counts to the first, and return that."""
    dict1.update({key: dict1.get(key, 0) + count for key, count in dict2.items()})
    return dict1


def keep_vocab_item(
    word: Any, count: int, min_count: int, trim_rule: TrimRule | None = None
) -> bool:
    return bool(select({word: count}, min_count, trim_rule))


def prune_vocab(vocab: dict[Any, int], min_reduce: int, trim_rule: TrimRule | None = None) -> int:
    """Delete the words that occur less often, and return the sum of their counts."""
    return sum(map(vocab.pop, vocab.keys() - select(vocab, min_reduce, trim_rule).keys()))


def trim_vocab_by_freq(vocab: dict[Any, int], topk: int, trim_rule: TrimRule | None = None) -> None:
    """Keep the `topk` commonest words, and any that tie with the last of them."""
    if topk < len(vocab):
        prune_vocab(vocab, heapq.nlargest(topk, vocab.values())[-1], trim_rule)
