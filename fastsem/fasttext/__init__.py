"""The Python API of Facebook's fastText: `from fastsem import fasttext`."""

from fastsem.fasttext import FastText, util
from fastsem.fasttext.FastText import (
    BOW,
    EOS,
    EOW,
    load_model,
    tokenize,
    train_supervised,
    train_unsupervised,
)

__all__ = [
    "BOW",
    "EOS",
    "EOW",
    "FastText",
    "load_model",
    "tokenize",
    "train_supervised",
    "train_unsupervised",
    "util",
]
