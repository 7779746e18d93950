"""Every kernel that this CPU can run, against plain NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsem._native.common import kernels
from fastsem._native.sgd.tables import alias_table
from fastsem.vectors import search

pytestmark = pytest.mark.usefixtures("kernel")
SIGNS = np.array([1, -1, -1, 0, -1, -1])


@pytest.fixture(params=[1, 7, 16, 100, 301])
def matrix(request, rng):
    return (rng.standard_normal((50, request.param)) / request.param**0.25).astype(np.float32)


def loss_of(matrix, pairs):
    return sum(np.logaddexp(0, -sign * matrix[i] @ matrix[j]) for i, _, j, sign in pairs if sign)


def stepped(matrix, pairs, rate, in_turn=False, bias=0):
    """Pairs are (input, its gradient's row, output, sign). Errors are found first. `in_turn`, an
    input moves along the outputs as earlier ones left them."""
    result = matrix.astype(float)
    for i, gradient, j, sign in pairs:
        z = sign * (float(matrix[i] @ matrix[j]) + bias)
        error = rate * sign / (1 + np.exp(z)) if z < 6 else 0
        result[gradient] += error * (result if in_turn else matrix)[j]
        result[j] += error * matrix[i]
    return result


def block_pairs(inputs, gradients, outputs, signs):
    return [
        (i, gradient, j, sign)
        for i, gradient in zip(inputs, gradients, strict=True)
        for j, sign in zip(outputs, signs, strict=True)
    ]


@pytest.mark.parametrize("count", range(1, 11))
@pytest.mark.parametrize("in_place", [True, False])
def test_update(matrix, count, in_place):
    inputs, outputs = np.arange(count) * 2, np.arange(6) + 41
    gradients = inputs if in_place else inputs + 1
    pairs = block_pairs(inputs, gradients, outputs, SIGNS)
    expected, loss = stepped(matrix, pairs, 0.1, in_turn=True), loss_of(matrix, pairs)
    assert kernels.update(matrix, inputs, gradients, outputs, SIGNS, 0.1) == pytest.approx(
        loss, 1e-4
    )
    assert_allclose(matrix, expected, atol=1e-5)


def test_update_with_several_blocks_and_repeated_rows(matrix):
    """A row that is listed twice takes both steps. They are small, so their order is no matter."""
    inputs, gradients, before = np.array([0, 1, 0]), np.array([2, 3, 2]), matrix.copy()
    outputs, signs = np.array([10, 11, 11, 12, 10, 13, *range(20, 26)]), np.tile(SIGNS, 2)
    steps = stepped(matrix, block_pairs(inputs, gradients, outputs, signs), 1e-3) - before
    kernels.update(matrix, inputs, gradients, outputs, signs, 1e-3)
    assert_allclose(matrix - before, steps, atol=0.01 * abs(steps).max())


def test_update_group(matrix, rng):
    inputs, gradients, own, shared = np.arange(20).reshape(4, 5)
    signs = rng.choice([-1, 0, 1], (5, 6))
    pairs = [
        pair
        for i in range(5)
        for pair in block_pairs([inputs[i]], [gradients[i]], [own[i], *shared], signs[i])
    ]
    expected, loss = stepped(matrix, pairs, 0.1), loss_of(matrix, pairs)
    found = kernels.update_group(matrix, inputs, gradients, own, shared, signs, 0.1)
    assert found == pytest.approx(loss, 1e-4)
    assert_allclose(matrix, expected, atol=1e-5)


def test_steps_follow_the_gradient_of_the_loss(matrix, rng):
    matrix /= 2
    inputs, outputs = np.arange(3), np.arange(6) + 3
    pairs = block_pairs(inputs, inputs, outputs, SIGNS)
    before = matrix.astype(float)
    kernels.update(matrix, inputs, inputs, outputs, SIGNS, 1e-3)
    for _ in range(5):
        nudge = rng.standard_normal(matrix.shape) * 1e-6
        change = (loss_of(before + nudge, pairs) - loss_of(before - nudge, pairs)) / 2
        assert np.vdot(before - matrix, nudge) / 1e-3 == pytest.approx(change, rel=0.01, abs=2e-8)


def test_a_sure_pair_takes_a_step_only_if_it_is_wrong():
    matrix = np.array([[10], [50], [-50], [0.7], [0], [0], [0]], np.float32)
    inputs = np.array([0])
    loss = kernels.update(matrix, inputs, inputs, np.arange(1, 7), [1, 1, 1, 0, 0, 0], 0.1)
    assert loss == pytest.approx(500 + np.logaddexp(0, -7))
    assert matrix.ravel() == pytest.approx([5, 50, -49, 0.7, 0, 0, 0])


def test_loss_keeps_growing_past_float32():
    matrix, inputs = np.zeros((16, 4), np.float32), np.arange(10)
    loss = kernels.update(matrix, inputs, inputs, np.arange(10, 16), [1] * 6, 0, repeats=4_000_000)
    assert loss == pytest.approx(240e6 * np.log(2), rel=1e-9)
    assert loss > 2**27


@pytest.mark.parametrize("count", [0, 1, 6, 10, 11, 25])
def test_pool_and_spread(matrix, rng, count):
    rows, gains = rng.integers(1, 20, count), rng.random(count, np.float32)
    expected = matrix.copy()
    expected[0] = 0.5 * matrix[rows].sum(axis=0)
    kernels.pool(matrix, 0, rows, 0.5)
    assert_allclose(matrix, expected, atol=1e-5)

    np.add.at(expected, rows, 0.25 * gains[:, None] * expected[0])
    expected[0] = 0
    kernels.scatter_add(matrix, 0, rows, gains, 0.25)
    assert_allclose(matrix, expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 4, 10])
def test_update_with_gains_and_a_bias(matrix, rng, count):
    """The steps are small, so their order is no matter."""
    inputs, outputs, gains = np.arange(count), np.arange(6) + 41, rng.random(50, np.float32) * 3
    pairs, before = block_pairs(inputs, inputs, outputs, SIGNS), matrix.copy()
    steps = (stepped(matrix, pairs, 1e-3, bias=-1.5) - before) * gains[:, None]
    kernels.update(matrix, inputs, inputs, outputs, SIGNS, 1e-3, gains=gains, bias=-1.5)
    assert_allclose(matrix - before, steps, atol=0.02 * abs(steps).max())


def test_update_group_with_gains_and_a_bias(matrix, rng):
    inputs, gradients, own, shared = np.arange(20).reshape(4, 5)
    gains = np.append(np.ones(10, np.float32), rng.random(40, np.float32) * 3)
    pairs = [
        pair
        for i in range(5)
        for pair in block_pairs([inputs[i]], [gradients[i]], [own[i], *shared], SIGNS)
    ]
    expected = matrix + (stepped(matrix, pairs, 0.1, bias=-1.5) - matrix) * gains[:, None]
    signs = np.tile(SIGNS, (5, 1))
    kernels.update_group(matrix, inputs, gradients, own, shared, signs, 0.1, gains=gains, bias=-1.5)
    assert_allclose(matrix, expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 3, 21])
def test_convolve_and_correlate(matrix, rng, count):
    five, rows = np.arange(5), rng.integers(5, 25, count + 4)
    many, scales = rng.integers(25, 50, count), rng.random(5, np.float32)
    expected = matrix.copy()
    for t in five:
        expected[t] = scales[t] * (matrix[many] * matrix[rows[t : t + count]]).sum(axis=0)
    kernels.convolve(matrix, five, scales, many, rows)
    assert_allclose(matrix, expected, atol=1e-4)

    gains = rng.random(count, np.float32)
    for i, row in enumerate(many):
        expected[row] += gains[i] * scales @ (matrix[five] * matrix[rows[i : i + 5]])
    kernels.add_correlation(matrix, many, gains, five, scales, rows)
    assert_allclose(matrix, expected, atol=1e-3)


def test_merge(matrix):
    expected, (shared, copy, base) = matrix.copy(), matrix[:3]
    expected[:3] = shared + 0.7 * (copy - base)
    kernels.merge(matrix, 0, 1, 2, 0.7)
    assert_allclose(matrix, expected, atol=1e-5)


@pytest.mark.parametrize("dim", [1, 7, 100, 301])
@pytest.mark.parametrize("count", [1, 12, 70, 130])
@pytest.mark.parametrize("euclidean", [False, True])
def test_nearest(rng, dim, count, euclidean):
    matrix, queries = rng.standard_normal((1703, dim)), rng.standard_normal((count, dim))
    queries /= np.linalg.norm(queries, axis=1, keepdims=True)
    if euclidean:
        everything = np.array([np.linalg.norm(matrix - query, axis=1) for query in queries])
        best = np.sort(everything)[:, :9]
    else:
        everything = queries @ matrix.T / np.linalg.norm(matrix, axis=1)
        best = -np.sort(-everything)[:, :9]
        assert_allclose(search.cosines(matrix, queries[0]), everything[0], atol=1e-5)
    rows, scores = search.nearest(matrix, queries, 9, search.Metric(euclidean))
    assert_allclose(scores, best, atol=1e-4)
    assert_allclose(np.take_along_axis(everything, rows, 1), best, atol=1e-4)


def test_highest_prefers_the_first_of_equals_and_skips_nan(rng):
    scores = rng.integers(0, 20, 500).astype(np.float32)
    scores[::7] = np.nan
    assert_array_equal(search.highest(scores, 60), np.argsort(-scores, kind="stable")[:60])
    assert len(search.highest(scores, 1000)) == np.isfinite(scores).sum()


def test_alias_table_holds_the_distribution(rng):
    weights = np.append(rng.random(999) ** 8, 0)
    threshold, other = alias_table(weights).T
    kept = threshold / 2**32
    found = (kept + np.bincount(other, 1 - kept, 1000)) / 1000
    assert_allclose(found, weights / weights.sum(), atol=1e-9)
