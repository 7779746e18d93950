"""`fastsem train`."""

import contextlib
import time
from typing import Any

import click

from fastsem import efforts
from fastsem.cli import checkpoints, classifier
from fastsem.cli.documents import index_files
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_result, save_trained
from fastsem.cli.settings import MODELS, accepted_by, effort_for, refuse_others, with_defaults
from fastsem.cli.text import raw_option, read_corpus, take_files, take_tokenizer, text_options
from fastsem.corpora import EncodedCorpus, TextFiles, Tokenizer
from fastsem.corpora.documents import EncodedDocuments
from fastsem.formats.corpus.listing import list_files
from fastsem.training.recipes import EFFORTS

_AT_LEAST_1 = click.IntRange(min=1)
_ON_CLUSTERS = "word2vec", "fasttext", "glove", "cooccurrence"
_OF_LSA = {
    "vector_size": "num_topics",
    "seed": "random_seed",
    "workers": "workers",
    "memory_limit": "memory_limit",
}


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", required=True, help="Where to write; see above.")
@click.option(
    "-m",
    "--model",
    "name",
    type=click.Choice([*MODELS, "classifier", "tfidf", "bm25", "lsa"]),
    help="[default: word2vec]",
)
@click.option("--effort", type=click.Choice(EFFORTS), help="Choose settings; see above.")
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
@click.option("--position-weights", is_flag=True, default=None, help="CBOW with word order.")
@click.option("--row-rates", is_flag=True, default=None, help="Rare words learn faster.")
@click.option("--shuffle", is_flag=True, default=None, help="Mix the text for each epoch.")
@click.option("--final-vectors", type=click.Choice(["input", "summed"]), help="[default: input]")
@click.option("--min-n", type=int, help="FastText's shortest n-grams.  [default: 3]")
@click.option("--max-n", type=int, help="And its longest.  [default: 6]")
@click.option("--bucket", type=int, help="How many vectors they share.  [default: 2000000]")
@click.option("--dm/--dbow", "dm", default=None, help="Doc2Vec's mode.  [default: dbow]")
@click.option("--weighting", type=click.Choice(["flat", "harmonic", "linear"]), help="Of counts.")
@click.option("--x-max", type=float, help="GloVe's count of full weight.  [default: 10]")
@click.option("--memory-limit", type=click.IntRange(min=0), help="Bytes of working data.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="[default: 1]")
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster.")
@click.option("--deterministic", is_flag=True, default=None, help="Make runs repeat exactly.")
@click.option("--checkpoint", metavar="FILE", help="Save the model here while training.")
@click.option("--checkpoint-every", type=click.FloatRange(0), help="Seconds.  [default: 600]")
@click.option("--resume", is_flag=True, default=None, help="Go on from the checkpoint, if any.")
@classifier.training_options
@json_option
def train(corpus: tuple[str, ...], output: str, name: Any, as_json: bool, **options: Any) -> None:
    """Train a model on text with a sentence or document in each line or row.

    CORPUS is files, folders or patterns, or - for standard input: plain text, JSON Lines, CSV, TSV,
    Parquet, Arrow or a Wikipedia dump, compressed or not. Tokens are what stands between spaces,
    unless you pass --raw.

    With no --model and no option of the algorithm, the settings are chosen from the corpus, at
    --effort good. With --effort, such options overrule what it chooses.

    The output's ending chooses its format: .model for the whole model; .kv, .npy, .safetensors,
    .parquet, .csv or .tsv for the vectors; .bin for word2vec's binary format, or Facebook's for
    FastText; and otherwise word2vec's text. Add .gz, .bz2, .xz or .zst to compress it. Doc2Vec
    writes the vectors of the lines, by number. tfidf, bm25 and lsa make an index of raw text for
    `fastsem search`.

    A classifier learns from lines such as "__label__spam Buy now", or from a table with
    --label-field. Write it as .model, as fastText's .bin, or quantised as .ftz. Its defaults are
    fastText's: --alpha 0.1, --min-count 1, and no character n-grams.
    """
    named, name = name, name or "word2vec"
    tokenizer = take_tokenizer(options, always=name not in (*MODELS, "classifier"))
    files = take_files(corpus, options)
    given = {key: value for key, value in options.items() if value is not None}
    if name == "classifier":
        if tokenizer:
            raise click.UsageError("a classifier reads words as they stand, with no --raw")
        classifier.train_classifier(files, output, given, as_json)
        return
    refuse_others(given, _accepted(name), name)
    given |= effort_for(named, given)
    if "scheduler" in given:
        _check_cluster(corpus, given)
    sources = _files_here(corpus) if "scheduler" in given else files.input_files
    check_result(output, sources, name in MODELS and name != "cooccurrence", name == "fasttext")
    checkpoints.check(given, output, sources)
    started = time.perf_counter()
    if "scheduler" in given:
        with checkpoints.rescuing(output):
            model = _on_cluster(given.pop("scheduler"), name, files, tokenizer, given)
        counts = model.wv.expandos["count"] if hasattr(model, "wv") else model.word_counts
        words, tokens = len(counts), getattr(model, "corpus_total_words", int(counts.sum()))
    elif name in MODELS:
        text = read_corpus(files, tokenizer, name == "doc2vec", given)
        with checkpoints.rescuing(output):
            model = _here(name, text, given)
        words, tokens = len(getattr(model, "wv", model).index_to_key), len(text.ids)
    else:
        model = index_files(files, name, tokenizer, **{_OF_LSA[key]: given[key] for key in given})
        words, tokens = model.num_terms, model.num_tokens
    if recipe := getattr(model, "recipe", None):
        note(f"Effort {model.effort}: {efforts.describe(model)}")
    save_trained(model, output)
    seconds = time.perf_counter() - started
    note(f"Wrote {output}: {words:,} words from {tokens:,} tokens in {seconds:.1f} s")
    facts = {"output": output, "words": words, "tokens": tokens, "seconds": seconds}
    facts |= {"effort": model.effort, "recipe": recipe} if recipe else {}
    show(as_json, facts | {"loss_history": getattr(model, "loss_history", [])}, [])


def _accepted(name: str) -> set[str]:
    if name not in MODELS:
        return set(_OF_LSA if name == "lsa" else ())
    accepted = accepted_by(name) | ({"scheduler"} if name in _ON_CLUSTERS else set())
    accepted |= {"effort"} if name in ("word2vec", "fasttext") else set()
    return accepted | (checkpoints.OPTIONS if "epochs" in accepted else set())


def _check_cluster(corpus: tuple[str, ...], given: dict[str, Any]) -> None:
    if "-" in corpus:
        raise click.UsageError("a cluster's workers cannot read standard input: name files")
    if "workers" in given:
        raise click.UsageError("--workers does not apply to a cluster: it uses all its threads")


def _files_here(corpus: tuple[str, ...]) -> list[str]:
    """A cluster may have files that this machine has not."""
    files = []
    for path in corpus:
        with contextlib.suppress(FileNotFoundError):
            files += list_files(path)
    return files


def _settings(name: str, given: dict[str, Any]) -> dict[str, Any]:
    return with_defaults(name, {key: given[key] for key in given.keys() - checkpoints.OPTIONS})


def _here(name: str, text: EncodedCorpus, given: dict[str, Any]) -> Any:
    corpus = EncodedDocuments(text) if name == "doc2vec" else text
    callbacks = checkpoints.callbacks(given)
    if (model := checkpoints.saved_model(name, given)) is None:
        extra = {"callbacks": callbacks} if callbacks else {}
        make: Any = efforts.train if "effort" in given else MODELS[name]
        return make(corpus, **_settings(name, given), **extra)
    commonest = model.wv.index_to_key[0]
    if text.token_counts(count := model.wv.get_vecattr(commonest, "count")).get(commonest) != count:
        raise click.ClickException(f"{given['checkpoint']} was begun on another corpus")
    model.resume(corpus, callbacks=callbacks)
    return model


def _on_cluster(
    address: str,
    name: str,
    files: TextFiles,
    tokenizer: Tokenizer | None,
    given: dict[str, Any],
) -> Any:
    from distributed import Client

    from fastsem import distributed

    settings, callbacks = _settings(name, given), checkpoints.callbacks(given)
    with Client(address) as client:  # type: ignore[no-untyped-call]
        if name == "cooccurrence":
            return distributed.cooccurrence(client, files, tokenizer, **settings)
        saved = checkpoints.saved_model(name, given)
        if saved is None and "effort" in given:
            own = {"tokenizer": tokenizer, "client": client, "callbacks": callbacks}
            return efforts.train(corpus_file=files, **own, **settings)
        run = distributed.train if saved is None else distributed.resume
        model = MODELS[name](**settings) if saved is None else saved
        return run(client, model, files, tokenizer, callbacks=callbacks)
