"""Scores on analogy questions and on word pairs, each with how much of the test was covered."""

import logging
from typing import Any

import numpy as np

from fastsem.formats.evaluation_sets import read_analogies
from fastsem.formats.files import Source, name_of
from fastsem.vectors.norms import unit
from fastsem.vectors.search import RowStore
from fastsem.vectors.table import Key, Vector, first_rows

logger = logging.getLogger("fastsem.models.keyedvectors")

Section = dict[str, Any]

_ADDITIVE, _MULTIPLICATIVE = ("3cosadd", "most_similar"), ("3cosmul", "most_similar_cosmul")
_GUESSES = 8  # enough to pass over the question's own words, in several letter cases
_LOW_COVERAGE = 0.5


class TooFewPairsError(ValueError):
    """The vectors cover fewer than two pairs of a test set, which gives no correlation."""


class Benchmark:
    """Tests some keys and their vectors, which are the first rows of a matrix or store.

    Args:
        keys: The keys that a test may use. Of those that are spelled alike, the first counts.
        ignore_case: Compare words in upper case.
        count_unknown: Count items with an unknown word as failures, instead of leaving them out.
    """

    def __init__(self, keys: list[Key], ignore_case: bool, count_unknown: bool) -> None:
        self._spell, self._count_unknown = str.upper if ignore_case else str, count_unknown
        self._words = list(map(self._spell, map(str, keys)))
        self._rows = first_rows(self._words)

    def analogies(self, store: RowStore, source: Source, method: str) -> list[Section]:
        """The sections of a file of questions, then their total."""
        if method.lower() not in _ADDITIVE + _MULTIPLICATIVE:
            raise ValueError(f"expected '3CosAdd' or '3CosMul', not {method!r}")
        sections = [
            (name, [tuple(map(self._spell, question)) for question in questions])
            for name, questions in read_analogies(source)
        ]
        everything = [question for _, questions in sections for question in questions]
        covered = [q for q in everything if all(map(self._rows.__contains__, q))]
        right = self._grade(store, covered, method.lower() in _MULTIPLICATIVE) if covered else {}
        unknown = False if self._count_unknown else None
        return [
            {
                "section": name,
                "correct": [question for question in questions if right.get(question)],
                "incorrect": [q for q in questions if right.get(q, unknown) is False],
                "coverage": sum(map(right.__contains__, questions)) / max(len(questions), 1),
            }
            for name, questions in [*sections, ("Total accuracy", everything)]
        ]

    def _grade(self, store: RowStore, questions: list[Any], multiply: bool) -> dict[Any, bool]:
        asked = np.array([self._rows[word] for question in questions for word in question[:3]])
        guesses = store.select(range(len(self._words))).analogy_answers(asked, _GUESSES, multiply)
        right = {}
        for question, best in zip(questions, guesses.tolist(), strict=True):
            words, given = (self._words[row] for row in best if row >= 0), question[:3]
            right[question] = next((w for w in words if w not in given), None) == question[3]
        return right

    def correlations(self, vectors: Vector, pairs: list[Any], name: str) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's for (word, word, score), and the percentage of unknown pairs."""
        from scipy import stats

        rows = np.array([[self._rows.get(self._spell(w), -1) for w in pair[:2]] for pair in pairs])
        known = (rows >= 0).all(axis=1)
        if known.sum() < 2:
            raise TooFewPairsError(
                f"the vectors cover {known.sum()} of the {len(pairs)} pairs in {name}, "
                "too few for a correlation"
            )
        ours, theirs = np.zeros(len(pairs)), np.array([score for _, _, score in pairs])
        ours[known] = unit(vectors[rows[known]]).prod(axis=1).sum(axis=1)
        scores = (theirs, ours) if self._count_unknown else (theirs[known], ours[known])
        return stats.pearsonr(*scores), stats.spearmanr(*scores), 100 * float((~known).mean())


def log_coverage(test_set: Source, coverage: float) -> None:
    """Log the share of a test set that a score covers, as a warning if it is low."""
    level = logging.WARNING if coverage < _LOW_COVERAGE else logging.INFO
    logger.log(level, "the score covers %.1f%% of %s", 100 * coverage, name_of(test_set))
