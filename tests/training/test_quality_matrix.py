"""A seeded slice of benchmarks/matrix.py, on corpora that are made here or come with gensim."""

import pytest
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess
from matrix import Matrix, Recipe
from matrix_corpora import CORPORA

from fastsem.models import FastText

SLICE = [
    Recipe("skewed-items", "cbow", "negative=20"),
    Recipe("skewed-items", "cbow", "negative=1 epochs=5"),
    Recipe("skewed-items", "skipgram", "alpha=0.1"),
    Recipe("skewed-items", "cbow", "further"),
    Recipe("numbered-items", "fasttext-skipgram", "alpha=0.05"),
    Recipe("small-graph", "skipgram", "sample=0 epochs=5"),
    Recipe("skewed-items", "cbow-positions", "alpha=0.1"),
    Recipe("flat-items", "quick"),
    Recipe("padded", "dbow", "epochs=5"),
]


@pytest.mark.parametrize("recipe", SLICE, ids=str)
def test_no_cell_is_below_gensim(recipe):
    corpus = CORPORA[recipe.corpus].make()
    with Matrix(seeds=2) as matrix:
        cells = list(matrix.cells(recipe, corpus, ["2", "64", "deterministic-16"]))
    assert len(cells) == 3
    assert not [str(cell) for cell in cells if cell.slack < 0]


@pytest.mark.parametrize("mode", [{"alpha": 0.05}, {"hs": 1, "negative": 0}], ids=str)
@pytest.mark.parametrize("name", ["1000{:03}", "https://www.example.com/products/item?id={}"])
def test_a_block_of_look_alikes_leaves_the_other_words_alone(name, mode, rng):
    with open(datapath("lee_background.cor"), encoding="utf-8") as file:
        prose = list(map(simple_preprocess, file))
    block = [list(map(name.format, line)) for line in rng.integers(300, size=(500, 10))]
    settings = {"sg": 1, "vector_size": 32, "epochs": 3, "bucket": 50_000, "workers": 1} | mode
    clean, mixed = (
        FastText(prose, **settings),
        FastText(prose[:150] + block + prose[150:], **settings),
    )
    words = clean.wv.index_to_key
    assert abs(mixed.wv[words]).max() < 3 * abs(clean.wv[words]).max()
    assert mixed.loss_history[-1] < 1.2 * clean.loss_history[-1]
