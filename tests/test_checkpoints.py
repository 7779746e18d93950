"""Checkpoints, early stopping and repeatable threads."""

import os
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastsem
from fastsem.models import Doc2Vec, FastText, GloVe, Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, StopTraining
from fastsem.models.doc2vec import TaggedDocument
from fastsem.training import engines, epochs

SMALL = {"vector_size": 12, "epochs": 3}
MODELS = {
    "cbow": (Word2Vec, {"compute_loss": True}),
    "skip-gram": (Word2Vec, {"sg": 1, "hs": 1}),
    "fasttext": (FastText, {"bucket": 500}),
    "dm": (Doc2Vec, {}),
    "dbow": (Doc2Vec, {"dm": 0, "dbow_words": 1}),
    "glove": (GloVe, {"sample": 1e-2}),
}


class Again:
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return iter(self.items)


class KeepingAll(Checkpoint):
    """Copies each checkpoint aside."""

    def __init__(self, folder):
        super().__init__(folder / "latest", every=0)
        self.copies = []

    def on_train_end(self, model):
        super().on_train_end(model)
        self.copies.append(shutil.copy(self.path, f"{self.path}.{len(self.copies)}"))


def corpus_for(kind, sentences):
    if kind is not Doc2Vec:
        return sentences
    return [TaggedDocument(words, [n, words[0][0]]) for n, words in enumerate(sentences)]


def assert_same(first, second):
    assert_array_equal(first.wv.vectors, second.wv.vectors)
    assert_array_equal(*(getattr(model, "dv", model.wv).vectors for model in (first, second)))
    assert first.loss_history == second.loss_history
    for name in "train_count", "running_training_loss":
        assert getattr(first, name, None) == getattr(second, name, None)


@pytest.mark.parametrize("form", [list, Again])
@pytest.mark.parametrize("name", MODELS)
def test_every_checkpoint_resumes_to_the_same_model(name, form, sentences, tmp_path, monkeypatch):
    monkeypatch.setattr(epochs, "_STRETCH", 50_000)
    kind, options = MODELS[name]
    corpus, keeper = form(corpus_for(kind, sentences * 2)), KeepingAll(tmp_path)
    whole = kind(corpus, **SMALL, **options, workers=1)
    assert_same(kind(corpus, **SMALL, **options, workers=1, callbacks=[keeper]), whole)
    assert len(keeper.copies) >= (4 if kind is GloVe else 9)
    for path in keeper.copies[:4] + keeper.copies[-3:]:
        model = fastsem.load(path, "r")
        model.resume(corpus)
        assert_same(model, whole)


@pytest.mark.parametrize("name", ["cbow", "fasttext", "glove"])
def test_stopping_early_and_going_on(name, sentences):
    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise StopTraining

        def on_train_end(self, model):
            ended.append(len(model.loss_history))

    (kind, options), ended = MODELS[name], []
    model = kind(iter(sentences), **SMALL, **options, workers=1, callbacks=[Stop()])
    assert ended == [1]
    with pytest.raises(ValueError, match="began with"):
        model.resume(sentences[:50])
    model.resume(iter(sentences))
    assert_same(model, kind(sentences, **SMALL, **options, workers=1))
    with pytest.raises(RuntimeError, match=r"not begun|no vocabulary"):
        kind().resume(sentences)


def test_checkpoints_never_cost_work(sentences, tmp_path, caplog):
    class Spoil(CallbackAny2Vec):
        def on_epoch_end(self, model):
            shutil.rmtree(tmp_path / "gone", ignore_errors=True)

    (tmp_path / "earlier").write_text("another run's")
    with pytest.raises(FileExistsError, match="Resume"):
        Word2Vec(sentences, callbacks=[Checkpoint(tmp_path / "earlier")])
    with pytest.raises(FileNotFoundError):
        Word2Vec(sentences, callbacks=[Checkpoint(tmp_path / "gone" / "model")])
    os.mkdir(tmp_path / "gone")
    model = Word2Vec(sentences, callbacks=[Spoil(), Checkpoint(tmp_path / "gone" / "model", 0)])
    assert (len(model.loss_history), "cannot save" in caplog.text) == (5, True)


def test_a_corpus_that_raises_midway_can_be_resumed(sentences):
    class Failing(Again):
        passes = 0

        def __iter__(self):
            self.passes += 1
            for number, words in enumerate(self.items):
                if (self.passes, number) == (3, 8000):
                    raise ConnectionError
                yield words

    corpus, model = Failing(sentences * 3), Word2Vec(**SMALL)
    model.build_vocab(corpus)
    with pytest.raises(ConnectionError):
        model.train(corpus, total_examples=9000, epochs=3)
    assert model.resume(corpus)[1] == 3 * 180_000
    assert model.wv.most_similar("a5")[0][0][0] == "a"


@pytest.mark.parametrize("workers", [2, 5])
@pytest.mark.parametrize("name", [name for name in MODELS if name != "glove"])
def test_deterministic_threads(name, workers, sentences, tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "_WORDS_PER_THREAD", 1000)
    monkeypatch.setattr(engines, "_COPIED_ROWS_IN_STEP", 40)
    monkeypatch.setattr(epochs, "_STRETCH", 20_000)
    kind, options = MODELS[name]
    corpus, keeper = corpus_for(kind, sentences * 2), KeepingAll(tmp_path)
    options = SMALL | options | {"batch_words": 1000, "deterministic": True, "sample": 0}
    model = kind(corpus, **options, workers=workers, callbacks=[keeper])
    assert_same(kind(corpus, **options, workers=workers), model)
    resumed = fastsem.load(keeper.copies[1])
    resumed.resume(corpus)
    assert_same(resumed, model)
    alone = kind(corpus, **options, workers=1)
    assert model.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.05)
    if fastsem.config.thread_count(workers) > 1:
        assert not np.array_equal(model.wv.vectors, alone.wv.vectors)
