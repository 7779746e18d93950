"""300 dimensions and a million words on 200 million tokens, and beside gensim on a slice of them.

python benchmarks/large_model.py en.txt --scratch /big/disk

The text is 12 copies of 17 million tokens, each with its own spelling of all but the commonest
words. For the slice, both libraries have the whole vocabulary, and only `train` is timed.
"""

import argparse
import importlib
import itertools
import json
from collections import Counter
from pathlib import Path

import numpy as np
from compare import apart
from measure import Result, measure

from fastsem.corpora import EncodedCorpus

COPIES, SHARED_WORDS, SLICE_LINES = 12, 1000, 70_000
SETTINGS = {"vector_size": 300, "min_count": 4, "epochs": 1, "workers": 2}


def write(source: Path, folder: Path) -> None:
    text, counts = EncodedCorpus(corpus_file=source), Counter()
    is_own = text.counts < np.sort(text.counts)[-SHARED_WORDS]
    with (folder / "whole.txt").open("w", encoding="utf-8") as file:
        for mark in "ABCDEFGHIJKL"[:COPIES]:
            words = [
                word + mark * own for word, own in zip(text.tokens, is_own.tolist(), strict=True)
            ]
            counts.update(dict(zip(words, text.counts.tolist(), strict=True)))
            spelt = np.array([word + " " for word in words], object)[text.ids]
            spelt[text.ends - 1] += "\n"
            file.write("".join(spelt.tolist()))
    frequent = {word: count for word, count in counts.items() if count >= SETTINGS["min_count"]}
    (folder / "counts.json").write_text(json.dumps(frequent), "utf-8")
    with (folder / "whole.txt").open(encoding="utf-8") as file:
        (folder / "slice.txt").write_text("".join(itertools.islice(file, SLICE_LINES)), "utf-8")


def on_slice(library: str, sg: int, folder: Path) -> tuple[int, int, Result]:
    model = importlib.import_module(f"{library}.models").Word2Vec(sg=sg, **SETTINGS)
    model.build_vocab_from_freq(json.loads((folder / "counts.json").read_text("utf-8")))
    model.syn1neg += 0  # so that neither pays for fresh pages
    path = folder / "slice.txt"
    tokens = len(path.read_text("utf-8").split())
    _, result = measure(lambda: model.train(corpus_file=str(path), total_words=tokens, epochs=1))
    return len(model.wv), tokens, result


def on_whole(library: str, sg: int, folder: Path) -> tuple[int, int, Result]:
    kind = importlib.import_module(f"{library}.models").Word2Vec
    model, result = measure(lambda: kind(corpus_file=folder / "whole.txt", sg=sg, **SETTINGS))
    return len(model.wv), model.corpus_total_words, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scratch", type=Path, required=True, help="keeps 1.4 GB of text")
    parser.add_argument(
        "--models", nargs="*", choices=["cbow", "skipgram"], default=["cbow", "skipgram"]
    )
    options = parser.parse_args()
    if not (options.scratch / "slice.txt").exists():
        apart(write, options.corpus, options.scratch)
    for name in options.models:
        for job, library in (on_whole, "fastsem"), (on_slice, "fastsem"), (on_slice, "gensim"):
            words, tokens, result = apart(job, library, int(name == "skipgram"), options.scratch)
            print(
                f"{name:9}{library:8}{words:10,} words{tokens:12,} tokens"
                f"{result.seconds:8.1f} s{result.peak_megabytes:7.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
