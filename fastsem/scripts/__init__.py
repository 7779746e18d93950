"""gensim's scripts."""
