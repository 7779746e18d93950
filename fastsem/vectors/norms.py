"""Lengths of vectors. They are never cached, since users change vectors in place."""

import math
from functools import partial

import numpy as np

from fastsem._native.search.dense import unit_rows
from fastsem._util.jobs import run_sized
from fastsem.vectors.table import Vector


def lengths(vectors: Vector) -> Vector:
    """The Euclidean norm of a vector or of each row, in float32 or wider."""
    wide = np.result_type(vectors.dtype, np.float32)
    result: Vector = np.sqrt(np.einsum("...i,...i->...", vectors, vectors, dtype=wide))
    return result


def unit(vectors: Vector) -> Vector:
    """A vector or rows scaled to length 1. Zeros stay zeros."""
    if vectors.ndim == 1 and vectors.dtype.char in "fd":
        return vectors / (math.sqrt(vectors.dot(vectors)) or 1)
    if vectors.ndim == 2 and vectors.dtype in (np.float32, np.float16) and vectors.size:
        return run_sized(partial(unit_rows, np.require(vectors, None, ["C", "A"])), vectors.size)
    length = lengths(vectors)[..., None]
    scaled: Vector = vectors / (length + (length == 0))
    return scaled


def cosine(first: Vector, second: Vector) -> np.floating:
    """Worked out in float64, so that a vector's cosine with itself rounds to 1."""
    a, b = first.astype(float), second.astype(float)
    return first.dtype.type(a.dot(b) / (math.sqrt(a.dot(a) * b.dot(b)) or 1))
