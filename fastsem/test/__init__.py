"""Toy data for examples, under gensim's names."""
