"""`fastsem classify`, and a classifier's part in `train`, `evaluate` and `convert`."""

import contextlib
import inspect
import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import click

import fastsem
from fastsem.cli import checkpoints
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_output, check_result, save_trained, vectors_of
from fastsem.cli.settings import refuse_others
from fastsem.cli.text import file_options, take_files
from fastsem.corpora import LabeledTexts, TextFiles
from fastsem.formats.files import writing
from fastsem.formats.vector_formats import ending_of
from fastsem.models import TextClassifier
from fastsem.models._classifier_output import Labeling

_COUNT, _CHANCE = click.IntRange(min=1), click.FloatRange(0, 1)
_label_field = click.option("--label-field", help="A table's column of labels, for a classifier.")
_k = click.option("-k", type=int, help="The most labels for a document; -1 for all.  [default: 1]")
_threshold = click.option("--threshold", type=_CHANCE, help="Leave out less likely labels.")
_cutoff = click.option("--cutoff", type=_COUNT, help="The words and buckets to keep in a .ftz.")
_part_size = click.option("--part-size", type=_COUNT, help="Dimensions for a byte, in a .ftz.")


def _all_of(*options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


training_options = _all_of(
    _label_field,
    click.option("--label-prefix", help="What marks a label in a line.  [default: __label__]"),
    click.option(
        "--loss", type=click.Choice(["softmax", "hs", "ns", "ova"]), help="A classifier's."
    ),
    click.option("--word-ngrams", type=_COUNT, help="Its most words in a feature.  [default: 1]"),
    click.option("--min-label-count", type=_COUNT, help="Leave out rarer labels."),
    click.option("--pretrained-vectors", metavar="FILE", help="For a classifier to start from."),
    click.option("--validation", metavar="FILE", help="Documents to score after each epoch."),
    click.option("--patience", type=_COUNT, help="Stop after so many without a better score."),
    _cutoff,
    _part_size,
)
evaluation_options = _all_of(file_options, _label_field, _k, _threshold)
quantizing_options = _all_of(_cutoff, _part_size)


def _labeled(files: TextFiles, field: str | None) -> LabeledTexts:
    column = int(field) if field and field.isdecimal() else field
    return LabeledTexts(corpus_file=files, label_field=column)


def _classifier(path: str) -> TextClassifier:
    if not isinstance(model := fastsem.load(path), TextClassifier):
        raise click.ClickException(f"{path} holds a {type(model).__name__}, not a classifier")
    return model


def take_quantizing(options: dict[str, Any], output: str) -> dict[str, int]:
    """Removes the options that it reads."""
    found = {name: options.pop(name, None) for name in ("cutoff", "part_size")}
    if any(found.values()) and ending_of(output) != ".ftz":
        raise click.UsageError("--cutoff and --part-size are for an output that ends in .ftz")
    return {name: value for name, value in found.items() if value}


def train_classifier(files: TextFiles, output: str, given: dict[str, Any], as_json: bool) -> None:
    own = {*inspect.signature(TextClassifier).parameters, "cutoff", "part_size"}
    refuse_others(given, own | checkpoints.OPTIONS, "classifier")
    others = [given[name] for name in ("validation", "pretrained_vectors") if name in given]
    check_result(output, [*files.input_files, *others], can_quantize=True)
    checkpoints.check(given, output, [*files.input_files, *others])
    started, smaller = time.perf_counter(), take_quantizing(given, output)
    field, patience = given.pop("label_field", None), given.pop("patience", None)
    corpus, held_out = _labeled(files, field), given.pop("validation", None)
    if patience and not held_out:
        raise click.UsageError("--patience needs --validation")
    validation = held_out and _labeled(TextFiles(held_out, **vars(files.reader)), field)
    hooks = {"validation": validation, "callbacks": checkpoints.callbacks(given)}
    vectors = given.pop("pretrained_vectors", None)
    if is_new := (model := checkpoints.saved_model("classifier", given, TextClassifier)) is None:
        settings = {name: given[name] for name in given.keys() - checkpoints.OPTIONS}
        if vectors:
            settings["pretrained_vectors"] = found = vectors_of(fastsem.load(vectors), vectors)
            settings.setdefault("vector_size", found.vector_size)
        model = TextClassifier(**settings)
    text = model._encoded(corpus)
    with checkpoints.rescuing(output):
        model.train(text, patience=patience, **hooks) if is_new else model.resume(text, **hooks)
    if ending_of(output) == ".ftz":
        model = model.quantize(retrain=text if "cutoff" in smaller else None, **smaller)
    save_trained(model, output)
    facts: dict[str, Any] = {
        "output": output,
        "labels": len(model.labels),
        "documents": len(text.starts) - 1,
    }
    facts["seconds"] = time.perf_counter() - started
    note(
        "Wrote {output}: {labels:,} labels from {documents:,} documents in {seconds:.1f} s".format(
            **facts
        )
    )
    histories = {name: getattr(model, name) for name in ("loss_history", "validation_history")}
    show(as_json, facts | histories, [])


def evaluate_classifiers(
    models: tuple[str, ...], tests: tuple[str, ...], options: dict[str, Any], as_json: bool
) -> None:
    corpus = _labeled(take_files(tests, options), options["label_field"])
    k, threshold = 1 if options["k"] is None else options["k"], options["threshold"] or 0
    data = []
    for path in models:
        report = _classifier(path).evaluate(corpus, k=k, threshold=threshold)
        by_label = {label: score._asdict() for label, score in report.by_label.items()}
        data.append({"model": path, **report._asdict(), "by_label": by_label})
        if not as_json:
            click.echo(f"{path}\n{report}\n" if len(models) > 1 else str(report))
    show(as_json, data, [])


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("corpus", nargs=-1, required=True)
@click.option("-o", "--output", help="Where to write.  [default: standard output]")
@_k
@_threshold
@click.option("--keep", multiple=True, metavar="LABEL", help="Filter by it. May be repeated.")
@file_options
@click.option("--workers", type=int, help="Threads.  [default: all cores]")
@json_option
def classify(path: str, corpus: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Label each line or row, or filter them by their labels.

    MODEL is a classifier: fastsem's own, or a .bin or .ftz of fastText's. CORPUS is anything that
    `fastsem train` reads, of any size, or - for standard input. Each document gives a line, with
    its labels and their probabilities between tabs.

    With --keep, the documents that get such a label are written instead: whole records from JSON
    Lines, and otherwise their text.
    """
    files, keep = take_files(corpus, options), options["keep"]
    if keep and options["as_json"]:
        raise click.UsageError("--keep writes the documents as they are, so --json does not apply")
    if output:
        check_output(output, [path, *files.input_files])
    model = _classifier(path)
    k, threshold = 1 if options["k"] is None else options["k"], options["threshold"] or 0
    labeling, counts = Labeling(k, threshold, keep, options["as_json"]), Counter[Any]()
    with writing(output) if output else contextlib.nullcontext(sys.stdout.buffer) as out:
        for file in files.input_files:
            counts += labeling.write(model, files.reader, file, out, options["workers"])
    if output:
        note(f"Wrote {output}: {counts.total():,} documents")
