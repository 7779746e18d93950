"""The corpora of the quality matrix. Each has a shape that some shortcut could trip over."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

Lines = list[list[str]]


@dataclass
class Corpus:
    lines: Lines
    #: The group of each word that has one, and of each line if they all do.
    word_groups: dict[str, int] = field(default_factory=dict)
    line_groups: list[int] | None = None
    #: Lines of prose, whose halves should find each other.
    prose: Lines = field(default_factory=list)
    #: The file of analogies, among the test sets.
    analogies: str | None = None


class Source(NamedTuple):
    """`make` takes the path given for `option`, if there is one."""

    make: Callable[..., Corpus]
    option: str | None = None


def first_tokens(lines, tokens: int) -> Lines:
    taken, total = [], 0
    for words in filter(None, lines):
        taken.append(list(map(sys.intern, words)))
        if (total := total + len(words)) >= tokens:
            break
    return taken


def prose(path: Path, tokens: int, analogies: str | None = None) -> Corpus:
    with path.open(encoding="utf-8") as file:
        lines = first_tokens(map(str.split, file), tokens)
    return Corpus(lines, prose=lines, analogies=analogies)


english = partial(prose, analogies="questions-words.txt")


def with_block(path: Path, name: Callable[[int], str], tokens: int) -> Corpus:
    """English with a block in the middle: lines of 10 tokens, each drawn from 300 look-alikes."""
    numbers = np.random.default_rng(0).integers(300, size=(tokens // 10, 10))
    return _interrupted(path, [list(map(name, line)) for line in numbers.tolist()])


def with_repeats(path: Path) -> Corpus:
    line = "this page was last edited and all rights are reserved by its owners"
    return _interrupted(path, [line.split()] * 3000)


def _interrupted(path: Path, block: Lines) -> Corpus:
    corpus = english(path, 440_000)
    half = len(corpus.lines) // 2
    corpus.lines = corpus.lines[:half] + block + corpus.lines[half:]
    return corpus


def by_topic(folder: Path, token: str = r"\S+", tokens: int = 400_000) -> Corpus:
    """A file for each topic, one after another."""
    paths, lines, topics = sorted(folder.iterdir()), [], []
    for topic, path in enumerate(paths):
        text = path.read_text("utf-8", "replace").splitlines()
        lines += first_tokens(map(re.compile(token).findall, text), tokens // len(paths))
        topics += [topic] * (len(lines) - len(topics))
    return _grouped(lines, topics)


def _grouped(lines: Lines, topics: list[int]) -> Corpus:
    """A word that keeps to one topic belongs to it."""
    homes = defaultdict(Counter)
    for topic, words in zip(topics, lines, strict=True):
        for word in words:
            homes[word][topic] += 1
    best = {word: (*home.most_common(1)[0], home.total()) for word, home in homes.items()}
    groups = {word: topic for word, (topic, most, total) in best.items() if most > 0.8 * total}
    return Corpus(lines, groups, topics)


def scrambled(count: int) -> list[str]:
    """Distinct names whose spelling means nothing."""
    numbers = np.random.default_rng(0).choice(26**6, count, replace=False)
    return ["".join(chr(97 + n // 26**place % 26) for place in range(6)) for n in numbers.tolist()]


def baskets(
    count: int = 10_000,
    size: int = 10,
    categories: int = 50,
    items: int = 40,
    skew: float = 1,
    strays: float = 0.3,
    in_order: bool = False,
    name: Callable[[int], str] | None = None,
) -> Corpus:
    """An item log. A basket keeps to a category, but for some strays; items have Zipf's shares."""
    random, total = np.random.default_rng(0), categories * items
    shares = 1 / np.arange(1, items + 1) ** skew
    own = random.integers(categories, size=count)
    own = np.sort(own) if in_order else own
    others = random.integers(categories, size=(count, size))
    chosen = np.where(random.random((count, size)) < strays, others, own[:, None])
    numbers = chosen * items + random.choice(items, (count, size), p=shares / shares.sum())
    names = np.array(list(map(name, random.permutation(total))) if name else scrambled(total))
    groups = {key: number // items for number, key in enumerate(names.tolist())}
    return Corpus(names.astype(object)[numbers].tolist(), groups, own.tolist())


def walks(nodes: int, size: int, inside: float, outside: float, count: int) -> Corpus:
    """Random walks of 40 steps on a graph with communities of `size`, and those odds of an edge."""
    random, groups = np.random.default_rng(0), np.arange(nodes) // size
    odds = np.where(np.equal.outer(groups, groups), inside, outside)
    edges = np.triu(random.random((nodes, nodes)) < odds, 1)
    return walks_on(edges | edges.T, groups, count)


def walks_on(edges: np.ndarray, groups: np.ndarray, count: int, length: int = 40) -> Corpus:
    random, degrees = np.random.default_rng(1), edges.sum(axis=1)
    starts, neighbours = np.cumsum(degrees) - degrees, edges.nonzero()[1]
    steps = [np.resize(np.flatnonzero(degrees), count)]
    for _ in range(length - 1):
        steps.append(neighbours[starts[steps[-1]] + random.integers(degrees[steps[-1]])])
    names = scrambled(len(edges))
    lines = np.array(names, object)[np.transpose(steps)].tolist()
    return Corpus(lines, dict(zip(names, groups.tolist(), strict=True)), groups[steps[0]].tolist())


def shoppers() -> Corpus:
    """Walks between 1,000 users and 500 items, a few of which everybody has."""
    random, groups = np.random.default_rng(0), np.arange(1500) % 20
    odds = np.where(np.equal.outer(groups[:1000], groups[1000:]), 0.2, 0.004)
    edges = np.zeros((1500, 1500), bool)
    edges[:1000, 1000:] = random.random(odds.shape) < odds + 1 / np.arange(1, 501) ** 1.5
    return walks_on(edges | edges.T, groups, 4000)


def reshaped(change: Callable[[list[str], np.random.Generator], Lines], **options) -> Corpus:
    """An item log, each of whose baskets is changed into some lines."""
    corpus, random = baskets(**options), np.random.default_rng(1)
    changed = [change(words, random) for words in corpus.lines]
    groups = np.repeat(corpus.line_groups, list(map(len, changed))).tolist()
    return Corpus([words for lines in changed for words in lines], corpus.word_groups, groups)


def drifting() -> Corpus:
    """Five seasons of an item log, each with items of its own."""
    season = baskets(4000, categories=20)
    lines = [[word + mark for word in words] for mark in "vwxyz" for words in season.lines]
    words = {
        word + mark: 20 * number + group
        for number, mark in enumerate("vwxyz")
        for word, group in season.word_groups.items()
    }
    return Corpus(lines, words, [20 * n + group for n in range(5) for group in season.line_groups])


def table() -> Corpus:
    """Rows of `column=value`, of 12 kinds. A row's values are mostly those of its kind."""
    random = np.random.default_rng(0)
    kinds = random.integers(12, size=20_000)
    others = random.integers(12, size=(len(kinds), 8))
    values = np.where(random.random(others.shape) < 0.6, others, kinds[:, None])
    values += 12 * random.integers(np.arange(1, 9), size=others.shape)
    lines = [[f"column{n}={value}" for n, value in enumerate(row)] for row in values.tolist()]
    words = {word: int(word.split("=")[1]) % 12 for words in lines for word in words}
    return Corpus(lines, words, kinds.tolist())


def kmers() -> Corpus:
    """Overlapping 7-mers of reads from 10 random genomes."""
    random = np.random.default_rng(0)
    genomes = ["".join(random.choice(list("ACGT"), 600)) for _ in range(10)]
    reads = random.integers((10, 560), size=(5000, 2)).tolist()
    lines = [[genomes[n][at : at + 7] for at in range(start, start + 30)] for n, start in reads]
    return _grouped(lines, [n for n, _ in reads])


def letters(path: Path) -> Corpus:
    """Each character is a token, as is often done with Chinese."""
    lines = [list("".join(words)) for words in prose(path, 100_000).lines]
    return Corpus(lines, prose=lines)


def _padded(words: list[str], random: np.random.Generator) -> Lines:
    return [(words[: random.integers(3, 11)] + ["<pad>"] * 20)[:20]]


def _stuttered(words: list[str], random: np.random.Generator) -> Lines:
    return [np.repeat(np.array(words, object), random.geometric(0.3, len(words))).tolist()]


def _timestamp(number: int) -> str:
    return f"2024-03-17T09:{number // 60:02}:{number % 60:02}Z"


_URL = "https://www.example.com/products/item?id={}".format

CORPORA = {
    "english-50k": Source(partial(prose, tokens=50_000), "english"),
    "english-500k": Source(partial(english, tokens=500_000), "english"),
    "korean": Source(partial(prose, tokens=400_000), "korean"),
    "portuguese": Source(
        partial(prose, tokens=400_000, analogies="analogies-pt-br.txt"), "portuguese"
    ),
    "topics": Source(by_topic, "topics"),
    "ids": Source(partial(with_block, name="1000{:03}".format, tokens=10_000), "english"),
    "urls": Source(partial(with_block, name=_URL, tokens=3000), "english"),
    "timestamps": Source(partial(with_block, name=_timestamp, tokens=5000), "english"),
    "repeats": Source(with_repeats, "english"),
    "logs": Source(by_topic, "logs"),
    "code": Source(partial(by_topic, token=r"\w+|[^\w\s]"), "code"),
    "skewed-items": Source(baskets),
    "flat-items": Source(partial(baskets, skew=0, strays=0.5)),
    "sorted-items": Source(partial(baskets, 30_000, in_order=True)),
    "numbered-items": Source(partial(baskets, 20_000, name="item{}".format)),
    "many-items": Source(partial(baskets, 250_000, categories=400, items=100, strays=0.5)),
    "small-graph": Source(partial(walks, 36, 12, 0.5, 0.03, 720)),
    "large-graph": Source(partial(walks, 2000, 50, 0.1, 0.003, 6000)),
    "bipartite-graph": Source(shoppers),
    "long-lines": Source(partial(baskets, 60, 4000, categories=20, items=100, strays=0.7)),
    "pairs": Source(partial(baskets, 100_000, 2, categories=20)),
    "padded": Source(partial(reshaped, _padded, count=15_000)),
    "stutter": Source(partial(reshaped, _stuttered, count=8000)),
    "duplicates": Source(partial(reshaped, lambda words, _: [words] * 8, count=3000)),
    "drift": Source(drifting),
    "table": Source(table),
    "kmers": Source(kmers),
    "syllables": Source(letters, "korean"),
    "english-17m": Source(partial(english, tokens=17_000_000), "english"),
}
