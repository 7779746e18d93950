"""Evaluation, senses, plots and the transformers."""

import math

import gensim
import matplotlib
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastsem
from fastsem import evaluation, plot
from fastsem.evaluation.tagging import entities
from fastsem.models import FastText, KeyedVectors, Word2Vec
from fastsem.sklearn import EmbeddingVectorizer, LsaTransformer, TfidfVectorizer

matplotlib.use("agg")


@pytest.fixture(scope="module")
def model(sentences):
    return Word2Vec(sentences, vector_size=16, workers=1)


def vectors_of(keys, rows):
    vectors = KeyedVectors(len(rows[0]))
    vectors.add_vectors(keys, rows)
    return vectors


@pytest.fixture
def tests(tmp_path, sentences):
    (tmp_path / "q.txt").write_text(": known\nA1 B1 A2 B2\n: unknown\nw x y z\n")
    (tmp_path / "p.csv").write_text("first,second,score\na1,a2,9\na1,b1,1\nc1,c2,9\nx,y,2\n")
    tags = {"a": "I-PER", "b": "B-LOC"}
    tagged = (
        f"h1 X O\n{words[0].upper()} X {tags.get(words[0][0], 'O')}\n\n"
        for words in sentences[:240]
    )
    (tmp_path / "t.conll").write_text("-DOCSTART- O\n\n" + "".join(tagged))
    return evaluation.TestSets.at(tmp_path)


def test_scores_side_by_side(model, tests, rng):
    keys = model.wv.index_to_key
    noise = vectors_of(keys, rng.standard_normal((len(keys), 16)))
    scores = evaluation.evaluate(
        {"good": model, "noise": noise, "few": vectors_of(["h1"], [[1]])}, tests
    )
    found = {(s.model, s.test, s.section): (s.value, s.coverage) for s in scores}
    assert found["good", "p.csv", None] == (pytest.approx(0.866, abs=1e-3), 0.75)
    assert found["good", "q.txt", None][1] == 0.5
    assert math.isnan(found["good", "q.txt", "unknown"][0])
    assert found["good", "t.conll", None] == (1, 1)
    assert found["noise", "t.conll", None][0] < 0.6
    rows = evaluation.table(scores)
    assert (rows[0][2:], rows[2][2::2]) == (["good", "noise", "few"], ["0.866 (75%)", "- (0%)"])
    assert len(evaluation.table(scores, sections=True)) == len(rows) + 2


def test_files_of_one_name_get_a_row_each(model, tmp_path):
    for folder, scores in ("alike", (9, 1, 9)), ("unlike", (1, 9, 1)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "p.csv").write_text("a1,a2,{}\na1,b1,{}\nc1,c2,{}\n".format(*scores))
    tests = evaluation.TestSets.at(tmp_path / "alike", tmp_path / "unlike")
    assert evaluation.table(evaluation.evaluate({"model": model}, tests))[1:] == [
        [str(tmp_path / "alike" / "p.csv"), "Spearman", "0.866 (100%)"],
        [str(tmp_path / "unlike" / "p.csv"), "Spearman", "-0.866 (100%)"],
    ]


def test_entities_in_each_scheme():
    tags = ["I-A", "I-A", "B-A", "I-B", "O", "S-A", "B-A", "E-A", "I-A", "I-A"]
    found = list(entities(tags, [0] * 9 + [1]))
    assert [(a, b) for a, b, _ in found] == [
        (0, 2),
        (2, 3),
        (3, 4),
        (5, 6),
        (6, 8),
        (8, 9),
        (9, 10),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,O\n", "line 1"), ("a O\n\nb B-X\n\nc O\n", "only there"), ("", "empty")],
)
def test_bad_tagged_files(model, tmp_path, text, message):
    (tmp_path / "t.conll").write_text(text)
    with pytest.raises(ValueError, match=message):
        evaluation.tagging_f1(model.wv, tmp_path / "t.conll")


def test_a_word_of_two_topics_has_two_senses(sentences):
    merged = [["bank" if word in ("a1", "e1") else word for word in words] for words in sentences]
    senses = evaluation.WordSenses(Word2Vec(merged, sg=1, vector_size=16, workers=1), atoms=8)
    groups = ["".join({word[0] for word in sense.words}) for sense in senses.senses("bank")]
    assert sorted(groups) == ["a", "e"]
    assert len(senses.senses("c2")) == 1


@pytest.mark.parametrize("method", ["pca", "svd", "tsne"])
def test_labels_are_plain_text_and_apart(method, rng):
    keys = ["$x$", r"$\frac$", "_a", "tab\t", 7, *(f"word{n}" for n in range(40))]
    axes = plot.words(vectors_of(keys, rng.standard_normal((45, 5))), method=method)
    axes.figure.draw_without_rendering()
    assert [label.get_text() for label in axes.texts[:5]] == [
        "$x$",
        r"$\frac$",
        "_a",
        r"tab\t",
        "7",
    ]
    boxes = [label.get_window_extent() for label in axes.texts]
    assert sum(box.count_overlaps(boxes) - 1 for box in boxes) <= 2
    matplotlib.pyplot.close()


def test_the_other_plots(model, tmp_path):
    points = plot.neighbourhoods(model, ["a1", "b1"], topn=3).collections[0].get_offsets()
    assert np.sign(points[:, 0]).sum() == 0 < points[0, 0] * -points[1, 0]
    assert len(plot.analogies(model, [("a1", "b1")]).texts) == 3
    axes = plot.loss({r"_$\oops$": model})
    axes.figure.savefig(tmp_path / "loss.png")
    assert list(axes.lines[0].get_ydata()) == model.loss_history
    assert axes.get_legend().get_texts()[0].get_text() == r"_$\oops$"
    plot.export_projector(vectors_of(["a\tb", " "], [[1, 2], [3, 0.5]]), tmp_path)
    assert (tmp_path / "metadata.tsv").read_text() == "a\\tb\n' '\n"
    assert (tmp_path / "vectors.tsv").read_text() == "1\t2\n3\t0.5\n"
    matplotlib.pyplot.close("all")


@pytest.mark.parametrize("unit_words", [True, False])
@pytest.mark.parametrize("subwords", [True, False])
def test_means_match_gensim(model, sentences, unit_words, subwords):
    model = FastText(sentences[:200], vector_size=8, bucket=99) if subwords else model
    texts, theirs = [*sentences[:50], ["unknown"], ["a1", "unknown"]], model.wv.to_gensim()
    assert isinstance(theirs, gensim.models.KeyedVectors)
    expected = [theirs.get_mean_vector(words, pre_normalize=unit_words) for words in texts]
    vectorizer = EmbeddingVectorizer(model, unit_words=unit_words).fit([])
    for documents in texts, (", ".join(words).upper() for words in texts):
        assert_allclose(vectorizer.transform(documents), expected, atol=1e-6)
    assert not vectorizer.transform([[]]).any()


def test_weighted_means(model, sentences, tmp_path):
    texts, keys = sentences[:99], model.wv.index_to_key
    tfidf = TfidfVectorizer(analyzer=list, vocabulary=keys, norm="l1").fit_transform(texts)
    found = EmbeddingVectorizer(model, "tfidf", unit_words=False).fit_transform(texts)
    assert_allclose(found, tfidf @ model.wv.vectors, atol=1e-5)
    counts = (
        TfidfVectorizer(analyzer=list, vocabulary=keys, norm=None, use_idf=False)
        .fit_transform(texts)
        .toarray()
    )
    means = counts * (1e-3 / (1e-3 + counts.sum(0) / counts.sum())) @ model.wv.vectors / 20
    common = np.linalg.svd(means)[2][0]
    model.save(tmp_path / "model")
    EmbeddingVectorizer(str(tmp_path / "model"), "sif", False).fit(texts).save(tmp_path / "saved")
    found = fastsem.load(tmp_path / "saved").transform(texts)
    assert_allclose(found, means - np.outer(means @ common, common), atol=1e-4)


def test_lsa_matches_truncated_svd():
    matrix = scipy.sparse.diags(0.9 ** np.arange(400)) @ scipy.sparse.random(
        400, 300, 0.1, random_state=0
    )
    ours, theirs = LsaTransformer(5).fit(matrix), TruncatedSVD(5, algorithm="arpack").fit(matrix)
    assert_allclose(ours.singular_values_, theirs.singular_values_, rtol=1e-4)
    assert_allclose(ours.transform(matrix), theirs.transform(matrix), atol=1e-3)


@parametrize_with_checks([LsaTransformer(2), EmbeddingVectorizer(), TfidfVectorizer()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_grid_searches(sentences):
    texts, topics = list(map(" ".join, sentences[:240])), [words[0][0] for words in sentences[:240]]
    trained = EmbeddingVectorizer(
        training={"vector_size": 8, "min_count": 1, "epochs": 30, "sample": 0}
    )
    for steps, grid in (
        ([trained], {"embeddingvectorizer__weighting": ["mean", "sif"]}),
        ([TfidfVectorizer(), LsaTransformer()], {"lsatransformer__n_components": [2, 8]}),
    ):
        search = GridSearchCV(make_pipeline(*steps, LogisticRegression()), grid, cv=2).fit(
            texts, topics
        )
        assert search.best_score_ > 0.95
        assert len(search.best_estimator_[:-1].get_feature_names_out()) == 8
