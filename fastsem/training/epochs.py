"""Passes over a corpus: the learning rate, progress, and the check that training is sound."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastsem._jobs import Job
from fastsem._spool import release_pages
from fastsem.corpora.batch import Batch
from fastsem.training.feed import Feed
from fastsem.training.network import Network

# An untrained model loses log 2 on each yes-or-no decision, and a sound run soon loses less. At
# a safe rate, a higher loss means only that the text surprises the weights that were there before.
_DIVERGED_LOSS = 4 * math.log(2)
_SAFE_RATE = 0.1


@dataclass
class Tally:
    sentences: int = 0
    tokens: int = 0
    trained: int = 0
    predictions: int = 0
    decisions: float = 0.0
    loss: float = 0.0
    has_context: bool = False


@dataclass
class Schedule:
    """A rate that moves linearly over all epochs. Progress is counted in epochs."""

    start_rate: float
    end_rate: float
    epochs: int
    epoch_size: float
    counts_sentences: bool
    head_start: float = 0.0

    def size(self, sentences: int, tokens: int) -> int:
        return sentences if self.counts_sentences else tokens

    def share(self, sentences: int, tokens: int) -> float:
        """How much of an epoch so much text makes."""
        return min(1.0, self.size(sentences, tokens) / max(self.epoch_size, 1))

    def rate(self, progress: float) -> float:
        done = min(1.0, (self.head_start + progress) / self.epochs)
        return self.start_rate + (self.end_rate - self.start_rate) * done

    def cover(self, sentences: int, tokens: int) -> None:
        """An epoch is at least this long, whatever the caller said."""
        self.epoch_size = max(self.epoch_size, self.size(sentences, tokens))


def train_epoch(
    network: Network,
    feed: Feed,
    schedule: Schedule,
    epoch: int,
    threads: int,
    random: np.random.RandomState,
    show: Callable[[float], None],
) -> Tally:
    """Train on each batch while reading the next."""
    tally, engine = Tally(), None
    batches = feed.batches()
    batch = next(batches, None)
    while batch is not None:
        start = epoch + schedule.share(tally.sentences, tally.tokens)
        tally.sentences += len(batch.ends)
        tally.tokens += len(batch.ids)
        tally.has_context = tally.has_context or _has_context(batch)
        end = epoch + schedule.share(tally.sentences, tally.tokens)
        if not len(batch.ids):
            batch = next(batches, None)
            continue
        if engine is None:
            tokens = tally.tokens if feed.text else tally.tokens / (end - epoch)
            engine = network.trainer(threads, tokens, tokens * schedule.epochs)
        rates = schedule.rate(start), schedule.rate(end)
        seed = int(random.randint(2**63, dtype=np.int64))
        with Job(
            partial(
                engine.train, *batch, feed.entries(network.keep), feed.tags(batch), *rates, seed
            )
        ) as job:
            following = next(batches, None)
            trained, predictions, decisions, loss = job.result(
                partial(_report, batch, start, end, show)
            )
        tally.trained += trained
        tally.predictions += predictions
        tally.decisions += decisions
        tally.loss += loss
        _check_loss(tally, schedule)
        show(end)
        batch = following
    schedule.cover(tally.sentences, tally.tokens)
    return tally


def sentence_losses(
    network: Network, feed: Feed, batch: Batch, threads: int
) -> NDArray[np.float64]:
    if not len(batch.ids):
        return np.zeros(len(batch.ends))
    engine = network.reader(min(threads, 1 + len(batch.ids) // 10_000))
    with Job(partial(engine.losses, *batch, feed.entries(network.keep))) as job:
        return job.result()


def _has_context(batch: Batch) -> bool:
    """Whether any sentence has two tokens."""
    return len(batch.ids) > len(batch.ends) or bool((np.diff(batch.ends, prepend=0) > 1).any())


def _report(
    batch: Batch, start: float, end: float, show: Callable[[float], None], position: int
) -> None:
    show(start + (end - start) * min(1.0, position / len(batch.ids)))
    release_pages(batch.ids)
    release_pages(batch.ends)


def _check_loss(tally: Tally, schedule: Schedule) -> None:
    rate = max(schedule.start_rate, schedule.end_rate)
    too_high = rate > _SAFE_RATE and tally.loss > _DIVERGED_LOSS * tally.decisions
    if too_high or not math.isfinite(tally.loss):
        raise FloatingPointError(
            f"training diverged (mean loss {tally.loss / tally.decisions:.3g}): the learning rate "
            f"{rate:g} is too high, or the weights were not finite to begin with. "
            "Start again with a lower alpha"
        )
