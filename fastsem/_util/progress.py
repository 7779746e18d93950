"""Progress bars, for long work that someone is watching."""

import contextlib
import sys
from collections.abc import Callable, Iterator


def is_watched() -> bool:
    return "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())


@contextlib.contextmanager
def progress_bar(
    label: str, unit: str, total: float | None = None, interval: float = 0.2
) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. The bar appears after a second."""
    if not is_watched():
        yield lambda done: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=label, total=total, unit=f" {unit}", unit_scale=True, delay=1, mininterval=interval
    ) as bar:
        yield lambda done: bar.update(done - bar.n)
