"""Indexes for similarity search."""

from fastsem.similarities.hnsw import HnswIndexer

__all__ = ["HnswIndexer"]
