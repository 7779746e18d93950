"""Other things seen as corpora: matrices, and parts or repeats of a corpus."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsem.corpora.bags import BagCorpus, Bags, CorpusABC, row_batches
from fastsem.text.display import repr_showing


class Dense2Corpus(BagCorpus):
    """The array `dense` as a corpus, without the entries whose magnitude is up to 1e-9.

    The documents are its columns if `documents_columns`, or else its rows.
    """

    __repr__ = repr_showing(documents=len)

    def __init__(self, dense: Any, documents_columns: bool = True) -> None:
        self.dense = dense.T if documents_columns else dense

    def __len__(self) -> int:
        return len(self.dense)

    def batches(self) -> Iterator[Bags]:
        return row_batches(np.asarray(self.dense), least=1e-9)


class Sparse2Corpus(BagCorpus):
    """The SciPy matrix `sparse` as a corpus: its columns if `documents_columns`, or its rows."""

    __repr__ = repr_showing("num_terms", documents=len)

    def __init__(self, sparse: Any, documents_columns: bool = True) -> None:
        self.sparse = sparse.tocsc() if documents_columns else sparse.tocsr().T

    @property
    def _whole(self) -> bool:  # type: ignore[override]
        return bool(self.sparse.dtype.kind in "iu")

    @property
    def num_terms(self) -> int:
        """The number of terms that the matrix has room for."""
        return int(self.sparse.shape[0])

    def __len__(self) -> int:
        return int(self.sparse.shape[1])

    def batches(self) -> Iterator[Bags]:
        return row_batches(self.sparse.T)

    def __getitem__(self, key: Any) -> Any:
        """Return the document numbered `key`, or a corpus for a slice or a list of numbers."""
        if not isinstance(key, (int, np.integer)):
            return Sparse2Corpus(self.sparse[:, slice(None) if key is ... else key])
        column = range(len(self))[key]
        own = slice(*self.sparse.indptr[column : column + 2])
        ids, weights = self.sparse.indices[own], self.sparse.data[own]
        return list(zip(ids.tolist(), weights.tolist(), strict=True))


class SlicedCorpus(CorpusABC):
    """The documents of `corpus` that `slice_` picks.

    That is a slice or, if the corpus can be indexed, a list or array of numbers.
    """

    __repr__ = repr_showing("corpus", "slice_")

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
    """The first `max_docs` documents of `corpus`, or all of them for None."""

    __repr__ = repr_showing("corpus", "max_docs")

    def __init__(self, corpus: Any, max_docs: int | None = None) -> None:
        self.corpus, self.max_docs = corpus, max_docs

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self.corpus, self.max_docs)

    def __len__(self) -> int:
        return len(range(len(self.corpus))[: self.max_docs])


class RepeatCorpus(CorpusABC):
    """A corpus of `reps` documents, which goes round `corpus` as often as that takes."""

    __repr__ = repr_showing("corpus", "reps")

    def __init__(self, corpus: Any, reps: int) -> None:
        self.corpus, self.reps = corpus, reps

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(itertools.cycle(self.corpus), self.reps)

    def __len__(self) -> int:
        return self.reps
