"""Subwords, tags and the softmax: one slow epoch, against the same sums done one by one."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsem.models import Doc2Vec, FastText, Word2Vec
from fastsem.models.doc2vec import TaggedDocument

pytestmark = pytest.mark.usefixtures("kernel")
RATE = 1e-4
PLAIN = {
    "vector_size": 7,
    "min_count": 1,
    "sample": 0,
    "shrink_windows": False,
    "window": 2,
    "workers": 1,
}
LOSSES = [{"hs": 1, "negative": 0}, {"softmax": True}]


@pytest.fixture
def text(rng):
    return [[f"w{n}" for n in rng.integers(0, 15, size)] for size in (1, 2, 0, 45, 7)]


def arrays_of(model):
    arrays = {"out": model.syn1 if model.hs else model.syn1neg}
    if isinstance(model, FastText):
        return arrays | {"word": model.wv.vectors_vocab, "gram": model.wv.vectors_ngrams}
    return (
        arrays
        | {"word": model.wv.vectors}
        | ({"tag": model.dv.vectors} if hasattr(model, "dv") else {})
    )


def predictions(model, text, tags):
    """Yield each centre word, with the (array, row) pairs that together predict it."""

    def parts(word):
        row = model.wv.key_to_index[word]
        grams = model.wv.buckets_word[row] if isinstance(model, FastText) else ()
        return [("word", row), *(("gram", bucket) for bucket in grams)]

    for words, labels in zip(text, tags, strict=True):
        own = [("tag", model.dv.get_index(label)) for label in labels]
        padded = ["\0"] * 2 + words + ["\0"] * 2
        for at, centre in enumerate(words):
            around = padded[at : at + 2] + padded[at + 3 : at + 5]
            context = [parts(word) for word in around if word in model.wv.key_to_index]
            if model.sg:
                groups = context * getattr(model, "dbow_words", 1) + [[tag] for tag in own]
            else:
                groups = [own + [part for group in context for part in group]]
            yield from ((model.wv.key_to_index[centre], group) for group in groups)


def gradients(model, text, tags):
    arrays = {name: array.astype(float) for name, array in arrays_of(model).items()}
    found, loss = {name: np.zeros_like(array) for name, array in arrays.items()}, 0
    joined = getattr(model, "dm_concat", 0)
    for centre, group in predictions(model, text, tags):
        rows = np.reshape([arrays[name][row] for name, row in group], (-1, 7))
        share, averages = 1 / max(len(rows), 1), model.sg or model.cbow_mean
        if model.sg and isinstance(model, FastText):
            share = 1 / (len(rows) - 1)
        hidden = rows.ravel() if joined else rows.sum(axis=0) * (share if averages else 1)
        if model.hs:
            outputs, signs = (
                model.wv.expandos["point"][centre],
                1.0 - 2 * model.wv.expandos["code"][centre],
            )
            z = signs * (arrays["out"][outputs] @ hidden)
            errors, loss = signs / (1 + np.exp(z)) * (abs(z) < 6), loss + np.logaddexp(0, -z).sum()
        else:
            outputs, odds = np.arange(len(model.wv)), np.exp(arrays["out"] @ hidden)
            errors, loss = (
                (outputs == centre) - odds / odds.sum(),
                loss - np.log(odds[centre] / odds.sum()),
            )
        found["out"][outputs] += np.outer(errors, hidden)
        step = errors @ arrays["out"][outputs]
        for place, (name, row) in enumerate(group):
            found[name][row] += (
                step.reshape(-1, 7)[place] if joined else step * (1 if averages else share)
            )
    return found, loss


def assert_trains_as_expected(model, corpus, text, tags, rng):
    model.build_vocab(corpus)
    for array in arrays_of(model).values():
        array[:] = rng.normal(0, 0.2, array.shape)
    before, (expected, loss) = copy.deepcopy(arrays_of(model)), gradients(model, text, tags)
    model.train(
        corpus, total_examples=1, epochs=1, start_alpha=RATE, end_alpha=RATE, compute_loss=True
    )
    for name, array in arrays_of(model).items():
        tolerance = 0.03 * abs(expected[name]).max() + 1e-9
        assert_allclose((array - before[name]) / RATE, expected[name], atol=tolerance)
    assert model.get_latest_training_loss() == pytest.approx(loss, rel=0.01)


@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"cbow_mean": 0}])
def test_softmax(text, rng, mode):
    assert_trains_as_expected(Word2Vec(softmax=True, **PLAIN, **mode), text, text, [[]] * 5, rng)


@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"cbow_mean": 0}])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("batch_words", [7, 10000])
def test_subwords(text, rng, mode, loss, batch_words):
    model = FastText(bucket=40, batch_words=batch_words, **PLAIN, **mode, **loss)
    assert_trains_as_expected(model, text, text, [[]] * 5, rng)


@pytest.mark.parametrize(
    "mode",
    [
        {"dm": 0},
        {"dm": 0, "dbow_words": 1},
        {},
        {"dm_mean": 0},
        {"dm_concat": 1, "dm_tag_count": 2},
    ],
)
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("batch_words", [7, 10000])
def test_tags(text, rng, mode, loss, batch_words):
    tags = (
        [[n, "x"] for n in range(5)]
        if "dm_concat" in mode
        else [[0], [], [2], [3, "x", "y"], ["x"]]
    )
    model = Doc2Vec(batch_words=batch_words, **PLAIN, **mode, **loss)
    assert_trains_as_expected(model, list(map(TaggedDocument, text, tags)), text, tags, rng)


@pytest.mark.parametrize("mode", [{"dm": 0}, {}, {"dm_concat": 1}])
@pytest.mark.parametrize("loss", LOSSES)
def test_inference_follows_the_tags_gradient(text, rng, mode, loss):
    model = Doc2Vec(**PLAIN, **mode, **loss)
    model.build_vocab([TaggedDocument(text[3], [0])])
    for array in arrays_of(model).values():
        array[:] = rng.normal(0, 0.2, array.shape)
    model.dv.vectors[0] = model.infer_vector(text[3], 0, 0, epochs=1)
    expected = gradients(model, [text[3]], [[0]])[0]["tag"][0]
    step = (model.infer_vector(text[3], RATE, RATE, epochs=1) - model.dv[0]) / RATE
    assert_allclose(step, expected, atol=0.03 * abs(expected).max())
