"""Word2Vec and FastText on a cluster. In each round every worker trains on some of its text, the
steps are merged by parts of the rows, and all workers and the client take the merged step.

The client's model is therefore always whole, and a round that loses a worker is simply run again.
"""

import logging
import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fastsem.config import thread_count
from fastsem.distributed.merging import add_parts, merge
from fastsem.distributed.team import Team
from fastsem.distributed.text import DealtText
from fastsem.distributed.worker_model import Orders, ShardRange, WorkerModel
from fastsem.models.word2vec import Word2Vec
from fastsem.training import convergence
from fastsem.training.divergence import check_loss
from fastsem.training.epochs import Passes
from fastsem.training.network import Network
from fastsem.training.run import Run, Schedule

logger = logging.getLogger(__name__)


class Rounds(Passes):
    """`merges` are for each epoch. `edited` says that callbacks may change the weights."""

    def __init__(self, model: Word2Vec, text: DealtText, merges: int | None, edited: bool) -> None:
        self._model, self._text, self._merges, self._edited = model, text, merges, edited
        self._team: Team | None = None
        self._models: list[Any] = []
        self._round, self._starting_loss = 0, 0.0

    def open(self, schedule: Schedule) -> list[int]:
        schedule.cover(*self._text.total)
        return [*self._text.total, self._text.shard_bytes, len(self._text.sizes)]

    def train_epoch(
        self, run: Run, show: Callable[[float], None], pause: Callable[[], None]
    ) -> None:
        text, network = self._text, self._model._network()
        self._team = None if self._edited else self._team
        run.shard_positions = run.shard_positions or [0] * len(text.sizes)
        while run.position < text.total.tokens:
            text.retry(partial(self._train_round, network, run))
            check_loss(run.tally, self._starting_loss, network, run.schedule.highest)
            show(run.epoch + run.position / text.total.tokens)
            if run.position < text.total.tokens:
                pause()
        run.tally.sentences, run.tally.tokens = text.total
        run.tally.has_context = text.total.tokens > text.total.sentences

    def finish(self) -> None:
        self._models = []

    def _train_round(self, network: Network, run: Run) -> None:
        team = self._text.team
        if team is not self._team:
            self._hand_out(network, run)
        started, positions = time.perf_counter(), self._next_positions(network, run)
        reports = [
            team.submit(rank, partial(WorkerModel.train, orders=orders), self._models[rank])
            for rank, orders in enumerate(self._orders(run, positions))
        ]
        parts = team.exchange(reports, [partial(merge, threads) for threads in team.threads])
        del reports
        outcomes = [
            team.submit(rank, WorkerModel.apply, model, parts)
            for rank, model in enumerate(self._models)
        ]
        results = team.gather(parts + outcomes)
        steps, (tallies, seconds) = results[: len(team)], zip(*results[len(team) :], strict=True)
        add_parts(network.matrices, steps, thread_count(self._model.workers))
        for tally in tallies:
            run.tally.add(tally.trained, tally.predictions, tally.decisions, tally.loss)
        size = sum(array.nbytes for part in steps for each in part for array in each) / 1e6
        rest = time.perf_counter() - started - max(seconds)
        logger.info("trained for %.2f s, then merged %.1f MB in %.2f s", max(seconds), size, rest)
        run.shard_positions, run.position = positions, sum(positions)
        self._round += 1

    def _hand_out(self, network: Network, run: Run) -> None:
        team, total = self._text.team, self._text.total.tokens * run.schedule.epochs
        weights, feeds = team.send(0, network), self._text.feeds(self._model.wv.key_to_index)
        self._models = [
            team.submit(
                rank, partial(WorkerModel, threads=threads, total=total), weights, feeds[rank]
            )
            for rank, threads in enumerate(team.threads)
        ]
        losses = [
            team.submit(rank, WorkerModel.starting_loss, each)
            for rank, each in enumerate(self._models)
        ]
        self._starting_loss = float(np.max(team.gather(losses)))
        self._team, self._round = team, 0

    def _next_positions(self, network: Network, run: Run) -> list[int]:
        """Each busy worker goes through its shards in order, by the same share of what it has left.
        In a run that is too short for all of them at once, the others wait their turn."""
        text, epochs, positions = self._text, run.schedule.epochs, list(run.shard_positions)
        words = network.uses.sum() * text.total.tokens * epochs
        workers = min(len(text.hands), int(1 + math.sqrt(words / convergence.WORDS_PER_WORKER)))
        merges = self._merges or self._usual_merges(workers, epochs)
        lefts = [{n: text.sizes[n].tokens - positions[n] for n in hand} for hand in text.hands]
        busy = [left for left in lefts if any(left.values())][:workers]
        to_do = sum(sum(left.values()) for left in busy) / text.total.tokens
        share = 1 / max(round(to_do * merges), 1)
        if network.shuffle:  # each shard moves on by that share
            busy = [{number: tokens} for left in busy for number, tokens in left.items()]
        for left in busy:
            tokens = math.ceil(share * sum(left.values()))
            for number in left:
                positions[number] += min(tokens, left[number])
                tokens -= min(tokens, left[number])
        return positions

    def _usual_merges(self, workers: int, epochs: int) -> int:
        rounds = min(convergence.ROUNDS_PER_WORKER * workers, convergence.MOST_ROUNDS)
        rounds *= 1 if self._model.sg else 2
        return math.ceil(rounds / epochs) if workers > 1 else 1

    def _orders(self, run: Run, positions: list[int]) -> list[Orders]:
        text, starts = self._text, run.shard_positions
        progress = (run.epoch + sum(each) / text.total.tokens for each in (starts, positions))
        first_rate, last_rate = map(run.schedule.rate, progress)
        seeds = self._model.random.randint(2**63, size=len(starts), dtype=np.int64).tolist()
        if self._model.shuffle:  # a shard's order must hold for the whole epoch
            run.seed = run.seed if run.position else seeds[0]
            seeds = np.random.default_rng(run.seed).integers(2**63, size=len(starts)).tolist()
        ranges = [
            [
                ShardRange(place, starts[number], positions[number], seeds[number])
                for place, number in enumerate(hand)
                if starts[number] < positions[number]
            ]
            for hand in text.hands
        ]
        return [Orders(self._round, each, first_rate, last_rate, len(ranges)) for each in ranges]
