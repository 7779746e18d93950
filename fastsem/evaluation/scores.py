"""Several models on several test sets, side by side."""

import dataclasses
import math
import re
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
    """`value` is NaN if too little was covered. `coverage` is how much of the test counted."""

    model: str
    test: str
    section: str | None
    measure: str
    value: float
    coverage: float


@dataclasses.dataclass
class TestSets:
    """Files of analogy questions, of word pairs with scores, and of text with named entities."""

    __test__ = False  # for pytest, which goes by the name

    analogies: Sequence[FilePath] = ()
    pairs: Sequence[FilePath] = ()
    tagging: Sequence[FilePath] = ()

    @classmethod
    def at(cls, *paths: FilePath) -> "TestSets":
        """Files, or those in folders, by their endings: .txt, .tsv, .tab, .csv and .conll.

        A .txt file holds analogies or word pairs. In a folder, a README and the like is left out.
        """
        pairs: list[Path] = []
        found = {".txt": [], ".tsv": pairs, ".tab": pairs, ".csv": pairs, ".conll": []}
        for path in map(Path, paths):
            listed = (file for file in path.glob("[!.]*") if not _NOTES.match(file.name))
            for file in sorted(listed) if path.is_dir() else [path]:
                if (ending := _plain(file).suffix.lower()) in found:
                    has_pairs = ending == ".txt" and not holds_analogies(file)
                    (pairs if has_pairs else found[ending]).append(file)
                elif file == path:
                    raise ValueError(f"{path} is no folder, and does not end in {', '.join(found)}")
        return cls(found[".txt"], pairs, found[".conll"])

    def check(self) -> None:
        """Read them all, so that a fault in one shows before any long work."""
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
    """Score each model, or KeyedVectors, ignoring letter case.

    Analogies get their accuracy among the `restrict_vocab` commonest words, in all and by section;
    pairs, Spearman's correlation; and entities, `tagging_f1`.
    """
    test_sets.check()
    return [
        Score(name, _plain(path).name, *figures)
        for name, model in models.items()
        for path, *figures in _figures(getattr(model, "wv", model), test_sets, restrict_vocab)
    ]


def _figures(vectors: Any, test_sets: TestSets, restrict_vocab: int) -> Iterator[tuple[Any, ...]]:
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
    """Rows of cells under a row of headings: a column for each model, with coverage in brackets."""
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


def _plain(path: FilePath) -> Path:
    return Path(path).with_suffix("") if compression_of(path) else Path(path)
