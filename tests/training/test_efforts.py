"""`fastsem.train`, and the options that it is made of."""

import logging

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem import distributed
from fastsem.models import Doc2Vec, FastText, Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, StopTraining
from fastsem.models.fasttext import load_facebook_vectors, save_facebook_model
from fastsem.training.recipes import CBOW, is_language, settings_for

SMALL = {"vector_size": 16, "epochs": 3, "workers": 1}


class Again:
    def __init__(self, items):
        self.items, self.passes = items, 0

    def __iter__(self):
        self.passes += 1
        return iter(self.items)


class AfterTwoEpochs(CallbackAny2Vec):
    def __init__(self, error):
        self.error = error

    def on_epoch_end(self, model):
        if len(model.loss_history) == 2:
            raise self.error


def purity(vectors):
    words = vectors.index_to_key
    return np.mean([word[0] == vectors.most_similar(word, topn=1)[0][0][0] for word in words])


@pytest.mark.parametrize("effort", ["quick", "good", "best"])
def test_it_gives_an_ordinary_model_and_says_how(sentences, effort, caplog, tmp_path):
    caplog.set_level(logging.INFO, "fastsem.efforts")
    model = fastsem.train(corpus := Again(sentences), effort=effort, vector_size=16, workers=1)
    assert (type(model), model.effort, corpus.passes) == (Word2Vec, effort, 1)
    assert purity(model.wv) > 0.98
    assert f"Word2Vec(epochs={model.epochs}, " in caplog.text
    by_hand = Word2Vec(sentences, vector_size=16, workers=1, **model.recipe)
    assert_array_equal(by_hand.wv.vectors, model.wv.vectors)
    model.save(tmp_path / "model")
    assert fastsem.load(tmp_path / "model").recipe == model.recipe


def test_settings_follow_size_and_shape():
    zipf = {n: 10**6 // n for n in range(1, 50_000)}
    small, large = (
        settings_for(CBOW, "good", {n: count * scale // 100 + 1 for n, count in zipf.items()})
        for scale in (1, 10_000)
    )
    assert small["epochs"] > large["epochs"]
    assert small["alpha"] > large["alpha"]
    assert large["sample"] < 1e-4
    even = Word2Vec(**settings_for(CBOW, "good", items := dict.fromkeys(range(50), 1000)))
    even.build_vocab_from_freq(items)
    assert even.wv.expandos["sample_int"].min() > 0.97 * 2**32


def test_subwords_are_for_words(rng):
    stems = ["".join(rng.choice(list("abcdefghij"), 6)) for _ in range(300)]
    words = [stem + ending for stem in stems for ending in ("", "s", "ing")]
    counts = 10_000 // np.arange(1, 901)
    assert is_language(dict(zip(words, counts, strict=True)))
    assert not is_language(dict.fromkeys(words, 50))
    for items in stems, range(900), map("item{}".format, range(900)):
        assert not is_language(dict(zip(items, counts, strict=False)))
    text = rng.choice(words, (3000, 10), p=counts / counts.sum()).tolist()
    assert fastsem.train(text, **SMALL).position_weights
    assert type(fastsem.train(text, effort="best", **SMALL)) is FastText
    assert type(fastsem.train(text, effort="best", subwords=False, **SMALL)) is Word2Vec
    assert fastsem.train(text, effort="quick", min_n=4, **SMALL).wv.min_n == 4


@pytest.mark.parametrize(
    "options",
    [
        {"sg": 0},
        {"position_weights": True},
        {"hs": 1, "negative": 0},
        {"softmax": True},
        {"alpha": 0.03},
        {"max_final_vocab": 99},
    ],
    ids=str,
)
def test_options_overrule_the_recipe(sentences, options):
    model = fastsem.train(sentences, effort="quick", **SMALL, **options)
    assert {name: getattr(model, name) for name in options} == options
    assert model.min_alpha < model.alpha / 2
    assert purity(model.wv) > 0.9


def test_raw_text_and_integers():
    model = fastsem.train(["The cat, the dog."] * 9, tokenizer=fastsem.corpora.Tokenizer(), **SMALL)
    assert set(model.wv.index_to_key) == {"the", "cat", "dog"}
    assert 7 in fastsem.train(np.arange(60).reshape(-1, 5) % 10, effort="best", **SMALL).wv


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda text: fastsem.train(text, effort="fast"), ValueError, "quick, good, best"),
        (lambda text: fastsem.train(text, min_count=10**6), ValueError, "min_count=1000000"),
        (lambda text: fastsem.train([]), ValueError, "no word"),
        (lambda text: fastsem.train("corpus.txt"), TypeError, "corpus_file="),
        (lambda text: fastsem.train(corpus_file="missing", size=5), TypeError, "size"),
        (lambda text: fastsem.train(text, client=object()), TypeError, "pass corpus_file"),
        (lambda text: Word2Vec(sg=1, position_weights=True), ValueError, "sg=0"),
        (lambda text: Word2Vec(window=10**6, position_weights=True), ValueError, "window"),
        (lambda text: Word2Vec(softmax=True, row_rates=True), ValueError, "row_rates=False"),
        (lambda text: Word2Vec(hs=1, final_vectors="summed"), ValueError, "negative sampling"),
        (lambda text: Word2Vec(final_vectors="both"), ValueError, "'summed'"),
        (lambda text: Doc2Vec(row_rates=True), ValueError, "not for Doc2Vec"),
        (lambda text: fastsem.train(text, **SMALL).to_gensim(), ValueError, "wv.to_gensim"),
    ],
)
def test_refusals(sentences, call, error, message):
    with pytest.raises(error, match=message):
        call(sentences)


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_summed_vectors_are_taken_apart_for_more_training(sentences, kind, tmp_path):
    plain, summed = (kind(sentences, **SMALL, final_vectors=name) for name in ("input", "summed"))
    inputs, outputs = (each - each.mean(axis=0) for each in (plain.wv.vectors, plain.syn1neg))
    scale = summed._output_weight * np.linalg.norm(inputs) / np.linalg.norm(outputs)
    assert_allclose(summed.wv.vectors, inputs + scale * outputs, atol=1e-4)
    guesses = [dict(model.predict_output_word(["a1", "a2"])) for model in (plain, summed)]
    assert guesses[0] == pytest.approx(guesses[1], rel=1e-3)
    if kind is FastText:
        save_facebook_model(
            small := kind(sentences, **SMALL, bucket=99, final_vectors="summed"), tmp_path / "bin"
        )
        assert_allclose(
            load_facebook_vectors(tmp_path / "bin").vectors, small.wv.vectors, atol=1e-5
        )

    summed.save(tmp_path / "model")
    summed = fastsem.load(tmp_path / "model", "r")
    summed.final_vectors, more = "input", [["new", "a1", "a2"]] * 9
    for model in plain, summed:
        model.wv.sort_by_descending_frequency()
        model.build_vocab(more, update=True)
        model.train(more, total_examples=9, epochs=2)
    assert_allclose(summed.wv.vectors, plain.wv.vectors, atol=1e-4)


@pytest.mark.parametrize("subwords", [False, True])
def test_runs_repeat_and_resume(sentences, subwords, tmp_path):
    options = SMALL | {"subwords": subwords, "workers": 2, "deterministic": True, "epochs": 6}
    options["sg"] = 0
    whole = fastsem.train(sentences, **options)
    stopped = fastsem.train(sentences, **options, callbacks=[AfterTwoEpochs(StopTraining)])
    stopped.resume(sentences)
    assert_allclose(stopped.wv.vectors, whole.wv.vectors, atol=0.01)  # the sum's rounding

    hooks = [Checkpoint(tmp_path / "saved", 0), AfterTwoEpochs(KeyboardInterrupt)]
    with pytest.raises(KeyboardInterrupt):
        fastsem.train(Again(sentences), **options, callbacks=hooks)
    (saved := fastsem.load(tmp_path / "saved")).resume(Again(sentences))
    assert_array_equal(saved.wv.vectors, whole.wv.vectors)


@pytest.mark.parametrize("subwords", [False, True])
def test_a_cluster_learns_what_one_machine_does(
    client, corpus_path, subwords, monkeypatch, tmp_path
):
    monkeypatch.setattr(fastsem.training.convergence, "WORDS_PER_WORKER", 1000)
    half = corpus_path.read_text("utf-8").splitlines(keepends=True)
    paths = [tmp_path / "one.txt", tmp_path / "two.txt"]
    for path, lines in zip(paths, (half[:1500], half[1500:]), strict=True):
        path.write_text("".join(lines), encoding="utf-8")
    options = {"vector_size": 16, "epochs": 3, "subwords": subwords, "sg": 0}
    alone = fastsem.train(corpus_file=paths, **options)
    ours = fastsem.train(
        corpus_file=paths, client=client, **options, callbacks=[AfterTwoEpochs(StopTraining)]
    )
    distributed.resume(client, ours, paths)
    assert ours.recipe == alone.recipe
    assert purity(ours.wv) > purity(alone.wv) - 0.03
    assert ours.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.08)
