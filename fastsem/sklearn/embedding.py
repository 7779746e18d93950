"""EmbeddingVectorizer: a document as the weighted mean of its words' vectors."""

import os
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from fastsem import loading
from fastsem._native.counts.products import project
from fastsem._util.checks import one_of, positive_number
from fastsem._util.jobs import run_sized
from fastsem.corpora import EncodedCorpus, RawText
from fastsem.corpora.encoded import stream
from fastsem.corpora.sources import as_source, holds_strings
from fastsem.corpora.terms import TermStatistics, count_terms, look_up
from fastsem.models import Word2Vec
from fastsem.models.tfidfmodel import smooth_idf
from fastsem.sklearn._base import Transformer
from fastsem.text.tokenizer import AnyTokenizer, Tokenizer
from fastsem.vectors.norms import unit

Weighting = Literal["mean", "tfidf", "sif"]


class EmbeddingVectorizer(Transformer):
    """A transformer that turns each document into the weighted mean of its word embeddings.

    Args:
        vectors: A `KeyedVectors`, a model, or the path of either; a path spares `clone` a copy. By
            default skip-gram is trained on the documents given to `fit`.
        weighting: "mean" weighs words equally, and "tfidf" by their idf. "sif" (Arora et al. 2017)
            weighs them by smoothing / (smoothing + frequency), and removes the documents' first
            principal direction.
        unit_words: Whether to scale each word's vector to length 1 first, as `get_mean_vector`
            does.
        normalize: Whether to scale each document's vector to length 1 last.
        smoothing: The constant of "sif".
        tokenizer: Any function from a string to its tokens. The default is `Tokenizer()`.
        training: A dict of arguments for Word2Vec, if there are no `vectors`.

    Example:
        >>> from fastsem.models import KeyedVectors
        >>> vectors = KeyedVectors(2)
        >>> vectors.add_vectors(["cat", "dog"], [[1, 0], [0, 1]])
        >>> EmbeddingVectorizer(vectors).fit_transform(["Cat and dog", "fish"]).tolist()
        [[0.5, 0.5], [0.0, 0.0]]
    """

    _character_pairs = False  # in one that was fitted before the default tokeniser made any

    def __init__(
        self,
        vectors: Any = None,
        weighting: Weighting = "mean",
        unit_words: bool = True,
        normalize: bool = False,
        smoothing: float = 1e-3,
        tokenizer: AnyTokenizer | None = None,
        training: dict[str, Any] | None = None,
    ) -> None:
        self.vectors, self.weighting, self.smoothing = vectors, weighting, smoothing
        self.unit_words, self.normalize = unit_words, normalize
        self.tokenizer, self.training = tokenizer, training

    def fit(self, X: Any, y: Any = None) -> "EmbeddingVectorizer":
        """Load or train the embeddings, and learn the words' weights.

        Args:
            X: A list or column of documents: strings, or lists of tokens.
            y: This is ignored.

        Returns:
            The vectorizer itself.

        Raises:
            ValueError: `X` is one string or a whole table, a setting is invalid, or both `vectors`
                and `training` are given.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float32]:
        """Do `fit` and return `transform` of `X`, reading it only once. `y` is ignored."""
        return self._rows(self._fit(X))

    def transform(self, X: Any) -> NDArray[np.float32]:
        """Embed documents.

        Args:
            X: A list or column of documents: strings, or lists of tokens.

        Returns:
            An array of float32 with a row for each. One with only out-of-vocabulary words is zeros.

        Raises:
            NotFittedError: `fit` has not been called.
        """
        check_is_fitted(self)
        return self._rows(self._encoded(X))

    def _encoded(self, documents: Any) -> EncodedCorpus:
        if isinstance(documents, (str, bytes)) or hasattr(documents, "columns"):
            raise ValueError("pass a list or column of documents: strings, or lists of tokens")
        tokenizer = self.tokenizer or Tokenizer(character_pairs=self._character_pairs)
        are_strings, documents = holds_strings(documents)
        source = RawText(documents, None, tokenizer) if are_strings else as_source(documents)
        return EncodedCorpus(source.with_empty_lines())

    def _fit(self, documents: Any) -> EncodedCorpus:
        self._character_pairs = True
        self._learn(text := self._encoded(documents))
        return text

    def _learn(self, text: EncodedCorpus) -> None:
        one_of("weighting", self.weighting, Weighting)
        smoothing, model = positive_number("smoothing", self.smoothing), self.vectors
        if model is None:
            settings = {"sg": 1, "alpha": 0.05, "deterministic": True, **(self.training or {})}
            model = Word2Vec(text, **settings)
        elif self.training:
            raise ValueError("pass vectors or training, not both")
        elif isinstance(model, (str, os.PathLike)):
            model = loading.load(model)
        self.wv_ = getattr(model, "wv", model)
        self._n_features_out = self.wv_.vector_size
        self.weights_: dict[Any, float] = {}
        self.unseen_weight_, self.direction_ = 1.0, np.zeros(self.wv_.vector_size, np.float32)
        if self.weighting == "tfidf":
            numbers = np.arange(len(text.tokens), dtype=np.int32)
            dfs = TermStatistics.of(count_terms(batch, numbers) for batch, _ in stream(text, 1)).dfs
            weights = smooth_idf(dfs[: len(numbers)], len(text))
            self.unseen_weight_ = float(smooth_idf(0, len(text)))
        elif self.weighting == "sif":
            weights = smoothing / (smoothing + text.counts / max(len(text.ids), 1))
        else:
            return
        self.weights_ = dict(zip(text.tokens, weights.tolist(), strict=True))
        if self.weighting == "sif" and len(text) > 1:
            rows = self._pooled(text)
            self.direction_ = np.linalg.eigh(rows.T @ rows)[1][:, -1]

    def _rows(self, text: EncodedCorpus) -> NDArray[np.float32]:
        rows = self._pooled(text)
        if self.direction_.any():
            rows -= np.outer(rows @ self.direction_, self.direction_)
        return np.asarray(unit(rows) if self.normalize else rows, np.float32)

    def _pooled(self, text: EncodedCorpus) -> NDArray[np.float32]:
        known = [token for token in text.tokens if token in self.wv_]
        columns = look_up(text.tokens, {token: column for column, token in enumerate(known)})
        vectors = np.asarray(
            self.wv_[known] if known else np.empty((0, self._n_features_out)), "f4"
        )
        weights = np.array([self.weights_.get(token, self.unseen_weight_) for token in known])
        # A last column adds up the divisor: the words' weight, or for SIF their number.
        table = np.empty((len(known), vectors.shape[1] + 1), np.float32)
        table[:, :-1] = (unit(vectors) if self.unit_words else vectors) * weights[:, None]
        table[:, -1] = 1 if self.weighting == "sif" else weights
        rows, done = np.zeros((len(text), vectors.shape[1]), np.float32), 0
        for batch, _ in stream(text, 1):
            bags = count_terms(batch, columns)
            sums = np.zeros((bags.documents, table.shape[1]), np.float32)
            run_sized(partial(project, *bags, table, sums), len(bags.ids) * table.shape[1])
            own, done = rows[done : done + len(sums)], done + len(sums)
            np.divide(sums[:, :-1], sums[:, -1:], out=own, where=sums[:, -1:] > 0)
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
