"""What the models that weigh terms share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.bags.weighting import Weighting
from fastsem._util.watched import WatchedDict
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
    _term_weights = "idfs"  # the attribute that holds them, by id

    def _weighting(self, *options: Any) -> Weighting:
        raise NotImplementedError

    def _by_term(self) -> NDArray[np.float64]:
        weights: WatchedDict | None = getattr(self, self._term_weights)
        if weights is None:
            raise ValueError(f"this {type(self).__name__} has not been given a corpus")
        return weights.derived(by_id)

    def _known_terms(self) -> int:
        return len(self._by_term())

    def __getitem__(self, bow: Any) -> Any:
        """Weigh the terms of documents.

        Args:
            bow: A bag of words, a corpus of them, or a SciPy matrix of terms x documents.

        Returns:
            A list of (id, weight) pairs, a lazy corpus or a SciPy matrix, to match.

        Raises:
            ValueError: BM25 has not been given a corpus, or an id or count is invalid.
            TypeError: A document is not a list of (id, count) pairs.
        """
        return self._transform(bow)

    def _batch(self, bags: Bags, *options: Any) -> Bags:
        return Bags(*self._weighting(*options).batch(*bags))

    def _document(self, bag: Any, *options: Any) -> Bag:
        return self._weighting(*options).document(bag)

    def keywords(
        self, bow: Any, topn: int = 10, id2word: Mapping[int, str] | None = None
    ) -> list[tuple[Any, float]]:
        """Find the terms that weigh most in a document.

        Args:
            bow: A bag of words.
            topn: The most terms to give.
            id2word: The words, by id. By default they are the model's own, if it has any.

        Returns:
            (word, weight) pairs, highest first. Without any words, ids stand in for them.
        """
        names = self.id2word if id2word is None else id2word
        best = sorted(self[bow], key=lambda pair: (-pair[1], pair[0]))[: max(topn, 0)]
        return [(term if names is None else names[term], weight) for term, weight in best]
