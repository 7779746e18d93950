"""TextIndex: from strings to ranked documents in one object."""

import os
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from fastsem._native.text.words import is_unspaced
from fastsem._util.checks import one_of
from fastsem.corpora import Dictionary, EncodedCorpus, RawText
from fastsem.corpora.sources import as_source, holds_strings
from fastsem.matutils import argsort
from fastsem.models import LsiModel, LuceneBM25Model, TfidfModel
from fastsem.similarities.dense import MatrixSimilarity
from fastsem.similarities.sparse import SparseMatrixSimilarity
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing
from fastsem.text.tokenizer import AnyTokenizer, tokens_of

Ranking = Literal["tfidf", "bm25", "lsa"]


class TextIndex(SaveLoad):
    """A search engine over texts, which tokenises, weighs and indexes them in one call.

    Args:
        texts: Strings, a column of them, `TextFiles`, `RawText` or any other corpus. It is read
            once.
        ranking: "bm25", or the cosine similarity of "tfidf" or "lsa".
        tokenizer: Any function from a string to its tokens, which serves the queries too. The
            default is that of a `RawText`, or else `Tokenizer()`.
        **lsa: Arguments of `LsiModel`, such as `num_topics`.

    Raises:
        ValueError: The texts have no words, or the ranking is unknown or takes no such arguments.

    Attributes:
        places: Any columns of facts about the documents, by name, which `fastsem search` prints.

    Example:
        >>> index = TextIndex(["The cat sat.", "Dogs bark.", "A cat and a dog."], "bm25")
        >>> [number for number, score in index.search("cat")]
        [0, 2]
    """

    __repr__ = repr_showing("ranking", documents=len, terms=lambda self: len(self.dictionary))

    def __init__(
        self,
        texts: Iterable[Any],
        ranking: Ranking = "tfidf",
        tokenizer: AnyTokenizer | None = None,
        **lsa: Any,
    ) -> None:
        one_of("ranking", ranking, Ranking)
        if lsa and ranking != "lsa":
            raise ValueError(f"{', '.join(lsa)} would apply only to LSA")
        if isinstance(texts, RawText) and tokenizer is None:
            tokenizer, texts = texts.tokenizer, texts.corpus
        if not isinstance(texts, (str, os.PathLike)):
            are_strings, texts = holds_strings(texts)
            texts = texts if are_strings else as_source(texts)
        raw = RawText(texts, tokenizer=tokenizer, keep_empty=True)
        self.ranking, self.tokenizer, words = ranking, raw.tokenizer, EncodedCorpus(raw)
        self.places: dict[str, list[Any]] = {}
        self.dictionary = Dictionary(words, prune_at=None)
        if not self.dictionary:
            raise ValueError("the documents have no words")
        self.weighting: Any = (
            LuceneBM25Model(dictionary=self.dictionary)
            if ranking == "bm25"
            else TfidfModel(dictionary=self.dictionary, scheme="sklearn")
        )
        weighted = self.weighting[self.dictionary.corpus2bow(words)]
        self.index: MatrixSimilarity | SparseMatrixSimilarity
        if ranking == "lsa":
            self.topics = LsiModel(weighted, dtype=np.float32, **lsa)
            self.index = MatrixSimilarity(
                self.topics[weighted], num_features=self.topics.num_topics
            )
        else:
            self.index = SparseMatrixSimilarity(
                weighted, len(self.dictionary), normalize_queries=False, normalize_documents=False
            )

    def __len__(self) -> int:
        return len(self.index)

    def search(self, query: str, topn: int = 10) -> list[tuple[int, float]]:
        """Find the documents that best match a query.

        Args:
            query: A string. Its out-of-vocabulary words are left out.
            topn: The most documents to give.

        Returns:
            (document number, score) pairs, best first, of documents that score above 0.
        """
        bag = self.dictionary.doc2bow(self._terms(query))
        bag = bag if self.ranking == "bm25" else self.weighting[bag]
        scores = self.index[self.topics[bag] if self.ranking == "lsa" else bag]
        best = argsort(scores, topn, reverse=True).tolist()
        return [(number, float(scores[number])) for number in best if scores[number] > 1e-6]

    def _terms(self, query: str) -> list[Any]:
        """Documents hold most characters of an unspaced script only in pairs, so a character that
        stands alone in a query stands for all pairs that it is in."""
        terms = tokens_of(self.tokenizer, query)
        if getattr(self.tokenizer, "character_pairs", False):
            for lone in [term for term in terms if len(term) == 1 and is_unspaced(term)]:
                terms += [key for key in self.dictionary.token2id if lone in key and lone != key]
        return terms
