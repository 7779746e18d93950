"""Between lists of pairs, arrays and SciPy matrices."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._util.sparse import Csr, is_sparse
from fastsem.corpora.bags import Bag, Bags, bag_batches, row_batches


def ismatrix(m: Any) -> bool:
    """Tell a matrix from other things.

    Args:
        m: Anything.

    Returns:
        Whether it is an array of two dimensions or a SciPy sparse matrix.
    """
    return (isinstance(m, np.ndarray) and m.ndim == 2) or is_sparse(m)


def isbow(vec: Any) -> bool:
    """Tell a bag of words from other vectors.

    Args:
        vec: A sequence, array or SciPy matrix.

    Returns:
        Whether it is empty or starts with an (id, weight) pair.
    """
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
    """Make an array of zeros at an aligned address.

    Args:
        shape: A number or a tuple of them.
        dtype: The type of the numbers.
        order: "C" for row-major, "F" for column-major.
        align: The address is a multiple of so many bytes.

    Returns:
        The array.
    """
    size = math.prod(np.atleast_1d(shape).tolist()) * np.dtype(dtype).itemsize
    spare = np.zeros(size + align, np.uint8)
    start = -spare.ctypes.data % align
    return spare[start : start + size].view(dtype).reshape(shape, order=order)


def argsort(x: ArrayLike, topn: int | None = None, reverse: bool = False) -> Any:
    """Find the smallest or largest values, without sorting the rest.

    Args:
        x: Numbers of any type, which are compared exactly.
        topn: How many to find; by default, all.
        reverse: Find the largest.

    Returns:
        Their positions, in order. Among equals the first comes first, and NaN comes last.

    Examples:
        >>> argsort([3, 9, 1, 9], topn=3, reverse=True).tolist()
        [1, 3, 0]
    """
    values = np.asarray(x)  # not for top.pxd, whose float32 would tie distinct numbers
    if reverse:
        values = ~values if values.dtype.kind in "biu" else -values
    if topn is None or topn >= values.size or values.ndim != 1:
        return np.argsort(values, kind="stable")[:topn]
    if topn <= 0:
        return np.empty(0, np.intp)
    near = np.flatnonzero(~(values > np.partition(values, topn - 1)[topn - 1]))
    return near[np.argsort(values[near], kind="stable")[:topn]]


def sparse2full(doc: Any, length: int) -> NDArray[np.float32]:
    """Turn a bag of words into a dense vector.

    Args:
        doc: (id, weight) pairs.
        length: The number of dimensions.

    Returns:
        An array of float32.

    Raises:
        ValueError: If an id is not below `length`.

    Examples:
        >>> sparse2full([(0, 2), (2, 0.5)], 4).tolist()
        [2.0, 0.0, 0.5, 0.0]
    """
    row: NDArray[np.float32] = Bags.of([doc]).dense(length, np.float32)[0]
    return row


def full2sparse(vec: ArrayLike, eps: float = 1e-9) -> Bag:
    """Turn a dense vector into a bag of words.

    Args:
        vec: The vector.
        eps: Weights of no greater magnitude are left out.

    Returns:
        (id, weight) pairs, by id.

    Examples:
        >>> full2sparse([2, 0, 0.5])
        [(0, 2.0), (2, 0.5)]
    """
    return next(Bags.of_dense(np.asarray(vec).reshape(1, -1), eps).pairs())


def full2sparse_clipped(vec: ArrayLike, topn: int, eps: float = 1e-9) -> Bag:
    """Turn a dense vector's largest weights into a bag of words.

    Args:
        vec: The vector.
        topn: The most weights to keep.
        eps: Weights of no greater magnitude are left out.

    Returns:
        (id, weight) pairs, the largest in magnitude first.
    """
    values = np.asarray(vec, float)
    best = argsort(np.abs(values), max(topn, 0), reverse=True)
    best = best[np.abs(values[best]) > eps]
    return list(zip(best.tolist(), values[best].tolist(), strict=True))


def scipy2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    """Turn a sparse row into a bag of words.

    Args:
        vec: A SciPy matrix of one row.
        eps: Weights of no greater magnitude are left out.

    Returns:
        (id, weight) pairs.

    Raises:
        ValueError: If it has another number of rows.
    """
    if vec.shape[0] != 1:
        raise ValueError(f"expected one row, not {vec.shape[0]}")
    row = vec.tocsr()
    return any2sparse(zip(row.indices, row.data, strict=True), eps)


def any2sparse(vec: Any, eps: float = 1e-9) -> Bag:
    """Turn any vector into a bag of words.

    Args:
        vec: An array, a SciPy matrix of one row, or (id, weight) pairs.
        eps: Weights of no greater magnitude are left out.

    Returns:
        (id, weight) pairs.

    Raises:
        ValueError: If a SciPy matrix has another number of rows.
    """
    if isinstance(vec, np.ndarray):
        return full2sparse(vec, eps)
    if is_sparse(vec):
        return scipy2sparse(vec, eps)
    return [(int(term), float(weight)) for term, weight in vec if abs(weight) > eps]


def scipy2scipy_clipped(matrix: Any, topn: int, eps: float = 1e-9) -> Csr:
    """Keep the largest weights of each row of a sparse matrix.

    Args:
        matrix: A SciPy matrix.
        topn: The most weights to keep in a row.
        eps: Weights of no greater magnitude are left out.

    Returns:
        A CSR matrix of the same shape, whose rows list the largest in magnitude first.

    Raises:
        ValueError: If `matrix` is not a SciPy matrix.
    """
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
    """Turn a corpus into a sparse term-document matrix.

    Args:
        corpus: Bags of words. It is read once.
        num_terms: The number of rows; by default, as many as the corpus uses.
        dtype: The type of the weights.
        num_docs: The number of documents, to be checked.
        num_nnz: Changes nothing: the matrix needs no estimate of its size.
        printprogress: Changes nothing.

    Returns:
        A SciPy CSC matrix with a column for each document.

    Raises:
        ValueError: If an id is not below `num_terms`, or `num_docs` is wrong.

    Examples:
        >>> corpus2csc([[(0, 1)], [(0, 2), (1, 3)]]).toarray().tolist()
        [[1.0, 2.0], [0.0, 3.0]]
    """
    bags = Bags.joined(bag_batches(corpus))
    check_count(bags.documents, num_docs)
    return bags.csr(getattr(corpus, "num_terms", None) if num_terms is None else num_terms, dtype).T


def corpus2dense(
    corpus: Any, num_terms: int, num_docs: int | None = None, dtype: DTypeLike = np.float32
) -> NDArray[Any]:
    """Turn a corpus into a dense term-document matrix.

    Args:
        corpus: Bags of words. It is read once.
        num_terms: The number of rows.
        num_docs: The number of documents, to be checked.
        dtype: The type of the weights.

    Returns:
        An array with a column for each document.

    Raises:
        ValueError: If an id is not below `num_terms`, or `num_docs` is wrong.
    """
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
    """Refuse a corpus that has another number of documents than was stated, if any was."""
    if stated not in (None, found):
        raise ValueError(f"the corpus has {found} documents, not {stated}")
