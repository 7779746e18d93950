import json
import os

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

import fastsem
from fastsem import distributed
from fastsem._native.sgd.changes import take_steps
from fastsem.cli import main
from fastsem.distributed.merging import Report, Steps, add_parts, merge
from fastsem.distributed.rounds import Rounds
from fastsem.models import Cooccurrence, Doc2Vec, FastText, GloVe, Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint

SHARD = 50_000
WORDS = {"vector_size": 24, "sample": 0, "epochs": 3}
MODELS = {
    "cbow": lambda **more: Word2Vec(**WORDS, **more),
    "skip-gram": lambda **more: Word2Vec(sg=1, **WORDS, **more),
    "hs": lambda **more: Word2Vec(hs=1, negative=0, **WORDS, **more),
    "fasttext": lambda **more: FastText(sg=1, bucket=5000, **WORDS, **more),
    "glove": lambda **more: GloVe(vector_size=24, epochs=10, **more),
}


def purity(vectors):
    words = vectors.index_to_key
    return np.mean([word[0] == vectors.most_similar(word, topn=1)[0][0][0] for word in words])


class AfterFirstEpoch(CallbackAny2Vec):
    def __init__(self, action):
        self.action = action

    def on_epoch_end(self, model):
        if len(model.loss_history) == 1:
            self.action(model)


def interrupt(_):
    raise KeyboardInterrupt


def test_steps_are_taken_and_added_as_in_numpy(rng):
    base = rng.normal(size=(50, 21)).astype(np.float32)
    moved = base + (rng.random((50, 1)) < 0.5) * rng.normal(size=base.shape).astype(np.float32)
    wanted = moved.copy()
    parts = [[Steps(*take_steps(moved, base, part, 3, 2))] for part in range(3)]
    assert (moved == base).all()
    assert sum(len(steps.rows) for [steps] in parts) == (wanted != base).any(axis=1).sum()
    add_parts([moved], parts, 2)
    assert (np.abs(moved - wanted) <= np.abs(wanted - base) / 256 + 1e-6).all()


def test_the_merge_rule_is_its_numpy_twin(kernel, rng):
    sample = rng.normal(size=(99, 21)) * np.geomspace(0.01, 3, 21)
    moment = (sample.T @ sample / 99).astype(np.float32)
    used = rng.random((3, 40)) < 0.6
    steps = np.where(used[..., None], rng.normal(size=(3, 40, 21)), 0).astype(np.float32)
    pulls = (np.geomspace(1e-3, 1e3, 40) * used).astype(np.float32)
    reports = []
    for step, pull in zip(steps.copy(), pulls, strict=True):
        taken = Steps(*take_steps(step, np.zeros_like(step), 0, 1, 1))
        reports.append([Report(taken, pull[taken.rows], moment)])
    found = np.zeros_like(steps[0])
    add_parts([found], [merge(2, reports)], 1)

    curvatures, directions = np.linalg.eigh(moment)
    together = pulls.sum(axis=0)[:, None] * curvatures
    scales = (1 + together / np.maximum(used.sum(axis=0), 1)[:, None]) / (1 + together)
    wanted = (steps.sum(axis=0) @ directions * np.where(together > 0.05, scales, 1)) @ directions.T
    np.testing.assert_allclose(found, wanted, atol=0.04)


@pytest.mark.parametrize("name", MODELS)
def test_a_cluster_learns_what_one_machine_does(client, corpus_path, tmp_path, name):
    ours = distributed.train(client, MODELS[name](), corpus_path, shard_bytes=SHARD)
    alone = MODELS[name](corpus_file=corpus_path)
    assert ours.wv.index_to_key == alone.wv.index_to_key
    assert purity(ours.wv) > purity(alone.wv) - 0.03
    assert ours.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.05)
    ours.save(tmp_path / "model")
    assert (fastsem.load(tmp_path / "model").wv.vectors == ours.wv.vectors).all()


def test_workers_are_not_needed_for_a_word_each(client, tmp_path):
    (tmp_path / "text").write_text("a a a\n" * 50)
    model = distributed.train(client, GloVe(vector_size=4), tmp_path / "text", shard_bytes=100)
    assert model.loss_history[-1] < model.loss_history[0]


@pytest.mark.parametrize("name", ["cbow", "glove"])
def test_a_run_is_resumed_exactly(client, corpus_path, tmp_path, name):
    def train(*callbacks):
        model = MODELS[name](deterministic=True) if name == "cbow" else MODELS[name]()
        return distributed.train(client, model, corpus_path, shard_bytes=SHARD, callbacks=callbacks)

    with pytest.raises(KeyboardInterrupt):
        train(
            Checkpoint(tmp_path / "saved", 0),
            AfterFirstEpoch(lambda m: m.save(tmp_path / "one")),
            AfterFirstEpoch(interrupt),
        )
    whole, resumed = (
        train(),
        distributed.resume(client, fastsem.load(tmp_path / "one"), corpus_path),
    )
    np.testing.assert_allclose(resumed.wv.vectors, whole.wv.vectors, atol=1e-5)
    corpus_path.write_text("a0 a1\n" * 9)
    with pytest.raises(ValueError, match="began with"):
        distributed.resume(client, fastsem.load(tmp_path / "saved"), corpus_path)


@pytest.mark.parametrize("name", ["cbow", "glove"])
def test_callbacks_can_edit_the_weights(client, corpus_path, name):
    def freeze(model):
        model.wv.vectors_lockf = np.zeros(1, np.float32)
        model.wv.vectors[0] = 0.25

    callbacks = [AfterFirstEpoch(freeze)]
    model = distributed.train(client, MODELS[name](), corpus_path, None, SHARD, callbacks=callbacks)
    np.testing.assert_allclose(model.wv.vectors[0], 0.25, atol=1e-6)


@pytest.mark.parametrize("name", ["skip-gram", "glove"])
def test_a_killed_worker_costs_no_data(client, corpus_path, monkeypatch, caplog, name):
    victim, tasks = next(iter(client.run(os.getpid).values())), []
    submit, trained = client.submit, []

    def submit_and_kill(*arguments, **options):
        tasks.append(1)
        if len(tasks) == 55:
            psutil.Process(victim).kill()
        return submit(*arguments, **options)

    def note(self, run, *more, train_epoch=Rounds.train_epoch):
        train_epoch(self, run, *more)
        trained.append(run.tally.trained)

    monkeypatch.setattr(client, "submit", submit_and_kill)
    monkeypatch.setattr(Rounds, "train_epoch", note)
    ours = distributed.train(client, MODELS[name](), corpus_path, shard_bytes=SHARD)
    alone = MODELS[name](corpus_file=corpus_path)
    assert "a worker was lost" in caplog.text
    assert trained == ([] if name == "glove" else [60_000] * 3)
    assert ours.loss_history == pytest.approx(alone.loss_history, rel=0.3)
    assert ours.loss_history[-1] == pytest.approx(alone.loss_history[-1], rel=0.05)


def test_bad_input_is_refused_by_name(client, corpus_path, tmp_path):
    for model, options, error, message in [
        (Doc2Vec(), {}, TypeError, "Word2Vec, FastText and GloVe"),
        (GloVe(), {"merges": 2}, ValueError, "leave out merges"),
        (Word2Vec(), {"merges": 0}, ValueError, "merges"),
        (Word2Vec(max_vocab_size=9), {}, ValueError, "max_final_vocab"),
        (Word2Vec(min_count=10**6), {}, (ValueError, RuntimeError), "min_count"),
        (Word2Vec(alpha=1e6), {}, FloatingPointError, "diverged"),
    ]:
        with pytest.raises(error, match=message):
            distributed.train(client, model, corpus_path, shard_bytes=SHARD, **options)
    (tmp_path / "cut.gz").write_bytes(b"\x1f\x8b\x08" + bytes(9))
    with pytest.raises((OSError, EOFError, ValueError), match=r"cut\.gz"):
        distributed.train(client, Word2Vec(), tmp_path)


def test_the_command_line(client, corpus_path, tmp_path):
    def run(*options):
        arguments = "train", corpus_path, "-o", tmp_path / "out.model", "--json", *options
        arguments += "--scheduler", client.scheduler.address
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    for _ in "begun", "resumed":
        facts = json.loads(run("--checkpoint", tmp_path / "saved", "--resume").stdout)
        assert (facts["words"], facts["tokens"]) == (320, 60_000)
        assert len(facts["loss_history"]) == fastsem.load(tmp_path / "out.model").epochs
    assert purity(fastsem.load(tmp_path / "out.model").wv) > 0.95
    assert run("-m", "cooccurrence").exit_code == 0
    counts = fastsem.load(tmp_path / "out.model")
    assert (counts.matrix != Cooccurrence(corpus_file=corpus_path).matrix).nnz == 0
    for options in ["-m", "doc2vec"], ["--workers", 2], ["-"]:
        assert run(*options).exit_code == 2


def test_the_command_line_never_overwrites_the_corpus(client, corpus_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(corpus_path.parent))
    arguments = ["train", "~/corpus.txt", "-o", str(corpus_path)]
    result = CliRunner().invoke(main, [*arguments, "--scheduler", client.scheduler.address])
    assert "is part of the input" in result.output
