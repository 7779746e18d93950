"""Files of documents, as an index takes them: with their ids, and what to show of each."""

import io
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import click

from fastsem.corpora import TextFiles
from fastsem.formats.corpus import passages
from fastsem.formats.corpus.columns import read_columns
from fastsem.formats.files import name_of
from fastsem.similarities import TextIndex

#: The fields that say where a document is, and how it starts.
PLACE = "file", "line", "text"
_EXCERPT = 200  # characters


class Documents(NamedTuple):
    """`ids` and `fields` fill as `texts` is read, which an index does first."""

    texts: Iterator[str]
    ids: list[Any] | None
    fields: dict[str, list[Any]]


def read_documents(
    files: TextFiles, whole: bool = False, id_field: str | None = None, shown: Sequence[str] = ()
) -> Documents:
    """The lines or rows with text or an id; or `whole` files."""
    names = list(dict.fromkeys([*shown, *([id_field] if id_field else [])]))
    if whole and names:
        raise click.UsageError("--id-field and --show are for rows, not for --whole-files")
    ids: list[Any] = []
    fields: dict[str, list[Any]] = {name: [] for name in (*PLACE, *shown)}

    def texts() -> Iterator[str]:
        rows = (row for file in files.input_files for row in _rows(files, file, names))
        kept = (row for row in rows if row[2].strip() or row[3].get(id_field or "") is not None)
        for name, number, text, values in _whole_files(kept) if whole else kept:
            if id_field:
                ids.append(_checked_id(values[id_field], f"{name}, row {number}"))
            place = dict(zip(PLACE, (name, number, text.strip()[:_EXCERPT]), strict=True))
            for field, column in fields.items():
                column.append(_storable(values[field]) if field in shown else place[field])
            yield text

    return Documents(texts(), ids if id_field else None, fields)


def index_files(files: TextFiles, ranking: Any, tokenizer: Any, **options: Any) -> TextIndex:
    """An index of the lines or rows with text, which knows where each is."""
    texts, _, fields = read_documents(files)
    return TextIndex(texts, ranking, tokenizer, fields=fields, **options)


def id_for(typed: Any, index: TextIndex) -> Any:
    """The id that is written like `typed`, if the index has one: a file cannot tell 7 from "7"."""
    text = str(typed)
    is_number = text.removeprefix("-").isdecimal() and len(text) < 99 and str(int(text)) == text
    return next(
        (id for id in (typed, text, int(text) if is_number else text) if id in index), typed
    )


_Row = tuple[str, int, str, dict[str, Any]]


def _rows(files: TextFiles, file: Any, names: list[str]) -> Iterator[_Row]:
    if not names:
        found = passages.documents(files.reader.passages(file, 1), False)
        return ((*document, {}) for document in found)
    if not isinstance(file, str):  # standard input, which is to be read twice
        name, file = name_of(file), io.BytesIO(file.read())
        file.name = name
    documents = list(passages.documents(files.reader.passages(file, 1), False))
    columns = read_columns(files.reader, file, [int(n) if n.isdecimal() else n for n in names])
    if any(len(column) != len(documents) for column in columns):
        raise click.ClickException(
            f"the fields of {name_of(file)} do not have as many rows as its text: give them all by "
            "name, or all by number"
        )
    values = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
    return ((*document, own) for document, own in zip(documents, values, strict=True))


def _whole_files(rows: Iterator[_Row]) -> Iterator[_Row]:
    for name, own in itertools.groupby(rows, operator.itemgetter(0)):
        yield name, 1, " ".join(text.strip() for _, _, text, _ in own), {}


def _checked_id(id: Any, place: str) -> Any:
    id = int(id) if isinstance(id, float) and id.is_integer() else id  # as pandas writes them
    if type(id) not in (str, int) or id == "":
        found = "it is missing" if id in (None, "") else f"not {id!r:.80}"
        raise click.ClickException(f"{place}: an id must be text or a whole number; {found}")
    return id


def _storable(value: Any) -> Any:
    """Arrow's dates and the like are kept as they are printed."""
    if isinstance(value, list):
        return list(map(_storable, value))
    return value if value is None or isinstance(value, (str, int, float)) else str(value)
