"""How strongly a word and a context go together, from the matrix of their counts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastsem._util.checks import positive_number, real_number
from fastsem._util.sparse import Block, Csr, Values, blocks

Measure = Callable[[Block], Values]


class Margins(NamedTuple):
    words: Values
    contexts: Values


def margins_of(matrix: Csr) -> Margins:
    words, contexts = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1])
    for block in blocks(matrix):
        words[block.rows] = block.row_sums(block.values)
        np.add.at(contexts, block.columns, block.values)
    if not words.any():
        raise ValueError("the matrix is empty: no two words occur within a window of each other")
    return Margins(words, contexts)


def pmi(margins: Margins, shift: float = 1, smoothing: float = 1) -> Measure:
    """log2(p(w, c) / (p(w) p(c)) / shift), with the contexts' counts raised to `smoothing`."""
    contexts = margins.contexts ** real_number("smoothing", smoothing, least=0)
    factor = contexts[margins.contexts > 0].sum() / positive_number("shift", shift)

    def measure(block: Block) -> Values:
        expected = np.repeat(margins.words[block.rows], block.sizes) * contexts.take(block.columns)
        ratios: Values = block.values * factor / expected
        return np.log2(ratios)

    return measure


def ppmi(margins: Margins, shift: float = 1, smoothing: float = 1) -> Measure:
    signed = pmi(margins, shift, smoothing)
    return lambda block: np.maximum(signed(block), 0)


def npmi(margins: Margins) -> Measure:
    """PMI over -log2 p(w, c), which runs from -1 to 1 (Bouma 2009)."""
    signed, total = pmi(margins), margins.words.sum()

    def measure(block: Block) -> Values:
        information = np.log2(total / block.values)
        scores: Values = np.ones_like(information)
        np.divide(signed(block), information, out=scores, where=information > 0)
        return scores

    return measure
