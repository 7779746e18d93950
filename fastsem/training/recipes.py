"""Settings for each effort, from the size and shape of a corpus.

Those for language were tuned on English Wikipedia alone. What they are relative to is meant to
carry them to other text: benchmarks/matrix.py checks that it does.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

Effort = Literal["quick", "good", "best"]
EFFORTS: tuple[str, ...] = get_args(Effort)


class Recipe(NamedTuple):
    epochs: int
    window: int
    #: Subsampling spares the rarest words, which together make up this share of the text.
    spared: float
    alpha: float
    #: A short run has not come near enough to its goal to gain by slowing right down.
    last_share_of_alpha: float


class Family(NamedTuple):
    """Its recipes are for a corpus of so many `tokens`."""

    tokens: int
    settings: dict[str, Any]
    recipes: dict[str, Recipe]


_SHARED = {"row_rates": True, "shuffle": True, "final_vectors": "summed"}
CBOW = Family(
    17_000_000,
    {"position_weights": True, "shrink_windows": False, "ns_exponent": 0.6, **_SHARED},
    {
        "quick": Recipe(2, 5, 0.25, 0.1, 0.3),
        "good": Recipe(4, 10, 0.3, 0.08, 0.1),
        "best": Recipe(4, 10, 0.3, 0.08, 0.1),
    },
)
#: For items. CBOW learns their accidents: on random walks its neighbours score .63 against .73.
#: Skip-gram does too if the rate times the epochs is much higher than here.
SKIP_GRAM = Family(
    100_000,
    {"sg": 1, **_SHARED},
    {
        "quick": Recipe(3, 5, 0.4, 0.05, 0.004),
        "good": Recipe(5, 5, 0.4, 0.03, 0.004),
        "best": Recipe(10, 5, 0.4, 0.016, 0.004),
    },
)

_EPOCHS_POWER, _MOST_EPOCHS = 0.25, 50
_ALPHA_POWER = 0.15
_STARTS_AT = (3 + 5**0.5) / 2  # times `sample`: the share of a word from which any is dropped
# A language's commonest word is so many times as frequent as its median one, or more.
_INSPECTED_WORDS, _LEAST_DERIVED, _LEAST_SKEW = 2000, 0.05, 20


def settings_for(family: Family, effort: str, counts: Mapping[Any, int]) -> dict[str, Any]:
    """Arguments of Word2Vec or FastText. `counts` are those of the words that it will have."""
    recipe, ascending = family.recipes[effort], np.sort(_values(counts))
    running = np.cumsum(ascending)
    tokens = int(running[-1])
    # A small corpus needs more passes to take enough steps, and a large one takes gentler steps.
    epochs = round(recipe.epochs * max(family.tokens / tokens, 1) ** _EPOCHS_POWER)
    epochs = min(epochs, _MOST_EPOCHS)
    alpha = recipe.alpha / max(tokens / CBOW.tokens, 1) ** _ALPHA_POWER
    # Where items are used evenly, this spares them all. A fixed `sample` would drop most.
    spared = int(ascending[np.searchsorted(running, recipe.spared * tokens)])
    return {
        "epochs": epochs,
        "window": recipe.window,
        "alpha": _rounded(alpha),
        "min_alpha": _rounded(alpha * recipe.last_share_of_alpha * recipe.epochs / epochs),
        "sample": _rounded(spared / tokens / _STARTS_AT),
        **family.settings,
    }


def is_language(counts: Mapping[Any, int]) -> bool:
    """Whether the keys look like words: a few are very frequent, and many are others with an
    ending. Numbered items are too, as item1 and item12, so a key with a digit does not count."""
    keys, values = list(counts), _values(counts)
    if set(map(type, keys)) - {str, np.str_} or values.max() < _LEAST_SKEW * np.median(values):
        return False
    commonest = np.argsort(-values, kind="stable")[:_INSPECTED_WORDS].tolist()
    derived = (
        not any(map(str.isdigit, word))
        and any(word[:-ending] in counts for ending in (1, 2, 3) if 2 * ending <= len(word))
        for word in map(keys.__getitem__, commonest)
    )
    return sum(derived) >= _LEAST_DERIVED * len(commonest)


def _values(counts: Mapping[Any, int]) -> NDArray[np.int64]:
    return np.fromiter(counts.values(), np.int64, len(counts))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")
