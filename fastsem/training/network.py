"""The weights and settings of a model, checked and handed to the native engine."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.engine import Engine
from fastsem._native.tables import alias_table
from fastsem.training.huffman import Tree
from fastsem.training.vocabulary import ALWAYS_KEEP

Matrix = NDArray[np.float32]

_WIDEST_WINDOW = 1 << 24
_LONGEST_SPAN = 1 << 14
_WORDS_PER_THREAD = 100_000  # a shorter run takes milliseconds, and needs every step undiluted
_COPIED_ROWS = 4096
_COPIED_USES = 250  # in a whole run, times the square of the number of threads


class Layer(NamedTuple):
    """A weight matrix, and the rows of it that each thread keeps a copy of. Slot 0 means none."""

    weights: Matrix
    rows: NDArray[np.int32]
    slots: NDArray[np.uint16]


@dataclass(frozen=True, kw_only=True)
class Network:
    vectors: Matrix
    locks: NDArray[np.float32]
    counts: NDArray[np.int64]
    keep: NDArray[np.uint32]
    window: int
    shrink_windows: bool
    pooled: bool
    average: bool
    span_size: int
    negative: int = 0
    noise: NDArray[np.float64] | None = None
    target_vectors: Matrix | None = None
    tree: Tree | None = None
    node_vectors: Matrix | None = None

    def __post_init__(self) -> None:
        words = len(self.vectors)
        for name, array in ("count", self.counts), ("sample_int", self.keep):
            if array.shape != (words,):
                raise ValueError(f"{name} must have {words} entries, not the shape {array.shape}")
        if self.tree and not self.tree.fits(words):
            raise ValueError(f"the Huffman tree is not one for these {words} words")
        if self.locks.ndim != 1 or not len(self.locks) or not np.isfinite(self.locks).all():
            raise ValueError("vectors_lockf must be a non-empty, one-dimensional array of numbers")

    def engine(self, threads: int, batch_tokens: float, total_tokens: float = 0) -> Engine:
        """An engine for a run of about `total_tokens`; with none, one that only reads weights."""
        span_size = min(self.span_size, _LONGEST_SPAN)
        uses = self.counts * (self.keep / ALWAYS_KEEP) * (total_tokens / max(self.counts.sum(), 1))
        work = uses.sum() if total_tokens else batch_tokens
        threads = max(1, int(min(threads, batch_tokens / span_size, work / _WORDS_PER_THREAD)))
        targets = nodes = noise = None
        if self.noise is not None and self.target_vectors is not None:
            noise = alias_table(self.noise)
            targets = _layer(self.target_vectors, uses + self.noise * uses.sum(), threads)
        if self.tree and self.node_vectors is not None:
            node_uses = self.tree.traffic(uses).reshape(-1, 2).sum(axis=1)
            nodes = _layer(self.node_vectors, node_uses, threads)
        return Engine(
            words=_layer(self.vectors, uses, threads),
            targets=targets,
            nodes=nodes,
            noise=noise,
            paths=self.tree,
            locks=self.locks,
            negative=self.negative,
            window=min(self.window, _WIDEST_WINDOW),
            shrink_windows=self.shrink_windows,
            pooled=self.pooled,
            average=self.average,
            span_size=span_size,
            threads=threads,
        )


def _layer(weights: Matrix, uses: NDArray[np.float64], threads: int) -> Layer:
    """Copies slow a row's learning, the more so the more there are: copy only rows that are used
    so often that it does not matter."""
    busy = np.flatnonzero(uses >= _COPIED_USES * threads**2)
    busy = busy[np.argsort(-uses[busy], kind="stable")[: _COPIED_ROWS if threads > 1 else 0]]
    slots = np.zeros(len(weights), np.uint16)
    slots[busy] = np.arange(1, len(busy) + 1)
    return Layer(weights, np.append(0, busy).astype(np.int32), slots)
