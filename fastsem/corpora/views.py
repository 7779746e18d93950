"""Other things seen as corpora: matrices, and parts or repeats of a corpus."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsem.corpora.bags import BagCorpus, Bags, CorpusABC, row_batches


class Dense2Corpus(BagCorpus):
    """The columns of an array as documents, or else its rows."""

    def __init__(self, dense: Any, documents_columns: bool = True) -> None:
        self.dense = dense.T if documents_columns else dense

    def __len__(self) -> int:
        return len(self.dense)

    def batches(self) -> Iterator[Bags]:
        return row_batches(np.asarray(self.dense), least=1e-9)


class Sparse2Corpus(BagCorpus):
    """The columns of a SciPy matrix as documents, or else its rows."""

    def __init__(self, sparse: Any, documents_columns: bool = True) -> None:
        self.sparse = sparse.tocsc() if documents_columns else sparse.tocsr().T

    @property
    def _whole(self) -> bool:  # type: ignore[override]
        return bool(self.sparse.dtype.kind in "iu")

    @property
    def num_terms(self) -> int:
        return int(self.sparse.shape[0])

    def __len__(self) -> int:
        return int(self.sparse.shape[1])

    def batches(self) -> Iterator[Bags]:
        return row_batches(self.sparse.T)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, (int, np.integer)):
            return Sparse2Corpus(self.sparse[:, slice(None) if key is ... else key])
        column = range(len(self))[key]
        own = slice(*self.sparse.indptr[column : column + 2])
        ids, weights = self.sparse.indices[own], self.sparse.data[own]
        return list(zip(ids.tolist(), weights.tolist(), strict=True))


class SlicedCorpus(CorpusABC):
    """The documents that a slice or a list of numbers picks."""

    def __init__(self, corpus: Any, slice_: Any) -> None:
        self.corpus, self.slice_ = corpus, slice_

    def _numbers(self) -> Any:
        picks_range = isinstance(self.slice_, slice)
        return range(len(self.corpus))[self.slice_] if picks_range else self.slice_

    def __iter__(self) -> Iterator[Any]:
        if hasattr(self.corpus, "__getitem__"):
            return (self.corpus[number] for number in self._numbers())
        return itertools.islice(self.corpus, self.slice_.start, self.slice_.stop, self.slice_.step)

    def __len__(self) -> int:
        return len(self._numbers())


class ClippedCorpus(CorpusABC):
    """The first `max_docs` documents."""

    def __init__(self, corpus: Any, max_docs: int | None = None) -> None:
        self.corpus, self.max_docs = corpus, max_docs

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self.corpus, self.max_docs)

    def __len__(self) -> int:
        return len(range(len(self.corpus))[: self.max_docs])


class RepeatCorpus(CorpusABC):
    """`reps` documents, going round the corpus as often as that takes."""

    def __init__(self, corpus: Any, reps: int) -> None:
        self.corpus, self.reps = corpus, reps

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(itertools.cycle(self.corpus), self.reps)

    def __len__(self) -> int:
        return self.reps
