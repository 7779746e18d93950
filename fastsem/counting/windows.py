"""The sliding-window count, within a memory budget.

Text is counted a segment at a time. Each segment's matrix is merged with earlier ones of about its
size, and the last with all of them, so that no entry is rewritten more than a few times.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.counts.counter import RowCounter, WordIndex
from fastsem._util.arrays import cuts, offsets
from fastsem._util.checks import one_of, whole_number
from fastsem._util.jobs import run_job
from fastsem._util.progress import progress_bar
from fastsem._util.sparse import Csr, CsrBuilder, bytes_in_memory, parts_of
from fastsem._util.spool import release_pages
from fastsem.corpora.batch import Batch

Weighting = Literal["flat", "harmonic", "linear"]
Side = Literal["both", "left", "right"]

WIDEST_WINDOW = 1 << 20
_FINEST_SCALE = 16 * math.lcm(*range(1, 17))
_NO_WEIGHTS = np.empty(0)
_LEAST_WORK = 1 << 16  # tokens or entries at once, however small the budget


class Run(NamedTuple):
    """Counts so far, and the factor that brings them to the scale of the window's weights."""

    matrix: Csr
    scale: float = 1


@dataclass(frozen=True)
class Window:
    size: int
    weighting: Weighting
    side: Side

    def __post_init__(self) -> None:
        if whole_number("window", self.size, least=1) > WIDEST_WINDOW:
            raise ValueError(f"window must be at most {WIDEST_WINDOW}, not {self.size}")
        one_of("weighting", self.weighting, Weighting)
        one_of("side", self.side, Side)

    @property
    def scale(self) -> int:
        """What makes the weights whole numbers, exactly but for harmonic ones beyond 16."""
        if self.weighting == "harmonic":
            return math.lcm(*range(1, int(self.size) + 1)) if self.size <= 16 else _FINEST_SCALE
        return int(self.size) if self.weighting == "linear" else 1

    def weights(self, side: Side) -> NDArray[np.float64]:
        distances = np.arange(1.0, self.size + 1 if self.side in (side, "both") else 1)
        if self.weighting == "harmonic":
            return np.rint(self.scale / distances)
        return self.size + 1 - distances if self.weighting == "linear" else np.ones_like(distances)


@dataclass(frozen=True)
class Counter:
    words: int
    threads: int
    memory_limit: int

    def count(
        self,
        text: Batch,
        entries: NDArray[np.uint32],
        window: Window,
        seed: int,
        earlier: Csr | None = None,
    ) -> Csr:
        """The matrix of words by contexts, plus an earlier one for the first of these words."""
        runs = [] if earlier is None else [Run(earlier, window.scale)]
        size = len(text.ids)
        step = min(max(self.memory_limit // 40, _LEAST_WORK), 1 << 29)
        weights = window.weights("left"), window.weights("right")
        with progress_bar("Counting", "tokens", size) as show:
            for start in range(0, size, step):
                stop = min(start + step, size)
                build = partial(
                    WordIndex, *text, entries, self.words, start, stop, window.size, seed
                )
                index = run_job(build)
                release_pages(text.ids)
                if stop == size:
                    return self._sum(runs, index, weights, window.scale, final=True)
                self._push(runs, self._sum([], index, weights))
                show(stop)
        return self._sum(runs, divisor=window.scale, final=True)

    def add(self, matrices: Sequence[Csr]) -> Csr:
        if len(matrices) == 1:
            return matrices[0]
        return self._sum([Run(matrix) for matrix in matrices], final=True)

    def add_up(self, matrices: Iterable[Csr]) -> Csr:
        """Like `add`, for more matrices than memory holds."""
        runs: list[Run] = []
        for matrix in matrices:
            self._push(runs, self._sum([Run(matrix)]))
        return self._sum(runs, final=True)

    def _push(self, runs: list[Run], matrix: Csr) -> None:
        runs.append(Run(matrix))
        while len(runs) >= 8 and runs[-8].matrix.nnz <= 2 * runs[-1].matrix.nnz:
            runs[-8:] = [Run(self._sum(runs[-8:]))]

    def _sum(
        self,
        runs: Sequence[Run],
        index: WordIndex | None = None,
        weights: tuple[NDArray[np.float64], NDArray[np.float64]] = (_NO_WEIGHTS, _NO_WEIGHTS),
        divisor: float = 1,
        final: bool = False,
    ) -> Csr:
        parts = [(parts_of(matrix), scale) for matrix, scale in runs]
        counter = RowCounter(self.words, self.threads, index, *weights, runs=parts)
        most = np.zeros(self.words, np.int64)
        if index:
            most += index.occurrences * sum(map(len, weights))
        for part, _ in parts:
            most[: len(part.starts) - 1] += np.diff(part.starts)
        room = offsets(np.minimum(most, self.words))

        held = sum(bytes_in_memory(run.matrix) for run in runs)
        budget = self.memory_limit * 5 // 8 - held if final else self.memory_limit // 64
        result = CsrBuilder(budget)
        at_once = max(min(self.memory_limit // 200, self.threads << 21), _LEAST_WORK)
        size = min(max(at_once, self.words), int(room[-1])) + 1
        columns, values = np.empty(size, np.int32), np.empty(size)
        for rows in cuts(room, at_once):
            places = room[rows.start : rows.stop + 1] - room[rows.start]
            sizes = run_job(partial(counter.rows, rows.start, places, columns, values, divisor))
            result.append(sizes, columns[: sizes.sum()], values[: sizes.sum()])
            for part, _ in parts:
                part.release_pages()
        return result.finish((self.words, self.words))
