"""A classifier through the commands, scikit-learn and Dask."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from labeled import FACEBOOKS, topics, write_lines
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import fastsem
from fastsem import distributed
from fastsem.cli import main
from fastsem.models import FastText, TextClassifier
from fastsem.sklearn import FastTextClassifier

TEXTS, LABELS = topics()
RECORDS = [json.dumps({"kind": a, "text": b}) for a, b in zip(LABELS, TEXTS, strict=True)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines("train.txt", TEXTS, LABELS)
    Path("all.jsonl").write_bytes(("\ufeff" + "\r\n\r\n".join(RECORDS * 8)).encode())
    TextClassifier(TEXTS, LABELS).save("c.model")


def run(command, status=0, given=None):
    result = CliRunner().invoke(main, command.split(), given, catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stderr if status else result.stdout


@pytest.mark.parametrize("output", ["m.model", "m.bin", "m.ftz --cutoff 300"])
@pytest.mark.parametrize("source", ["train.txt", "all.jsonl --label-field kind"])
def test_train_evaluate_and_info(source, output):
    run(f"train {source} -m classifier --word-ngrams 2 --bucket 999 --loss hs -o {output}")
    name = output.split()[0]
    (report,) = json.loads(run(f"evaluate {name} -t {source} --json"))
    assert report["precision"] == report["by_label"]["a"]["recall"] == 1
    assert "precision" in run(f"evaluate {name} c.model -k 2 -t {source}")
    facts = json.loads(run(f"info {name} --json"))
    assert (facts["labels"], facts["loss"], facts["quantized"]) == (4, "hs", name == "m.ftz")


def test_checkpoints_and_early_stopping():
    command = "train train.txt -m classifier -o m.model --validation train.txt --patience 1 --json"
    for more in "--checkpoint run.model", "--checkpoint run.model --resume":
        assert json.loads(run(f"{command} --epochs 30 {more}"))["validation_history"][-2:] == [1, 1]


def test_convert(sentences):
    FastText(sentences, vector_size=8, bucket=999, epochs=1).save("f.model")
    for source, kind in ("c.model", "TextClassifier"), ("f.model", "QuantizedFastTextKeyedVectors"):
        run(f"convert {source} small.ftz --part-size 4")
        run("convert small.ftz small.model")
        assert type(fastsem.load("small.model")).__name__ == kind
        assert len(run("similar small.model a1").splitlines()) == 10


def test_classify():
    lines = run("classify c.model - -k 2", given="a1 a2\n\nb1 b2").splitlines()
    assert [len(line.split("\t")) for line in lines] == [4] * 3
    assert (lines[0][0], lines[2][0]) == ("a", "b")
    assert run("classify c.model - --threshold 0.9", given="\na1\n").startswith("\na\t")
    found = map(json.loads, run("classify c.model all.jsonl --json").splitlines())
    assert [each["labels"][0] for each in found] == LABELS * 8
    run("classify c.model all.jsonl --keep a --keep __label__c --threshold 0.3 -o kept.jsonl.gz")
    kept = gzip.decompress(Path("kept.jsonl.gz").read_bytes()).decode().splitlines()
    assert kept == [record for record in RECORDS * 8 if json.loads(record)["kind"] in "ac"]
    assert run("classify c.model - --keep b", given="a1\nb1  é\n") == "b1  é\n"


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("classify c.model train.txt --keep z", 1, "no label 'z'"),
        ("classify c.model train.txt -o train.txt", 1, "part of the input"),
        ("train all.jsonl -m classifier -o m.model", 1, "--label-field"),
        ("train all.jsonl -m classifier -o m.model --label-field no", 1, "'kind', 'text'"),
        ("train train.txt -m classifier -o m.model --window 2", 2, "--window does not apply"),
        ("train train.txt -m classifier -o m.model --cutoff 2", 2, ".ftz"),
        ("train train.txt -m classifier -o m.model --raw", 2, "--raw"),
        ("train train.txt -o m.model --loss hs", 2, "--loss does not apply"),
        ("train train.txt -o m.ftz", 1, "classifier or FastText"),
    ],
)
def test_mistakes(command, status, message):
    assert message in run(command, status)


def test_a_ftz_is_converted_whole():
    Path("their.ftz").write_bytes((FACEBOOKS / "ova.ftz").read_bytes())
    run("convert their.ftz ours.ftz")
    assert Path("ours.ftz").read_bytes() == Path("their.ftz").read_bytes()


def test_scikit_learn():
    search = GridSearchCV(FastTextClassifier(), {"loss": ["ns", "softmax"]}, cv=2)
    assert search.fit(np.array(TEXTS), LABELS).best_score_ > 0.98
    assert search.classes_.tolist() == [*"abcd"]
    assert search.predict_proba(["c1 c2"]).sum() == pytest.approx(1)
    marks = np.array([[label == "a", label in "ab", False] for label in LABELS], int)
    model = clone(search.best_estimator_).set_params(loss="ova", alpha=0.5)
    assert model.fit(list(map(str.split, TEXTS)), marks).score(TEXTS, marks) > 0.98
    with pytest.raises(ValueError, match="ova"):
        FastTextClassifier().fit(TEXTS, marks)


def test_a_cluster(client):
    model, files = fastsem.load("c.model"), ["all.jsonl", "train.txt"]
    counts = distributed.classify(client, model, files, "labels")
    assert counts == {label: 9 * LABELS.count(label) for label in "abcd"}
    assert Path("labels/00001-train.txt.tsv").read_text() == run("classify c.model train.txt")
    assert distributed.classify(client, model, files, "kept", keep="a") == {"a": counts["a"]}
    assert Path("kept/00000-all.jsonl").read_text() == run("classify c.model all.jsonl --keep a")
    with pytest.raises(ValueError, match="part of the input"):
        distributed.classify(client, model, "kept", "kept")
