"""Sparse matrices of counts: making them within a budget, weighting them, factoring them."""
