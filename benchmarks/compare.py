"""Run jobs beside their peers, each in a process of its own, and print time, quality and memory.

python benchmarks/compare.py skipgram cbow --corpus en.txt --test-sets eval/ --input file list
python benchmarks/compare.py load-text batch --corpus en.txt --test-sets eval/
"""

import argparse
import ast
import importlib
import multiprocessing
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from measure import Case, Result

# By job: the module that runs it, and the least speed-up over its peer that fastsem aims for.
JOBS = {
    "skipgram": ("training_jobs", 15),
    "cbow": ("training_jobs", 8),
    "fasttext-skipgram": ("training_jobs", 10),
    "fasttext-cbow": ("training_jobs", 7),
    "efforts": ("effort_jobs", 60),
    "dbow": ("document_jobs", 6),
    "dm": ("document_jobs", 6),
    "load-facebook": ("subword_jobs", 10),
    "unknown-words": ("subword_jobs", 10),
    "counts": ("count_jobs", 6),
    "glove": ("count_jobs", 20),
    "ppmi-svd": ("count_jobs", 2),
    "cluster-skipgram": ("cluster_jobs", 1.4),
    "cluster-cbow": ("cluster_jobs", 1.4),
    "cluster-fasttext-skipgram": ("cluster_jobs", 1.4),
    "cluster-fasttext-cbow": ("cluster_jobs", 1.4),
    "cluster-glove": ("cluster_jobs", 1.4),
    "tokenise": ("bag_jobs", 6),
    "stem": ("bag_jobs", 2),
    "dictionary": ("bag_jobs", 8),
    "tfidf-script": ("bag_jobs", 6),
    "vectorizer": ("bag_jobs", 8),
    "lsa": ("bag_jobs", 10),
    "search": ("bag_jobs", 10),
    "dense-search": ("bag_jobs", 10),
    "phrases": ("bag_jobs", 8),
    "matrix-market": ("bag_jobs", 2),
    "pooling": ("bag_jobs", 10),
    "load-text": ("vector_jobs", 30),
    "save-text": ("vector_jobs", 15),
    "load-binary": ("vector_jobs", 4),
    "save-binary": ("vector_jobs", 2),
    "open-mapped": ("vector_jobs", 3),
    "batch": ("vector_jobs", 10),
    "analogies": ("vector_jobs", 10),
    "most-similar": ("vector_jobs", 1),
}
OTHER_PEERS = {
    "efforts": ["good", "best", "gensim", "gensim-alike"],
    "ppmi-svd": ["svds"],
    "vectorizer": ["sklearn"],
    "lsa": ["gensim", "sklearn"],
    "search": ["gensim", "sparse_dot_topn"],
}
PREPARED = {"vector_jobs", "subword_jobs"}  # these work on files made beforehand


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("jobs", nargs="+", choices=JOBS)
    add("--corpus", type=Path, required=True, help="plain text, a sentence on each line")
    add("--test-sets", type=Path, help="a folder with questions-words.txt and word pairs as *.tsv")
    add("--input", nargs="+", choices=["file", "list", "iterable", "command"], default=["file"])
    add("--set", nargs="+", default=[], metavar="NAME=VALUE", help="settings for all programs")
    add("--threads", type=int, default=2, help="for training; queries and files use all cores")
    add("--seeds", type=int, nargs="+", default=[1], help="run once with each, and average")
    add("--alone", action="store_true", help="run no peer")
    add("--one-thread", action="store_true", help="also train with fastsem on one thread")
    add("--workers", type=int, nargs="+", default=[1, 2, 8], help="the sizes of the clusters")
    add("--pword2vec", type=Path, help="the path of that program, to run it too")
    add("--facebook", type=Path, help="the path of the fasttext program, to run it too")
    add("--stanford", type=Path, help="the folder of Stanford's GloVe programs, to run them too")
    arguments = parser.parse_args()
    if "command" in arguments.input and set(arguments.jobs) - {"skipgram", "cbow"}:
        parser.error("gensim has a command only for skipgram and cbow")
    return arguments


def peers(job: str, arguments: argparse.Namespace) -> list[str]:
    if job.startswith("cluster"):
        return [f"{count} workers" for count in arguments.workers]
    if job in ("counts", "glove"):
        return ["Stanford"] if arguments.stanford else []
    if job == "skipgram" and arguments.pword2vec:
        return ["gensim", "pWord2Vec"]
    if job.startswith("fasttext") and arguments.facebook:
        return ["gensim", "Facebook"]
    return OTHER_PEERS.get(job, ["gensim"])


def call(module: str, function: str, *arguments: object) -> Any:
    return getattr(importlib.import_module(module), function)(*arguments)


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """A fresh process has its own peak memory, and no threads left from the run before."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def compare(module: str, programs: list[str], cases: list[Case]) -> None:
    if module in PREPARED:
        apart(call, module, "prepare", cases[0])
    runs: dict[str, list[Result]] = {program: [] for program in programs}
    for case in cases:
        for program in programs:
            runs[program].append(apart(call, module, "run", program, case))
    ours = statistics.mean(run.seconds for run in runs["fastsem"])
    for program, results in runs.items():
        seconds = statistics.mean(run.seconds for run in results)
        quality = "".join(
            f"  {name} {statistics.mean(run.quality[name] for run in results):.4g}"
            for name in results[0].quality
        )
        peak = max(run.peak_megabytes for run in results)
        print(
            f"  {program:<16}{seconds:9.4f} s{seconds / ours:7.2f}x{peak:7.0f} MB{quality}",
            flush=True,
        )


def main() -> None:
    arguments = parse_arguments()
    pairs = (setting.split("=") for setting in arguments.set)
    settings = {name: ast.literal_eval(value) for name, value in pairs}
    with arguments.corpus.open("rb") as file:  # into the file cache, for whichever goes first
        while file.read(1 << 20):
            pass
    with tempfile.TemporaryDirectory() as scratch:
        for job in arguments.jobs:
            module, target = JOBS[job]
            trains = module not in PREPARED
            for kind in arguments.input if trains else ["file"]:
                programs = ["fastsem", *["one-thread"] * (trains and arguments.one_thread)]
                programs += [] if arguments.alone else peers(job, arguments)
                print(
                    job, *[f"from {kind}"] * trains, *arguments.set, f"(default target {target}x)"
                )
                cases = [
                    Case(job, kind, settings, seed, Path(scratch), arguments)
                    for seed in arguments.seeds
                ]
                compare(module, programs, cases)


if __name__ == "__main__":
    main()
