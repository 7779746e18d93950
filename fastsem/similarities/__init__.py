"""Indexes for similarity search."""

from fastsem.similarities import docsim, termsim
from fastsem.similarities.docsim import (
    MatrixSimilarity,
    Similarity,
    SoftCosineSimilarity,
    SparseMatrixSimilarity,
    WmdSimilarity,
)
from fastsem.similarities.hnsw import HnswIndexer
from fastsem.similarities.sentences import SentenceEncoder
from fastsem.similarities.termsim import (
    SparseTermSimilarityMatrix,
    TermSimilarityIndex,
    UniformTermSimilarityIndex,
    WordEmbeddingSimilarityIndex,
)
from fastsem.similarities.text_index import TextIndex

__all__ = [
    "HnswIndexer",
    "MatrixSimilarity",
    "SentenceEncoder",
    "Similarity",
    "SoftCosineSimilarity",
    "SparseMatrixSimilarity",
    "SparseTermSimilarityMatrix",
    "TermSimilarityIndex",
    "TextIndex",
    "UniformTermSimilarityIndex",
    "WmdSimilarity",
    "WordEmbeddingSimilarityIndex",
    "docsim",
    "termsim",
]
