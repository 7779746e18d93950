"""The base classes of corpora, transformations and indexes, under gensim's names."""

from fastsem.corpora.bags import CorpusABC
from fastsem.corpora.transformed import TransformationABC, TransformedCorpus
from fastsem.similarities.base import SimilarityABC

__all__ = ["CorpusABC", "SimilarityABC", "TransformationABC", "TransformedCorpus"]
