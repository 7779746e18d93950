"""Files of analogy questions, and of text with named entities."""

import logging
import re

from fastsem.formats.files import Source, name_of, read_lines

logger = logging.getLogger(__name__)

_TAG = re.compile(r"O|[BIESLU][-_]\S+")


def holds_analogies(source: Source) -> bool:
    """Whether it has sections, or else no scores: word pairs come in .txt files too."""
    lines = read_lines(source)
    return any(line.lstrip().startswith(":") for line in lines) or not any(
        character.isdigit() for line in lines for character in line
    )


def read_analogies(source: Source) -> list[tuple[str, list[list[str]]]]:
    """Sections, each begun by a line ": name", and their questions of four words."""
    sections: list[tuple[str, list[list[str]]]] = []
    skipped = []
    for number, line in enumerate(read_lines(source), start=1):
        words = line.split()
        if (words and words[0].startswith(":") and len(words) != 4) or line.startswith(": "):
            sections.append((line.lstrip(": \t").strip(), []))
        elif len(words) == 4 and sections:
            sections[-1][1].append(words)
        elif len(words) == 4 and not line.startswith("#"):
            raise ValueError(f"{name_of(source)}, line {number}: expected ': section name' first")
        elif words:
            skipped.append(number)
    if not any(questions for _, questions in sections):
        raise ValueError(f"{name_of(source)} has no questions: lines of four words between spaces")
    if skipped:
        logger.warning(
            "%s: skipped %d lines that are not four words, from line %d on",
            *(name_of(source), len(skipped), skipped[0]),
        )
    return sections


def read_tagged(source: Source, encoding: str = "utf-8") -> list[list[tuple[str, str]]]:
    """CoNLL's form: a word first and its tag last on each line, and empty lines between sentences.

    Tags are "O", or a prefix such as "B-" and a type.
    """
    sentences: list[list[tuple[str, str]]] = [[]]
    lines = read_lines(source, encoding)
    for number, line in enumerate(lines, start=1):
        fields = line.split()
        if not fields or fields[0].upper() == "-DOCSTART-":
            sentences.append([])
        elif len(fields) > 1 and _TAG.fullmatch(fields[-1].upper()):
            sentences[-1].append((fields[0], fields[-1].upper()))
        elif not line.startswith("#"):
            raise ValueError(
                f"{name_of(source)}, line {number}: expected a word, white space and a tag such as "
                f"O or B-PER, not {line[:80]!r}"
            )
    sentences = [sentence for sentence in sentences if sentence]
    if not 1 < len(sentences) < sum(map(len, sentences)):
        raise ValueError(
            f"{name_of(source)} needs empty lines between its sentences, and only there"
        )
    return sentences
