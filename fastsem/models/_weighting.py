"""What the models that weigh terms share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.weighting import Weighting
from fastsem._watched import WatchedDict
from fastsem.corpora.bags import Bag, Bags
from fastsem.corpora.transformed import BagTransformation


def by_id(values: Mapping[int, float]) -> NDArray[np.float64]:
    """An array with NaN for the ids that have no value."""
    ids = np.fromiter(values, np.int64, len(values))
    if len(ids) and not 0 <= ids.min() <= ids.max() < 2**31:
        raise ValueError("the ids of terms must be from 0 to 2^31 - 1")
    array = np.full(ids.max(initial=-1) + 1, np.nan)
    array[ids] = np.fromiter(values.values(), np.float64, len(values))
    return array


class WeightingModel(BagTransformation):
    """`model[x]` weighs a document, a corpus (lazily) or a SciPy matrix of terms x documents."""

    id2word: Any = None

    def _term_weights(self) -> WatchedDict | None:
        raise NotImplementedError

    def _weighting(self, *options: Any) -> Weighting:
        raise NotImplementedError

    def _by_term(self) -> NDArray[np.float64]:
        if (weights := self._term_weights()) is None:
            raise ValueError(f"this {type(self).__name__} has not been given a corpus")
        return weights.derived(by_id)

    def _known_terms(self) -> int:
        return len(self._by_term())

    def __getitem__(self, bow: Any) -> Any:
        return self._transform(bow)

    def _batch(self, bags: Bags, *options: Any) -> Bags:
        return Bags(*self._weighting(*options).batch(*bags))

    def _document(self, bag: Any, *options: Any) -> Bag:
        return self._weighting(*options).document(bag)

    def keywords(
        self, bow: Any, topn: int = 10, id2word: Mapping[int, str] | None = None
    ) -> list[tuple[Any, float]]:
        """A document's weightiest terms: words if there is an `id2word` or dictionary, else ids."""
        names = self.id2word if id2word is None else id2word
        best = sorted(self[bow], key=lambda pair: (-pair[1], pair[0]))[: max(topn, 0)]
        return [(term if names is None else names[term], weight) for term, weight in best]
