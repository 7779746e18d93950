"""MmCorpus: bags of words in a Matrix Market file, read a block at a time."""

import contextlib
import io
import os
import pickle
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from fastsem._native.io.matrix_market import render
from fastsem._util.sparse import CsrBuilder, is_sparse
from fastsem.config import DEFAULT_MEMORY_LIMIT
from fastsem.corpora.bags import Bag, BagCorpus, Bags, bag_batches, row_batches
from fastsem.corpora.views import SlicedCorpus
from fastsem.formats import matrix_market
from fastsem.formats.files import Source, companion_path, local_path, name_of, reading, writing
from fastsem.storage.inert_pickle import read_pickle

_MOST_AT_ONCE = 1 << 18  # documents in a batch, of which nearly all may be empty
_LEAST_WEIGHT = 1e-12


class MmCorpus(BagCorpus):
    """Bags of words that are streamed from a Matrix Market file, one from each row.

    Args:
        fname: A path, URL or open file. It may be compressed.
        index_fname: The index that `serialize` wrote. By default it is looked for beside the file.

    Raises:
        ValueError: The file is malformed, or the index belongs to another corpus.

    Attributes:
        num_docs: The number of documents.
        num_terms: The number of terms.
        num_nnz: The number of (id, weight) pairs.
        index: The byte at which each document starts, or None. `corpus[i]` needs it.

    Example:
        >>> MmCorpus.serialize("corpus.mm", [[(0, 1), (2, 0.5)], [(1, 2)]])
        >>> corpus = MmCorpus("corpus.mm")
        >>> corpus
        MmCorpus(2 documents, 3 features, 3 non-zero entries)
        >>> corpus[1]
        [(1, 2.0)]
    """

    _gensim_names = ("gensim.corpora.mmcorpus.MmCorpus",)

    def __init__(self, fname: Source, index_fname: Source | None = None) -> None:
        self.input = os.fspath(fname) if isinstance(fname, os.PathLike) else fname
        with self._opened() as (_, header):
            self.num_docs, self.num_terms, self.num_nnz, _ = header
        self.index: Any = None
        beside = index_fname or (local_path(fname) and companion_path(name_of(fname), "index"))
        with contextlib.suppress(FileNotFoundError), reading(beside or os.devnull) as file:
            self.index = _offsets(file.read(), name_of(beside or ""), self.num_docs)

    def __len__(self) -> int:
        return self.num_docs

    def __repr__(self) -> str:
        return (
            f"MmCorpus({self.num_docs} documents, {self.num_terms} features, "
            f"{self.num_nnz} non-zero entries)"
        )

    @contextlib.contextmanager
    def _opened(self) -> Iterator[tuple[Any, matrix_market.Header]]:
        with reading(self.input) as file:
            if file is self.input:
                (file := getattr(file, "buffer", file)).seek(0)
            yield file, matrix_market.read_header(file, name_of(self.input))

    def batches(self) -> Iterator[Bags]:
        name, done, count = name_of(self.input), 0, 0
        held: list[Any] = []  # the last document so far, which may go on
        is_shared = not isinstance(self.input, str)
        with self._opened() as (file, header):
            for entries in matrix_market.read_entries(file, name, header, 1 << 22, is_shared):
                if not len(rows := entries[0]):
                    continue
                if rows[0] < done or (np.diff(rows) < 0).any():
                    raise ValueError(f"{name} must list its entries in order of row")
                held.append(entries)
                count += len(rows)
                if rows[-1] > done:
                    rows, ids, weights = map(np.concatenate, zip(*held, strict=True))
                    yield from _as_bags(rows, ids, weights, done, done := int(rows[-1]))
                    held = [(rows[rows == done], ids[rows == done], weights[rows == done])]
        if count != header.entries:
            raise ValueError(f"{name} has {count} entries, but its header says {header.entries}")
        rows, ids, weights = map(np.concatenate, zip(*held or [([], [], [])], strict=True))
        yield from _as_bags(rows, ids, weights, done, header.rows)

    def __getitem__(self, docno: Any) -> Any:
        """Look documents up by number.

        Args:
            docno: A number, a slice, or a list or array of numbers.

        Returns:
            The bag of words for a number, or else a lazy corpus.

        Raises:
            RuntimeError: The corpus has no index.
            IndexError: The number is out of range.
            ValueError: `docno` is of another type, or the file no longer matches its index.
        """
        if self.index is None:
            raise RuntimeError("this corpus has no index: write it with MmCorpus.serialize")
        if isinstance(docno, (slice, list, np.ndarray)):
            return SlicedCorpus(self, docno)
        if not isinstance(docno, (int, np.integer)):
            raise ValueError(f"an index must be an int, a slice, a list or an array, not {docno!r}")
        return self.docbyoffset(self.index[docno], range(len(self))[docno])

    def docbyoffset(self, offset: int, expected: int | None = None) -> Bag:
        """Read the document that starts at a byte of the file.

        Args:
            offset: An entry of `index`. -1 stands for an empty document.
            expected: The document's number, if it is to be checked.

        Returns:
            The bag of words.

        Raises:
            ValueError: No such document starts there.
        """
        if offset == -1:
            return []
        bag: Bag = []
        name = name_of(self.input)
        header = matrix_market.Header(self.num_docs, self.num_terms, self.num_nnz)
        with reading(self.input) as file:
            file = getattr(file, "buffer", file)
            _skip(file, max(offset - 1, 0))
            fits = file.read(1) in (b"\r", b"\n")
            blocks = matrix_market.read_entries(file, name, header, 1 << 12)
            for rows, ids, weights in blocks if fits else ():
                expected = int(rows[0]) if expected is None and len(rows) else expected
                own = np.logical_and.accumulate(rows == expected)
                bag += zip(ids[own].tolist(), weights[own].tolist(), strict=True)
                if not own.all():
                    fits = bool(bag)
                    break
        if not fits:
            raise ValueError(f"{name} has changed since its index was written")
        return bag

    @staticmethod
    def save_corpus(
        fname: Source,
        corpus: Any,
        id2word: Mapping[int, str] | None = None,
        progress_cnt: int | None = None,
        metadata: bool = False,
    ) -> list[int]:
        """Write a corpus in Matrix Market format, without an index.

        Args:
            fname: The path or open binary file to write.
            corpus: Bags of words, or a SciPy matrix of terms x documents. It is read once.
            id2word: A mapping whose largest id sets the number of terms.
            progress_cnt: This is accepted for gensim's sake, and changes nothing.
            metadata: Whether the corpus yields (document, anything) pairs. The second halves are
                pickled in `fname.metadata.cpickle`.

        Returns:
            The byte at which each document starts, or -1 for an empty one.

        Raises:
            ValueError: An id is beyond `id2word`, or a weight is not finite.
        """
        extras: dict[int, Any] = {}
        matrix = _gather(_without_metadata(corpus, extras) if metadata else corpus, id2word)
        head = matrix_market.Header.text(matrix.shape[0], matrix.shape[1], matrix.nnz)
        offsets: list[int] = []
        with writing(fname) as file:
            position = file.write(head)
            for bags in row_batches(matrix):
                text, starts = render(len(offsets), *bags)
                offsets += np.where(np.diff(starts), position + starts[:-1], -1).tolist()
                file.write(text.data)
                position += len(text)
        if metadata:
            with writing(f"{name_of(fname)}.metadata.cpickle") as file:
                pickle.dump(extras, file, protocol=4)
        return offsets

    @classmethod
    def serialize(
        cls,
        fname: Source,
        corpus: Any,
        id2word: Mapping[int, str] | None = None,
        index_fname: Source | None = None,
        progress_cnt: int | None = None,
        labels: None = None,
        metadata: bool = False,
    ) -> None:
        """Write a corpus in Matrix Market format, with an index for looking documents up.

        Args:
            fname, corpus, id2word, progress_cnt, metadata: These are as in `save_corpus`.
            index_fname: Where to write the index. By default it is `fname.index`.
            labels: This must be None, since the format has no labels.

        Raises:
            ValueError: An id is beyond `id2word`, or a weight is not finite.
            TypeError: `labels` is given.
        """
        if labels is not None:
            raise TypeError("Matrix Market files have no labels")
        offsets = cls.save_corpus(fname, corpus, id2word, progress_cnt, metadata)
        with writing(index_fname or companion_path(name_of(fname), "index")) as file:
            pickle.dump(offsets, file, protocol=4)


def _skip(file: Any, size: int) -> None:
    """A server that does not serve ranges must send everything before the document."""
    if file.seekable():
        with contextlib.suppress(io.UnsupportedOperation):
            file.seek(size)
            return
        file.seek(0)
    while size and (skipped := file.read(min(size, 1 << 20))):
        size -= len(skipped)


def _offsets(data: bytes, name: str, documents: int) -> Any:
    if not data:
        return None
    try:
        return np.array(read_pickle(data), np.int64).reshape(documents)
    except (pickle.UnpicklingError, EOFError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} is not this corpus's index: delete it, or serialize") from error


def _as_bags(rows: Any, ids: Any, weights: Any, first: int, stop: int) -> Iterator[Bags]:
    for start in range(first, stop, _MOST_AT_ONCE):
        starts = np.searchsorted(rows, np.arange(start, min(start + _MOST_AT_ONCE, stop) + 1))
        own = slice(starts[0], starts[-1])
        yield Bags(starts - starts[0], ids[own].astype(np.int32), weights[own])


def _without_metadata(corpus: Any, extras: dict[int, Any]) -> Iterator[Any]:
    had = getattr(corpus, "metadata", None)
    if had is not None:
        corpus.metadata = True
    try:
        for document, extra in corpus:
            extras[len(extras)] = extra
            yield document
    finally:
        if had is not None:
            corpus.metadata = had


def _gather(corpus: Any, id2word: Mapping[int, str] | None) -> Any:
    """The header holds the totals, so all is read first: past the budget, into temporary files."""
    rows, documents = CsrBuilder(DEFAULT_MEMORY_LIMIT // 4), 0
    given = max(id2word.keys(), default=-1) + 1 if id2word is not None else None
    width = given or (corpus.shape[0] if is_sparse(corpus) else 0)
    for bags in bag_batches(corpus):
        block = bags.csr(given).copy()
        block.sum_duplicates()
        block.data[np.abs(block.data) <= _LEAST_WEIGHT] = 0
        block.eliminate_zeros()
        rows.append(np.diff(block.indptr), block.indices, block.data)
        documents, width = documents + bags.documents, max(width, block.shape[1])
    return rows.finish((documents, width))
