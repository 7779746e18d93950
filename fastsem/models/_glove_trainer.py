"""The `Trainer` of GloVe, and the counts that it trains on."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fastsem._util import sparse
from fastsem._util.checks import positive_number, real_number, whole_number
from fastsem.config import thread_count
from fastsem.models._glove_weights import GloVeWeights
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.training.fingerprints import require_same
from fastsem.training.loop import Trainer
from fastsem.training.run import GloVeRun
from fastsem.training.tiles import Cells, Tiles

logger = logging.getLogger("fastsem.models.glove")

_SAFE_RATE = 0.25


def checked_settings(model: Any, alpha: float) -> tuple[float, float, float]:
    return (
        real_number("alpha", alpha, least=0),
        positive_number("x_max", model.x_max),
        real_number("exponent", model.exponent, least=0),
    )


def new_run(model: Any, epochs: int | None = None, alpha: float | None = None) -> GloVeRun:
    return GloVeRun(
        whole_number("epochs", model.epochs if epochs is None else epochs, least=1),
        checked_settings(model, model.alpha if alpha is None else alpha)[0],
    )


def unfinished_run(model: Any) -> GloVeRun | None:
    if model._run is None and not model.loss_history:
        raise RuntimeError("this model's training has not begun: call train")
    return None if model._run is None else GloVeRun(**model._run)


def seeds_of(model: Any, run: GloVeRun) -> list[int]:
    """For subsampling and for shuffling. Both are always drawn, so that text and its counts give
    the same vectors."""
    GloVeWeights(model).follow_words()  # which may draw too
    run.seeds = run.seeds or model.random.randint(2**31, size=2).tolist()
    return run.seeds


def local_tiles(model: Any, run: GloVeRun, source: Any) -> Tiles:
    """Of an EncodedCorpus, a Cooccurrence or a matrix."""
    counting_seed, seed = seeds_of(model, run)
    if not (isinstance(source, Cooccurrence) or sparse.is_sparse(source)):
        names = "window", "weighting", "side", "sample", "workers", "memory_limit"
        settings = {name: getattr(model, name) for name in names}
        source = Cooccurrence(
            source, vocabulary=model.wv.index_to_key, seed=counting_seed, **settings
        )
    keys: Sequence[Any]
    if isinstance(source, Cooccurrence):
        matrix, keys = source.matrix, source.index_to_key
    else:
        matrix, keys = source, range(source.shape[0])
    words = np.array([model.wv.key_to_index.get(key, -1) for key in keys], np.int32)
    rows = np.full(len(model.wv), -1, np.int64)
    rows[words[words >= 0]] = np.flatnonzero(words >= 0)
    contexts = words if model.summed else np.arange(len(model.context_vectors), dtype=np.int32)
    if matrix.shape[1] != len(contexts):
        raise ValueError(f"the matrix must have {len(contexts)} columns, not {matrix.shape[1]}")
    budget, threads = (
        model.memory_limit - sparse.bytes_in_memory(matrix),
        thread_count(model.workers),
    )
    return Tiles(matrix, rows, contexts, model.vector_size, seed, threads, budget)


class GloVeTrainer(Trainer):
    """Trains on `cells`, which are on this machine or on a cluster."""

    run: GloVeRun

    def __init__(self, model: Any, run: GloVeRun, cells: Cells) -> None:
        if not len(cells):
            raise ValueError("there are no co-occurrences to learn from: the matrix is empty")
        self._model, self.run, self._cells = model, run, cells
        self._keys, self._settings = list(model.wv.index_to_key), checked_settings(model, run.alpha)

    def open(self) -> None:
        require_same(self.run.cells in (None, len(self._cells)))
        self.run.cells = len(self._cells)

    def train_epoch(self, show: Callable[[float], None], pause: Callable[[], None]) -> None:
        model, cells, epoch = self._model, self._cells, self.run.epoch
        if model.wv.index_to_key != self._keys:
            raise RuntimeError("the vocabulary cannot change in the middle of training")
        words, contexts = (weights := GloVeWeights(model)).sides()
        threads, (rate, *weighting) = thread_count(model.workers), self._settings
        cost = cells.train_epoch(
            words, contexts, self._settings, model.random, threads, lambda done: show(epoch + done)
        )
        weights.publish(words)
        too_high = rate > _SAFE_RATE and cost > 0.1 + 2 * cells.untrained_cost(*weighting)
        if too_high or not math.isfinite(cost):
            raise FloatingPointError(
                f"training diverged (cost {cost:.3g}): the learning rate {rate:g} is too high, "
                "or the weights were not finite to begin with. Start again with a lower alpha"
            )
        model.loss_history.append(cost)
        logger.info("trained on %d cells; cost %.5f", len(cells), cost)

    def close(self, is_finished: bool) -> None:
        """Each epoch has published its vectors already."""
