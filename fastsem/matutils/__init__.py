"""Conversions and measures for vectors, as arrays, SciPy matrices or lists of (id, weight)."""

from fastsem.corpora.views import Dense2Corpus, Sparse2Corpus
from fastsem.matutils._conversions import (
    any2sparse,
    argsort,
    corpus2csc,
    corpus2dense,
    full2sparse,
    full2sparse_clipped,
    isbow,
    ismatrix,
    scipy2scipy_clipped,
    scipy2sparse,
    sparse2full,
    zeros_aligned,
)
from fastsem.matutils._measures import (
    cossim,
    hellinger,
    jaccard,
    jaccard_distance,
    jensen_shannon,
    kullback_leibler,
    unitvec,
    veclen,
)

dense2vec = full2sparse

__all__ = [
    "Dense2Corpus",
    "Sparse2Corpus",
    "any2sparse",
    "argsort",
    "corpus2csc",
    "corpus2dense",
    "cossim",
    "dense2vec",
    "full2sparse",
    "full2sparse_clipped",
    "hellinger",
    "isbow",
    "ismatrix",
    "jaccard",
    "jaccard_distance",
    "jensen_shannon",
    "kullback_leibler",
    "scipy2scipy_clipped",
    "scipy2sparse",
    "sparse2full",
    "unitvec",
    "veclen",
    "zeros_aligned",
]
