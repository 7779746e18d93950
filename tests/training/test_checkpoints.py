"""Checkpoints, early stopping and repeatable threads."""

import errno
import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import fastsem
from fastsem import distributed
from fastsem.cli import main
from fastsem.corpora import EncodedCorpus
from fastsem.models import Cooccurrence, Doc2Vec, FastText, GloVe, Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, CheckpointError, StopTraining
from fastsem.models.doc2vec import TaggedDocument
from fastsem.training import convergence, epochs
from fastsem.utils import SaveLoad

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
    saving = [Checkpoint(tmp_path / "gone" / "model", 0), Checkpoint(tmp_path / "second")]
    with pytest.raises(OSError, match="cannot save the checkpoint") as raised:
        Word2Vec(sentences, callbacks=[Spoil(), *saving])
    assert (raised.value.errno, "cannot save" in caplog.text) == (errno.ENOENT, True)
    assert len(raised.value.model.loss_history) == 5
    assert_same(fastsem.load(tmp_path / "second"), raised.value.model)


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
    monkeypatch.setattr(convergence, "WORDS_PER_THREAD", 1000)
    monkeypatch.setattr(convergence, "COPIED_ROWS_IN_STEP", 40)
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


class Stop(CallbackAny2Vec):
    def on_epoch_end(self, model):
        raise StopTraining


class Walks:
    """New ones on every pass."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def __iter__(self):
        return iter(self.random.integers(20, size=(200, 10)).astype(str).tolist())


def stopped(kind, corpus, path, epochs=1, **options):
    """A model, from its checkpoint after so many of its 3 epochs."""

    class StopThere(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.loss_history) == epochs:
                raise StopTraining

    kind(corpus, **SMALL, **options, workers=1, callbacks=[StopThere(), Checkpoint(path)])
    return fastsem.load(path)


@pytest.mark.parametrize("epochs", [1, 2, 3])
@pytest.mark.parametrize("form", [list, Again])
@pytest.mark.parametrize("name", ["cbow", "fasttext", "dm", "glove"])
def test_a_corpus_is_known_by_its_content(name, form, epochs, tmp_path):
    (kind, options), walks, path = MODELS[name], list(Walks(0)), tmp_path / "run"
    model = stopped(kind, form(corpus_for(kind, walks)), path, epochs, **options)
    before = path.read_bytes()
    for other in (
        list(Walks(1)),
        walks[::-1],
        [*walks[:-1], [*walks[-1][:-1], "new"]],
        [*walks[:-2], walks[-2] + walks[-1][:1], walks[-1][1:]],
        walks + walks[:1],
    ):
        with pytest.raises(ValueError, match="began with"):
            model.resume(form(corpus_for(kind, other)), callbacks=[Checkpoint(path)])
    assert path.read_bytes() == before
    model.resume(form(corpus_for(kind, walks)), callbacks=[Checkpoint(path)])
    assert_same(model, kind(form(corpus_for(kind, walks)), **SMALL, **options, workers=1))


@pytest.mark.parametrize("form", [list, Again])
def test_tags_are_content(form, tmp_path):
    documents = corpus_for(Doc2Vec, list(Walks(0)))
    model = stopped(Doc2Vec, form(documents), tmp_path / "run")
    with pytest.raises(ValueError, match="began with"):
        model.resume(form([TaggedDocument(words, [0, tags[1]]) for words, tags in documents]))


@pytest.mark.parametrize("epochs", [1, 3])
@pytest.mark.parametrize("form", [lambda counts: counts, lambda counts: counts.matrix])
def test_counts_are_known_by_their_content(form, epochs, tmp_path):
    first, second = (Cooccurrence(Walks(seed), vocabulary=map(str, range(20))) for seed in (0, 1))
    assert first.matrix.nnz == second.matrix.nnz
    model = stopped(GloVe, form(first), tmp_path / "run", epochs)
    with pytest.raises(ValueError, match="began with"):
        model.resume(form(second))
    model.resume(form(first))
    assert len(model.loss_history) == 3


@pytest.mark.parametrize("epochs", [1, 2, 3])
def test_a_class_that_gives_new_text_on_each_pass_resumes(epochs, tmp_path):
    model = stopped(Word2Vec, Walks(0), tmp_path / "run", epochs)
    model.resume(Walks(1))
    assert len(model.loss_history) == 3


def test_a_change_in_a_later_batch_is_found_before_training(sentences, tmp_path):
    model = stopped(Word2Vec, Again(sentences * 2), tmp_path / "run")
    before = model.wv.vectors.copy()
    with pytest.raises(ValueError, match="began with"):
        model.resume(Again(sentences + sentences[:-2] + sentences[:2]))
    assert_array_equal(model.wv.vectors, before)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.wv.sort_by_descending_frequency(),
        lambda model: model.wv.remove_keys(["a0"]),
        lambda model: model.build_vocab([["new"] * 9], update=True),
    ],
)
def test_the_same_text_resumes_from_a_file_and_with_other_words(
    change, sentences, corpus_path, tmp_path
):
    change(model := stopped(Word2Vec, sentences, tmp_path / "run"))
    assert model.resume(corpus_file=corpus_path)[1] == 3 * 60_000
    assert model.resume(EncodedCorpus(sentences)) == model.resume() == (0, 0)


@pytest.mark.parametrize("name", ["run", "run.gz"])
@pytest.mark.parametrize("kind", [Word2Vec, GloVe])
def test_a_checkpoint_belongs_to_its_run(kind, name, tmp_path):
    walks, saving = list(Walks(0)), [Checkpoint(path := tmp_path / name)]
    again = {"epochs": 1} | ({} if kind is GloVe else {"total_examples": 200})
    model = kind(walks, **SMALL, callbacks=saving)
    model.train(walks, **again, callbacks=saving)
    before = path.read_bytes()
    assert len(fastsem.load(path).loss_history) == 4

    other, plain = stopped(kind, walks, tmp_path / "other"), kind(walks, callbacks=[Stop()])
    for attempt in (
        lambda: kind(walks, **SMALL, callbacks=saving),
        lambda: model.train(walks, **again, callbacks=[Checkpoint(path)]),
        lambda: other.train(walks, **again, callbacks=saving),
        lambda: other.resume(walks, callbacks=saving),
        lambda: plain.resume(walks, callbacks=[Checkpoint(path)]),
        lambda: (model.build_vocab(walks), model.train(walks, **again, callbacks=saving)),
    ):
        with pytest.raises(FileExistsError, match="another run's"):
            attempt()
    assert path.read_bytes() == before
    other.resume(walks)
    assert len(other.loss_history) == 3


@pytest.mark.parametrize("kind", [Word2Vec, GloVe])
def test_a_file_that_another_run_has_taken_over_stays(kind, tmp_path):
    class TakeOver(CallbackAny2Vec):
        def on_epoch_end(self, model):
            shutil.copy(tmp_path / "other", tmp_path / "run")

    stopped(kind, list(Walks(0)), tmp_path / "other")
    with pytest.raises(CheckpointError, match="another run"):
        kind(list(Walks(1)), callbacks=[TakeOver(), Checkpoint(tmp_path / "run", 0)])
    assert (tmp_path / "run").read_bytes() == (tmp_path / "other").read_bytes()


def write_walks(path, seed):
    """Files of one size, with every pair of words. They differ in all but the commonest word."""
    swap = {"11": "12", "12": "11"} if seed else {}
    lines = ([swap.get(word, word) for word in ["0", *words]] for words in Walks(0))
    path.write_text("".join(" ".join(words) + "\n" for words in lines))
    return path


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("kind", [Word2Vec, GloVe])
def test_a_cluster_knows_its_text(client, kind, finished, tmp_path):
    first, second = (write_walks(tmp_path / f"{seed}.txt", seed) for seed in (0, 1))
    callbacks = [Checkpoint(tmp_path / "run"), *[Stop()] * (not finished)]
    distributed.train(client, kind(**SMALL), first, shard_bytes=3000, callbacks=callbacks)
    model = fastsem.load(tmp_path / "run")
    with pytest.raises(ValueError, match="began with"):
        distributed.resume(client, model, second)
    distributed.resume(client, model, first, callbacks=[Checkpoint(tmp_path / "run")])
    assert len(fastsem.load(tmp_path / "run").loss_history) == 3


@pytest.mark.parametrize("name", ["word2vec", "doc2vec", "glove"])
def test_the_command_line(name, tmp_path, monkeypatch):
    def train(seed, checkpoint="run"):
        text = write_walks(tmp_path / "text", seed)
        line = f"train {text.name} -m {name} -o out.model --checkpoint {checkpoint} --resume"
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    def save(model, path):
        if path == "full" and os.path.exists(path):
            raise OSError(errno.ENOSPC, "No space left on device")
        whole_save(model, path)

    monkeypatch.chdir(tmp_path)
    assert (train(0).exit_code, train(0).exit_code) == (0, 0)
    assert "began with" in train(1).stderr
    assert "is for vectors" in train(0, "run.csv").stderr
    os.remove("out.model")
    whole_save = SaveLoad.save
    monkeypatch.setattr(SaveLoad, "save", save)
    failed = train(0, "full")
    assert (failed.exit_code, "wrote out.model, but cannot save" in failed.stderr) == (1, True)
    assert fastsem.load("out.model").loss_history


def test_digests_stay_as_checkpoints_hold_them():
    corpus = [["a", "北京", 7], ["a", (1, 2)]]
    for kind, expected in (Word2Vec, 2084683457816930018), (GloVe, 7305553171902601000):
        assert kind(corpus, min_count=1, epochs=1)._finished["content"]["digests"] == [expected]
