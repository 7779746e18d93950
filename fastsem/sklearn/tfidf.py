"""TfidfVectorizer: scikit-learn's estimator, with the work done natively."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn import get_config
from sklearn.feature_extraction import text as sklearn_text
from sklearn.utils.validation import check_is_fitted

from fastsem._native.bags.batches import add_by_id
from fastsem._native.bags.weighting import Local, Norm, Weighting
from fastsem._native.text.words import sorted_order
from fastsem.config import thread_count
from fastsem.corpora.bags import Bags
from fastsem.corpora.terms import TermStatistics, count_terms, look_up
from fastsem.sklearn._features import Features, features
from fastsem.storage.saveload import SaveLoad


class TfidfVectorizer(sklearn_text.TfidfVectorizer, SaveLoad):  # type: ignore[misc]
    """A faster `TfidfVectorizer`, with the arguments and results of scikit-learn's.

    The default analyser runs natively and in parallel. A `tokenizer`, `preprocessor`,
    `token_pattern` or `analyzer` of your own runs in Python, and the counting after it natively.

    Example:
        >>> vectorizer = TfidfVectorizer()
        >>> vectorizer.fit_transform(["The cat sat.", "The dog sat."]).shape
        (2, 4)
        >>> vectorizer.get_feature_names_out().tolist()
        ['cat', 'dog', 'sat', 'the']
    """

    def __getstate__(self) -> dict[str, Any]:
        """Files name none of scikit-learn's classes."""
        state = dict(super().__getstate__())
        if "_tfidf" in state:
            state["_tfidf"] = dict(vars(state["_tfidf"]))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        saved, idf = self.__dict__.pop("_tfidf", None), self.__dict__.pop("_idf", None)
        if isinstance(saved, dict):
            self._tfidf = sklearn_text.TfidfTransformer()
            vars(self._tfidf).update(saved)
        elif getattr(self, "vocabulary_", None) is not None:  # from version 1 of the format
            self._start_weighting(idf)

    def _start_weighting(self, idf: NDArray[Any] | None) -> None:
        """As in scikit-learn, `_tfidf` keeps the settings that the model was fitted with."""
        names = "norm", "use_idf", "smooth_idf", "sublinear_tf"
        self._tfidf = sklearn_text.TfidfTransformer(**{name: getattr(self, name) for name in names})
        self._tfidf.n_features_in_ = len(self.vocabulary_)
        if idf is not None:
            self._tfidf.idf_ = idf

    def fit(self, raw_documents: Any, y: Any = None) -> "TfidfVectorizer":
        """Learn the vocabulary and the inverse document frequencies.

        Args:
            raw_documents: An iterable or column of texts, or any corpus of fastsem's.
            y: This is ignored.

        Returns:
            The vectorizer itself.

        Raises:
            ValueError: The input is one string, a setting is invalid, or no terms remain.
        """
        self._fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Any, y: Any = None) -> Any:
        """Do `fit` and return `transform` of `raw_documents`, in one pass. `y` is ignored."""
        return self._weigh(self._fit(raw_documents))

    def transform(self, raw_documents: Any) -> Any:
        """Weigh the terms of documents. Those that are out of vocabulary are left out.

        Args:
            raw_documents: An iterable or column of texts, or any corpus of fastsem's.

        Returns:
            A CSR matrix of documents x terms.

        Raises:
            NotFittedError: `fit` has not been called.
            ValueError: The input is one string.
        """
        check_is_fitted(self, ["vocabulary_", "_tfidf"])
        return self._weigh(self._count(self._features(raw_documents)))

    def _features(self, documents: Any) -> Features:
        if isinstance(documents, str):
            raise ValueError("Iterable over raw text documents expected, string object received.")
        if self.analyzer == "word" and self.ngram_range[0] < 1 and self.ngram_range[1] != 1:
            raise ValueError(f"ngram_range must start at 1 or more, not {self.ngram_range}")
        return features(self, documents, thread_count(None))

    def _count(self, found: Features) -> Bags:
        names = found.names(np.arange(found.width, dtype=np.int64))
        return count_terms(found.text, look_up(names, self.vocabulary_))

    def _fit(self, documents: Any) -> Bags:
        self._validate_params()
        self._validate_ngram_range()
        self._warn_for_unused_params()
        self._validate_vocabulary()
        found = self._features(documents)
        bags = self._count(found) if self.fixed_vocabulary_ else self._learn(found)
        idf = None
        if self.use_idf:
            dfs = np.zeros(len(self.vocabulary_))
            add_by_id(bags.ids, None, dfs)
            ratios = (bags.documents + self.smooth_idf) / (dfs + self.smooth_idf)
            idf = (np.log(ratios) + 1).astype(self._float_type())
        self._start_weighting(idf)
        return bags

    def _learn(self, found: Features) -> Bags:
        """Choose the vocabulary, number it in sorted order, and count it."""
        if not len(found.text.ids):
            raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
        documents = len(found.text.ends)
        least, most = (
            limit if isinstance(limit, (int, np.integer)) else limit * documents
            for limit in (self.min_df, self.max_df)
        )
        if most < least:
            raise ValueError("max_df corresponds to < documents than min_df")
        kept = np.arange(found.width, dtype=np.int64)
        if least > 1 or most < documents or self.max_features or self.ngram_range[1] > 1:
            seen = TermStatistics.of([count_terms(found.text, kept.astype(np.int32))])
            kept = np.flatnonzero((max(least, 1) <= seen.dfs) & (seen.dfs <= most))
        if not len(kept):
            raise ValueError(
                "After pruning, no terms remain. Try a lower min_df or a higher max_df."
            )
        names = found.names(kept)
        order = sorted_order(names)
        if self.max_features and self.max_features < len(order):
            # The very sort that scikit-learn does, so that ties at the cut fall the same way.
            totals = (seen.dfs if self.binary else seen.sums)[kept[order]].astype(self.dtype)
            order = order[np.sort((-totals).argsort()[: self.max_features])]
        columns = np.full(found.width, -1, np.int32)
        columns[kept[order]] = np.arange(len(order))
        chosen = columns[kept].tolist()
        self.vocabulary_ = {name: at for name, at in zip(names, chosen, strict=True) if at >= 0}
        return count_terms(found.text, columns)

    def _float_type(self) -> Any:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    def _weigh(self, bags: Bags) -> Any:
        fitted = self._tfidf
        local = Local.BINARY if self.binary else Local.LOG if fitted.sublinear_tf else Local.COUNT
        by_term = np.ascontiguousarray(getattr(fitted, "idf_", ()), np.float64)
        weighting = Weighting(local, by_term, Norm[str(fitted.norm).upper()], unknown=1)
        matrix = Bags(*weighting.batch(*bags, bags)).csr(len(self.vocabulary_), self._float_type())
        if get_config().get("sparse_interface") == "sparray":
            return csr_array(matrix)
        return matrix
