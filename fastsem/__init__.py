"""Fast distributional semantics with gensim's API."""

from fastsem import corpora, models, utils
from fastsem.config import show_config

__version__ = "0.1.0"
__all__ = ["corpora", "models", "show_config", "utils"]
