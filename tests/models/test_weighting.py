import math
import pickle

import gensim
import numpy as np
import pytest
from bags import assert_same_bags, documents, filled_documents
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction import text as sklearn_text
from sklearn.pipeline import make_pipeline

import fastsem
from fastsem import matutils, models
from fastsem.corpora import Dictionary
from fastsem.sklearn import TfidfVectorizer

codes = st.tuples(*map(st.sampled_from, ["btnaldL", "xnftp", "xncub"])).map("".join)


def check(ours, theirs, corpus):
    expected = [theirs[bag] for bag in corpus]
    assert_same_bags(ours[corpus], expected)
    assert_same_bags(map(ours.__getitem__, corpus), expected)
    corpus, expected, width = corpus + [[]] * 20, expected + [[]] * 20, 100
    matrix = ours[matutils.corpus2csc(corpus, width)].toarray()
    np.testing.assert_allclose(matrix, matutils.corpus2dense(expected, width, dtype=float))


@settings(max_examples=400)
@given(filled_documents, st.none() | codes, st.sampled_from([None, 0.5, 3]), st.booleans())
def test_tfidf_matches_gensim(texts, code, pivot, from_corpus):
    terms = Dictionary(texts)
    corpus = list(terms.corpus2bow(texts))
    source = (
        {"corpus": corpus} if from_corpus and "b" not in (code or "")[2:] else {"dictionary": terms}
    )
    ours, theirs = (
        m.TfidfModel(**source, smartirs=code, pivot=pivot) for m in (models, gensim.models)
    )
    assert (ours.dfs, ours.pivot) == (theirs.dfs, theirs.pivot)
    if code and code[2] in "nx" and pivot:  # gensim fails on these
        theirs.smartirs = theirs.smartirs[:2] + "c"
    check(ours, theirs, [bag for bag in corpus if bag])
    assert ours[[]] == ours[[(99, 1)]] == []


@given(filled_documents, st.sampled_from([None, 2]))
def test_functions_of_the_users_own(texts, pivot):
    def by_sum(bag, return_norm=False):
        return gensim.matutils.unitvec(bag, "l1", return_norm)

    corpus = list(Dictionary(texts).corpus2bow(texts))
    options = {
        "wlocal": np.sqrt,
        "wglobal": lambda df, n: n / df,
        "normalize": by_sum,
        "pivot": pivot,
    }
    check(models.TfidfModel(corpus, **options), gensim.models.TfidfModel(corpus, **options), corpus)


@pytest.mark.parametrize("name", ["OkapiBM25Model", "LuceneBM25Model", "AtireBM25Model"])
@given(filled_documents)
def test_bm25_matches_gensim(name, texts):
    terms = Dictionary(texts)
    corpus = list(terms.corpus2bow(texts))
    theirs = getattr(gensim.models, name)(dictionary=terms, k1=1.2)
    for source in {"dictionary": terms}, {"corpus": iter(corpus)}:
        check(getattr(models, name)(**source, k1=1.2), theirs, [*corpus, [(0, 2), (99, 1)]])


@given(filled_documents, st.booleans())
def test_log_entropy_and_norms_match_gensim(texts, flag):
    corpus = list(Dictionary(texts).corpus2bow(texts))
    theirs = gensim.models.LogEntropyModel(corpus, flag)
    check(models.LogEntropyModel(iter(corpus), flag), theirs, [*corpus, [(0, 2), (99, 1)]])
    norm = "l1" if flag else "l2"
    ours, theirs = (side.NormModel(corpus, norm) for side in (models, gensim.models))
    check(ours, theirs, corpus)
    assert_same_bags(ours.norms, theirs.norms)


def test_schemes_keywords_and_edits():
    texts = [["cat", "cat", "sat", "the"], ["the", "mat"], ["the", "sat"]]
    terms = Dictionary(texts)
    counts = terms.term_document_matrix(texts)
    expected = sklearn_text.TfidfTransformer().fit_transform(counts.T).toarray()
    np.testing.assert_allclose(
        models.TfidfModel(counts, scheme="sklearn")[counts].T.toarray(), expected
    )
    model, bag = models.TfidfModel(dictionary=terms, scheme="textbook"), terms.doc2bow(texts[0])
    words, weights = zip(*model.keywords(bag), strict=True)
    assert (words, weights) == (("cat", "sat"), pytest.approx([math.log(3) / 2, math.log(1.5) / 4]))
    model.idfs[terms.token2id["the"]] = 100
    assert model.keywords(bag, 1) == [("the", 25)]
    assert model[[bag]][0] == model[bag]
    assert list(model.__getitem__([bag], 1)) == [[(2, 25)]]
    with pytest.raises(ValueError, match=r"matrix\.T"):
        model[counts.T]


def test_views_are_lazy_and_subclasses_keep_their_say():
    class Doubled(models.TfidfModel):
        def __getitem__(self, bow):
            weighted = super().__getitem__(bow)
            return [(i, 2 * w) for i, w in weighted] if isinstance(weighted, list) else weighted

    corpus = [[(0, 1)], [(1, 1)]]
    endless = models.TfidfModel(corpus)[iter(lambda: [(0, 5)], None)]
    assert next(iter(endless)) == [(0, 1)]
    assert list(Doubled(corpus)[corpus]) == [[(0, 2)], [(1, 2)]]


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="doc2bow"):
        models.TfidfModel([["some", "words"]])
    with pytest.raises(ValueError, match="not been given"):
        models.TfidfModel()[[(0, 1)]]
    with pytest.raises(ValueError, match="no tokens"):
        models.OkapiBM25Model([[]])
    with pytest.raises(ValueError, match="count of -1"):
        models.TfidfModel([[(0, 1)], []], smartirs="lfc")[[(0, -1)]]


PIECES = [
    "the",
    "The",
    "of",
    "a",
    "ΟΔΟΣ",
    "é",
    "É",
    "e\u0301",
    "İ",
    "x_1",
    "한국",
    "\u210c",
    "\u2028",
    "\ud800",
]
PIECES += [" ", " ", " ", ".", "'", "\n", "\r", "—"]
strings = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=15).map("".join), min_size=1, max_size=20
)
options = st.fixed_dictionaries(
    {},
    optional={
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from(["ascii", "unicode"]),
        "stop_words": st.sampled_from(["english", ["of"]]),
        "ngram_range": st.sampled_from([(1, 2), (2, 3)]),
        "min_df": st.sampled_from([2, 0.2]),
        "max_df": st.sampled_from([3, 0.8]),
        "max_features": st.integers(1, 6),
        "binary": st.booleans(),
        "norm": st.sampled_from(["l1", None]),
        "use_idf": st.booleans(),
        "smooth_idf": st.booleans(),
        "sublinear_tf": st.booleans(),
        "dtype": st.just(np.float32),
    },
)
rarer = st.sampled_from(
    [{}] * 6
    + [{"token_pattern": r"\S+"}, {"analyzer": "char"}, {"preprocessor": str.upper}]
    + [{"tokenizer": lambda text: text.split("."), "token_pattern": None}]
    + [{"vocabulary": ["the", "of", "the of"], "smooth_idf": True}]
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=500)
@given(strings, strings, options, rarer)
def test_vectorizer_matches_sklearn(texts, later, options, rarer):
    ours, theirs = (
        kind(**options | rarer) for kind in (TfidfVectorizer, sklearn_text.TfidfVectorizer)
    )
    try:
        expected = theirs.fit_transform(texts)
    except ValueError as error:
        with pytest.raises(ValueError, match=str(error)[:15]):
            ours.fit(texts)
        return
    found = ours.fit_transform(iter(texts))
    assert (ours.vocabulary_, found.dtype, type(found)) == (
        theirs.vocabulary_,
        expected.dtype,
        type(expected),
    )
    np.testing.assert_allclose(found.toarray(), expected.toarray(), rtol=1e-6)
    np.testing.assert_allclose(
        ours.transform(later).toarray(), theirs.transform(later).toarray(), rtol=1e-6
    )


@given(documents)
def test_vectorizer_takes_tokens(texts):
    texts = [*texts, ["a"]]
    results = (
        kind(analyzer=list).fit_transform(texts)
        for kind in (TfidfVectorizer, sklearn_text.TfidfVectorizer)
    )
    np.testing.assert_allclose(*(result.toarray() for result in results))


def test_vectorizer_in_a_pipeline_and_in_files(tmp_path, python):
    texts = ["the cat sat", b"the dog barked"]
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2))).fit(texts)
    expected = pipeline.transform(texts).toarray()
    pipeline[0].save(tmp_path / "saved")
    for copy in pickle.loads(pickle.dumps(pipeline)), fastsem.load(tmp_path / "saved"):
        assert np.array_equal(copy.transform(texts).toarray(), expected)
    assert (
        python("import fastsem; print(fastsem.load('saved').get_feature_names_out()[0])")
        == "barked"
    )


@pytest.mark.parametrize(
    "fit",
    [
        fastsem.models.TfidfModel,
        fastsem.models.Phrases,
        lambda used: fastsem.models.TfidfModel(fastsem.corpora.Dictionary().corpus2bow(used)),
        lambda used: fastsem.models.TfidfModel(dictionary=fastsem.corpora.Dictionary(used)),
        lambda used: fastsem.models.TfidfModel([])[[(0, 1)]],
        lambda used: fastsem.similarities.MatrixSimilarity(used, num_features=2),
        lambda used: fastsem.similarities.SparseMatrixSimilarity(used, 2),
        lambda used: fastsem.similarities.Similarity(None, used, 2),
    ],
)
def test_a_used_up_iterator_is_refused(fit):
    with pytest.raises(ValueError, match=r"no documents|not been given a corpus"):
        fit(iter([]))


@pytest.mark.parametrize("fitted", [{}, {"use_idf": False, "sublinear_tf": True}])
@pytest.mark.parametrize(
    "change",
    [
        {"norm": None},
        {"binary": True},
        {"use_idf": False},
        {"use_idf": True, "sublinear_tf": False},
    ],
)
def test_the_vectorizer_keeps_the_settings_that_scikit_learns_keeps(fitted, change, tmp_path):
    texts = ["aa aa aa bb cc", "bb dd"]
    ours = TfidfVectorizer(**fitted).fit(texts).set_params(**change)
    theirs = sklearn_text.TfidfVectorizer(**fitted).fit(texts).set_params(**change)
    ours.save(tmp_path / "vectorizer")
    counts = np.eye(4) + 1
    for each in ours, fastsem.load(tmp_path / "vectorizer"):
        assert_allclose(each.transform(texts).toarray(), theirs.transform(texts).toarray())
        assert_allclose(*(v._tfidf.transform(counts.copy()).toarray() for v in (each, theirs)))
    with pytest.raises(ValueError, match="must start at 1"):
        TfidfVectorizer(ngram_range=(0, 2)).fit(texts)
