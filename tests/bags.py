"""Strategies and comparisons for tests of bags of words."""

import numpy as np
from hypothesis import strategies as st

WORDS = ["a", "b", "c", "d", "of", "the", "é", "한국", "a_b", "b_c", "a-long-token-indeed", "Z"]
documents = st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=12)
filled_documents = documents.filter(any)


def assert_same_bags(ours, theirs, tolerance=1e-9):
    ours, theirs = list(ours), list(theirs)
    assert [[i for i, _ in bag] for bag in ours] == [[i for i, _ in bag] for bag in theirs]
    weights = ([w for bag in side for _, w in bag] for side in (ours, theirs))
    np.testing.assert_allclose(*weights, rtol=tolerance, atol=tolerance)
