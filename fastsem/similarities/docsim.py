"""The indexes of documents, under gensim's path."""

from fastsem.similarities.dense import MatrixSimilarity
from fastsem.similarities.sharded import Similarity
from fastsem.similarities.soft_cosine import SoftCosineSimilarity
from fastsem.similarities.sparse import SparseMatrixSimilarity
from fastsem.similarities.wmd import WmdSimilarity

__all__ = [
    "MatrixSimilarity",
    "Similarity",
    "SoftCosineSimilarity",
    "SparseMatrixSimilarity",
    "WmdSimilarity",
]
