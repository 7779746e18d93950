"""A `TextIndex` as version 0.3.0 saved it, which held weights instead of counts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem.models._weighting import by_id


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    """Today's state. The counts are worked out from the weights, so that it can be updated."""
    ranking, dictionary, weighting = old["ranking"], old.pop("dictionary"), old.pop("weighting")
    index, is_bm25 = old.pop("index"), ranking == "bm25"
    state = old | {
        "ids": np.arange(len(index), dtype=np.int64),
        "next_id": len(index),
        "k1": weighting.k1 if is_bm25 else None,
        "b": weighting.b if is_bm25 else None,
    }
    if ranking == "lsa":  # its weights are gone too
        topics = dictionary.token2id, weighting, state["topics"]
        return state | {"postings": None, "topics": topics, "embeddings": index.index}
    matrix = index._postings.matrix
    starts, documents = matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32)
    counts = matrix.data / np.repeat(by_id(weighting.idfs), np.diff(starts))
    if is_bm25:
        counts = _bm25_counts(counts, documents, len(index), weighting)
    # For TF-IDF they are the counts times a factor for each document, which a cosine ignores.
    lengths = np.bincount(documents, counts, len(index)).round().astype(np.int64)
    kind = np.uint8 if is_bm25 and counts.max() < 256 else np.float32
    words = [dictionary[term] for term in range(len(dictionary))]
    return state | {"postings": (words, starts, documents, counts.astype(kind), lengths)}


def _bm25_counts(
    values: NDArray[Any], documents: NDArray[np.int32], size: int, model: Any
) -> NDArray[np.float64]:
    """A value is count / (count + K), where K = k1 (1 - b + b x length / avgdl)."""
    ratios = values / np.maximum(1 - values, 1e-9)  # count / K, whose sum is length / K
    sums, least = np.bincount(documents, ratios, size), np.full(size, ratios.max())
    rough = model.k1 * (1 - model.b) / (1 - model.k1 * model.b / model.avgdl * sums)
    # That loses digits in a long document. Its least count is a small whole number, which tells K.
    np.minimum.at(least, documents, ratios)
    exact = np.maximum((rough * least).round(), 1) / least
    counts: NDArray[np.float64] = (ratios * exact[documents]).round()
    return counts
