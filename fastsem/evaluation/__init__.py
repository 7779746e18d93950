"""How good vectors are, and what they have learnt. Tagging and senses need `fastsem[sklearn]`."""

from fastsem.evaluation.retrieval import ndcg, sentence_correlation
from fastsem.evaluation.scores import Score, TestSets, evaluate, table
from fastsem.evaluation.senses import Sense, WordSenses
from fastsem.evaluation.tagging import tagging_f1
from fastsem.formats.retrieval_sets import read_judgements, read_queries

__all__ = [
    "Score",
    "Sense",
    "TestSets",
    "WordSenses",
    "evaluate",
    "ndcg",
    "read_judgements",
    "read_queries",
    "sentence_correlation",
    "table",
    "tagging_f1",
]
