"""float16 vectors are searched in place, with the results of their float32 copy."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsem.models import KeyedVectors
from fastsem.vectors.norms import unit
from fastsem.vectors.search import Metric, RowStore

TAILS = [*range(1, 18), 31, 32, 33, 300]


@pytest.mark.parametrize("dim", TAILS)
def test_the_kernels_match_numpy(kernel, rng, dim):
    padded = np.full((203, dim), np.nan, np.float16)  # a read past the rows would show
    matrix = padded[1:-1]
    matrix[:] = rng.standard_normal(matrix.shape)
    store, wide = RowStore(matrix), matrix.astype(float)
    units, queries = unit(wide), unit(rng.standard_normal((70, dim)))
    distances = np.linalg.norm(wide - queries[:, None], axis=2)
    assert_allclose(unit(matrix), units, atol=1e-6)
    assert_allclose(store.cosines(queries[0]), units @ queries[0], atol=1e-5)
    assert_allclose(store.distances(queries[0]), distances[0], atol=1e-5)
    for metric, expected, sign in [
        (Metric.COSINE, queries @ units.T, -1),
        (Metric.MAGNITUDE, np.abs(queries @ wide.T), -1),
        (Metric.EUCLIDEAN, distances, 1),
    ]:
        rows, scores = store.nearest(queries, 9, metric)  # 64 in a panel, and 6 one by one
        assert_allclose(scores, sign * np.sort(sign * expected)[:, :9], atol=1e-5)
        assert_allclose(np.take_along_axis(expected, rows, 1), scores, atol=1e-5)


@pytest.mark.parametrize("dim", [1, 16])
def test_every_float16_is_read_exactly(kernel, dim):
    numbers = np.arange(2**16, dtype=np.uint16).view(np.float16)
    matrix = np.zeros((len(numbers), dim), np.float16)
    matrix[:, -1] = numbers
    assert_array_equal(RowStore(matrix).distances(np.zeros(dim)), np.abs(numbers))
    finite = np.isfinite(numbers)
    assert_allclose(unit(matrix)[finite, -1], np.sign(numbers[finite]), atol=1e-6)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    path, keys = tmp_path_factory.mktemp("half") / "half.kv", [f"w{n}" for n in range(20_000)]
    half, full = KeyedVectors(300, dtype=np.float16), KeyedVectors(300)
    half.add_vectors(keys, np.random.default_rng(0).standard_normal((len(keys), 300), np.float32))
    full.add_vectors(keys, half.vectors)
    half.save(path)
    path.with_suffix(".txt").write_text(": all\nw1 w2 w3 w4\n")
    return KeyedVectors.load(path, mmap="r"), full, path.with_suffix(".txt")


def scores_of(found):
    return [score for _, score in found]


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv, _: scores_of(wv.most_similar(["w1", "w2"], "w3")),
        lambda wv, _: scores_of(wv.most_similar("w1", clip_start=7, clip_end=19_000)),
        lambda wv, _: scores_of(wv.most_similar(["w1", "w2"], "w3", metric="euclidean")),
        lambda wv, _: list(map(scores_of, wv.most_similar_batch(range(20)))),
        lambda wv, _: wv.most_similar("w1", topn=None),
        lambda wv, _: wv.most_similar(["w1", "w2"], topn=None, metric="euclidean"),
        lambda wv, _: scores_of(wv.most_similar_cosmul(["w1", "w2"], "w3")),
        lambda wv, _: wv.distances("w1"),
        lambda wv, questions: wv.evaluate_word_analogies(questions)[0],
    ],
)
def test_mapped_vectors_are_searched_in_place(twins, ask):
    half, full, questions = twins
    tracemalloc.start()
    try:
        found = ask(half, questions)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert_allclose(found, ask(full, questions), rtol=1e-5, atol=1e-6)
    assert peak < half.vectors.nbytes


def test_analogies_have_the_same_answers(kernel, twins, rng):
    questions = rng.integers(0, 1000, (50, 3))
    half, full = (RowStore(wv.vectors[:1000]) for wv in twins[:2])
    for multiply in False, True:
        found = half.analogy_answers(questions, 3, multiply)
        assert_array_equal(np.sort(found), np.sort(full.analogy_answers(questions, 3, multiply)))


@pytest.mark.parametrize("change", [np.asfortranarray, lambda matrix: matrix.astype(">f2")])
def test_other_layouts_are_copied(rng, change):
    matrix, query = np.float16(rng.standard_normal((50, 9))), unit(np.ones(9))
    expected = RowStore(matrix).cosines(query)
    assert_allclose(RowStore(change(matrix)).cosines(query), expected, atol=1e-6)
