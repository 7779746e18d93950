"""The functions of Facebook's `fasttext.util`."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from fastsem._util.checks import whole_number
from fastsem.fasttext._model import _FastText
from fastsem.formats.files import reading, writing

__all__ = ["download_model", "find_nearest_neighbor", "reduce_model", "test"]

_CRAWL = "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/"
_SAMPLE = 100_000  # rows that show the principal components


def test(
    predictions: Sequence[Collection[str]],
    labels: Sequence[Collection[str]],
    k: int = 1,  # noqa: PT028
) -> tuple[float, float]:
    """The precision and recall of `k` `predictions` for each document, given its true `labels`."""
    right = sum(p in true for made, true in zip(predictions, labels, strict=True) for p in made)
    return right / (k * len(labels)), right / sum(map(len, labels))


def find_nearest_neighbor(
    query: Any, vectors: Any, ban_set: Collection[int], cossims: Any = None
) -> int:
    """The row of `vectors`, outside `ban_set`, whose dot product with `query` is greatest.

    `cossims` may be an array to hold the products.
    """
    order = np.argsort(-np.matmul(vectors, query, out=cossims), kind="stable")
    return next(row for row in map(int, order) if row not in ban_set)


def reduce_model(ft_model: _FastText, target_dim: int) -> _FastText:
    """Project `ft_model`, in place, on its `target_dim` principal components, and return it."""
    dim = whole_number("target_dim", target_dim, 1, ft_model.get_dimension())
    inputs = ft_model.get_input_matrix()
    covariance = np.atleast_2d(np.cov(inputs[:_SAMPLE], rowvar=False))
    axes = np.linalg.eigh(covariance)[1][:, ::-1][:, :dim].astype(np.float32)
    ft_model.set_matrices(inputs @ axes, ft_model.get_output_matrix() @ axes)
    return ft_model


def download_model(lang_id: str, if_exists: str = "strict") -> str | None:
    """Fetch Facebook's Common Crawl vectors for a language into the working folder.

    Args:
        lang_id: Such as "en".
        if_exists: If the file is there: "ignore" keeps it, "overwrite" replaces it, and "strict"
            keeps it but returns None.

    Returns:
        The file's name, such as "cc.en.300.bin".

    Raises:
        ValueError: An argument is none of those.
        OSError: The download fails, as it does for a language that has no vectors.
    """
    if not re.fullmatch("[a-z]{2,3}", lang_id) or if_exists not in (
        "ignore",
        "overwrite",
        "strict",
    ):
        raise ValueError("pass a language's code, and if_exists ignore, overwrite or strict")
    if os.path.isfile(name := f"cc.{lang_id}.300.bin") and if_exists != "overwrite":
        return name if if_exists == "ignore" else None
    with reading(f"{_CRAWL}{name}.gz") as source, writing(name) as target:
        shutil.copyfileobj(source, target)
    return name
