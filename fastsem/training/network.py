"""The weights and settings of a model, checked and handed to the native engine."""

import dataclasses
import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.engine import Engine
from fastsem._native.tables import alias_table
from fastsem.config import machine_cores
from fastsem.training.huffman import Tree
from fastsem.training.vocabulary import ALWAYS_KEEP

Matrix = NDArray[np.float32]

WIDEST_WINDOW = 1 << 20
LONGEST_SPAN = 1 << 14
MOST_NEGATIVES = 1 << 16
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
_LONGEST_COMPOSED, _MISSED_STEPS = 512, 2
_LONGEST_ROUND = 1 << 21  # tokens for each thread


class Composition(enum.IntEnum):
    """How the words around a position predict it. The numbers are those of worker.pxd."""

    NONE = 0
    EACH = 1
    MEAN = 2
    SUM = 3
    CONCATENATE = 4


class Subwords(NamedTuple):
    """Word i's n-grams have the `rows[starts[i]:starts[i + 1]]` of `vectors`."""

    vectors: Matrix
    locks: Matrix
    starts: NDArray[np.int64]
    rows: NDArray[np.int32]

    def fit(self, words: int) -> bool:
        in_range = 0 <= self.rows.min() <= self.rows.max() < len(self.vectors)
        return len(self.starts) == words + 1 and bool(in_range)

    def traffic(self, uses: NDArray[np.float64]) -> NDArray[np.float64]:
        """How often each row is used, by words that are used so often."""
        visits = np.repeat(uses, np.diff(self.starts))
        return np.bincount(self.rows, visits, len(self.vectors)).astype(np.float64, copy=False)

    def overlap(self, uses: NDArray[np.float64]) -> float:
        """How much of a token's step reaches a different word, through the n-grams they share."""
        traffic, sizes = self.traffic(uses), np.diff(self.starts)
        return float((traffic @ traffic - sizes @ uses**2) / max((sizes + 1) @ uses, 1e-30))


class Documents(NamedTuple):
    vectors: Matrix
    locks: Matrix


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


@dataclass(frozen=True, kw_only=True)
class Network:
    vectors: Matrix
    locks: Matrix
    counts: NDArray[np.int64]
    keep: NDArray[np.uint32]
    window: int
    shrink_windows: bool
    composition: Composition
    span_size: int
    output_dim: int
    subwords: Subwords | None = None
    documents: Documents | None = None
    padding: int = 0
    negative: int = 0
    noise: NDArray[np.float64] | None = None
    softmax: bool = False
    deterministic: bool = False
    target_vectors: Matrix | None = None
    tree: Tree | None = None
    node_vectors: Matrix | None = None
    #: Memory that engines hand on from epoch to epoch, since fresh pages are slow to touch.
    scratch: dict[object, Matrix] = field(default_factory=dict)

    def __post_init__(self) -> None:
        words = len(self.vectors)
        for name, array in ("count", self.counts), ("sample_int", self.keep):
            if array.shape != (words,):
                raise ValueError(f"{name} must have {words} entries, not the shape {array.shape}")
        if self.tree and not self.tree.fits(words):
            raise ValueError(f"the Huffman tree is not one for these {words} words")
        if self.subwords and not self.subwords.fit(words):
            raise ValueError(f"buckets_word is not one for these {words} words and their buckets")
        if self.composition != Composition.CONCATENATE and self.output_dim != self.vectors.shape[1]:
            raise ValueError("layer1_size must equal vector_size")

    @functools.cached_property
    def alias_table(self) -> NDArray[np.uint32] | None:
        return None if self.noise is None else alias_table(self.noise)

    @property
    def uses(self) -> NDArray[np.float64]:
        """How often each word is trained on, for each token of the text."""
        uses: NDArray[np.float64] = self.counts * (self.keep / ALWAYS_KEEP)
        return uses / max(int(self.counts.sum()), 1)

    @property
    def matrices(self) -> list[Matrix]:
        """Those that there are of words, n-grams, targets and nodes."""
        grams = self.subwords.vectors if self.subwords else None
        every = self.vectors, grams, self.target_vectors, self.node_vectors
        return [matrix for matrix in every if matrix is not None]

    @functools.cached_property
    def composed_span(self) -> int:
        """The tokens whose words are composed at once, and so miss each other's steps. Those add
        up in shared n-grams, and overshoot if keys are as alike as "item17" and "item52"."""
        overlap = self.subwords.overlap(self.uses) if self.subwords else 0
        return int(np.clip(_MISSED_STEPS / max(overlap, 1e-9), 1, _LONGEST_COMPOSED))

    def copy(self) -> "Network":
        """With `matrices` of its own."""
        grams, targets, nodes = self.subwords, self.target_vectors, self.node_vectors
        return dataclasses.replace(
            self,
            vectors=self.vectors.copy(),
            subwords=grams._replace(vectors=grams.vectors.copy()) if grams else None,
            target_vectors=None if targets is None else targets.copy(),
            node_vectors=None if nodes is None else nodes.copy(),
            scratch={},
        )

    def trainer(
        self, threads: int, batch_tokens: float, total_tokens: float, rate: float
    ) -> Engine:
        """An engine for a run of about `total_tokens`, at up to that rate."""
        uses = self.uses * total_tokens
        threads = int(min(threads, batch_tokens / self.span_size, uses.sum() / _WORDS_PER_THREAD))
        # Under the softmax every step writes every row, so more threads would only collide.
        threads = 1 if self.softmax else max(threads, 1)
        if threads > 2 and not self.deterministic:  # threads that take turns only cost copied rows
            threads = min(threads, machine_cores())
        while self.deterministic and threads > 1:
            layers = self._layers(uses, threads)
            busiest = max(1, *(layer.most_other_uses for layer in layers if layer))
            push = max(rate * (self.window + 1) / _DEFAULT_PUSH, 1)
            allowed = (_ROUND_USES_OF_TWO if threads == 2 else _ROUND_USES) / push
            shard = min(int(allowed * total_tokens / busiest / threads), _LONGEST_ROUND)
            if shard >= _SHORTEST_ROUND:
                return Engine(self, layers, threads, False, shard, _CLAIM_USES / push / threads)
            threads //= 2
        return Engine(self, self._layers(uses, threads), threads, frozen=False)

    def reader(self, threads: int, frozen: bool = False) -> Engine:
        """An engine with no copies: for scoring or, if `frozen`, for inference."""
        return Engine(self, self._layers(np.zeros(len(self.counts)), 1), threads, frozen)

    def _layers(self, uses: NDArray[np.float64], threads: int) -> Layers:
        most = _COPIED_ROWS_IN_STEP if self.deterministic else _COPIED_ROWS
        grams, tree, noise = self.subwords, self.tree, 0 if self.noise is None else self.noise
        least = _COPIED_USES * min(threads**2, 3 * threads**1.5)
        if grams and self.composition != Composition.EACH and not self.deterministic:
            least *= 8  # FastText's CBOW suffers most from stale rows, and gains least by them

        def layer(weights: Matrix, traffic: Callable[[], NDArray[np.float64]]) -> Layer:
            if threads == 1:
                return Layer(weights, np.zeros(1, np.int32), None, 0)
            return _layer(weights, traffic(), least, most)

        targets, nodes = self.target_vectors, self.node_vectors
        return Layers(
            layer(self.vectors, lambda: uses * (self.composition != Composition.NONE)),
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


def as_locks(name: str, values: object) -> Matrix:
    locks = np.array(values, np.float32, ndmin=1)
    if locks.ndim != 1 or not len(locks) or not np.isfinite(locks).all():
        raise ValueError(f"{name} must be a non-empty, one-dimensional array of numbers")
    return locks
