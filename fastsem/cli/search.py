"""`fastsem search`."""

import itertools
import operator
from collections.abc import Iterator
from typing import Any, get_args

import click

from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import kind_of_file, open_model
from fastsem.cli.text import take_files, take_tokenizer, text_options
from fastsem.corpora import TextFiles, Tokenizer
from fastsem.formats.corpus import passages
from fastsem.formats.kinds import Kind
from fastsem.similarities.text_index import Ranking, TextIndex
from fastsem.text.display import printable

_EXCERPT = 200  # characters of each document that an index keeps


def index_files(
    files: TextFiles, ranking: Any, tokenizer: Tokenizer | None, whole: bool = False, **lsa: Any
) -> TextIndex:
    """An index of the lines or rows with text, or of `whole` files, which knows where each is."""
    places: dict[str, list[Any]] = {"file": [], "line": [], "text": []}

    def texts() -> Iterator[str]:
        found = (each for each in passages.documents(files.passages(1), False) if each[2].strip())
        for name, number, text in _whole_files(found) if whole else found:
            excerpt = text.strip()[:_EXCERPT]
            for column, value in zip(places.values(), (name, number, excerpt), strict=True):
                column.append(value)
            yield text

    index = TextIndex(texts(), ranking, tokenizer, **lsa)
    index.places = places
    return index


def _whole_files(documents: Iterator[tuple[str, int, str]]) -> Iterator[tuple[str, int, str]]:
    for name, own in itertools.groupby(documents, operator.itemgetter(0)):
        yield name, 1, " ".join(text.strip() for _, _, text in own)


@click.command()
@click.argument("documents", nargs=-1, required=True)
@click.option("-q", "--query", "queries", multiple=True, required=True, help="May be repeated.")
@click.option("--by", type=click.Choice(get_args(Ranking)), help="[default: tfidf]")
@click.option("--topics", type=click.IntRange(min=1), help="For lsa.  [default: 200]")
@click.option("--whole-files", is_flag=True, help="A document is a file, not a line.")
@click.option("-n", "--topn", type=click.IntRange(min=1), default=10, help="How many.")
@text_options
@json_option
def search(
    documents: tuple[str, ...], queries: tuple[str, ...], topn: int, as_json: bool, **options: Any
) -> None:
    """Find the documents that best match a query.

    DOCUMENTS is ordinary text with a document in each line or row, in any form that `fastsem
    train` reads; or an index that `fastsem train` made with --model tfidf, bm25 or lsa.
    """
    if len(documents) == 1 and kind_of_file(documents[0]) is Kind.FASTSEM:
        if any(options.values()):
            raise click.UsageError("a saved index has its settings already")
        if not isinstance(index := open_model(documents[0]), TextIndex):
            raise click.ClickException(
                f"{documents[0]} holds a {type(index).__name__}, not an index"
            )
    else:
        if options["topics"] and options["by"] != "lsa":
            raise click.UsageError("--topics needs --by lsa")
        lsa = {"num_topics": options["topics"]} if options["topics"] else {}
        tokenizer, ranking = take_tokenizer(options, always=True), options["by"] or "tfidf"
        index = index_files(
            take_files(documents, options), ranking, tokenizer, options["whole_files"], **lsa
        )
    found = {query: [_hit(index, *pair) for pair in index.search(query, topn)] for query in queries}
    rows = []
    for query, hits in found.items():
        if not hits:
            note(f"No document matches {query!r}")
        for hit in hits:
            place = f"{hit['file']}:{hit['line']}" if "file" in hit else hit["document"]
            rows.append(
                [query] * (len(found) > 1)
                + [hit["score"], place, printable(hit.get("text", ""), 90)]
            )
    show(as_json, found, rows)


def _hit(index: TextIndex, number: int, score: float) -> dict[str, Any]:
    places = {name: column[number] for name, column in index.places.items()}
    return {"document": number, "score": score, **places}
