"""How long each long call takes to obey Ctrl-C, at worst: python benchmarks/interrupts.py en.txt

A timer raises a signal ten times a second. Python runs the handler only where it would raise
KeyboardInterrupt, so the longest gap between two runs bounds the wait. Each call is then really
interrupted halfway, which adds the time that its threads take to stop.
"""

import itertools
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse.linalg  # noqa: F401

import fastsem
from fastsem import corpora, models, similarities
from fastsem.sklearn import TfidfVectorizer


def check(name: str, call: Callable[[], Any]) -> Any:
    ticks = [time.monotonic()]
    signal.signal(signal.SIGALRM, lambda *_: ticks.append(time.monotonic()))
    signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
    result = call()
    ticks.append(time.monotonic())
    signal.setitimer(signal.ITIMER_REAL, 0)
    half = (ticks[-1] - ticks[0]) / 3
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    started = time.monotonic()
    try:
        signal.setitimer(signal.ITIMER_REAL, half)
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
        stopped = "finished first"
    except KeyboardInterrupt:
        stopped = f"stopped after {time.monotonic() - started - half:.2f} s"
    gap = max(after - before for before, after in itertools.pairwise(ticks))
    print(
        f"{name:<24}{ticks[-1] - ticks[0]:6.1f} s, longest gap {gap:.2f} s, {stopped}", flush=True
    )
    return result


def main(path: str) -> None:
    text = check("encoding", lambda: corpora.EncodedCorpus(corpus_file=path))
    check("raw text", lambda: corpora.EncodedCorpus(corpora.RawText(corpus_file=path)))
    wv = check("Word2Vec", lambda: models.Word2Vec(text, epochs=1, hs=1, negative=0)).wv
    check("... deterministic", lambda: models.Word2Vec(text, epochs=1, deterministic=True))
    check("FastText", lambda: models.FastText(text, epochs=1))
    documents = check("Doc2Vec", lambda: models.Doc2Vec(corpus_file=path, epochs=1))
    check("inference", lambda: documents.infer_vectors(text, epochs=1))
    counts = check("Cooccurrence", lambda: models.Cooccurrence(text))
    check("GloVe", lambda: models.GloVe(counts, epochs=2))
    check("PpmiSvd", lambda: models.PpmiSvd(counts, power_iters=2))
    check("neighbours", lambda: wv.most_similar_batch(wv.index_to_key[:20_000]))
    check("Phrases", lambda: corpora.EncodedCorpus(models.Phrases(text).freeze()[text]))
    terms = check("Dictionary", lambda: corpora.Dictionary(text))
    bags = models.TfidfModel(dictionary=terms)[terms.corpus2bow(text)]
    lsi = check("LsiModel", lambda: models.LsiModel(bags))
    queries = list(itertools.islice(bags, 3000))
    index = check(
        "sparse index", lambda: similarities.SparseMatrixSimilarity(bags, len(terms), num_best=5)
    )
    check("... search", lambda: index[queries])
    index = check("dense index", lambda: similarities.MatrixSimilarity(lsi[bags]))
    check("... all scores", lambda: index[lsi[queries]])
    with open(path, encoding="utf-8") as file:
        lines = file.readlines()
    check("TfidfVectorizer", lambda: TfidfVectorizer(ngram_range=(1, 2)).fit_transform(lines))
    with tempfile.TemporaryDirectory() as folder:
        large = models.KeyedVectors(500)
        large.add_vectors(map(str, range(10**6)), np.ones((10**6, 500), np.float32))
        for name, save in ("2 GB model", large.save), ("text", wv.save_word2vec_format):
            check(f"saving {name}", lambda save=save: save(f"{folder}/file"))
            check(f"loading {name}", lambda: fastsem.load(f"{folder}/file"))
        check("Matrix Market", lambda: corpora.MmCorpus.serialize(f"{folder}/c.mm", bags))


if __name__ == "__main__":
    main(*sys.argv[1:])
