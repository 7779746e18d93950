"""A random search for a classifier's options, in ever smaller steps from the best so far."""

import logging
import math
import re
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from fastsem._util.checks import positive_number
from fastsem._util.progress import progress_bar
from fastsem.corpora.labeled import Encoded, LabeledTexts
from fastsem.fasttext import _options
from fastsem.fasttext._meter import _Meter
from fastsem.formats.facebook import CENTROIDS
from fastsem.models import TextClassifier
from fastsem.models._classifier_files import strongest_rows
from fastsem.models._classifier_report import Judged
from fastsem.training.callbacks import CallbackAny2Vec, StopTraining

logger = logging.getLogger("fastsem.fasttext")

#: The least and most of each, and the spread of the first steps in powers of 2.
_SCALED = {
    "epoch": (1, 100, 2.0),
    "lr": (0.01, 5.0, 1.5),
    "dim": (4, 1000, 1.0),
    "bucket": (10_000, 10_000_000, 1.5),
}
_CHOSEN = {"wordNgrams": (1, 2, 3, 4, 5), "minn": (0, 2, 3), "dsub": (2, 4, 8, 16)}
_METRIC = re.compile(r"(?:f1|(precisionAtRecall|recallAtPrecision):(\d+\.?\d*))(?::(.+))?")
_SIZE = re.compile(r"(\d+)([kmg]?)", re.IGNORECASE)
_FIXED_BYTES = 200 + 4 * 2 * CENTROIDS  # headers, and the centroids of norms


class _Deadline(CallbackAny2Vec):
    def __init__(self, seconds: float) -> None:
        self._start, self._seconds = time.monotonic(), seconds

    @property
    def share(self) -> float:
        """Of the time that is used up."""
        return (time.monotonic() - self._start) / self._seconds

    def on_epoch_begin(self, model: Any) -> None:
        if self.share >= 1:
            raise StopTraining


def autotune(options: dict[str, Any], fixed: set[str]) -> tuple[TextClassifier, dict[str, Any]]:
    """The best model and its options. The texts are read once, and Ctrl-C ends the search."""
    score, size = _scorer(options["autotuneMetric"]), _bytes(options["autotuneModelSize"])
    seconds = positive_number("autotuneDuration", options["autotuneDuration"])
    deadline, vectors = _Deadline(seconds), _options.pretrained(options)
    reader = _options.classifier(options, None)
    held = _options.lines_of(options["autotuneValidationFile"], "validation")
    held_out = reader._held_out(LabeledTexts(corpus_file=held))
    corpus = reader._encoded(
        LabeledTexts(corpus_file=_options.lines_of(options["input"], "training"))
    )
    fixed = fixed | ({"dim"} if vectors else set()) | (set() if size else {"dsub"})
    random, options = np.random.default_rng(options["seed"]), options | {"dsub": 2}
    best, highest, tried = None, -math.inf, options
    advice = "one model could not be trained in time: raise autotuneDuration"
    try:
        with progress_bar("Tuning", "seconds", seconds) as show:
            while deadline.share < 1:
                try:
                    model = _options.classifier(tried, vectors)
                    model.train(corpus, callbacks=[deadline])
                    if model._run is not None:
                        break
                    advice = "no model was small enough: raise autotuneModelSize"
                    if small := _shrunk(model, corpus, size, tried["dsub"]) if size else model:
                        judged = small._judge(held_out, options["autotunePredictions"], 0, True)
                        logger.info("scored %.4f with %s", found := score(small, judged), tried)
                        if found > highest:
                            best, highest, options = small, found, tried
                except (FloatingPointError, MemoryError) as error:
                    advice = str(error)
                tried = _near(options, fixed, 1 - 0.7 * deadline.share, random)
                show(min(deadline.share, 1) * seconds)
    except KeyboardInterrupt:
        if best is None:
            raise
    if best is None:
        raise RuntimeError(advice)
    return best, options


def _near(
    options: dict[str, Any], fixed: set[str], reach: float, random: np.random.Generator
) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for name, (least, most, spread) in _SCALED.items():
        value = options[name] * 2 ** random.normal(0, spread * reach)
        changed[name] = type(least)(np.clip(value + 0.5 * (name != "lr"), least, most))
    for name, choices in _CHOSEN.items():
        if random.random() < 0.5 * reach:
            changed[name] = int(random.choice(choices))
    changed["maxn"] = (
        shortest := (options if "minn" in fixed else options | changed)["minn"]
    ) and shortest + 3
    return options | {name: value for name, value in changed.items() if name not in fixed}


def _scorer(metric: str) -> Callable[[TextClassifier, Judged], float]:
    if not (match := _METRIC.fullmatch(metric)):
        raise ValueError(
            "autotuneMetric must be like f1, precisionAtRecall:30 or recallAtPrecision:30, "
            f"perhaps followed by a colon and a label, not {metric!r}"
        )
    kind, percent, label = match.groups()

    def score(model: TextClassifier, judged: Judged) -> float:
        names = [each.decode("utf-8", "replace") for each in model._trained.label_spellings]
        meter = _Meter(judged, names)
        if kind == "precisionAtRecall":
            return meter.precision_at_recall(float(percent) / 100, label)
        if kind:
            return meter.recall_at_precision(float(percent) / 100, label)
        number, report = meter._number(label), judged.report()
        f1 = report.f1 if number is None else report.by_label[model.labels[number]].f1
        return float(np.nan_to_num(f1))

    return score


def _bytes(size: int | str) -> int | None:
    if size == "":
        return None
    if not (match := _SIZE.fullmatch(str(size))) or not int(match[1]):
        raise ValueError(f"autotuneModelSize must be like 500K, 2M or 1G, not {size!r}")
    return int(int(match[1]) * 1000 ** " kmg".index(match[2].lower() or " "))


def _shrunk(model: Any, corpus: Encoded, size: int, part_size: int) -> TextClassifier | None:
    """Quantised so that its file has at most `size` bytes, if that leaves it some rows."""
    dim, labels, features = model.vector_size, len(model.labels), model._trained
    codes_outputs = labels > 2 * CENTROIDS  # from where the codes make up for their centroids
    output_bytes = (
        labels * (dim // 2 + 2) + 4 * CENTROIDS * dim if codes_outputs else 4 * labels * dim
    )
    room, row_bytes = (
        size - _FIXED_BYTES - 4 * CENTROIDS * dim - output_bytes,
        -(-dim // part_size) + 1,
    )
    cutoff = min(room // (row_bytes + 8), len(features) - 1)
    while cutoff >= min(CENTROIDS, len(features) - 1) and cutoff > 0:
        left = features.pruned(strongest_rows(features, model.input_vectors, cutoff)).dictionary
        needed = len(left.spellings) + 9 * len(left.counts) + 8 * (cutoff - left.word_count)
        if (needed := needed + cutoff * row_bytes) <= room:
            small: TextClassifier = model.quantize(
                cutoff, corpus, part_size=part_size, outputs=codes_outputs
            )
            return small
        cutoff = min(cutoff * room // needed, cutoff - 1)
    return None
