"""Helpers under gensim's names."""

from fastsem.storage.saveload import SaveLoad
from fastsem.training.vocabulary import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP

__all__ = ["RULE_DEFAULT", "RULE_DISCARD", "RULE_KEEP", "SaveLoad"]
