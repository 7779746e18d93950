"""The model object of fastText's API, over one of fastsem's own."""

import functools
import re
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.predictor import Texts, ragged
from fastsem.corpora.labeled import LabeledTexts
from fastsem.fasttext import _options
from fastsem.fasttext._meter import _Meter
from fastsem.fasttext._options import loss_name, model_name
from fastsem.formats import facebook
from fastsem.formats.files import reading
from fastsem.formats.kinds import read_head
from fastsem.loading import of_facebook
from fastsem.models import FastText, TextClassifier
from fastsem.models._classifier_files import widened
from fastsem.models._classifier_report import Judged
from fastsem.models.fasttext import save_facebook_model
from fastsem.vectors.features import Features, run_on
from fastsem.vectors.ngrams import END_OF_SENTENCE, Matrix, compute_ngrams_bytes, ft_hash_bytes
from fastsem.vectors.norms import unit

_ONE_LINE = "predict processes one line at a time (remove '\\n')"
split_words = re.compile("[^ \n\r\t\v\f\0]+").findall


class _FastText:
    """A classifier or word vectors, with the methods of Facebook's model of this name.

    Its options are attributes, such as `dim` and `epoch`. Wherever a method takes
    `on_unicode_error`, that is what to do with words that are not UTF-8, as for `bytes.decode`.

    Args:
        model_path: A .bin or .ftz file.

    Attributes:
        native: The `TextClassifier`, `FastText` or quantised vectors behind it.
    """

    __module__ = "fastsem.fasttext.FastText"
    dim: int
    label: str
    native: Any

    def __init__(self, model_path: Any) -> None:
        with reading(_options.existing(model_path, "loading")) as file:
            try:
                saved = facebook.read(file, read_head(file), model_path, None)
            except EOFError as error:
                raise ValueError(str(error)) from None
        stored: dict[str, Any] = dict(zip(_options.STORED, saved.header, strict=True))
        stored |= {"loss": loss_name(saved.header.loss).name}
        stored |= {"model": model_name(saved.header.model).name}
        self._hold(of_facebook(saved), _options.UNSUPERVISED | stored)

    @classmethod
    def _of(cls, native: Any, options: dict[str, Any]) -> "_FastText":
        self = cls.__new__(cls)
        self._hold(native, options)
        return self

    def _hold(self, native: Any, options: dict[str, Any]) -> None:
        vars(self).clear()  # of all that was cached
        vars(self).update(options, loss=loss_name[options["loss"]])
        vars(self).update(model=model_name[options["model"]], bucket=_vectors(native).bucket)
        self.native, self._options = native, options

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._of, (self.native, self._options)

    def __repr__(self) -> str:
        return f"<fastText's API over {self.native!r}>"

    def __getitem__(self, word: str) -> Matrix:
        """`get_word_vector` of `word`."""
        return self.get_word_vector(word)

    def __contains__(self, word: str) -> bool:
        return 0 <= self.get_word_id(word) < self._features.dictionary.word_count

    @property
    def f(self) -> Any:
        """The calls that programs make on fastText's native object."""

        def predict(text: str, k: int, threshold: float, errors: str) -> list[tuple[float, str]]:
            labels, chances = self.predict(text.partition("\n")[0], k, threshold, errors)
            return list(zip(chances.tolist(), labels, strict=True))

        options = SimpleNamespace(**{name: getattr(self, name) for name in self._options})
        return SimpleNamespace(predict=predict, getArgs=lambda: options, isQuant=self.is_quantized)

    # The dictionary

    @functools.cached_property
    def _features(self) -> Features:
        if not isinstance(model := self.native, FastText):
            return model._features  # type: ignore[no-any-return]
        wv, counts = model.wv, model._counts()
        words = facebook.spell(wv.index_to_key), counts, len(wv), model.corpus_total_words
        return Features(facebook.Dictionary(*words), wv.min_n, wv.max_n, 1, wv.bucket)

    @functools.cached_property
    def words(self) -> list[str]:
        """`get_words()`."""
        return self._features.words("strict")

    @functools.cached_property
    def labels(self) -> list[str]:
        """`get_labels()`."""
        return self.get_labels()  # type: ignore[no-any-return]

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """List the words, by `on_unicode_error`; with `include_freq`, them and their counts."""
        words = self._features.words(on_unicode_error)
        return (
            (words, self._features.dictionary.counts[: len(words)].copy())
            if include_freq
            else words
        )

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        """Like `get_words`, with `include_freq` and `on_unicode_error`, for the labels."""
        if not isinstance(self.native, TextClassifier):
            return self.get_words(include_freq, on_unicode_error)
        labels = [each.decode("utf-8", on_unicode_error) for each in self._features.label_spellings]
        return (labels, self._features.label_counts.copy()) if include_freq else labels

    def get_word_id(self, word: str) -> int:
        """The row of `word`, or -1."""
        return self._features.lexicon.find(word.encode())

    def get_label_id(self, label: str) -> int:
        """The place of `label` in `labels`, or -1."""
        return max(self.get_word_id(label) - self._features.dictionary.word_count, -1)

    def get_subword_id(self, subword: str) -> int:
        """The row of the bucket of the n-gram `subword`; -1 if it has none."""
        features = self._features
        if not features.bucket:
            return -1
        bucket, words = (
            ft_hash_bytes(subword.encode()) % features.bucket,
            features.dictionary.word_count,
        )
        return words + bucket if features.dictionary.kept is None else self._kept.get(bucket, -1)

    @functools.cached_property
    def _kept(self) -> dict[int, int]:
        kept: Any = (dictionary := self._features.dictionary).kept
        return {bucket: row for row, bucket in enumerate(kept.tolist(), dictionary.word_count)}

    def get_subwords(self, word: str, on_unicode_error: str = "strict") -> tuple[list[str], Any]:
        """`word`, if it is known, and its n-grams, by `on_unicode_error`; and their rows."""
        sizes = self._features.min_n, self._features.max_n * (word != END_OF_SENTENCE)
        grams = [
            each.decode("utf-8", on_unicode_error) for each in compute_ngrams_bytes(word, *sizes)
        ]
        pairs = [(word, self.get_word_id(word))] * (word in self)
        pairs += [(gram, row) for gram in grams if (row := self.get_subword_id(gram)) >= 0]
        return [part for part, _ in pairs], np.array([row for _, row in pairs], np.int64)

    def get_line(self, text: Any, on_unicode_error: str = "strict") -> tuple[list[Any], list[Any]]:
        """The words and the known labels of a line of `text`, or of each in a list.

        `on_unicode_error` changes nothing, as they are all parts of that string.
        """
        if isinstance(text, list):
            lines = list(map(self.get_line, text))
            return [words for words, _ in lines], [labels for _, labels in lines]
        tokens = [*split_words(_one_line(text)), END_OF_SENTENCE]
        tokens = tokens[: tokens.index(END_OF_SENTENCE) + 1]
        labels = [token for token in tokens if self.get_label_id(token) >= 0]
        return [
            t for t in tokens if t in self or not (t in labels or t.startswith(self.label))
        ], labels

    # Vectors

    def get_dimension(self) -> int:
        """The size of its vectors."""
        return self.dim

    def is_quantized(self) -> bool:
        """Whether its input vectors are codes."""
        return getattr(self.native, "is_quantized", not isinstance(self.native, FastText))

    @functools.cached_property
    def _embedder(self) -> Any:
        return self._features.predictor(self.native.input_vectors, self.label)

    def _word_vectors(self, words: list[str]) -> Matrix:
        if isinstance(self.native, TextClassifier):
            return widened(run_on(Texts(words), self._embedder.embed, 1, True)[0], self.dim)
        vectors, wv = np.zeros((len(words), self.dim), np.float32), _vectors(self.native)
        if known := [at for at, word in enumerate(words) if word in wv]:
            vectors[known] = wv[[words[at] for at in known]]
        return vectors

    def get_word_vector(self, word: str) -> Matrix:
        """The mean of the rows of `word` and its n-grams; zeros if it has none."""
        return self._word_vectors([word])[0]  # type: ignore[no-any-return]

    def get_sentence_vector(self, text: str) -> Matrix:
        """What a classifier predicts `text` from; or else the mean of its words' unit vectors."""
        if isinstance(self.native, TextClassifier):
            found = run_on(Texts([_one_line(text)]), self._embedder.embed, 1, False)[0]
            return widened(found, self.dim)[0]  # type: ignore[no-any-return]
        vectors = self._word_vectors(split_words(_one_line(text)))
        return unit(vectors).sum(axis=0) / max(int(vectors.any(axis=1).sum()), 1)  # type: ignore[no-any-return]

    def _input_rows(self, rows: NDArray[np.int64]) -> Matrix:
        if not isinstance(model := self.native, FastText):
            stored = model.input_vectors if isinstance(model, TextClassifier) else model._rows
            return widened(stored[rows], self.dim)
        return model.wv._stored_rows(rows, None)

    def get_input_vector(self, ind: int) -> Matrix:
        """The row `ind` of the input matrix."""
        if not 0 <= ind < len(self._features):
            raise IndexError(f"the input matrix has {len(self._features):,} rows, and no row {ind}")
        return self._input_rows(np.array([ind]))[0]  # type: ignore[no-any-return]

    def _require_dense(self) -> None:
        if self.is_quantized():
            raise ValueError("Can't get quantized Matrix")

    def get_input_matrix(self) -> Matrix:
        """A copy of the rows of the words, then of the buckets. A quantised model refuses."""
        self._require_dense()
        return self._input_rows(np.arange(len(self._features)))

    def get_output_matrix(self) -> Matrix:
        """A copy of the rows of the labels, or of the words. A quantised model refuses."""
        self._require_dense()
        if isinstance(model := self.native, TextClassifier):
            return np.array(widened(np.asarray(model.output_vectors), self.dim))
        return np.array(model.syn1 if model.hs else model.syn1neg)

    def set_matrices(self, input_matrix: Any, output_matrix: Any) -> None:
        """Take copies of an `input_matrix` and an `output_matrix`, which may have a new width."""
        self._require_dense()
        inputs, outputs = np.array(input_matrix, np.float32), np.array(output_matrix, np.float32)
        shapes = [
            (n, inputs.shape[-1])
            for n in (len(self._features), len(self.get_labels(False, "replace")))
        ]
        if [inputs.shape, outputs.shape] != shapes:
            raise ValueError(f"the matrices must have the shapes {shapes[0]} and {shapes[1]}")
        self.dim = inputs.shape[1]
        header = facebook.Header(*(getattr(self, name) for name in _options.STORED))
        if isinstance(model := self.native, TextClassifier):
            model.vector_size, model.input_vectors, model.output_vectors = self.dim, inputs, outputs
        else:
            model = of_facebook(facebook.Model(header, self._features.dictionary, inputs, outputs))
        self._hold(model, self._options | {"dim": self.dim})

    def _nearest(
        self, vector: Matrix, k: int, own: set[str], errors: str
    ) -> list[tuple[float, str]]:
        wv = getattr(self.native, "wv", self.native)
        if not vector.any():  # any word is as near as any other
            found = [(word, 0.0) for word in wv.index_to_key[: k + len(own)]]
        else:
            found = wv.similar_by_vector(vector, k + len(own))
        # fastsem's keys show bytes that are not UTF-8 as escapes.
        words = self._features.words(errors) if any("\\x" in word for word, _ in found) else None
        found = [(words[wv.get_index(w)] if words else w, score) for w, score in found]
        return [(score, word) for word, score in found if word not in own][:k]

    def get_nearest_neighbors(
        self, word: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """(cosine, word) for the `k` words nearest to `word`, by `on_unicode_error`."""
        return self._nearest(self.get_word_vector(word), k, {word}, on_unicode_error)

    def get_analogies(
        self, wordA: str, wordB: str, wordC: str, k: int = 10, on_unicode_error: str = "strict"
    ) -> list[tuple[float, str]]:
        """Likewise, with `k` and `on_unicode_error`, for `wordA` - `wordB` + `wordC`."""
        a, b, c = unit(self._word_vectors([wordA, wordB, wordC]))
        return self._nearest(a - b + c, k, {wordA, wordB, wordC}, on_unicode_error)

    # Classifying

    @functools.cached_property
    def _classifier(self) -> TextClassifier:
        if not isinstance(self.native, TextClassifier):
            raise ValueError("Model needs to be supervised for prediction!")
        return self.native

    def predict(
        self, text: Any, k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> tuple[Any, Any]:
        """Find the likeliest labels.

        Args:
            text: A line, or a list of them, which all threads share.
            k: The most labels for a line, or -1 for all.
            threshold: Labels with a lower probability are left out.
            on_unicode_error: As for the class.

        Returns:
            A tuple of labels and an array of their probabilities; for a list, a list of lists and
            a list of arrays.

        Raises:
            ValueError: A line holds a line break, or the model is no classifier.
        """
        model = self._classifier
        names = (
            self.labels
            if on_unicode_error == "strict"
            else self.get_labels(False, on_unicode_error)
        )
        if isinstance(text, str):
            if "\n" in text:
                raise ValueError(_ONE_LINE)
            return model._predictor.predict_one(str(text), k, threshold, names)
        if (lines := Texts(text)).has_line_breaks():
            raise ValueError(_ONE_LINE)
        return ragged(*model._ranked(lines, k, threshold), names)

    def _judged(self, path: Any, k: int, threshold: float) -> Judged:
        corpus = LabeledTexts(corpus_file=_options.lines_of(path, "testing"))
        model = self._classifier
        return model._judge(model._label_reader(corpus), k, threshold, known_only=True)

    def test(self, path: Any, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """The number of lines at `path` with a known label, and the precision and recall on them.

        `k` and `threshold` are as for `predict`.
        """
        return self._judged(path, k, threshold).report()[:3]

    def test_label(
        self, path: Any, k: int = 1, threshold: float = 0.0
    ) -> dict[str, dict[str, float]]:
        """Each label's precision, recall and f1score; `path`, `k` and `threshold` as for `test`."""
        scores = self._judged(path, k, threshold).report().by_label.values()
        return {
            label: {"precision": score.precision, "recall": score.recall, "f1score": score.f1}
            for label, score in zip(self.labels, scores, strict=True)
        }

    def get_meter(self, path: Any, k: int = -1) -> _Meter:
        """Curves of precision and recall for the `k` best labels of each line at `path`."""
        return _Meter(self._judged(path, k, 0), self.labels)

    # Files

    def quantize(
        self,
        input: Any = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = False,
    ) -> None:
        """Make this model much smaller. Unlike Facebook's, it also does so for word vectors.

        Args:
            input: The file to `retrain` a classifier on after its `cutoff`, for `epoch` epochs from
                the rate `lr`, on `thread` threads.
            qout: Whether to quantise a classifier's output vectors too. Word vectors lose theirs.
            cutoff: Keep only so many rows; 0 for all. Word vectors keep every word besides.
            verbose: Changes nothing: progress is shown on a terminal.
            dsub: How many dimensions share a byte.
            qnorm: Whether each vector's length is coded by itself. That of word vectors always is.

        Raises:
            ValueError: The model is already quantised, or cannot be retrained.
        """
        if self.is_quantized():
            raise ValueError("the model is already quantised")
        if retrain and not (input and isinstance(self.native, TextClassifier)):
            raise ValueError("retrain needs a classifier, and the path of its text as input")
        if not isinstance(model := self.native, TextClassifier):
            self._hold(model.wv.quantize(cutoff, dsub), self._options)
            return
        model.workers = thread or model.workers
        text = _options.lines_of(input, "training") if retrain and cutoff else None
        rates: dict[str, Any] = {"epochs": epoch or None, "alpha": lr or self._options["lr"]}
        small = model.quantize(cutoff, text, part_size=dsub, normalize=qnorm, outputs=qout, **rates)
        self._hold(small, self._options)

    def save_model(self, path: Any) -> None:
        """Write a file at `path` that Facebook's fastText reads too."""
        if isinstance(self.native, FastText):
            save_facebook_model(self.native, path)
        else:
            self.native.save_facebook(path)


def _vectors(native: Any) -> Any:
    """What has the `bucket` and, unless it is a classifier, the words' vectors."""
    return native.wv if isinstance(native, FastText) else native


def _one_line(text: str) -> str:
    if "\n" in text:
        raise ValueError(_ONE_LINE)
    return text
