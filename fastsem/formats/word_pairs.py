"""Files of word pairs with human scores, in the layouts in which they are published and saved."""

import contextlib
import csv
import logging
import math
import re
from collections.abc import Callable
from typing import NamedTuple

from fastsem.formats.files import Source, name_of, read_lines

logger = logging.getLogger(__name__)

_DELIMITERS = "\t", ";", ",", "|", " "
_SAMPLE = 1000  # lines that the layout is told from
_SCORE = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?")
# A first row with one of these is a faulty pair, and no title.
_MEANT_AS_SCORE = re.compile(r"(?i)[-+.]*(?:\d.*|nan|inf\w*|n/?a|null|none|#.*|\?|)|.*\d[.,]\d+")
_WORD_HEADING = re.compile(r"(?i)#? *(?:word|term|w|sentence|text)[ _-]?[12ab]")
_SCORE_HEADING = re.compile(
    r"(?i)(?:(?:human|mean|average|avg|gold|score|rating|sim|similarity|relatedness|simlex999)"
    r"[ _()-]*)+"
)
_MOST_LABELS = 12  # distinct values in a column of parts of speech or kinds of relation


class _Layout(NamedTuple):
    first: int
    second: int
    score: int

    def cells(self, row: list[str]) -> list[str]:
        return [_cell(row, column) for column in self]


def read_word_pairs(
    source: Source, delimiter: str | None = None, encoding: str = "utf-8"
) -> list[tuple[str, str, float]]:
    """Two words and a score from each line. Comments, and titles above the first, are left out.

    docs/evaluation.md says how the delimiter and the columns are found.
    """
    name, lines = name_of(source), read_lines(source, encoding)
    sample = [line for line in lines if line.strip()][:_SAMPLE]
    between = delimiter or _delimiter(sample)
    if not any(_has_score(_split(line, between)) for line in sample if line[0] != "#"):
        advice = f" between {delimiter!r}; is that the right delimiter?" if delimiter else ""
        raise ValueError(f"{name} has no line of two words and a score{advice}")
    heading, layout = _layout(sample, between, name)
    found: dict[int, list[str]] = {}
    for number, line in enumerate(lines, start=1):
        if line.startswith("#") or not any(row := _split(line, between)):
            continue
        *words, score = cells = layout.cells(row)
        is_pair = all(words) and len(row) > layout.score and _MEANT_AS_SCORE.fullmatch(score)
        if row == heading and not is_pair:
            continue
        # In a,b,7,5 a decimal comma has cut the score in two.
        rest = "" if _cell(heading, layout.score + 1) else _cell(row, layout.score + 1)
        is_cut = between == "," and score.lstrip("-").isdecimal() and rest.isdecimal()
        if all(words) and _is_score(score) and not is_cut:
            found[number] = cells
        elif found or is_pair:
            raise ValueError(
                f"{name}, line {number}: expected two words and a score such as 7.5, "
                f"between {between!r}, not {line[:80]!r}"
            )
        else:
            logger.warning("%s, line %d: skipped as a title: %r", name, number, line[:80])
    _check_commas({number: score for number, (_, _, score) in found.items()}, name)
    return [(one, other, _number(score)) for one, other, score in found.values()]


def _delimiter(sample: list[str]) -> str:
    """The one that finds most scores. Spaces, which words may hold, must find far more."""
    lines = [line for line in sample if not line.startswith("#")]
    found = {each: sum(_has_score(_split(line, each)) for line in lines) for each in _DELIMITERS}
    found[" "] //= 2 if any(found[each] for each in _DELIMITERS[:-1]) else 1
    return max(found, key=found.__getitem__)


def _layout(sample: list[str], delimiter: str, name: str) -> tuple[list[str], _Layout]:
    """The row that names the columns, if any, and which columns to read."""
    heading: list[str] = []
    rows: list[list[str]] = []
    for line in sample:
        row = _split(line, delimiter)
        names_words = sum(map(bool, map(_WORD_HEADING.fullmatch, row))) == 2
        names_all = names_words and any(map(_SCORE_HEADING.fullmatch, row))
        if _has_score(row) and not (line.startswith("#") or (names_all and not rows)):
            rows.append(row)
        elif not rows and sum(map(bool, row)) >= 3 and (names_words or line[0] != "#"):
            heading = row
    rows = rows or [heading]
    width = min(max(map(len, rows)), _SAMPLE)
    columns = {n: [_cell(row, n) for row in rows] for n in range(width)}
    used = [n for n in columns if _mostly(bool, columns[n])]
    if len(used) > 3:
        used = [n for n in used if not _numbers_the_rows(columns[n])]
    numbers = [n for n in used if _mostly(_is_score, columns[n])]
    words = [n for n in used if _WORD_HEADING.fullmatch(_cell(heading, n))]
    if not words:
        words = [n for n in used if n not in numbers]
    if len(words) > 2:
        labels = [n for n in words if len(set(columns[n])) <= min(_MOST_LABELS, len(rows) / 2)]
        is_usual = used[:2] == words[:2] and used[2] in numbers
        words = words[:2] if is_usual else [n for n in words if n not in labels]
    if len(words) < 2 and len(used) == 3 and used[2] in numbers:  # items that are numbered
        words = used[:2]
    scores = [n for n in numbers if n not in words]
    if len(scores) > 1 and heading:
        scores = [n for n in scores if _SCORE_HEADING.fullmatch(_cell(heading, n))]
    elif words and scores and scores[0] > words[-1]:  # then each judge's score may follow
        scores = scores[:1]
    if (len(words), len(scores)) != (2, 1):
        raise ValueError(
            f"{name}: cannot tell which columns of {rows[-1][:12]} hold the two words and the "
            "score; head them word1, word2 and score"
        )
    return heading, _Layout(words[0], words[1], scores[0])


def _check_commas(scores: dict[int, str], name: str) -> None:
    """A comma is a decimal point, unless it might separate thousands."""
    commas = [number for number, score in scores.items() if "," in score]
    mixed = any("." in score for score in scores.values())
    thousands = all(re.fullmatch(r"-?[1-9]\d*,\d{3}", scores[number]) for number in commas)
    if commas and (mixed or (thousands and len(commas) < len(scores))):
        raise ValueError(
            f"{name}, line {commas[0]}: the comma in {scores[commas[0]]} could mean decimals or "
            "thousands; write every score like 7.5"
        )


def _split(line: str, delimiter: str) -> list[str]:
    fields = line.split() if delimiter == " " else line.split(delimiter)
    if '"' in line and len(delimiter) == 1:
        with contextlib.suppress(csv.Error):  # then the quotation mark is part of a word
            [fields] = csv.reader([line], delimiter=delimiter, strict=True, skipinitialspace=True)
    return [field.strip() for field in fields]


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _has_score(row: list[str]) -> bool:
    return sum(map(bool, row)) >= 3 and any(map(_is_score, row))


def _is_score(text: str) -> bool:
    return bool(_SCORE.fullmatch(text)) and math.isfinite(_number(text))


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _mostly(test: Callable[[str], bool], cells: list[str]) -> bool:
    return 2 * sum(map(test, cells)) > len(cells)


def _numbers_the_rows(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))
