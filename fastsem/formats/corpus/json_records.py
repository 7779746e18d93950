"""JSON Lines, and files that are one JSON array."""

import html
import io
import itertools
import json
from collections.abc import Iterator
from typing import Any

from fastsem._native.text.encoder import is_missing
from fastsem.formats.corpus.fields import (
    READ_AS_LINES,
    Field,
    choose_field,
    column_passages,
    find_field,
)
from fastsem.formats.corpus.lines import LONGEST_RECORD, line_blocks
from fastsem.formats.corpus.passages import ENCODING_ADVICE, Texts, TokenLists
from fastsem.formats.files import located

_DECODER = json.JSONDecoder(strict=False)
_SAMPLE = 32  # records that show the columns
_WIKIEXTRACTOR = ["id", "revid", "url", "title", "text"]


def read_json_lines(file: Any, name: str, field: Field) -> Iterator[Texts | TokenLists]:
    """Arrow parses a block if it can. Python's parser takes what that leaves: NaN, half of a
    surrogate pair, records that are bare strings or lists, and saying which row is malformed."""
    column = _Column(name, field)
    for block in line_blocks(file, name):
        for count in 1, _SAMPLE:  # the first record is enough if it has the field by name
            if column.type is None and not column.is_bare:
                column.learn(parse_lines(_first_lines(block, count), name, column.row), count > 1)
        if (array := column.parse(block)) is not None:
            yield from column_passages(name, array, column.row)
            column.row += len(array)
        else:
            yield column.passage(parse_lines(block.splitlines(), name, column.row))
    column.finish()


def read_json(file: Any, name: str, field: Field) -> Iterator[Texts | TokenLists]:
    column = _Column(name, field)
    yield column.passage(whole_array(file, name))
    column.finish()


def whole_array(file: Any, name: str) -> list[Any]:
    """An array of records, or a single one."""
    data = bytearray()
    while more := file.read(1 << 22):
        data += more
        if len(data) > LONGEST_RECORD:
            raise ValueError(
                f"{name} is one JSON value of over {LONGEST_RECORD >> 20} MiB, which cannot be "
                "streamed. Save it as JSON Lines, with a record on each line"
            )
    return all_records(data, name, is_one_value=True)


def all_records(data: bytes | bytearray, name: str, is_one_value: bool) -> list[Any]:
    """Those of a whole file: an array or a single record, or else one on each line."""
    if not is_one_value:
        return parse_lines(bytes(data).splitlines(), name, 1)
    try:
        whole = json.loads(data.decode("utf-8-sig"), strict=False)
    except json.JSONDecodeError as error:
        raise _malformed(f"{name}, line {error.lineno}", error) from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise located(error, line, name, "line", ENCODING_ADVICE) from None
    return whole if isinstance(whole, list) else [whole]


def default_field(head: bytes, name: str) -> str | None:
    """The field that `read_json_lines` would take, for those who read from the middle."""
    (column := _Column(name, None)).learn(parse_lines(head.splitlines()[:-1][:_SAMPLE], name, 1))
    return column.key


def _first_lines(block: bytes, count: int) -> list[bytes]:
    return b"".join(itertools.islice(io.BytesIO(block), count)).splitlines()[:count]


def parse_lines(lines: list[bytes], name: str, first: int) -> list[Any]:
    records: list[Any] = []
    for line in filter(bytes.strip, lines):
        try:
            records.append(_DECODER.decode(line.decode().removeprefix("\ufeff")))
        except json.JSONDecodeError as error:
            raise _malformed(f"{name}, row {first + len(records)}", error) from None
        except UnicodeDecodeError as error:
            raise located(error, first + len(records), name, "row", ENCODING_ADVICE) from None
    return records


def _malformed(place: str, error: json.JSONDecodeError) -> ValueError:
    return ValueError(f"{place} is not JSON ({error.msg}, column {error.colno}). {READ_AS_LINES}")


def _type_of(value: Any) -> str | None:
    """What a field holds, if it is text or tokens."""
    if isinstance(value, list):
        return {str: "words", int: "ids"}.get(type(value[0])) if value else None
    return "text" if isinstance(value, str) else None


class _Column:
    """The chosen field, of which more is known with each record."""

    def __init__(self, name: str, field: Field) -> None:
        self._name, self._field = name, field
        self.key: str | None = None
        self._keys: dict[str, bool] = {}  # whether each has held text
        self._is_escaped = self.is_bare = False
        self.type: str | None = None
        self.row = 1

    def learn(self, records: list[Any], must_choose: bool = True) -> None:
        for record in records:
            if not isinstance(record, dict):
                self.is_bare |= not self._keys and record is not None
                continue
            for key, value in record.items():
                self._keys[key] = self._keys.get(key, False) or _type_of(value) is not None
        if self._keys and self.key is None:
            # A field that was named may yet turn up.
            is_there = find_field(self._field, list(self._keys)) is not None
            if is_there or (must_choose and self._field is None):
                self._choose()
        self.type = next(filter(None, map(_type_of, map(self._value, records))), None)

    def finish(self) -> None:
        if self.key is None and self.row > 1 and (self._keys or self._field is not None):
            self._choose()

    def parse(self, block: bytes) -> Any:
        """The field as an Arrow array, or None."""
        if self.type is None or self.key is None or self._is_escaped:
            return None
        import pyarrow as pa
        from pyarrow import json as arrow_json

        kind = pa.int64() if self.type == "ids" else pa.string()
        schema = pa.schema([(self.key, kind if self.type == "text" else pa.list_(kind))])
        options = arrow_json.ParseOptions(schema, unexpected_field_behavior="ignore")
        whole = arrow_json.ReadOptions(use_threads=False, block_size=len(block) + 1)
        try:
            return arrow_json.read_json(pa.BufferReader(block), whole, options).column(0)
        except pa.ArrowInvalid:
            return None

    def passage(self, records: list[Any]) -> Texts | TokenLists:
        if self.type is None:
            self.learn(records)
        wanted = str if self.type in (None, "text") else list
        rows, first = list(map(self._value, records)), self.row
        for at, (record, value) in enumerate(zip(records, rows, strict=True)):
            fits = isinstance(value, wanted) and isinstance(record, dict) != self.is_bare
            if is_missing(value) or value in ("", []):
                rows[at] = None
            elif not fits or (wanted is list and not {str, int} >= set(map(type, value))):
                raise ValueError(
                    f"{self._name}, row {first + at}: expected "
                    f"{'text' if wanted is str else 'a list of strings or whole numbers'}"
                    f"{f' in the field {self.key!r}' if self.key else ''}, not {value!r:.80}"
                )
            elif self._is_escaped:
                rows[at] = html.unescape(value)
        self.row += len(rows)
        if wanted is list:
            return TokenLists(self._name, first, rows)
        return Texts(self._name, first, rows, is_prose=self._is_escaped)

    def _choose(self) -> None:
        keys, texts = list(self._keys), [key for key, is_text in self._keys.items() if is_text]
        self.key = keys[choose_field(self._name, self._field, keys, texts)]
        self._is_escaped = keys == _WIKIEXTRACTOR and self.key == "text"

    def _value(self, record: Any) -> Any:
        return record.get(self.key) if isinstance(record, dict) and not self.is_bare else record
