"""`fastsem search`."""

import sys
from typing import Any, get_args

import click

import fastsem
from fastsem.cli.documents import PLACE, id_for, read_documents
from fastsem.cli.output import json_option, note, show
from fastsem.cli.paths import check_result, kind_of_file, open_model
from fastsem.cli.text import take_files, take_tokenizer, text_options
from fastsem.formats.files import plain_path, read_lines
from fastsem.formats.kinds import Kind
from fastsem.formats.retrieval_sets import read_queries
from fastsem.similarities.text_index import Hits, Ranking, TextIndex
from fastsem.text.display import printable

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True)
_SHARE = click.FloatRange(0, 1)
#: Options that say how to build an index, how to read documents, and how to score.
_BUILDING = "by", "topics", "stem", "vectors", "keep_case", "strip_accents", "stop_words"
_READING = "format", "field", "encoding", "id_field", "whole_files"
_SCORING = "k1", "b", "vector_weight"


@click.command()
@click.argument("documents", nargs=-1, required=True)
@click.option("-q", "--query", multiple=True, help="May be repeated.")
@click.option("--queries", type=_FILE, help="A file of them: lines, a table or TREC topics.")
@click.option("-n", "--topn", type=click.IntRange(min=1), default=10, help="How many.")
@click.option("--by", type=click.Choice(get_args(Ranking)), help="[default: tfidf]")
@click.option("--k1", type=click.FloatRange(0), help="For bm25.  [default: 1.5]")
@click.option("--b", type=_SHARE, help="For bm25.  [default: 0.75]")
@click.option("--stem", metavar="LANGUAGE", help="Match the stems of words.")
@click.option("--topics", type=click.IntRange(min=1), help="For lsa.  [default: 200]")
@click.option("--vectors", metavar="MODEL", help="For mean, sif and doc2vec.")
@click.option("--vector-weight", type=_SHARE, help="Their share of a fusion.  [default: 0.5]")
@click.option("--id-field", metavar="FIELD", help="The column of ids.  [default: numbers from 0]")
@click.option("--show", metavar="FIELD", multiple=True, help="Keep and print it. May be repeated.")
@click.option("--whole-files", is_flag=True, help="A document is a file, not a line.")
@click.option("--only", metavar="ID", multiple=True, help="Search just these. May be repeated.")
@click.option("--only-from", type=_FILE, help="The same, with an id on each line.")
@click.option("--add", metavar="DOCUMENTS", multiple=True, help="They replace any with their ids.")
@click.option("--remove", metavar="ID", multiple=True, help="May be repeated.")
@click.option("--remove-from", type=_FILE, help="The same, with an id on each line.")
@click.option("-o", "--output", help="Save the index here.")
@click.option("--in-place", is_flag=True, help="Save an index back to its own file.")
@text_options
@click.option("--trec", is_flag=True, help="Print a run in TREC's format instead.")
@json_option
def search(documents: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find the documents that best match a query; or build or update an index of them.

    DOCUMENTS is ordinary text with a document in each line or row, in any form that `fastsem
    train` reads; or an index that this command or that one saved. Removing comes before adding, and
    both come before searching. Without -o or --in-place, neither lasts.
    """
    queries, output = _queries(options), options["output"]
    is_saved = len(documents) == 1 and kind_of_file(documents[0]) is Kind.FASTSEM
    if not (queries or output or options["in_place"]):
        raise click.UsageError("give --query or --queries, or -o to save the index")
    if options["trec"] and as_json:
        raise click.UsageError("pass --trec or --json, not both")
    if options["in_place"] and (output or not is_saved):
        raise click.UsageError("--in-place is for a saved index, and takes the place of -o")
    if output:
        named = [options[name] for name in ("queries", "vectors", "only_from", "remove_from")]
        inputs = take_files([*documents, *options["add"]], dict(options)).input_files
        check_result(output, [*inputs, *filter(None, named)], has_vectors=False)
    index = _opened(documents[0], options) if is_saved else _built(documents, options)
    index.remove(_ids(index, options["remove"], options["remove_from"]) or [])
    if options["add"]:
        _add(index, options)
    only = _ids(index, options["only"], options["only_from"])
    found = dict(
        zip(queries, index.search_batch(queries.values(), options["topn"], only), strict=True)
    )
    hits = {
        query: [_hit(index, *pair, options["show"]) for pair in found[query]] for query in found
    }
    if output := documents[0] if options["in_place"] else output:
        index.save(output)
        note(f"Wrote {output}: {len(index):,} documents")
    for query in (query for query in found if not found[query]):
        note(f"No document matches {queries[query]!r}")
    if options["trec"]:
        _print_run(found)
    else:
        is_labelled = len(queries) > 1 or bool(options["queries"])
        rows = [[q] * is_labelled + _row(hit, index, options) for q in hits for hit in hits[q]]
        show(as_json, hits, rows)


def _source(path: str) -> Any:
    return sys.stdin.buffer if path == "-" else path


def _queries(options: dict[str, Any]) -> dict[str, str]:
    """By their labels in the results."""
    if options["query"] and options["queries"]:
        raise click.UsageError("pass --query or --queries, not both")
    if options["queries"]:
        return read_queries(_source(options["queries"]))
    return {str(n) if options["trec"] else q: q for n, q in enumerate(options["query"], 1)}


def _given(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {n: options[n] for n in names if options[n] is not None and options[n] is not False}


def _built(documents: tuple[str, ...], options: dict[str, Any]) -> TextIndex:
    ranking: Any = options["by"] or "tfidf"
    if options["topics"] and not ranking.endswith("lsa"):
        raise click.UsageError("--topics needs --by lsa")
    if ranking.endswith(("mean", "sif", "doc2vec")) != bool(options["vectors"]):
        raise click.UsageError("--vectors goes with a ranking --by mean, sif or doc2vec")
    settings = _given(options, _SCORING) | {"stemmer": options["stem"]}
    if options["topics"]:
        settings["num_topics"] = options["topics"]
    if options["vectors"]:
        settings["vectors"] = open_model(options["vectors"])
    files, tokenizer = take_files(documents, dict(options)), take_tokenizer(dict(options))
    texts, ids, fields = read_documents(
        files, options["whole_files"], options["id_field"], options["show"]
    )
    try:
        return TextIndex(texts, ranking, tokenizer, ids=ids, fields=fields, **settings)
    except TypeError as error:  # the model is of a wrong kind
        raise click.ClickException(str(error)) from error


def _opened(path: str, options: dict[str, Any]) -> TextIndex:
    if _given(options, _BUILDING if options["add"] else _BUILDING + _READING):
        raise click.UsageError("a saved index has its settings already")
    if options["in_place"] and not plain_path(path):
        raise click.UsageError("--in-place needs an uncompressed local file")
    # Windows cannot replace a file that is mapped.
    index = fastsem.load(path) if options["in_place"] else open_model(path)
    if not isinstance(index, TextIndex):
        raise click.ClickException(f"{path} holds a {type(index).__name__}, not an index")
    for name, value in _given(options, _SCORING).items():
        if getattr(index, name) is None:
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to {index.ranking}")
        setattr(index, name, value)
    absent = [name for name in options["show"] if name not in index.places]
    if absent and not options["add"]:
        raise click.ClickException(
            f"{path} does not keep the field {absent[0]!r}, but only {list(index.places)}. "
            "Give --show when you build it"
        )
    return index


def _add(index: TextIndex, options: dict[str, Any]) -> None:
    if index.has_own_ids != bool(options["id_field"]) and len(index):
        problem = "has ids, so --add needs" if index.has_own_ids else "has no ids, so leave out"
        raise click.UsageError(f"the index {problem} --id-field")
    shown = [*options["show"]] or [name for name in index.places if name not in PLACE]
    files = take_files(options["add"], dict(options))
    texts, ids, fields = read_documents(files, options["whole_files"], options["id_field"], shown)
    listed = list(texts)
    index.add(listed, ids and [id_for(id, index) for id in ids], fields, replace=True)


def _ids(index: TextIndex, typed: tuple[str, ...], path: str | None) -> list[Any] | None:
    if not (typed or path):
        return None
    lines = filter(None, map(str.strip, read_lines(_source(path)))) if path else ()
    ids = [id_for(id, index) for id in (*typed, *lines)]
    if missing := [id for id in ids if id not in index]:
        raise click.ClickException(f"no document has the id {missing[0]!r}")
    return ids


def _hit(index: TextIndex, id: Any, score: float, shown: tuple[str, ...]) -> dict[str, Any]:
    hit = {"document": id, "score": score}
    for name, value in index.fields_of(id).items():
        if not shown or name in (*PLACE, *shown):
            hit[_key(name)] = value
    return hit


def _key(field: str) -> str:
    return f"field {field}" if field in ("document", "score") else field


def _row(hit: dict[str, Any], index: TextIndex, options: dict[str, Any]) -> list[Any]:
    """The score; the id, or else the place; and the chosen fields, or else the text."""
    shown = list(map(_key, options["show"])) or [key for key in list(hit)[2:] if key not in PLACE]
    has_place = hit.get("file") is not None and "line" in hit and not index.has_own_ids
    values = (hit.get(key) for key in shown or ["text"])
    return [
        hit["score"],
        f"{hit['file']}:{hit['line']}" if has_place else hit["document"],
        *(printable("" if value is None else value, 90) for value in values),
    ]


def _print_run(found: dict[str, Hits]) -> None:
    lines = []
    for query, hits in found.items():
        for rank, (id, score) in enumerate(hits, 1):
            if len(f"{query} {id}".split()) != 2:
                raise click.ClickException(f"TREC's ids have no spaces, unlike {(query, id)}")
            lines.append(printable(f"{query} Q0 {id} {rank} {score:.9g} fastsem") + "\n")
    click.echo("".join(lines), nl=False)
