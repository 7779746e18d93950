"""What the sweep's statements can name. Each is made when needed, by the library under test."""

import importlib
import itertools
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from measure import Lines

COMMUNITIES = 20
MODULES = "models", "corpora", "similarities", "matutils", "utils", "parsing"


def planted(keys: int, skew: float, shape: tuple[int, int]) -> Any:
    """Rows of numbers, mostly of one community: their remainder by COMMUNITIES."""
    random, members = np.random.default_rng(0), keys // COMMUNITIES
    shares = np.arange(1.0, members + 1) ** -skew
    community = random.integers(COMMUNITIES, size=(shape[0], 1))
    community = community + (random.random(shape) < 0.3) * random.integers(99, size=shape)
    return (
        random.choice(members, shape, p=shares / shares.sum()) * COMMUNITIES
        + community % COMMUNITIES
    )


class Texts:
    """The same for both libraries."""

    def __init__(self, corpus: Path, folder: Path) -> None:
        self.corpus, self.out = corpus, str(folder / "out")

    def _written(self, name: str, sentences: list[list[str]]) -> str:
        path = Path(self.out).with_name(name)
        path.write_text("".join(" ".join(words) + "\n" for words in sentences), "utf-8")
        return str(path)

    @cached_property
    def text(self) -> list[list[str]]:
        return list(itertools.islice(Lines(self.corpus), 30_000))

    @cached_property
    def file(self) -> str:
        return self._written("text.txt", self.text)

    @cached_property
    def stream(self) -> Lines:
        return Lines(Path(self.file))

    @cached_property
    def tiny(self) -> list[list[str]]:
        return self.text[:20]

    @cached_property
    def short(self) -> list[list[str]]:
        return [words[at : at + 4] for words in self.text for at in range(0, len(words), 4)]

    @cached_property
    def strings(self) -> list[str]:
        return [" ".join(words).capitalize() + "." for words in self.text[:5000]]

    @cached_property
    def walks(self) -> Any:
        return planted(10_000, 0, (25_000, 80)).astype(str).tolist()

    @cached_property
    def baskets(self) -> Any:
        return planted(100_000, 1, (250_000, 8)).tolist()

    @cached_property
    def million(self) -> Any:
        return planted(1_300_000, 0.7, (200_000, 25)).astype(str).tolist()

    @cached_property
    def words(self) -> list[str]:
        return ["king", "queen", "water", "city", "three"]

    @cached_property
    def table(self) -> Any:
        return np.random.default_rng(0).normal(size=(1_000_000, 16)).astype(np.float32)

    @cached_property
    def keys(self) -> list[str]:
        return [f"k{number}" for number in range(len(self.table))]


class Inputs:
    def __init__(self, library: str, texts: Texts) -> None:
        self._texts = texts
        self._modules = [importlib.import_module(f"{library}.{name}") for name in MODULES]
        self._modules += [self._modules[0].word2vec, self._modules[0].doc2vec]

    def __getattr__(self, name: str) -> Any:
        for source in self._texts, *self._modules:
            if hasattr(source, name):
                return getattr(source, name)
        raise AttributeError(name)

    @cached_property
    def tagged(self) -> list[Any]:
        return [self.TaggedDocument(words, [i]) for i, words in enumerate(self.text)]

    @cached_property
    def named(self) -> list[Any]:
        return [self.TaggedDocument(words, [f"d{i}"]) for i, words in enumerate(self.short)]

    @cached_property
    def w2v(self) -> Any:
        return self.Word2Vec(self.text, epochs=1, hs=1, workers=2)

    @cached_property
    def wv(self) -> Any:
        return self.w2v.wv

    @cached_property
    def ft(self) -> Any:
        return self.FastText(self.text[:5000], epochs=1, bucket=200_000, workers=2)

    @cached_property
    def d2v(self) -> Any:
        return self.Doc2Vec(self.tagged[:5000], epochs=10, workers=2)

    @cached_property
    def big(self) -> Any:
        vectors = self.KeyedVectors(16)
        vectors.add_vectors(self.keys, self.table)
        return vectors

    @cached_property
    def terms(self) -> Any:
        return self.Dictionary(self.text)

    @cached_property
    def bow(self) -> list[Any]:
        return [self.terms.doc2bow(words) for words in self.text]

    @cached_property
    def tfidf(self) -> Any:
        return self.TfidfModel(self.bow)

    @cached_property
    def lsi(self) -> Any:
        return self.LsiModel(self.bow[:3000], 50, self.terms)

    @cached_property
    def topics(self) -> list[Any]:
        return list(self.lsi[self.bow])

    @cached_property
    def sparse_index(self) -> Any:
        return self.SparseMatrixSimilarity(self.bow, len(self.terms))

    @cached_property
    def dense_index(self) -> Any:
        return self.MatrixSimilarity(self.topics, num_features=50)

    @cached_property
    def few_terms(self) -> Any:
        return self.Dictionary(self.text[:100])

    @cached_property
    def few_bags(self) -> list[Any]:
        return [self.few_terms.doc2bow(words) for words in self.text[:2000]]

    @cached_property
    def related(self) -> Any:
        index = self.WordEmbeddingSimilarityIndex(self.wv)
        return self.SparseTermSimilarityMatrix(index, self.few_terms, nonzero_limit=10)

    @cached_property
    def bigrams(self) -> Any:
        return self.Phrases(self.text)

    @cached_property
    def frozen(self) -> Any:
        return self.bigrams.freeze()

    @cached_property
    def csc(self) -> Any:
        return self.corpus2csc(self.bow)
