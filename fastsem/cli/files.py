"""`fastsem convert` and `fastsem info`."""

from typing import Any

import click

from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_result, kind_of_file, open_model, save_model, vectors_of
from fastsem.formats.kinds import Kind
from fastsem.formats.vector_formats import SAVED, WRITERS, ending_of
from fastsem.models import KeyedVectors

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
@json_option
def convert(source: str, output: str, limit: int | None, no_header: bool, as_json: bool) -> None:
    """Write a model or vectors in another format.

    SOURCE is anything that fastsem, gensim, word2vec, GloVe or fastText wrote, or a table of
    vectors. OUTPUT is written as `fastsem train` writes it, by its ending: .model, .kv, .bin, .npy,
    .safetensors, .parquet, .csv, .tsv, or else text. A .model opens at once.
    """
    check_result(output, [source])
    if no_header and ending_of(output) in (".bin", *SAVED, *WRITERS):
        raise click.UsageError(f"--no-header writes text, and {output} names another format")
    model = open_model(source)
    if limit or ending_of(output) != ".model":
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
    if isinstance(vectors := getattr(model, "wv", model), KeyedVectors):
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
