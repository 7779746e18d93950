"""The gensim that fastsem stands in for."""

import importlib
from typing import Any

GENSIM_VERSION = "4.4.0"


def import_gensim() -> Any:
    gensim = importlib.import_module("gensim")
    if hasattr(gensim, "__fastsem__"):
        raise RuntimeError("gensim is patched to be fastsem: call to_gensim in another process")
    return gensim
