import copy

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem.models import Cooccurrence, GloVe
from fastsem.models.callbacks import CallbackAny2Vec

SMALL = {"vector_size": 10, "epochs": 3}


def weights(model):
    names = "word_vectors", "context_vectors", "word_biases", "context_biases"
    return [getattr(model, name).astype(float) for name in names]


def cost(matrix, w, c, b, d, x_max=10):
    i, j, x = scipy.sparse.find(matrix)
    errors = (w[i] * c[j]).sum(axis=1) + b[i] + d[j] - np.log(x)
    return (np.minimum(1, (x / x_max) ** 0.75) * errors**2).sum() / 2


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize("dim", [1, 7, 100, 301])
@pytest.mark.parametrize("size", [5, 37])
def test_steps_against_numpy(rng, dim, size):
    """No two cells share a row, so their order does not matter."""
    x, partner = rng.uniform(0.1, 20, size), rng.permutation(size)
    matrix = scipy.sparse.csr_matrix((x, (np.arange(size), partner)))
    model = GloVe(vector_size=dim, alpha=0.2)
    model.build_vocab(matrix)
    model.wv.vectors[:], model.context_vectors[:] = rng.normal(0, dim**-0.25 / 2, (2, size, dim))
    w, c, b, d = weights(model)
    c, d = c[partner], d[partner]
    history = np.ones((3, size))
    for _ in range(2):
        before = cost(matrix, *weights(model)) / size
        error = np.minimum(1, (x / 10) ** 0.75) * (np.log(x) - (w * c).sum(axis=1) - b - d)
        history += [
            (0.2 * error) ** 2 * (c**2).mean(1),
            (0.2 * error) ** 2 * (w**2).mean(1),
            error**2,
        ]
        steps = error / np.sqrt(history)
        w, c = w + 0.2 * steps[0, :, None] * c, c + 0.2 * steps[1, :, None] * w
        b, d = b + steps[2], d + steps[2]
        model.train(matrix, epochs=1)
        assert model.loss_history[-1] == pytest.approx(before, rel=1e-4)
    found = weights(model)
    for ours, expected in zip(
        (found[0], found[1][partner], found[2], found[3][partner]), (w, c, b, d), strict=True
    ):
        assert_allclose(ours, expected, atol=1e-4)


def test_steps_follow_the_gradient_over_all_tiles(rng):
    matrix = scipy.sparse.random(300, 500, 0.3, random_state=0) * 30
    model = GloVe(vector_size=5, alpha=1e-5)
    model.build_vocab(matrix)
    model.wv.vectors[:], model.context_vectors[:] = (
        rng.normal(0, 0.3, (300, 5)),
        rng.normal(0, 0.3, (500, 5)),
    )
    model.word_history[:, 0] = model.context_history[:, 0] = 1e10  # the biases' rate, likewise 1e-5
    before = weights(model)
    model.train(matrix, epochs=1)
    for which in range(4):
        step = (weights(model)[which] - before[which]) / 1e-5
        nudged = [
            [part + (sign * 1e-7 * step if k == which else 0) for k, part in enumerate(before)]
            for sign in (1, -1)
        ]
        slope = (cost(matrix, *nudged[0]) - cost(matrix, *nudged[1])) / 2e-7
        assert -slope == pytest.approx((step**2).sum(), rel=0.01)


def test_it_learns_the_topics(sentences):
    """As one line, for GloVe ignores pairs that never meet."""
    model = GloVe([[word for words in sentences for word in words]], vector_size=16)
    assert model.loss_history[-1] < model.loss_history[0] / 4
    assert np.mean([model.wv.most_similar(word)[0][0][0] == word[0] for word in model.wv]) > 0.9
    assert_allclose(model.word_vectors + model.context_vectors, model.wv.vectors, atol=1e-6)
    assert model.wv.expandos["count"].sum() == 60_000


def test_every_input_and_thread_count_gives_the_same_vectors(sentences, corpus_path):
    counts = Cooccurrence(sentences, window=10, weighting="harmonic")
    expected = GloVe(sentences, workers=1, **SMALL).wv.vectors
    for options in (
        {"sentences": iter(sentences), "workers": 3},
        {"corpus_file": corpus_path, "memory_limit": 0},
        {"sentences": counts},
        {"sentences": counts.matrix},
        {"sentences": scipy.sparse.coo_array(counts.matrix)},
    ):
        assert_array_equal(GloVe(**options, **SMALL).wv.vectors, expected)
    model, once = GloVe(**SMALL), iter(sentences)
    model.build_vocab(once)
    model.train(once)
    assert_array_equal(model.wv.vectors, expected)


def test_one_sided_windows_keep_words_and_contexts_apart():
    model = GloVe([["a", "b"]] * 50 + [["b", "a"]] * 5, side="right", vector_size=4, epochs=50)
    w, c, b, d = weights(model)
    fitted, a, z = np.exp(w @ c.T + b[:, None] + d), *map(model.wv.get_index, "ab")
    assert (fitted[a, z], fitted[z, a]) == pytest.approx((50, 5), rel=0.01)


def test_a_saved_model_trains_on_exactly(sentences, tmp_path):
    model = GloVe(sentences, **SMALL)
    model.save(tmp_path / "model")
    twins = fastsem.load(tmp_path / "model", mmap="r"), copy.deepcopy(model), model
    for twin in twins:
        twin.train(sentences, epochs=2)
        assert_array_equal(twin.wv.vectors, twins[0].wv.vectors)
    assert len(model.loss_history) == 5
    assert model.loss_history[4] < model.loss_history[2]


def test_further_training_matches_words_by_key(sentences):
    model = GloVe(sentences, **SMALL)
    before = {word: model.wv[word].copy() for word in ("a0", "b0")}
    other = Cooccurrence([*sentences[1::8], ["new", "b0"] * 9], window=10, weighting="harmonic")
    del model.wv["c0"]
    model.train(other, epochs=1)
    assert "new" not in model.wv
    assert_allclose(model.wv["a0"], before["a0"], atol=1e-6)
    assert not np.allclose(model.wv["b0"], before["b0"], atol=1e-6)
    assert model.loss_history[-1] < 2 * model.loss_history[-2]
    model.build_vocab(other, update=True)
    model.train(other)
    assert np.linalg.norm(model.wv["new"]) > 0.1


def test_a_start_from_other_vectors_and_locks(sentences):
    donor = GloVe(sentences[::8], **SMALL).wv
    model = GloVe(initial_vectors=donor, **SMALL)
    model.build_vocab(sentences)
    assert_array_equal(model.wv[donor.index_to_key], donor.vectors)
    model.wv.vectors_lockf = np.array([word != "a0" for word in model.wv], float)
    model.train(sentences)
    assert_array_equal(model.wv["a0"], donor["a0"])
    assert not np.array_equal(model.wv["a1"], donor["a1"])


def test_callbacks_see_each_epoch(sentences):
    seen = []

    class Watcher(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append((len(model.loss_history), model.wv["a0"].sum()))

    GloVe(sentences, callbacks=[Watcher()], **SMALL)
    assert [epoch for epoch, _ in seen] == [1, 2, 3]
    assert len({total for _, total in seen}) == 3


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([["alone"]] * 9, "no co-occurrences"),
        (scipy.sparse.csr_matrix((3, 3)), "no co-occurrences"),
        (scipy.sparse.csr_matrix([[1, -2], [0, 1]]), "not negative, but one is -2"),
        (scipy.sparse.csr_matrix([[1, np.nan], [0, 1]]), "finite"),
        ([["too", "few"]], "min_count"),
    ],
)
def test_bad_counts(source, message):
    with pytest.raises(ValueError, match=message):
        GloVe(source)


@pytest.mark.parametrize("alpha", [50, 1e30])
def test_divergence(sentences, alpha):
    with pytest.raises(FloatingPointError, match="too high"):
        GloVe(sentences, alpha=alpha)
