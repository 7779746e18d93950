"""Models that turn documents into other documents, and corpora seen through them."""

from collections.abc import Iterator
from typing import Any

from fastsem._util.sparse import is_sparse
from fastsem.corpora.bags import Bag, BagCorpus, Bags, CorpusABC, bag_batches, is_corpus
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing


class TransformationABC(SaveLoad):
    """The base of models that turn documents into other documents."""

    def __getitem__(self, vec: Any) -> Any:
        """Return the transformed document `vec`, or for a corpus a lazy corpus of them."""
        raise NotImplementedError

    def _apply(self, corpus: Any, chunksize: int | None = None, **kwargs: Any) -> Any:
        return TransformedCorpus(self, corpus, chunksize, **kwargs)


class TransformedCorpus(CorpusABC):
    """A lazy corpus of `obj[document]` for each document of another.

    Args:
        obj: The model to apply.
        corpus: The documents, which are read again on each pass.
        chunksize: This is kept for gensim's sake, and changes no result.
        **kwargs: Attributes to set on `corpus`.
    """

    __repr__ = repr_showing("obj", "corpus")

    def __init__(self, obj: Any, corpus: Any, chunksize: int | None = None, **kwargs: Any) -> None:
        self.obj, self.corpus, self.chunksize, self.metadata = obj, corpus, chunksize, False
        for name, value in kwargs.items():
            setattr(corpus, name, value)

    def __len__(self) -> int:
        return len(self.corpus)

    def __iter__(self) -> Iterator[Any]:
        return (self.obj[document] for document in self.corpus)

    def __getitem__(self, docno: Any) -> Any:
        """Return document `docno`, transformed. Raise RuntimeError if `corpus` has no indexing."""
        if not hasattr(self.corpus, "__getitem__"):
            raise RuntimeError(f"a {type(self.corpus).__name__} cannot be indexed")
        return self._transformed(self.corpus[docno])

    def _transformed(self, documents: Any) -> Any:
        return self.obj[documents]


class BagTransformation(TransformationABC):
    """Works on whole batches. It also takes a SciPy matrix of terms x documents, and gives one."""

    def _batch(self, bags: Bags, *options: Any) -> Bags:
        raise NotImplementedError

    def _document(self, bag: Any, *options: Any) -> Bag:
        return next(self._batch(Bags.of([bag]), *options).pairs())

    def _matrix(self, matrix: Any, *options: Any) -> Any:
        bags = Bags.joined(self._batch(bags, *options) for bags in bag_batches(matrix))
        return bags.csr(matrix.shape[0]).T

    def _known_terms(self) -> int | None:
        return None

    def _transform(self, given: Any, *options: Any) -> Any:
        if type(given) is not list and is_sparse(given):
            if given.shape[0] != given.shape[1] == self._known_terms():
                raise ValueError("documents must be the matrix's columns: pass matrix.T")
            return self._matrix(given, *options)
        many, given = is_corpus(given)
        if not many:
            return self._document(given, *options)
        if not type(self).__getitem__.__module__.startswith("fastsem."):
            return self._apply(given)  # a subclass has its own idea of a document's result
        return BatchedCorpus(self, given, options)


class BatchedCorpus(BagCorpus, TransformedCorpus):
    def __init__(self, obj: BagTransformation, corpus: Any, options: tuple[Any, ...]) -> None:
        TransformedCorpus.__init__(self, obj, corpus)
        self.options = options

    def batches(self) -> Iterator[Bags]:
        return (self.obj._batch(bags, *self.options) for bags in bag_batches(self.corpus))

    def _transformed(self, documents: Any) -> Any:
        return self.obj._transform(documents, *self.options)
