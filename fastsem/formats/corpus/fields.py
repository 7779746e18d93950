"""Which column of a table holds the text."""

from collections.abc import Iterator, Sequence
from typing import Any

from fastsem.formats.corpus import arrow
from fastsem.formats.corpus.passages import PASSAGE_BYTES, Texts, TokenLists

#: A column's name, or its number from 0 in a table that has no header.
Field = str | int | None

NAME_THE_FIELD = "TextFiles(path, field=...), or --field"
READ_AS_LINES = 'To read it as plain text, use TextFiles(path, format="lines"), or --format lines'


def find_field(field: Field, columns: Sequence[str]) -> int | None:
    """Where `field`, or by default "text", is. Letter case and spaces around it may differ."""
    wanted = "text" if field is None else str(field)
    for spell in str, lambda name: name.strip().casefold():
        if found := [at for at, name in enumerate(columns) if spell(name) == spell(wanted)]:
            return found[0] if len(found) == 1 else None
    return None


def choose_field(name: str, field: Field, columns: Sequence[str], texts: Sequence[str]) -> int:
    """The place of `field`; by default of "text", or else of the only one among `texts`."""
    if (found := find_field(field, columns)) is not None:
        return found
    if field is None and len(texts) == 1:
        return columns.index(texts[0])
    listed = ", ".join(f"{column!r:.40}" for column in columns[:50])
    problem = "has no obvious column of text" if field is None else f"has no one column {field!r}"
    raise ValueError(f"{name} {problem}. Its columns are {listed}; name one: {NAME_THE_FIELD}")


def column_passages(name: str, column: Any, first: int = 1) -> Iterator[Texts | TokenLists]:
    """An Arrow column of strings or of lists, whose first row has that number."""
    kind = column.type
    if not (arrow.holds_text(kind) or arrow.holds_bytes(kind) or arrow.holds_lists(kind)):
        raise ValueError(f"{name} has {kind} where strings or lists of tokens are needed")
    for rows in arrow.slices(column, PASSAGE_BYTES):
        yield (TokenLists if arrow.holds_lists(kind) else Texts)(name, first, rows)
        first += len(rows)
