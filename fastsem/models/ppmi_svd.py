"""PpmiSvd: word vectors from a truncated SVD of PPMI (Levy, Goldberg and Dagan 2015)."""

from typing import Any

import numpy as np

from fastsem._util import sparse
from fastsem._util.checks import dimensions, positive_number, real_number, whole_number
from fastsem._util.memory import require_memory
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.sources import CorpusFile
from fastsem.counting import association
from fastsem.counting.svd import signs, truncated_svd
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing


class PpmiSvd(SaveLoad):
    """Word embeddings from the truncated SVD of a matrix of positive PMI, made in one call.

    Args:
        sentences: Lists of tokens. Or counts: a `Cooccurrence`, or a SciPy matrix of words by
            contexts, whose words are its row numbers.
        corpus_file: Files to read instead, in any form that `TextFiles` takes.
        vector_size: The number of dimensions. Any beyond the matrix's rank are zeros.
        window: The greatest distance between a word and its context. It is 2 unless given.
        shift: Its base-2 logarithm is subtracted from each PMI, as in `Cooccurrence.ppmi`.
        smoothing: The power to which the contexts' counts are raised.
        exponent: Each dimension is scaled by its singular value raised to this power.
        power_iters: The number of power iterations. More bring the last dimensions closer to exact.
        seed: The same seed gives the same vectors, on any number of threads.
        workers: The number of threads. None or -1 means all usable cores.
        **counting: Other arguments of `Cooccurrence`, such as `min_count` or `sample`.

    Raises:
        ValueError: A setting is out of range, or no pair of words has a positive PMI.
        TypeError: Counts are given together with settings for counting.
        MemoryError: The factors would not fit in memory.

    Attributes:
        wv: The word vectors.
        context_vectors: An array whose products with `wv.vectors` approximate the PPMI matrix.
        singular_values: The singular values, in descending order.

    Example:
        >>> from fastsem.test.utils import common_texts
        >>> model = PpmiSvd(common_texts, vector_size=4, min_count=1)
        >>> model.wv["graph"].shape
        (4,)
    """

    __repr__ = repr_showing("vector_size", "window", "shift", vocab=lambda self: len(self.wv))

    def __init__(
        self,
        sentences: Any = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = 100,
        window: int | None = None,
        *,
        shift: float = 1,
        smoothing: float = 0.75,
        exponent: float = 0.5,
        power_iters: int = 8,
        seed: int | None = 1,
        workers: int | None = None,
        **counting: Any,
    ) -> None:
        self.vector_size = dimensions(vector_size)
        self.shift = positive_number("shift", shift)
        self.smoothing = real_number("smoothing", smoothing, least=0)
        self.exponent = real_number("exponent", exponent)
        self.power_iters = whole_number("power_iters", power_iters, least=0)
        self.seed, self.workers = seed, resolve_workers(workers)
        if isinstance(sentences, Cooccurrence) or sparse.is_sparse(sentences):
            if counting or window is not None or corpus_file is not None:
                raise TypeError(
                    "the text is counted already: give Cooccurrence the settings for counting"
                )
            counts: Any = sentences
        else:
            window = 2 if window is None else window
            counts = Cooccurrence(window=window, seed=seed, workers=self.workers, **counting)
            counts.add_corpus(sentences, corpus_file)

        is_bare = sparse.is_sparse(counts)
        rows, columns = (counts if is_bare else counts.matrix).shape
        size = 12 * (rows + columns) * self.vector_size  # both sides, and working copies
        require_memory(size, "the factors", "lower vector_size or raise min_count")
        if is_bare:
            counts = sparse.checked(counts, counts=True)
            margins = association.margins_of(counts)
            ppmi = association.ppmi(margins, shift, smoothing)
            matrix, self.window = sparse.mapped(counts, ppmi, DEFAULT_MEMORY_LIMIT), None
            keys, word_counts = list(range(rows)), np.zeros(rows, np.int64)
        else:
            matrix, self.window = counts.ppmi(shift, smoothing), counts.window
            keys, word_counts = counts.index_to_key, counts.word_counts
        if not matrix.nnz:
            raise ValueError(f"the PPMI matrix is empty: no pair's PMI is over log2(shift={shift})")
        left, values, right = truncated_svd(
            matrix,
            self.vector_size,
            self.power_iters,
            max(16, self.vector_size // 4),
            seed,
            thread_count(self.workers),
        )
        assert left is not None
        scales, flips = np.where(values > 0, values, 1), signs(left, np.float64)
        left = np.multiply(left, flips * scales**self.exponent, dtype=np.float32)
        right = np.multiply(right, flips * scales ** (1 - self.exponent), dtype=np.float32)
        self.singular_values, self.context_vectors = values, right
        self.wv = KeyedVectors._of(keys, left, word_counts)
