"""Renumbering the terms of documents."""

from collections.abc import Mapping
from typing import Any

from fastsem.corpora.bags import is_corpus
from fastsem.corpora.transformed import TransformationABC
from fastsem.text.display import repr_showing


class VocabTransform(TransformationABC):
    """A transformation that renumbers terms, such as `Dictionary.merge_with` returns.

    Args:
        old2new: The new ids, by old id. Terms that have none are dropped.
        id2token: The tokens, by new id. They are only kept as an attribute.
    """

    _gensim_names = ("gensim.models.VocabTransform",)
    __repr__ = repr_showing("old2new")

    def __init__(self, old2new: Mapping[int, int], id2token: Any = None) -> None:
        self.old2new, self.id2token = old2new, id2token

    def __getitem__(self, bow: Any) -> Any:
        """Return the document `bow` renumbered and sorted, or a lazy corpus for a corpus."""
        many, bow = is_corpus(bow)
        if many:
            return self._apply(bow)
        return sorted((self.old2new[term], weight) for term, weight in bow if term in self.old2new)
