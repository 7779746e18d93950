"""A TextClassifier as Facebook's fastText holds one, and as a smaller copy of itself."""

from typing import IO, Any

import numpy as np

from fastsem.formats import facebook
from fastsem.formats.files import Source, writing
from fastsem.formats.finite import first_not_finite
from fastsem.vectors.features import Features, Weights
from fastsem.vectors.ngrams import END_OF_SENTENCE, Matrix
from fastsem.vectors.norms import lengths
from fastsem.vectors.quantized import QuantizedMatrix, blocks, quantize
from fastsem.vectors.search import Rows


def widened(rows: Matrix, dim: int) -> Matrix:
    """With columns of zeros up to `dim`."""
    return np.pad(rows, ((0, 0), (0, dim - rows.shape[1]))) if rows.shape[1] < dim else rows


def header_of(model: Any) -> facebook.Header:
    features = model._features
    return facebook.Header(
        dim=model.vector_size,
        window=5,
        epochs=model.epochs,
        min_count=model.min_count,
        negative=model.negative,
        word_ngrams=features.word_ngrams,
        loss=facebook.LOSSES[model.loss],
        model=facebook.SUPERVISED,
        bucket=features.bucket,
        min_n=features.min_n,
        max_n=features.max_n if features.bucket else 0,  # Facebook's would divide by 0
        lr_update_rate=100,
        sample=1e-4,
    )


def write(
    path: Source, header: facebook.Header, features: Features, inputs: Weights, outputs: Weights
) -> None:
    with writing(path) as file:
        facebook.write_start(file, header, features.dictionary)
        _write_weights(file, inputs, header.dim)
        _write_weights(file, outputs, header.dim)


def _write_weights(file: IO[bytes], weights: Weights, dim: int) -> None:
    if isinstance(weights, QuantizedMatrix):
        facebook.write_codes(file, weights.as_codes(dim))
        return
    require_finite(weights)
    pieces = (widened(weights[span], dim) for span in blocks(len(weights), dim))
    facebook.write_matrix(file, (len(weights), dim), pieces)


def require_finite(weights: Matrix) -> None:
    if first_not_finite(weights) is not None:
        raise ValueError("the model holds a number that is not finite")


def strongest_rows(features: Features, inputs: Matrix, count: int) -> Rows:
    """The longest, in ascending order of their numbers. "</s>" stays, so no text is left empty."""
    strengths = lengths(inputs)
    if 0 <= (end := features.lexicon.find(END_OF_SENTENCE.encode())) < len(strengths):
        strengths[end] = np.inf
    return np.sort(np.argpartition(-strengths, count - 1)[:count]).astype(np.int64)


def quantized(
    weights: Matrix, width: int, part_size: int, normalize: bool, threads: int
) -> QuantizedMatrix:
    require_finite(weights)
    return quantize(
        lambda rows: widened(weights[rows], width), len(weights), part_size, normalize, threads
    )
