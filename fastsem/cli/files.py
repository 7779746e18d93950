"""`fastsem convert` and `fastsem info`."""

from typing import Any

import click

from fastsem.cli.classifier import quantizing_options, take_quantizing
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import (
    check_result,
    kind_of_file,
    open_model,
    quantized,
    save_model,
    vectors_of,
)
from fastsem.formats.kinds import Kind
from fastsem.formats.vector_formats import SAVED, WRITERS, ending_of
from fastsem.models import KeyedVectors, TextClassifier

_FORMATS = {
    Kind.TEXT: "text: word2vec, GloVe or CSV",
    Kind.BINARY: "word2vec binary",
    Kind.FASTSEM: "fastsem",
    Kind.PICKLE: "gensim",
    Kind.FACEBOOK: "Facebook's fastText",
    Kind.NUMPY: "NumPy",
    Kind.TENSORS: "safetensors",
    Kind.PARQUET: "Parquet",
}


@click.command()
@click.argument("source")
@click.argument("output")
@click.option("--limit", type=click.IntRange(min=1), help="Keep only the first so many vectors.")
@click.option("--no-header", is_flag=True, help="Write GloVe's text format.")
@quantizing_options
@json_option
def convert(
    source: str, output: str, limit: int | None, no_header: bool, as_json: bool, **options: Any
) -> None:
    """Write a model or vectors in another format.

    SOURCE is anything that fastsem, gensim, word2vec, GloVe or fastText wrote, or a table of
    vectors. OUTPUT is written as `fastsem train` writes it, by its ending: .model, .kv, .bin, .npy,
    .safetensors, .parquet, .csv, .tsv, or else text. A .model opens at once. A classifier or a
    FastText model may also be quantised, as .ftz.
    """
    check_result(output, [source], can_quantize=not limit)
    ending, smaller = ending_of(output), take_quantizing(options, output)
    if no_header and ending in (".bin", ".ftz", *SAVED, *WRITERS):
        raise click.UsageError(f"--no-header writes text, and {output} names another format")
    model = open_model(source)
    if ending == ".ftz":
        model = quantized(model, smaller)
    elif limit or not (
        ending == ".model" or (ending == ".bin" and hasattr(model, "save_facebook"))
    ):
        vectors = vectors_of(model, source, hasattr(model, "dv"))
    if limit:
        model = vectors = vectors.vectors_for_all(vectors.index_to_key[:limit], copy_vecattrs=True)
    if no_header:
        vectors.save_word2vec_format(output, write_header=False)
    else:
        save_model(model, output)
    note(f"Wrote {output}")
    show(as_json, {"output": output}, [])


@click.command()
@click.argument("path", metavar="MODEL")
@json_option
def info(path: str, as_json: bool) -> None:
    """Say what a file holds, and how it was trained."""
    model = open_model(path)
    facts: dict[str, Any] = {"format": _FORMATS.get(kind_of_file(path) or Kind.TEXT)}
    facts["class"] = type(model).__name__
    vectors = model if isinstance(model, TextClassifier) else getattr(model, "wv", model)
    if isinstance(model, TextClassifier):
        facts |= {"labels": len(model.labels), "first labels": model.labels[:8]}
        facts |= {"words": model._trained.dictionary.word_count, "rows": len(model._trained)}
        facts |= {"quantized": model.is_quantized, "validation_history": model.validation_history}
    elif isinstance(vectors, KeyedVectors):
        facts |= {"words": len(vectors), "vector_size": vectors.vector_size}
        facts["first words"] = list(map(str, vectors.index_to_key[:8]))
    elif hasattr(model, "__len__"):
        facts["length"] = len(model)
    if hasattr(model, "dv"):
        facts["documents"] = len(model.dv)
    for part in model, vectors:
        plain = {k: v for k, v in vars(part).items() if isinstance(v, (int, float, str))}
        facts |= {name: value for name, value in plain.items() if not name.startswith("_")}
    if hasattr(model, "loss_history"):
        facts["loss_history"] = [round(loss, 5) for loss in model.loss_history]
        facts["can be resumed"] = model._run is not None
    show(as_json, facts, [[name, _text(value)] for name, value in facts.items()])


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return f"{value:.6g}" if isinstance(value, float) else str(value)
