"""SentenceEncoder against its definition."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from specimens import LINES, TEXT, TINY, table

from fastsem.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from fastsem.similarities import SentenceEncoder
from fastsem.vectors.norms import unit

TEXTS = ["A1, b2 and a1!", "", "zebra", *LINES[:5]]
TOKENS = [["a1", "b2", "and", "a1"], [], ["zebra"], *TEXT[:5]]


@pytest.fixture(scope="module", params=["plain", "half", "fasttext"])
def wv(request):
    if request.param == "fasttext":
        return FastText(TEXT, **TINY, bucket=50).wv
    vectors = Word2Vec(TEXT, **TINY).wv
    vectors.vectors = vectors.vectors.astype("f2" if request.param == "half" else "f4")
    return vectors


@pytest.mark.parametrize("unit_words", [False, True])
@pytest.mark.parametrize("weighting", ["mean", "sif"])
def test_every_route_gives_the_weighted_mean(wv, weighting, unit_words):
    def vector(word):
        own = wv[word].astype("f4")
        return (unit(own) if unit_words else own) * weights.get(word, 1)

    shares = dict(zip(wv.index_to_key, wv.expandos["count"] / sum(map(len, TEXT)), strict=True))
    weights = {w: 0.05 / (0.05 + share) for w, share in shares.items() if weighting == "sif"}
    expected = np.array(
        [np.mean([vector(w) for w in words if w in wv] or [[0] * 3], axis=0) for words in TOKENS]
    )
    if weighting == "sif":
        common = unit(sum(share * vector(word) for word, share in shares.items()))
        expected -= np.outer(expected @ common, common)
    encoder = SentenceEncoder(wv, weighting, unit_words=unit_words, smoothing=0.05)
    for texts in TEXTS, iter(TEXTS), TOKENS, pa.array(TEXTS), TEXTS * 2000:
        assert_allclose(encoder.encode(texts)[-len(TEXTS) :], expected, atol=1e-6)
    assert_allclose(encoder.encode(TEXTS[0], normalize=True), unit(expected[0]), atol=1e-5)


def test_similarity():
    encoder = SentenceEncoder(table(["a", "b", "c"]), "mean")
    one = encoder.similarity("a b", "c")
    assert one == pytest.approx(np.dot(*unit(encoder.encode(["a b", "c"]))))
    assert_allclose(encoder.similarity(["a b", "a", "?"], ["c", "A", "a"]), [one, 1, 0], atol=1e-6)
    assert encoder.encode([]).shape == (0, 2)
    with pytest.raises(ValueError, match="as many texts"):
        encoder.similarity(["a"], "a")


def test_frequencies_come_from_a_corpus_or_from_the_order(tmp_path):
    def weights(**options):
        return SentenceEncoder(tmp_path / "vectors.txt", smoothing=1, **options)._weights[:3]

    table(["a", "b", "c"]).save_word2vec_format(tmp_path / "vectors.txt")
    assert_allclose(weights(), 1 / (1 + np.array([6, 4, 3]) / 13), rtol=1e-6)
    assert_allclose(weights(corpus=["c c c b ? x"]), [1, 1 / 1.25, 1 / 1.75], rtol=1e-6)
    with pytest.raises(ValueError, match="no word that has a vector"):
        weights(corpus=["x"])


def test_vectors_that_grow_are_followed():
    encoder = SentenceEncoder(vectors := KeyedVectors(2), "mean")
    vectors.add_vectors(["a", "b"], [[1, 0], [0, 3]])
    assert encoder.encode("a b").tolist() == [0.5, 1.5]


def test_models_without_word_vectors_are_refused():
    with pytest.raises(ValueError, match="DBOW"):
        SentenceEncoder(Doc2Vec(pa.array(TEXT), dm=0, **TINY))
    with pytest.raises(TypeError, match="expected word vectors"):
        SentenceEncoder({"a": [1]})
