"""Several models on several test sets, side by side."""

import dataclasses
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fastsem.evaluation.tagging import tagging_f1
from fastsem.formats.evaluation_sets import holds_analogies, read_analogies, read_tagged
from fastsem.formats.files import FilePath, compression_of
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.vectors.evaluation import TooFewPairsError

_NOTES = re.compile(r"readme|licen[cs]e|instructions", re.IGNORECASE)


class Score(NamedTuple):
    """One model's result on one test set.

    Attributes:
        model: The model's name.
        test: The file's name, or its path if another test set has the same name.
        section: The section of the analogies, or None for a whole test set.
        measure: Its name, such as "accuracy", "Spearman" or "F1".
        value: The result, or NaN if too little of the test was covered.
        coverage: The share of the test that the vectors have words for.
    """

    model: str
    test: str
    section: str | None
    measure: str
    value: float
    coverage: float


@dataclasses.dataclass
class TestSets:
    """The files to evaluate on. `TestSets.at` sorts files into the three kinds.

    Args:
        analogies: Files of analogy questions.
        pairs: Files of word pairs with similarity scores.
        tagging: CoNLL files of text with named entities.
    """

    __test__ = False  # for pytest, which goes by the name

    analogies: Sequence[FilePath] = ()
    pairs: Sequence[FilePath] = ()
    tagging: Sequence[FilePath] = ()

    @classmethod
    def at(cls, *paths: FilePath) -> "TestSets":
        """Find test sets, and tell their kinds by their endings.

        A .txt file holds analogies or word pairs; .tsv, .tab and .csv hold pairs; and .conll holds
        named entities.

        Args:
            *paths: Files, or folders of them. In a folder, a README and the like is left out.

        Returns:
            The test sets.

        Raises:
            ValueError: A path is not a folder and has none of those endings.
        """
        pairs: list[Path] = []
        found = {".txt": [], ".tsv": pairs, ".tab": pairs, ".csv": pairs, ".conll": []}
        for path in map(Path, paths):
            listed = (file for file in path.glob("[!.]*") if not _NOTES.match(file.name))
            for file in sorted(listed) if path.is_dir() else [path]:
                if (ending := _uncompressed(file).suffix.lower()) in found:
                    has_pairs = ending == ".txt" and not holds_analogies(file)
                    (pairs if has_pairs else found[ending]).append(file)
                elif file == path:
                    raise ValueError(f"{path} is no folder, and does not end in {', '.join(found)}")
        return cls(found[".txt"], pairs, found[".conll"])

    def check(self) -> None:
        """Read all the files, and raise ValueError if there are none or one is malformed."""
        if not any(dataclasses.astuple(self)):
            raise ValueError("there are no test sets")
        for path in self.analogies:
            read_analogies(path)
        for path in self.pairs:
            read_word_pairs(path)
        for path in self.tagging:
            read_tagged(path)


def evaluate(
    models: Mapping[str, Any], test_sets: TestSets, restrict_vocab: int = 30_000
) -> list[Score]:
    """Score several models on several test sets, ignoring letter case.

    Analogies get their accuracy, in all and by section. Word pairs get Spearman's correlation, and
    named entities get `tagging_f1`.

    Args:
        models: Models or `KeyedVectors`, by name.
        test_sets: The files to evaluate on.
        restrict_vocab: Analogies are asked and answered among this many of the most frequent words.

    Returns:
        A list of scores, which `table` lays out.

    Raises:
        ValueError: There are no test sets, or one is malformed.
    """
    test_sets.check()
    short = {
        path: _uncompressed(path).name for paths in dataclasses.astuple(test_sets) for path in paths
    }
    uses = Counter(short.values())
    return [
        Score(name, short[path] if uses[short[path]] == 1 else str(path), *figures)
        for name, model in models.items()
        for path, *figures in _scores(getattr(model, "wv", model), test_sets, restrict_vocab)
    ]


def _scores(vectors: Any, test_sets: TestSets, restrict_vocab: int) -> Iterator[tuple[Any, ...]]:
    for path in test_sets.analogies:
        *sections, total = vectors.evaluate_word_analogies(path, restrict_vocab)[1]
        for section in total, *sections:
            right, asked = len(section["correct"]), len(section["correct"] + section["incorrect"])
            name = None if section is total else section["section"]
            yield path, name, "accuracy", right / asked if asked else math.nan, section["coverage"]
    for path in test_sets.pairs:
        try:
            _, spearman, unknown = vectors.evaluate_word_pairs(path, restrict_vocab=None)
            yield path, None, "Spearman", float(spearman[0]), 1 - unknown / 100
        except TooFewPairsError:
            yield path, None, "Spearman", math.nan, 0.0
    for path in test_sets.tagging:
        yield path, None, "F1", *tagging_f1(vectors, path)


def table(scores: Iterable[Score], sections: bool = False) -> list[list[str]]:
    """Lay scores out as a table, with a column for each model and coverage in brackets.

    Args:
        scores: What `evaluate` returned.
        sections: Whether to add a row for each section of the analogies.

    Returns:
        Rows of strings, of which the first holds the headings.

    Example:
        >>> table([Score("cbow", "men.tsv", None, "Spearman", 0.6, 0.98)])
        [['test', 'measure', 'cbow'], ['men.tsv', 'Spearman', '0.600 (98%)']]
    """
    rows: dict[tuple[str, str | None, str], dict[str, str]] = {}
    for score in scores:
        if sections or score.section is None:
            value = "-" if math.isnan(score.value) else f"{score.value:.3f}"
            cells = rows.setdefault((score.test, score.section, score.measure), {})
            cells[score.model] = f"{value} ({score.coverage:.0%})"
    models = list(dict.fromkeys(name for cells in rows.values() for name in cells))
    return [["test", "measure", *models]] + [
        [f"  {section}" if section else test, measure, *(cells.get(name, "") for name in models)]
        for (test, section, measure), cells in rows.items()
    ]


def _uncompressed(path: FilePath) -> Path:
    return Path(path).with_suffix("") if compression_of(path) else Path(path)
