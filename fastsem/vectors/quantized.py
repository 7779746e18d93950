"""Product quantisation (Jégou et al. 2011): a row is cut into parts, and each is kept as a byte."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.search import quantizer
from fastsem._util.checks import whole_number
from fastsem._util.jobs import run_job, run_sized
from fastsem.formats.facebook import CENTROIDS, Codes
from fastsem.vectors.ngrams import Matrix
from fastsem.vectors.norms import lengths, unit
from fastsem.vectors.search import Metric, Rows, RowStore
from fastsem.vectors.table import Vector

_SAMPLE = 256 * CENTROIDS  # rows that k-means sees, as in Facebook's fastText
_BLOCK = 1 << 21  # numbers that are encoded or decoded at once


class QuantizedMatrix:
    """A read-only matrix that is stored as codes. Indexing decodes the rows that it asks for."""

    dtype, ndim = np.dtype(np.float32), 2

    def __init__(
        self,
        codes: NDArray[np.uint8],
        centroids: Matrix,
        part_size: int,
        norm_codes: NDArray[np.uint8] | None = None,
        norms: Matrix | None = None,
    ) -> None:
        self.codes, self.part_size = np.ascontiguousarray(codes, np.uint8), int(part_size)
        self.centroids = np.ascontiguousarray(centroids, np.float32).ravel()
        self.norm_codes = None if norms is None else np.ascontiguousarray(norm_codes, np.uint8)
        self.norms = None if norms is None else np.ascontiguousarray(norms, np.float32)
        rows, dim = self.shape
        if not (
            0 < self.part_size <= dim
            and self.codes.shape == (rows, -(-dim // self.part_size))
            and (
                norms is None
                or (np.asarray(norm_codes).shape, norms.shape) == ((rows,), (CENTROIDS,))
            )
        ):
            raise ValueError("the codes do not fit their centroids")

    def __setstate__(self, state: dict[str, Any]) -> None:
        QuantizedMatrix.__init__(self, **state)  # native code trusts its sizes

    def __repr__(self) -> str:
        return f"QuantizedMatrix<shape={self.shape}, bytes={self.nbytes}>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), len(self.centroids) // CENTROIDS

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in vars(self).values() if isinstance(part, np.ndarray))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: Any) -> Matrix:
        rows, *columns = index if isinstance(index, tuple) else (index,)
        chosen = self.take(
            rows if isinstance(rows, slice) or np.ndim(rows) == 1 else np.ravel(rows)
        )
        decoded = run_sized(partial(quantizer.decode, chosen), chosen.codes.size)
        if np.ndim(rows) != 1 and not isinstance(rows, slice):
            decoded = decoded.reshape(*np.shape(rows), self.shape[1])
        found: Matrix = decoded[(..., *columns)]
        return found

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def take(self, rows: Any) -> "QuantizedMatrix":
        """Some rows, still as codes."""
        norm_codes = None if self.norm_codes is None else self.norm_codes[rows]
        return QuantizedMatrix(
            self.codes[rows], self.centroids, self.part_size, norm_codes, self.norms
        )

    def overwrite(self, first: "QuantizedMatrix") -> None:
        """Replace the first rows by others that have the same centroids."""
        self.codes[: len(first)] = first.codes
        if self.norm_codes is not None and first.norm_codes is not None:
            self.norm_codes[: len(first)] = first.norm_codes

    def as_codes(self, dim: int) -> Codes:
        """For a file, with columns of zeros up to `dim`."""
        more = -(-dim // self.part_size) - self.codes.shape[1]
        codes = np.pad(self.codes, ((0, 0), (0, more))) if more else self.codes
        centroids = np.pad(self.centroids, (0, CENTROIDS * dim - len(self.centroids)))
        return Codes(codes, centroids, self.part_size, self.norm_codes, self.norms)


class Quantizer:
    """Centroids for rows like a sample of the `count` that `rows` gives by their numbers.

    With `normalize`, a row's length is coded by itself, in one more byte.
    """

    def __init__(
        self,
        rows: Callable[[Rows], Matrix],
        count: int,
        part_size: int,
        normalize: bool,
        threads: int,
    ) -> None:
        order = np.random.default_rng(0).choice(count, min(count, _SAMPLE), replace=False)
        sample, self._threads = np.ascontiguousarray(rows(order), np.float32), threads
        self._size = min(whole_number("part_size", part_size, 1), sample.shape[1])
        self._norms = self._fit(lengths(sample)[:, None], 1) if normalize else None
        self._centroids = self._fit(unit(sample) if normalize else sample, self._size)

    def allow_longer(self, factor: float) -> None:
        """Spread the norms evenly, in ratio, up to so many times the longest."""
        if self._norms is not None and len(found := self._norms[self._norms > 0]):
            most = found.max() * factor
            levels = np.geomspace(max(found.min(), most / 1e6), most, CENTROIDS - 1)
            self._norms = np.append([0], levels).astype(np.float32)

    def _fit(self, sample: Vector, size: int) -> Matrix:
        return run_job(partial(quantizer.fit, sample, size, self._threads))

    def _nearest(self, rows: Vector, centroids: Matrix, size: int) -> NDArray[np.uint8]:
        rows = np.ascontiguousarray(rows, np.float32)
        return run_job(partial(quantizer.encode, rows, centroids, size, self._threads))

    def encode(self, rows: Callable[[Rows], Matrix], count: int) -> QuantizedMatrix:
        dim = len(self._centroids) // CENTROIDS
        codes = np.empty((count, -(-dim // self._size)), np.uint8)
        norm_codes = np.empty(count, np.uint8)
        for span in blocks(count, dim):
            block = rows(np.arange(span.start, span.stop))
            if self._norms is not None:
                norm_codes[span] = self._nearest(lengths(block)[:, None], self._norms, 1)[:, 0]
            scaled = block if self._norms is None else unit(block)
            codes[span] = self._nearest(scaled, self._centroids, self._size)
        return QuantizedMatrix(codes, self._centroids, self._size, norm_codes, self._norms)


def quantize(
    rows: Callable[[Rows], Matrix], count: int, part_size: int, normalize: bool, threads: int
) -> QuantizedMatrix:
    """All `count` rows, as a `Quantizer` codes them. They are never in memory at once."""
    return Quantizer(rows, count, part_size, normalize, threads).encode(rows, count)


def blocks(count: int, dim: int) -> Iterator[slice]:
    step = max(_BLOCK // dim, 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


class QuantizedRows(RowStore):
    """Searches codes, of which it decodes a block at a time."""

    _matrix: Any

    def select(self, rows: range | Rows) -> "QuantizedRows":
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        return QuantizedRows(self._matrix.take(chosen))

    def _blocks(self) -> Iterator[tuple[int, RowStore]]:
        spans = list(blocks(*self._matrix.shape)) or [slice(0, 0)]
        return ((span.start, RowStore(self._matrix[span])) for span in spans)

    def cosines(self, unit_query: Vector) -> Vector:
        return np.concatenate([block.cosines(unit_query) for _, block in self._blocks()])

    def distances(self, query: Vector) -> Any:
        return np.concatenate([block.distances(query) for _, block in self._blocks()])

    def nearest(self, queries: Vector, k: int, metric: Metric) -> tuple[Rows, Vector]:
        sign = 1 if metric is Metric.EUCLIDEAN else -1
        return self._best(lambda block: block.nearest(queries, k, metric), k, sign)

    def _answers(self, units: Vector, asked: Any, k: int, multiply: bool) -> tuple[Rows, Vector]:
        return self._best(lambda block: block._answers(units, asked, k, multiply), k, -1)

    def _best(
        self, search: Callable[[RowStore], tuple[Rows, Vector]], k: int, sign: int
    ) -> tuple[Rows, Vector]:
        """The k best of each block's best, in ascending order of `sign` times their scores."""
        best: Any = None
        for start, block in self._blocks():
            rows, scores = search(block)
            rows[rows >= 0] += start
            if best:
                rows, scores = np.hstack([best[0], rows]), np.hstack([best[1], scores])
            order = np.argsort(sign * scores, axis=1, kind="stable")[:, :k]
            best = np.take_along_axis(rows, order, 1), np.take_along_axis(scores, order, 1)
        return best[0], best[1]
