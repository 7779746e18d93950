"""Engines for a network: how many threads run, and which rows each of them keeps a copy of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.engine import Engine
from fastsem.config import machine_cores
from fastsem.training.network import Composition, Matrix, Network

_WORDS_PER_THREAD = 100_000  # a shorter run takes milliseconds, and needs every step undiluted
_COPIED_ROWS = 4096
_COPIED_ROWS_IN_STEP = 32_768  # in a repeatable run, where the busiest of the rest sets the pace
_COPIED_USES = 250  # in a whole run, times a power of the number of threads
# In a repeatable run, threads add up their steps for the other rows after each round. This is how
# often all of them together may use one such row in a round, at the default rate and window. Two
# threads can at worst overshoot by as far as they had to go; more of them diverge beyond about 32.
_ROUND_USES, _ROUND_USES_OF_TWO = 16, 64
_CLAIM_USES = 64  # likewise for a copied row between its merges; beyond that, steps are averaged
_DEFAULT_PUSH = 0.025 * 6
_SHORTEST_ROUND = 256
_LONGEST_ROUND = 1 << 21  # tokens for each thread


class Layer(NamedTuple):
    """A weight matrix, and the rows of it that each thread keeps a copy of. Slot 0 means none."""

    weights: Matrix
    rows: NDArray[np.int32]
    slots: NDArray[np.uint16] | None  # by row; None if the rows are consecutive
    most_other_uses: float


class Layers(NamedTuple):
    words: Layer
    grams: Layer | None
    targets: Layer | None
    nodes: Layer | None


def trainer(
    network: Network, threads: int, batch_tokens: float, total_tokens: float, rate: float
) -> Engine:
    """An engine for a run of about `total_tokens`, at up to that rate."""
    uses = network.uses * total_tokens
    threads = int(min(threads, batch_tokens / network.span_size, uses.sum() / _WORDS_PER_THREAD))
    # Under the softmax every step writes every row, so more threads would only collide.
    threads = 1 if network.softmax else max(threads, 1)
    if threads > 2 and not network.deterministic:  # threads that take turns only cost copied rows
        threads = min(threads, machine_cores())
    while network.deterministic and threads > 1:
        layers = copied_rows(network, uses, threads)
        busiest = max(1, *(layer.most_other_uses for layer in layers if layer))
        push = max(rate * (network.window + 1) / _DEFAULT_PUSH, 1)
        allowed = (_ROUND_USES_OF_TWO if threads == 2 else _ROUND_USES) / push
        shard = min(int(allowed * total_tokens / busiest / threads), _LONGEST_ROUND)
        if shard >= _SHORTEST_ROUND:
            return Engine(network, layers, threads, False, shard, _CLAIM_USES / push / threads)
        threads //= 2
    return Engine(network, copied_rows(network, uses, threads), threads, frozen=False)


def reader(network: Network, threads: int, frozen: bool = False) -> Engine:
    """An engine with no copies: for scoring or, if `frozen`, for inference."""
    return Engine(network, copied_rows(network, np.empty(0), 1), threads, frozen)


def copied_rows(network: Network, uses: NDArray[np.float64], threads: int) -> Layers:
    most = _COPIED_ROWS_IN_STEP if network.deterministic else _COPIED_ROWS
    grams, tree = network.subwords, network.tree
    noise = 0 if network.noise is None else network.noise
    least = _COPIED_USES * float(threads**2)
    if not network.deterministic:  # a repeatable run averages more, so its copies cost more
        least = min(least, 3 * _COPIED_USES * threads**1.5)
        if grams and network.composition != Composition.EACH:
            least *= 8  # FastText's CBOW suffers most from stale rows, and gains least by them

    def layer(weights: Matrix, traffic: Callable[[], NDArray[np.float64]]) -> Layer:
        if threads == 1:
            return Layer(weights, np.zeros(1, np.int32), None, 0)
        return _layer(weights, traffic(), least, most)

    targets, nodes = network.target_vectors, network.node_vectors
    return Layers(
        layer(network.vectors, lambda: uses * (network.composition != Composition.NONE)),
        layer(grams.vectors, lambda: grams.traffic(uses)) if grams else None,
        None if targets is None else layer(targets, lambda: uses + noise * uses.sum()),
        layer(nodes, lambda: tree.node_traffic(uses)) if tree and nodes is not None else None,
    )


def _layer(weights: Matrix, uses: NDArray[np.number], least: float, most: int) -> Layer:
    """Copies slow a row's learning, the more so the more there are: copy only rows that are used
    so often that it does not matter."""
    busy = np.flatnonzero(uses >= least)
    busy = busy[np.argsort(-uses[busy], kind="stable")[:most]]
    others = float(np.delete(uses, busy).max(initial=0))
    if len(busy) and np.ptp(busy) < 1.25 * len(busy):  # as in a sorted vocabulary
        rows = np.append(0, np.arange(busy.min(), busy.max() + 1)).astype(np.int32)
        return Layer(weights, rows, None, others)
    slots = np.zeros(len(weights), np.uint16)
    slots[busy] = np.arange(1, len(busy) + 1)
    return Layer(weights, np.append(0, busy).astype(np.int32), slots if len(busy) else None, others)
