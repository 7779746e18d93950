"""NormModel: documents scaled to length 1."""

from typing import Any

import numpy as np

from fastsem._native.bags.weighting import Weighting
from fastsem._util.checks import one_of
from fastsem.corpora.bags import Bags, bag_batches
from fastsem.matutils._measures import NormName, scaling, unitvec
from fastsem.models._weighting import WeightingModel


class NormModel(WeightingModel):
    """A transformation that scales documents to length 1.

    Args:
        corpus: Bags of words to scale at once and keep, as `calc_norm` does.
        norm: "l1", "l2", or "unique" to divide by the number of terms.

    Raises:
        ValueError: The norm is unknown.

    Example:
        >>> NormModel()[[(0, 3), (1, 4)]]
        [(0, 0.6), (1, 0.8)]
    """

    _gensim_names = ("gensim.models.normmodel.NormModel",)

    def __init__(self, corpus: Any = None, norm: NormName = "l2") -> None:
        one_of("norm", norm, NormName)
        self.norm, self.num_docs, self.num_nnz = norm, 0, 0
        if corpus is not None:
            self.calc_norm(corpus)

    def __repr__(self) -> str:
        sizes = f"num_docs={self.num_docs}, num_nnz={self.num_nnz}"
        return f"{type(self).__name__}<{sizes}, norm={self.norm}>"

    def calc_norm(self, corpus: Any) -> None:
        """Scale every document of `corpus`, and keep the results in the list `norms`."""
        scaled = Bags.joined(map(self._batch, bag_batches(corpus)))
        self.norms = list(scaled.pairs())
        self.num_docs, self.num_nnz = scaled.documents, len(scaled.ids)

    def normalize(self, bow: Any) -> Any:
        """Return `bow` scaled, as `model[bow]` does."""
        return self[bow]

    def __getitem__(self, bow: Any) -> Any:
        """Scale documents.

        Args:
            bow: One document, as a bag of words, an array or a SciPy matrix of one row. Or many, as
                a corpus or a SciPy matrix of terms x documents.

        Returns:
            The scaled documents, in the same form. A corpus is lazy.
        """
        if isinstance(bow, np.ndarray) or getattr(bow, "shape", (0,))[0] == 1:
            return unitvec(bow, self.norm)
        return self._transform(bow)

    def _known_terms(self) -> int:
        return 0

    def _weighting(self, *options: Any) -> Weighting:
        return scaling(self.norm)
