"""The form in which text travels: token ids and sentence ends."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import spell_out

Sentences = Iterable[Iterable[Hashable]]

BATCH_TOKENS = 1 << 18


class Batch(NamedTuple):
    """Tokens past the last end begin a sentence that the next batch finishes."""

    ids: NDArray[np.int32]
    ends: NDArray[np.int64]

    @property
    def starts(self) -> NDArray[np.int64]:
        """Where each sentence starts, and where the last one ends."""
        return np.concatenate([np.zeros(1, np.int64), self.ends])


def decode(batches: Iterable[tuple[Batch, list[Any]]]) -> Iterator[list[Any]]:
    """The sentences of some batches, each given with the tokens that its ids stand for."""
    unfinished: list[Any] = []
    for (ids, ends), tokens in batches:
        start = 0
        for end in ends.tolist():
            words = spell_out(ids, start, end, tokens)
            yield unfinished + words if unfinished else words
            unfinished, start = [], end
        unfinished += spell_out(ids, start, len(ids), tokens)


def whole_sentences(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same text in batches that hold at least one sentence, and no part of any other."""
    unfinished: list[NDArray[np.int32]] = []
    for ids, ends in batches:
        if len(ends):
            whole, ids = ids[: ends[-1]], ids[ends[-1] :]
            carried = sum(map(len, unfinished))
            yield Batch(np.concatenate([*unfinished, whole]) if carried else whole, ends + carried)
            unfinished = []
        unfinished.append(ids)
