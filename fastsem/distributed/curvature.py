"""How curved a network's loss is around each row, as the merge rule needs to know it."""

import numpy as np
from numpy.typing import NDArray

from fastsem._util.arrays import offsets
from fastsem.distributed.merging import Floats
from fastsem.training import convergence
from fastsem.training.network import Composition, Network
from fastsem.training.run import Tally
from fastsem.vectors.ngrams import add_rows

_SAMPLE = 2048  # rows


class Curvature:
    def __init__(self, network: Network, uses: NDArray[np.float64]) -> None:
        """`uses` are each word's in the text of a round, which may be unlike the whole corpus."""
        self._network, random = network, np.random.default_rng(0)
        uses = uses / uses.sum() if uses.any() else np.full(len(uses), 1 / len(uses))
        # Each row's share of all yes-or-no decisions.
        outputs = [] if network.noise is None else [uses + network.negative * network.noise]
        outputs += [network.tree.node_traffic(uses)] if network.tree else []
        decisions = sum(each.sum() for each in outputs) or 1
        self._outputs = [each / decisions for each in outputs]
        self._output_samples = [_sample(each, random) for each in outputs]
        # All the rows of a pool can move together, or all of a word's n-grams; hardly both.
        self._pooled = 1 if network.composition == Composition.EACH else network.window + 1
        if network.position_weights is not None:
            self._pooled = len(network.position_weights)
        inputs = uses * (1 if network.subwords else self._pooled)
        self._inputs = [inputs, *([network.subwords.traffic(inputs)] if network.subwords else [])]
        self._words = _sample(uses, random)
        self._shares = self._inputs + self._outputs
        if rates := network.rates:
            targets = None if network.noise is None else rates.words
            own = [
                each
                for each in (rates.words, rates.grams, targets, rates.nodes)
                if each is not None
            ]
            self._shares = [shares * each for shares, each in zip(self._shares, own, strict=True)]
        if network.position_weights is not None:
            self._shares.append(np.full(self._pooled, convergence.POSITION_RATE))

    def measure(self, tally: Tally, rate: float) -> list[tuple[Floats, Floats]]:
        """For each of the network's matrices, a Report's `pulls` and `moment`."""
        matrices = self._network.matrices[len(self._inputs) :][: len(self._outputs)]
        outputs = zip(self._outputs, matrices, self._output_samples, strict=True)
        each = [float(shares.sum()) * _moment(matrix[rows]) for shares, matrix, rows in outputs]
        of_outputs = np.sum(each, axis=0)
        weights, words = self._network.position_weights, self._word_vectors()
        met = of_outputs if weights is None else of_outputs * _moment(weights)  # by the inputs
        moments = [met] * len(self._inputs) + [_moment(self._hidden(words))] * len(matrices)
        moments += [] if weights is None else [of_outputs * _moment(words)]
        pull = rate * convergence.SLOPE_PER_LOSS * tally.loss
        pulls = [(pull * shares).astype(np.float32) for shares in self._shares]
        return list(zip(pulls, moments, strict=True))

    def _word_vectors(self) -> Floats:
        """A sample of them, with their subwords."""
        network, words = self._network, self._words
        vectors: Floats = network.vectors[words]
        if grams := network.subwords:
            rows = [grams.rows[grams.starts[word] : grams.starts[word + 1]] for word in words]
            sizes = np.fromiter(map(len, rows), np.int64)
            add_rows(
                vectors, offsets(sizes), np.concatenate(rows, dtype=np.int64), grams.vectors, 0
            )
            if network.composition != Composition.SUM or network.averages_parts:
                vectors /= sizes[:, None] + 1
        return vectors

    def _hidden(self, vectors: Floats) -> Floats:
        """A sample of the vectors that predict."""
        network = self._network
        if (weights := network.position_weights) is not None:
            vectors = vectors * np.sqrt((weights**2).mean(axis=0))
        pooled = min(max(self._pooled // 2, 1), 16)  # neighbours are more alike than these words
        means: Floats = np.mean([np.roll(vectors, by, axis=0) for by in range(pooled)], axis=0)
        means *= self._pooled if network.composition == Composition.SUM else 1
        return means


def _sample(shares: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int64]:
    ends = np.cumsum(shares)
    return np.asarray(np.searchsorted(ends, random.random(_SAMPLE) * ends[-1]))


def _moment(vectors: Floats) -> Floats:
    return vectors.T @ vectors / np.float32(len(vectors))
