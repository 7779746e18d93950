"""How good vectors are, and what they have learnt. Tagging and senses need `fastsem[sklearn]`."""

from fastsem.evaluation.scores import Score, TestSets, evaluate, table
from fastsem.evaluation.senses import Sense, WordSenses
from fastsem.evaluation.tagging import tagging_f1

__all__ = ["Score", "Sense", "TestSets", "WordSenses", "evaluate", "table", "tagging_f1"]
