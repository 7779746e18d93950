"""`fastsem plot`."""

from pathlib import Path
from typing import Any, get_args

import click

from fastsem import plot as plots
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_output, is_same_file, key_for, open_model, vectors_of
from fastsem.formats.files import writing
from fastsem.plot.layout import Method

_KINDS = "words", "neighbours", "analogies", "loss", "projector"


@click.command()
@click.argument("model")
@click.argument("words", nargs=-1)
@click.option(
    "-o", "--output", required=True, help="A .png, .svg or .pdf; for projector, a folder."
)
@click.option("-k", "--kind", type=click.Choice(_KINDS), help="[default: neighbours, given WORDS]")
@click.option("--method", type=click.Choice(get_args(Method)), help="[default: pca]")
@click.option(
    "-n",
    "--topn",
    type=click.IntRange(min=1),
    help="Neighbours of each word, or commonest words.  [default: 10; words 100; projector 10000]",
)
@json_option
def plot(
    model: str, words: tuple[str, ...], output: str, kind: str | None, as_json: bool, **options: Any
) -> None:
    """Draw words in two dimensions, or the loss of training.

    \b
    words       WORDS, or else the commonest
    neighbours  each of WORDS among its nearest
    analogies   an arrow for each two WORDS: france paris italy rome
    loss        by epoch; WORDS are more models
    projector   files for TensorBoard's embedding projector
    """
    kind = kind or ("neighbours" if words else "words")
    _check_usage(kind, words, options["method"], options["topn"])
    if kind == "projector":
        if any(is_same_file(str(file), model) for file in Path(output).glob("*.tsv")):
            raise click.ClickException(f"{model} is in {output}; choose another output")
        plots.export_projector(
            vectors_of(open_model(model), model), output, options["topn"] or 10_000
        )
    else:
        from matplotlib.backend_bases import FigureCanvasBase

        check_output(output, [model, *words * (kind == "loss")])
        if (
            ending := Path(output).suffix[1:].lower()
        ) not in FigureCanvasBase.get_supported_filetypes():
            raise click.UsageError("the output must end in .png, .svg or .pdf")
        figure = _draw(kind, model, words, options["method"] or "pca", options["topn"]).figure
        with writing(output) as file:
            figure.savefig(file, format=ending, dpi=130)
    note(f"Wrote {output}")
    show(as_json, {"output": output}, [])


def _check_usage(kind: str, words: tuple[str, ...], method: str | None, topn: int | None) -> None:
    for wrong, message in (
        (kind == "neighbours" and not words, "needs some WORDS"),
        (kind == "analogies" and (not words or len(words) % 2), "needs WORDS in pairs"),
        (kind == "projector" and words, "takes no WORDS"),
        (method and kind in ("loss", "projector"), "takes no --method"),
        (
            topn and (kind in ("loss", "analogies") or (kind == "words" and words)),
            "takes no --topn",
        ),
    ):
        if wrong:
            raise click.UsageError(f"--kind {kind} {message}")


def _draw(kind: str, path: str, words: tuple[str, ...], method: Method, topn: int | None) -> Any:
    import matplotlib

    matplotlib.use("agg")
    if kind == "loss":
        return plots.loss({name: open_model(name) for name in (path, *words)})
    vectors = vectors_of(open_model(path), path)
    keys = [key_for(word, vectors) for word in words]
    if kind == "analogies":
        return plots.analogies(vectors, zip(keys[::2], keys[1::2], strict=True), method)
    if kind == "neighbours":
        return plots.neighbourhoods(vectors, keys, topn or 10, method)
    return plots.words(vectors, keys or topn or 100, method)
