"""Renumbering the terms of documents."""

from collections.abc import Mapping
from typing import Any

from fastsem.corpora.bags import is_corpus
from fastsem.corpora.transformed import TransformationABC


class VocabTransform(TransformationABC):
    """Gives each term its id in `old2new`, and drops those that have none."""

    _gensim_names = ("gensim.models.VocabTransform",)

    def __init__(self, old2new: Mapping[int, int], id2token: Any = None) -> None:
        self.old2new, self.id2token = old2new, id2token

    def __getitem__(self, bow: Any) -> Any:
        many, bow = is_corpus(bow)
        if many:
            return self._apply(bow)
        return sorted((self.old2new[term], weight) for term, weight in bow if term in self.old2new)
