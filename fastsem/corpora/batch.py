"""The form in which text travels: token ids and sentence ends."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Sentences = Iterable[Iterable[Hashable]]


class Batch(NamedTuple):
    """Tokens past the last end begin a sentence that the next batch finishes."""

    ids: NDArray[np.int32]
    ends: NDArray[np.int64]


def decode(batches: Iterable[tuple[Batch, Sequence[Any]]]) -> Iterator[list[Any]]:
    """The sentences of some batches, each given with the tokens that its ids stand for."""
    unfinished: list[Any] = []
    for (ids, ends), tokens in batches:
        words = list(map(tokens.__getitem__, ids.tolist()))
        start = 0
        for end in ends.tolist():
            yield unfinished + words[start:end]
            unfinished, start = [], end
        unfinished += words[start:]


def doubling(first: int, most: int) -> Iterator[int]:
    """Batch sizes: small at first, so that the next stage starts early, then efficient."""
    while True:
        yield min(first, most)
        first = min(2 * first, most)
