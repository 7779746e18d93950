"""Scores on analogy questions and on word pairs, each with how much of the test was covered."""

import logging
from typing import Any

import numpy as np

from fastsem.formats.evaluation_sets import read_analogies
from fastsem.formats.files import Source, name_of
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.vectors import search
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Key, VectorTable

logger = logging.getLogger("fastsem.models.keyedvectors")

Section = dict[str, Any]

_MULTIPLIES = {
    "most_similar": False,
    "3cosadd": False,
    "most_similar_cosmul": True,
    "3cosmul": True,
}
_GUESSES = 8  # enough to pass over the question's own words, in several letter cases
_LOW_COVERAGE = 0.5


class TooFewPairsError(ValueError):
    pass


class Evaluation(VectorTable):
    def evaluate_word_analogies(
        self,
        analogies: Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[Section]]:
        """The accuracy on "a b c d" questions, and the sections of the file, then their total.

        A section has its name (`section`), its `correct` and `incorrect` questions, and `coverage`:
        the share whose words are all among the first `restrict_vocab` keys. The others are left
        out, or count as incorrect with `dummy4unknown`. `similarity_function` is "3CosAdd"
        (or "most_similar") or "3CosMul" (or "most_similar_cosmul").
        """
        if similarity_function.lower() not in _MULTIPLIES:
            raise ValueError(f"expected '3CosAdd' or '3CosMul', not {similarity_function!r}")
        spellings, rows = self._spellings(restrict_vocab, case_insensitive)
        sections = [
            (name, [tuple(map(str.upper, q) if case_insensitive else q) for q in questions])
            for name, questions in read_analogies(analogies)
        ]
        everything = [question for _, questions in sections for question in questions]
        covered = [question for question in everything if all(map(rows.__contains__, question))]
        multiply = _MULTIPLIES[similarity_function.lower()]
        right = self._answer(covered, spellings, rows, multiply) if covered else {}
        unknown = False if dummy4unknown else None
        results: list[Section] = [
            {
                "section": name,
                "correct": [question for question in questions if right.get(question)],
                "incorrect": [q for q in questions if right.get(q, unknown) is False],
                "coverage": sum(map(right.__contains__, questions)) / max(len(questions), 1),
            }
            for name, questions in [*sections, ("Total accuracy", everything)]
        ]
        accuracy = [self.log_accuracy(section) for section in results][-1]
        _warn_of_coverage(analogies, results[-1]["coverage"])
        return accuracy, results

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str | None = None,
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Pearson's and Spearman's correlation with human scores, each with its p-value, and the
        percentage of pairs with an unknown word. Those are left out, or score 0 with
        `dummy4unknown`. Without a `delimiter`, the file's own is found."""
        from scipy import stats

        _, rows = self._spellings(restrict_vocab, case_insensitive)
        judged = read_word_pairs(pairs, delimiter, encoding)
        fold = str.upper if case_insensitive else str
        found = np.array([(rows.get(fold(a), -1), rows.get(fold(b), -1)) for a, b, _ in judged])
        known = (found >= 0).all(axis=1)
        if known.sum() < 2:
            raise TooFewPairsError(
                f"the vectors cover {known.sum()} of the {len(judged)} pairs in {name_of(pairs)}, "
                "too few for a correlation"
            )
        ours, theirs = np.zeros(len(judged)), np.array([score for _, _, score in judged])
        ours[known] = unit(self.vectors[found[known]]).prod(axis=1).sum(axis=1)
        used = known | dummy4unknown
        pearson = stats.pearsonr(theirs[used], ours[used])
        spearman = stats.spearmanr(theirs[used], ours[used])
        unknown_percent = 100 * float((~known).mean())
        self.log_evaluate_word_pairs(pearson, spearman, unknown_percent, name_of(pairs))
        _warn_of_coverage(pairs, float(known.mean()))
        return pearson, spearman, unknown_percent

    @staticmethod
    def log_accuracy(section: Section) -> float:
        correct, asked = len(section["correct"]), len(section["correct"] + section["incorrect"])
        logger.info("%s: %d of %d correct", section["section"], correct, asked)
        return correct / max(asked, 1)

    @staticmethod
    def log_evaluate_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: Any) -> None:
        logger.info(
            "%s: Pearson %.4f, Spearman %.4f, %.1f%% unknown", pairs, pearson[0], spearman[0], oov
        )

    def _spellings(self, first: int | None, fold: bool) -> tuple[list[Key], dict[Key, int]]:
        """The first keys as the test spells them, and the first row with each spelling."""
        keys = self.index_to_key[:first]
        spellings = [str(key).upper() for key in keys] if fold else list(map(str, keys))
        return spellings, dict(zip(reversed(spellings), reversed(range(len(keys))), strict=True))

    def _answer(
        self, questions: list[Any], spellings: list[Key], rows: dict[Key, int], multiply: bool
    ) -> dict[Any, bool]:
        asked = [rows[word] for question in questions for word in question[:3]]
        words, numbered = np.unique(asked, return_inverse=True)
        guesses = search.analogy_answers(
            self.vectors[: len(spellings)],
            unit(self.vectors[words]),
            numbered.reshape(-1, 3).astype(np.int32),
            _GUESSES,
            multiply,
        )
        right = {}
        for question, best in zip(questions, guesses.tolist(), strict=True):
            others = (spellings[row] for row in best if row >= 0)
            right[question] = (
                next((w for w in others if w not in question[:3]), None) == question[3]
            )
        return right


def _warn_of_coverage(test_set: Source, coverage: float) -> None:
    level = logging.WARNING if coverage < _LOW_COVERAGE else logging.INFO
    logger.log(level, "the score covers %.1f%% of %s", 100 * coverage, name_of(test_set))
