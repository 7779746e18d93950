"""Vectors as points in a plane."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem._util.checks import one_of
from fastsem.counting.svd import signs
from fastsem.vectors.norms import unit

Method = Literal["pca", "svd", "tsne"]


def project_2d(vectors: NDArray[Any], method: Method, seed: int) -> NDArray[np.float64]:
    """Of the directions alone. "svd" is "pca" without centring."""
    one_of("method", method, Method)
    if not len(vectors):
        raise ValueError("there are no words to plot")
    rows = unit(np.asarray(vectors, np.float64))
    if method == "tsne" and len(rows) > 3:
        from sklearn.manifold import TSNE

        start = project_2d(rows, "pca", seed) * 1e-4
        perplexity = min(30, max(2, len(rows) / 5))
        return np.asarray(
            TSNE(perplexity=perplexity, init=start, random_state=seed).fit_transform(rows)
        )
    left, values, _ = np.linalg.svd(rows - rows.mean(axis=0) * (method != "svd"), False)
    points = (left * values * signs(left, np.float64))[:, :2]
    return np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
