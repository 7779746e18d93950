"""Counting and training on a Dask cluster. It needs `fastsem[dask]` on every machine."""

from fastsem.distributed.counting import cooccurrence, dictionary, vocabulary
from fastsem.distributed.training import resume, train

__all__ = ["cooccurrence", "dictionary", "resume", "train", "vocabulary"]
