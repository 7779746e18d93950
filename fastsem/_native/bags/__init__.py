"""Bags of words and their weighting."""
