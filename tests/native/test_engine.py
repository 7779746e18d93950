"""The training loop, against the same sums done pair by pair."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsem.models import Word2Vec


def prepared(sentences, rng, **options):
    model = Word2Vec(vector_size=7, min_count=1, sample=0, shrink_windows=False, **options)
    model.build_vocab(sentences)
    for weights in model.wv.vectors, model.syn1 if model.hs else model.syn1neg:
        weights[:] = rng.normal(0, 0.25, weights.shape)
    return model


def windows(model, sentences):
    for sentence in sentences:
        rows = [model.wv.key_to_index[word] for word in sentence if word in model.wv]
        for at, centre in enumerate(rows):
            yield (
                centre,
                rows[max(0, at - model.window) : at] + rows[at + 1 : at + 1 + model.window],
            )


def expected_gradients(model, sentences):
    """Negatives enter by their expected number, which a long run comes close to."""
    vectors = model.wv.vectors.astype(float)
    outputs = (model.syn1 if model.hs else model.syn1neg).astype(float)
    inward, outward, loss = np.zeros_like(vectors), np.zeros_like(outputs), 0
    noise = None if model.hs else np.diff(model.cum_table, prepend=0) / (2**31 - 1)
    for centre, context in windows(model, sentences):
        if model.hs:
            rows, signs = (
                model.wv.expandos["point"][centre],
                1.0 - 2 * model.wv.expandos["code"][centre],
            )
            weights = 1
        else:
            rows = np.arange(len(vectors))
            signs = np.where(rows == centre, 1, -1)
            weights = np.where(rows == centre, 1, model.negative * noise)
        for group in [[row] for row in context] if model.sg else [context]:
            share = 1 / max(len(group), 1)
            hidden = vectors[group].sum(axis=0) * (share if model.cbow_mean else 1)
            z = signs * (outputs[rows] @ hidden)
            errors = weights * signs / (1 + np.exp(z)) * (abs(z) < 6)
            loss += (weights * np.logaddexp(0, -z)).sum()
            outward[rows] += np.outer(errors, hidden)
            np.add.at(inward, group, errors @ outputs[rows] * (1 if model.cbow_mean else share))
    return inward * np.resize(model.wv.vectors_lockf, len(vectors))[:, None], outward, loss


def assert_trains_as_expected(model, sentences, epochs, rate, tolerance):
    """The rate must be so low that the order of the steps hardly matters."""
    outputs = model.syn1 if model.hs else model.syn1neg
    before = model.wv.vectors.copy(), outputs.copy()
    *expected, loss = expected_gradients(model, sentences)
    options = {"start_alpha": rate, "end_alpha": rate, "compute_loss": True}
    model.train(sentences * epochs, total_examples=1, epochs=1, **options)
    for after, start, gradient in zip((model.wv.vectors, outputs), before, expected, strict=True):
        assert_allclose(
            (after - start) / rate / epochs, gradient, atol=tolerance * abs(gradient).max() + 1e-9
        )
    assert model.get_latest_training_loss() / epochs == pytest.approx(loss, rel=tolerance)


MODES = [{"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 0}]


@pytest.fixture
def text(rng):
    return [rng.integers(0, 30, size).tolist() for size in (1, 2, 0, 45, 7, 3, 20)]


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("window", "batch_words"), [(2, 10000), (2, 1), (8, 7), (10**12, 5)])
@pytest.mark.parametrize("locks", [[1], [1, 0, 0.5]])
def test_every_pair_is_trained_once_wherever_spans_end(text, rng, mode, window, batch_words, locks):
    model = prepared(
        text, rng, hs=1, negative=0, window=window, batch_words=batch_words, workers=1, **mode
    )
    model.wv.vectors_lockf = np.array(locks)
    text[3][10:10] = ["unknown"] * 25  # windows close over gaps, however long
    assert_trains_as_expected(model, text, epochs=1, rate=1e-4, tolerance=0.03)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("negative", [1, 5, 6, 17, 60])
@pytest.mark.parametrize("side", ["inputs", "outputs"])
def test_negatives_come_in_the_right_number_and_shares(text, rng, mode, negative, side):
    model = prepared(text, rng, negative=negative, window=2, workers=1, **mode)
    # From zero, float32 can add up steps too small to move anything else.
    (model.wv.vectors if side == "inputs" else model.syn1neg)[:] = 0
    assert_trains_as_expected(model, text, epochs=4000, rate=1e-15, tolerance=0.05)


def test_shrunk_windows_have_a_uniform_radius():
    model = Word2Vec([list(range(1000))] * 200, sg=1, hs=0, sample=0, alpha=0, min_alpha=0,
                     vector_size=1, epochs=1, compute_loss=True, workers=1)  # fmt: skip
    pairs = model.get_latest_training_loss() / model.loss_history[0]
    assert pairs / 200_000 == pytest.approx(6, rel=0.01)


def test_subsampling_keeps_the_expected_share(sentences):
    model = Word2Vec(vector_size=1)
    model.build_vocab(sentences)
    expected = model.wv.expandos["count"] @ (model.wv.expandos["sample_int"] / 2**32)
    trained, _ = model.train(sentences, total_examples=3000, epochs=10)
    assert trained / 10 == pytest.approx(expected, rel=0.005)


@pytest.mark.parametrize("stated", [{"total_examples": 1}, {"total_words": 20_000}])
def test_the_rate_falls_linearly_over_the_text(stated):
    model = Word2Vec(
        vector_size=1, min_count=1, sample=0, hs=1, negative=0, batch_words=100, workers=1
    )
    text = [[word] * 2 for word in range(10_000)]
    model.build_vocab(text)
    model.wv.vectors[:], model.syn1[:] = 0, 1
    model.train(text, epochs=1, start_alpha=1e-4, end_alpha=0, **stated)
    pull = np.array(
        [(1 - 2.0 * model.wv.get_vecattr(word, "code")).sum() for word in range(10_000)]
    )
    rates = model.wv[range(10_000)][pull != 0, 0] / pull[pull != 0]
    assert_allclose(rates, np.linspace(1e-4, 0, 10_000)[pull != 0], atol=1e-6)
