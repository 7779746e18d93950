"""A corpus dealt out among the workers of a team, and dealt again when one is lost."""

import logging
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeVar

from fastsem.corpora.encoded import EncodedCorpus
from fastsem.distributed.counting import counted
from fastsem.distributed.shards import shards_for
from fastsem.distributed.team import Forgotten, Team
from fastsem.text.tokenizer import AnyTokenizer
from fastsem.training.feed import Feed
from fastsem.training.fingerprints import fingerprint, text_digest

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_ATTEMPTS = 4
_NOTICE = 0.5  # seconds in which the scheduler hears of a loss that a connection has shown


class Size(NamedTuple):
    sentences: int
    tokens: int


class DealtText:
    """`hands` are the numbers of each member's shards; `sizes` are by shard."""

    def __init__(
        self,
        client: Any,
        corpus: Any,
        tokenizer: AnyTokenizer | None,
        shard_bytes: int | None,
        memory_limit: int,
    ) -> None:
        self._memory_limit = memory_limit
        self.team = Team(client)
        self._shards, self.shard_bytes = shards_for(self.team, corpus, tokenizer, shard_bytes)
        self._deal()
        self._digests: list[int] = []
        self.sizes, self._digests = self.retry(self._measure)
        self.fingerprint = fingerprint("shards", self._digests)
        self.total = Size(*map(sum, zip(*self.sizes, strict=True)))
        if not self.total.tokens:
            raise ValueError("the corpus gave no sentences: its files are empty")

    def retry(self, work: Callable[[], Result]) -> Result:
        """Do some work on `team`, and on a new one if that loses a member."""
        for attempt in range(_ATTEMPTS):
            try:
                if attempt:
                    self.team = Team(self.team.client)
                    self._deal()
                    self._measure()
                return work()
            except Exception as error:
                time.sleep(_NOTICE)
                if not isinstance(error, Forgotten) and self.team.is_whole():
                    raise
                logger.warning("a worker was lost: dealing the text out again")
        raise ConnectionError(
            f"workers were lost {_ATTEMPTS} times in a row. Do they have memory for the model?"
        )

    def token_counts(self) -> dict[str, int]:
        found = self.retry(lambda: self.team.gather([counted(self.team.client, self._texts)]))
        return dict(found[0])

    def feeds(self, key_to_index: Mapping[Any, int]) -> list[list[Any]]:
        """For each member, the future Feed of each of its shards."""
        keys = self.team.send(0, OrderedDict(key_to_index))  # Dask sends a plain dict item by item
        feed = partial(Feed, workers=1, memory_limit=self._memory_limit)
        return [
            [self.team.submit(rank, feed, self._texts[number], keys) for number in hand]
            for rank, hand in enumerate(self.hands)
        ]

    def _deal(self) -> None:
        """The largest shards first, each to the member that would finish it soonest."""
        threads = self.team.threads
        hands: list[list[int]] = [[] for _ in threads]
        loads = [0] * len(threads)
        for number, shard in sorted(enumerate(self._shards), key=lambda each: -each[1].size):
            rank = min(range(len(threads)), key=lambda r: (loads[r] + shard.size) / threads[r])
            hands[rank].append(number)
            loads[rank] += shard.size
        self.team.keep([rank for rank, hand in enumerate(hands) if hand])
        self.hands = [sorted(hand) for hand in hands if hand]
        logger.info("%d of %d workers have text", len(self.hands), len(threads))
        self._texts: list[Any] = [None] * len(self._shards)
        for rank, hand in enumerate(self.hands):
            for number in hand:
                share = self._memory_limit // len(hand)
                encode = partial(self._shards[number].encoded, share)
                self._texts[number] = self.team.submit(rank, encode)

    def _measure(self) -> tuple[list[Size], list[int]]:
        found = self.team.gather(self.team.client.map(_measured, self._texts, pure=False))
        sizes, digests = [size for size, _ in found], [digest for _, digest in found]
        for shard, digest, earlier in zip(self._shards, digests, self._digests, strict=False):
            if digest != earlier:
                raise ValueError(f"{shard} has changed")
        return sizes, digests


def _measured(text: EncodedCorpus) -> tuple[Size, int]:
    return Size(len(text), len(text.ids)), text_digest(text)
