"""The commands besides `train`'s plain use."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from click import ClickException
from click.testing import CliRunner
from gensim.test.utils import datapath

import fastsem
from fastsem.cli import main
from fastsem.cli.paths import save_trained
from fastsem.models import Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, StopTraining

NOTES = "\ufeffCats chase mice.\r\n\r\nDogs chase \x1b[;CATS and cars!\r\nA ação subiu.\r\n"


@pytest.fixture(autouse=True)
def folder(corpus_path, sentences, monkeypatch):
    monkeypatch.chdir(corpus_path.parent)
    Word2Vec(sentences, vector_size=8, workers=1).save("w.model")
    Path("notes.txt").write_bytes(NOTES.encode())
    Path("pairs.tsv").write_text("a1\ta2\t9\na1\tb1\t1\nc1\tc2\t9\n")


def run(line, code=0, **options):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def data(line, **options):
    return json.loads(run(f"{line} --json", **options).stdout)


def test_queries():
    vectors = fastsem.load("w.model").wv
    assert [
        tuple(hit.values()) for hit in data("similar w.model A1 b1")["A1"]
    ] == vectors.most_similar("a1")
    word, score = vectors.most_similar(["b1", "a2"], ["a1"])[0]
    assert run("analogy w.model a1 b1 a2 -n 1").stdout == f"{word}  {score:.3f}\n"
    assert data("similar w.model a1 --senses")["a1"][0]["words"][0][0] == "a"


def test_convert_and_info():
    for source, target in (
        ("w.model", "w.bin.gz"),
        ("w.bin.gz", "w.txt --no-header --limit 5"),
        ("w.txt", "v.model"),
    ):
        run(f"convert {source} {target}")
    assert (fastsem.load("v.model").vectors == fastsem.load("w.model").wv.vectors[:5]).all()
    facts = data("info w.model")
    assert (facts["class"], facts["words"], facts["window"]) == ("Word2Vec", 320, 5)
    assert "word2vec binary" in run("info w.bin.gz").stdout


@pytest.mark.parametrize(
    "name", ["v.npy", "v.parquet", "v.CSV", "v.tsv.gz", "v.safetensors", "v.kv", "v.model.vec"]
)
def test_commands_read_what_convert_writes(name):
    run(f"convert w.model {name}")
    assert data(f"similar {name} a1") == data("similar w.model a1")
    assert data(f"info {name}")["class"] == "KeyedVectors"


def test_convert_keeps_its_input_whole():
    shutil.copy("w.model", "v.keys.json")
    assert "part of the input" in run("convert v.keys.json v.npy", 1).stderr
    run("train notes.txt -m tfidf -o index.model")
    assert "no word vectors" in run("convert index.model index.csv", 1).stderr


@pytest.mark.parametrize("encoding", ["", "cp1252"])
def test_any_word_can_be_printed_to_a_pipe(encoding, tmp_path):
    (tmp_path / "w.vec").write_text("2 2\na 1 1\n서울 1 2\n", "utf-8")
    line = [sys.executable, "-m", "fastsem", "similar", tmp_path / "w.vec", "a"]
    printed = subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": encoding})
    assert "서울".encode(encoding or "utf-8", "backslashreplace") in printed


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev/stdout")
def test_converting_to_standard_output_appends():
    run("convert w.model w.txt")
    Path("all.txt").write_text("earlier\n")
    with open("all.txt", "ab") as out:
        line = [sys.executable, "-m", "fastsem", "convert", "w.model", "/dev/stdout"]
        subprocess.run(line, stdout=out, check=True)
    assert Path("all.txt").read_text() == "earlier\n" + Path("w.txt").read_text()


def test_a_member_of_an_archive():
    run("convert w.model v.bin")
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("v.bin")
        archive.write("notes.txt")
    assert data("info all.zip/v.bin")["format"] == "word2vec binary"


def test_a_classifier_is_not_dropped():
    shutil.copy(datapath("pang_lee_polarity_fasttext.bin"), "supervised.bin")
    for name in "out.bin", "out.model":
        run(f"convert supervised.bin {name}")
        assert data(f"info {name}")["class"] == "TextClassifier"
    run("convert supervised.bin out.kv")
    assert data("info out.kv")["class"] == "FastTextKeyedVectors"


@pytest.mark.parametrize("line", ["similar {} a1", "info {}", "convert {} v.txt"])
@pytest.mark.parametrize("name", ["v.model", "v.safetensors"])
def test_commands_verify_checksums(line, name):
    run(f"convert w.model {name}")
    damaged = bytearray(Path(name).read_bytes())
    damaged[-100] ^= 1
    Path(name).write_bytes(damaged)
    assert "is damaged" in run(line.format(name), 1).stderr


def test_training_outlasts_a_key_that_the_output_cannot_hold():
    Path("v.bin.model").write_text("earlier")
    with pytest.raises(ClickException, match=r"holds a space.*saved as v\.bin\.1\.model"):
        save_trained(Word2Vec([["new york", "is"]] * 9), "v.bin")
    assert "new york" in fastsem.load("v.bin.1.model").wv
    assert Path("v.bin.model").read_text() == "earlier"


def test_evaluate_and_compare():
    run("convert w.model w.txt")
    assert run("evaluate w.model w.txt -t pairs.tsv").stdout.split()[-4:] == ["0.866", "(100%)"] * 2
    found = data("compare corpus.txt -t pairs.tsv --vector-size 8")
    assert [score["value"] > 0.8 for score in found["scores"]] == [True] * len(found["seconds"])


@pytest.mark.parametrize("by", ["tfidf", "bm25", "lsa"])
def test_search(by):
    run(f"train notes.txt -m {by} --strip-accents -o index.model")
    for source in f"notes.txt --by {by} --strip-accents", "index.model":
        found = data(f"search {source} -q cats -q acao -q zebra")
        assert [[hit["line"] for hit in hits] for hits in found.values()] == [[1, 3], [4], []]
    assert "\x1b" not in run(f"search - --by {by} -q dogs", input=NOTES.encode()).stdout
    assert (
        data("search notes.txt pairs.tsv --format lines --whole-files -q a1")["a1"][0]["file"]
        == "pairs.tsv"
    )


@pytest.mark.parametrize("rest", ["", "a1 b1 --method svd", "a1 b1 -k analogies", "-k loss"])
def test_plot(rest):
    run(f"plot w.model -o out.svg {rest}")
    assert "<svg" in Path("out.svg").read_text()


def test_raw_text():
    assert "--raw" in run("train notes.txt -o n.txt --min-count 1").stderr
    assert data("train notes.txt -o n.txt --min-count 1 --stop-words english")["tokens"] == 9
    assert fastsem.load("n.txt").index_to_key[:2] == ["chase", "cats"]
    run("train notes.txt -m doc2vec --raw -o d.model --min-count 1")
    assert len(data("similar d.model 0 --documents")["0"]) == 3
    assert "no word vectors" in run("similar d.model cats", 1).stderr
    run("train notes.txt -m fasttext --raw -o f.bin --min-count 1 --min-n 5 --bucket 9")
    assert "not among" in run("similar f.bin q", 1).stderr


def test_resuming(sentences):
    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise StopTraining

    settings = {"sg": 1, "alpha": 0.05, "vector_size": 8, "workers": 1}
    Word2Vec(sentences, **settings, callbacks=[Checkpoint("c"), Stop()])
    line = "train corpus.txt --vector-size 8 --workers 1 --checkpoint"
    assert "--resume" in run(f"{line} c -o a.txt", 1).stderr
    assert "window 5" in run(f"{line} c -o a.txt --resume --window 2", 1).stderr
    run(f"{line} c -o a.txt --resume")
    assert "another corpus" in run(f"{line} c corpus.txt -o a.txt --resume", 1).stderr
    run(f"{line} fresh -o b.txt --resume --skip-gram")
    assert Path("a.txt").read_bytes() == Path("b.txt").read_bytes()


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("similar w.model zebra", 1, "not among"),
        ("similar missing a1", 1, "No such file"),
        ("similar w.model a1 --documents", 1, "no documents'"),
        ("info notes.txt", 1, "line 1"),
        ("convert w.model w.model", 1, "part of the input"),
        ("convert w.model w.npz", 1, "does not write .npz"),
        ("convert w.model w.FTZ.gz", 1, "a classifier or FastText"),
        ("convert w.model w.zip", 1, "does not write .zip"),
        ("convert w.model w.bin --no-header", 2, "writes text"),
        ("plot w.model -o w.model", 1, "part of the input"),
        ("plot w.model -o out.xyz", 2, ".png"),
        ("plot w.model a1 -k analogies -o out.png", 2, "in pairs"),
        ("search w.model -q a", 1, "not an index"),
        ("search notes.txt -q a --topics 3", 2, "--by lsa"),
        ("train notes.txt -m tfidf -o x --window 3", 2, "does not apply"),
        ("train corpus.txt -o x --resume", 2, "--checkpoint"),
        ("train corpus.txt -o x --checkpoint corpus.txt --resume", 1, "part of the input"),
        ("evaluate w.model -t w.model", 1, ".conll"),
    ],
)
def test_errors_take_a_line_and_change_nothing(line, code, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(line, code).stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
