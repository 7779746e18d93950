"""`fastsem evaluate` and `fastsem compare`."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import click

from fastsem import evaluation
from fastsem.cli.classifier import evaluate_classifiers, evaluation_options
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import open_model, vectors_of
from fastsem.cli.settings import MODELS, with_defaults
from fastsem.cli.text import raw_option, read_corpus, take_files, take_tokenizer, text_options
from fastsem.models import Doc2Vec, TextClassifier
from fastsem.similarities import SentenceEncoder, TextIndex
from fastsem.similarities.sentences import Weighting

_FILE = click.Path(exists=True, dir_okay=False)
_CONTESTANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "ppmi-svd": ("ppmi-svd", {}),
    "skip-gram": ("word2vec", {}),
    "cbow": ("word2vec", {"sg": False}),
    "fasttext": ("fasttext", {}),
    "glove": ("glove", {}),
}


def _test_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        json_option,
        click.option("--sections", is_flag=True, help="Show each section of the analogies."),
        click.option(
            "--restrict-vocab",
            type=click.IntRange(min=1),
            default=30_000,
            help="Analogies use so many of the commonest words.",
        ),
        click.option(
            "-t",
            "--tests",
            multiple=True,
            type=click.Path(exists=True),
            help="Analogies (.txt), word pairs (.tsv, .csv), named entities (.conll), or a folder "
            "of them; for a classifier, labelled documents. May be repeated.",
        ),
    ):
        command = option(command)
    return command


def _scores(name: str, vectors: Any, tests: tuple[str, ...], most: int) -> list[evaluation.Score]:
    logger = logging.getLogger("fastsem.models.keyedvectors")
    click.get_current_context().call_on_close(partial(logger.setLevel, logger.level))
    logger.setLevel(logging.ERROR)  # the table shows the coverage that it would warn of
    return evaluation.evaluate({name: vectors}, evaluation.TestSets.at(*tests), most)


def _sentence_scores(name: str, model: Any, tests: tuple[str, ...]) -> list[evaluation.Score]:
    if isinstance(model, (Doc2Vec, SentenceEncoder)):
        encoders = {"Spearman": model}
    else:
        vectors = vectors_of(model, name)
        encoders = {
            f"Spearman, {each}": SentenceEncoder(vectors, each) for each in get_args(Weighting)
        }
    return [
        evaluation.Score(name, test, None, measure, *evaluation.sentence_correlation(encoder, test))
        for test in tests
        for measure, encoder in encoders.items()
    ]


@click.command()
@click.argument("models", nargs=-1, required=True)
@_test_options
@click.option("--sentences", multiple=True, type=_FILE, help="Sentence pairs. May be repeated.")
@click.option("--queries", type=_FILE, help="For indexes: lines, a table or TREC topics.")
@click.option("--qrels", type=_FILE, help="Their relevance judgements, as TREC or BEIR has them.")
@click.option("-n", "--topn", type=click.IntRange(min=1), help="nDCG's depth.  [default: 10]")
@evaluation_options
def evaluate(
    models: tuple[str, ...],
    tests: tuple[str, ...],
    sentences: tuple[str, ...],
    queries: str | None,
    qrels: str | None,
    topn: int | None,
    restrict_vocab: int,
    sections: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Score vectors or classifiers on test sets, or indexes on queries, side by side.

    In brackets is the share of each test that the vectors cover. The rest does not count.
    """
    if bool(queries) != bool(qrels) or (topn and not qrels):
        raise click.UsageError("--queries and --qrels go together, and --topn needs them")
    if not (tests or sentences or qrels):
        raise click.UsageError("give --tests, --sentences, or --queries and --qrels")
    scores: list[evaluation.Score] = []
    for path in models:
        model = open_model(path)
        if isinstance(model, TextClassifier) and not (scores or sentences or qrels):
            evaluate_classifiers(models, tests, options, as_json)
            return
        if any(value is not None for value in options.values()):
            raise click.UsageError(f"some options are for classifiers, and {path} is not one")
        if tests:
            scores += _scores(path, vectors_of(model, path), tests, restrict_vocab)
        if sentences:
            scores += _sentence_scores(path, model, sentences)
        if queries and qrels:
            if not isinstance(model, TextIndex):
                raise click.ClickException(f"{path} holds a {type(model).__name__}, not an index")
            figures = evaluation.ndcg(model, queries, qrels, topn := topn or 10)
            scores.append(evaluation.Score(path, qrels, None, f"nDCG@{topn}", *figures))
    show(as_json, [score._asdict() for score in scores], evaluation.table(scores, sections))


@click.command()
@click.argument("corpus", nargs=-1, required=True)
@_test_options
@raw_option
@text_options
@click.option("--vector-size", type=click.IntRange(min=1), default=100, help="Dimensions.")
@click.option("--min-count", type=int, default=5, help="Leave out rarer words.")
def compare(
    corpus: tuple[str, ...],
    tests: tuple[str, ...],
    restrict_vocab: int,
    sections: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Train five kinds of model on a corpus, and score them.

    They are PPMI-SVD, skip-gram, CBOW, FastText and GloVe, each as `fastsem train` would.
    """
    if not tests:
        raise click.UsageError("give --tests")
    evaluation.TestSets.at(*tests).check()
    text = read_corpus(take_files(corpus, settings), take_tokenizer(settings), False, settings)
    scores, seconds = [], {}
    for name, (kind, own) in _CONTESTANTS.items():
        note(f"Training and scoring {name}")
        started = time.perf_counter()
        model = MODELS[kind](text, **with_defaults(kind, settings | own))
        seconds[name] = time.perf_counter() - started
        scores += _scores(name, model, tests, restrict_vocab)
    head, *rows = evaluation.table(scores, sections)
    times = ["training", "seconds", *(f"{value:.1f}" for value in seconds.values())]
    data = {"seconds": seconds, "scores": [score._asdict() for score in scores]}
    show(as_json, data, [head, times, *rows])
