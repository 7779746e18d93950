"""The quality matrix: fastsem beside gensim, over corpora, models, settings and threads.

python benchmarks/matrix.py --english en.txt --test-sets eval/ --cache gensim-scores/

A recipe is a corpus, a model and its settings. gensim trains it on one thread, and fastsem in
several ways. Each way and score makes a cell, which misses if fastsem's mean over the seeds is
below gensim's by more than 0.02, and by more than gensim's own spread. Corpora whose paths are not
given are left out. gensim trains without the options that it lacks, and meets an effort of
`fastsem.train` with its default skip-gram.
"""

import argparse
import contextlib
import functools
import hashlib
import importlib
import json
import logging
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from matrix_corpora import CORPORA, Corpus
from matrix_scores import documents, scores

import fastsem
from fastsem.training import engines

MARGIN = 0.02

_TREE = {"hs": 1, "negative": 0}
_WORD_MODES = {
    "skipgram": {"sg": 1},
    "cbow": {},
    "cbow-sum": {"cbow_mean": 0},
    "skipgram-hs": {"sg": 1} | _TREE,
    "cbow-hs": _TREE,
}
_DOCUMENT_MODES = {
    "dbow": {"dm": 0},
    "dbow-words": {"dm": 0, "dbow_words": 1},
    "dbow-hs": {"dm": 0} | _TREE,
    "dm": {},
    "dm-sum": {"cbow_mean": 0},  # gensim ignores dm_mean
    "dm-concat": {"dm_concat": 1},
    "dm-hs": _TREE,
}
_OWN_MODES = {
    "cbow-positions": {"position_weights": True},
    "cbow-hs-positions": {"position_weights": True, "row_rates": True} | _TREE,
    "cbow-rates": {"row_rates": True, "shuffle": True, "final_vectors": "summed"},
    "skipgram-rates": {"sg": 1, "row_rates": True, "shuffle": True, "final_vectors": "summed"},
}
_OWN_OPTIONS = {"position_weights", "row_rates", "shuffle", "final_vectors", "effort"}
_WORD_MODES |= _OWN_MODES
EFFORTS = {name: ("Word2Vec", {"effort": name}) for name in ("quick", "good", "best")}
MODELS = {
    **{name: ("Word2Vec", mode) for name, mode in _WORD_MODES.items()},
    **{f"fasttext-{name}": ("FastText", mode) for name, mode in _WORD_MODES.items()},
    **{name: ("Doc2Vec", mode) for name, mode in _DOCUMENT_MODES.items()},
    **EFFORTS,
}
#: "further" trains on half of the lines, then adds the other half's words and trains on that.
SETTINGS = [
    *("", "further", "sample=0", "alpha=0.05", "alpha=0.1"),
    *("negative=1", "negative=20", "negative=50", "window=2", "window=15", "window=50"),
]
#: Threads, which take turns where there are fewer cores; repeatable runs; and Dask's workers.
WAYS = ["1", "2", "16", "64", "deterministic-2", "deterministic-16", "dask-2"]


class Recipe(NamedTuple):
    corpus: str
    model: str
    settings: str = ""

    def __str__(self) -> str:
        return " ".join(self).strip()

    @property
    def options(self) -> dict[str, Any]:
        kind, mode = MODELS[self.model]
        if self.model in EFFORTS:
            return {"vector_size": 32} | mode
        given = {key: json.loads(value) for key, value in re.findall(r"(\w+)=(\S+)", self.settings)}
        usual = {"vector_size": 32, "epochs": 10 if self.corpus == "english-50k" else 3}
        return usual | ({"bucket": 200_000} if kind == "FastText" else {}) | mode | given


#: Always run: those that have gone wrong before, and all that there is time for on large corpora.
FIXED = [
    Recipe("ids", "fasttext-skipgram", "alpha=0.05"),
    Recipe("urls", "fasttext-skipgram", "alpha=0.05"),
    Recipe("ids", "fasttext-skipgram-hs"),
    Recipe("timestamps", "fasttext-cbow", "alpha=0.05"),
    Recipe("skewed-items", "cbow", "epochs=5"),
    Recipe("skewed-items", "cbow", "negative=20"),
    Recipe("skewed-items", "cbow", "negative=1 epochs=5"),
    Recipe("sorted-items", "fasttext-skipgram"),
    Recipe("numbered-items", "fasttext-skipgram", "alpha=0.05"),
    Recipe("small-graph", "skipgram", "sample=0 epochs=5"),
    Recipe("long-lines", "skipgram", "negative=1"),
    Recipe("english-500k", "fasttext-cbow", "epochs=8"),
    Recipe("many-items", "cbow", "alpha=0.05"),
    Recipe("many-items", "skipgram"),
    *(Recipe(corpus, effort) for corpus in ("korean", "many-items") for effort in EFFORTS),
    Recipe("skewed-items", "cbow-positions", "alpha=0.1"),
    Recipe("ids", "fasttext-skipgram-rates", "alpha=0.05"),
    Recipe("english-17m", "cbow", "vector_size=100 epochs=2"),
    Recipe("english-17m", "skipgram", "epochs=1"),
    Recipe("english-17m", "fasttext-cbow", "epochs=1"),
]
_LARGE = {"many-items", "english-17m"}


class Cell(NamedTuple):
    recipe: Recipe
    way: str
    score: str
    ours: list[float]
    theirs: list[float]

    @property
    def slack(self) -> float:
        """Below zero for a miss."""
        allowed = max(MARGIN, np.ptp(self.theirs))
        return float(np.mean(self.ours) - np.mean(self.theirs) + allowed)

    def __str__(self) -> str:
        return (
            f"{self.recipe!s:56} {self.way:16} {self.score:10} {np.mean(self.ours):.3f} / "
            f"{np.mean(self.theirs):.3f} spread {np.ptp(self.theirs):.3f}"
        ) + " MISS" * (self.slack < 0)


def sampled(corpus: str, count: int, draw: int) -> Iterator[Recipe]:
    """Distinct models and settings, but for pairs that mean nothing or would take gensim long."""
    chance = random.Random(f"{corpus} {draw}")
    for model in chance.sample(list(MODELS), count):
        settings = chance.choice(SETTINGS)
        while not _suits(model, settings):
            settings = chance.choice(SETTINGS)
        yield Recipe(corpus, model, settings)


def _suits(model: str, settings: str) -> bool:
    kind, mode = MODELS[model]
    if settings in ("window=50", "negative=50") and model != "skipgram":
        by_pairs = mode.get("sg") or mode.get("dbow_words") or mode.get("dm_concat")
        if by_pairs:
            return False
    return not (
        (model in EFFORTS and settings)
        or ("negative" in settings and "hs" in mode)
        or ("window" in settings and model in ("dbow", "dbow-hs"))
        or (settings == "further" and kind == "Doc2Vec")
    )


def ways_for(recipe: Recipe, draw: int) -> list[str]:
    """Two threads, which most users have, and two other ways."""
    local = MODELS[recipe.model][0] == "Doc2Vec" or recipe.settings == "further"
    ways = [way for way in WAYS if not (local and way.startswith("dask"))]
    if recipe in FIXED:
        return ways
    ways.remove("2")
    return ["2", *random.Random(f"{recipe} {draw}").sample(ways, 2)]


def _for_gensim(options: dict[str, Any]) -> dict[str, Any]:
    known = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
    return known | ({"sg": 1} if "effort" in options else {})


def train(library: str, recipe: Recipe, corpus: Corpus, **more: Any) -> Any:
    models, lines = importlib.import_module(f"{library}.models"), corpus.lines
    kind = getattr(models, MODELS[recipe.model][0])
    if kind is models.Doc2Vec:
        lines = [models.doc2vec.TaggedDocument(w, [n]) for n, w in enumerate(documents(corpus))]
    options = recipe.options | more
    if library == "gensim":
        options = _for_gensim(options)
    elif recipe.model in EFFORTS:
        kind = fastsem.train
    if "further" not in recipe.settings:
        return kind(lines, **options)
    model, rest = kind(lines[::2], **options), lines[1::2]
    model.build_vocab(rest, update=True)
    model.train(rest, total_examples=len(rest), epochs=model.epochs)
    return model


class Matrix(contextlib.ExitStack):
    def __init__(self, seeds: int, test_sets: Path | None = None, cache: Path | None = None):
        super().__init__()
        self._seeds, self._test_sets = range(1, seeds + 1), test_sets
        self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._cache = cache or self._scratch
        self._cache.mkdir(exist_ok=True)
        self._client = functools.cache(self._start_cluster)

    def cells(self, recipe: Recipe, corpus: Corpus, ways: list[str]) -> Iterator[Cell]:
        text = "".join(" ".join(words) + "\n" for words in corpus.lines).encode()
        (self._scratch / "corpus.txt").write_bytes(text)
        digest = hashlib.sha256(text).hexdigest()
        theirs = [self._gensim(recipe, corpus, digest, seed) for seed in self._seeds]
        for way in ways:
            ours = [self._fastsem(recipe, corpus, way, seed) for seed in self._seeds]
            for score in theirs[0]:
                both = ([found.get(score, 0) for found in runs] for runs in (ours, theirs))
                yield Cell(recipe, way, score, *both)

    def _gensim(self, recipe: Recipe, corpus: Corpus, digest: str, seed: int) -> dict[str, float]:
        version = importlib.import_module("gensim").__version__
        recipe = recipe._replace(model="good") if recipe.model in EFFORTS else recipe  # all alike
        key = repr((version, digest, recipe, recipe.options, seed, bool(self._test_sets)))
        path = self._cache / f"{hashlib.sha256(key.encode()).hexdigest()[:20]}.json"
        if not path.exists():
            model = train("gensim", recipe, corpus, workers=1, seed=seed)
            path.write_text(json.dumps(scores(model, corpus, self._test_sets)))
        return json.loads(path.read_text())

    def _fastsem(self, recipe: Recipe, corpus: Corpus, way: str, seed: int) -> dict[str, float]:
        """A run that diverges has no scores, which count as zeros."""
        manner, _, workers = way.rpartition("-")
        try:
            if manner == "dask":
                model = self._on_cluster(recipe, int(workers), seed)
            else:
                options = {"workers": int(workers), "deterministic": bool(manner), "seed": seed}
                with mock.patch.object(engines, "machine_cores", return_value=int(workers)):
                    model = train("fastsem", recipe, corpus, **options)
        except FloatingPointError as error:
            print(f"{recipe}, {way}: {error}", file=sys.stderr)
            return {}
        return scores(model, corpus, self._test_sets)

    def _on_cluster(self, recipe: Recipe, workers: int, seed: int) -> Any:
        from fastsem import distributed, models

        path = self._scratch / "corpus.txt"
        if recipe.model in EFFORTS:
            client = self._client(workers)
            return fastsem.train(corpus_file=path, client=client, **recipe.options, seed=seed)
        model = getattr(models, MODELS[recipe.model][0])(**recipe.options, seed=seed)
        shard_bytes = path.stat().st_size // workers + 1
        return distributed.train(self._client(workers), model, path, shard_bytes=shard_bytes)

    def _start_cluster(self, workers: int) -> Any:
        from distributed import Client

        options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        return self.enter_context(Client(n_workers=workers, **options))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    for language in "english", "korean", "portuguese":
        add(f"--{language}", type=Path, help="tokens between spaces, a paragraph on each line")
    for kind, each in ("topics", "topic"), ("logs", "system"), ("code", "package"):
        add(f"--{kind}", type=Path, help=f"a folder with a file for each {each}")
    add("--test-sets", type=Path, help="has questions-words.txt and analogies-pt-br.txt")
    add("--cache", type=Path, help="a folder that keeps gensim's scores between runs")
    add("--seeds", type=int, default=3)
    add("--recipes", type=int, default=3, help="how many are drawn for each corpus")
    add("--draw", type=int, default=0, help="another number draws other recipes and ways")
    add("--only", default="", help="a regular expression that recipes must match")
    add("--ways", nargs="*", help=f"in place of those drawn from {', '.join(WAYS)}")
    return parser.parse_args()


def main() -> None:
    options, cells, started = parse_options(), [], time.monotonic()
    logging.disable(logging.WARNING)
    with Matrix(options.seeds, options.test_sets, options.cache) as matrix:
        for name, source in CORPORA.items():
            recipes = [recipe for recipe in FIXED if recipe.corpus == name]
            recipes += [] if name in _LARGE else sampled(name, options.recipes, options.draw)
            recipes = [recipe for recipe in recipes if re.search(options.only, str(recipe))]
            paths = [getattr(options, source.option)] if source.option else []
            if not recipes or None in paths:
                continue
            corpus = source.make(*paths)
            for recipe in dict.fromkeys(recipes):
                ways = ways_for(recipe, options.draw) if options.ways is None else options.ways
                for cell in matrix.cells(recipe, corpus, ways):
                    print(cell, flush=True)
                    cells.append(cell)
    misses, minutes = sum(cell.slack < 0 for cell in cells), (time.monotonic() - started) / 60
    print(f"\n{misses} of {len(cells)} cells miss, in {minutes:.0f} minutes. The worst:")
    print(*sorted(cells, key=lambda cell: cell.slack)[: max(misses, 10)], sep="\n")
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
