"""Files of queries and of relevance judgements, in the layouts of TREC, MS MARCO and BEIR."""

import csv
import html
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fastsem.formats.corpus.fields import find_field
from fastsem.formats.corpus.json_records import all_records
from fastsem.formats.files import Source, compression_of, name_of, read_lines

_ID_NAMES = "_id", "id", "qid", "query_id", "query-id", "query id"
_TEXT_NAMES = "text", "query", "question", "title"
_JUDGEMENT_NAMES = (
    ("query-id", "query_id", "qid", "query", "topic"),
    ("corpus-id", "corpus_id", "doc_id", "docid", "docno", "document", "doc"),
    ("score", "relevance", "rel", "grade", "label"),
)
_TOPIC = re.compile(r"<top>(.*?)</top>", re.DOTALL | re.IGNORECASE)
_NUMBER = re.compile(r"<num>\s*(?:Number:)?\s*([^\s<]+)", re.IGNORECASE)
_TITLE = re.compile(r"<title>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)
_GRADE = re.compile(r"[-+]?\d+(?:[.,]0*)?")
_MOST_TITLES = 8  # lines above a header

#: Where it is in the file, its id and its text.
_Query = tuple[str, str, str]


class _Columns(NamedTuple):
    width: int
    query: int
    document: int
    grade: int


def read_queries(source: Source) -> dict[str, str]:
    """Read a file of queries.

    Args:
        source: A path or open file. It holds a query on each line, whose id is its line's number
            from 1; or a TSV or CSV table of ids and queries; or JSON records; or TREC topics, whose
            titles are the queries.

    Returns:
        The queries by id, in the file's order.

    Raises:
        ValueError: There are no queries, an id repeats, or a row is malformed.
    """
    name, lines = name_of(source), read_lines(source)
    whole = "\n".join(lines).strip()
    if whole.startswith("<") and _TOPIC.search(whole):
        found = _topics(whole, name)
    elif re.match(r'\[?\s*\{\s*"', whole):
        found = _records(whole, name)
    elif delimiter := _delimiter(lines, name):
        found = _rows(lines, delimiter, name)
    else:
        found = ((f"line {n}", str(n), text) for n, text in enumerate(lines, 1) if text.strip())
    queries: dict[str, str] = {}
    for place, id, text in found:
        if not (id := id.strip()) or id in queries:
            problem = f"the id {id!r} is given twice" if id else "the query has no id"
            raise ValueError(f"{name}, {place}: {problem}")
        if not text.strip():
            raise ValueError(f"{name}, {place}: the query {id!r} is empty")
        queries[id] = " ".join(text.split())
    if not queries:
        raise ValueError(f"{name} has no queries")
    return queries


def _topics(text: str, name: str) -> Iterator[_Query]:
    for count, topic in enumerate(_TOPIC.findall(text), 1):
        number, title = _NUMBER.search(topic), _TITLE.search(topic)
        if not (number and title):
            raise ValueError(f"{name}, topic {count}: expected a <num> and a <title>")
        # Topics are numbered 051 where their judgements have 51.
        yield f"topic {count}", re.sub(r"^0+(?=\d+$)", "", number[1]), html.unescape(title[1])


def _records(text: str, name: str) -> Iterator[_Query]:
    is_one_value = text.startswith("[") or not text.partition("\n")[0].rstrip().endswith("}")
    for number, record in enumerate(all_records(text.encode(), name, is_one_value), 1):
        keys = list(record) if isinstance(record, dict) else []
        id, query = _column(_ID_NAMES, keys), _column(_TEXT_NAMES, keys)
        if query is None or not isinstance(record[keys[query]], str):
            raise ValueError(f"{name}, row {number}: expected a string in the field 'text'")
        key = number if id is None else record[keys[id]]
        yield f"row {number}", "" if key is None else str(key), record[keys[query]]


def _column(wanted: Iterable[str], names: Sequence[str]) -> int | None:
    return next((at for each in wanted if (at := find_field(each, names)) is not None), None)


def _delimiter(lines: list[str], name: str) -> str | None:
    """Plain queries may hold commas, so those part columns only under a header or after ids."""
    top = [line for line in lines if line.strip()][: _MOST_TITLES + 1]
    for delimiter in "\t,;|":
        if any(
            len(cells) > 1 and _is_header(cells) for cells in csv.reader(top, delimiter=delimiter)
        ):
            return delimiter
    if any("\t" in line.strip() for line in top):
        return "\t"
    is_table = name.lower().removesuffix(compression_of(name)).endswith((".csv", ".tsv"))
    start = r'"?[^\s,;]+"? ?' if is_table else r'"?[\w-]*\d"?'
    for delimiter in ",;":
        if top and all(re.match(rf"{start}{delimiter}(?![ \d])", line) for line in top[-2:]):
            return delimiter
    return "\t" if is_table else None


def _is_header(cells: Sequence[str]) -> bool:
    return _column(_TEXT_NAMES, cells) is not None and _column(_ID_NAMES, cells) is not None


def _rows(lines: list[str], delimiter: str, name: str) -> Iterator[_Query]:
    rows = _split(lines, delimiter, name)
    top = [cells for _, cells in rows[: _MOST_TITLES + 1]]
    if not top:
        return
    first = next((at + 1 for at, cells in enumerate(top) if _is_header(cells)), 0)
    first = first or int(_column(_TEXT_NAMES, top[0]) is not None)
    names = top[first - 1] if first else ["id", "text"]
    id, text = _column(_ID_NAMES, names), _column(_TEXT_NAMES, names) or 0
    if id is None and len(names) == 2:
        id = 1 - text
    for count, (number, cells) in enumerate(rows[first:], 1):
        if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
            raise ValueError(
                f"{name}, line {number}: expected the columns {', '.join(names)}, between "
                f"{delimiter!r}, not {cells!r:.100}"
            )
        yield f"line {number}", str(count) if id is None else cells[id], cells[text]


def _split(lines: list[str], delimiter: str, name: str) -> list[tuple[int, list[str]]]:
    """The rows that are not empty, with their lines' numbers."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        if delimiter != "\t":
            raise ValueError(f"{name}, line {reader.line_num}: {error}") from None
        rows = []
    if delimiter == "\t" and (not rows or any("\t" in cell for _, row in rows for cell in row)):
        rows = [(n, line.split("\t")) for n, line in enumerate(lines, 1)]  # its quotes are text
    return [(number, cells) for number, cells in rows if any(map(str.strip, cells))]


def read_judgements(source: Source) -> dict[str, dict[str, int]]:
    """Read a file of relevance judgements, which TREC calls qrels.

    Args:
        source: A path or open file. Each line has a query's id, an unused column that may be left
            out, a document's id and a whole number. A header may name the columns instead.

    Returns:
        For each query's id, the grades of documents by their ids. Above 0 is relevant.

    Raises:
        ValueError: There are no judgements, a line is malformed, or two of them disagree.
    """
    name, columns = name_of(source), None
    judgements: dict[str, dict[str, int]] = {}
    for number, line in enumerate(read_lines(source), 1):
        if line.startswith("#") or not any(cells := _cells(line)):
            continue
        if columns is None:
            named = [_column(names, cells) for names in _JUDGEMENT_NAMES]
            if None not in named:
                columns = _Columns(len(cells), *(at or 0 for at in named))
                continue
            if len(cells) < 3 or not (re.search(r"\d", cells[0]) or _GRADE.fullmatch(cells[-1])):
                continue  # a title, or a header with other names
            columns = _Columns(min(len(cells), 4), 0, -2, -1)
        width, *places = columns
        query, document, text = (cells[at] if len(cells) == width else "" for at in places)
        if not (query and document and _GRADE.fullmatch(text)):
            raise ValueError(
                f"{name}, line {number}: expected {width} columns, with a query's id, a document's "
                f"id and a whole number, not {line[:80]!r}"
            )
        grade = int(re.split("[.,]", text)[0])
        if judgements.setdefault(query, {}).setdefault(document, grade) != grade:
            raise ValueError(f"{name}, line {number}: {document!r} has another grade for {query!r}")
    if not judgements:
        raise ValueError(f"{name} has no judgements: lines such as 'query 0 document 1'")
    return judgements


def _cells(line: str) -> list[str]:
    """TREC parts them with any white space, and tables with one delimiter."""
    if len(words := line.split()) == 4 and words[1] in ("0", "Q0"):
        return words
    for delimiter in "\t;,|":
        cells = [cell.strip() for cell in next(csv.reader([line[:9999]], delimiter=delimiter), [])]
        if len(cells) >= 3:
            return cells
    return words
