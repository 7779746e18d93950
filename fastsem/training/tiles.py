"""GloVe's counts and weights, laid out for the native loop."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fastsem._native.counts import glove
from fastsem._util.arrays import aligned_zeros, cuts, offsets, whole_lines
from fastsem._util.jobs import run_job
from fastsem._util.sparse import Csr, parts_of
from fastsem._util.spool import Spool, release_pages

Floats = NDArray[np.float32]

_BAND_BYTES = 1 << 19  # two bands' vectors fit in a core's own cache
_BAND_ROWS = 1 << 16  # what a cell can address
_TILE_CELLS = 1000  # fewer would not repay fetching a tile's vectors


@dataclass
class Side:
    """The weights of the words, or of the contexts."""

    vectors: Floats
    biases: Floats
    #: AdaGrad's sums for each row: of its bias, and of its whole vector.
    history: Floats
    locks: Floats

    def check(self, count: int, dim: int) -> None:
        shapes = self.vectors.shape, self.biases.shape, self.history.shape
        if shapes != ((count, dim), (count,), (count, 2)):
            raise ValueError(f"the weights must be for {count} rows of {dim}, not {shapes}")

    def part(self, rows: slice) -> "Side":
        """A copy of some rows."""
        arrays = self.vectors, self.biases, self.history, np.resize(self.locks, len(self.biases))
        return Side(*(array[rows].copy() for array in arrays))

    def put(self, rows: slice, part: "Side") -> None:
        self.vectors[rows], self.biases[rows] = part.vectors, part.biases
        self.history[rows] = part.history

    def pack(self, bands: int) -> tuple[Floats, Floats]:
        count, dim = self.vectors.shape
        vectors = aligned_zeros(bands, -(-count // bands), whole_lines(dim))
        scalars = aligned_zeros(bands, whole_lines(vectors.shape[1]), 4)
        columns = np.column_stack([self.biases, self.history, np.resize(self.locks, count)])
        for band in range(bands):
            size = len(range(band, count, bands))
            vectors[band, :size, :dim] = self.vectors[band::bands]
            scalars[band, :size] = columns[band::bands]
        return vectors, scalars

    def unpack(self, vectors: Floats, scalars: Floats) -> None:
        (count, dim), bands = self.vectors.shape, len(vectors)
        for band in range(bands):
            size = len(range(band, count, bands))
            self.vectors[band::bands] = vectors[band, :size, :dim]
            self.biases[band::bands] = scalars[band, :size, 0]
            self.history[band::bands] = scalars[band, :size, 1:3]


class Cells(Protocol):
    """Counts that are ready to train on, on this machine or on a cluster. `Tiles` says more."""

    def __len__(self) -> int: ...
    def untrained_cost(self, x_max: float, exponent: float) -> float: ...
    def train_epoch(
        self,
        words: Side,
        contexts: Side,
        settings: tuple[float, float, float],
        random: np.random.RandomState,
        threads: int,
        show: Callable[[float], None],
    ) -> float: ...


class Tiles:
    """A matrix's cells, grouped and shuffled, at 8 bytes each: in a file if over `memory_limit`.

    `rows` gives each word's row of the matrix, and `contexts` each column's context; -1 for none.
    """

    def __init__(
        self,
        matrix: Csr,
        rows: NDArray[np.int64],
        contexts: NDArray[np.int32],
        dim: int,
        seed: int,
        threads: int,
        memory_limit: int,
    ) -> None:
        longest = max(len(rows), int(contexts.max(initial=0)) + 1)
        wanted = min(max(longest * dim * 4 / _BAND_BYTES, 64), (matrix.nnz / _TILE_CELLS) ** 0.5)
        bits = max(round(np.log2(max(wanted, 1))), ((longest - 1) // _BAND_ROWS).bit_length())
        self.bands = 1 << bits
        parts = parts_of(matrix)
        by_band = np.append(rows, [-1] * (-len(rows) % self.bands)).astype(np.int64)
        by_band = np.ascontiguousarray(by_band.reshape(-1, self.bands).T)
        room = offsets(np.append(np.diff(parts.starts), [0])[by_band].sum(axis=1))

        spool, sizes = Spool(np.uint64), []
        if 8 * room[-1] > memory_limit:
            spool.spill()
        for bands in cuts(room, threads << 20):
            places = room[bands.start : bands.stop + 1] - room[bands.start]
            cells = np.empty(places[-1] + 1, np.uint64)
            arguments = parts, by_band[bands], contexts, bits, places, cells, seed, threads
            ends = run_job(partial(glove.fill_tiles, *arguments))
            for start, size in zip(places, ends[:, -1], strict=False):
                spool.append(cells[start : start + size])
            sizes.append(np.diff(ends, prepend=0).ravel())
            parts.release_pages()
        self._cells, self._starts = spool.finish(), offsets(np.concatenate(sizes))

    def __len__(self) -> int:
        return len(self._cells)

    def untrained_cost(self, x_max: float, exponent: float) -> float:
        """The mean cost with all weights zero, from a sample of the cells."""
        logs = self._cells.view(np.float32)[1::2][:: len(self) // 10_000 + 1]
        return float(np.mean(np.exp(exponent * np.minimum(logs - np.log(x_max), 0)) * logs**2) / 2)

    def train_epoch(
        self,
        words: Side,
        contexts: Side,
        settings: tuple[float, float, float],
        random: np.random.RandomState,
        threads: int,
        show: Callable[[float], None],
    ) -> float:
        """Return the mean cost. `settings` are the rate, x_max and the weighting's exponent.

        The weights change only once the whole epoch is done, and only if its cost is finite.
        """

        def report(turns: int) -> None:
            show(turns / self.bands)
            release_pages(self._cells)

        packed = words.pack(self.bands), contexts.pack(self.bands)
        rows, columns = (random.permutation(self.bands).astype(np.int64) for _ in packed)
        arguments = self._cells, self._starts, *packed[0], *packed[1], rows, columns
        dim, threads = words.vectors.shape[1], min(threads, self.bands)
        cost = float(
            run_job(partial(glove.train_epoch, *arguments, dim, *settings, threads), report)
        ) / len(self)
        if not (np.isfinite(cost) and all(np.isfinite(scalars).all() for _, scalars in packed)):
            return np.nan
        words.unpack(*packed[0])
        contexts.unpack(*packed[1])
        return cost
