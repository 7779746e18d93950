"""The weights and settings of a model, checked and ready for the native engine."""

import dataclasses
import enum
import functools
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.tables import alias_table
from fastsem.training import convergence
from fastsem.training.huffman import Tree
from fastsem.training.row_rates import RowRates, rates_for
from fastsem.training.vocabulary import ALWAYS_KEEP

Matrix = NDArray[np.float32]

WIDEST_WINDOW, WIDEST_WEIGHTED_WINDOW = 1 << 20, 1 << 10
LONGEST_SPAN = 1 << 14
MOST_NEGATIVES = 1 << 16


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


class Documents(NamedTuple):
    vectors: Matrix
    locks: Matrix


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
    #: How many labels are predicted; or None, if the words themselves are.
    label_count: int | None = None
    target_vectors: Matrix | None = None
    tree: Tree | None = None
    node_vectors: Matrix | None = None
    #: A row for each offset from -window to window but 0.
    position_weights: Matrix | None = None
    row_rates: bool = False
    shuffle: bool = False
    #: Memory that engines hand on from epoch to epoch, since fresh pages are slow to touch.
    scratch: dict[object, Matrix] = field(default_factory=dict)

    def __post_init__(self) -> None:
        words = len(self.vectors)
        for name, array in ("count", self.counts), ("sample_int", self.keep):
            if array.shape != (words,):
                raise ValueError(f"{name} must have {words} entries, not the shape {array.shape}")
        if self.tree and not self.tree.fits(self.target_count):
            raise ValueError(f"the Huffman tree is not one for these {self.target_count} words")
        if self.subwords and not self.subwords.fit(words):
            raise ValueError(f"buckets_word is not one for these {words} words and their buckets")
        if self.composition != Composition.CONCATENATE and self.output_dim != self.vectors.shape[1]:
            raise ValueError("layer1_size must equal vector_size")

    @property
    def target_count(self) -> int:
        return len(self.vectors) if self.label_count is None else self.label_count

    @functools.cached_property
    def alias_table(self) -> NDArray[np.uint32] | None:
        return None if self.noise is None else alias_table(self.noise)

    @functools.cached_property
    def rates(self) -> RowRates | None:
        if not self.row_rates:
            return None
        words, grams, composed = rates_for(uses := self.uses), None, None
        if parts := self.subwords:
            grams, sizes = rates_for(parts.traffic(uses)), np.diff(parts.starts)
            sums = np.append(0, np.cumsum(grams[parts.rows], dtype=float))[parts.starts]
            composed = ((words + np.diff(sums)) / (1 + sizes)).astype(np.float32)
        nodes = rates_for(self.tree.node_traffic(uses)) if self.tree else None
        return RowRates(words, grams, nodes, composed)

    @property
    def bias(self) -> float:
        """Added to each dot product under position weights, as in noise-contrastive estimation.
        Otherwise the vectors spend a direction, and their first steps, on learning it."""
        return 0 if self.position_weights is None else -math.log(max(self.negative, 1))

    @property
    def averages_parts(self) -> bool:
        """Whether a word with subwords counts as one input, and not as many as it has parts."""
        return self.composition == Composition.EACH or self.position_weights is not None

    def shuffled_block(self, tokens: int) -> int:
        """How many tokens of such a text stay together; 0 if it keeps its order."""
        return self.shuffle * max(tokens // convergence.SHUFFLED_BLOCKS, convergence.SHORTEST_BLOCK)

    @property
    def uses(self) -> NDArray[np.float64]:
        """How often each word is trained on, for each token of the text."""
        uses: NDArray[np.float64] = self.counts * (self.keep / ALWAYS_KEEP)
        return uses / max(int(self.counts.sum()), 1)

    @property
    def matrices(self) -> list[Matrix]:
        """Those that there are of words, n-grams, targets, nodes and positions."""
        grams = self.subwords.vectors if self.subwords else None
        every = self.vectors, grams, self.target_vectors, self.node_vectors, self.position_weights
        return [matrix for matrix in every if matrix is not None]

    def copy(self) -> "Network":
        """With `matrices` of its own."""
        grams, targets, nodes = self.subwords, self.target_vectors, self.node_vectors
        positions = self.position_weights
        return dataclasses.replace(
            self,
            vectors=self.vectors.copy(),
            subwords=grams._replace(vectors=grams.vectors.copy()) if grams else None,
            target_vectors=None if targets is None else targets.copy(),
            node_vectors=None if nodes is None else nodes.copy(),
            position_weights=None if positions is None else positions.copy(),
            scratch={},
        )


def as_locks(name: str, values: object) -> Matrix:
    locks = np.array(values, np.float32, ndmin=1)
    if locks.ndim != 1 or not len(locks) or not np.isfinite(locks).all():
        raise ValueError(f"{name} must be a non-empty, one-dimensional array of numbers")
    return locks
