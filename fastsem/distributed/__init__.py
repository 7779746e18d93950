"""Counting on a Dask cluster. It needs the extra `fastsem[dask]`, and fastsem on every worker."""

from fastsem.distributed.counting import cooccurrence, dictionary, vocabulary

__all__ = ["cooccurrence", "dictionary", "vocabulary"]
