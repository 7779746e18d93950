"""LsaTransformer: the truncated SVD, as a step of a pipeline."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from fastsem._native.counts.products import project
from fastsem._util.checks import whole_number
from fastsem._util.jobs import run_sized
from fastsem._util.sparse import checked
from fastsem.config import thread_count
from fastsem.corpora.bags import row_batches
from fastsem.counting.svd import signs, truncated_svd
from fastsem.sklearn._base import Transformer

_INPUT = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class LsaTransformer(Transformer):
    """Latent semantic analysis of a matrix of documents x terms, in place of `TruncatedSVD`.

    Args:
        n_components: The number of factors.
        power_iters: The number of power iterations. More bring the last factors closer to exact.
        extra_samples: The number of factors that are found besides, to the same end.
        random_state: A seed or a `RandomState`.

    Attributes:
        components_: An array with a row for each factor. Any beyond the matrix's rank are zeros.
        singular_values_: The singular values, in descending order.

    Example:
        >>> LsaTransformer(1).fit_transform([[3, 4], [6, 8]]).round(3).tolist()
        [[5.0], [10.0]]
    """

    def __init__(
        self,
        n_components: int = 100,
        power_iters: int = 2,
        extra_samples: int = 100,
        random_state: Any = 0,
    ) -> None:
        self.n_components, self.random_state = n_components, random_state
        self.power_iters, self.extra_samples = power_iters, extra_samples

    def fit(self, X: Any, y: Any = None) -> "LsaTransformer":
        """Find the factors.

        Args:
            X: An array or SciPy matrix of documents x terms.
            y: This is ignored.

        Returns:
            The transformer itself.

        Raises:
            ValueError: `X` is empty or not finite, or a setting is out of range.
        """
        matrix = checked(csr_matrix(validate_data(self, X, **_INPUT)), counts=False)
        self._n_features_out = whole_number("n_components", self.n_components, least=1)
        _, values, terms = truncated_svd(
            matrix,
            self._n_features_out,
            whole_number("power_iters", self.power_iters, least=0),
            whole_number("extra_samples", self.extra_samples, least=0),
            int(check_random_state(self.random_state).randint(2**31)),
            thread_count(None),
            with_left=False,
        )
        self.components_ = (terms * signs(terms, terms.dtype)).astype(matrix.dtype, copy=False).T
        self.singular_values_ = values.astype(matrix.dtype)
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        """Project documents onto the factors.

        Args:
            X: An array or SciPy matrix of documents x terms.

        Returns:
            An array of documents x factors.

        Raises:
            NotFittedError: `fit` has not been called.
            ValueError: `X` has another number of terms than in `fit`.
        """
        check_is_fitted(self)
        matrix = validate_data(self, X, reset=False, **_INPUT)
        terms = np.ascontiguousarray(self.components_.T, matrix.dtype)
        rows, done = np.zeros((matrix.shape[0], terms.shape[1]), matrix.dtype), 0
        for bags in row_batches(matrix):
            own, done = rows[done : done + bags.documents], done + bags.documents
            run_sized(partial(project, *bags, terms, own), len(bags.ids) * terms.shape[1])
        return rows

    def inverse_transform(self, X: Any) -> Any:
        """Return the array of documents x terms that `X`, of documents x factors, stands for."""
        check_is_fitted(self)
        return np.asarray(X) @ self.components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
