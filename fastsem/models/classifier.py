"""TextClassifier: fastText's supervised model (Joulin et al. 2017)."""

import copy
import functools
import math
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.features import LONGEST_NGRAM
from fastsem._native.classify.predictor import Predictor, Texts
from fastsem._native.sgd.tables import huffman_merges
from fastsem._util.arrays import aligned_zeros
from fastsem._util.checks import dimensions, one_of, positive_number, whole_number
from fastsem._util.spool import is_mapped
from fastsem.config import DEFAULT_MEMORY_LIMIT, resolve_workers, thread_count
from fastsem.corpora.labeled import (
    Encoded,
    Label,
    LabeledTexts,
    LabelReader,
    as_labeled,
    encode,
    label_name,
    line_blocks,
)
from fastsem.corpora.sources import CorpusFile
from fastsem.formats import facebook
from fastsem.formats.corpus.fields import Field
from fastsem.formats.files import Source
from fastsem.models import _classifier_files as files
from fastsem.models._classifier_report import Judged, LabelScore, Report
from fastsem.models._classifier_trainer import ClassifierTrainer, known_rows, start
from fastsem.models._quantized_vectors import QuantizedFastTextKeyedVectors
from fastsem.models.fasttext import from_facebook
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.loop import Resumable, run_epochs
from fastsem.training.network import MOST_NEGATIVES, Matrix
from fastsem.training.supervised import ClassifierRun
from fastsem.vectors.features import Features, Weights, as_weights, run_on
from fastsem.vectors.quantized import QuantizedMatrix, blocks

__all__ = ["LabelScore", "Predictions", "Report", "TextClassifier"]

Loss = Literal["softmax", "hs", "ns", "ova"]

_CACHES = "_predictor", "_names", "wv"


class Predictions(NamedTuple):
    """The best `labels` of each text, in an array of objects, and their `probabilities`.

    Where fewer than k labels reach the threshold, a row is filled up with None and 0.
    """

    labels: NDArray[np.object_]
    probabilities: NDArray[np.float32]


class TextClassifier(Resumable):
    """Labels documents by the mean of the vectors of their words and n-grams.

    Words are what stands between ASCII spaces, as in Facebook's fastText.

    Args:
        texts: With `labels`, or `corpus_file` and perhaps `label_field`, the documents to train on,
            as `LabeledTexts` takes them; or a `LabeledTexts`. Without any, call `train` later.
        vector_size: The number of dimensions.
        alpha: The learning rate, which falls linearly to 0.
        epochs: How often to go through the documents, in a new random order each time.
        loss: "softmax"; for many labels "hs" (hierarchical softmax) or "ns" (negative sampling);
            or "ova" (one-vs-all), which judges each label by itself.
        word_ngrams: The most consecutive words in a feature.
        min_n: The fewest characters in an n-gram of a word.
        max_n: The most; 0 for no character n-grams.
        bucket: How many vectors the n-grams of both kinds are hashed into.
        min_count: Rarer words have no vector of their own.
        min_label_count: Rarer labels are left out.
        negative: The negative samples for each document, under "ns".
        label_prefix: What marks a label within a text.
        pretrained_vectors: `KeyedVectors` to start from. All their words join the vocabulary.
        validation: With `patience` and `callbacks`, as for `train`.
        seed: Of the order of the documents.
        workers: Threads, to train and to predict; by default all cores.
        deterministic: Whether runs with several workers must repeat exactly.
        memory_limit: Bytes of token ids to keep in memory. The rest go to a temporary file.

    Attributes:
        labels: Without their prefix, the commonest first.
        loss_history: The mean loss of each epoch.
        validation_history: The precision at 1 after each epoch that had a `validation`.
        input_vectors: The rows of the words, then of the buckets. Those of a model that was trained
            here have at most a column for each label: the other dimensions are exactly zero.
        output_vectors: A row for each label, or under "hs" for each node of their tree.

    Raises:
        ValueError: A setting is out of range, or the documents have no labels.
        FloatingPointError: Training diverged.

    Example:
        >>> texts = ["a great film", "great fun", "a dull film", "dull and slow"] * 10
        >>> model = TextClassifier(texts, ["good", "good", "bad", "bad"] * 10, epochs=20)
        >>> model.predict(["great", "so dull"]).labels.tolist()
        [['good'], ['bad']]
    """

    input_vectors: Weights
    output_vectors: Weights
    _unsaved = (*Resumable._unsaved, *_CACHES)
    _features: Features | None = None
    _best: tuple[Matrix, Matrix] | None = None  # the weights of an unfinished run's best epoch

    def __init__(
        self,
        texts: Any = None,
        labels: Iterable[Any] | None = None,
        *,
        corpus_file: CorpusFile | None = None,
        label_field: Field = None,
        vector_size: int = 100,
        alpha: float = 0.1,
        epochs: int = 5,
        loss: Loss = "softmax",
        word_ngrams: int = 1,
        min_n: int = 0,
        max_n: int = 0,
        bucket: int = 2_000_000,
        min_count: int = 1,
        min_label_count: int = 1,
        negative: int = 5,
        label_prefix: str = "__label__",
        pretrained_vectors: KeyedVectors | None = None,
        validation: Any = None,
        patience: int | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
        seed: int = 1,
        workers: int | None = None,
        deterministic: bool = False,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        one_of("loss", loss, Loss)
        if not isinstance(label_prefix, str) or label_prefix.split() != [label_prefix]:
            raise ValueError(f"label_prefix must be a string with no spaces, not {label_prefix!r}")
        self.vector_size, self.loss, self.label_prefix = dimensions(vector_size), loss, label_prefix
        self.alpha, self.epochs = positive_number("alpha", alpha), whole_number("epochs", epochs, 1)
        self.word_ngrams = whole_number("word_ngrams", word_ngrams, 1, LONGEST_NGRAM)
        self.max_n = whole_number("max_n", max_n, 0, LONGEST_NGRAM)
        self.min_n = whole_number("min_n", min_n, 0, self.max_n)
        has_ngrams = self.word_ngrams > 1 or self.max_n > 0
        self.bucket = whole_number("bucket", bucket, int(has_ngrams), 2**31 - 1) * has_ngrams
        self.min_count = whole_number("min_count", min_count, 0)
        self.min_label_count = whole_number("min_label_count", min_label_count, 0)
        self.negative = whole_number("negative", negative, int(loss == "ns"), MOST_NEGATIVES)
        self.seed, self.deterministic = whole_number("seed", seed, 0), bool(deterministic)
        self.memory_limit = whole_number("memory_limit", memory_limit, 0)
        self.workers = None if workers is None else resolve_workers(workers)
        self.labels: list[Label] = []
        self.loss_history: list[float] = []
        self.validation_history: list[float] = []
        if not isinstance(pretrained_vectors, KeyedVectors | None):
            raise TypeError(
                "pretrained_vectors must be KeyedVectors: open a file with fastsem.load"
            )
        self._pretrained = pretrained_vectors
        given = {"validation": validation, "patience": patience, "callbacks": list(callbacks)}
        if any(each is not None for each in (texts, labels, corpus_file, label_field)):
            self.train(texts, labels, corpus_file=corpus_file, label_field=label_field, **given)
        elif validation is not None or patience is not None or given["callbacks"]:
            raise TypeError("with no documents here, pass validation and callbacks to train")

    def __repr__(self) -> str:
        words = self._features.dictionary.word_count if self._features else 0
        sizes = f"labels={len(self.labels)}, words={words}, vector_size={self.vector_size}"
        return f"TextClassifier<{sizes}, loss={self.loss!r}{', quantized' * self.is_quantized}>"

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("input_vectors", "output_vectors", "labels", "label_prefix"):
            self._forget_caches()
        super().__setattr__(name, value)

    def _forget_caches(self) -> None:
        for name in _CACHES:
            vars(self).pop(name, None)

    @property
    def is_quantized(self) -> bool:
        """Whether its input vectors are codes."""
        return isinstance(vars(self).get("input_vectors"), QuantizedMatrix)

    @property
    def _trained(self) -> Features:
        if self._features is None:
            raise ValueError("the classifier has not been trained")
        return self._features

    # Training

    def train(
        self,
        texts: Any = None,
        labels: Iterable[Any] | None = None,
        *,
        corpus_file: CorpusFile | None = None,
        label_field: Field = None,
        epochs: int | None = None,
        alpha: float | None = None,
        validation: Any = None,
        patience: int | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Learn from documents. The first call fixes the words and labels, and later ones go on.

        Args:
            texts: With `labels`, `corpus_file` and `label_field`, as for the class.
            epochs: With `alpha`, for this call; by default the model's.
            validation: Documents to score after each epoch: a `LabeledTexts`, a pair of texts and
                labels, or the path of a file whose lines hold their labels.
            patience: Stop after so many epochs without a better score, and keep the best weights.
            callbacks: Hooks, such as a `Checkpoint`.

        Raises:
            ValueError: The model is quantised, or a label is new to it.
            FloatingPointError: Training diverged.
        """
        run = ClassifierRun(
            self.epochs if epochs is None else whole_number("epochs", epochs, 1),
            self.alpha if alpha is None else positive_number("alpha", alpha),
            self.seed + len(self.loss_history),
            None if patience is None else whole_number("patience", patience, 1),
        )
        self._fit(_labeled(texts, labels, corpus_file, label_field), run, validation, callbacks)

    def resume(
        self,
        texts: Any = None,
        labels: Iterable[Any] | None = None,
        *,
        corpus_file: CorpusFile | None = None,
        label_field: Field = None,
        validation: Any = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> None:
        """Finish a run that was stopped, or that a checkpoint saved. A finished one stays as it is.

        Args:
            texts: With `labels`, `corpus_file`, `label_field` and `validation`, as when it began.
            callbacks: Hooks, such as the `Checkpoint` again.

        Raises:
            ValueError: No run has begun, or it began with other documents.
        """
        if (state := self._run or self._finished) is None:
            raise ValueError("there is no run to resume: call train")
        corpus = _labeled(texts, labels, corpus_file, label_field)
        self._fit(corpus, ClassifierRun(**state), validation, callbacks)

    def _encoded(self, corpus: LabeledTexts | Encoded) -> Encoded:
        if isinstance(corpus, Encoded):
            return corpus
        return encode(corpus, self.label_prefix, thread_count(self.workers), self.memory_limit)

    def _fit(
        self, given: Any, run: ClassifierRun, validation: Any, callbacks: Iterable[CallbackAny2Vec]
    ) -> None:
        if self.is_quantized:
            raise ValueError("a quantised model cannot be trained: train the one it was made from")
        if run.patience and validation is None:
            raise TypeError("patience needs validation, the documents to score after each epoch")
        validate = None if validation is None else self._validator(as_labeled(validation))
        corpus = self._encoded(given)
        if self._features is None:
            rows, self._pretrained = start(self, corpus, self._pretrained), None
        else:
            rows = known_rows(self._features, corpus)
        trainer = ClassifierTrainer(self, run, corpus, rows, validate)
        del corpus, rows  # the trainer holds what it needs of them
        self._best = self._best if run.has_begun else None
        run_epochs(self, trainer, callbacks)

    def _validator(self, corpus: LabeledTexts) -> Any:
        held = self._held_out(corpus)
        return lambda: self._judge(held, 1, 0, False).report().precision

    def _held_out(self, corpus: LabeledTexts) -> "_HeldOut":
        return _HeldOut(self._label_reader(corpus))

    def _label_reader(self, corpus: LabeledTexts) -> LabelReader:
        return LabelReader(corpus, self.label_prefix, False, thread_count(self.workers))

    # Predicting

    @functools.cached_property
    def _predictor(self) -> Predictor:
        features, inputs, count = self._trained, self.input_vectors, len(self.labels)
        outputs: Any = np.asarray(self.output_vectors, np.float32)
        if len(features.label_counts) != count or not count:
            raise ValueError(f"the model must have {len(features.label_counts)} labels")
        # Scores are linear in the rows. With few labels, a row's scores are the shorter to read.
        if (
            isinstance(inputs, np.ndarray)
            and 2 * count <= inputs.shape[1]
            and not is_mapped(inputs)
        ):
            scores = aligned_zeros(len(inputs), count)
            for span in blocks(*inputs.shape):
                np.matmul(inputs[span], outputs.T, out=scores[span])
            inputs, outputs = scores, None
        children = huffman_merges(np.maximum(features.label_counts[::-1], 1))
        children = np.where(children < 0, children, count - 1 - children)
        head = facebook.LOSSES[self.loss], count, outputs, children
        return features.predictor(inputs, self.label_prefix, head)

    @functools.cached_property
    def _names(self) -> NDArray[np.object_]:
        return np.array([*self.labels, None], object)

    def _ranked(self, texts: Texts, k: int, threshold: float) -> tuple[NDArray[np.int32], Matrix]:
        return run_on(texts, self._predictor.predict, self.workers, k, threshold)

    def predict(self, texts: Any, k: int = 1, threshold: float = 0.0) -> Predictions:
        """Find the likeliest labels, on all threads.

        Args:
            texts: A string; or strings or lists of tokens, in any iterable, column or corpus.
            k: The most labels for a text, or -1 for all.
            threshold: Labels with a lower probability are left out.

        Returns:
            Two arrays with a row for each text and k columns, best first. For one string, its row.

        Raises:
            ValueError: The model has not been trained, or `k` is 0.
        """
        if isinstance(texts, str):
            row = self._predictor.predict_row(texts, k, threshold, self.labels)
            return tuple.__new__(Predictions, row)  # its own constructor is slow beside this
        parts = [self._ranked(batch, k, threshold) for batch in _batches(texts)]
        numbers, chances = map(_joined, zip(*parts, strict=True))
        return Predictions(self._names[numbers], np.minimum(chances, 1, out=chances))

    def predict_proba(self, texts: Any) -> Matrix:
        """Find the probability of every label.

        Args:
            texts: As for `predict`.

        Returns:
            A row for each text, in the order of `labels`. Under "ova" and "ns" each label is judged
            by itself, so a row need not add up to 1.
        """
        work = self._predictor.probabilities
        found: Matrix = _joined([run_on(batch, work, self.workers) for batch in _batches(texts)])
        np.minimum(found, 1, out=found)
        return found[0] if isinstance(texts, str) else found

    def embed(self, texts: Any) -> Matrix:
        """Return the vector of each of the `texts`: the mean from which `predict` starts."""
        work = self._trained.predictor(self.input_vectors, self.label_prefix).embed
        found = _joined([run_on(batch, work, self.workers, False)[0] for batch in _batches(texts)])
        return files.widened(found, self.vector_size)[0 if isinstance(texts, str) else slice(None)]

    def evaluate(
        self,
        texts: Any = None,
        labels: Iterable[Any] | None = None,
        *,
        corpus_file: CorpusFile | None = None,
        label_field: Field = None,
        k: int = 1,
        threshold: float = 0.0,
    ) -> Report:
        """Compare the predictions with the true labels.

        Args:
            texts: With `labels`, `corpus_file` and `label_field`, as for the class.
            k: With `threshold`, as for `predict`.

        Returns:
            Precision and recall, in all and by label. A label that the model lacks is missed.

        Raises:
            ValueError: The documents have no labels.
        """
        reader = self._label_reader(_labeled(texts, labels, corpus_file, label_field))
        return self._judge(reader, k, threshold, False).report()

    def _judge(self, reader: Any, k: int, threshold: float, known_only: bool) -> Judged:
        parts = [self._ranked(Texts(block), k, threshold) for block, _, _ in reader]
        truth, spellings = reader.labels(), self._trained.label_spellings
        numbers, chances = map(_joined, zip(*parts, strict=True))
        return Judged(numbers, chances, truth, self.labels, spellings, known_only)

    @functools.cached_property
    def wv(self) -> KeyedVectors:
        """Its word vectors, which tell words apart only as far as the labels do."""
        features, inputs = self._trained, self.input_vectors
        if isinstance(inputs, QuantizedMatrix):
            wide = QuantizedMatrix(*inputs.as_codes(self.vector_size))
            return QuantizedFastTextKeyedVectors(features, wide)
        inputs, header = files.widened(inputs, self.vector_size), files.header_of(self)
        return from_facebook(facebook.Model(header, features.dictionary, inputs, inputs[:0])).wv

    # Smaller models, and Facebook's files

    def quantize(
        self,
        cutoff: int = 0,
        retrain: Any = None,
        *,
        part_size: int = 2,
        normalize: bool = True,
        outputs: bool = False,
        epochs: int | None = None,
        alpha: float | None = None,
    ) -> "TextClassifier":
        """Make a much smaller copy, which predicts from its codes.

        Args:
            cutoff: Keep only so many words and buckets, those with the longest vectors; 0 for all.
            retrain: Documents to train on again after the cutoff, in any form of `validation`.
            part_size: How many dimensions share a byte.
            normalize: Whether each vector's length is coded by itself, in one more byte.
            outputs: Whether to quantise the output vectors too.
            epochs: With `alpha`, of the retraining; by default the model's.

        Returns:
            The copy. This model stays as it is.

        Raises:
            ValueError: The model is untrained or already quantised, or `retrain` has no `cutoff`.
        """
        features, inputs, small = self._trained, self.input_vectors, copy.copy(self)
        cutoff, size = whole_number("cutoff", cutoff, 0), whole_number("part_size", part_size, 1)
        if isinstance(inputs, QuantizedMatrix):
            raise ValueError("the model is already quantised")
        if retrain is not None and not cutoff:
            raise ValueError("retrain makes up for what a cutoff removes: pass one")
        small.labels, small.output_vectors = list(self.labels), np.array(self.output_vectors)
        small.loss_history = list(self.loss_history)
        small.validation_history = list(self.validation_history)
        if 0 < cutoff < len(features):
            rows = files.strongest_rows(features, inputs, cutoff)
            small._features, small.input_vectors = features.pruned(rows), inputs[rows]
            if retrain is not None:
                corpus = retrain if isinstance(retrain, Encoded) else as_labeled(retrain)
                small.train(corpus, epochs=epochs, alpha=alpha)
        small._forget_runs()
        # Whole parts, for either matrix, so that files can add the other dimensions as more parts.
        step = math.lcm(size, 2 if outputs else 1)
        width, threads = min(-(-inputs.shape[1] // step) * step, self.vector_size), self.workers
        code = functools.partial(
            files.quantized, normalize=normalize, threads=thread_count(threads)
        )
        small.input_vectors, small._best = code(np.asarray(small.input_vectors), width, size), None
        own = np.asarray(small.output_vectors)
        small.output_vectors = code(own, width, 2) if outputs else files.widened(own, width)
        return small

    def save_facebook(self, path: Source) -> None:
        """Write a file that Facebook's fastText reads: a .bin, or if quantised a .ftz.

        Args:
            path: The file. `fastsem.load` opens it too.

        Raises:
            ValueError: The model is untrained, or holds numbers that are not finite.
        """
        features = self._trained
        files.write(path, files.header_of(self), features, self.input_vectors, self.output_vectors)

    @classmethod
    def _from_facebook(cls, saved: facebook.Model) -> "TextClassifier":
        header, features = saved.header, Features.of(saved.dictionary, saved.header)
        if not len(features.label_counts):
            raise ValueError("the fastText model is supervised, but has no labels")
        model = cls(vector_size=header.dim)
        model.loss = next(name for name in get_args(Loss) if facebook.LOSSES[name] == header.loss)
        model.epochs, model.min_count = max(header.epochs, 1), header.min_count
        model.negative = min(max(header.negative, 1), MOST_NEGATIVES)
        model.min_n, model.max_n, model.bucket = header.min_n, header.max_n, header.bucket
        model.word_ngrams, model._features = header.word_ngrams, features
        model.min_label_count = int(features.label_counts.min())  # the file does not say
        model.labels = [label_name(each, model.label_prefix) for each in features.label_spellings]
        model.input_vectors, model.output_vectors = map(as_weights, (saved.inputs, saved.outputs))
        return model


class _HeldOut:
    """A LabelReader's pass, kept so that it can be scored again and again."""

    def __init__(self, reader: LabelReader) -> None:
        self._blocks, self._labels = (
            [(block, None, None) for block, _, _ in reader],
            reader.labels(),
        )

    def __iter__(self) -> Iterator[Any]:
        return iter(self._blocks)

    def labels(self) -> Any:
        return self._labels


def _labeled(texts: Any, labels: Any, corpus_file: Any, label_field: Field) -> Any:
    if not isinstance(texts, (LabeledTexts, Encoded)):
        return LabeledTexts(texts, labels, corpus_file=corpus_file, label_field=label_field)
    if not (labels is None and corpus_file is None and label_field is None):
        raise TypeError("a LabeledTexts has its own labels")
    return texts


def _batches(texts: Any) -> Iterator[Texts]:
    """At least one. Strings that are already in memory are read where they are."""
    texts = [texts] if isinstance(texts, str) else texts
    if isinstance(texts, (list, tuple)) and (not texts or isinstance(texts[0], str)):
        yield Texts(texts)
        return
    blocks = line_blocks(texts)
    yield Texts(next(blocks, b""))
    yield from map(Texts, blocks)


def _joined(parts: Any) -> Any:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
