"""The models, under gensim's names."""

from fastsem.models import callbacks, doc2vec, fasttext, keyedvectors, word2vec
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.models.doc2vec import Doc2Vec
from fastsem.models.fasttext import FastText
from fastsem.models.glove import GloVe
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.models.ppmi_svd import PpmiSvd
from fastsem.models.word2vec import Word2Vec

__all__ = [
    "Cooccurrence",
    "Doc2Vec",
    "FastText",
    "GloVe",
    "KeyedVectors",
    "PpmiSvd",
    "Word2Vec",
    "callbacks",
    "doc2vec",
    "fasttext",
    "keyedvectors",
    "word2vec",
]
