"""Similarity: an index that may be larger than memory, in files that are mapped."""

import contextlib
import os
import secrets
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.checks import one_of, require_documents, whole_number
from fastsem.corpora.bags import Bags, regrouped
from fastsem.formats.files import FilePath, Source
from fastsem.matutils._measures import NormName
from fastsem.similarities.base import Best, SimilarityABC, document_batches
from fastsem.similarities.dense import MatrixSimilarity
from fastsem.similarities.sparse import SparseMatrixSimilarity
from fastsem.storage.saveload import SaveLoad

_DENSE = 0.3  # the share of cells in use from which an array is the better form


class Shard(SaveLoad):
    """What an index knows of one of its files. `stamp` is also in the file, if fastsem wrote it."""

    _gensim_names = ("gensim.similarities.docsim.Shard",)
    _gensim_unused = ("cls", "dirname", "fname", "num_best", "num_nnz", "normalize", "index")
    _unsaved = ("_index",)
    _index: Any = None
    stamp: str | None = None

    def __init__(self, length: int, stamp: str) -> None:
        self.length, self.stamp = length, stamp

    def __len__(self) -> int:
        return self.length

    def opened(self, path: str, verify: bool = True) -> Any:
        if self._index is None:
            index = SimilarityABC.load(path, mmap="r", verify_mapped=verify)
            if len(index) != self.length or getattr(index, "stamp", None) != self.stamp:
                raise ValueError(f"{path} has been written again since this index was saved")
            self._index = index
        return self._index


class Similarity(SimilarityABC):
    """An index of documents by cosine similarity, in shards on disk, so it may exceed memory.

    Args:
        output_prefix: The shards are this path followed by ".0", ".1" and so on. None puts them in
            the temporary folder.
        corpus: Lists of (id, weight), vectors, or the rows of a matrix. None starts an empty index.
        num_features: The number of terms or dimensions.
        num_best: If set, a query gives this many (document, score) pairs instead of every score.
        chunksize: The number of documents that are scored at once when iterating.
        shardsize: The number of documents in a shard. The rest stay in memory, and `save` keeps
            them.
        norm: The norm, such as "l1" or "l2", in which lists of pairs are scaled to 1.

    Raises:
        ValueError: An id is beyond `num_features`, or the corpus is a used-up iterator.

    Example:
        >>> index = Similarity("shard", [[(0, 1)], [(1, 1)]], num_features=2, shardsize=1)
        >>> index[[(1, 3)]].tolist()
        [0.0, 1.0]
    """

    _gensim_names = ("gensim.similarities.docsim.Similarity",)
    _unsaved = ("_tail",)
    _tail: Any = None  # an index of `_fresh`

    def __init__(
        self,
        output_prefix: FilePath | None,
        corpus: Any,
        num_features: int,
        num_best: int | None = None,
        chunksize: int = 256,
        shardsize: int = 32_768,
        norm: NormName = "l2",
    ) -> None:
        one_of("norm", norm, NormName)
        if output_prefix is None:
            output_prefix = os.path.join(tempfile.gettempdir(), f"fastsem-{secrets.token_hex(8)}")
        self.output_prefix, self.num_best, self.norm = os.fspath(output_prefix), num_best, norm
        self.num_features = whole_number("num_features", num_features, least=1)
        self.shardsize = whole_number("shardsize", shardsize, least=1)
        self.chunksize, self.normalize = chunksize, True
        self.shards: list[Shard] = []
        self._fresh: list[Bags] = []
        if corpus is not None:
            self.add_documents(corpus)
            require_documents(len(self), corpus)

    def __len__(self) -> int:
        return sum(map(len, self.shards)) + sum(bags.documents for bags in self._fresh)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self)} documents in {len(self.shards)} shards "
            f"stored under {self.output_prefix}>"
        )

    def shardid2filename(self, shardid: int) -> str:
        """Return the path of the shard numbered `shardid`."""
        return f"{self.output_prefix.removesuffix('.')}.{shardid}"

    def add_documents(self, corpus: Any) -> None:
        """Append documents. Shards that are written never change, so earlier saves stay whole.

        Args:
            corpus: Lists of (id, weight), vectors, or the rows of a matrix.

        Raises:
            ValueError: An id is beyond `num_features`.
        """
        held = sum(bags.documents for bags in self._fresh)
        for bags in document_batches(corpus, self.norm):
            bags.within(self.num_features, "num_features")
            self._fresh, self._tail, held = [*self._fresh, bags], None, held + bags.documents
            if held >= self.shardsize:
                self._fresh = list(regrouped(self._fresh, self.shardsize))
            while held >= self.shardsize:
                self._write(self._fresh[0])
                self._fresh, held = self._fresh[1:], held - self.shardsize

    def close_shard(self) -> None:
        """Write the documents that are left over to a file of their own."""
        if self._fresh:
            self._write(Bags.joined(self._fresh))
            self._fresh, self._tail = [], None

    def _indexed(self, bags: Bags) -> Any:
        if len(bags.ids) >= _DENSE * bags.documents * self.num_features:
            return MatrixSimilarity(bags.dense(self.num_features, np.float32))
        return SparseMatrixSimilarity(bags.csr(self.num_features))

    def _write(self, bags: Bags) -> None:
        index = self._indexed(bags)
        index.stamp = secrets.token_hex(8)
        index.save(self.shardid2filename(len(self.shards)))
        self.shards.append(Shard(bags.documents, index.stamp))

    def _indexes(self) -> Iterator[Any]:
        for number, shard in enumerate(self.shards):
            yield shard.opened(self.shardid2filename(number))
        if self._fresh:
            if self._tail is None:
                self._fresh = [Bags.joined(self._fresh)]
                self._tail = self._indexed(self._fresh[0])
            yield self._tail

    def _documents(self) -> Iterator[Bags]:
        return (bags for index in self._indexes() for bags in index._documents())

    def _scores(self, queries: Bags) -> NDArray[Any]:
        none = np.empty((queries.documents, 0), np.float32)
        return np.hstack([none, *(index._scores(queries) for index in self._indexes())])

    def _best(self, queries: Bags, k: int) -> Best:
        best, first = Best.of(np.empty((queries.documents, 0), np.float32), k), 0
        for index in self._indexes():
            documents, scores = index._best(queries, min(k, len(index)))
            both = zip(best, (documents + first, scores), strict=True)
            best, first = Best(*map(np.hstack, both)).first(k), first + len(index)
        return best

    def _is_several(self, matrix: Any) -> bool:
        return bool(matrix.shape[0] != 1)

    def vector_by_id(self, docpos: int) -> Any:
        """Look up a document as it is indexed.

        Args:
            docpos: The document's number.

        Returns:
            An array, or a SciPy matrix of one row.

        Raises:
            ValueError: There is no such document.
        """
        if not 0 <= docpos < len(self):
            raise ValueError(f"there is no document {docpos} among {len(self)}")
        for index in self._indexes():
            if docpos < len(index):
                return index.index[docpos]
            docpos -= len(index)

    def similarity_by_id(self, docpos: int) -> Any:
        """Return the answer to document `docpos` as a query. Errors are as in `vector_by_id`."""
        return self._answer(self._queries(self.vector_by_id(docpos), False)[1], many=False)

    def check_moved(self) -> None:
        """Open the files anew, after moving them and setting `output_prefix`."""
        for shard in self.shards:
            shard._index = None

    def save(self, fname: Source | None = None, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """Save all but the shards, which stay in their own files.

        Args:
            fname: Where to write. By default it is `output_prefix`.
            *args, **kwargs: Other arguments of `SaveLoad.save`.
        """
        super().save(self.output_prefix if fname is None else fname, *args, **kwargs)

    def destroy(self) -> None:
        """Delete the shards' files and empty the index. No other file is touched."""
        for number, shard in enumerate(self.shards):
            with contextlib.suppress(FileNotFoundError):
                path = self.shardid2filename(number)
                shard.opened(path, verify=False)  # so it is really this shard
                shard._index = None
                os.remove(path)
        self.shards, self._fresh, self._tail = [], [], None

    def _loaded_from(self, path: str) -> None:
        """Shards that were moved with the saved index are found beside it."""
        beside = os.path.join(os.path.dirname(path), os.path.basename(self.output_prefix or path))
        if os.path.exists(f"{beside.removesuffix('.')}.0"):
            self.output_prefix = beside

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_fresh": [tuple(Bags.joined(self._fresh))]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        fresh = [Bags(*parts).csr(state["num_features"]) for parts in state["_fresh"]]
        batches = [bags for rows in fresh for bags in document_batches(rows, None)]  # checks them
        vars(self).update(state, _fresh=batches)

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        fresh = document_batches(state.pop("fresh_docs"), None)
        return state | {"_fresh": list(fresh), "normalize": bool(state["norm"])}
