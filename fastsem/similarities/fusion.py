"""The best documents by the cosines of dense vectors, alone or fused with keyword scores."""

import numpy as np
from numpy.typing import NDArray

from fastsem.similarities.base import Best
from fastsem.similarities.collection import Collection
from fastsem.similarities.keywords import KeywordRanker
from fastsem.similarities.sentences import Rows
from fastsem.vectors.search import highest

_SCORES_AT_ONCE = 1 << 24
_LEAST_SCORE = 1e-6  # anything less is rounding


def best_by_vectors(
    held: Collection,
    queries: Rows,
    k: int,
    among: NDArray[np.int32] | None,
    keywords: KeywordRanker | None,
    terms: list[list[str]],
    weight: float,
) -> Best:
    """The k best for each query, in order. With `keywords`, the cosines count for `weight`.

    Scores are fused, not ranks, so that vectors which tell little also change little.
    """
    best = Best(np.zeros((len(queries), k), np.int64), np.zeros((len(queries), k), np.float32))
    if held.embeddings is None or not len(held.catalog):
        return best
    removed = np.flatnonzero(~held.catalog.is_live) if held.catalog.removed else None
    step = _SCORES_AT_ONCE // len(held.embeddings) + 1
    room = np.empty((min(step, len(queries)), len(held.embeddings)), np.float32)
    for start in range(0, len(queries), step):
        part = weight * queries[start : start + step]
        rows = np.matmul(part, held.embeddings.T, out=room[: len(part)])
        if keywords:
            keywords.add_scores(terms[start : start + step], 1 - weight, rows)
        for at, scores in enumerate(rows):
            if removed is not None:
                scores[removed] = 0
            found = highest(scores, k) if among is None else among[highest(scores[among], k)]
            found = found[scores[found] > _LEAST_SCORE]
            best.documents[start + at, : len(found)] = found
            best.scores[start + at, : len(found)] = scores[found]
    return best
