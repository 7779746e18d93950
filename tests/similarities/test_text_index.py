"""TextIndex: its scores, updates, filters and files."""

import copy
import io
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from specimens import CHINESE, LINES, TEXT, TINY, table

import fastsem
from fastsem.corpora import Dictionary, RawText, Tokenizer
from fastsem.models import Doc2Vec, LuceneBM25Model, TfidfModel
from fastsem.similarities import SentenceEncoder, SparseMatrixSimilarity, TextIndex
from fastsem.similarities._released_index import upgraded

RELEASED = Path(__file__).parents[1] / "data" / "version-1"
WORDS = [f"{letter}{n}" for letter in "ab" for n in range(6)]
QUERIES = ["a1", "a0 b3 b3", "b5 a2 a4 zebra", "zebra", ""]
keyword_rankings = pytest.mark.parametrize("ranking", ["bm25", "tfidf"])


def zipf_texts(rng, count, words=400):
    chances = 1 / np.arange(1, words + 1)
    drawn = rng.choice(words, (count, 12), p=chances / chances.sum()).tolist()
    return [" ".join(f"w{n}" for n in row[: 1 + at % 12]) for at, row in enumerate(drawn)]


def by_full_scoring(index, query, topn, ids=None):
    """Asking for everything leaves nothing to skip."""
    return [hit for hit in index.search(query, len(index)) if ids is None or hit[0] in ids][:topn]


def reopened(index):
    index.save(file := io.BytesIO())
    return fastsem.load(io.BytesIO(file.getvalue()))


@pytest.fixture(scope="module")
def settings_of():
    doc2vec = Doc2Vec(RawText(LINES), **TINY)
    options = {"lsa": {"num_topics": 3}, "doc2vec": {"vectors": doc2vec}}
    options |= {name: {"vectors": table(WORDS)} for name in ("mean", "sif")}
    return lambda ranking: options.get(ranking.rpartition("+")[2], {})


@pytest.mark.parametrize("options", [{}, {"k1": 0.4, "b": 1}, {"k1": 0}, None])
def test_scores_are_those_of_the_weighting_models(options):
    texts = [*TEXT, [], ["a1"] * 300]
    dictionary = Dictionary(texts)
    if options is None:
        index, model = TextIndex(texts), TfidfModel(dictionary=dictionary, scheme="sklearn")
    else:
        index, model = (
            TextIndex(texts, "bm25", **options),
            LuceneBM25Model(None, dictionary, **options),
        )
    weights = model[dictionary.term_document_matrix(texts)].toarray()
    for query in QUERIES:
        bag = dictionary.doc2bow(query.split())
        scores = sum(
            (w * weights[t] for t, w in (model[bag] if options is None else bag)), np.zeros(1)
        )
        expected = {number: score for number, score in enumerate(scores) if score}
        assert dict(index.search(query, 99)) == pytest.approx(expected, rel=1e-5)


_texts = st.lists(
    st.lists(st.sampled_from([*"abcdef", "北京", "京"]), max_size=5).map(" ".join), max_size=6
)


@keyword_rankings
@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["add", "replace", "remove", "save"]),
            _texts,
            st.randoms(use_true_random=True),
        ),
        max_size=8,
    )
)
def test_after_any_updates_it_is_a_fresh_index(ranking, steps):
    held = {"first": "a b"}
    index = TextIndex(held.values(), ranking, ids=held)
    for number, (step, texts, random) in enumerate(steps):
        old = random.sample(list(held), min(len(held), len(texts))) if step[0] == "r" else []
        ids = [*old, *(f"{number}.{n}" for n in range(len(old), len(texts)))]
        held = {id: text for id, text in held.items() if id not in old}
        if step == "save":
            index = reopened(index)
        elif step == "remove":
            index.remove(old)
        else:
            assert index.add(texts, ids, replace=step == "replace") == ids
            held |= dict(zip(ids, texts, strict=True))
        queries = ["a", "f e e d", "京", "a b c d e f 北京"]
        fresh = TextIndex([], ranking, ids=[])
        fresh.add(list(held.values()), list(held))
        assert index.ids == list(held)
        assert index.search_batch(queries, 3) == fresh.search_batch(queries, 3)


@keyword_rankings
def test_skipping_changes_nothing_through_updates_and_filters(ranking, rng):
    held = dict(enumerate(zipf_texts(rng, 36_000)))
    index, queries = TextIndex(held.values(), ranking), zipf_texts(rng, 12)
    for added, removed in (3000, 50), (100, 2000), (1, 9000):
        texts = zipf_texts(rng, added, 500)
        held |= dict(zip(index.add(texts), texts, strict=True))
        index.remove(gone := rng.choice(list(held), removed, replace=False))
        for id in gone:
            del held[id]
        fresh = TextIndex(held.values(), ranking, ids=held)
        everything = fresh.search_batch(queries, len(fresh))
        assert index.search_batch(queries) == [hits[:10] for hits in everything]
        for count in 0, 30, 9000:
            ids = set(rng.choice(list(held), count).tolist())
            expected = [[hit for hit in hits if hit[0] in ids][:5] for hits in everything]
            assert index.search_batch(queries, 5, ids) == expected


def test_threads_search_at_once_and_sparse_matrices_skip_too(rng):
    texts, queries = zipf_texts(rng, 9000), zipf_texts(rng, 60)
    index = TextIndex(texts, "bm25")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(index.search, queries)) == [
            by_full_scoring(index, q, 10) for q in queries
        ]
    dictionary = Dictionary(RawText(texts))
    matrix = SparseMatrixSimilarity(dictionary.corpus2bow(RawText(texts)), len(dictionary))
    scores = matrix[bags := list(dictionary.corpus2bow(RawText(queries)))]
    matrix.num_best = 4
    for row, best in zip(scores, matrix[bags], strict=True):
        assert best == [(at, row[at]) for at in np.argsort(-row, kind="stable")[:4]]


@pytest.mark.parametrize(
    "ranking", ["lsa", "mean", "sif", "doc2vec", "bm25+lsa", "bm25+sif", "bm25+doc2vec"]
)
def test_vector_rankings_update_filter_and_save(ranking, settings_of):
    index = TextIndex(["b1 b2", "zebra", *LINES[:20]], ranking, **settings_of(ranking))
    index.search("a1")
    index.add(LINES[20:30])
    index.remove([0, 1, 5])
    ids = [n for n in range(2, 32) if n != 5]
    fresh = TextIndex([LINES[n - 2] for n in ids], ranking, ids=ids, **settings_of(ranking))
    expected = fresh.search_batch(QUERIES, 99)
    assert list(map(bool, expected)) == [True, True, True, False, False]
    for other in index, reopened(index), copy.deepcopy(index):
        for query, hits in zip(QUERIES, expected, strict=True):
            assert dict(other.search(query, 99)) == pytest.approx(dict(hits), abs=1e-5)
            some = {id: score for id, score in hits if id in (3, 4, 30)}
            assert dict(other.search(query, ids=[30, 3, 4])) == pytest.approx(some, abs=1e-5)
    index.remove(ids)
    assert reopened(index).search("a1") == []
    assert index.add(["a1"]) == [32] == [id for id, _ in index.search("a1")]


def test_a_fusion_adds_the_cosine_to_the_share_of_the_best_bm25():
    encoder = SentenceEncoder(table(WORDS), "mean")
    index = TextIndex(LINES, "bm25+mean", vectors=encoder, vector_weight=0.25)
    bm25 = dict(TextIndex(LINES, "bm25").search("a1 b2", 99))
    scores = {
        n: 0.25 * encoder.similarity("a1 b2", line) + 0.75 * bm25.get(n, 0) / max(bm25.values())
        for n, line in enumerate(LINES)
    }
    expected = {n: score for n, score in scores.items() if score > 0}
    assert dict(index.search("a1 b2", 99)) == pytest.approx(expected, abs=1e-6)


def test_stems_match_while_vectors_keep_whole_words():
    pytest.importorskip("Stemmer")
    texts, vectors = ["Running dogs", "A cat"], table(["running", "cat"])
    assert reopened(TextIndex(texts, "bm25", stemmer="english")).search("dog runs")[0][0] == 0
    fused = TextIndex(texts, "bm25+mean", stemmer="english", vectors=vectors)
    assert fused.search("running")[0] == (0, pytest.approx(1))
    with pytest.raises(ValueError, match=r"no stemmer for 'elvish'.*portuguese"):
        TextIndex(texts, stemmer="elvish")


def test_settings_can_change_after_building():
    index = TextIndex(LINES, "bm25")
    index.search("a1")
    index.k1, index.b = 0.9, 0.4
    assert reopened(index).search("a1") == index.search("a1")
    assert index.search("a1") == TextIndex(LINES, "bm25", k1=0.9, b=0.4).search("a1")


@pytest.mark.parametrize("column", [list, iter, np.array, pd.Series, pa.array])
def test_ids_and_fields_from_any_column(column):
    index = TextIndex(["cat", "dog"], ids=column([7, 3]), fields={"title": column(["C", "D"])})
    index.add(["cat too"], column(["x"]), {"year": column([1999])})
    index.remove(column([3]))
    for each in index, reopened(index):
        assert [(type(id), id) for id, _ in each.search("cat")] == [(int, 7), (str, "x")]
        assert each.fields_of("x") == {"title": None, "year": 1999}
        assert each.places == {"title": ["C", None], "year": [None, 1999]}
        assert (7 in each, 3 in each, "7" in each, len(each)) == (True, False, False, 2)


def test_a_refused_update_changes_nothing():
    def failing():
        yield "cat"
        raise OSError("the disk failed")

    named, numbered = TextIndex(["cat", "dog"], ids=["a", "b"]), TextIndex(["cat", "dog"])
    for index, change, error, message in [
        (named, lambda: named.add(["cat"]), ValueError, "need them too"),
        (named, lambda: named.add(["cat"], ["a"]), ValueError, "'a' is in use"),
        (named, lambda: named.add(["cat"] * 2, ["c", "c"]), ValueError, "more than one"),
        (named, lambda: named.add(["cat"], ["a", "d"], replace=True), ValueError, "but 2 ids"),
        (named, lambda: named.add(["cat"], [None]), ValueError, "missing"),
        (named, lambda: named.add(["cat"], [1.5]), TypeError, "whole number"),
        (named, lambda: named.add(["cat"], ["c"], {"year": []}), ValueError, "values of 'year'"),
        (named, lambda: named.add(failing(), ["a"], replace=True), OSError, "disk"),
        (named, lambda: named.add("cat", ["c"]), TypeError, "such as"),
        (named, lambda: named.remove("ab"), TypeError, "must be a list"),
        (named, lambda: named.remove(["a", "z"]), KeyError, "'z'"),
        (named, lambda: named.search("cat", ids=[0]), KeyError, "the id 0"),
        (named, lambda: named.search_batch("cat"), TypeError, "must be a list"),
        (named, lambda: named.search(["cat"]), TypeError, "must be a string"),
        (numbered, lambda: numbered.add(["cat"], ["c"]), ValueError, "numbers its documents"),
        (numbered, lambda: numbered.remove([0, 2]), KeyError, "the id 2"),
        (numbered, lambda: numbered.remove([0, "1"]), KeyError, "the id '1'"),
        (numbered, lambda: numbered.remove([-1]), KeyError, "the id -1"),
    ]:
        before = index.search("cat dog"), index.ids
        with pytest.raises(error, match=message):
            change()
        assert (index.search("cat dog"), index.ids) == before


@pytest.mark.parametrize(
    ("ranking", "options", "message"),
    [
        ("tfidf", {"k1": 1}, "only to BM25"),
        ("bm25", {"b": 1.5}, "from 0 to 1"),
        ("bm25", {"k1": -1}, "at least 0"),
        ("bm25", {"vectors": "words.model"}, "only to the rankings"),
        ("bm25", {"num_topics": 2}, "only to LSA"),
        ("lsa", {"vector_weight": 0.5}, "only to a fusion"),
        ("bm25+lsa", {"vector_weight": 2}, "from 0 to 1"),
        ("sif", {}, "needs vectors"),
        ("sif", {"vectors": table(["cat"]), "stemmer": "english"}, "stemmer would apply"),
        ("sif", {"vectors": table(["x"])}, "no word .* has a vector"),
        ("doc2vec", {"vectors": table(["cat"])}, "needs a Doc2Vec"),
        ("bm25", {"tokenizer": Tokenizer(stop_words=["cat"])}, "have no words"),
    ],
)
def test_bad_settings(ranking, options, message):
    with pytest.raises(ValueError, match=message):
        TextIndex(["cat"], ranking, **options)


def test_a_saved_index_is_mapped_and_holds_nothing_of_removed_documents(tmp_path):
    index = TextIndex([*LINES, "secret"], "bm25", fields={"text": [*LINES, "secret"]})
    index.remove([len(LINES)])
    index.save(path := tmp_path / "index.model")
    assert b"secret" not in path.read_bytes() + pickle.dumps(index)
    before, mapped = path.read_bytes(), TextIndex.load(path, mmap="r")
    assert not mapped._held.postings.segments[0].documents.flags.writeable
    for each in index, mapped:
        assert each.add(["a1 new"]) == [len(LINES) + 1]
        each.remove([0])
    assert mapped.search_batch(QUERIES) == index.search_batch(QUERIES)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("part", "at", "value"), [(1, 1, 9999), (2, 0, -1), (2, -1, 60), (3, 0, 0)]
)
def test_damaged_postings_are_refused(part, at, value):
    state = TextIndex(LINES, "bm25").__getstate__()
    state["postings"][part][at] = value
    with pytest.raises(ValueError, match="damaged"):
        object.__new__(TextIndex).__setstate__(state)


@pytest.mark.parametrize("name", ["text-index", "text-index-bm25", "text-index-lsa"])
def test_released_indexes_can_be_updated(name, tmp_path):
    index = fastsem.load(shutil.copy(RELEASED / f"{name}.model", tmp_path))
    assert reopened(index).search("北京") == index.search("北京")
    if index.ranking == "lsa":
        with pytest.raises(ValueError, match="build it again"):
            index.add(["北京"])
        return
    index.add(["北京 北京 cafe"])
    fresh = TextIndex([*CHINESE, "北京 北京 cafe"], index.ranking, index.tokenizer)
    assert dict(index.search("北京 cafe")) == pytest.approx(dict(fresh.search("北京 cafe")))


def test_counts_come_back_from_released_bm25_weights_even_for_a_long_document():
    texts = [*TEXT * 50, ["a0"] * 9000 + ["a1"] * 2 + ["b1"] * 700, []]
    dictionary = Dictionary(texts)
    counts, model = dictionary.term_document_matrix(texts), LuceneBM25Model(dictionary=dictionary)
    old = {"ranking": "bm25", "dictionary": dictionary, "weighting": model}
    *_, found, lengths = upgraded(old | {"index": SparseMatrixSimilarity(model[counts].T)})[
        "postings"
    ]
    assert found.tolist() == counts.tocsr().data.tolist()
    assert lengths.tolist() == list(map(len, texts))
