import csv
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from labeled import FACEBOOKS, topics, write_lines
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet

import fastsem
from fastsem.corpora import LabeledTexts, RawText
from fastsem.models import FastText, KeyedVectors, TextClassifier
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint, StopTraining
from fastsem.models.fasttext import load_facebook_model, load_facebook_vectors
from fastsem.training import convergence, supervised
from fastsem.vectors import quantized

TEXTS, LABELS = topics()
HELD_OUT = topics(200, seed=1)
NGRAMS = {"word_ngrams": 2, "min_n": 2, "max_n": 3, "bucket": 40_000}
LOSSES = "softmax", "hs", "ns", "ova"


@pytest.fixture(scope="module")
def model():
    return TextClassifier(TEXTS, LABELS, **NGRAMS, alpha=0.5)


@pytest.fixture
def threads(monkeypatch):
    """Even for so few documents."""
    monkeypatch.setattr(convergence, "DOCUMENTS_PER_THREAD", 1)
    monkeypatch.setattr(convergence, "FIRST_DOCUMENTS", 100)
    monkeypatch.setattr(convergence, "CLAIMS", 50)


def through_facebooks_format(thing):
    thing.save_facebook(file := io.BytesIO())
    return fastsem.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("workers", [1, 2])
def test_learns_from_text_that_is_sorted_by_label(threads, loss, workers):
    labels, texts = zip(*sorted(zip(LABELS, TEXTS, strict=True)), strict=True)
    model = TextClassifier(texts, labels, loss=loss, workers=workers, **NGRAMS, epochs=2, alpha=1)
    assert model.evaluate(*HELD_OUT).precision > 0.98
    assert model.loss_history[1] < model.loss_history[0]


@pytest.mark.parametrize("loss", LOSSES)
def test_runs_repeat_and_resume_exactly(threads, monkeypatch, tmp_path, loss):
    class Killing(Checkpoint):
        def pause(self, model):
            if model._run["epoch"] == 1 and model._run["position"]:
                model.save(self.path)
                raise KeyboardInterrupt

    monkeypatch.setattr(supervised, "_STRETCH", 10_000)
    options = {"loss": loss, "workers": 3, "deterministic": True, "epochs": 3, **NGRAMS}
    whole = TextClassifier(TEXTS, LABELS, **options)
    with pytest.raises(KeyboardInterrupt):
        TextClassifier(TEXTS, LABELS, **options, callbacks=[Killing(tmp_path / "run")])
    resumed = fastsem.load(tmp_path / "run")
    with pytest.raises(ValueError, match="corpus that training began with"):
        resumed.resume(TEXTS[::-1], LABELS[::-1])
    resumed.resume(TEXTS, LABELS)
    assert_array_equal(resumed.input_vectors, whole.input_vectors)
    assert resumed.loss_history == whole.loss_history
    resumed.resume(TEXTS, LABELS)
    assert len(resumed.loss_history) == 3


def test_every_source_gives_the_same_model(tmp_path):
    numbers = ["abcd".index(label) for label in LABELS]
    records = [{"Stars": n, "text": text} for n, text in zip(numbers, TEXTS, strict=True)]
    (tmp_path / "a.jsonl").write_text("\n\n".join(map(json.dumps, records)))
    (tmp_path / "a.json").write_text(json.dumps(records))
    parquet.write_table(table := pa.Table.from_pylist(records), tmp_path / "a.parquet")
    with open(tmp_path / "a.csv", "w", newline="") as file:
        csv.writer(file).writerows([["Stars", "text"], *zip(numbers, TEXTS, strict=True)])
    plain = write_lines(tmp_path / "plain.txt", TEXTS, numbers).read_bytes().replace(b"\r", b"")
    (tmp_path / "b.tsv").write_bytes(b"\xef\xbb\xbf" + plain.replace(b" ", b"\t"))
    (tmp_path / "b.txt").write_bytes(plain.replace(b"\n", b"\r"))
    (tmp_path / "b.crlf").write_bytes(plain.replace(b"\n", b"\r\n").strip())
    sources = [
        *(LabeledTexts(corpus_file=path, label_field="stars") for path in tmp_path.glob("a.*")),
        *(LabeledTexts(corpus_file=path) for path in tmp_path.glob("b.*")),
        LabeledTexts(table["text"], table["Stars"]),
        LabeledTexts(map(str.split, TEXTS), ([n, n] for n in numbers)),
        LabeledTexts(RawText([text.upper() for text in TEXTS]), np.array(numbers, float)),
        LabeledTexts(plain.decode().splitlines()),
    ]
    expected = TextClassifier(TEXTS, numbers, workers=1, memory_limit=0)
    for source in sources:
        found = TextClassifier(source, workers=1)
        assert list(map(int, found.labels)) == expected.labels
        assert_array_equal(found.input_vectors, expected.input_vectors)


def test_a_large_vocabulary_is_counted_on_threads(rng):
    texts = [" ".join(f"w{n}é" for n in row) for row in rng.integers(40_000, size=(6000, 20))]
    found = TextClassifier(texts, [0, 1] * 3000, epochs=1, workers=3)._features
    words, counts = np.unique(" ".join([*texts, *["</s>"] * 6000]).split(), return_counts=True)
    assert dict(zip(found.words(), found.dictionary.counts, strict=False)) == dict(
        zip(words, counts, strict=True)
    )


def test_predictions(model):
    labels, chances = model.predict(["a1 a2", "b1 b2 b3 c1"], k=3, threshold=0.01)
    assert labels.shape == chances.shape == (2, 3)
    assert labels[:, 0].tolist() == ["a", "b"]
    assert (np.equal(labels, None) == (chances == 0)).all()
    assert_array_equal(model.predict("b1 b2\nb3 c1", 3, 0.01), (labels[1], chances[1]))
    assert model.predict([], k=-1).labels.shape == model.predict_proba(iter([])).shape == (0, 4)
    assert model.predict([None, "a1"]).labels[1, 0] == model.predict([["a1"]]).labels[0, 0] == "a"
    many = model.predict(TEXTS * 3, k=-1)
    assert_array_equal(many.probabilities, -np.sort(-model.predict_proba(iter(TEXTS * 3))))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda text: model.predict(f"{text} " * 300).labels[0], TEXTS[:40])
        assert list(found) == LABELS[:40]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(TEXTS * 3, -1), many)


def test_several_labels_and_the_report():
    texts = [f"{one} {other}" for one, other in zip(TEXTS[:600], TEXTS[600:], strict=True)]
    labels = list(zip(LABELS[:600], LABELS[600:], strict=True))
    model = TextClassifier(texts, labels, loss="ova", alpha=0.5, epochs=20)
    assert model.evaluate(texts, labels, k=-1, threshold=0.5).f1 > 0.98
    report = model.evaluate(["a1 a2"] * 3 + ["b1 b2", "c1"], ["a", "a", "b", ["b", "new"], None])
    assert report[:4] == (4, 3 / 4, 3 / 5, 2 / 3)
    assert report.by_label["a"] == (2 / 3, 1, 0.8, 2)
    assert report.by_label["new"][1:] == (0, 0, 1)
    assert str(report).splitlines()[1].split() == ["all", "0.750", "0.600", "0.667", "4"]


def test_early_stopping_keeps_the_best_epoch(rng):
    class Keep(CallbackAny2Vec):
        def on_epoch_end(self, model):
            seen.append(model.input_vectors.copy())

    seen, noise = [], rng.permutation(LABELS)
    options = {"validation": HELD_OUT, "patience": 2, "callbacks": [Keep()]}
    model = TextClassifier(TEXTS, noise, epochs=50, **options)
    best = int(np.argmax(model.validation_history))
    assert len(model.loss_history) == best + 3 < 50
    assert_array_equal(model.input_vectors, seen[best])
    assert model.evaluate(*HELD_OUT).precision == model.validation_history[best]


def test_a_callback_stops_training():
    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise StopTraining

    model = TextClassifier(TEXTS, LABELS, callbacks=[Stop()])
    assert len(model.loss_history) == 1
    model.resume(TEXTS, LABELS)
    assert len(model.loss_history) == 5


def test_pretrained_vectors_bring_their_words():
    vectors = KeyedVectors(4)
    keys = [f"{label}{n}" for label in "abcd" for n in [*range(30), "-unseen"]]
    vectors.add_vectors(keys, np.eye(4).repeat(31, axis=0)[:, ::-1])
    model = TextClassifier(TEXTS, LABELS, vector_size=4, pretrained_vectors=vectors)
    assert model.predict([f"{label}-unseen" for label in "abcd"]).labels.ravel().tolist() == [
        *"abcd"
    ]
    with pytest.raises(ValueError, match="vector_size=4"):
        TextClassifier(TEXTS, LABELS, pretrained_vectors=vectors)


def test_narrow_rows_lose_nothing():
    wide = through_facebooks_format(narrow := TextClassifier(TEXTS, LABELS, workers=1, epochs=1))
    narrow.loss_history.clear()  # which seeds the next run
    assert (narrow.input_vectors.shape[1], wide.input_vectors.shape[1]) == (4, 100)
    for model in narrow, wide:
        model.train(TEXTS, LABELS, epochs=2)
    assert not wide.input_vectors[:, 4:].any()
    assert_allclose(wide.predict_proba(TEXTS), narrow.predict_proba(TEXTS), atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "message"),
    [
        ((TEXTS,), {}, ValueError, "no document has a label"),
        ((TEXTS, LABELS[1:]), {}, ValueError, "1,200 texts but 1,199 labels"),
        (([], []), {}, ValueError, "no documents"),
        (("text", ["a"]), {}, TypeError, "must be strings"),
        ((["a"], [0.5]), {}, ValueError, "whole number, not 0.5"),
        ((["a"], [None]), {}, ValueError, "label is missing"),
        ((["a", "b"], np.eye(2)), {}, TypeError, "names them"),
        ((TEXTS, LABELS), {"alpha": 1e4}, FloatingPointError, "learning rate 10000"),
        ((TEXTS, LABELS), {"min_count": 9999}, ValueError, "min_count"),
        ((TEXTS, LABELS), {"min_label_count": 9999}, ValueError, "min_label_count"),
        ((TEXTS, LABELS), {"patience": 1}, TypeError, "needs validation"),
        ((), {"min_n": 3}, ValueError, "min_n"),
        ((), {"max_n": 65}, ValueError, "max_n"),
        ((), {"word_ngrams": 2, "bucket": 0}, ValueError, "bucket"),
        ((), {"loss": "hinge"}, ValueError, "loss"),
    ],
)
def test_bad_input(arguments, options, error, message):
    with pytest.raises(error, match=message):
        TextClassifier(*arguments, **options)


def test_files_that_would_be_misread(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("id,label\n1,spam\n2,ham\n")
    with pytest.raises(ValueError, match="the texts are the labels"):
        TextClassifier(corpus_file=tmp_path / "a.csv", label_field="label")
    (tmp_path / "a.txt").write_bytes("__label__a\xa0b c\n".encode() + b"__label__d caf\xe9\n")
    TextClassifier(corpus_file=tmp_path / "a.txt")
    assert "runs on" in caplog.text
    assert "not UTF-8" in caplog.text


def test_what_a_model_refuses(model):
    for call, message in [
        (lambda: TextClassifier().predict("a"), "not been trained"),
        (lambda: model.predict("a", k=0), "k must"),
        (lambda: model.train(["a"], ["new"]), "no label 'new'"),
        (lambda: model.quantize(100).train(TEXTS, LABELS), "quantised"),
        (lambda: model.quantize(100).quantize(), "already"),
        (lambda: load_facebook_model(FACEBOOKS / "hs.ftz"), "fastsem.load"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("loss", LOSSES)
def test_one_label(loss):
    assert TextClassifier(["a", "b"], ["x", "x"], loss=loss).predict("c").labels.tolist() == ["x"]


@pytest.mark.parametrize(
    "options",
    [{}, {"cutoff": 500, "retrain": (TEXTS, LABELS)}, {"part_size": 3, "outputs": True}],
    ids="-".join,
)
def test_quantizing(model, options):
    before, small = model.predict_proba(HELD_OUT[0]), model.quantize(**options)
    assert small.evaluate(*HELD_OUT).precision > 0.98
    assert_array_equal(model.predict_proba(HELD_OUT[0]), before)
    loaded = through_facebooks_format(small)
    assert loaded.input_vectors.shape == (options.get("cutoff", len(model.input_vectors)), 100)
    assert_allclose(loaded.predict_proba(TEXTS), small.predict_proba(TEXTS), atol=1e-5)
    assert_allclose(loaded.wv["a1"], small.wv["a1"], atol=1e-6)


@pytest.mark.parametrize("name", ["softmax.bin", "ns.bin", "hs.ftz", "ova.ftz"])
def test_facebooks_models(name):
    answers = json.loads((FACEBOOKS / "answers.json").read_text())
    own = fastsem.load(FACEBOOKS / name)
    for model in own, fastsem.load(FACEBOOKS / name, "r"), through_facebooks_format(own):
        labels, chances = model.predict(answers["texts"], k=3)
        assert_allclose(chances[chances > 0], answers[name]["probabilities"], atol=1e-4)
        best = [row.split()[0].removeprefix("__label__") for row in answers[name]["labels"]]
        assert labels[:, 0].tolist() == best


def test_quantized_word_vectors(sentences, monkeypatch, tmp_path):
    wv = FastText(sentences, vector_size=32, bucket=5000, sg=1, workers=1).wv
    monkeypatch.setattr(quantized, "_BLOCK", 32 * 100)
    small, words = wv.quantize(cutoff=700), [*wv.index_to_key, "a399"]
    cosines = [KeyedVectors.cosine_similarities(small[word], wv[[word]])[0] for word in words]
    assert np.mean(cosines) > 0.99
    assert min(cosines) > 0.8
    dense = KeyedVectors(32)
    dense.add_vectors(small.index_to_key, small.vectors[:])
    (questions := tmp_path / "q.txt").write_text(": s\na1 a2 b1 b2\nc1 d1 c2 d2\n")
    for ask in (
        lambda v: v.most_similar(wv["a1"], topn=150),
        lambda v: v.most_similar(wv["a1"], metric="euclidean", restrict_vocab=250),
        lambda v: v.most_similar_cosmul([wv["a1"], wv["b1"]]),
    ):
        assert dict(ask(small)) == pytest.approx(dict(ask(dense)), abs=1e-5)
    assert small.evaluate_word_analogies(questions) == dense.evaluate_word_analogies(questions)
    small.save_facebook(tmp_path / "small.ftz")
    small.export(tmp_path / "small.vec")
    assert_array_equal(load_facebook_vectors(tmp_path / "small.ftz")[words], small[words])
    assert_allclose(fastsem.load(tmp_path / "small.vec").vectors, dense.vectors)
    with pytest.raises(TypeError, match="cannot change"):
        small["new"] = np.ones(32)
