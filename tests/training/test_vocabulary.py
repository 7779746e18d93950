import itertools
from collections import Counter

import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastsem.corpora import EncodedCorpus, RawText
from fastsem.models import Word2Vec
from fastsem.models.word2vec import LineSentence
from fastsem.training import vocabulary
from fastsem.training.huffman import build_tree, extend_tree
from fastsem.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP


def rule(word, count, min_count):
    return {"a": RULE_DISCARD, "b": RULE_KEEP}.get(word[0], RULE_DEFAULT)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_count": 100, "seed": 7, "vector_size": 7},
        {"sorted_vocab": 0, "sample": 0},
        {"sample": 50, "ns_exponent": -0.5},
        {"max_final_vocab": 100},
        {"hs": 1, "negative": 0},
    ],
)
@pytest.mark.parametrize("trim_rule", [None, rule])
def test_vocabulary_and_first_weights_match_gensim(sentences, options, trim_rule):
    ours, theirs = Word2Vec(**options), gensim.models.Word2Vec(**options)
    for model in ours, theirs:
        model.build_vocab(sentences, trim_rule=trim_rule, keep_raw_vocab=True)
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.wv.key_to_index == theirs.wv.key_to_index
    assert_array_equal(ours.wv.vectors, theirs.wv.vectors)
    assert_array_equal(ours.wv.expandos["count"], theirs.wv.expandos["count"])
    assert_allclose(ours.wv.expandos["sample_int"], theirs.wv.expandos["sample_int"], atol=1)
    for name in "raw_vocab", "corpus_count", "corpus_total_words", "effective_min_count":
        assert getattr(ours, name) == getattr(theirs, name)
    assert ours.estimate_memory() == theirs.estimate_memory()
    assert (hasattr(ours, "syn1"), hasattr(ours, "syn1neg")) == (ours.hs, not ours.hs)
    if not ours.hs:
        assert_allclose(ours.cum_table, theirs.cum_table, atol=1)
    else:  # ties may fall either way, but the codes are equally short
        lengths = [list(map(len, model.wv.expandos["code"])) for model in (ours, theirs)]
        assert ours.wv.expandos["count"] @ np.subtract(*lengths) == 0


@pytest.mark.parametrize("form", ["list", "integers", "file", "raw", "encoded"])
@pytest.mark.parametrize("keeps", [False, True])
def test_a_bounded_vocabulary_has_the_commonest_tokens_with_exact_counts(
    form, keeps, tmp_path, monkeypatch
):
    monkeypatch.setattr(vocabulary, "_LEAST_CANDIDATES", 2000)
    numbers = np.random.default_rng(0).zipf(1.2, (30_000, 10)) % 10**9
    numbers[0, 0], numbers[-3000:, 0] = 10**9, 10**9 + 1  # one is rare, and one turns up late
    spell = int if form == "integers" else "w{}".format
    lines = [list(map(spell, line)) for line in numbers.tolist()]
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(" ".join(map(str, words)) for words in lines), encoding="utf-8")
    corpus = {
        "list": lambda: lines,
        "integers": lambda: numbers,
        "file": lambda: LineSentence(path),
        "raw": lambda: RawText(corpus_file=path),
        "encoded": lambda: EncodedCorpus(lines),
    }[form]()

    def keep_one(word, count, min_count):
        return RULE_KEEP if word == spell(10**9) else RULE_DEFAULT

    model, exact = Word2Vec(max_vocab_size=200), Counter(itertools.chain(*lines))
    assert model.scan_vocab(corpus, trim_rule=keep_one if keeps else None) == (300_000, 30_000)
    least = exact.most_common(200)[-1][1]
    expected = {word: count for word, count in exact.items() if count >= least}
    assert model.raw_vocab == expected | ({spell(10**9): 1} if keeps else {})


def test_the_counts_of_rare_tokens_are_there_for_whoever_asks(tmp_path):
    model = Word2Vec(min_count=2)
    model.scan_vocab([["a", "é" * 9, "a", 2**40, "🙂"]])
    model.save(tmp_path / "scanned.model")
    counts = {"a": 2, "é" * 9: 1, 2**40: 1, "🙂": 1}
    assert Word2Vec.load(tmp_path / "scanned.model").raw_vocab == model.raw_vocab == counts
    model.raw_vocab["b"] = 3
    assert model.prepare_vocab()["drop_unique"] == 3
    assert (model.wv.index_to_key, model.raw_vocab) == (["b", "a"], {})


def test_from_frequencies_and_dry_run():
    model = Word2Vec(min_count=2, null_word=1)
    model.build_vocab([["x", "x"]], dry_run=True)
    assert not len(model.wv)
    model.build_vocab_from_freq({"a": 2, "b": 5, "c": 1}, corpus_count=3)
    assert (model.wv.index_to_key, model.corpus_count) == (["b", "a", "\0"], 3)


def test_an_update_keeps_weights_and_subsamples_by_cumulative_counts(sentences):
    model = Word2Vec(sentences, vector_size=8, epochs=1)
    before = model.wv.vectors.copy(), model.syn1neg.copy(), model.wv.expandos["sample_int"].copy()
    count = model.wv.get_vecattr("a1", "count")
    model.build_vocab([["new"] * 5 + ["a0"] * 5 + ["a1", "rare"]], update=True)
    assert model.wv.index_to_key[320:] == ["new"]
    assert model.wv.get_vecattr("a1", "count") == count + 1
    assert_array_equal(model.wv.vectors[:-1], before[0])
    assert_array_equal(model.syn1neg[:-1], before[1])
    assert_allclose(model.wv.expandos["sample_int"][:-1], before[2], rtol=0.01)
    assert model.wv.get_vecattr("new", "sample_int") == 2**32 - 1


def test_an_update_leaves_hierarchical_softmax_what_it_has_learned(sentences):
    model = Word2Vec(sentences, vector_size=16, hs=1, negative=0, sg=1, workers=1)
    before = model.score(sentences[:200]).sum()
    news = [["new", "newer", "newest", "a0"] * 5] * 20
    model.build_vocab(news, update=True)
    assert model.score(sentences[:200]).sum() == pytest.approx(before, rel=0.01)
    unlearned = model.score(news[:1])[0]
    model.train(news, total_examples=20, epochs=5)
    assert model.score(news[:1])[0] > unlearned / 2


@pytest.mark.parametrize("start", [1, 2, 30])
def test_a_tree_stays_a_complete_shallow_code_through_many_updates(rng, start):
    counts = rng.integers(1, 100, start)
    tree = build_tree(counts)
    for _ in range(150):
        counts = np.append(counts, rng.integers(1, 100, rng.integers(0, 4)))
        tree = extend_tree(tree, counts)
    odds = 1 / (1 + np.exp(rng.standard_normal(len(counts))))
    chances = np.where(tree.steps & 1, odds[tree.steps >> 1], 1 - odds[tree.steps >> 1])
    assert np.multiply.reduceat(chances, tree.starts[:-1]).sum() == pytest.approx(1)
    assert set(tree.steps) == set(range(2 * len(counts) - 2))
    assert np.diff(tree.starts).max() < 20


def test_new_words_are_not_locked_by_an_old_lock(sentences):
    model = Word2Vec(sentences, vector_size=8, epochs=1)
    model.wv.vectors_lockf = np.zeros(len(model.wv))
    model.build_vocab([["new"] * 5], update=True)
    assert model.wv.vectors_lockf.tolist() == [0] * 320 + [1]


def test_reset_from(sentences):
    first, second = Word2Vec(sentences, epochs=1), Word2Vec(vector_size=8, hs=1, negative=0)
    second.reset_from(first)
    assert second.wv.index_to_key == first.wv.index_to_key
    assert second.train(sentences, total_examples=second.corpus_count, epochs=1)[1] == 60_000


def test_updating_needs_a_vocabulary(sentences):
    with pytest.raises(RuntimeError, match="build_vocab first"):
        Word2Vec().build_vocab(sentences, update=True)
