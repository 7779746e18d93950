"""`fastsem demo`."""

import re
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy

from fastsem.config import show_config
from fastsem.corpora import EncodedCorpus
from fastsem.models import Word2Vec

_WORDS = ("matrix", "integer", "error", "directory", "socket", "gaussian", "thread", "cosine")
_LEFT_OUT = {"test", "tests", "idlelib", "site-packages", "dist-packages"}


@click.command()
@click.argument("words", nargs=-1)
def demo(words: tuple[str, ...]) -> None:
    """Train on the docstrings of Python, NumPy and SciPy, and print the neighbours of WORDS."""
    show_config()
    corpus = EncodedCorpus(re.findall("[a-z]{2,}", text.lower()) for text in _paragraphs())
    click.echo(
        f"corpus:  {len(corpus.ids):,} tokens from the docstrings of Python, NumPy and SciPy"
    )
    started = time.perf_counter()
    model = Word2Vec(corpus, sg=1, min_count=10, epochs=15)
    seconds = time.perf_counter() - started
    click.echo(f"trained: {len(model.wv):,} words, {model.epochs} epochs, {seconds:.1f} s\n")
    for word in map(str.lower, words or _WORDS):
        neighbours = model.wv.most_similar(word, topn=6) if word in model.wv else []
        click.echo(f"{word:>10}: {', '.join(key for key, _ in neighbours) or '(not in the text)'}")


def _paragraphs() -> Iterator[str]:
    """Each distinct paragraph of prose between triple quotes. Nothing is imported to find them."""
    import scipy

    seen = set()
    packages = (Path(package.__path__[0]) for package in (numpy, scipy))
    for root in Path(sysconfig.get_path("stdlib")), *packages:
        for path in _sources(root):
            for docstring in path.read_text("utf-8", "replace").split('"""')[1::2]:
                for paragraph in docstring.split("\n\n"):
                    if ">>>" not in paragraph and paragraph not in seen:
                        seen.add(paragraph)
                        yield paragraph


def _sources(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.suffix == ".py" and path.is_file():
            yield path
        elif path.is_dir() and path.name not in _LEFT_OUT:
            yield from _sources(path)
