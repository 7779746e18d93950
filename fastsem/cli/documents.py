"""Files of documents, as an index takes them: with their ids, and what to show of each."""

import io
import itertools
import operator
from collections.abc import Iterator, Sequence
from itertools import compress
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
_ROWS_AT_ONCE = 512

#: A document's file, its line or row there, and its text.
_Row = tuple[str, int, str]
#: Some rows, and their other fields by name.
_Part = tuple[list[_Row], dict[str, list[Any]]]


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
        for file in files.input_files:
            for rows, values in (
                _tables(files, file, names) if names else _lines(files, file, whole)
            ):
                kept = [bool(text) and not text.isspace() for _, _, text in rows]
                if id_field:
                    kept = [
                        has or id is not None
                        for has, id in zip(kept, values[id_field], strict=True)
                    ]
                rows = list(compress(rows, kept))
                own: dict[str, list[Any]] = {
                    "file": [name for name, _, _ in rows],
                    "line": [number for _, number, _ in rows],
                    "text": [text.strip()[:_EXCERPT] for _, _, text in rows],
                    **{name: list(compress(column, kept)) for name, column in values.items()},
                }
                if id_field:
                    ids.extend(map(_checked_id, own[id_field], rows))
                for name, column in fields.items():
                    column += map(_storable, own[name]) if name in shown else own[name]
                yield from (text for _, _, text in rows)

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


def _lines(files: TextFiles, file: Any, whole: bool) -> Iterator[_Part]:
    """Without other fields, a file is streamed."""
    rows = passages.documents(files.reader.passages(file, 1), False)
    rows = _whole_files(rows) if whole else rows
    while part := list(itertools.islice(rows, 1 if whole else _ROWS_AT_ONCE)):
        yield part, {}


def _tables(files: TextFiles, file: Any, names: list[str]) -> Iterator[_Part]:
    if not isinstance(file, str):  # standard input, which is to be read twice
        name, file = name_of(file), io.BytesIO(file.read())
        file.name = name
    rows = list(passages.documents(files.reader.passages(file, 1), False))
    columns = read_columns(files.reader, file, [int(n) if n.isdecimal() else n for n in names])
    if any(len(column) != len(rows) for column in columns):
        raise click.ClickException(
            f"the fields of {name_of(file)} do not have as many rows as its text: give them all by "
            "name, or all by number"
        )
    yield rows, dict(zip(names, columns, strict=True))


def _whole_files(rows: Iterator[_Row]) -> Iterator[_Row]:
    for name, own in itertools.groupby(rows, operator.itemgetter(0)):
        yield name, 1, " ".join(text.strip() for _, _, text in own)


def _checked_id(id: Any, row: _Row) -> Any:
    id = int(id) if type(id) is float and id.is_integer() else id  # as pandas writes them
    if type(id) not in (str, int) or id == "":
        found = "but it is missing" if id in (None, "") else f"not {id!r:.80}"
        raise click.ClickException(
            f"{row[0]}, row {row[1]}: an id must be text or a whole number, {found}"
        )
    return id


def _storable(value: Any) -> Any:
    """Arrow's dates and the like are kept as they are printed."""
    if isinstance(value, list):
        return list(map(_storable, value))
    return value if value is None or isinstance(value, (str, int, float)) else str(value)
