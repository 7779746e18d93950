"""Counting, training and classifying on a Dask cluster. Every machine needs `fastsem[dask]`."""

from fastsem.distributed.classifying import classify
from fastsem.distributed.counting import cooccurrence, dictionary, vocabulary
from fastsem.distributed.training import resume, train

__all__ = ["classify", "cooccurrence", "dictionary", "resume", "train", "vocabulary"]
