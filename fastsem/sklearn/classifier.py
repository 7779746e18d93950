"""fastText's classifier as an estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator as Estimator
from sklearn.base import ClassifierMixin as Mixin
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from fastsem._util.sparse import is_sparse
from fastsem.models.classifier import Loss, TextClassifier
from fastsem.storage.saveload import SaveLoad


class FastTextClassifier(Mixin, Estimator, SaveLoad):  # type: ignore[misc]
    """Classifies strings or lists of tokens, with no vectorizer before it.

    Args:
        vector_size: As for `TextClassifier`, and so are `alpha`, `epochs`, `loss`, `word_ngrams`,
            `min_n`, `max_n`, `bucket`, `min_count`, `negative`, `pretrained_vectors` and
            `deterministic`.
        random_state: Its `seed`.
        n_jobs: Its `workers`; by default all cores.

    Attributes:
        classes_: The classes, sorted; or the column numbers of a matrix of labels.
        model_: The `TextClassifier`, whose labels are places in `classes_`.

    Example:
        >>> texts, labels = ["a great film", "a dull film"] * 10, ["good", "bad"] * 10
        >>> FastTextClassifier().fit(texts, labels).predict(["great"]).tolist()
        ['good']
    """

    def __init__(
        self,
        *,
        vector_size: int = 100,
        alpha: float = 0.1,
        epochs: int = 5,
        loss: Loss = "softmax",
        word_ngrams: int = 1,
        min_n: int = 0,
        max_n: int = 0,
        bucket: int = 2_000_000,
        min_count: int = 1,
        negative: int = 5,
        pretrained_vectors: Any = None,
        deterministic: bool = True,
        random_state: int = 1,
        n_jobs: int | None = None,
    ) -> None:
        self.vector_size, self.alpha, self.epochs, self.loss = vector_size, alpha, epochs, loss
        self.word_ngrams, self.min_n, self.max_n, self.bucket = word_ngrams, min_n, max_n, bucket
        self.min_count, self.negative = min_count, negative
        self.pretrained_vectors, self.deterministic = pretrained_vectors, deterministic
        self.random_state, self.n_jobs = random_state, n_jobs

    def fit(self, X: Any, y: Any) -> "FastTextClassifier":
        """Train a new model.

        Args:
            X: A list or column of documents: strings, or lists of tokens.
            y: The class of each; or, with `loss="ova"`, a matrix of 0 and 1 with a column a label.

        Returns:
            The classifier itself.

        Raises:
            ValueError: `X` is one string or a whole table, or `y` or a setting is invalid.
        """
        check_classification_targets(y)
        self.is_multilabel_ = type_of_target(y) == "multilabel-indicator"
        if self.is_multilabel_:
            if self.loss != "ova":
                raise ValueError('several labels for a document need loss="ova"')
            marks = y.toarray() if is_sparse(y) else np.asarray(y)
            self.classes_ = np.arange(marks.shape[1])
            # A document with none of them teaches as much as any other, so it gets one of its own.
            labels: Any = [np.flatnonzero(row).tolist() or [-1] for row in marks]
        else:
            self.classes_, labels = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        settings = self.get_params(deep=False)
        settings["seed"], settings["workers"] = settings.pop("random_state"), settings.pop("n_jobs")
        self.model_ = TextClassifier(_documents(X), labels, **settings)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a row for each document of `X`, with a column for each of `classes_`.

        A row adds up to 1, unless `y` had several labels a document.
        """
        check_is_fitted(self)
        found = self.model_.predict_proba(_documents(X))
        chances = np.zeros((len(found), len(self.classes_) + 1))
        chances[:, np.array(self.model_.labels)] = found
        chances = chances[:, :-1]
        if self.is_multilabel_:
            return chances
        chances[~chances.any(axis=1)] = 1
        return chances / chances.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the likeliest class of each document of `X`; or 0 and 1 for each label."""
        chances = self.predict_proba(X)
        if self.is_multilabel_:
            return (chances > 0.5).astype(np.int64)
        return self.classes_[chances.argmax(axis=1)]  # type: ignore[no-any-return]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = self.loss == "ova"
        return tags


def _documents(given: Any) -> Any:
    if isinstance(given, (str, bytes)) or hasattr(given, "columns") or is_sparse(given):
        raise ValueError("pass a list or column of documents: strings, or lists of tokens")
    return given
