"""The pieces in which stored text is handed on: blocks of lines, or rows of a column."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from fastsem._native.text.scanner import as_lines
from fastsem._native.text.words import as_text, join_lines, take_texts
from fastsem._util.arrays import doubling
from fastsem.formats.corpus import arrow
from fastsem.formats.files import located

#: About how large a passage is, at most.
PASSAGE_BYTES = 1 << 22
ENCODING_ADVICE = (
    "Save it as UTF-8, or name its encoding: TextFiles(path, encoding=...), --encoding"
)
_UNCHANGED = bytes(range(256))


@dataclass
class Passage:
    """`first` is the number of its first line or row, from 1; None if it goes on from the last."""

    name: str
    first: int | None

    def undecodable(self, error: UnicodeDecodeError, number: int) -> UnicodeDecodeError:
        unit = "line" if isinstance(self, Lines) else "row"
        return located(error, number, self.name, unit, ENCODING_ADVICE)

    def lines(self, table: bytes | None) -> bytes:
        """As UTF-8 with a line for each document, translated by `table`."""
        raise NotImplementedError

    def strings(self) -> list[str]:
        """Its rows. Lines may run on into the next passage, so `documents` reads those."""
        raise NotImplementedError


@dataclass
class Lines(Passage):
    """UTF-8 that ends at white space, perhaps within a line."""

    data: bytes

    def lines(self, table: bytes | None) -> bytes:
        return self.data.translate(table) if table else self.data


@dataclass
class Texts(Passage):
    """A document in each row of a list or an Arrow array. A missing one is empty.

    `is_prose` says that it cannot have been tokenised, so it needs a tokeniser even by default.
    """

    first: int
    rows: Any
    is_prose: bool = False

    def lines(self, table: bytes | None) -> bytes:
        if isinstance(self.rows, list):
            table = (table or _UNCHANGED).replace(b"\r", b" ").replace(b"\n", b" ")
            return join_lines(self.rows, table)
        lines = as_lines(*arrow.strings(self.rows))
        return lines.translate(table) if table else lines

    def strings(self) -> list[str]:
        if isinstance(self.rows, list):
            return list(map(as_text, self.rows))
        (data, offsets), texts = arrow.strings(self.rows), list[str]()
        try:
            for start, end in zip(offsets.tolist(), offsets[1:].tolist(), strict=False):
                texts.append(str(data.data[start:end], "utf-8"))
        except UnicodeDecodeError as error:
            raise self.undecodable(error, self.first + len(texts)) from None
        return texts


@dataclass
class TokenLists(Passage):
    """A list of tokens in each row of a list or an Arrow array. A missing one is empty."""

    first: int
    rows: Any

    def lists(self) -> list[Any]:
        return self.rows if isinstance(self.rows, list) else self.rows.to_pylist()

    def strings(self) -> list[str]:
        return [" ".join(map(str, tokens or ())) for tokens in self.lists()]

    def lines(self, table: bytes | None) -> bytes:
        return Texts(self.name, self.first, self.strings()).lines(table)


def text_passages(name: str, texts: Iterable[Any], is_prose: bool = False) -> Iterator[Texts]:
    """Strings, gathered into passages."""
    remaining, first = iter(texts), 1
    for size in doubling(1 << 16, PASSAGE_BYTES // 2):
        if not (rows := take_texts(remaining, size)):
            return
        yield Texts(name, first, rows, is_prose)
        first += len(rows)


def documents(passages: Iterable[Passage], keep_empty: bool) -> Iterator[tuple[str, int, str]]:
    """Each line or row as a string, after its file and its number there. Rows are kept if empty."""
    number, unfinished = 0, list[bytes]()
    for passage in passages:
        if not isinstance(passage, Lines):
            for number, text in enumerate(passage.strings(), passage.first or 0):
                yield passage.name, number, text
            continue
        number = passage.first or number
        for piece in passage.data.splitlines(keepends=True):
            unfinished.append(piece)
            if piece.endswith((b"\n", b"\r")):
                try:
                    text = b"".join(unfinished).rstrip(b"\r\n").decode()
                except UnicodeDecodeError as error:
                    raise passage.undecodable(error, number) from None
                if keep_empty or text.strip():
                    yield passage.name, number, text
                number, unfinished = number + 1, []
