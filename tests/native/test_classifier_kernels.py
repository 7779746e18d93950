"""The classifier's native code against NumPy twins, on every instruction set."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from labeled import rows_of, topics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from fastsem._native.classify.predictor import Texts
from fastsem._native.common.control import Control
from fastsem.models import TextClassifier
from fastsem.training.huffman import build_tree
from fastsem.vectors.quantized import quantize


def scrambled(rng, width, labels="abcd", **options):
    model = TextClassifier(*topics(300, labels=labels), vector_size=width, epochs=1, **options)
    model.input_vectors = rng.normal(size=(len(model.input_vectors), width)).astype(np.float32)
    model.output_vectors = rng.normal(size=(len(model.labels), width)).astype(np.float32)
    return model


@pytest.mark.parametrize(("min_n", "max_n", "bucket"), [(1, 3, 1009), (3, 6, 1), (0, 20, 65_536)])
def test_rows_of_any_text(kernel, rng, min_n, max_n, bucket):
    model = scrambled(rng, 3, min_n=min_n, max_n=max_n, word_ngrams=3, bucket=bucket)
    embed = model._features.predictor(model.input_vectors).embed
    pieces = st.sampled_from([b" ", b" a1 ", b"\t", b"\0", b"\x80\x81\x82", "é한😀".encode()])

    @settings(max_examples=25)
    @given(st.lists(pieces | st.binary(max_size=5), max_size=25), st.text("aé한😀\ud800 \n"))
    def check(parts, string):
        line = b"".join(parts).replace(b"\n", b" ")
        for texts, data in (line + b"\n", line), ([string], string.encode(errors="surrogatepass")):
            vectors, sizes = embed(Texts(texts), False, 1, Control())
            rows = rows_of(model, data)
            assert sizes[0] == len(rows)
            assert_allclose(vectors[0], model.input_vectors[rows].mean(axis=0), atol=2e-5)

    check()


@pytest.mark.parametrize("width", [2, 3, 4, 21])
@pytest.mark.parametrize("loss", ["softmax", "ova", "hs"])
def test_a_step(kernel, rng, loss, width):
    model = scrambled(rng, width, "abcdefghijklmnopqrs", loss=loss, word_ngrams=2, bucket=50)
    inputs, outputs = model.input_vectors.copy(), model.output_vectors.copy()
    rows, wanted = rows_of(model, b"a1 x2 x2 new"), np.zeros(len(outputs))
    hidden, wanted[5] = inputs[rows].mean(axis=0), 1
    if loss == "hs":
        tree = build_tree(model._features.label_counts)
        steps, errors = tree.steps[tree.starts[5] : tree.starts[6]], np.zeros(len(outputs))
        errors[steps >> 1] = 1 - (steps & 1) - expit(outputs[steps >> 1] @ hidden)
    else:
        errors = wanted - (softmax if loss == "softmax" else expit)(outputs @ hidden)
    chances = 1 - abs(errors[[5]] if loss == "softmax" else errors)
    np.add.at(inputs, rows, 0.3 * errors @ outputs / len(rows))

    model.train(["a1 x2 x2 new"], [model.labels[5]], epochs=1, alpha=0.3)
    assert_allclose(model.input_vectors, inputs, atol=1e-5)
    assert_allclose(model.output_vectors, outputs + 0.3 * np.outer(errors, hidden), atol=1e-5)
    assert model.loss_history[-1] == pytest.approx(-np.log(chances).sum(), 1e-4)


@pytest.mark.parametrize("width", [3, 17, 50])
def test_probabilities(kernel, rng, width):
    model = scrambled(rng, width, "abcdefghijklmnopqrs")
    texts = ["a1 b2", "c3 " * 200, "unknown"]
    hidden = [model.input_vectors[rows_of(model, text.encode())].mean(axis=0) for text in texts]
    expected = softmax(np.array(hidden) @ model.output_vectors.T, axis=1)
    assert_allclose(model.predict_proba(texts), expected, atol=5e-5)
    assert_allclose(model.embed(texts), hidden, atol=2e-5)


@pytest.mark.parametrize("part_size", [1, 2, 4, 5, 99])
def test_codes_name_the_nearest_centroids(kernel, rng, part_size):
    rows = rng.normal(size=(700, 9)).astype(np.float32)
    matrix = quantize(rows.__getitem__, len(rows), part_size, False, 2)
    for part, start in enumerate(range(0, 9, matrix.part_size)):
        points = rows[:, start : start + part_size]
        centroids = matrix.centroids[256 * start :][: 256 * points.shape[1]].reshape(256, -1)
        gaps = np.linalg.norm(points[:, None] - centroids, axis=2)
        assert_allclose(gaps[range(700), matrix.codes[:, part]], gaps.min(axis=1), atol=1e-6)
        assert_array_equal(matrix[:, start : start + part_size], centroids[matrix.codes[:, part]])


def test_rows_of_zeros_do_not_use_up_the_centroids(rng):
    rows = np.zeros((20_000, 2), np.float32)
    rows[::20] = rng.normal(size=(1000, 2))
    matrix = quantize(rows.__getitem__, len(rows), 2, False, 1)
    assert len(np.unique(matrix.codes)) > 240
    assert np.linalg.norm(matrix[:] - rows) < 0.12 * np.linalg.norm(rows)
