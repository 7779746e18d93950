"""fastText's options, and the models that they stand for."""

import enum
import os
from typing import Any

from fastsem.corpora import EncodedCorpus, TextFiles
from fastsem.formats import facebook
from fastsem.loading import load
from fastsem.models import FastText, KeyedVectors, TextClassifier


class loss_name(enum.IntEnum):
    """The losses."""

    hs, ns, softmax, ova = facebook.LOSSES.values()


class model_name(enum.IntEnum):
    """The kinds of model."""

    cbow, skipgram, supervised = facebook.CBOW, facebook.SKIP_GRAM, facebook.SUPERVISED


class MissingFileError(FileNotFoundError, ValueError):
    """Also a ValueError, which is what programs written for fastText catch."""


#: Each in the order of its function's positional arguments.
UNSUPERVISED: dict[str, Any] = {
    "input": None,
    "model": "skipgram",
    "lr": 0.05,
    "dim": 100,
    "ws": 5,
    "epoch": 5,
    "minCount": 5,
    "minCountLabel": 0,
    "minn": 3,
    "maxn": 6,
    "neg": 5,
    "wordNgrams": 1,
    "loss": "ns",
    "bucket": 2_000_000,
    "thread": None,
    "lrUpdateRate": 100,
    "t": 1e-4,
    "label": "__label__",
    "verbose": 2,
    "pretrainedVectors": "",
    "seed": 0,
}
SUPERVISED = {name: value for name, value in UNSUPERVISED.items() if name != "model"} | {
    "lr": 0.1,
    "minCount": 1,
    "minn": 0,
    "maxn": 0,
    "loss": "softmax",
    "autotuneValidationFile": "",
    "autotuneMetric": "f1",
    "autotunePredictions": 1,
    "autotuneDuration": 300,
    "autotuneModelSize": "",
}
#: The fields of a file's header.
STORED = (
    *("dim", "ws", "epoch", "minCount", "neg", "wordNgrams", "loss", "model"),
    *("bucket", "minn", "maxn", "lrUpdateRate", "t"),
)
_ALIASES = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}


def given(
    defaults: dict[str, Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """The options of a call, by name."""
    if len(args) > len(defaults):
        raise TypeError(f"expected at most {len(defaults)} arguments, not {len(args)}")
    found = dict(zip(defaults, args, strict=False))
    for spelling, value in kwargs.items():
        if (name := _ALIASES.get(spelling, spelling)) not in defaults:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if name in found:
            raise TypeError(f"multiple values for argument {name!r}")
        found[name] = value
    if found.get("input") is None:
        raise TypeError("pass input, the path of the text to train on")
    if found.get("loss", "ns") not in facebook.LOSSES:
        raise ValueError(f"loss must be one of {', '.join(facebook.LOSSES)}, not {found['loss']!r}")
    return found


def existing(path: Any, purpose: str) -> Any:
    if isinstance(path, (str, os.PathLike)) and "://" not in str(path) and not os.path.exists(path):
        raise MissingFileError(f"{path} cannot be opened for {purpose}!")
    return path


def lines_of(path: Any, purpose: str) -> TextFiles:
    """fastText reads any file as plain text, whatever it is called."""
    return TextFiles(existing(path, purpose), format="lines")


def pretrained(options: dict[str, Any]) -> KeyedVectors | None:
    if not (path := options["pretrainedVectors"]):
        return None
    vectors: KeyedVectors = getattr(loaded := load(existing(path, "loading")), "wv", loaded)
    if vectors.vector_size != options["dim"]:
        raise ValueError(
            f"the pretrained vectors have {vectors.vector_size} dimensions: pass that as dim"
        )
    return vectors


def _shared(options: dict[str, Any]) -> dict[str, Any]:
    has_grams = options["maxn"] >= max(options["minn"], 1)
    return {
        "vector_size": options["dim"],
        "alpha": options["lr"],
        "epochs": options["epoch"],
        "min_count": options["minCount"],
        "min_n": options["minn"] * has_grams,
        "max_n": options["maxn"] * has_grams,
        "seed": options["seed"],
        "workers": options["thread"] or None,
    }


def classifier(options: dict[str, Any], vectors: KeyedVectors | None) -> TextClassifier:
    """Untrained."""
    return TextClassifier(
        **_shared(options),
        loss=options["loss"],
        word_ngrams=max(options["wordNgrams"], 1),
        bucket=options["bucket"],
        min_label_count=options["minCountLabel"],
        negative=options["neg"],
        label_prefix=options["label"],
        pretrained_vectors=vectors,
    )


def word_model(options: dict[str, Any]) -> FastText:
    """Trained."""
    if options["model"] not in ("skipgram", "cbow") or options["loss"] == "ova":
        raise ValueError("model must be skipgram or cbow, and its loss ns, hs or softmax")
    text, shared, vectors = (
        lines_of(options["input"], "training"),
        _shared(options),
        pretrained(options),
    )
    model = FastText(
        **shared,
        sg=options["model"] == "skipgram",
        hs=options["loss"] == "hs",
        softmax=options["loss"] == "softmax",
        negative=0 if options["loss"] == "hs" else options["neg"],
        ns_exponent=0.5,
        min_alpha=0,
        window=options["ws"],
        sample=options["t"],
        bucket=options["bucket"] if shared["max_n"] else 0,
    )
    corpus = EncodedCorpus(text, workers=model.workers)
    model.build_vocab(corpus)
    if not len(wv := model.wv):
        raise ValueError(f"no word occurs minCount={options['minCount']} times")
    if vectors is not None:
        if new := [word for word in vectors.index_to_key if word not in wv.key_to_index]:
            model.build_vocab_from_freq(dict.fromkeys(new, model.min_count), update=True)
        wv.vectors_vocab[list(map(wv.get_index, vectors.index_to_key))] = vectors.vectors
    model.train(corpus, total_words=len(corpus.ids), epochs=model.epochs)
    return model
