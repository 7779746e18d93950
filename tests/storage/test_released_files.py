"""What earlier releases saved opens, gives the answers that it gave then, and resumes."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from specimens import LONG_TEXT, PICKLED, RUNS, flat, specimens

import fastsem
from fastsem import distributed
from fastsem.models import GloVe
from fastsem.models.callbacks import Checkpoint

FOLDER = Path(__file__).parents[1] / "data" / "version-1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("specimens"))
        return {name: ask for name, (_, ask) in specimens().items()}


@pytest.fixture(autouse=True)
def _among_the_files(monkeypatch):
    monkeypatch.chdir(FOLDER)


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("name", ANSWERS)
def test_models(questions, name, mmap):
    model = fastsem.load(f"{name}.model", mmap)
    assert flat(questions[name](model)) == pytest.approx(ANSWERS[name], abs=1e-5)


def test_gaps_among_tags_are_found():
    dv = fastsem.load("doc2vec-gaps.model").dv
    assert {tag for tag, _ in dv.most_similar("a", topn=99)} == {10, 11, 12, 13, "b"}


def test_a_ufunc():
    assert fastsem.load("ufunc.model")[[(0, 4)]] == [(0, 2)]


@pytest.mark.parametrize("reader", ["lines", "raw", "encoded"])
def test_lazy_corpora_with_their_readers(reader):
    bags = fastsem.load(f"counted-{reader}.model")
    assert list(bags) == [bags.dictionary.doc2bow(words) for words in LONG_TEXT[:4]]


@pytest.mark.parametrize("load", [pickle.load, fastsem.load], ids=["pickle", "fastsem"])
@pytest.mark.parametrize("name", PICKLED)
def test_pickles(questions, name, load):
    if load is pickle.load and np.__version__.startswith("1."):
        pytest.skip("NumPy 1 cannot read NumPy 2's pickles")
    with open(f"{name}.pickle", "rb") as file:
        model = load(file)
    assert flat(questions[name](model)) == pytest.approx(ANSWERS[name], abs=1e-5)


@pytest.mark.parametrize("name", RUNS)
def test_checkpoints(name, tmp_path):
    kind, corpus, _ = RUNS[name]
    path = shutil.copy(f"{name}.checkpoint", tmp_path)
    model = fastsem.load(path)
    assert len(model.loss_history) == (kind is GloVe)
    counts = model.resume(corpus, callbacks=[Checkpoint(path)])
    assert kind is GloVe or counts[1] == 2 * sum(map(len, LONG_TEXT))
    assert len(fastsem.load(path).loss_history) == 2
    assert kind is GloVe or model.wv.most_similar("a0")[0][0][0] == "a"


@pytest.mark.parametrize("name", ["word2vec", "fasttext", "doc2vec", "glove"])
def test_checkpoints_still_know_their_corpus(name):
    with pytest.raises(ValueError, match="began with"):
        fastsem.load(f"{name}.checkpoint").resume(RUNS[name][1][:2])


@pytest.mark.parametrize("name", ["word2vec", "glove"])
def test_checkpoints_of_a_cluster(client, name):
    model = fastsem.load(f"{name}-cluster.checkpoint")
    distributed.resume(client, model, FOLDER / "text.txt")
    assert len(model.loss_history) == 2
