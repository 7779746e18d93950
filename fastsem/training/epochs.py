"""Passes over a corpus: the learning rate, progress and pauses."""

import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastsem._util.jobs import Job, run_job
from fastsem._util.spool import release_pages
from fastsem.corpora.batch import Batch
from fastsem.training.divergence import check_loss, starting_loss
from fastsem.training.engines import reader, trainer
from fastsem.training.feed import Feed
from fastsem.training.network import WIDEST_WINDOW, Network
from fastsem.training.run import Run, Schedule

_STRETCH = 1 << 23  # tokens for each thread


class Passes(ABC):
    """How a model's epochs meet a corpus: on this machine, or on a cluster."""

    @abstractmethod
    def open(self, schedule: Schedule) -> list[int]:
        """Read the corpus, and return what tells it from another."""

    @abstractmethod
    def train_epoch(
        self, run: Run, show: Callable[[float], None], pause: Callable[[], None]
    ) -> None:
        """Go on from where `run` is. Call `pause` now and then, when the weights agree with it."""

    @abstractmethod
    def finish(self) -> None:
        """Let go of the corpus."""


def train_epoch(
    network: Network,
    feed: Feed,
    run: Run,
    threads: int,
    random: np.random.RandomState,
    show: Callable[[float], None],
    pause: Callable[[], None],
) -> None:
    """Train on each batch while reading the next, with a pause every few seconds."""
    schedule, tally, engine, at_start = run.schedule, run.tally, None, None
    batches = itertools.islice(feed.batches(), run.batches, None)
    batch = next(batches, None)
    while batch is not None:
        sizes = tally.sentences + len(batch.ends), tally.tokens + len(batch.ids)
        start = run.epoch + schedule.share(tally.sentences, tally.tokens)
        end = run.epoch + schedule.share(*sizes)
        following = functools.cache(partial(next, batches, None))
        if len(batch.ids):
            check_window(network, batch)
            if engine is None:
                tally.expected = tally.expected or sizes[1] / (1 if feed.text else end - run.epoch)
                engine = trainer(network, threads, tally.expected, tally.expected * schedule.epochs)
            run.seed = run.seed if run.position else int(random.randint(2**63, dtype=np.int64))
            tags, entries = feed.tags(batch), feed.entries(network.keep)
            engine.take_tags(tags)
            if at_start is None:
                scorer = engine if engine.threads == 1 else reader(network, 1)  # with no copies
                scorer.take_tags(tags)
                at_start = starting_loss(scorer, batch, entries, run.seed)
            rates = schedule.rate(start), schedule.rate(end)
            train = partial(engine.train, *batch, entries, *rates, run.seed)
            while run.position < len(batch.ids):
                stop = min(run.position + engine.threads * _STRETCH, len(batch.ids))
                with Job(partial(train, run.position, stop)) as job:
                    following()
                    tally.add(*job.result(partial(_report, batch, run.position, start, end, show)))
                check_loss(tally, at_start, network, schedule.highest)
                run.position = stop
                if stop < len(batch.ids):
                    pause()
        tally.has_context = tally.has_context or _has_context(batch)
        (tally.sentences, tally.tokens), run.batches, run.position = sizes, run.batches + 1, 0
        show(end)
        if (batch := following()) is not None:
            pause()
    schedule.cover(tally.sentences, tally.tokens)


def sentence_losses(
    network: Network, feed: Feed, batch: Batch, threads: int
) -> NDArray[np.float64]:
    if not len(batch.ids):
        return np.zeros(len(batch.ends))
    engine = reader(network, min(threads, 1 + len(batch.ids) // 10_000))
    return run_job(partial(engine.losses, *batch, feed.entries(network.keep)))


def check_window(network: Network, batch: Batch) -> None:
    if network.window == WIDEST_WINDOW and np.diff(batch.starts).max() > WIDEST_WINDOW:
        raise ValueError(f"with sentences of over {WIDEST_WINDOW:,} tokens, window must be less")


def _has_context(batch: Batch) -> bool:
    """Whether any sentence has two tokens."""
    return len(batch.ids) > len(batch.ends) or bool((np.diff(batch.ends, prepend=0) > 1).any())


def _report(
    batch: Batch, first: int, start: float, end: float, show: Callable[[float], None], done: int
) -> None:
    show(start + (end - start) * min(1.0, (first + done) / len(batch.ids)))
    release_pages(batch.ids)
    release_pages(batch.ends)
