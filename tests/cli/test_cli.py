import gensim
import pytest
from click.testing import CliRunner

import fastsem
from fastsem.cli import main


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.mark.parametrize("name", ["out.txt", "out.bin", "out.BIN.gz", "out"])
def test_train_writes_vectors_that_gensim_reads(corpus_path, name):
    output = corpus_path.with_name(name)
    assert run("train", corpus_path, "-o", output, "--vector-size", 16).exit_code == 0
    vectors = gensim.models.KeyedVectors.load_word2vec_format(output, binary="bin" in name.lower())
    assert vectors.vectors.shape == (320, 16)
    assert {word[0] for word, _ in vectors.most_similar("c3")} == {"c"}


@pytest.mark.parametrize(
    ("options", "effort", "kind", "sg"),
    [
        ("--vector-size 8 --min-count 2", "good", "Word2Vec", 1),
        ("--effort quick --cbow", "quick", "Word2Vec", 0),
        ("--effort quick -m fasttext --bucket 99", "quick", "FastText", 1),
        ("--window 2", None, "Word2Vec", 1),
        ("-m word2vec", None, "Word2Vec", 1),
        ("--position-weights --row-rates --shuffle --final-vectors summed", None, "Word2Vec", 0),
    ],
)
def test_train_chooses_settings_unless_any_is_named(corpus_path, options, effort, kind, sg):
    output = corpus_path.with_name("out.model")
    result = run("train", corpus_path, "-o", output, *options.split())
    model = fastsem.load(output)
    assert (model.effort, type(model).__name__, model.sg) == (effort, kind, sg)
    assert (f"Effort {effort}: {kind}(epochs=" in result.stderr) == bool(effort)
    assert model.position_weights != sg


def test_train_from_standard_input_to_a_model(corpus_path):
    output = corpus_path.with_name("out.model")
    options = "--cbow", "--hs", "--window", 3, "--epochs", 2
    assert run("train", "-", "-o", output, *options, input=corpus_path.read_bytes()).exit_code == 0
    model = fastsem.load(output)
    assert (model.sg, model.hs, model.negative, model.window) == (0, 1, 0, 3)
    assert len(model.loss_history) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere.txt", "-o", "out"], "No such corpus file"),
        (["corpus.txt", "-o", "./corpus.txt"], "part of the input"),
        ([".", "-o", "corpus.txt"], "part of the input"),
        (["corpus.txt", "-o", "out.npz"], "does not write"),
        (["corpus.txt", "-m", "tfidf", "-o", "i.csv"], "is for vectors"),
        (["corpus.txt", "-o", "no/folder"], "cannot write"),
        (["corpus.txt", "-o", "out", "--min-count", 10**6], "lower --min-count"),
        (["corpus.txt", "-o", "out", "--alpha", 99], "too high"),
    ],
)
def test_errors_take_one_line_and_change_nothing(corpus_path, monkeypatch, arguments, message):
    monkeypatch.chdir(corpus_path.parent)
    before = corpus_path.read_bytes()
    result = run("train", *arguments)
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert [path.read_bytes() for path in corpus_path.parent.iterdir()] == [before]


def test_demo():
    result = run("demo", "Matrix", "qqqq")
    assert "matrix: " in result.stdout
    assert result.stdout.count(",") > 6
    assert "qqqq: (not in the text)" in result.stdout


@pytest.mark.parametrize("name", ["glove", "ppmi-svd", "cooccurrence"])
def test_count_based_models(corpus_path, name):
    output = corpus_path.with_name("out.model" if name == "cooccurrence" else "out.txt")
    options = "--model", name, "--window", 3, "--weighting", "linear"
    assert run("train", corpus_path, "-o", output, *options).exit_code == 0
    assert fastsem.load(output).most_similar("c3")[0][0][0] == "c"
    refused = run("train", corpus_path, "-o", output, "--cbow", *options)
    assert (refused.exit_code, f"--cbow does not apply to {name}" in refused.stderr) == (2, True)


def test_fasttext_and_doc2vec(corpus_path):
    output = corpus_path.with_name("out.bin")
    assert run("train", corpus_path, "-o", output, "-m", "fasttext", "--bucket", 999).exit_code == 0
    assert fastsem.load(output).wv.most_similar("c100")[0][0][0] == "c"
    assert run("train", corpus_path, "-o", output, "-m", "doc2vec").exit_code == 0
    assert {int(line) % 8 for line, _ in fastsem.load(output).most_similar("11")} == {3}
