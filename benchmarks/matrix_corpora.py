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
    """A file for each topic, one after another. A word that keeps to one topic belongs to it."""
    paths, lines, topics = sorted(folder.iterdir()), [], []
    for topic, path in enumerate(paths):
        text = path.read_text("utf-8", "replace").splitlines()
        lines += first_tokens(map(re.compile(token).findall, text), tokens // len(paths))
        topics += [topic] * (len(lines) - len(topics))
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
    "english-17m": Source(partial(english, tokens=17_000_000), "english"),
}
