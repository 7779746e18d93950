"""WikiCorpus beside gensim's: python benchmarks/wiki.py [DUMP.bz2] [--threads 2] [--runs 5]

The default dump is gensim's English sample. Each run is a fresh process that times the whole call,
imports aside. The two programs take turns, and must give the same result. Memory is the peak of
the largest process.
"""

import argparse
import hashlib
import importlib
import importlib.util
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import Result, measure

SAMPLE = "test/test_data/enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
PROGRAMS = "gensim", "fastsem"
TARGET = 3


def run(program: str, job: str, dump: str, threads: int) -> tuple[str, Result]:
    corpus = importlib.import_module(f"{program}.corpora.wikicorpus").WikiCorpus
    multiprocessing.set_start_method("fork", force=True)  # gensim's quickest
    if job == "tokens":
        value, result = measure(lambda: list(corpus(dump, threads, dictionary={}).get_texts()))
    else:
        value, result = measure(lambda: corpus(dump, threads).dictionary.token2id)
    return hashlib.sha256(repr(value).encode()).hexdigest(), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    gensim = Path(importlib.util.find_spec("gensim").origin).parent
    parser.add_argument("dump", nargs="?", default=str(gensim / SAMPLE))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    for job in "tokens", "dictionary":
        digests, results = set(), {program: [] for program in PROGRAMS}
        for program in PROGRAMS * options.runs:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                work = pool.submit(run, program, job, options.dump, options.threads)
                digest, result = work.result()
            digests.add(digest)
            results[program].append(result)
        seconds = {p: statistics.median(r.seconds for r in results[p]) for p in PROGRAMS}
        for program in PROGRAMS:
            peak = max(result.peak_megabytes for result in results[program])
            print(f"{job:<12}{program:<9}{seconds[program]:7.3f} s{peak:6.0f} MB")
        outcome = "the same result" if len(digests) == 1 else "DIFFERENT RESULTS"
        ratio = seconds["gensim"] / seconds["fastsem"]
        print(f"{job:<12}{ratio:.1f}x (target {TARGET}x), {outcome}")


if __name__ == "__main__":
    main()
