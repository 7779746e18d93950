"""`fastsem train`."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from fastsem.corpora.readers import TextFiles, list_files
from fastsem.formats.files import compression_of, local_path
from fastsem.models import Word2Vec

_AT_LEAST_1 = click.IntRange(min=1)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", required=True, help="Where to write; see above.")
@click.option("--skip-gram/--cbow", "sg", default=True, help="CBOW is faster, skip-gram better.")
@click.option("--vector-size", type=_AT_LEAST_1, default=100, help="Dimensions.")
@click.option("--window", type=_AT_LEAST_1, default=5, help="Context words on each side.")
@click.option("--epochs", type=_AT_LEAST_1, default=5, help="Passes over the corpus.")
@click.option("--min-count", type=int, default=5, help="Leave out rarer words.")
@click.option("--negative", type=int, help="Negative samples.  [default: 5, or 0 with --hs]")
@click.option("--hs", is_flag=True, help="Use hierarchical softmax.")
@click.option("--sample", default=1e-3, help="Subsample words above this frequency.")
@click.option("--alpha", type=float, help="Learning rate.  [default: 0.05, or 0.025 with --hs]")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1)
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
def train(
    corpus: tuple[str, ...], output: str, negative: int | None, alpha: float | None, **settings: Any
) -> None:
    """Train Word2Vec on text with a sentence on each line and spaces between tokens.

    CORPUS is files or folders, compressed or not, or - for standard input.

    The output is word2vec's text format, or its binary format if the name ends in .bin, or the
    whole model if it ends in .model. Add .gz, .bz2 or .xz to compress it.
    """
    files = [] if corpus == ("-",) else list_files(corpus)
    _check_output(output, files)
    started = time.perf_counter()
    model = Word2Vec(
        negative=(0 if settings["hs"] else 5) if negative is None else negative,
        alpha=(0.025 if settings["hs"] else 0.05) if alpha is None else alpha,
        **settings,
    )
    text = model._encoded(TextFiles([sys.stdin.buffer] if corpus == ("-",) else files))
    model.build_vocab(text)
    if not len(model.wv):
        raise click.ClickException(
            f"none of the {len(text.ids):,} tokens occurs {model.min_count} times; "
            "give more text, or lower --min-count"
        )
    model.train(text, total_words=len(text.ids), epochs=model.epochs)
    suffix = Path(Path(output).stem if compression_of(output) else output).suffix.lower()
    if suffix == ".model":
        model.save(output)
    else:
        model.wv.save_word2vec_format(output, binary=suffix == ".bin")
    click.echo(
        f"Wrote {len(model.wv):,} vectors to {output}: {len(text.ids):,} tokens, "
        f"{model.epochs} epochs, {time.perf_counter() - started:.1f} s",
        err=True,
    )


def _check_output(output: str, inputs: list[str]) -> None:
    """Find out now, not after hours of training."""
    path = local_path(output)
    if path is None:
        return
    exists = os.path.exists(path)
    if exists and any(os.path.exists(file) and os.path.samefile(file, path) for file in inputs):
        raise click.ClickException(f"{output} is part of the corpus; choose another output")
    folder = os.path.dirname(os.path.realpath(path))
    needed = [path] * exists + [folder] * (os.path.isfile(path) or not exists)
    if os.path.isdir(path) or not all(os.access(place, os.W_OK) for place in needed):
        raise click.ClickException(f"cannot write a file at {output}")
