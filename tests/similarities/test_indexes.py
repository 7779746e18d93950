import shutil
from pathlib import Path

import gensim
import numpy as np
import pytest
import scipy.sparse
from bags import assert_same_bags, filled_documents
from hypothesis import given
from hypothesis import strategies as st

import fastsem
from fastsem import matutils, similarities
from fastsem.corpora import Dictionary, MmCorpus, TextCorpus
from fastsem.models import KeyedVectors, TfidfModel
from fastsem.similarities import MatrixSimilarity, Similarity, SparseMatrixSimilarity
from fastsem.test.utils import common_corpus, common_texts


@pytest.fixture(params=["MatrixSimilarity", "SparseMatrixSimilarity", "Similarity"])
def build(request, tmp_path):
    def make(library, corpus, width, **options):
        kind = getattr(library.similarities, request.param)
        if request.param == "Similarity":
            prefix = str(tmp_path / library.__name__)
            return kind(prefix, corpus, width, shardsize=len(corpus) // 3 + 2, **options)
        return kind(corpus, num_features=width, **options)

    return make


def random_corpus(rng, count, width, density):
    matrix = scipy.sparse.random(
        width, count, density, random_state=rng, data_rvs=rng.standard_normal
    )
    return list(matutils.Sparse2Corpus(matrix))


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize(("width", "density"), [(37, 0.9), (500, 0.05), (3000, 0.003)])
def test_answers_match_gensim(build, rng, width, density):
    corpus, queries = ([*random_corpus(rng, count, width, density), []] for count in (700, 80))
    ours, theirs = (build(library, corpus, width) for library in (fastsem, gensim))
    rows = matutils.corpus2csc(queries, width).T.tocsr()
    for query in queries, queries[0], [], queries[:1], rows, rows.toarray(), rows.toarray()[0]:
        expected = theirs[query]
        assert (ours[query].shape, ours[query].dtype) == (expected.shape, np.float32)
        np.testing.assert_allclose(ours[query], expected, atol=1e-5)
    np.testing.assert_allclose(list(ours), ours[corpus], atol=1e-5)
    ours.num_best = theirs.num_best = 7
    assert_same_bags(ours[queries], theirs[queries], 1e-5)
    assert_same_bags([ours[queries[0]], ours[[]]], [theirs[queries[0]], []], 1e-5)


def test_ties_limits_and_mistakes(build):
    index = build(fastsem, [[(1, 1)], [(0, -2)], [(0, 1)], [], [(0, 3)]], 2, num_best=2)
    assert index[[(0, 1)]] == [(1, -1), (2, 1)]
    index.num_best = 100
    assert index[[(0, 1)]] == [(1, -1), (2, 1), (4, 1)]
    assert index[matutils.Dense2Corpus(np.empty((2, 0)))] == []
    with pytest.raises(ValueError, match="id 2"):
        index[[(2, 1)]]
    with pytest.raises(ValueError, match="id 5"):
        build(fastsem, [[(5, 1)]], 2)
    assert build(fastsem, [], 2)[[(0, 1)]].shape == (0,)


@pytest.mark.parametrize("kind", [MatrixSimilarity, SparseMatrixSimilarity])
def test_float64_and_vectors_as_documents(kind, rng):
    rows = rng.standard_normal((20, 5))
    for corpus in rows, list(rows), scipy.sparse.csr_array(rows):
        index = kind(corpus, num_features=5, dtype=np.float64, num_best=1)
        best = np.abs(rows[:, 0]).argmax()
        assert index[[(0, 1)]] == [(best, rows[best, 0])]


def test_shards_grow_move_and_are_never_mistaken(tmp_path, rng):
    corpus = random_corpus(rng, 25, 30, 0.2)
    (folder := tmp_path / "old").mkdir()
    index = Similarity(folder / "index", iter(corpus[:13]), 30, shardsize=5)
    index.save()
    index.add_documents(corpus[13:])
    expected = MatrixSimilarity(corpus, num_features=30)[corpus]
    np.testing.assert_allclose(index[corpus], expected, atol=1e-6)
    np.testing.assert_allclose(index.similarity_by_id(7), expected[7], atol=1e-6)
    shutil.move(folder, folder := tmp_path / "new")
    np.testing.assert_allclose(fastsem.load(folder / "index")[corpus], expected[:, :13], atol=1e-6)
    other = Similarity(folder / "index", corpus[5:], 30, shardsize=5)
    with pytest.raises(ValueError, match="written again"):
        fastsem.load(folder / "index")[corpus]
    other.destroy()
    assert sorted(path.name for path in folder.iterdir()) == ["index", "index.4"]


def vectors_for(words, seed=0):
    vectors = KeyedVectors(4)
    vectors.add_vectors(list(words), np.random.default_rng(seed).standard_normal((len(words), 4)))
    return vectors


@given(filled_documents, st.booleans(), st.booleans(), st.booleans(), st.sampled_from([0, 2, None]))
def test_soft_cosines_match_gensim(texts, weighted, symmetric, dominant, limit):
    terms = Dictionary(texts)
    corpus, vectors = list(terms.corpus2bow(texts)), vectors_for([*terms.values(), "other"][1:])
    options = terms, TfidfModel(corpus) if weighted else None, symmetric, dominant, limit
    ours, theirs = (
        side.SparseTermSimilarityMatrix(side.WordEmbeddingSimilarityIndex(wv), *options)
        for side, wv in ((similarities, vectors), (gensim.similarities, vectors.to_gensim()))
    )
    np.testing.assert_allclose(ours.matrix.toarray(), theirs.matrix.toarray(), atol=1e-5)
    corpus = [bag for bag in corpus if bag]
    for normalized in (True, True), (False, "maintain"):
        expected = theirs.inner_product(corpus, corpus, normalized).toarray()
        index = similarities.SoftCosineSimilarity(corpus, ours, normalized=normalized)
        np.testing.assert_allclose(index[corpus], expected, rtol=1e-4)
        found = ours.inner_product(corpus, corpus[0], normalized)
        np.testing.assert_allclose(found, expected[:, :1], rtol=1e-4)


def test_wmd_matches_gensim_with_and_without_pruning(sentences):
    corpus = [words[:5] for words in sentences[:60]] + [[], ["unknown"]]
    vectors = vectors_for({word: 0 for words in sentences for word in words})
    ours = similarities.WmdSimilarity(corpus, vectors)
    theirs = gensim.similarities.WmdSimilarity(corpus, vectors.to_gensim())
    queries = [words[:4] for words in sentences[100:103]] + [["unknown"]]
    np.testing.assert_allclose(ours[queries], theirs[queries], rtol=1e-5)
    ours.num_best = theirs.num_best = 3
    assert_same_bags(ours[queries], theirs[queries], 1e-5)


MODELS = {
    "tfidf": lambda g, c, d, _: g.models.TfidfModel(c, pivot=2),
    "smart": lambda g, c, d, _: g.models.TfidfModel(dictionary=d, smartirs="Ltb"),
    "okapi": lambda g, c, d, _: g.models.OkapiBM25Model(c),
    "lucene": lambda g, c, d, _: g.models.LuceneBM25Model(dictionary=d),
    "atire": lambda g, c, d, _: g.models.AtireBM25Model(dictionary=d),
    "entropy": lambda g, c, d, _: g.models.LogEntropyModel(c),
    "norm": lambda g, c, d, _: g.models.NormModel(c, "l1"),
    "lsi": lambda g, c, d, _: g.models.LsiModel(c, 3),
    "named lsi": lambda g, c, d, _: g.models.LsiModel(c, 3, d, dtype=np.float32),
    "renumbering": lambda g, c, d, _: g.corpora.Dictionary([["z"]]).merge_with(d),
    "dense": lambda g, c, d, _: g.similarities.MatrixSimilarity(c),
    "sparse": lambda g, c, d, _: g.similarities.SparseMatrixSimilarity(c, len(d), num_best=2),
    "shards": lambda g, c, d, prefix: g.similarities.Similarity(prefix, c, len(d), 2, shardsize=7),
    "soft": lambda g, c, d, _: g.similarities.SoftCosineSimilarity(
        c,
        g.similarities.SparseTermSimilarityMatrix(g.similarities.UniformTermSimilarityIndex(d), d),
    ),
}


@pytest.mark.parametrize("library", [fastsem, gensim], ids=lambda library: library.__name__)
@pytest.mark.parametrize(
    ("name", "mmap", "limit"), [("m", None, 10**7), ("m", "r", 0), ("m.gz", None, 0)]
)
@pytest.mark.parametrize("kind", MODELS)
def test_saved_models_load(library, kind, name, mmap, limit, sentences, tmp_path):
    terms = library.corpora.Dictionary(sentences[:24])
    corpus = [terms.doc2bow(words) for words in sentences[:24]]
    model = MODELS[kind](library, corpus, terms, str(tmp_path / "shard"))
    expected = list(
        map(matutils.any2sparse, map(model.normalize, corpus) if kind == "norm" else model[corpus])
    )
    model.save(str(tmp_path / name), sep_limit=limit)
    loaded = fastsem.load(tmp_path / name, mmap)
    loaded.save(tmp_path / "again")
    for copy in loaded, fastsem.load(tmp_path / "again"):
        assert type(copy).__module__.startswith("fastsem")
        assert_same_bags(map(matutils.any2sparse, copy[corpus]), expected, 1e-5)


@pytest.mark.parametrize("library", [fastsem, gensim], ids=lambda library: library.__name__)
def test_saved_corpora_and_wmd_load(library, sentences, corpus_path, tmp_path):
    def copy(thing):
        thing.save(str(tmp_path / "saved"))
        return fastsem.load(tmp_path / "saved")

    terms = library.corpora.Dictionary(sentences[:9])
    assert copy(terms).doc2bow(sentences[0]) == terms.doc2bow(sentences[0])
    corpus_path.write_text("plain words\nother words\n")
    assert list(copy(library.corpora.TextCorpus(str(corpus_path)))) == list(TextCorpus(corpus_path))
    MmCorpus.serialize(tmp_path / "c.mm", [[(0, 1)], []])
    if library is fastsem:  # gensim cannot pickle its own
        assert list(copy(MmCorpus(tmp_path / "c.mm"))) == [[(0, 1)], []]
    vectors = vectors_for(terms.token2id)
    index = library.similarities.WmdSimilarity(
        sentences[:3], vectors if library is fastsem else vectors.to_gensim()
    )
    np.testing.assert_allclose(copy(index)[sentences[3]], index[sentences[3]], rtol=1e-5)


def test_files_of_the_first_release_open():
    saved = fastsem.load(Path(__file__).parents[1] / "data" / "documents-v1.model")
    for phrases in saved.phrases, saved.frozen:
        assert phrases[["graph", "minors"]] == ["graph_minors"]
    assert saved.smart[[(0, 1)]] == [(0, pytest.approx(0.1267, abs=1e-4))]
    assert saved.entropy[[(0, 1)]] == [(0, 1)]
    assert [index.search("trees")[0][0] for index in saved.indexes] == [5, 5, 5]
    assert saved.sharded[common_corpus[3]].argmax() == 3
    for model in saved.unfinished:
        model.resume(common_texts * 9)
        assert len(model.loss_history) == 2
