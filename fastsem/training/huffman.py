"""The binary tree of hierarchical softmax."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.tables import huffman_merges
from fastsem._util.arrays import offsets


class Tree(NamedTuple):
    """Word i's path from the root is `steps[starts[i]:starts[i + 1]]`: each 2 * node + branch."""

    starts: NDArray[np.int64]
    steps: NDArray[np.int32]

    @property
    def word_count(self) -> int:
        return len(self.starts) - 1

    def fits(self, words: int) -> bool:
        in_range = (self.steps >= 0) & (self.steps < 2 * words)
        return (
            self.word_count == words and self.steps.size == self.starts[-1] and bool(in_range.all())
        )

    @classmethod
    def from_attributes(cls, attributes: Mapping[str, NDArray[Any]]) -> "Tree":
        codes, points = attributes["code"], attributes["point"]
        if not all(issubclass(kind, np.ndarray) for kind in set(map(type, points))):
            raise ValueError("some words have no Huffman path: add words with build_vocab")
        steps = 2 * np.concatenate(list(points)) + np.concatenate(list(codes))
        return cls(offsets(np.fromiter(map(len, points), np.int64)), steps.astype(np.int32))

    def attributes(self) -> dict[str, NDArray[np.object_]]:
        """The tree as gensim keeps it: for each word, an array of branches and one of nodes."""
        spans = [slice(*pair) for pair in pairwise(self.starts.tolist())]
        parts = {"code": (self.steps & 1).astype("u1"), "point": (self.steps >> 1).astype("u4")}
        return {
            name: np.fromiter(map(values.__getitem__, spans), object, len(spans))
            for name, values in parts.items()
        }

    def traffic(self, counts: NDArray[np.number]) -> NDArray[np.float64]:
        """How often each step is taken, by words that occur so many times."""
        visits = np.repeat(counts, np.diff(self.starts))
        return np.bincount(self.steps, visits, 2 * self.word_count).astype(np.float64)

    def node_traffic(self, counts: NDArray[np.number]) -> NDArray[np.float64]:
        steps = self.traffic(counts)
        return steps[::2] + steps[1::2]


def build_tree(counts: NDArray[np.int64]) -> Tree:
    """Huffman's tree, with ties broken as Facebook's fastText does, so that its weights fit."""
    counts = np.maximum(counts, 1)  # zeros would form a chain
    order = np.argsort(-counts, kind="stable")[::-1]
    children = huffman_merges(counts[order]).ravel()
    is_leaf = children >= 0
    step_to_word = np.full(len(counts), -1)
    step_to_word[order[children[is_leaf]]] = np.flatnonzero(is_leaf)
    step_to_node = np.full(len(counts), -1)
    step_to_node[~children[~is_leaf]] = np.flatnonzero(~is_leaf)

    # All words climb together, each until it passes the root.
    levels = []
    words, steps = np.arange(len(counts)), step_to_word
    lengths = np.zeros(len(counts), np.int64)
    while (below_root := steps >= 0).any():
        words, steps = words[below_root], steps[below_root]
        levels.append((words.astype(np.int32), steps.astype(np.int32)))
        lengths[words] += 1
        steps = step_to_node[steps >> 1]
    starts = offsets(lengths)
    paths = np.empty(starts[-1], np.int32)
    for height, (climbers, taken) in enumerate(levels, start=1):
        paths[starts[climbers + 1] - height] = taken
    return Tree(starts, paths)


def extend_tree(tree: Tree, counts: NDArray[np.int64]) -> Tree:
    """Graft new words, the last of `counts`, where they lengthen paths the least.

    Old words keep every node and branch that they had, and so all that they have learned.
    """
    old = tree.word_count
    if len(counts) == old:
        return tree
    twig = build_tree(counts[old:])
    fork = old - 1  # the first unused node; the twig's nodes follow it

    # Forking after a step adds a node for all that pass it, and puts the new words at its depth.
    depths = np.arange(len(tree.steps)) - np.repeat(tree.starts[:-1], np.diff(tree.starts)) + 1
    costs = tree.traffic(counts[:old])[tree.steps] + depths * counts[old:].sum()
    if len(costs) and costs.min() < counts[:old].sum():
        best = int(costs.argmin())
        stem = tree.steps[best + 1 - depths[best] : best + 1]
        cuts = np.flatnonzero(tree.steps == stem[-1]) + 1
        moved = np.searchsorted(tree.starts, cuts) - 1
    else:
        stem, cuts, moved = tree.steps[:0], tree.starts[:-1], np.arange(old)

    lengths = np.diff(tree.starts)
    lengths[moved] += 1
    prefix = np.concatenate([stem, [2 * fork + 1]])
    new_steps = np.insert(
        twig.steps + 2 * (fork + 1),
        np.repeat(twig.starts[:-1], len(prefix)),
        np.tile(prefix, twig.word_count),
    )
    return Tree(
        offsets(np.concatenate([lengths, np.diff(twig.starts) + len(prefix)])),
        np.concatenate([np.insert(tree.steps, cuts, 2 * fork), new_steps]),
    )
