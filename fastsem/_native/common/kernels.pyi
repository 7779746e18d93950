from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Rows = NDArray[np.int64]

def supported() -> list[str]: ...
def active() -> str: ...
def use(name: str) -> None: ...
def update(
    matrix: _Floats,
    inputs: _Rows,
    gradients: _Rows,
    outputs: _Rows,
    signs: Sequence[float],
    rate: float,
    repeats: int = 1,
    gains: _Floats | None = None,
    bias: float = 0,
) -> float: ...
def update_group(
    matrix: _Floats,
    inputs: _Rows,
    gradients: _Rows,
    own: _Rows,
    shared: _Rows,
    signs: Sequence[Sequence[float]],
    rate: float,
    repeats: int = 1,
    gains: _Floats | None = None,
    bias: float = 0,
) -> float: ...
def pool(matrix: _Floats, total: int, rows: _Rows, scale: float, repeats: int = 1) -> None: ...
def scatter_add(
    matrix: _Floats, gradient: int, rows: _Rows, gains: _Floats, scale: float, repeats: int = 1
) -> None: ...
def convolve(matrix: _Floats, sums: _Rows, scales: _Floats, taps: _Rows, rows: _Rows) -> None: ...
def add_correlation(
    matrix: _Floats, sums: _Rows, gains: _Floats, taps: _Rows, scales: _Floats, rows: _Rows
) -> None: ...
def merge(matrix: _Floats, shared: int, copy: int, base: int, share: float) -> None: ...
