import copy
import gzip
import io
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.models import fasttext as reference
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem.models import FastText, Word2Vec, fasttext

SMALL = {"vector_size": 12, "bucket": 5000, "min_n": 2, "epochs": 2, "workers": 1}
PROBES = ["a1", "b22", "a1b", "never", "", "é한😀", "x" * 40]
FACEBOOK_FILES = [
    "lee_fasttext.bin",
    "lee_fasttext_new.bin",
    "non_ascii_fasttext.bin",
    "toy-model.bin",
]


@pytest.fixture
def model(sentences):
    return FastText(sentences, **SMALL)


def exported(model):
    file = io.BytesIO()
    fasttext.save_facebook_model(model, file)
    return file.getvalue()


def test_known_hashes_and_ngrams():
    hashes = [fasttext.ft_hash_bytes(text.encode()) for text in ("a", "<he", "é", "日本")]
    assert hashes == [3826002220, 1133188580, 1023043777, 4164387409]
    grams = fasttext.compute_ngrams("computador", 3, 3)
    assert (grams[0], grams[-1], len(grams)) == ("<co", "or>", 10)


@given(st.text(max_size=9), st.integers(1, 4), st.integers(1, 7), st.integers(1, 2**31 - 1))
def test_ngrams_match_gensim_on_any_text(word, min_n, max_n, buckets):
    for name in "compute_ngrams", "compute_ngrams_bytes":
        assert getattr(fasttext, name)(word, min_n, max_n) == getattr(reference, name)(
            word, min_n, max_n
        )
    arguments = word, min_n, max_n, buckets
    assert fasttext.ft_ngram_hashes(*arguments) == reference.ft_ngram_hashes(*arguments)


@pytest.mark.parametrize("sg", [0, 1])
@pytest.mark.parametrize("loss", [{}, {"hs": 1, "negative": 0}])
def test_it_learns_as_well_as_gensim(sentences, sg, loss):
    def purity(kind):
        wv = kind(sentences, sg=sg, **SMALL | loss | {"epochs": 5}).wv
        return np.mean(
            [[k[0] == word[0] for k, _ in wv.most_similar(word)] for word in wv.index_to_key]
        )

    assert purity(FastText) > purity(gensim.models.FastText) - 0.02 > 0.8


def test_vectors_match_gensim_on_the_same_weights(model):
    theirs = model.to_gensim().wv
    theirs.adjust_vectors()
    assert_allclose(model.wv.vectors, theirs.vectors, atol=1e-6)
    assert_allclose(model.wv[PROBES], theirs[PROBES], atol=1e-6)
    assert_array_equal(model.wv[PROBES], [model.wv[word] for word in PROBES])
    assert_allclose(
        model.wv.get_sentence_vector(PROBES), theirs.get_sentence_vector(PROBES), atol=1e-6
    )
    assert dict(model.wv.most_similar("a1b")) == pytest.approx(
        dict(theirs.most_similar("a1b")), abs=1e-5
    )
    assert all(map(np.array_equal, model.wv.buckets_word, theirs.buckets_word))
    assert "never" in model.wv
    assert not model.wv.has_index_for("never")


def test_memory_follows_the_buckets_in_use(sentences):
    model, file = FastText(sentences[:1], min_count=1), io.BytesIO()
    model.save(file)
    assert len(model.wv.ngram_rows) < 200
    assert len(file.getvalue()) < 200_000


def test_the_dense_matrix_changes_no_result_and_becomes_the_storage(model, sentences):
    dense = copy.deepcopy(model)
    assert dense.wv.vectors_ngrams.shape == (5000, 12)
    for each in model, dense:
        each.build_vocab([["never", "seen"]] * 5, update=True)
        each.train(sentences + [["never", "seen"]] * 5, total_examples=3005, epochs=1)
    assert_array_equal(model.wv[PROBES], dense.wv[PROBES])
    dense.wv.vectors_ngrams[:] = 2
    assert (dense.wv["unheard"] == 2).all()


def test_unused_buckets_never_change():
    """Saved models leave them out."""
    wv = fasttext.FastTextKeyedVectors(100, 3, 6, 1000)
    assert wv.vectors_ngrams[7, :3].tolist() == pytest.approx(
        [0.007377516012638807, 0.0022262500133365393, -0.008826264180243015], abs=1e-9
    )
    assert wv.vectors_ngrams.std() == pytest.approx(0.01 / 3**0.5, rel=0.01)
    assert abs(np.corrcoef(wv.vectors_ngrams.T) - np.eye(100)).max() < 0.18


def test_without_ngrams_it_is_word2vec(sentences):
    model = FastText(sentences, sg=1, **SMALL | {"max_n": 0})
    plain = Word2Vec(sentences, sg=1, vector_size=12, epochs=2, workers=1)
    assert_array_equal(model.wv.vectors, plain.wv.vectors)
    assert "never" not in model.wv
    with pytest.raises(KeyError, match="no n-grams"):
        model.wv["never"]
    with pytest.raises(NotImplementedError):
        FastText(word_ngrams=2)


def test_locks_and_loss(model, sentences):
    model.wv.vectors_ngrams_lockf = np.arange(5000) % 2.0
    model.wv.vectors_vocab_lockf = np.zeros(1)
    twin = copy.deepcopy(model).wv
    model.train(sentences, total_examples=3000, epochs=1, compute_loss=True)
    assert_array_equal(model.wv.vectors_vocab, twin.vectors_vocab)
    moved = np.flatnonzero((model.wv.vectors_ngrams != twin.vectors_ngrams).any(axis=1))
    assert moved.tolist() == [
        bucket for bucket in np.unique(np.concatenate(twin.buckets_word)) if bucket % 2
    ]
    assert model.get_latest_training_loss() > 0


def test_a_subclass_may_choose_the_parts_of_words(sentences):
    class ByInitial(fasttext.FastTextKeyedVectors):
        def recalc_char_ngram_buckets(self):
            self.buckets_word = [np.array([ord(word[0])], np.uint32) for word in self.index_to_key]

    model = FastText(**SMALL)
    model.wv = ByInitial(12, 3, 6, 200)
    model.build_vocab(sentences)
    model.train(sentences, total_examples=3000, epochs=1)
    assert np.flatnonzero(abs(model.wv.vectors_ngrams).max(axis=1) > 0.1).tolist() == [*b"abcdefgh"]


def test_changed_vectors_outlast_composing(model, sentences, tmp_path):
    model.wv["a1"], model.wv["new"] = np.ones(12), np.arange(12)
    del model.wv["b1"]
    before = model.wv.vectors.copy()
    model.wv.adjust_vectors()
    assert_allclose(model.wv.vectors, before, atol=1e-5)
    (tmp_path / "seed").write_text("a2" + " 3" * 12)
    model.wv.intersect_word2vec_format(tmp_path / "seed")
    model.train(sentences, total_examples=3000, epochs=1, start_alpha=0, end_alpha=0)
    assert_allclose(model.wv[["a1", "a2", "new"]], [[1] * 12, [3] * 12, range(12)], atol=1e-5)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saved_models_go_on_exactly(model, sentences, tmp_path, mmap):
    model.save(tmp_path / "model")
    twin = FastText.load(tmp_path / "model", mmap)
    assert_array_equal(twin.wv[PROBES], model.wv[PROBES])
    for each in model, twin:
        each.train(sentences, total_examples=3000, epochs=1)
    assert_array_equal(twin.wv[PROBES], model.wv[PROBES])


@pytest.mark.parametrize("sep_limit", [10, 10**9])
def test_gensims_saved_models_load_and_train_on(sentences, tmp_path, sep_limit):
    theirs = gensim.models.FastText(sentences, **SMALL)
    theirs.save(str(tmp_path / "model"), sep_limit=sep_limit * 10)
    ours = fastsem.load(tmp_path / "model")
    assert_allclose(ours.wv[PROBES], theirs.wv[PROBES], atol=1e-6)
    assert ours.train(sentences, total_examples=3000, epochs=1)[1] == 60_000
    assert ours.to_gensim().train(sentences, total_examples=3000, epochs=1)[1] == 60_000


@pytest.mark.parametrize("name", FACEBOOK_FILES)
@pytest.mark.parametrize("mmap", [None, "r"])
def test_facebooks_files_load_as_in_gensim(name, mmap):
    theirs, ours = reference.load_facebook_model(datapath(name)), fastsem.load(datapath(name), mmap)
    words = [word for word in theirs.wv.index_to_key if word != "</s>"] + PROBES
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert_allclose(ours.wv[words], theirs.wv[words], atol=1e-6)
    assert "vectors" not in vars(ours.wv)
    assert not ours.wv.vectors_ngrams.flags.owndata
    assert_array_equal(ours.syn1neg, theirs.syn1neg)
    for setting in "sg", "window", "negative", "epochs", "min_count", "sample":
        assert getattr(ours, setting) == getattr(theirs, setting)
    before = Path(datapath(name)).read_bytes()
    ours.train([words] * 9, total_examples=9, epochs=1)
    assert not np.array_equal(ours.wv[words], theirs.wv[words])
    assert Path(datapath(name)).read_bytes() == before


@pytest.mark.parametrize("name", ["lee_fasttext", "pang_lee_polarity_fasttext"])
def test_vectors_equal_facebooks_own_even_when_supervised(name):
    expected = fastsem.models.KeyedVectors.load_word2vec_format(
        datapath(f"{name}.vec"), unicode_errors="backslashreplace"
    )
    found = fasttext.load_facebook_vectors(datapath(f"{name}.bin"))
    assert_allclose(found[expected.index_to_key], expected.vectors, rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("loss", [{}, {"hs": 1, "negative": 0}, {"softmax": True}])
def test_export_and_import(sentences, tmp_path, loss):
    model, path = FastText(sentences[:400], **SMALL | loss), tmp_path / "model.bin.gz"
    (tmp_path / "plain").write_bytes(exported(model))
    fasttext.save_facebook_model(model, path)
    twin = fasttext.load_facebook_model(path)
    assert_array_equal(twin.wv[PROBES], model.wv[PROBES])
    assert exported(twin) == gzip.decompress(path.read_bytes())
    assert_allclose(
        reference.load_facebook_vectors(str(tmp_path / "plain"))[PROBES],
        model.wv[PROBES],
        atol=1e-6,
    )
    if loss:
        assert_array_equal(twin.score(sentences[:5]), model.score(sentences[:5]))


def test_wrong_and_damaged_files(model):
    data = exported(model)
    flag = data.index(np.int64([5320, 12]).tobytes()) - 1
    for wrong, error, message in (
        (b"1 2\nword 0.5 0.5\n", ValueError, r"as in a \.vec"),
        (data[:100], EOFError, "word 1 of its dictionary"),
        (data[:-1], EOFError, "output matrix"),
        (data[:flag] + b"\1" + data[flag + 1 :], ValueError, "damaged"),
    ):
        with pytest.raises(error, match=message):
            fasttext.load_facebook_vectors(io.BytesIO(wrong))


@pytest.fixture(scope="module")
def small_file():
    return exported(FastText([list("abc") * 9], vector_size=2, bucket=3))


@given(st.integers(0, 150), st.integers(0, 255))
def test_damage_gives_vectors_or_a_clear_error(small_file, at, byte):
    data = small_file[:at] + bytes([byte]) + small_file[at + 1 :]
    with suppress(ValueError, EOFError, NotImplementedError):
        assert fasttext.load_facebook_vectors(io.BytesIO(data)).vectors.shape == (3, 2)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs Facebook's program")
@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_facebooks_program_agrees_both_ways(model, corpus_path, sentences, loss):
    def printed(path, words):
        command = ["fasttext", "print-word-vectors", path]
        done = subprocess.run(
            command, input=" ".join(words).encode(), capture_output=True, check=True
        )
        return [list(map(float, line.split()[1:])) for line in done.stdout.splitlines()]

    words, path = [word for word in PROBES if word], corpus_path.with_name("model.bin")
    fasttext.save_facebook_model(model, path)
    assert_allclose(printed(path, words), model.wv[words], rtol=1e-3, atol=1e-6)

    options = f"skipgram -dim 12 -bucket 999 -minn 1 -thread 1 -verbose 0 -loss {loss}".split()
    subprocess.run(
        ["fasttext", *options, "-input", corpus_path, "-output", path.with_suffix("")], check=True
    )
    theirs = fastsem.load(path)
    assert_allclose(
        printed(path, [*words, "</s>"]), theirs.wv[[*words, "</s>"]], rtol=1e-3, atol=1e-6
    )
    theirs.train(sentences, total_examples=3000, epochs=1, start_alpha=0, end_alpha=0)
    assert theirs.loss_history[0] < (4.5 if loss == "hs" else 2.5)  # its output weights fit


@pytest.mark.parametrize("name", ["lee_fasttext.bin", "lee_fasttext_new.bin"])
def test_the_end_of_a_sentence_had_ngrams_before_version_12(name):
    expected = reference.load_facebook_vectors(datapath(name))["</s>"]
    model = fasttext.load_facebook_model(datapath(name))
    for found in model, fasttext.load_facebook_model(io.BytesIO(exported(model))):
        assert_allclose(found.wv["</s>"], expected, atol=1e-6)


def test_a_supervised_model_is_not_saved_without_its_classifier():
    model = fasttext.load_facebook_model(datapath("pang_lee_polarity_fasttext.bin"))
    with pytest.raises(ValueError, match="lack its classifier"):
        exported(model)
    model.train([model.wv.index_to_key[:9]], total_examples=1, epochs=1)
    assert exported(model)


def test_numbers_that_are_not_finite(small_file, tmp_path):
    nan, first = np.float32("nan").tobytes(), small_file.index(np.int64([6, 2]).tobytes()) + 16
    for row, message in (1, "row 2 of its input matrix.*holds nan"), (4, "row 5 of its input"):
        at = first + 8 * row
        (path := tmp_path / f"{row}.bin").write_bytes(small_file[:at] + nan + small_file[at + 4 :])
        with pytest.raises(ValueError, match=message):
            fastsem.load(path)
        mapped = fastsem.load(path, mmap="r")
        with pytest.raises(ValueError, match="not finite"):
            mapped.wv[[*"abc", "unknown word"]]


def test_overwriting_facebooks_file_leaves_a_loaded_model_alone(small_file, tmp_path, monkeypatch):
    monkeypatch.setattr("fastsem.formats.whole._PIECE", 7)
    (path := tmp_path / "model.bin").write_bytes(small_file)
    vectors = fasttext.load_facebook_vectors(path)
    path.write_bytes(bytes(len(small_file)))
    assert_array_equal(vectors.vectors, fastsem.load(io.BytesIO(small_file)).wv.vectors)
