"""The weights and settings of a model, checked and handed to the native engine."""

import os
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsem._native.engine import Engine
from fastsem._native.tables import alias_table
from fastsem.training.huffman import Tree
from fastsem.training.vocabulary import ALWAYS_KEEP

Matrix = NDArray[np.float32]

_WIDEST_WINDOW = 1 << 24
_LONGEST_SPAN = 1 << 14
_COPIED_ROWS = int(os.environ.get("HOT", 4096))
_USES_TO_LEARN = int(os.environ.get("LEARN", 250))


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
        if self.tree and self.tree.word_count != words:
            raise ValueError(f"the Huffman tree has {self.tree.word_count} words, not {words}")
        if self.locks.ndim != 1 or not len(self.locks) or not np.isfinite(self.locks).all():
            raise ValueError("vectors_lockf must be a non-empty, one-dimensional array of numbers")

    def engine(self, threads: int, batch_tokens: float, total_tokens: float = 0) -> Engine:
        """An engine for a run of about `total_tokens`; with none, one that only reads weights."""
        span_size = min(self.span_size, _LONGEST_SPAN)
        threads = max(1, min(threads, int(batch_tokens / span_size + 0.5)))
        uses = self.counts * (self.keep / ALWAYS_KEEP) * (total_tokens / max(self.counts.sum(), 1))
        targets = nodes = noise = None
        if self.noise is not None and self.target_vectors is not None:
            noise = alias_table(self.noise)
            targets = self.target_vectors, _busiest(uses + self.noise * uses.sum(), threads)
        if self.tree and self.node_vectors is not None:
            node_uses = self.tree.traffic(uses).reshape(-1, 2).sum(axis=1)
            nodes = self.node_vectors, _busiest(node_uses, threads)
        return Engine(
            words=(self.vectors, _busiest(uses, threads)),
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


def _busiest(uses: NDArray[np.float64], threads: int) -> NDArray[np.intp]:
    """The rows that each thread should copy.

    Merging copies damps their steps, so only rows that one thread alone could learn qualify.
    """
    rows = np.flatnonzero(uses >= _USES_TO_LEARN * threads**2) if threads > 1 else np.empty(0, np.intp)
    return rows[np.argsort(-uses[rows], kind="stable")[:_COPIED_ROWS]]
