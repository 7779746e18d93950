"""The check that training is sound: its loss must not be far above where it could have stayed."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.engine import Engine
from fastsem._util.jobs import run_job
from fastsem.corpora.batch import Batch
from fastsem.training.network import Network
from fastsem.training.run import Tally

# Losses are for each yes-or-no decision. Sound weights from an earlier run may lose more than
# untrained ones on text that surprises them, but only so much.
_UNTRAINED, _MOST_SURPRISED = math.log(2), 5
_MARGIN = 2
_SAMPLES, _SAMPLE_TOKENS = 4, 500


def starting_loss(engine: Engine, text: Batch, entries: NDArray[np.uint32], seed: int) -> float:
    """The highest loss of the weights as they are, on a few stretches of the text."""
    size, score = len(text.ids), partial(engine.train, *text, entries, 0, 0, seed)
    losses = [0.0]
    for start in range(0, size, max(-(-size // _SAMPLES), _SAMPLE_TOKENS)):
        *_, decisions, loss = run_job(partial(score, start, min(start + _SAMPLE_TOKENS, size)))
        losses.append(loss / max(decisions, 1))
    return float(np.max(losses))  # which keeps NaN


def check_loss(tally: Tally, at_start: float, network: Network, rate: float) -> None:
    """Raise if the epoch's loss so far is well above an untrained model's, and that `at_start`."""
    loss = tally.loss / max(tally.decisions, 1)
    if not loss <= _MARGIN * np.clip(at_start, _UNTRAINED, _MOST_SURPRISED):
        raise FloatingPointError(
            f"training diverged, with {loss / _UNTRAINED:.3g} times the loss of an untrained "
            f"model: {_likely_cause(at_start, network, rate)}"
        )


def _likely_cause(at_start: float, network: Network, rate: float) -> str:
    if not at_start <= _MOST_SURPRISED:
        return "the weights were too large or not finite to begin with. Start from sound ones"
    parts = network, network.subwords, network.documents
    if max(abs(part.locks - 0.5).max() for part in parts if part) > 0.5:
        return "a lockf outside 0 to 1 enlarges or reverses the steps. Start again without it"
    return (
        f"the learning rate {rate:g} is too high for this model and text. "
        "Start again with a lower alpha"
    )
