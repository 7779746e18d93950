"""The models, under gensim's names."""

from fastsem.corpora.vocab_transform import VocabTransform
from fastsem.models import (
    bm25model,
    callbacks,
    doc2vec,
    fasttext,
    keyedvectors,
    logentropy_model,
    lsimodel,
    normmodel,
    phrases,
    tfidfmodel,
    word2vec,
)
from fastsem.models.bm25model import AtireBM25Model, LuceneBM25Model, OkapiBM25Model
from fastsem.models.classifier import TextClassifier
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.models.doc2vec import Doc2Vec
from fastsem.models.fasttext import FastText
from fastsem.models.glove import GloVe
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.models.logentropy_model import LogEntropyModel
from fastsem.models.lsimodel import LsiModel
from fastsem.models.normmodel import NormModel
from fastsem.models.phrases import Phrases
from fastsem.models.ppmi_svd import PpmiSvd
from fastsem.models.tfidfmodel import TfidfModel
from fastsem.models.word2vec import Word2Vec

__all__ = [
    "AtireBM25Model",
    "Cooccurrence",
    "Doc2Vec",
    "FastText",
    "GloVe",
    "KeyedVectors",
    "LogEntropyModel",
    "LsiModel",
    "LuceneBM25Model",
    "NormModel",
    "OkapiBM25Model",
    "Phrases",
    "PpmiSvd",
    "TextClassifier",
    "TfidfModel",
    "VocabTransform",
    "Word2Vec",
    "bm25model",
    "callbacks",
    "doc2vec",
    "fasttext",
    "keyedvectors",
    "logentropy_model",
    "lsimodel",
    "normmodel",
    "phrases",
    "tfidfmodel",
    "word2vec",
]
