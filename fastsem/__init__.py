"""Fast distributional semantics with gensim's API."""

from fastsem import (
    corpora,
    downloader,
    evaluation,
    fasttext,
    interfaces,
    matutils,
    models,
    parsing,
    plot,
    similarities,
    utils,
)
from fastsem.config import show_config
from fastsem.efforts import train
from fastsem.loading import load
from fastsem.patch import patch_gensim
from fastsem.patch.fasttext import patch_fasttext

__version__ = "0.4.0"
__all__ = [
    "corpora",
    "downloader",
    "evaluation",
    "fasttext",
    "interfaces",
    "load",
    "matutils",
    "models",
    "parsing",
    "patch_fasttext",
    "patch_gensim",
    "plot",
    "show_config",
    "similarities",
    "train",
    "utils",
]
