"""How well a classifier's labels agree with the true ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem.corpora.labeled import Label, Labels
from fastsem.text.display import printable, width


class LabelScore(NamedTuple):
    """One label's `precision`, `recall` and `f1`, and its `support`: how many documents have it.

    Precision is NaN for a label that was never predicted, and recall for one that never occurs.
    """

    precision: float
    recall: float
    f1: float
    support: int


class Report(NamedTuple):
    """The `precision`, `recall` and `f1` of all predictions together, for so many `documents`.

    `by_label` has a `LabelScore` for each label. `print` shows it all as a table.
    """

    documents: int
    precision: float
    recall: float
    f1: float
    by_label: dict[Label, LabelScore]

    def __repr__(self) -> str:
        scores = f"precision={self.precision:.3f}, recall={self.recall:.3f}, f1={self.f1:.3f}"
        return f"Report<documents={self.documents}, {scores}, labels={len(self.by_label)}>"

    def __str__(self) -> str:
        rows = [("all", (*self[1:4], self.documents)), *self.by_label.items()]
        names = [printable(name) for name, _ in rows]
        room = max(map(width, names))
        lines = [
            f"{name}{' ' * (room - width(name))}  {p:9.3f}  {r:6.3f}  {f1:5.3f}  {support:9,}"
            for name, (_, (p, r, f1, support)) in zip(names, rows, strict=True)
        ]
        return "\n".join([f"{'':{room}}  precision  recall     f1  documents", *lines])


class Judged:
    """The predictions for the documents that have a true label, as flat arrays.

    A true label that the model lacks is one that it missed, unless `known_only`: Facebook's
    fastText leaves those out.
    """

    def __init__(
        self,
        numbers: NDArray[np.int32],
        probabilities: NDArray[np.float32],
        truth: Labels,
        names: list[Label],
        spellings: list[bytes],
        known_only: bool,
    ) -> None:
        places, self.names = truth.numbers_in(spellings), list(names)
        if not known_only:
            self.names += [truth.names[at] for at in np.flatnonzero(places < 0)]
            places[places < 0] = np.arange(len(names), len(self.names))
        true, sizes = places[truth.ids], np.diff(truth.starts)
        owners, true = np.repeat(np.arange(len(sizes)), sizes)[true >= 0], true[true >= 0]
        counted = np.bincount(owners, minlength=len(sizes)) > 0
        made = (numbers >= 0) & counted[:, None]
        self.documents, self.support = int(counted.sum()), self._count(true)
        self.labels, self.probabilities = numbers[made], np.minimum(probabilities[made], 1)
        pairs = np.nonzero(made)[0].astype(np.int64) * len(self.names) + self.labels
        self.are_right = np.isin(pairs, owners.astype(np.int64) * len(self.names) + true)

    @property
    def outcomes(self) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        return self.probabilities, self.are_right

    def _count(self, labels: NDArray[np.int32]) -> NDArray[np.intp]:
        return np.bincount(labels, minlength=len(self.names))

    def report(self) -> Report:
        counts = self._count(self.labels[self.are_right]), self._count(self.labels), self.support
        by_label = map(_score, *(each.tolist() for each in counts))
        total = _score(*(int(each.sum()) for each in counts))
        return Report(self.documents, *total[:3], dict(zip(self.names, by_label, strict=True)))

    def curve(self, label: int | None) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Precision and recall at each threshold, from the highest until recall is whole."""
        chosen = slice(None) if label is None else self.labels == label
        scores, support = self.probabilities[chosen], np.sum(self.support[label])
        order = np.argsort(-scores, kind="stable")
        lasts = np.flatnonzero(np.diff(scores[order], append=-1))
        right = np.cumsum(self.are_right[chosen][order])[lasts]
        shown = np.searchsorted(right, support) + 1
        return (right / (lasts + 1))[:shown], right[:shown] / (support or math.nan)


def _score(right: int, predicted: int, support: int) -> LabelScore:
    f1 = 2 * right / (predicted + support or math.nan)
    return LabelScore(right / (predicted or math.nan), right / (support or math.nan), f1, support)
