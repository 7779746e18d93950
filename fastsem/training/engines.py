"""Engines for a network: how many threads run, which rows they copy, and how often they merge."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.engine import Engine
from fastsem.config import machine_cores
from fastsem.training import convergence
from fastsem.training.network import Composition, Matrix, Network
from fastsem.training.row_rates import Rates


class Pace(NamedTuple):
    """Sizes are in tokens. A thread takes a claim, walks it span by span, and merges its copies."""

    threads: int
    span: int
    claim: int
    #: What each thread trains on in a round, if they keep in step so that runs repeat; or 0.
    shard: int
    #: The reach for each use of an input row and of an output row, and for a block of inputs.
    input_reach: float
    output_reach: float
    block_reach: float = convergence.BLOCK_REACH
    merge_uses: int = convergence.MERGE_USES
    #: While a span's words are more crowded than this, spans halve, down to so many tokens.
    most_crowding: float = convergence.MOST_CROWDING
    crowded_span: int = convergence.CROWDED_TOKENS
    #: For one step at a row's own rate, and for the consecutive positions of a run.
    gain_reach: float = convergence.REACH
    run_reach: float = convergence.REACH
    position_rate: float = convergence.POSITION_RATE


class Layer(NamedTuple):
    """A weight matrix, and the rows of it that each thread keeps a copy of. Slot 0 means none."""

    weights: Matrix
    rows: NDArray[np.int32]
    #: By row, or by its low bits if they are fewer than the rows. None if the rows are consecutive.
    slots: NDArray[np.uint16] | None
    most_other_uses: float
    rates: Rates | None = None


class Layers(NamedTuple):
    words: Layer
    grams: Layer | None
    targets: Layer | None
    nodes: Layer | None
    positions: Layer | None = None


def trainer(network: Network, threads: int, batch_tokens: float, total_tokens: float) -> Engine:
    """An engine for a run of about `total_tokens`."""
    uses = network.uses * total_tokens
    threads = useful_threads(network, threads, batch_tokens, uses.sum())
    layers = copied_rows(network, uses, threads)
    return Engine(network, layers, pace_of(network, layers, threads, total_tokens), frozen=False)


def reader(network: Network, threads: int, frozen: bool = False) -> Engine:
    """An engine with no copies: for scoring or, if `frozen`, for inference."""
    layers = copied_rows(network, np.empty(0), 1)
    return Engine(network, layers, pace_of(network, layers, 1, 0)._replace(threads=threads), frozen)


def useful_threads(network: Network, threads: int, batch_tokens: float, words: float) -> int:
    if network.softmax:  # every step writes every row, so more threads would only collide
        return 1
    needed = convergence.WORDS_PER_THREAD * (convergence.IN_STEP if network.deterministic else 1)
    most = min(batch_tokens / network.span_size, 1 + math.sqrt(words / needed))
    threads = max(int(min(threads, most)), 1)
    if threads > 2 and not network.deterministic:  # threads that take turns only cost copied rows
        return min(threads, machine_cores())
    return threads


def pace_of(network: Network, layers: Layers, threads: int, total_tokens: float) -> Pace:
    claim, shard, composed = network.span_size, 0, convergence.COMPOSED_TOKENS[1]
    if threads > 1:
        each = total_tokens / threads
        claim = min(claim, max(int(each / convergence.CLAIMS), convergence.SHORTEST_CLAIM))
        busiest = max(1, *(layer.most_other_uses for layer in layers if layer))
        unseen = convergence.UNSEEN_USES * each / busiest
        composed = int(np.clip(unseen, *convergence.COMPOSED_TOKENS))
        if network.deterministic:
            shard = int(
                np.clip(
                    min(unseen, each / convergence.ROUNDS),
                    convergence.SHORTEST_CLAIM,
                    convergence.LONGEST_ROUND,
                )
            )
    span = min(claim, composed) if network.subwords else claim
    # A word is an input throughout its window. As a target it meets each input, or just their pool.
    inputs = 1 if network.composition == Composition.NONE else network.window + 1
    outputs = inputs if network.composition == Composition.EACH else 1
    return Pace(
        threads, span, claim, shard, convergence.REACH / inputs, convergence.REACH / outputs
    )


def copied_rows(network: Network, uses: NDArray[np.float64], threads: int) -> Layers:
    most = convergence.COPIED_ROWS_IN_STEP if network.deterministic else convergence.COPIED_ROWS
    grams, tree = network.subwords, network.tree
    noise = 0 if network.noise is None else network.noise
    least = convergence.MERGE_USES * convergence.MERGES * threads

    def layer(weights: Matrix, traffic: Callable[[], NDArray[np.float64]], name: str) -> Layer:
        rates = getattr(network.rates, name, None)
        if threads == 1:
            return Layer(weights, np.zeros(1, np.int32), None, 0, rates)
        return busiest_rows(weights, traffic(), least, most, rates)

    targets, nodes = network.target_vectors, network.node_vectors
    positions = network.position_weights
    return Layers(
        layer(network.vectors, lambda: uses * (network.composition != Composition.NONE), "words"),
        layer(grams.vectors, lambda: grams.traffic(uses), "grams") if grams else None,
        None if targets is None else layer(targets, lambda: uses + noise * uses.sum(), "words"),
        layer(nodes, lambda: tree.node_traffic(uses), "nodes")
        if tree and nodes is not None
        else None,
        None if positions is None else _all_rows(positions, is_copied=len(uses) > 0),
    )


def _all_rows(weights: Matrix, is_copied: bool) -> Layer:
    """Even one thread gains by copies of rows that every step uses, since copies are aligned."""
    return Layer(
        weights, np.append(0, np.arange(len(weights) * is_copied)).astype(np.int32), None, 0
    )


def busiest_rows(
    weights: Matrix, uses: NDArray[np.number], least: float, most: int, rates: Rates | None = None
) -> Layer:
    """Copy the `most` busiest rows, of those that the run uses at least `least` times."""
    busy = np.flatnonzero(uses >= least)
    busy = busy[np.argsort(-uses[busy], kind="stable")[:most]]
    others = float(np.delete(uses if rates is None else uses * rates, busy).max(initial=0))
    if len(busy) and np.ptp(busy) < 1.25 * len(busy):  # as in a sorted vocabulary
        rows = np.append(0, np.arange(busy.min(), busy.max() + 1)).astype(np.int32)
        return Layer(weights, rows, None, others, rates)
    slots = np.zeros(len(weights), np.uint16)
    slots[busy] = np.arange(1, len(busy) + 1)
    return Layer(
        weights, np.append([0], busy).astype(np.int32), slots if len(busy) else None, others, rates
    )
