"""Estimators for scikit-learn. They need the extra `fastsem[sklearn]`."""

from fastsem.sklearn.tfidf import TfidfVectorizer

__all__ = ["TfidfVectorizer"]
