"""From a file in any format to its passages."""

import codecs
import contextlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from fastsem._util.checks import one_of, whole_number
from fastsem.formats import bzip2
from fastsem.formats.corpus import columnar, delimited, json_records, wikipedia
from fastsem.formats.corpus.detection import Format, binary_format, text_format
from fastsem.formats.corpus.fields import Field
from fastsem.formats.corpus.lines import Resumed, read_lines
from fastsem.formats.corpus.passages import Passage
from fastsem.formats.files import (
    Source,
    compression_of,
    explained,
    files_in,
    is_tar,
    local_path,
    naming_damage,
)
from fastsem.formats.kinds import read_head

_TABLES = {
    "jsonl": json_records.read_json_lines,
    "json": json_records.read_json,
    "csv": delimited.read_delimited,
    "tsv": delimited.read_delimited,
    "parquet": columnar.read_parquet,
    "arrow": columnar.read_arrow,
}


def _files_in(source: Source, threads: int) -> Iterator[tuple[str, Any]]:
    """Unpacking bzip2 takes ten times as long as all the rest, so it gets all the threads."""
    path = local_path(source)
    if threads == 1 or not path or compression_of(path) != ".bz2" or is_tar(path):
        yield from files_in(source)
        return
    with open(path, "rb") as packed:
        pieces = bzip2.decompress(iter(partial(packed.read, 1 << 20), b""), path, threads)
        with contextlib.closing(pieces):
            yield path, _Joined(pieces)


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readinto(self, buffer: Any) -> int:
        if not (size := self._piece.readinto(buffer)):
            self._piece = io.BytesIO(next(filter(None, self._pieces), b""))
        return size or self._piece.readinto(buffer)


class _Decoded(io.TextIOWrapper):
    def __init__(self, file: Any, encoding: str, name: str) -> None:
        super().__init__(file, encoding, newline="")
        self._name = name

    def read(self, size: int | None = -1) -> str:
        try:
            return super().read(size)
        except UnicodeDecodeError as error:
            raise explained(error, f", in {self._name}. Is that its encoding?") from None


@dataclass(frozen=True)
class Reader:
    """How files are to be read. Without a `format`, each file shows its own."""

    format: Format | None = None
    field: Field = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.format is not None:
            one_of("format", self.format, Format)
        if not isinstance(self.field, str | None):
            object.__setattr__(self, "field", whole_number("field", self.field, least=0))
        if self.field is not None and self.format not in (None, *_TABLES):
            raise ValueError(f"the format {self.format!r} has no fields")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError as error:
            raise ValueError(str(error)) from None

    def passages(self, source: Source, threads: int) -> Iterator[Passage]:
        if not isinstance(source, str) and getattr(source, "seekable", bool)():
            source.seek(0)  # type: ignore[union-attr]
        for name, file in _files_in(source, threads):
            with naming_damage(name):
                yield from self._read(*self.opened(name, file), name, threads)

    def opened(self, name: str, file: IO[Any]) -> tuple[Format, Any]:
        """A file's format, and its bytes: in UTF-8, if it is text."""
        head = read_head(file)
        format = self.format or binary_format(head)
        if self.encoding:
            if format in ("parquet", "arrow") or isinstance(file, io.TextIOBase):
                raise ValueError(f"{name} has its own encoding: leave out encoding")
            file = _Decoded(Resumed(head, file), self.encoding, name)
            head = read_head(file)
        format = format or text_format(name, head)
        if self.field is not None and format not in _TABLES and head.strip():
            if format != "lines":
                raise ValueError(f"{name} has no fields: its format is {format!r}")
            format = "csv"  # or else the field is not there, and the error says what is
        return format, Resumed(head, file)

    def _read(self, format: Format, file: Any, name: str, threads: int) -> Iterator[Passage]:
        if format in _TABLES:
            return _TABLES[format](file, name, self.field)
        if format == "mediawiki":
            return wikipedia.read_dump(file, name, threads)
        return (read_lines if format == "lines" else wikipedia.read_extracted)(file, name)
