"""Approximate neighbours, from USearch's HNSW graph."""

from typing import Any

import numpy as np
import xxhash

from fastsem._util.checks import whole_number
from fastsem.config import resolve_workers
from fastsem.formats.files import Source, name_of, reading, writing
from fastsem.vectors.neighbours import Neighbours
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Vector

_ROWS_AT_ONCE = 2048  # USearch cannot be interrupted, so it is given a little at a time
_MARK = b"xxh3:"  # with 16 digits, it follows USearch's own bytes. USearch reads no further


class HnswIndexer:
    """An index to pass to `most_similar(indexer=...)`. Needs the extra `fastsem[ann]`.

    It holds the vectors as they are now: build another after changing them.

    Args:
        model: A KeyedVectors, or a model with one as `wv`.
        connectivity: Links from each vector. More find more, in more memory and time.
        expansion_add: Candidates weighed while building.
        expansion_search: Candidates weighed in a query.
        workers: Threads that build it; by default all usable cores.

    Raises:
        ImportError: Without the extra.
        ValueError: If a setting is too small.
    """

    def __init__(
        self,
        model: Any,
        connectivity: int = 16,
        expansion_add: int = 128,
        expansion_search: int = 128,
        workers: int | None = None,
    ) -> None:
        vectors = self._start(
            model,
            connectivity=whole_number("connectivity", connectivity, least=2),
            expansion_add=whole_number("expansion_add", expansion_add, least=1),
            expansion_search=whole_number("expansion_search", expansion_search, least=1),
        )
        threads = resolve_workers(workers)
        for start in range(0, len(self.labels), _ROWS_AT_ONCE):
            rows = unit(np.asarray(vectors[start : start + _ROWS_AT_ONCE], np.float32))
            self.index.add(np.arange(start, start + len(rows)), rows, threads=threads)

    def _start(self, model: Any, **settings: int) -> Any:
        """Take the model's keys and make an empty index. Returns the model's matrix."""
        from usearch.index import Index

        wv = getattr(model, "wv", model)
        self.labels = list(wv.index_to_key)
        self.index = Index(ndim=wv.vector_size, metric="ip", dtype="f32", **settings)
        return wv.vectors

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.labels):,} keys, {self.index.ndim} dimensions>"

    def most_similar(self, vector: Vector, num_neighbors: int) -> Neighbours:
        """Find keys near a vector. Some of the very nearest may be missed.

        Args:
            vector: Of any length.
            num_neighbors: How many to find.

        Returns:
            (key, cosine) pairs, the nearest first.
        """
        found = self.index.search(unit(np.asarray(vector, np.float32)), num_neighbors)
        pairs = zip(found.keys.tolist(), found.distances.tolist(), strict=True)
        return [(self.labels[row], 1 - distance) for row, distance in pairs]

    def save(self, fname: Source) -> None:
        """Write the graph and its vectors in USearch's format. The keys stay with the model.

        Args:
            fname: A path or open file.
        """
        with writing(fname) as file:
            file.write(data := self.index.save())
            file.write(_MARK + xxhash.xxh3_64_hexdigest(data).encode())

    @classmethod
    def load(cls, fname: Source, model: Any, expansion_search: int = 128) -> "HnswIndexer":
        """Open an index that you saved. USearch does not guard against forgeries.

        Args:
            fname: A path, URL or open file.
            model: What it was built from.
            expansion_search: Candidates weighed in a query.

        Returns:
            The index.

        Raises:
            ValueError: If the file is damaged, or was built from other vectors.
        """
        vectors = (self := cls.__new__(cls))._start(model)
        with reading(fname) as file:
            data = bytearray(file.read())
        if data[-16 - len(_MARK) : -16] == _MARK:
            stated = data[-16:]
            del data[-16 - len(_MARK) :]
            if xxhash.xxh3_64_hexdigest(data).encode() != stated:
                raise ValueError(f"{name_of(fname)} is damaged: it does not match its checksum")
        self.index.load(data)
        self.index.expansion_search = expansion_search
        sample = np.arange(len(self.labels))[:: len(self.labels) // 100 + 1]
        if (len(self.index), self.index.ndim) != vectors.shape or not np.allclose(
            np.vstack(self.index.get(sample)), unit(vectors[sample]), atol=1e-3
        ):
            raise ValueError("the index was built from other vectors")
        return self
