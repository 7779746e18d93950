"""The models, under gensim's names."""

from fastsem.models import callbacks, keyedvectors, word2vec
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.models.word2vec import Word2Vec

__all__ = ["KeyedVectors", "Word2Vec", "callbacks", "keyedvectors", "word2vec"]
