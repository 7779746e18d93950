"""Position weights, row rates and shuffling, against the same sums done position by position."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastsem.corpora import EncodedCorpus
from fastsem.models import FastText, Word2Vec
from fastsem.training import convergence
from fastsem.training.row_rates import rates_for


def prepared(kind, text, rng, **options):
    usual = {"min_count": 1, "sample": 0, "shrink_windows": False, "workers": 1, "window": 3}
    model = kind(vector_size=7, **usual | options)
    model.build_vocab(text)
    network = model._network()
    for weights in network.matrices:
        weights[:] = rng.normal(0, 0.4, weights.shape)
    return model, network


def expected_steps(model, network, text):
    """For each of the network's matrices. Negatives enter by their expected number."""
    steps = [np.zeros(matrix.shape) for matrix in network.matrices]
    grams, weights, rates = network.subwords, network.position_weights, network.rates
    words, outputs = network.vectors, network.matrices[1 + bool(grams)]

    def grams_of(word):
        return grams.rows[grams.starts[word] : grams.starts[word + 1]] if grams else []

    def composed(word):
        total = words[word] + (grams.vectors[grams_of(word)].sum(axis=0) if grams else 0)
        return total / max(len(grams_of(word)), 1) if network.averages_parts else total

    for sentence in text:
        rows = [model.wv.key_to_index[word] for word in sentence]
        for at, centre in enumerate(rows):
            if model.hs:
                chosen, times = model.wv.expandos["point"][centre], 1
                signs = 1.0 - 2 * model.wv.expandos["code"][centre]
            else:
                chosen = np.arange(len(words))
                signs = np.where(chosen == centre, 1, -1)
                times = np.where(chosen == centre, 1, model.negative * network.noise)
            near = [n for n in range(len(rows)) if 0 < abs(n - at) <= model.window]
            for group in [[n] for n in near] if model.sg else [near]:
                slots = [model.window + n - at - (n > at) for n in group]
                taps = np.ones((len(group), 7)) if weights is None else weights[slots]
                inputs = np.reshape([composed(rows[n]) for n in group], (-1, 7))
                sizes = [1 if network.averages_parts else 1 + len(grams_of(rows[n])) for n in group]
                share = 1 / max(sum(sizes), 1)
                hidden = (taps * inputs).sum(axis=0) * (share if model.cbow_mean else 1)
                z = signs * (outputs[chosen] @ hidden + (0 if model.hs else network.bias))
                errors = times * signs / (1 + np.exp(z)) * (z < 6)
                steps[1 + bool(grams)][chosen] += np.outer(errors, hidden)
                gradient = errors @ outputs[chosen]
                for n, step in zip(group, taps * gradient, strict=True):
                    step *= 1 if model.cbow_mean else share
                    steps[0][rows[n]] += step
                    np.add.at(steps[bool(grams)], grams_of(rows[n]), step)
                if weights is not None:
                    steps[-1][slots] += convergence.POSITION_RATE * share * inputs * gradient
    if rates:
        own = [rates.words, *[rates.grams] * bool(grams), rates.nodes if model.hs else rates.words]
        for step, factors in zip(steps, own, strict=False):
            step *= factors[:, None]
    return steps


@pytest.fixture
def text(rng):
    return [[f"w{n % 25}" for n in rng.zipf(1.3, size)] for size in (1, 2, 0, 45, 7, 3, 20)]


@pytest.mark.parametrize("kind", [Word2Vec, FastText])
@pytest.mark.parametrize("loss", [{"hs": 1, "negative": 0}, {"negative": 7}], ids=["hs", "ns"])
@pytest.mark.parametrize(
    "options",
    [
        {"position_weights": True},
        {"position_weights": True, "cbow_mean": 0, "window": 12, "batch_words": 9},
        {"position_weights": True, "row_rates": True, "shuffle": True},
        {"row_rates": True},
        {"row_rates": True, "sg": 1},
    ],
    ids=str,
)
def test_steps_are_those_of_the_plain_sums(text, rng, kind, loss, options):
    """Many short runs even out what is sampled: negatives, and the steps of position weights."""
    runs, copies, rate = 40, 25, 2e-5
    model, network = prepared(kind, text, rng, **{"batch_words": 50} | loss | options)
    expected, before = expected_steps(model, network, text), network.copy().matrices
    found, corpus = [np.zeros_like(step) for step in expected], EncodedCorpus(text * copies)
    for _ in range(runs):
        model.train(corpus, total_examples=1, epochs=1, start_alpha=rate, end_alpha=rate)
        for total, after, start in zip(found, network.matrices, before, strict=True):
            total += (after - start) / (rate * copies * runs)
            after[:] = start
    for total, step in zip(found, expected, strict=True):
        assert np.linalg.norm(total - step) < 0.2 * np.linalg.norm(step)
        assert np.vdot(total, step) / np.vdot(step, step) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("size", [100, 128 * 6, 5000])
@pytest.mark.parametrize("batch_words", [77, 10_000])
def test_shuffling_trains_every_token_once_in_another_order(size, batch_words):
    """Each word's step shows the rate at which it was trained, and so when."""
    text = [[word] * 2 for word in range(size // 2)]
    options = {"vector_size": 1, "min_count": 1, "sample": 0, "hs": 1, "negative": 0, "workers": 1}

    def steps(shuffle, last_rate):
        model = Word2Vec(**options, batch_words=batch_words, shuffle=shuffle)
        model.build_vocab(text)
        model.wv.vectors[:], model.syn1[:] = 0, 1
        model.train(text, total_words=size, epochs=1, start_alpha=1e-6, end_alpha=last_rate)
        return model.wv.vectors

    assert_allclose(steps(True, 1e-6), steps(False, 1e-6), atol=1e-8)
    if size > 500 > batch_words:
        assert not np.allclose(steps(True, 0), steps(False, 0), atol=1e-7)


def test_row_rates_follow_shares_and_keep_the_typical_step():
    uses = np.append(1 / np.arange(1, 1000), 0)
    rates = rates_for(uses)
    assert_allclose(rates_for(1e6 * uses), rates, rtol=1e-5)
    assert np.average(np.log(rates), weights=uses) == pytest.approx(0, abs=1e-5)
    assert (np.diff(rates[:-1]) > 0).all()
    assert_allclose(rates_for(np.full(7, 3.0)), 1, rtol=1e-6)
    assert rates_for(np.array([1e12, 1])).max() == convergence.HIGHEST_ROW_RATE
