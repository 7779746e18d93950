import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem.counting.svd import signs, truncated_svd
from fastsem.models import Cooccurrence, PpmiSvd


@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize(("shape", "rank"), [((300, 400), 1), ((400, 300), 7), ((500, 350), 170)])
def test_svd_against_numpy(shape, rank):
    matrix = scipy.sparse.random(*shape, 0.1, "csr", random_state=0)
    matrix = (scipy.sparse.diags(0.98 ** np.arange(shape[0])) @ matrix).tocsr()
    left, values, right = truncated_svd(matrix, rank, 20, 30, seed=1, threads=2)
    u, s, vt = np.linalg.svd(matrix.toarray(), full_matrices=False)
    assert_allclose(values, s[:rank], rtol=1e-3)
    assert_allclose(left * values @ right.T, u[:, :rank] * s[:rank] @ vt[:rank], atol=2e-3)
    assert_allclose(left.T @ left, np.eye(rank), atol=1e-4)
    left = left * signs(left, left.dtype)
    assert (left.max(axis=0) >= -left.min(axis=0)).all()


def test_dimensions_past_the_rank_are_zeros():
    matrix = scipy.sparse.csr_matrix([[1.0, 2, 0], [2, 4, 0], [0, 0, 3]])
    left, values, right = truncated_svd(matrix, 40, 4, 16, seed=1, threads=1)
    assert_allclose(values, [5, 3] + [0] * 38, atol=1e-5)
    assert_allclose(left * values @ right.T, matrix.toarray(), atol=1e-5)
    assert not left[:, 2:].any()


@pytest.mark.parametrize("exponent", [0, 0.5, 1])
def test_vectors_are_the_scaled_factors(sentences, exponent):
    counts = Cooccurrence(sentences, window=2)
    model = PpmiSvd(counts, vector_size=8, exponent=exponent, shift=2)
    u, s, vt = np.linalg.svd(counts.ppmi(2, 0.75).toarray())
    assert_allclose(np.linalg.norm(model.wv.vectors, axis=0), s[:8] ** exponent, rtol=1e-4)
    assert_allclose(
        model.wv.vectors @ model.context_vectors.T, u[:, :8] * s[:8] @ vt[:8], atol=1e-3
    )
    assert all(model.wv.most_similar(word, topn=1)[0][0][0] == word[0] for word in model.wv)


def test_threads_change_nothing_and_seeds_do_not_flip_signs(sentences, corpus_path, tmp_path):
    model = PpmiSvd(sentences, vector_size=8, workers=1)
    assert_array_equal(PpmiSvd(None, corpus_path, 8, workers=3).wv.vectors, model.wv.vectors)
    assert_allclose(
        PpmiSvd(sentences, vector_size=8, seed=9).wv.vectors, model.wv.vectors, atol=0.01
    )
    model.save(tmp_path / "model")
    assert_array_equal(fastsem.load(tmp_path / "model").wv.vectors, model.wv.vectors)


def test_errors(sentences):
    with pytest.raises(ValueError, match="PPMI matrix is empty"):
        PpmiSvd(sentences, shift=10**6)
    with pytest.raises(TypeError, match="counted already"):
        PpmiSvd(Cooccurrence(sentences), window=3)
