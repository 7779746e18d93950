"""EmbeddingVectorizer: a document as the weighted mean of its words' vectors."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from fastsem import loading
from fastsem._native.search.pooling import Pooler
from fastsem._util.checks import one_of, positive_number
from fastsem.corpora import EncodedCorpus
from fastsem.corpora.encoded import stream
from fastsem.corpora.terms import TermStatistics, count_terms
from fastsem.models import Word2Vec
from fastsem.models.tfidfmodel import smooth_idf
from fastsem.similarities.sentences import encoded_documents, gathered, pooled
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
        tokenizer = self.tokenizer or Tokenizer(character_pairs=self._character_pairs)
        return encoded_documents(documents, tokenizer)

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
        return unit(rows) if self.normalize else rows

    def _pooled(self, text: EncodedCorpus) -> NDArray[np.float32]:
        words, table = gathered(text.tokens, self.wv_, self.unit_words)
        weights = np.array([self.weights_.get(word, self.unseen_weight_) for word in words], "f4")
        direction = np.ascontiguousarray(self.direction_) if self.direction_.any() else None
        pooler = Pooler(table, weights, self.weighting != "sif", direction)
        return pooled(text, words, pooler, table.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
