"""The kernels alone, on rows in the cache: `pytest benchmarks`. A round is 1,000 calls."""

import numpy as np
import pytest

from fastsem._native.common import kernels
from fastsem.vectors import search

CALLS = 1000
SIGNS = [1, -1, -1, -1, -1, -1]
INPUTS, GRADIENTS, OWN, OUTPUTS = np.arange(24).reshape(4, 6)


@pytest.fixture(params=kernels.supported(), autouse=True)
def kernel(request):
    kernels.use(request.param)
    yield
    kernels.use(kernels.supported()[0])


@pytest.fixture(params=[100, 300])
def matrix(request):
    return np.random.default_rng(0).normal(0, 0.1, (1536, request.param)).astype(np.float32)


def test_skipgram_block(benchmark, matrix):
    assert benchmark(kernels.update, matrix, INPUTS, INPUTS, OUTPUTS, SIGNS, 1e-7, CALLS) > 0


def test_cbow_group(benchmark, matrix):
    rows = INPUTS[:5], GRADIENTS[:5], OWN[:5], OUTPUTS[:5]
    assert benchmark(kernels.update_group, matrix, *rows, [SIGNS] * 5, 1e-7, CALLS) > 0


def test_pool(benchmark, matrix):
    benchmark(kernels.pool, matrix, 30, INPUTS, 1, CALLS)
    assert matrix[30] == pytest.approx(matrix[INPUTS].sum(axis=0), abs=1e-5)


def test_spread(benchmark, matrix):
    benchmark(kernels.scatter_add, matrix, 30, INPUTS, np.ones(6, np.float32), 1, CALLS)
    assert not matrix[30].any()


@pytest.mark.parametrize("queries", [1, 64])
def test_search(benchmark, matrix, queries):
    rows, _ = benchmark(search.nearest, matrix, matrix[:queries], 10, False)
    assert rows[0, 0] == 0
