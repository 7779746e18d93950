"""`SentenceEncoder` beside model2vec, which pools the same word vectors: time, and STS scores.

python benchmarks/sentences.py words.model --pairs stsb-en-test.csv --texts stsb-en-train.csv en.txt

A .csv among the texts gives the sentences of its pairs, and any other file its lines. The target is
twice model2vec's speed. Times are the least of some calls, each of the whole list.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
from model2vec import StaticModel
from retrieval import seconds
from scipy import stats

from fastsem.formats.word_pairs import read_word_pairs
from fastsem.similarities import SentenceEncoder


def static_model(wv: Any) -> StaticModel:
    """With a tokeniser of whole words, which is the quickest that it can have."""
    vocabulary = {word: row for row, word in enumerate([*wv.index_to_key, "[UNK]"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.normalizer = tokenizers.normalizers.Lowercase()
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    vectors = np.vstack([wv.vectors, np.zeros_like(wv.vectors[:1])])
    return StaticModel(vectors, tokenizer, max_length=None)


def texts_of(path: Path) -> list[str]:
    if path.suffix == ".csv":
        return [sentence for pair in read_word_pairs(path) for sentence in pair[:2]]
    return path.read_text("utf-8").splitlines()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("vectors")
    parser.add_argument("--pairs", type=Path, nargs="+", default=[], help="to score")
    parser.add_argument("--texts", type=Path, nargs="+", default=[], help="to time")
    options = parser.parse_args()
    mean = SentenceEncoder(options.vectors, "mean")
    models = {"model2vec": static_model(mean.wv), "mean": mean, "sif": SentenceEncoder(mean.wv)}
    for path in options.texts:
        texts = texts_of(path)
        for part in texts, texts[:1000], texts[:32], texts[:1]:
            repeats = 2 if len(part) > 30_000 else 7
            times = {
                name: min(seconds(partial(model.encode, part)) for _ in range(repeats))
                for name, model in models.items()
            }
            shown = (
                f"{n} {t * 1e3:.3f} ms ({times['model2vec'] / t:.1f}x)" for n, t in times.items()
            )
            print(f"{path.name}, {len(part):,} texts: {', '.join(shown)}", flush=True)
    for path in options.pairs:
        *sides, scores = map(list, zip(*read_word_pairs(path), strict=True))
        fitted = SentenceEncoder(mean.wv, corpus=sides[0] + sides[1])
        for name, model in (models | {"sif, with these sentences as corpus": fitted}).items():
            one, other = (model.encode(side, normalize=True) for side in sides)
            print(f"{path.name}, {name}: {stats.spearmanr((one * other).sum(1), scores)[0]:.3f}")


if __name__ == "__main__":
    main()
