import logging

import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem.models import KeyedVectors
from fastsem.similarities import HnswIndexer
from fastsem.vectors.search import RowStore

KEYS = [f"w{n}" for n in range(500)]
ARRAY = np.linspace(-3, 3, 24, dtype=np.float32)


def filled(kind=KeyedVectors, keys=KEYS, dtype=np.float32):
    rng = np.random.default_rng(0)
    vectors = kind(24, dtype=dtype)
    vectors.add_vectors(
        keys, rng.standard_normal((len(keys), 24)) * rng.uniform(1, 3, (len(keys), 1))
    )
    for key, count in zip(keys, rng.permutation(len(keys)).tolist(), strict=True):
        vectors.set_vecattr(key, "count", count)
    return vectors


@pytest.fixture
def vectors():
    return filled()


@pytest.fixture(scope="module")
def theirs():
    return filled(gensim.models.KeyedVectors)


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, (list, tuple)):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, str):
        assert ours == theirs
    else:
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6)


def test_every_public_name_of_gensim_is_here(vectors, theirs):
    missing = {name for name in set(dir(theirs)) - set(dir(vectors)) if not name.startswith("_")}
    assert missing == {"similarity_unseen_docs"}


@pytest.mark.parametrize(
    "call",
    [
        lambda v: (v["w3"], v[3], v[["w1", 2]], v.get_vector("w3", norm=True), len(v)),
        lambda v: ("w3" in v, "x" in v, 3 in v, -1 in v, v.get_index("x", 7), v.get_index("w9")),
        lambda v: v.most_similar("w1"),
        lambda v: v.most_similar(7, topn=600),
        lambda v: v.most_similar(["w1", "w2"], "w3", topn=4),
        lambda v: v.most_similar([("w1", 0.3), ARRAY], [("w2", -2)]),
        lambda v: v.most_similar(negative=["w1"], restrict_vocab=50),
        lambda v: v.most_similar("w120", clip_start=100, clip_end=150),
        lambda v: (v.most_similar("w1", topn=None), v.most_similar("w1", topn=0)),
        lambda v: (v.similar_by_word("w1"), v.similar_by_key("w1", 3), v.similar_by_vector(ARRAY)),
        lambda v: v.most_similar_cosmul(["w1", "w2"], ["w3"]),
        lambda v: v.most_similar_cosmul("w1", "w2", topn=None),
        lambda v: (v.similarity("w1", "w2"), v.distance("w1", "w2")),
        lambda v: (v.distances("w1"), v.distances(ARRAY, ["w3", "w2"])),
        lambda v: v.cosine_similarities(ARRAY, v.vectors[:9]),
        lambda v: v.n_similarity(["w1", "w2", "x"], ["w3"]),
        lambda v: (v.closer_than("w1", "w2"), v.rank("w1", "w2"), v.rank("w1", "w1")),
        lambda v: (v.doesnt_match(["x", *KEYS[:5]]), v.most_similar_to_given("w1", KEYS[2:9])),
        lambda v: (v.rank_by_centrality(KEYS[:6]), v.rank_by_centrality(KEYS[:6], use_norm=False)),
        lambda v: v.relative_cosine_similarity("w1", "w2", 5),
        lambda v: (v.get_mean_vector(["w1", "x", ARRAY]), v.get_mean_vector(["x"])),
        lambda v: v.get_mean_vector(
            ["w1", "w2"], [2, -1], pre_normalize=False, post_normalize=True
        ),
        lambda v: (v.get_normed_vectors(), v.get_vecattr("w4", "count")),
        lambda v: v.wmdistance(["w1", "w2", "w2", "x"], ["w3", "w1"]),
        lambda v: (v.wmdistance(["w1"], ["w2", "w3"], norm=False), v.wmdistance(["x"], ["w1"])),
        lambda v: v.vectors_for_all(["w3", "x", "w1", "w3"]).index_to_key,
        lambda v: v.vectors_for_all(["w3", "w1"], copy_vecattrs=True).expandos["count"],
    ],
)
def test_queries_match_gensim(vectors, theirs, call):
    assert_same(call(vectors), call(theirs))


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v["x"],
        lambda v: v.most_similar(),
        lambda v: v.most_similar(["w1", "x"]),
        lambda v: v.n_similarity([], ["w1"]),
        lambda v: v.doesnt_match(["x"]),
        lambda v: v.get_mean_vector([]),
        lambda v: v.get_mean_vector(["w1"], [1, 2]),
        lambda v: v.get_mean_vector(["x"], ignore_missing=False),
        lambda v: v["w1"].fill(0),
        lambda v: v.vocab,
        lambda v: v.index2word,
    ],
)
def test_errors_match_gensim(vectors, theirs, call):
    with pytest.raises((KeyError, ValueError, ZeroDivisionError, AttributeError)) as expected:
        call(theirs)
    with pytest.raises(expected.type):
        call(vectors)


@pytest.mark.parametrize(
    "change",
    [
        lambda v: v.add_vectors(["w1", "new"], [ARRAY, -ARRAY]),
        lambda v: v.add_vectors(("w1", "new"), [ARRAY, -ARRAY], replace=True),
        lambda v: v.__setitem__("w2", ARRAY),
        lambda v: v.__setitem__(["new", "w2"], [ARRAY, -ARRAY]),
        lambda v: v.sort_by_descending_frequency(),
        lambda v: v.unit_normalize_all(),
    ],
)
def test_changes_match_gensim(vectors, change):
    theirs = filled(gensim.models.KeyedVectors)
    change(vectors)
    change(theirs)
    assert (vectors.index_to_key, vectors.key_to_index) == (
        theirs.index_to_key,
        theirs.key_to_index,
    )
    assert_same(vectors.vectors, theirs.vectors)
    assert_same(vectors.expandos["count"][:500], theirs.expandos["count"][:500])


def test_queries_see_every_change(vectors):
    vectors.most_similar("w0")
    vectors.fill_norms()
    vectors["w1"] = 7 * vectors["w0"]
    vectors.add_vector("new", 9 * vectors["w0"])
    vectors.vectors[2] = 5 * vectors["w0"]
    assert dict(vectors.most_similar("w0", topn=3)) == pytest.approx({"w1": 1, "w2": 1, "new": 1})
    vectors.vectors[2] *= 3
    assert np.linalg.norm(vectors.get_vector("w2", norm=True)) == pytest.approx(1)


def test_a_row_of_zeros_scores_zero(vectors):
    vectors.vectors[5] = 0
    assert dict(vectors.most_similar("w0", topn=500))["w5"] == 0
    assert dict(vectors.most_similar_batch(KEYS, topn=500)[0])["w5"] == 0
    assert not vectors.most_similar("w5", topn=None).any()
    assert vectors.similarity("w5", "w0") == 0
    assert np.isfinite(vectors.get_normed_vectors()).all()


def test_rows_set_aside_are_filled_first():
    vectors = KeyedVectors(24, count=2)
    assert [vectors.add_vector(key, ARRAY * (key + 1)) for key in (1, 0, 2)] == [0, 1, 2]
    assert_array_equal(vectors[0], ARRAY)


def test_adding_one_by_one_rarely_copies_and_never_writes_into_a_neighbour(vectors):
    bases = set()
    for n in range(2000):
        vectors.add_vector(f"new{n}", ARRAY * n)
        bases.add(vectors.vectors.ctypes.data)
    assert len(bases) < 20
    twin = filled()
    twin.vectors = vectors.vectors[:500]
    twin.add_vector("other", ARRAY)
    assert not vectors["new0"].any()
    assert vectors.expandos["count"].shape == (2500,)


def test_a_failed_addition_changes_nothing(vectors):
    with pytest.raises(ValueError, match="size 24"):
        vectors.add_vectors(["new"], np.ones((1, 5)))
    assert vectors.index_to_key == KEYS


def test_attributes_widen_to_hold_their_values(vectors):
    vectors.set_vecattr("w0", "count", 0.5)
    vectors.set_vecattr("w1", "label", "a long label")
    vectors.add_vectors(["x", "x"], [ARRAY, -ARRAY], extras={"label": ["noun", "verb"]})
    assert vectors.get_vecattr("w0", "count") == 0.5
    assert [vectors.get_vecattr(key, "label") for key in ("w1", "x")] == ["a long label", "noun"]


def test_removing_keys(vectors, theirs):
    with pytest.raises(KeyError):
        vectors.remove_keys(["w1", "x"])
    vectors.remove_keys(["w1", "w7"])
    del vectors["w0"]
    assert list(vectors) == KEYS[2:7] + KEYS[8:]
    assert_array_equal(vectors.vectors, theirs[vectors.index_to_key])
    assert vectors.get_vecattr("w9", "count") == theirs.get_vecattr("w9", "count")


def test_tuples_are_keys_or_lists(vectors):
    vectors.add_vector(("a", 1), ARRAY)
    assert_array_equal(vectors["a", 1], ARRAY)
    assert vectors.most_similar(("w1", "w2")) == vectors.most_similar(["w1", "w2"])
    by_key, by_array = vectors.most_similar([("a", 1)], topn=3), vectors.most_similar(ARRAY, topn=4)
    assert list(dict(by_key)) == list(dict(by_array[1:]))
    assert dict(by_key) == pytest.approx(dict(by_array[1:]))


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("options", [{}, {"restrict_vocab": 40}, {"among": {"w1", "w9", "w77"}}])
def test_a_batch_equals_single_queries(vectors, metric, options):
    queries = [*KEYS[:150], ARRAY, ["w1", ("w2", -0.5)]]
    expected = [vectors.most_similar(query, topn=5, metric=metric, **options) for query in queries]
    assert_same(vectors.most_similar_batch(queries, 5, metric=metric, **options), expected)
    assert vectors.most_similar_batch([]) == []


def test_search_among_keys(vectors):
    among = KEYS[::-7]
    expected = [pair for pair in vectors.most_similar("w2", topn=500) if pair[0] in among]
    assert_same(vectors.most_similar("w2", among=among + among), expected[:10])
    assert_allclose(
        vectors.most_similar("w2", topn=None, among=among),
        1 - vectors.distances("w2", among),
        atol=1e-6,
    )
    assert vectors.most_similar("w2", among=[]) == []


def test_euclidean_ranking(vectors):
    target = vectors["w1"] + vectors["w2"] - vectors["w3"]
    distances = np.linalg.norm(vectors.vectors - target, axis=1)
    expected = [
        (KEYS[row], float(distances[row])) for row in distances.argsort() if row not in (1, 2, 3)
    ]
    assert_same(vectors.most_similar(["w1", "w2"], "w3", metric="euclidean"), expected[:10])


def test_euclidean_ranking_far_from_the_origin(vectors):
    expected = [key for key, _ in vectors.most_similar("w1", metric="euclidean")]
    vectors.vectors += 5000
    assert [key for key, _ in vectors.most_similar("w1", metric="euclidean")] == expected
    batch = vectors.most_similar_batch(KEYS, metric="euclidean")
    assert [key for key, _ in batch[1]] == expected


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_other_precisions(vectors, dtype):
    other = filled(dtype=dtype)
    assert other["w0"].dtype == dtype
    assert dict(other.most_similar("w0", topn=3)) == pytest.approx(
        dict(vectors.most_similar("w0", topn=3)), abs=1e-3
    )


def test_large_searches_use_threads_and_agree(rng):
    vectors = KeyedVectors(64)
    vectors.add_vectors(range(40_000), rng.standard_normal((40_000, 64)))
    scores = vectors.get_normed_vectors()[:2100] @ vectors.get_normed_vectors().T
    np.fill_diagonal(scores, -1)
    found = vectors.most_similar_batch(range(2100), topn=1)
    assert_allclose([pairs[0][1] for pairs in found], scores.max(axis=1), atol=1e-5)
    assert vectors.most_similar(5, topn=1)[0][0] == scores[5].argmax()


def test_indexer(vectors, tmp_path):
    HnswIndexer(vectors, workers=1).save(tmp_path / "index")
    indexer = HnswIndexer.load(tmp_path / "index", vectors)
    for key in KEYS[:20]:
        assert_same(
            vectors.most_similar(key, topn=3, indexer=indexer), vectors.most_similar(key, topn=3)
        )
    with pytest.raises(ValueError, match="cannot be restricted"):
        vectors.most_similar("w0", indexer=indexer, restrict_vocab=5)
    vectors.vectors *= -1
    with pytest.raises(ValueError, match="other vectors"):
        HnswIndexer.load(tmp_path / "index", vectors)


@pytest.fixture
def analogies(tmp_path, theirs, rng):
    lines = []
    for number, (a, b, c, d) in enumerate(rng.choice(KEYS, (300, 4))):
        d = theirs.most_similar([b, c], [a], topn=1)[0][0] if number % 2 else d
        lines += [f": part {number}"] * (number % 100 == 0) + [f"{a} {b.upper()} {c} {d}"]
    path = tmp_path / "questions.txt"
    path.write_text("\n".join([*lines, "w1 w2 w3 unknown"]) + "\n")
    return path


@pytest.mark.parametrize(
    "options", [{}, {"restrict_vocab": 400}, {"dummy4unknown": True}, {"case_insensitive": False}]
)
def test_analogies_match_gensim(analogies, options):
    keys = KEYS[:450] + [key.upper() for key in KEYS[:50]]
    score, sections = filled(keys=keys).evaluate_word_analogies(analogies, **options)
    for section in sections:
        assert 0 <= section.pop("coverage") < 1
    theirs = filled(gensim.models.KeyedVectors, keys)
    assert (score, sections) == theirs.evaluate_word_analogies(str(analogies), **options)


def test_analogies_by_multiplication(vectors, analogies):
    _, sections = vectors.evaluate_word_analogies(analogies, similarity_function="3CosMul")
    for verdict in "correct", "incorrect":
        for a, b, c, d in (map(str.lower, question) for question in sections[-1][verdict]):
            best = vectors.most_similar_cosmul([b, c], [a], topn=1)[0][0]
            assert (best == d) == (verdict == "correct")
    assert sections != vectors.evaluate_word_analogies(analogies)[1]


def test_a_mostly_unknown_test_set_says_so(vectors, tmp_path, caplog):
    path = tmp_path / "questions.txt"
    answer = vectors.most_similar(["w2", "w3"], "w1")[0][0]
    path.write_text(
        f"\ufeffA title\r\n\r\n: all\r\nw1\tw2 w3 {answer}\r\n" + "a b c d\r\n" * 9, "utf-8"
    )
    with caplog.at_level(logging.WARNING):
        score, sections = vectors.evaluate_word_analogies(path)
    assert (score, sections[-1]["coverage"]) == (1, 0.1)
    assert "covers 10.0%" in caplog.text


@pytest.mark.parametrize("options", [{}, {"restrict_vocab": 300}, {"dummy4unknown": True}])
def test_word_pairs_match_gensim(vectors, theirs, tmp_path, rng, options):
    path = tmp_path / "pairs.tsv"
    pairs = [f"{a}\t{b.upper()}\t{rng.random():.2f}" for a, b in rng.choice(KEYS, (99, 2), False)]
    path.write_text("\n".join(["# comment", *pairs, "w1\tunknown\t3"]))
    expected = np.hstack(theirs.evaluate_word_pairs(str(path), **options))
    assert_allclose(np.hstack(vectors.evaluate_word_pairs(path, **options)), expected, rtol=1e-4)
    path.write_text(
        "\ufeffTitle\r\n\r\nA\tB\tScore\r\n" + path.read_text() + "\r\n\t\t\r\n", "utf-8"
    )
    assert_allclose(np.hstack(vectors.evaluate_word_pairs(path, **options)), expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("w1\tw2\t3\nTotal\t\t3\n", "line 2"),
        ("a\tb\t1\n", "cover 0 of"),
    ],
)
def test_bad_word_pairs(vectors, tmp_path, text, message):
    (tmp_path / "pairs").write_text(text)
    with pytest.raises(ValueError, match=message):
        vectors.evaluate_word_pairs(tmp_path / "pairs")


def test_cosmul_with_a_long_array_has_no_negative_factors(vectors):
    assert vectors.most_similar_cosmul([100 * ARRAY], topn=None).min() == 0


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv, text: wv.n_similarity(text, ["w1"]),
        lambda wv, text: wv.n_similarity(["w1"], text),
        lambda wv, text: wv.wmdistance(["w1"], text),
        lambda wv, text: wv.get_mean_vector(text),
        lambda wv, text: wv.doesnt_match(text),
        lambda wv, text: wv.rank_by_centrality(text),
        lambda wv, text: wv.distances("w1", text),
        lambda wv, text: wv.most_similar_to_given("w1", text),
        lambda wv, text: wv.remove_keys(text),
    ],
)
def test_a_string_is_not_a_list_of_its_letters(vectors, ask):
    with pytest.raises(TypeError, match="split it"):
        ask(vectors, "w1 w2")


@pytest.mark.parametrize(
    "ask",
    [
        lambda wv, key: wv.most_similar(key),
        lambda wv, key: wv.most_similar_cosmul([key]),
        lambda wv, key: wv.most_similar_to_given(key, ["word", "other"]),
        lambda wv, key: wv.rank(key, "word"),
    ],
)
def test_zeros_have_no_neighbours(ask):
    wv = fastsem.models.FastText([["word", "other"] * 9], min_n=4, bucket=9, epochs=1).wv
    with pytest.raises(KeyError, match="too short to have any n-grams"):
        ask(wv, "x")
    with pytest.raises(KeyError, match="too short to have any n-grams"):
        wv.most_similar_batch([["word", "x"]])
    plain = wv.vectors_for_all(["word", "other", "x"])
    with pytest.raises(ValueError, match="all zeros"):
        ask(plain, "x")
    with pytest.raises(ValueError, match="all zeros"):
        plain.most_similar("word", "word")
    assert list(map(len, plain.most_similar_batch(["x", "word"]))) == [0, 2]
    assert not plain.most_similar("x", topn=None).any()
    assert plain.most_similar("x", metric="euclidean")
    assert not list(fastsem.similarities.WordEmbeddingSimilarityIndex(wv).most_similar("x"))


def test_rows_that_are_set_aside_are_nobodys_neighbours():
    wv = KeyedVectors(2, count=50)
    wv.add_vectors(["east", "west"], [[1, 0], [-1, 0]])
    assert wv.most_similar("east", topn=1) == wv.most_similar("east") == [("west", -1)]
    assert wv.rank("east", "west") == 1


def test_queries_go_through_a_subclass_s_overrides():
    class Lowering(KeyedVectors):
        def get_index(self, key, default=None):
            return super().get_index(key.lower(), default)

    class Negating(KeyedVectors):
        def get_vector(self, key, norm=False):
            return -super().get_vector(key, norm)

    plain = filled()
    assert filled(Lowering).most_similar("W1", among=["W1", "W2"])[0][0] == "w2"
    assert_array_equal(filled(Negating)[["w1", "w2"]], -plain[["w1", "w2"]])
    assert_same(filled(Negating).most_similar("w1"), plain.most_similar(negative="w1"))


def test_searches_rank_the_store_and_not_the_matrix(vectors, analogies):
    expected, store = filled(), RowStore(vectors.vectors.copy())
    vectors._row_store = lambda: store
    vectors.vectors[1:] = 0
    assert vectors.most_similar("w0") == expected.most_similar("w0")
    assert vectors.most_similar_cosmul("w0") == expected.most_similar_cosmul("w0")
    assert vectors.most_similar_batch(["w0"]) == expected.most_similar_batch(["w0"])
    assert vectors.evaluate_word_analogies(analogies) == expected.evaluate_word_analogies(analogies)


def test_str_is_gensim_s_and_repr_tells_more(vectors, theirs):
    assert str(vectors) == str(theirs)
    assert repr(filled(dtype=np.float16)) == "<KeyedVectors: 500 keys, 24 dimensions, float16>"
    assert repr(HnswIndexer(vectors, workers=1)) == "<HnswIndexer: 500 keys, 24 dimensions>"
