"""A dictionary as text: the number of documents, then an id, a token and a count on each line."""

import logging
import re

from fastsem.formats.files import Source, name_of, read_lines, writing

Row = tuple[int, str, int]

_ROW = re.compile(r" *([0-9]{1,18})\t(.*)\t([0-9]{1,18})\s*")
_TOTAL = re.compile(r"\s*([0-9]{1,18})\s*")


def write(target: Source, documents: int, rows: list[Row]) -> None:
    for _, token, _ in rows:
        if "\n" in token or "\r" in token:
            raise ValueError(f"the token {token!r} holds a line break, so use save() instead")
    lines = [f"{documents}\n", *(f"{term}\t{token}\t{count}\n" for term, token, count in rows)]
    with writing(target) as file:
        file.write("".join(lines).encode())


def read(source: Source) -> tuple[int, list[Row]]:
    lines = [(number, line) for number, line in enumerate(read_lines(source), 1) if line.strip()]
    if not lines:
        raise ValueError(f"{name_of(source)} is empty")
    if not (total := _TOTAL.fullmatch(lines[0][1])):
        logger = logging.getLogger("fastsem.corpora.dictionary")
        logger.warning("%s does not start with the number of documents", name_of(source))
    rows, seen = [], set[int | str]()
    for number, line in lines[bool(total) :]:
        if not (fields := _ROW.fullmatch(line)):
            raise ValueError(
                f"line {number} of {name_of(source)} must be an id, a token and a count with tabs "
                f"between them, not {line[:80]!r}"
            )
        term, token, count = fields.groups()
        rows.append((int(term), token, int(count)))
        seen.add(rows[-1][0])
        seen.add(token)
        if len(seen) < 2 * len(rows):
            raise ValueError(f"line {number} of {name_of(source)} repeats a token or an id")
    return int(total[1]) if total else 0, rows
