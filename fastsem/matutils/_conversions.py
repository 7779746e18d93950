"""Between lists of pairs, arrays and SciPy matrices."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._sparse import Csr, is_sparse
from fastsem.corpora.bags import Bag, Bags, bag_batches, row_batches


def ismatrix(m: Any) -> bool:
    return (isinstance(m, np.ndarray) and m.ndim == 2) or is_sparse(m)


def isbow(vec: Any) -> bool:
    """Whether it is empty or starts with an (id, weight) pair."""
    vec = vec.toarray() if is_sparse(vec) else vec
    try:
        term, weight = vec[0]
        int(term), float(weight)
    except IndexError:
        return True
    except (TypeError, ValueError):
        return False
    return True


def zeros_aligned(
    shape: Any, dtype: DTypeLike, order: Literal["C", "F"] = "C", align: int = 128
) -> NDArray[Any]:
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    spare = np.zeros(size + align, np.uint8)
    start = -spare.ctypes.data % align
    return spare[start : start + size].view(dtype).reshape(shape, order=order)


def argsort(x: ArrayLike, topn: int | None = None, reverse: bool = False) -> Any:
    """Where the `topn` smallest values are, or the largest, in order; among equals, the first."""
    values = np.asarray(x)
    if reverse:
        values = ~values if values.dtype.kind in "biu" else -values
    if topn is None or topn >= values.size or values.ndim != 1:
        return np.argsort(values, kind="stable")[:topn]
    if topn <= 0:
        return np.empty(0, np.intp)
    near = np.flatnonzero(~(values > np.partition(values, topn - 1)[topn - 1]))
    return near[np.argsort(values[near], kind="stable")[:topn]]


def sparse2full(doc: Any, length: int) -> NDArray[np.float32]:
    row: NDArray[np.float32] = Bags.of([doc]).dense(length, np.float32)[0]
    return row


def full2sparse(vec: ArrayLike, eps: float = 1e-9) -> Bag:
    """The (id, weight) pairs of the weights whose size is over `eps`."""
    return next(Bags.of_dense(np.asarray(vec).reshape(1, -1), eps).pairs())


def full2sparse_clipped(vec: ArrayLike, topn: int, eps: float = 1e-9) -> Bag:
    """The `topn` of those pairs with the largest size, in that order."""
    values = np.asarray(vec, float)
    best = argsort(np.abs(values), max(topn, 0), reverse=True)
    best = best[np.abs(values[best]) > eps]
    return list(zip(best.tolist(), values[best].tolist(), strict=True))


def scipy2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    if vec.shape[0] != 1:
        raise ValueError(f"expected one row, not {vec.shape[0]}")
    row = vec.tocsr()
    return any2sparse(zip(row.indices, row.data, strict=True), eps)


def any2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    if isinstance(vec, np.ndarray):
        return full2sparse(vec, eps)
    if is_sparse(vec):
        return scipy2sparse(vec, eps)
    return [(int(term), float(weight)) for term, weight in vec if abs(weight) > eps]


def scipy2scipy_clipped(matrix: Any, topn: int, eps: float = 1e-9) -> Csr:
    """Only the `topn` entries of each row with the largest size, in that order."""
    if not is_sparse(matrix):
        raise ValueError(f"expected a SciPy matrix, not {type(matrix).__name__}")
    rows = (
        [(bag[at][0], weight) for at, weight in full2sparse_clipped([w for _, w in bag], topn, eps)]
        for bags in row_batches(matrix)
        for bag in bags.pairs()
    )
    return Bags.of(rows).csr(matrix.shape[1], matrix.dtype)


def corpus2csc(
    corpus: Any,
    num_terms: int | None = None,
    dtype: DTypeLike = np.float64,
    num_docs: int | None = None,
    num_nnz: int | None = None,
    printprogress: int = 0,
) -> Csr:
    """A SciPy matrix with a column for each document. The last two options change nothing."""
    bags = Bags.joined(bag_batches(corpus))
    check_count(bags.documents, num_docs)
    return bags.csr(getattr(corpus, "num_terms", None) if num_terms is None else num_terms, dtype).T


def corpus2dense(
    corpus: Any, num_terms: int, num_docs: int | None = None, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """An array with a column for each document."""
    rows = stack_dense(bag_batches(corpus), num_terms, dtype)
    check_count(len(rows), num_docs)
    return rows.T


def stack_dense(batches: Any, width: int | None, dtype: DTypeLike) -> NDArray[Any]:
    """A row for each document. Pieces are freed as the whole fills, so it is never held twice."""
    pieces = [bags.dense(width, dtype) for bags in batches]
    end = sum(map(len, pieces))
    rows = np.zeros((end, max((piece.shape[1] for piece in pieces), default=width or 0)), dtype)
    while pieces:
        piece = pieces.pop()
        rows[end - len(piece) : end, : piece.shape[1]] = piece
        end -= len(piece)
    return rows


def check_count(found: int, stated: int | None) -> None:
    if stated not in (None, found):
        raise ValueError(f"the corpus has {found} documents, not {stated}")
