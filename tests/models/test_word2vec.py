import gzip
import inspect
import io
import logging

import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsem.config import usable_cores
from fastsem.corpora import EncodedCorpus, LineSentence
from fastsem.models import Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec
from fastsem.training.divergence import check_loss
from fastsem.training.run import Tally

SMALL = {"vector_size": 12, "workers": 1, "epochs": 2}


class Passes:
    def __init__(self, make):
        self.make, self.count = make, 0

    def __iter__(self):
        self.count += 1
        return iter(self.make(self.count))


@pytest.fixture(autouse=True)
def threads_for_small_jobs_too(monkeypatch):
    monkeypatch.setattr("fastsem.training.convergence.WORDS_PER_THREAD", 1)


def untrained(sentences, **options):
    model = Word2Vec(**SMALL | options)
    model.build_vocab(sentences)
    return model


@pytest.mark.parametrize("name", ["__init__", "build_vocab", "train", "build_vocab_from_freq"])
def test_signatures_match_gensim(name):
    ours, theirs = (
        [
            (p.name, None if p.name == "workers" else p.default)
            for p in inspect.signature(getattr(kind, name)).parameters.values()
            if p.kind is p.POSITIONAL_OR_KEYWORD
        ]
        for kind in (Word2Vec, gensim.models.Word2Vec)
    )
    assert ours == theirs


@pytest.mark.parametrize("sg", [0, 1])
def test_every_kind_of_input_gives_the_same_vectors(sentences, corpus_path, sg):
    text = corpus_path.read_text().replace(" a1", "\xa0a1").replace(" b", "\u3000b")
    corpus_path.write_text(text, "utf-8")
    packed = corpus_path.with_suffix(".gz")
    packed.write_bytes(gzip.compress(text.encode()))
    expected = Word2Vec(sentences, sg=sg, **SMALL).wv.vectors
    for corpus in (
        {"corpus_file": corpus_path},
        {"corpus_file": str(packed)},
        {"corpus_file": corpus_path, "memory_limit": 0},
        {"corpus_file": corpus_path, "max_vocab_size": 10**6},
        {"sentences": LineSentence(corpus_path)},
        {"sentences": (words for words in sentences)},
        {"sentences": map(str.split, text.splitlines()), "max_vocab_size": 10**6},
        {"sentences": EncodedCorpus(sentences)},
        {"sentences": np.array(sentences)},
        {"sentences": [[], *sentences, []]},
    ):
        assert_array_equal(Word2Vec(**corpus, sg=sg, **SMALL).wv.vectors, expected)
    model = untrained(sentences, sg=sg)
    model.train(corpus_file=corpus_path, total_words=60_000, epochs=2)
    assert_array_equal(model.wv.vectors, expected)
    assert not np.array_equal(Word2Vec(sentences, sg=sg, seed=2, **SMALL).wv.vectors, expected)


@pytest.mark.parametrize("workers", [1, 2, 7])
def test_every_token_of_one_long_line_is_trained_once_an_epoch(tmp_path, workers):
    path = tmp_path / "line.txt"
    path.write_text(" ".join(f"w{n // 3}" for n in range(90_000)))
    model = Word2Vec(
        **SMALL | {"workers": workers}, min_count=1, sample=0, shrink_windows=False, sg=1
    )
    model.build_vocab(corpus_file=path)
    counts = model.train(corpus_file=path, total_words=90_000, epochs=2, compute_loss=True)
    assert counts == (180_000, 180_000)
    assert model.syn1neg.any(axis=1).all()
    pairs = model.get_latest_training_loss() / np.mean(model.loss_history)
    assert pairs == pytest.approx(2 * (90_000 * 10 - 30), abs=0.01)  # windows cross all borders


def test_an_iterator_is_kept_for_the_next_train_only(sentences):
    once = iter(sentences)
    model = untrained(once)
    assert model.train(once, total_examples=3000, epochs=2)[1] == 120_000
    with pytest.raises(ValueError, match="used up"):
        model.train(once, total_examples=3000, epochs=1)
    assert model.train(iter(sentences), total_examples=3000, epochs=2)[1] == 120_000
    assert model.train([], total_examples=0, epochs=1) == (0, 0)


def test_an_iterator_outlasts_a_failed_train(sentences):
    class Failing(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise KeyboardInterrupt

    once = iter(sentences)
    model = untrained(once)
    with pytest.raises(KeyboardInterrupt):
        model.train(once, total_examples=3000, epochs=2, callbacks=[Failing()])
    assert model.train(once, total_examples=3000, epochs=1)[1] == 60_000


def test_a_class_that_hides_an_iterator_is_found_out(sentences):
    once = iter(sentences)
    with pytest.raises(ValueError, match="used up"):
        Word2Vec(Passes(lambda _: once), **SMALL)


def test_a_users_corpus_is_read_afresh_each_epoch(sentences):
    corpus = Passes(lambda n: sentences * n)
    model = untrained(corpus, sample=0)
    assert model.train(corpus, total_examples=3000, epochs=3) == (540_000, 540_000)
    assert corpus.count == 4
    corpus = Passes(lambda _: sentences)
    Word2Vec(EncodedCorpus(corpus), **SMALL)
    assert corpus.count == 1


def test_a_list_that_changes_between_calls_is_read_again(sentences):
    corpus = list(sentences)
    model = untrained(corpus)
    del corpus[10:]
    assert model.train(corpus, total_examples=10, epochs=1)[1] == 200


def test_a_corpus_that_raises_stops_the_workers(sentences):
    def failing(_):
        yield from sentences * 5
        raise OSError("the disk is gone")

    model = untrained(sentences, workers=2)
    with pytest.raises(OSError, match="the disk is gone"):
        model.train(Passes(failing), total_examples=30_000, epochs=1)
    after = model.wv.vectors.copy()
    untrained(sentences).train(sentences, total_examples=3000, epochs=1)
    assert_array_equal(model.wv.vectors, after)


@pytest.mark.parametrize("options", [{}, {"max_vocab_size": 100}])
def test_strings_are_not_sentences(options):
    with pytest.raises(TypeError, match=r"line\.split\(\)"):
        Word2Vec(["a sentence", "and another"], **options)
    with pytest.raises(TypeError, match="corpus_file="):
        Word2Vec("corpus.txt", **options)


@pytest.mark.parametrize("workers", [None, -1])
def test_all_cores(sentences, workers):
    model = Word2Vec(sentences, **SMALL | {"workers": workers})
    assert model.workers == usable_cores() >= 1
    assert model.syn1neg.any()


@pytest.mark.parametrize(
    "options",
    [
        {"workers": 0},
        {"alpha": -0.1},
        {"min_alpha": float("nan")},
        {"window": 0},
        {"window": 2.5},
        {"epochs": 0},
        {"negative": -1},
        {"negative": 0},
        {"sample": -1},
        {"vector_size": 0},
        {"batch_words": 0},
    ],
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        Word2Vec(**options)


def test_bad_calls_of_train(sentences, corpus_path):
    model = untrained(sentences)
    for options, error, message in (
        ({"epochs": 1}, ValueError, "total_examples"),
        ({"total_examples": 1}, ValueError, "epochs"),
        ({"total_examples": 1, "epochs": 1, "end_alpha": -1}, ValueError, "end_alpha"),
        ({"total_examples": 1, "epochs": 1, "corpus_file": corpus_path}, TypeError, "not both"),
    ):
        with pytest.raises(error, match=message):
            model.train(sentences, **options)
    with pytest.raises(RuntimeError, match="min_count=5"):
        Word2Vec([["too", "few"]])


def test_rates_of_a_call_are_for_that_call(sentences):
    model = untrained(sentences)
    before = model.wv.vectors.copy()
    model.train(sentences, total_examples=3000, epochs=1, start_alpha=0, end_alpha=0)
    model.train(sentences, total_words=60_000, epochs=1, end_alpha=0, word_count=60_000)
    assert_array_equal(model.wv.vectors, before)
    assert (model.alpha, model.min_alpha) == (0.025, 0.0001)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("alpha", [10, 1e30])
def test_a_rate_too_high_is_an_error(sentences, sg, alpha):
    with pytest.raises(FloatingPointError, match=r"learning rate .* too high"):
        Word2Vec(sentences, sg=sg, alpha=alpha, **SMALL)


def test_a_loss_a_few_times_too_high_is_an_error_at_any_rate(sentences):
    network, fresh = untrained(sentences)._network(), np.log(2)
    check_loss(Tally(decisions=100, loss=150 * fresh), fresh, network, 0.001)
    with pytest.raises(FloatingPointError, match="3 times the loss of an untrained"):
        check_loss(Tally(decisions=100, loss=300 * fresh), fresh, network, 0.001)


def test_locks_that_enlarge_the_steps_are_named_as_the_cause(sentences):
    model = untrained(sentences)
    model.wv.vectors_lockf = np.array([1000.0])
    with pytest.raises(FloatingPointError, match="lockf"):
        model.train(sentences, total_examples=3000, epochs=1)


@pytest.mark.parametrize("value", [np.nan, 30])
def test_weights_that_were_unsound_are_named_as_the_cause(sentences, value):
    model = untrained(sentences)
    model.wv.vectors[:], model.syn1neg[:] = value, 1
    with pytest.raises(FloatingPointError, match="to begin with"):
        model.train(sentences, total_examples=3000, epochs=1, start_alpha=1e-6, end_alpha=0)


@pytest.mark.parametrize("alpha", [0, 1e-4, 0.025])
def test_text_that_surprises_a_trained_model_is_no_error(sentences, alpha):
    model = Word2Vec(sentences, **SMALL | {"negative": 1, "sg": 1, "sample": 0, "epochs": 5})
    mixed = [[f"a{n}", f"b{n}"] for n in range(40)]
    model.train(mixed, total_examples=40, epochs=1, start_alpha=alpha, end_alpha=alpha)
    assert model.loss_history[-1] > 2 * 2 * np.log(2)


def test_no_co_occurrences_is_an_error():
    for sg in 0, 1:
        with pytest.raises(ValueError, match="no sentence has two"):
            Word2Vec([["one whole sentence as a token"], ["and another"]] * 50, sg=sg)


def test_loss_and_callbacks(sentences):
    calls = []

    class Recorder(CallbackAny2Vec):
        def on_train_begin(self, model):
            calls.append("train")

        def on_epoch_begin(self, model):
            calls.append("epoch")

        def on_epoch_end(self, model):
            calls.append(model.get_latest_training_loss())

        def on_train_end(self, model):
            calls.append("end")

    model = Word2Vec(sentences, compute_loss=True, sample=0, callbacks=[Recorder()], **SMALL)
    first, second = np.multiply(model.loss_history, 60_000)
    assert calls == [
        "train",
        "epoch",
        pytest.approx(first),
        "epoch",
        pytest.approx(first + second),
        "end",
    ]
    assert 6 * np.log(2) > model.loss_history[0] > model.loss_history[1] > 0
    model.train(sentences, total_examples=3000, epochs=1)
    assert model.get_latest_training_loss() == pytest.approx(model.loss_history[2] * 60_000)
    assert (len(calls), model.train_count) == (6, 2)
    assert Word2Vec(sentences, **SMALL).get_latest_training_loss() == 0


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("workers", [1, 2])
def test_float64_locks_freeze_the_right_rows(sentences, sg, workers):
    model = untrained(sentences, sg=sg, workers=workers)
    model.wv.vectors_lockf = (np.arange(320) % 3 != 0).astype(np.float64)
    before = model.wv.vectors.copy()
    model.train(sentences, total_examples=3000, epochs=5)
    assert_array_equal((model.wv.vectors != before).any(axis=1), model.wv.vectors_lockf)


@pytest.mark.parametrize("binary", [False, True])
def test_intersect_seeds_and_freezes_a_new_model(sentences, binary):
    donor, file = Word2Vec(sentences[::8], seed=5, **SMALL), io.BytesIO()
    donor.wv.save_word2vec_format(file, binary=binary)
    model = untrained(sentences)
    before = model.wv["b0"].copy()
    model.wv.intersect_word2vec_format(io.BytesIO(file.getvalue()), binary=binary)
    model.train(sentences, total_examples=3000, epochs=1)
    assert_array_equal(model.wv[donor.wv.index_to_key], donor.wv.vectors)
    assert not np.array_equal(model.wv["b0"], before)


def test_integer_tokens_are_ordinary_keys(sentences):
    numbers = {word: 319 - i for i, word in enumerate(EncodedCorpus(sentences).tokens)}
    model = Word2Vec([[numbers[word] for word in words] for words in sentences], **SMALL)
    named = Word2Vec(sentences, **SMALL)
    assert_array_equal(model.wv[numbers.values()], named.wv[numbers])
    pruned = Word2Vec([[5, 6, 7] * 5 + [0]], sample=0, **SMALL).wv
    assert 0 not in pruned


def test_arrays_are_read_afresh(sentences):
    model = untrained(sentences)
    model.wv.vectors = np.asfortranarray(model.wv.vectors, np.float64)
    model.syn1neg.setflags(write=False)
    model.train(sentences, total_examples=3000, epochs=2)
    assert_array_equal(model.wv.vectors, Word2Vec(sentences, **SMALL).wv.vectors)
    model.syn1neg = model.syn1neg[:5]
    with pytest.raises(ValueError, match="syn1neg must have the shape"):
        model.train(sentences, total_examples=3000, epochs=1)


def test_output_rows_follow_sorted_and_removed_words(sentences):
    model = Word2Vec(sentences, sorted_vocab=0, **SMALL)
    before = dict(zip(model.wv, model.syn1neg.tolist(), strict=True))
    model.wv.sort_by_descending_frequency()
    del model.wv["a0"], before["a0"]
    model.train(sentences, total_examples=3000, epochs=1, start_alpha=0, end_alpha=0)
    assert dict(zip(model.wv, model.syn1neg.tolist(), strict=True)) == before


@pytest.mark.parametrize("cbow_mean", [0, 1])
def test_predict_output_word_matches_gensim(sentences, cbow_mean):
    model = Word2Vec(sentences, cbow_mean=cbow_mean, **SMALL)
    ours, theirs = (m.predict_output_word(["a1", "a2", "?"], 5) for m in (model, model.to_gensim()))
    assert dict(ours) == pytest.approx(dict(theirs), rel=1e-4)
    assert model.predict_output_word(["?"]) is None


@pytest.mark.parametrize("sg", [0, 1])
def test_score_matches_gensim(sentences, sg):
    model = Word2Vec(sentences, sg=sg, hs=1, negative=0, **SMALL)
    text = [*sentences[:50], ["a0"], ["?"], []]
    # gensim reads its logarithms from a coarse table.
    assert_allclose(model.score(text), model.to_gensim().score(text, len(text)), rtol=0.03)
    assert_array_equal(model.score(iter(text), 3), model.score(Passes(lambda _: text))[:3])
    with pytest.raises(RuntimeError, match="hs=1"):
        untrained(sentences).score(text)


def test_both_losses_at_once(sentences, caplog):
    with caplog.at_level(logging.WARNING):
        model = Word2Vec(sentences, hs=1, **SMALL)
    assert "Both hierarchical softmax and negative sampling" in caplog.text
    assert model.syn1.any()
    assert model.syn1neg.any()


@pytest.mark.parametrize("options", [{}, {"sg": 1}, {"hs": 1, "negative": 0}])
def test_a_vocabulary_of_one_word(options):
    assert np.isfinite(Word2Vec([["a"] * 50], sample=0, **options).wv["a"]).all()
