"""A learning rate for each row, from how often it is used. Unlike AdaGrad's, it needs no state."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem.training import convergence

Rates = NDArray[np.float32]


class RowRates(NamedTuple):
    """Factors of the learning rate. A word has the same one as an input and as a target."""

    words: Rates
    grams: Rates | None
    nodes: Rates | None
    #: By word, the mean over its own row and its n-grams'.
    composed: Rates | None


def rates_for(uses: NDArray[np.float64]) -> Rates:
    """Rare rows learn faster and busy ones slower. The pivot is the geometric mean over all steps,
    so the typical step keeps its size on any corpus, and evenly used rows all get 1."""
    used = uses > 0
    logs = np.log(uses[used])
    rates = np.ones(len(uses), np.float32)
    if used.any():
        pivot = np.average(logs, weights=uses[used])
        rates[used] = np.exp(convergence.ROW_RATE_POWER * (pivot - logs))
    return np.minimum(rates, np.float32(convergence.HIGHEST_ROW_RATE))
