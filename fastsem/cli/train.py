"""`fastsem train`."""

import inspect
import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from fastsem.corpora import EncodedCorpus
from fastsem.corpora.documents import DocumentLines, EncodedDocuments
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.formats.files import compression_of, local_path
from fastsem.models import Cooccurrence, Doc2Vec, FastText, GloVe, PpmiSvd, Word2Vec
from fastsem.models.fasttext import save_facebook_model

_MODELS: dict[str, Any] = {
    "word2vec": Word2Vec,
    "fasttext": FastText,
    "doc2vec": Doc2Vec,
    "glove": GloVe,
    "ppmi-svd": PpmiSvd,
    "cooccurrence": Cooccurrence,
}
_AT_LEAST_1 = click.IntRange(min=1)


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", required=True, help="Where to write; see above.")
@click.option("-m", "--model", "name", type=click.Choice(list(_MODELS)), default="word2vec")
@click.option("--vector-size", type=_AT_LEAST_1, help="Dimensions.  [default: 100]")
@click.option("--window", type=_AT_LEAST_1, help="[default: 5; glove 10; ppmi-svd 2]")
@click.option("--epochs", type=_AT_LEAST_1, help="[default: 5; doc2vec 10; glove 15]")
@click.option("--min-count", type=int, default=5, help="Leave out rarer words.")
@click.option("--sample", type=float, help="Subsample words above this frequency.")
@click.option("--alpha", type=float, help="Learning rate.  [default: 0.05; --hs 0.025; glove 0.1]")
@click.option("--skip-gram/--cbow", "sg", default=None, help="[default: skip-gram]")
@click.option("--negative", type=int, help="Negative samples.  [default: 5; --hs 0]")
@click.option("--hs", is_flag=True, default=None, help="Use hierarchical softmax.")
@click.option("--softmax", is_flag=True, default=None, help="Use the exact softmax.")
@click.option("--min-n", type=int, help="FastText's shortest n-grams.  [default: 3]")
@click.option("--max-n", type=int, help="And its longest.  [default: 6]")
@click.option("--bucket", type=int, help="How many vectors they share.  [default: 2000000]")
@click.option("--dm/--dbow", "dm", default=None, help="Doc2Vec's mode.  [default: dbow]")
@click.option("--weighting", type=click.Choice(["flat", "harmonic", "linear"]), help="Of counts.")
@click.option("--x-max", type=float, help="GloVe's count of full weight.  [default: 10]")
@click.option("--memory-limit", type=click.IntRange(min=0), help="Bytes of working data.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1)
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
def train(corpus: tuple[str, ...], output: str, name: str, **options: Any) -> None:
    """Train on text with a sentence on each line and spaces between tokens.

    CORPUS is files or folders, compressed or not, or - for standard input.

    The output is word2vec's text format, or its binary format if the name ends in .bin, or the
    whole model if it ends in .model, as counts always are. Add .gz, .bz2 or .xz to compress it.
    FastText's .bin is Facebook's format, and Doc2Vec writes the vectors of the lines, by number.
    """
    settings = _settings(name, {key: value for key, value in options.items() if value is not None})
    files = [] if corpus == ("-",) else list_files(corpus)
    _check_output(output, files)
    started = time.perf_counter()
    sources: list[Any] = [sys.stdin.buffer] if corpus == ("-",) else files
    reading = {key: settings[key] for key in ("workers", "memory_limit") if key in settings}
    documents = EncodedDocuments(DocumentLines(sources), **reading) if name == "doc2vec" else None
    text = EncodedCorpus(TextFiles(sources), **reading) if documents is None else documents.words
    if not (text.counts >= settings["min_count"]).any():
        raise click.ClickException(
            f"none of the {len(text.ids):,} tokens occurs {settings['min_count']} times; "
            "give more text, or lower --min-count"
        )
    model = _MODELS[name](text if documents is None else documents, **settings)
    _save(model, output)
    click.echo(
        f"Wrote {output}: {len(getattr(model, 'wv', model).index_to_key):,} words "
        f"from {len(text.ids):,} tokens in {time.perf_counter() - started:.1f} s",
        err=True,
    )


def _save(model: Any, output: str) -> None:
    suffix = Path(Path(output).stem if compression_of(output) else output).suffix.lower()
    if suffix == ".model" or isinstance(model, Cooccurrence):
        model.save(output)
    elif suffix == ".bin" and isinstance(model, FastText):
        save_facebook_model(model, output)
    else:
        getattr(model, "dv", model.wv).save_word2vec_format(output, binary=suffix == ".bin")


def _settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    passes_on: dict[str, Any] = {"ppmi-svd": Cooccurrence, "doc2vec": Word2Vec}
    kinds = _MODELS[name], passes_on.get(name, _MODELS[name])
    accepted = {key for kind in kinds for key in inspect.signature(kind).parameters}
    accepted -= {"sg"} if name == "doc2vec" else set()
    for option in train.params:
        if option.name in given.keys() - accepted:
            spelling = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{spelling} does not apply to {name}")
    if "hs" not in accepted:
        return given
    # What measures best, where the classes keep gensim's defaults.
    mode = {"dm": False} if name == "doc2vec" else {"sg": True}
    return {**mode, **({"negative": 0} if given.get("hs") else {"alpha": 0.05}), **given}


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
