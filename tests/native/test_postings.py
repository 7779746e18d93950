"""Pruned search gives what scoring every document gives, to the last bit."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from fastsem._native.common.control import Control
from fastsem._native.search import inverter
from fastsem._native.search.pooling import Pooler
from fastsem._native.search.postings import Searcher
from fastsem._util.arrays import offsets
from fastsem.corpora.bags import Bags

DOCUMENTS, TERMS = 100_000, 30  # several windows; from terms in every document to rare ones
VALUES = {
    "counts": lambda rng, size: rng.geometric(0.7, size).astype(np.uint8),
    "large counts": lambda rng, size: rng.integers(1, 60_000, size).astype(np.uint16),
    "all ties": lambda rng, size: np.ones(size, np.uint8),
    "near ties": lambda rng, size: (1 + 1e-6 * rng.integers(9, size=size)).astype(np.float32),
    "wide range": lambda rng, size: np.exp(rng.normal(0, 6, size)).astype(np.float32),
    "tiny": lambda rng, size: (1e-36 * rng.random(size)).astype(np.float32),
    "signed": lambda rng, size: rng.normal(size=size).astype(np.float32),
}


def segment_of(matrix, first, stop):
    part = matrix[:, first:stop]
    return part.indptr.astype(np.int64), part.indices + np.int32(first), part.data, first, stop


@pytest.mark.parametrize("formula", ["plain", "scaled", "saturated"])
@pytest.mark.parametrize("kind", VALUES)
def test_the_best_are_those_of_a_full_scoring(kind, formula):
    rng = np.random.default_rng(len(kind + formula))
    held = rng.random((TERMS, DOCUMENTS), np.float32) < np.geomspace(1, 1e-4, TERMS)[:, None]
    held[3::7, :50_000] = False  # terms that come in clusters
    stored = np.zeros(held.shape, (values := VALUES[kind](rng, held.sum())).dtype)
    stored[held] = values
    factors = rng.choice(np.float32([0.5, 1, 1.7, 3]), DOCUMENTS)
    factors[rng.random(DOCUMENTS) < 0.1] = np.inf if formula == "saturated" else 0  # removed
    dense = {
        "plain": stored.astype(np.float32),
        "scaled": stored * np.where(np.isinf(factors), 0, factors),
        "saturated": stored / (stored + factors + ~held),
    }[formula]
    matrix, cuts = sparse.csr_matrix(stored), [0, 80_001, 99_900, DOCUMENTS]
    segments = [segment_of(matrix, *ends) for ends in pairwise(cuts)]
    searcher = Searcher(segments, None if formula == "plain" else factors, formula == "saturated")
    for k, allowed in (1, None), (10, None), (150, None), (10, 20_000), (10, 300), (10, 4):
        queries = [
            [(term, rng.choice([1, 0.3, 1 + term, 1e-7])) for term in rng.choice(TERMS, size)]
            for size in (0, 1, 1, 2, 2, 3, 6, 6, 30)
        ]
        queries.append([(0, 1), (9, -2)])
        among = allowed and np.sort(rng.choice(DOCUMENTS, allowed, replace=False)).astype(np.int32)
        found, scores = searcher.best(Bags.of(queries), k, among, 2, Control())
        full = np.zeros((len(queries), DOCUMENTS), np.float32)
        searcher.add_scores(Bags.of(queries), full, 2, Control())
        for query, row, documents, best in zip(queries, full, found, scores, strict=True):
            assert_array_equal(row, sum(np.float32(weight) * dense[t] for t, weight in query))
            rows = np.flatnonzero(row) if among is None else among[row[among] != 0]
            rows = rows[np.argsort(-np.abs(row[rows]), kind="stable")[:k]]
            assert documents.tolist() == [*rows, *[-1] * (k - len(rows))]
            assert_array_equal(best[: len(rows)], row[rows])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("repeats", "kind"), [(1, "u1"), (300, "u2"), (70_000, "f4")])
def test_inverting_counts_each_term(rng, repeats, kind, threads):
    sizes = np.array([0, *rng.integers(0, 9, 500), repeats, 0, 0])
    tokens = rng.integers(12, size=sizes.sum()).astype(np.int32)
    tokens[-repeats:] = 5
    terms = np.int32([*range(9, -1, -1), 0, 3])  # some tokens share a term
    *parts, first, stop = inverter.invert(tokens, offsets(sizes), terms, 11, 7, threads, Control())
    expected = np.zeros((11, stop))
    np.add.at(expected, (terms[tokens], 7 + np.repeat(np.arange(len(sizes)), sizes)), 1)
    assert (first, stop, parts[2].dtype) == (7, 7 + len(sizes), kind)
    assert inverter.is_ordered((*parts, first, stop))
    assert_array_equal(sparse.csr_matrix(tuple(parts[::-1]), expected.shape).toarray(), expected)


@pytest.mark.parametrize("dim", [1, 16, 37])
def test_pooling(rng, dim):
    sizes = np.array([0, 1, 3, 9, 1000, 0])
    rows, starts = rng.integers(-1, 5, sizes.sum()).astype(np.int32), offsets(sizes)
    table, weights = rng.random((5, dim), np.float32), rng.random(5, np.float32) + 1
    direction, sentences = np.eye(dim, dtype=np.float32)[-1], np.split(rows, starts[1:-1])
    for by_weight, removed in (True, None), (False, direction):
        pooler, out = Pooler(table, weights, by_weight, removed), np.zeros((len(sizes), dim), "f4")
        pooler.pool(rows, starts, out, 2, Control())
        assert_array_equal(pooler.pool_lists(sentences, {row: row for row in range(5)}), out)
        for found, own in zip(out, (own[own >= 0] for own in sentences), strict=True):
            mean = (
                weights[own] @ table[own] / ((weights[own].sum() if by_weight else len(own)) or 1)
            )
            assert found == pytest.approx(mean * (1 if by_weight else 1 - direction), rel=1e-4)
