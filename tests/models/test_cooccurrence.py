import io
import struct
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem._util import sparse
from fastsem._util.spool import is_mapped
from fastsem.counting import windows
from fastsem.models import Cooccurrence

CAT = [["the", "cat", "sat", "on", "the", "mat"]]


def cells(counts, matrix=None):
    found = (counts.matrix if matrix is None else matrix).tocoo()
    keys = counts.index_to_key
    return {(keys[i], keys[j]): x for i, j, x in zip(found.row, found.col, found.data, strict=True)}


def naive(sentences, window, weighting, side, min_count):
    frequency, pairs = Counter(word for words in sentences for word in words), Counter()
    for sentence in sentences:
        words = [word for word in sentence if frequency[word] >= min_count]
        for i, word in enumerate(words):
            for j, context in enumerate(words):
                d = abs(i - j)
                if 0 < d <= window and side in ("both", "left" if j < i else "right"):
                    weights = {
                        "harmonic": Fraction(1, d),
                        "linear": Fraction(window + 1 - d, window),
                    }
                    pairs[word, context] += weights.get(weighting, 1)
    return {pair: float(value) for pair, value in pairs.items()}


def assert_same(one, other):
    assert one.index_to_key == other.index_to_key
    for name in "indptr", "indices", "data":
        assert_array_equal(getattr(one.matrix, name), getattr(other.matrix, name))


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=25), max_size=6),
    st.integers(1, 16),
    st.sampled_from(["flat", "harmonic", "linear"]),
    st.sampled_from(["both", "left", "right"]),
    st.integers(1, 3),
    st.sampled_from([1, 3, 1000]),
)
def test_counts_equal_a_naive_count_wherever_segments_end(
    text, window, weighting, side, least, step
):
    text = [*text, [0, 0, 0]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "_LEAST_WORK", step)
        counts = Cooccurrence(text, None, window, weighting, least, side=side, memory_limit=0)
    assert cells(counts) == naive(text, window, weighting, side, least)
    assert counts.matrix.copy().has_sorted_indices


def test_one_long_line_and_wide_harmonic_windows(rng):
    line = rng.integers(0, 5000, 40_000)
    counts = Cooccurrence(
        [line], window=30, weighting="harmonic", side="right", vocabulary=range(5000)
    )
    expected = sum(
        scipy.sparse.csr_matrix(
            (np.full(len(line) - d, 1 / d), (line[:-d], line[d:])), (5000, 5000)
        )
        for d in range(1, 31)
    )
    assert counts.matrix.nnz == expected.nnz
    assert_allclose(counts.matrix.data, expected.data, rtol=2e-6)


def test_the_cat_sat_on_the_mat():
    pairs = [("the", "cat"), ("cat", "sat"), ("sat", "on"), ("on", "the"), ("the", "mat")]
    assert cells(Cooccurrence(CAT, window=1, min_count=1, side="right")) == dict.fromkeys(pairs, 1)
    both = dict.fromkeys(pairs + [pair[::-1] for pair in pairs], 1)
    assert cells(Cooccurrence(CAT, window=1, min_count=1)) == both


def test_a_cell_stays_exact_past_2_to_the_24():
    counts = Cooccurrence([["a"] * 1001] * 1701, window=10, side="left")
    assert counts.matrix[0, 0] == 1701 * 9955 > 2**24


def test_indices_widen_when_there_are_too_many_entries(sentences, monkeypatch):
    expected = Cooccurrence(sentences * 2)
    monkeypatch.setattr(sparse, "_MOST_NARROW_ENTRIES", 1000)
    counts = Cooccurrence(sentences)
    counts.add_corpus(sentences)
    assert counts.matrix.indices.dtype == counts.matrix.indptr.dtype == np.int64
    assert_same(counts, expected)
    assert (counts.ppmi() != expected.ppmi()).nnz == 0


@pytest.mark.parametrize("sample", [0, 1e-3])
def test_neither_threads_nor_the_budget_change_a_count(sentences, sample):
    options = {"window": 7, "weighting": "harmonic", "sample": sample}
    expected = Cooccurrence(sentences * 12, workers=1, **options)
    spilled = Cooccurrence(iter(sentences * 12), workers=3, memory_limit=1000, **options)
    assert is_mapped(spilled.matrix.data)
    assert not is_mapped(expected.matrix.data)
    assert_same(spilled, expected)
    assert (expected.matrix != expected.matrix.T).nnz == 0
    assert (expected.matrix.sum() < 0.7 * 720_000 * 4.4) == bool(sample)


def test_more_text_later(sentences):
    counts = Cooccurrence(sentences[::2], window=6, weighting="harmonic", min_count=1)
    first = list(counts.index_to_key)
    counts.add_corpus(sentences[1::2])
    counts.add_corpus(sentences[:99])
    counts.add_corpus([])
    whole = Cooccurrence(sentences + sentences[:99], window=6, weighting="harmonic", min_count=1)
    assert cells(counts) == cells(whole)
    assert counts.index_to_key[:160] == first
    assert counts.word_counts.sum() == 60_000 + 99 * 20


def test_pmi_and_its_kin(sentences):
    counts = Cooccurrence([*sentences, ["a0", "b0"]], window=2)
    x = counts.matrix.toarray()
    seen, joint = x > 0, np.where(x > 0, x, 1) / x.sum()
    words = x.sum(axis=1, keepdims=True) / x.sum()
    smooth = words.T**0.75 / (words**0.75).sum()
    pmi = np.log2(joint / words / words.T) * seen
    assert pmi.min() < 0
    for found, expected in (
        (counts.pmi(), pmi),
        (counts.pmi().T, pmi),
        (counts.ppmi(), np.maximum(pmi, 0)),
        (counts.ppmi(5, 0.75), np.maximum(np.log2(joint / words / smooth / 5), 0) * seen),
        (counts.npmi(), pmi / -np.log2(joint)),
        (counts.log_counts(), np.log2(1 + x)),
        (counts.clipped_counts(10), np.minimum(x, 10)),
    ):
        assert_allclose(found.toarray(), expected, atol=1e-12)
        assert found.data.all()


def test_associations_and_neighbours(sentences):
    counts = Cooccurrence(sentences)
    ppmi, row = counts.ppmi().toarray(), counts.key_to_index["c5"]
    found = counts.associations("c5", 3)
    assert [score for _, score in found] == pytest.approx(sorted(ppmi[row])[:-4:-1])
    assert all(
        cells(counts)["c5", word] >= 50 for word, _ in counts.associations("c5", min_count=50)
    )
    cosines = ppmi @ ppmi[row] / np.linalg.norm(ppmi, axis=1) / np.linalg.norm(ppmi[row])
    best = {counts.index_to_key[i]: cosines[i] for i in np.argsort(-cosines)[1:6]}
    assert dict(counts.most_similar("c5", 5)) == pytest.approx(best)


def test_the_textbook_cosine():
    text = [["x", c] for c in "abde"] + [["y", c] for c in "acdf"]
    counts = Cooccurrence(text, min_count=1)
    assert counts.most_similar("x", 1, measure="count") == [("y", pytest.approx(0.5))]


def test_errors_name_their_cause():
    lonely = Cooccurrence([["a"]] * 5)
    with pytest.raises(ValueError, match="matrix is empty"):
        lonely.ppmi()
    lonely.matrix = scipy.sparse.csr_matrix([[-1]])
    with pytest.raises(ValueError, match="not negative"):
        lonely.pmi()
    for options, message in (
        ({}, "min_count=5"),
        ({"weighting": "cubic"}, "'flat', 'harmonic', 'linear'"),
        ({"window": 10**9}, "at most"),
    ):
        with pytest.raises(ValueError, match=message):
            Cooccurrence(CAT, **options)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saved_counts_take_more_text(sentences, tmp_path, mmap):
    Cooccurrence(sentences, weighting="linear", memory_limit=0).save(tmp_path / "counts")
    counts = fastsem.load(tmp_path / "counts", mmap)
    assert is_mapped(counts.matrix.data) == bool(mmap)
    counts.add_corpus(sentences)
    assert_same(counts, Cooccurrence(sentences * 2, weighting="linear"))


def stanford(vocab, *records):
    data = b"".join(struct.pack("<iid", *record) for record in records)
    return io.BytesIO(vocab.encode()), io.BytesIO(data)


def test_stanford_files(sentences, rng):
    loaded = Cooccurrence.load_stanford_format(
        *stanford("\ufeffé 7\r\nb 5\r\n\r\n", (2, 1, 0.25), (1, 2, 1.5), (2, 1, 1))
    )
    assert cells(loaded) == {("b", "é"): 1.25, ("é", "b"): 1.5}
    files = io.BytesIO(), io.BytesIO()
    loaded.save_stanford_format(*files)
    expected = stanford("é 7\nb 5\n", (1, 2, 1.5), (2, 1, 1.25))
    assert [file.getvalue() for file in files] == [file.getvalue() for file in expected]

    counts = Cooccurrence([rng.integers(0, 900, 60_000).astype(str)], weighting="harmonic")
    vocab, records = io.BytesIO(), io.BytesIO()
    counts.save_stanford_format(vocab, records)
    shuffled = rng.permutation(np.frombuffer(records.getvalue(), "V16")).tobytes()
    files = io.BytesIO(vocab.getvalue()), io.BytesIO(shuffled)
    assert_same(Cooccurrence.load_stanford_format(*files, memory_limit=0), counts)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (stanford("a 1\n", (1, 1, 1), (2, 1, 1)), "record 2: its word"),
        (stanford("a 1\n", (1, 0, 1)), "record 1: its context"),
        (stanford("a 1\n", (1, 1, -1)), "negative"),
        (stanford("a 1\nb\n"), "line 2"),
        (stanford("a 1\na 2\n"), "only once"),
        ((io.BytesIO(b"a 1"), io.BytesIO(b"abc")), "inside record 1"),
    ],
)
def test_malformed_stanford_files(files, message):
    with pytest.raises((ValueError, EOFError), match=message):
        Cooccurrence.load_stanford_format(*files)


@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3), st.floats()), max_size=3))
def test_any_records_give_their_sum_or_a_clear_error(records):
    with suppress(ValueError):
        counts = Cooccurrence.load_stanford_format(*stanford("a 1\nb 1\n", *records))
        assert counts.matrix.sum() == pytest.approx(sum(value for _, _, value in records))
