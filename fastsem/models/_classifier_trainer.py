"""One call of a TextClassifier's `train` or `resume`."""

import logging
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.lexicon import Lexicon, select
from fastsem._util.arrays import aligned_zeros
from fastsem._util.jobs import Job
from fastsem._util.memory import require_memory
from fastsem.config import thread_count
from fastsem.corpora.labeled import Encoded
from fastsem.formats.facebook import Dictionary, spell
from fastsem.formats.finite import check_finite
from fastsem.models._output_layer import engine_weights
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.training.fingerprints import recognised
from fastsem.training.loop import Trainer
from fastsem.training.network import Matrix
from fastsem.training.supervised import ClassifierRun, Lessons, content_of, initial_outputs
from fastsem.vectors.features import Features

logger = logging.getLogger("fastsem.models.classifier")

_PAGE, _MOST_PAGES = 1024, 1 << 17  # floats in one; and so many take a fraction of a second


def start(model: Any, corpus: Encoded, pretrained: KeyedVectors | None) -> NDArray[np.int32]:
    """Give the model its words, labels and first weights. Returns the row of each corpus word.

    The inputs start at zero, and each step on one is a sum of output vectors. They therefore never
    leave the space that the outputs span, and need no more columns than there are labels.
    """
    labels = _commonest(corpus.labels.counts, max(model.min_label_count, 1))
    word_count = int(np.count_nonzero(corpus.counts >= model.min_count))
    if not len(labels):
        raise ValueError(f"no label occurs min_label_count={model.min_label_count} times")
    if not word_count and pretrained is None and not model.bucket:
        raise ValueError(f"no word occurs min_count={model.min_count} times")
    if len(labels) == 1:
        logger.warning("there is only one label, %r", corpus.labels.names[labels[0]])
    if pretrained is None:
        inputs = _zeros(word_count + model.bucket, min(model.vector_size, len(labels)))
        # The first touch of each page takes about as long as sorting the words does.
        touched = inputs.reshape(-1)[: _PAGE * min(len(corpus.ids) // 16, _MOST_PAGES) : _PAGE]
        with Job(lambda _: touched.fill(0)):
            words = _commonest(corpus.counts, model.min_count)
            spellings = select(corpus.spellings, words)
            features = _features(model, corpus, spellings, corpus.counts[words], labels)
            rows = np.full(len(corpus.counts), -1, np.int32)
            rows[words] = np.arange(len(words))
    else:
        features, inputs = _with_pretrained(model, corpus, labels, pretrained)
        rows = known_rows(features, corpus)
    model._features, model.labels = features, [corpus.labels.names[label] for label in labels]
    model.input_vectors = inputs
    model.output_vectors = initial_outputs(len(labels), inputs.shape[1], model.seed)
    return rows


def _zeros(rows: int, width: int) -> Matrix:
    require_memory(4 * rows * width, "the model", "lower bucket, or raise min_count")
    return aligned_zeros(rows, width)


def _features(
    model: Any,
    corpus: Encoded,
    spellings: NDArray[np.uint8],
    counts: NDArray[np.int64],
    labels: NDArray[np.int64],
) -> Features:
    names = b"".join(corpus.labels.spellings[label] + b"\0" for label in labels)
    dictionary = Dictionary(
        np.concatenate([spellings, np.frombuffer(names, np.uint8)]),
        np.concatenate([counts, corpus.labels.counts[labels]]),
        len(counts),
        len(corpus.ids) + len(corpus.labels.ids),
    )
    return Features.of(dictionary, model)


def _with_pretrained(
    model: Any, corpus: Encoded, labels: NDArray[np.int64], vectors: KeyedVectors
) -> tuple[Features, Matrix]:
    """Their words that the corpus lacks come last, with a count of 1."""
    words, (own, given) = _commonest(corpus.counts, model.min_count), _usable(vectors, model)
    spellings = select(corpus.spellings, words)
    places = Lexicon(spellings).find_all(given)
    new = np.flatnonzero(places < 0)
    places[new] = len(words) + np.arange(len(new))
    counts = np.pad(corpus.counts[words], (0, len(new)), constant_values=1)
    features = _features(model, corpus, np.append(spellings, select(given, new)), counts, labels)
    inputs = _zeros(len(features), model.vector_size)
    inputs[places] = vectors.vectors[own]
    return features, inputs


def _commonest(counts: NDArray[np.int64], least: int) -> NDArray[np.int64]:
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]


def _usable(vectors: KeyedVectors, model: Any) -> tuple[list[int], NDArray[np.uint8]]:
    """The rows and spellings of the keys that a text's word can match."""
    if vectors.vector_size != model.vector_size:
        raise ValueError(
            f"the pretrained vectors have {vectors.vector_size} dimensions, and the classifier "
            f"{model.vector_size}: pass vector_size={vectors.vector_size}"
        )
    check_finite("the pretrained vectors", vectors.index_to_key, vectors.vectors)
    keys = list(map(str, vectors.index_to_key))
    rows = [
        r for r, key in enumerate(keys) if not ("\0" in key or key.startswith(model.label_prefix))
    ]
    return rows, spell(keys[row] for row in rows)


def known_rows(features: Features, corpus: Encoded) -> NDArray[np.int32]:
    rows = features.lexicon.find_all(corpus.spellings)
    rows[rows >= features.dictionary.word_count] = -1
    return rows


class ClassifierTrainer(Trainer):
    """`validate` gives the model's score on held-out documents."""

    run: ClassifierRun

    def __init__(
        self,
        model: Any,
        run: ClassifierRun,
        corpus: Encoded,
        rows: NDArray[np.int32],
        validate: Callable[[], float] | None,
    ) -> None:
        self.run, self._model, self._validate = run, model, validate
        labels, self._content = corpus.labels, recognised(run.content, content_of(corpus))
        is_new = labels.numbers_in(model._features.label_spellings) < 0
        if len(new := np.flatnonzero(is_new & (labels.counts >= model.min_label_count))):
            raise ValueError(
                f"the model has no label {labels.names[new[0]]!r}, and cannot gain any: "
                "train a new one on all the documents"
            )
        self._lessons = Lessons(corpus, model._features, rows)
        self._unlabeled = len(labels.starts) - 1 - len(self._lessons.documents)

    def open(self) -> None:
        self.run.content = self._content
        if self._unlabeled:
            logger.info("%d lines or rows have no label, and are left out", self._unlabeled)

    def train_epoch(self, show: Callable[[float], None], pause: Callable[[], None]) -> None:
        model, run, width = self._model, self.run, self._model.output_vectors.shape[1]
        inputs = engine_weights(model, "input_vectors", (len(model._features), width), False)
        outputs = engine_weights(model, "output_vectors", (len(model.labels), width), False)
        network = self._lessons.network(
            inputs, outputs, model.loss, model.negative, model.deterministic
        )
        threads = thread_count(model.workers)
        try:
            self._lessons.train_epoch(network, model.loss, threads, run, show, pause)
        finally:
            model._forget_caches()
        model.loss_history.append(run.loss / run.predictions if run.predictions else math.nan)
        if self._validate is None:
            return
        model.validation_history.append(score := self._validate())
        if run.patience is None:
            return
        if score > run.best_score:
            run.best_epoch, run.best_score = run.epoch + 1, score
            model._best = None  # which frees its memory first
            model._best = inputs.copy(), outputs.copy()
        elif run.epoch + 1 - run.best_epoch >= run.patience:
            run.epochs = run.epoch + 1

    def close(self, is_finished: bool) -> None:
        model = self._model
        if is_finished and model._best is not None:
            (model.input_vectors, model.output_vectors), model._best = model._best, None
