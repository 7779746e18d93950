"""Vectors for new documents, from a model that stays as it is."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastsem._native.common.control import Control
from fastsem._native.sgd.engine import Engine
from fastsem._util.jobs import run_job
from fastsem._util.progress import progress_bar
from fastsem.config import thread_count
from fastsem.training.engines import reader
from fastsem.training.feed import Feed
from fastsem.training.network import Network

_BRIEF_STEPS = 20_000  # not worth another thread


class Inference:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._idle: list[Engine] = []  # of one thread each; callers on many threads take one apiece

    def infer(
        self, feed: Feed, tag_count: int, rates: NDArray[np.float64], seed: int, workers: int
    ) -> NDArray[np.float32]:
        vectors = [np.empty((0, self._network.vectors.shape[1]), np.float32)]
        for batch in feed.batches():
            arguments = *batch, feed.entries(self._network.keep), tag_count, rates, seed
            if len(batch.ids) * len(rates) < _BRIEF_STEPS and not self._network.softmax:
                try:
                    engine = self._idle.pop()
                except IndexError:
                    engine = reader(self._network, 1, frozen=True)
                vectors.append(engine.infer(*arguments, Control()))
                self._idle.append(engine)
                continue
            engine = reader(self._network, thread_count(workers), frozen=True)
            with progress_bar("Inferring", "documents", len(batch.ends)) as show:
                vectors.append(run_job(partial(engine.infer, *arguments), show))
        return np.concatenate(vectors)
