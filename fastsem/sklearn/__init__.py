"""Estimators for scikit-learn. They need the extra `fastsem[sklearn]`."""

from fastsem.sklearn.classifier import FastTextClassifier
from fastsem.sklearn.embedding import EmbeddingVectorizer
from fastsem.sklearn.lsa import LsaTransformer
from fastsem.sklearn.tfidf import TfidfVectorizer

__all__ = ["EmbeddingVectorizer", "FastTextClassifier", "LsaTransformer", "TfidfVectorizer"]
