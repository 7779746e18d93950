"""LogEntropyModel: terms weigh more the less evenly they are spread."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastsem._native.bags.batches import add_by_id
from fastsem._native.bags.weighting import Local, Norm, Weighting
from fastsem._util.watched import Watched
from fastsem.corpora.bags import Bags, bag_batches
from fastsem.corpora.terms import TermStatistics
from fastsem.models._weighting import WeightingModel
from fastsem.text.display import repr_showing


class LogEntropyModel(WeightingModel):
    """The log-entropy weighting, in which a term weighs less the more evenly it is spread.

    The weight is ln(1 + count) x (1 - the term's entropy over documents / ln(documents + 1)).

    Args:
        corpus: Bags of words, or a SciPy matrix of terms x documents. It is read once. With
            None, the model knows no terms until `initialize` is called.
        normalize: Whether to scale each document to length 1.

    Raises:
        ValueError: The corpus has no documents, or a count is negative.

    Attributes:
        entr: Each term's global weight, by id.
    """

    _gensim_names = ("gensim.models.logentropy_model.LogEntropyModel",)
    _term_weights = "entr"
    entr = Watched()
    __repr__ = repr_showing("n_docs", "n_words")

    def __init__(self, corpus: Any, normalize: bool = True) -> None:
        self.normalize, self.n_docs, self.n_words, self.entr = normalize, 0, 0, {}
        if corpus is not None:
            self.initialize(corpus)

    def initialize(self, corpus: Any) -> None:
        """Learn the weights afresh from `corpus`, with the same errors as the constructor."""
        logs = np.zeros(0)  # by term, the sum of count x ln count

        def noting_logs() -> Iterator[Bags]:
            nonlocal logs
            for bags in bag_batches(corpus):
                if bags.weights.min(initial=0) < 0:
                    raise ValueError("counts must not be negative")
                logs = np.pad(logs, (0, max(bags.width - len(logs), 0)))
                add_by_id(bags.ids, bags.weights * np.log(bags.weights + (bags.weights == 0)), logs)
                yield bags

        found = TermStatistics.of(noting_logs())
        if not found.documents:
            raise ValueError("the corpus has no documents")
        totals = np.where(found.sums > 0, found.sums, 1)[: len(logs)]
        entropies = np.log(totals) - logs / totals
        self.n_docs, self.n_words = found.documents, found.entries
        self.entr = found.by_id(1 - entropies / math.log(found.documents + 1))

    def _weighting(self, *options: Any) -> Weighting:
        return Weighting(
            Local.LOG_OF_NEXT, self._by_term(), Norm.L2 if self.normalize else Norm.NONE
        )
