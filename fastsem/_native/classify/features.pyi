import numpy as np
from numpy.typing import NDArray

LONGEST_NGRAM: int

class FeatureMap:
    def __init__(
        self,
        words: int,
        min_n: int,
        max_n: int,
        word_ngrams: int,
        buckets: int,
        kept: NDArray[np.int32] | None,
    ) -> None: ...
    @property
    def row_count(self) -> int: ...
