"""Fast distributional semantics with gensim's API."""

from fastsem import corpora, downloader, interfaces, matutils, models, parsing, similarities, utils
from fastsem.config import show_config
from fastsem.loading import load
from fastsem.patch import patch_gensim

__version__ = "0.1.0"
__all__ = [
    "corpora",
    "downloader",
    "interfaces",
    "load",
    "matutils",
    "models",
    "parsing",
    "patch_gensim",
    "show_config",
    "similarities",
    "utils",
]
