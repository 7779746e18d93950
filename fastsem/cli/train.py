"""`fastsem train`."""

import os
import time
from typing import Any, get_args

import click

import fastsem
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_output, save_model
from fastsem.cli.search import index_files
from fastsem.cli.settings import MODELS, accepted_by, refuse_others, with_defaults
from fastsem.cli.text import raw_option, read_corpus, sources_of, take_tokenizer, text_options
from fastsem.corpora.documents import EncodedDocuments
from fastsem.models.callbacks import Checkpoint
from fastsem.similarities.text_index import Ranking

_AT_LEAST_1 = click.IntRange(min=1)
_FOR_CHECKPOINTS = {"checkpoint", "checkpoint_every", "resume"}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", required=True, help="Where to write; see above.")
@click.option(
    "-m", "--model", "name", type=click.Choice([*MODELS, *get_args(Ranking)]), default="word2vec"
)
@raw_option
@text_options
@click.option("--vector-size", type=_AT_LEAST_1, help="Dimensions.  [default: 100; lsa 200]")
@click.option("--window", type=_AT_LEAST_1, help="[default: 5; glove 10; ppmi-svd 2]")
@click.option("--epochs", type=_AT_LEAST_1, help="[default: 5; doc2vec 10; glove 15]")
@click.option("--min-count", type=int, help="Leave out rarer words.  [default: 5]")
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
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 1]")
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
@click.option("--deterministic", is_flag=True, default=None, help="Make runs repeat exactly.")
@click.option("--checkpoint", metavar="FILE", help="Save the model here while training.")
@click.option("--checkpoint-every", type=click.FloatRange(0), help="Seconds.  [default: 600]")
@click.option("--resume", is_flag=True, default=None, help="Go on from the checkpoint, if any.")
@json_option
def train(corpus: tuple[str, ...], output: str, name: str, as_json: bool, **options: Any) -> None:
    """Train a model on text with a sentence or document on each line.

    CORPUS is files or folders, compressed or not, or - for standard input. Tokens are what stands
    between spaces, unless you pass --raw.

    The output is word2vec's text format, or its binary format if the name ends in .bin, or the
    whole model if it ends in .model. Add .gz, .bz2 or .xz to compress it. FastText's .bin is
    Facebook's format, and Doc2Vec writes the vectors of the lines, by number. tfidf, bm25 and lsa
    make an index of raw text for `fastsem search`.
    """
    tokenizer = take_tokenizer(options, always=name not in MODELS)
    given = {key: value for key, value in options.items() if value is not None}
    sources, started = sources_of(corpus), time.perf_counter()
    if name in MODELS:
        accepted = accepted_by(name)
        refuse_others(given, accepted | (_FOR_CHECKPOINTS if "epochs" in accepted else set()), name)
        check_output(output, sources)
        _check_checkpoint(given, output, sources)
        text = read_corpus(sources, tokenizer, name == "doc2vec", given)
        model = _trained(name, EncodedDocuments(text) if name == "doc2vec" else text, given)
        words, tokens = len(getattr(model, "wv", model).index_to_key), len(text.ids)
    else:
        names = {"vector_size": "num_topics", "seed": "random_seed", "workers": "workers"}
        names = names | {"memory_limit": "memory_limit"} if name == "lsa" else {}
        refuse_others(given, set(names), name)
        check_output(output, sources)
        model = index_files(sources, name, tokenizer, **{names[key]: given[key] for key in given})
        words, tokens = len(model.dictionary), model.dictionary.num_pos
    save_model(model, output)
    seconds = time.perf_counter() - started
    note(f"Wrote {output}: {words:,} words from {tokens:,} tokens in {seconds:.1f} s")
    facts = {"output": output, "words": words, "tokens": tokens, "seconds": seconds}
    show(as_json, facts | {"loss_history": getattr(model, "loss_history", [])}, [])


def _check_checkpoint(given: dict[str, Any], output: str, sources: list[Any]) -> None:
    if (path := given.get("checkpoint")) is None:
        if given.keys() & _FOR_CHECKPOINTS:
            raise click.UsageError("name the file with --checkpoint")
        return
    check_output(path, sources)
    if os.path.realpath(path) == os.path.realpath(output):
        raise click.UsageError("the checkpoint and the output must be different files")
    if os.path.exists(path) and not given.get("resume"):
        raise click.ClickException(f"{path} exists: pass --resume, or delete it to start again")


def _trained(name: str, text: Any, given: dict[str, Any]) -> Any:
    settings = with_defaults(name, {k: v for k, v in given.items() if k not in _FOR_CHECKPOINTS})
    if (path := given.get("checkpoint")) is None:
        return MODELS[name](text, **settings)
    callbacks = [Checkpoint(path, given.get("checkpoint_every", 600))]
    if not os.path.exists(path):
        return MODELS[name](text, **settings, callbacks=callbacks)
    model = fastsem.load(path)
    if type(model) is not MODELS[name]:
        raise click.ClickException(f"{path} holds a {type(model).__name__}, and --model is {name}")
    for key in settings.keys() & given.keys():
        if key in ("workers", "memory_limit"):
            setattr(model, key, settings[key])
        elif (saved := getattr(model, key, getattr(model.wv, key, settings[key]))) != settings[key]:
            raise click.ClickException(f"{path} was begun with {key} {saved}, not {settings[key]}")
    words, commonest = getattr(text, "words", text), model.wv.index_to_key[0]
    if words.token_counts().get(commonest) != model.wv.get_vecattr(commonest, "count"):
        raise click.ClickException(f"{path} was begun on another corpus")
    note(f"Resuming from {path}")
    model.resume(text, callbacks=callbacks)
    return model
