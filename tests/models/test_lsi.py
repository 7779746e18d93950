import gensim
import numpy as np
import pytest
import scipy.sparse
from bags import filled_documents
from hypothesis import given

from fastsem import matutils
from fastsem.corpora import Dictionary
from fastsem.models import LsiModel, TfidfModel
from fastsem.models.lsimodel import stochastic_svd


@pytest.fixture(scope="module")
def counts(sentences):
    return Dictionary(sentences).term_document_matrix(sentences)


def exact(matrix, k):
    return np.linalg.svd(matrix.toarray(), compute_uv=False)[:k]


@given(filled_documents)
def test_small_corpora_match_gensim(texts):
    terms = Dictionary(texts)
    corpus = list(terms.corpus2bow(texts))
    ours, theirs = LsiModel(iter(corpus), 20, terms), gensim.models.LsiModel(corpus, 20, terms)
    k = len(theirs.projection.s)
    np.testing.assert_allclose(ours.projection.s[:k], theirs.projection.s, rtol=1e-6)
    topics = matutils.corpus2dense(ours[corpus], 20, dtype=float).T
    plain = matutils.corpus2dense(corpus, len(terms), dtype=float).T
    np.testing.assert_allclose(topics @ topics.T, plain @ plain.T, atol=1e-3)
    np.testing.assert_allclose(topics, ours.transform(corpus), atol=1e-8)


@pytest.mark.usefixtures("kernel")
def test_closer_to_exact_than_gensim(counts):
    matrix = TfidfModel(counts)[counts]
    corpus, settings = matutils.Sparse2Corpus(matrix), {"num_topics": 30, "extra_samples": 20}
    ours, theirs = (
        LsiModel(corpus, **settings),
        gensim.models.LsiModel(corpus, **settings, random_seed=1),
    )
    errors = [np.abs(model.projection.s / exact(matrix, 30) - 1).mean() for model in (ours, theirs)]
    assert errors[0] < min(errors[1], 0.02)
    np.testing.assert_allclose(ours.get_topics() @ ours.get_topics().T, np.eye(30), atol=1e-5)


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
@pytest.mark.parametrize("outlier", [3, 500])
def test_a_long_document_of_rare_terms(counts, scale, outlier):
    rare = scipy.sparse.csc_matrix(np.full((5000, 1), outlier))
    matrix = scipy.sparse.block_diag([counts[:, :400], rare]) * scale
    found = LsiModel(matrix, 9).projection.s
    assert len(found) > 3
    np.testing.assert_allclose(found, exact(matrix, len(found)), rtol=1e-3)


def test_pieces_and_updates_agree_with_one_batch(counts):
    whole, corpus = LsiModel(counts, 8), list(matutils.Sparse2Corpus(counts))
    pieces, updated = LsiModel(iter(corpus), 8, memory_limit=1), LsiModel(corpus[:3], 8)
    updated.add_documents(corpus[3:])
    for model in pieces, updated:
        assert (model.docs_processed, model.num_terms) == (3000, 320)
        np.testing.assert_allclose(model.projection.s, exact(counts, 8), rtol=1e-3)
        np.testing.assert_allclose(model.projection.u, whole.projection.u, atol=0.02)


def test_more_passes_make_up_for_small_pieces(counts):
    matrix, settings = TfidfModel(counts)[counts], {"extra_samples": 10, "memory_limit": 1}
    corpus = list(matutils.Sparse2Corpus(matrix))
    once, more = (LsiModel(corpus, 30, onepass=flag, **settings) for flag in (True, False))
    errors = [np.abs(model.projection.s / exact(matrix, 30) - 1).mean() for model in (once, more)]
    assert errors[1] < errors[0] / 2
    np.testing.assert_allclose(more.get_topics() @ more.get_topics().T, np.eye(30), atol=1e-4)
    with pytest.raises(TypeError, match="read again"):
        LsiModel(iter(corpus), onepass=False)


def test_decay_matches_gensim(counts):
    corpus = list(matutils.Sparse2Corpus(counts))[:90]
    models = (
        kind(corpus, 90, chunksize=20, decay=0.8) for kind in (LsiModel, gensim.models.LsiModel)
    )
    np.testing.assert_allclose(*(model.projection.s[:20] for model in models), rtol=1e-3)


def test_results_do_not_depend_on_threads_and_signs_not_on_seeds(counts):
    one, many = (LsiModel(counts, 5, workers=n).projection.u for n in (1, 3))
    assert np.array_equal(one, many)
    np.testing.assert_allclose(LsiModel(counts, 5, random_seed=7).projection.u, one, atol=1e-3)
    assert (one.max(axis=0) > -one.min(axis=0)).all()


def test_forms_of_output(counts):
    model = LsiModel(counts, 4, {n: f"w{n}" for n in range(320)}, dtype=np.float32)
    u, s, corpus = model.projection.u, model.projection.s, matutils.Sparse2Corpus(counts[:, :5])
    expected = u.T @ counts[:, :5]
    np.testing.assert_allclose(model[counts[:, :5]], expected, atol=1e-5)
    scaled = matutils.corpus2dense(model.__getitem__(corpus, scaled=True), 4)
    np.testing.assert_allclose(scaled, expected / s[:, None], atol=1e-6)
    top = int(u[:, 0].argmax())
    assert model.print_topics(1, 1) == [(0, f'{u[top, 0]:.3f}*"w{top}"')]
    assert model[[]] == model.show_topic(4) == []
    assert len(stochastic_svd(corpus, 9, 320, eps=0.5)[1]) < 4


def test_mistakes_are_named_and_change_nothing():
    model = LsiModel([[(0, 1)], [(1, 2)]], 2, {0: "a", 1: "b"})
    for call in lambda: model[[(2, 1)]], lambda: model.add_documents([[(0, 1)], [(2, 1)]]):
        with pytest.raises(ValueError, match="id 2"):
            call()
    assert (model.docs_processed, model.projection.s.tolist()) == (2, [2, 1])
    with pytest.raises(ValueError, match="empty"):
        LsiModel([[], []])
    with pytest.raises(ValueError, match="no documents"):
        LsiModel([])[[(0, 1)]]
