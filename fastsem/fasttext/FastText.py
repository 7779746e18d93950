"""The functions of Facebook's `fasttext.FastText`."""

from typing import Any

from fastsem.corpora.labeled import LabeledTexts
from fastsem.fasttext import _options
from fastsem.fasttext._autotune import autotune
from fastsem.fasttext._meter import _Meter
from fastsem.fasttext._model import _FastText, split_words
from fastsem.fasttext._options import loss_name, model_name

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "_FastText",
    "_Meter",
    "load_model",
    "loss_name",
    "model_name",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
]

EOS, BOW, EOW = "</s>", "<", ">"


def load_model(path: Any) -> _FastText:
    """Open a .bin or .ftz file, supervised or not.

    Args:
        path: The file, which may be compressed.

    Returns:
        The model.

    Raises:
        ValueError: The file is missing, damaged or of another kind.
    """
    return _FastText(path)


def tokenize(text: str) -> list[str]:
    """Split `text` at ASCII white space. Each line break gives "</s>".

    >>> tokenize("two words\\n")
    ['two', 'words', '</s>']
    """
    return split_words(text.replace("\n", f" {EOS} "))


def train_supervised(*args: Any, **kwargs: Any) -> _FastText:
    """Train a classifier on a file whose lines hold their labels, as in "__label__spam Buy now".

    Args:
        *args: fastText's options in its order, of which the first is `input`, the file.
        **kwargs: The same by name, such as `lr`, `epoch`, `wordNgrams` and `loss`. With
            `autotuneValidationFile`, those that are not given are searched for.

    Returns:
        The model.

    Raises:
        ValueError: An option is out of range, or the file is missing or has no labels.
        RuntimeError: The search found no model in its time and size.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("mail.txt").write_text("__label__spam buy now\\n__label__ham see you\\n")
        >>> train_supervised("mail.txt", epoch=20).predict("buy this")[0]
        ('__label__spam',)
    """
    given = _options.given(_options.SUPERVISED, args, kwargs)
    options = _options.SUPERVISED | given | {"model": "supervised"}
    if options["autotuneValidationFile"]:
        return _FastText._of(*autotune(options, set(given)))
    model = _options.classifier(options, _options.pretrained(options))
    model.train(LabeledTexts(corpus_file=_options.lines_of(options["input"], "training")))
    return _FastText._of(model, options)


def train_unsupervised(*args: Any, **kwargs: Any) -> _FastText:
    """Train word vectors on a file of text.

    Args:
        *args: fastText's options in its order: `input`, the file; `model`, "skipgram" or "cbow".
        **kwargs: The same by name, such as `dim`, `epoch`, `minn` and `maxn`.

    Returns:
        The model.

    Raises:
        ValueError: An option is out of range, or the file is missing or has too few words.
    """
    options = _options.UNSUPERVISED | _options.given(_options.UNSUPERVISED, args, kwargs)
    return _FastText._of(_options.word_model(options), options)
