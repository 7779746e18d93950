"""What one worker holds of a Word2Vec or FastText model: all the weights, and a working copy."""

import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.changes import take_steps
from fastsem._util.jobs import run_job
from fastsem._util.spool import release_pages
from fastsem.distributed.curvature import Curvature
from fastsem.distributed.merging import Floats, Report, Steps, add_parts
from fastsem.distributed.team import Forgotten
from fastsem.training.divergence import starting_loss
from fastsem.training.engines import reader, trainer
from fastsem.training.epochs import check_window
from fastsem.training.feed import Feed
from fastsem.training.network import Network
from fastsem.training.run import Tally

_COUNTED_TOKENS = 1 << 20  # of a range, evenly spaced


class ShardRange(NamedTuple):
    """Some tokens of the worker's shard with this place in its hand."""

    place: int
    start: int
    stop: int
    seed: int


class Orders(NamedTuple):
    round: int
    ranges: list[ShardRange]
    first_rate: float
    last_rate: float
    parts: int


class WorkerModel:
    def __init__(self, network: Network, feeds: Sequence[Feed], threads: int, total: int) -> None:
        """`total` is the tokens of the whole run."""
        self._base = [matrix.copy() for matrix in network.matrices]
        self._network = network.copy()
        self._texts = [(feed.text, feed.entries(network.keep)) for feed in feeds if feed.text]
        self._threads, self._total, self._round = threads, total, 0
        self._tally, self._seconds = Tally(), 0.0
        for text, _ in self._texts:
            check_window(network, text)

    def starting_loss(self) -> float:
        """That of the weights as they are, on this worker's text."""
        engine, losses = reader(self._network, 1), [0.0]
        losses += [starting_loss(engine, text, entries, 0) for text, entries in self._texts]
        return float(np.max(losses))

    def train(self, orders: Orders) -> list[list[Report]]:
        """For each part of the rows, a report on each matrix. The weights stay as they were."""
        if orders.round != self._round:  # Dask has made this object again, or from an old copy
            raise Forgotten("a worker has lost its weights")
        started = time.perf_counter()
        self._tally = self._take_steps(orders)
        self._seconds = time.perf_counter() - started
        rate = (orders.first_rate + orders.last_rate) / 2
        curvatures = Curvature(self._network, self._uses(orders)).measure(self._tally, rate)
        return run_job(
            lambda _: [
                self._reports(curvatures, part, orders.parts) for part in range(orders.parts)
            ]
        )

    def apply(self, parts: list[list[Steps]]) -> tuple[Tally, float]:
        """Take the merged steps, and tell how the round went here and how long it trained."""
        add_parts(self._base, parts, self._threads)
        add_parts(self._network.matrices, parts, self._threads)
        self._round += 1
        return self._tally, self._seconds

    def _take_steps(self, orders: Orders) -> Tally:
        tokens = sum(stop - start for _, start, stop, _ in orders.ranges)
        tally, rate = Tally(), orders.first_rate
        slope = (orders.last_rate - rate) / max(tokens, 1)
        engine = trainer(self._network, self._threads, tokens, self._total)
        for place, start, stop, seed in orders.ranges:
            text, entries = self._texts[place]
            rates = rate - slope * start, rate + slope * (len(text.ids) - start)
            tally.add(*run_job(partial(engine.train, *text, entries, *rates, seed, start, stop)))
            rate += slope * (stop - start)
            release_pages(text.ids)
        return tally

    def _uses(self, orders: Orders) -> NDArray[np.float64]:
        """In proportion to how often the round trains on each word."""
        uses = np.zeros(len(self._network.vectors))
        for place, start, stop, _ in orders.ranges:
            text, entries = self._texts[place]
            share = 1.0
            if self._network.shuffle:  # the range is then spread over the whole shard
                start, stop, share = 0, len(text.ids), (stop - start) / len(text.ids)
            step = (stop - start) // _COUNTED_TOKENS + 1
            counts = share * step * np.bincount(text.ids[start:stop:step], minlength=len(entries))
            uses += np.bincount(entries[:, 0], counts * entries[:, 1].astype(float), len(uses))
            release_pages(text.ids)
        return uses

    def _reports(
        self, curvatures: list[tuple[Floats, Floats]], part: int, parts: int
    ) -> list[Report]:
        reports = []
        for moved, base, (pulls, moment) in zip(
            self._network.matrices, self._base, curvatures, strict=True
        ):
            steps = Steps(*take_steps(moved, base, part, parts, self._threads))
            reports.append(Report(steps, pulls[steps.rows], moment))
        return reports
