"""top.pxd ranks float32. `argsort` and `Best` rank wider numbers too, and must agree with it."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fastsem.matutils import argsort
from fastsem.similarities.base import Best
from fastsem.vectors.search import highest

SCORES = st.lists(st.sampled_from([-2, -1, -0.0, 0, 0.5, 1, 2, np.inf, np.nan]), min_size=1)


@given(SCORES, st.integers(0, 12))
def test_argsort_agrees_with_the_heap(scores, k):
    scores = np.float32(scores)
    ranked = argsort(scores, k, reverse=True)
    assert ranked[~np.isnan(scores[ranked])].tolist() == highest(scores, k).tolist()
    assert argsort(-scores, k).tolist() == ranked.tolist()


@given(SCORES, st.integers(1, 12), st.randoms(use_true_random=False))
def test_the_best_documents_agree_with_the_heap(scores, k, random):
    scores = np.float32(scores)
    expected = [[(at, scores[at]) for at in highest(np.abs(scores), k) if scores[at]]]
    assert Best.of(scores[None], k).pairs() == expected
    # As shards and threads hand them in: in any order, and with unfilled places.
    documents = np.array([random.sample(range(-1, len(scores)), len(scores) + 1)])
    assert Best(documents, np.append(scores, [0])[documents]).first(k).pairs() == expected


def test_numbers_that_float32_would_tie_are_told_apart():
    assert argsort([2**60, 2**60 + 1, 0], 1, reverse=True).tolist() == [1]
    assert Best.of(np.array([[1, -1 - 1e-12]]), 2).first(1).documents.tolist() == [[1]]
