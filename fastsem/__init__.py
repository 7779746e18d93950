"""Fast distributional semantics with gensim's API."""

from fastsem import corpora, models, similarities, utils
from fastsem.config import show_config
from fastsem.loading import load

__version__ = "0.1.0"
__all__ = ["corpora", "load", "models", "show_config", "similarities", "utils"]
