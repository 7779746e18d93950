"""Precision against recall, as fastText's `get_meter` gives it."""

import numpy as np
from numpy.typing import NDArray

from fastsem.models._classifier_report import Judged

Pair = tuple[NDArray[np.float64], NDArray[np.float64]]


class _Meter:
    """A model's predictions on a test file. A `label` of None stands for all together."""

    def __init__(self, judged: Judged, labels: list[str]) -> None:
        self._judged, self._labels = judged, labels

    def __repr__(self) -> str:
        return f"<Meter of {self._judged.documents:,} documents>"

    def _number(self, label: str | None) -> int | None:
        if label and label not in self._labels:
            raise ValueError(f"the model has no label {label!r}")
        return self._labels.index(label) if label else None

    def score_vs_true(self, label: str) -> Pair:
        """The probabilities that `label` was given, ascending, and 1 or 0 for whether it was true.

        A document that has it, but was not given it, counts with a probability of -1.
        """
        judged, number = self._judged, self._number(label)
        scores, truths = (each[judged.labels == number] for each in judged.outcomes)
        missed = judged.support[number] - truths.sum()
        order = np.lexsort((truths, scores))
        return np.append([-1.0] * missed, scores[order]), np.append([1.0] * missed, truths[order])

    def precision_recall_curve(self, label: str | None = None) -> Pair:
        """Precision and recall for `label` at each threshold, from the highest; then 1 and 0."""
        precision, recall = self._judged.curve(self._number(label))
        return (np.append(precision, 1), np.append(recall, 0)) if len(recall) else (recall, recall)

    def precision_at_recall(self, recall: float, label: str | None = None) -> float:
        """The best precision for `label` among the thresholds that give at least this `recall`."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(precisions[recalls >= recall].max(initial=0))

    def recall_at_precision(self, precision: float, label: str | None = None) -> float:
        """The best recall for `label` among the thresholds that give at least this `precision`."""
        precisions, recalls = self.precision_recall_curve(label)
        return float(np.fmax.reduce(recalls[precisions >= precision], initial=0))
