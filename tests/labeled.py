"""Labelled text for the classifier's tests, and its arithmetic in plain Python."""

import re
from pathlib import Path

import numpy as np

from fastsem.vectors.ngrams import ft_hash_bytes

FACEBOOKS = Path(__file__).parent / "data" / "fasttext"


def topics(count=1200, seed=0, labels="abcd"):
    """Texts and their labels. Half of a text's words start with its label."""
    rng = np.random.default_rng(seed)
    own = rng.choice(list(labels), count).tolist()
    starts = ([label] * 4 + ["x"] * 4 for label in own)
    return [" ".join(f"{start}{rng.integers(30)}" for start in each) for each in starts], own


def write_lines(path, texts, labels):
    lines = (f"__label__{label} {text}\n" for text, label in zip(texts, labels, strict=True))
    Path(path).write_text("".join(lines), "utf-8")
    return path


def rows_of(model, text):
    """The rows of a text in bytes, for a model that is not pruned."""
    words = model._features.dictionary.spellings.tobytes().split(b"\0")[: -len(model.labels) - 1]
    tokens = [*re.findall(rb"[^ \t-\r\0]+", text), b"</s>"]
    rows, buckets = [words.index(token) for token in tokens if token in words], []
    for token in tokens[:-1]:
        chars = re.findall(rb"[^\x80-\xbf][\x80-\xbf]*", b"<" + token + b">")
        for n in range(max(model.min_n, 1), model.max_n + 1):
            places = range(n == 1, len(chars) - n + 1 - (n == 1))
            buckets += [ft_hash_bytes(b"".join(chars[at : at + n])) for at in places]
    hashes = [(ft_hash_bytes(token) ^ 2**31) - 2**31 for token in tokens]
    for first, value in enumerate(hashes):
        for following in hashes[first + 1 : first + model.word_ngrams]:
            buckets.append(value := (value * 116049371 + following) % 2**64)
    return rows + [len(words) + bucket % model.bucket for bucket in buckets]
