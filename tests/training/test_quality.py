"""Where shared negatives and copied rows could hurt: little text, tiny vocabularies, many threads.

Models are compared by their loss on held-out text, under one evaluator.
"""

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

from fastsem.corpora import EncodedCorpus
from fastsem.models import FastText, Word2Vec

MODES = [
    {"sg": 1},
    {"sg": 0},
    {"sg": 1, "window": 10, "negative": 15},
    {"sg": 1, "hs": 1, "negative": 0},
]


def held_out_loss(model, sentences):
    """The mean loss of predicting a word from its neighbours, with every negative by its share."""
    wv, known = model.wv, model.wv.key_to_index
    lines = [[known[word] for word in words if word in known] for words in sentences]
    left, centre, right = np.array([t for r in lines for t in zip(r, r[1:], r[2:], strict=False)]).T
    hidden = wv.vectors[left] if model.sg else (wv.vectors[left] + wv.vectors[right]) / 2
    if model.hs:
        paths = zip(hidden, wv.expandos["point"][centre], wv.expandos["code"][centre], strict=True)
        return np.mean(
            [np.logaddexp(0, (2.0 * c - 1) * (model.syn1[p] @ h)).sum() for h, p, c in paths]
        )
    scores, noise = hidden @ model.syn1neg.T, wv.expandos["count"] ** 0.75
    hits = np.logaddexp(0, -scores[np.arange(len(centre)), centre])
    return np.mean(hits + model.negative * np.logaddexp(0, scores) @ (noise / noise.sum()))


def walks(count, seed):
    """On 36 nodes in 3 communities, which are node // 12."""
    rng = np.random.default_rng(0)
    together = np.equal.outer(np.arange(36) // 12, np.arange(36) // 12)
    edges = np.triu(rng.random((36, 36)) < np.where(together, 0.5, 0.03), 1)
    odds = np.cumsum(edges | edges.T, axis=1) / (edges | edges.T).sum(axis=1, keepdims=True)
    rng, steps = np.random.default_rng(seed), [np.arange(count) % 36]
    for _ in range(39):
        steps.append((odds[steps[-1]] < rng.random((count, 1))).sum(axis=1))
    return np.transpose(steps).astype(str).tolist()


def neighbours_in_community(model):
    nearest = (model.wv.most_similar(node, topn=5) for node in map(str, range(36)))
    return np.mean(
        [[int(key) // 12 == n // 12 for key, _ in found] for n, found in enumerate(nearest)]
    )


@pytest.mark.parametrize("mode", MODES)
def test_a_small_corpus(mode):
    with open(datapath("lee_background.cor")) as file:
        text = list(map(gensim.utils.simple_preprocess, file))
    ours, theirs = (
        held_out_loss(
            kind(text[20:], vector_size=32, epochs=10, workers=workers, **mode), text[:20]
        )
        for kind, workers in ((Word2Vec, 2), (gensim.models.Word2Vec, 1))
    )
    assert ours < theirs * 1.02


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("sample", [0, 1e-3])
def test_walks_on_a_small_graph(mode, sample):
    ours, theirs = (
        kind(walks(720, 1), vector_size=32, sample=sample, workers=workers, **mode)
        for kind, workers in ((Word2Vec, 2), (gensim.models.Word2Vec, 1))
    )
    assert held_out_loss(ours, walks(72, 2)) < held_out_loss(theirs, walks(72, 2)) * 1.03
    assert neighbours_in_community(ours) > neighbours_in_community(theirs) - 0.06


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("workers", [2, 4, 16])
def test_many_threads_on_rows_that_all_of_them_copy(mode, workers, monkeypatch):
    """Runs differ by a few percent. Copies merged without care lose 50% and more."""
    monkeypatch.setattr("fastsem.training.engines.machine_cores", lambda: workers)
    monkeypatch.setattr("fastsem.training.convergence.WORDS_PER_THREAD", 1)
    text = walks(20_000, 1)
    many, one = (
        Word2Vec(text, vector_size=32, sample=0, epochs=4, workers=count, **mode)
        for count in (workers, 1)
    )
    assert held_out_loss(many, walks(72, 2)) < held_out_loss(one, walks(72, 2)) * 1.1
    assert neighbours_in_community(many) > neighbours_in_community(one) - 0.1


def test_a_high_rate_and_a_wide_window_on_few_words(rng):
    """Shared negatives push pairs far to the wrong side here. gensim's loss ends at 1.10."""
    text = rng.integers(0, 25, (25_000, 40)) + 25 * rng.integers(0, 8, (25_000, 1))
    model = Word2Vec(text, sg=1, alpha=0.05, window=10, workers=1, epochs=2, vector_size=32)
    assert model.loss_history[-1] < 1.15


def in_topics(rng, names, lines):
    """Zipf's law within each of 20 topics."""
    shares = 1 / np.arange(1, len(names) // 20 + 1)
    ranks = rng.choice(len(shares), (lines, 40), p=shares / shares.sum())
    numbers = 20 * ranks + rng.integers(20, size=(lines, 1))
    return EncodedCorpus(np.array(names, object)[numbers].tolist())


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
def test_the_start_of_a_long_cbow_run_on_64_cores(kind, rng, monkeypatch):
    """Such a run has every thread copy thousands of rows, whose steps together overshoot."""
    monkeypatch.setattr("fastsem.training.engines.machine_cores", lambda: 64)
    monkeypatch.setattr("fastsem.training.convergence.MERGES", 1)
    monkeypatch.setattr("fastsem.training.convergence.WORDS_PER_THREAD", 1)
    text = in_topics(rng, ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(5000)], 200_000)
    many, few = (kind(text, vector_size=32, alpha=0.05, epochs=2, workers=n) for n in (64, 2))
    assert many.loss_history[-1] < 1.3 * few.loss_history[-1]


@pytest.mark.parametrize("sg", [0, 1])
def test_keys_that_share_most_of_their_ngrams(sg, rng):
    text = in_topics(rng, [f"item{number}" for number in range(5000)], 25_000)
    vectors = FastText(text, vector_size=32, alpha=0.05, sg=sg, epochs=3).wv
    keys = vectors.index_to_key[:100]
    gaps = [int(key[4:]) - int(vectors.most_similar(key)[0][0][4:]) for key in keys]
    assert np.mean(np.array(gaps) % 20 == 0) > 0.95
