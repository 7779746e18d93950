"""Measure this machine's limits, and count the work that a token of a corpus causes.

python benchmarks/limits.py en.txt

The counts are expectations, from the vocabulary and the rows that the engine would copy.
"""

import argparse
import timeit
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from fastsem.config import usable_cores
from fastsem.corpora import EncodedCorpus
from fastsem.models import FastText, Word2Vec
from fastsem.training.convergence import COMPOSED_TOKENS, MERGE_USES
from fastsem.training.engines import copied_rows, pace_of, useful_threads
from fastsem.training.network import Network


def print_limits() -> None:
    square = np.ones((4096, 4096), np.float32)
    seconds = min(timeit.repeat(lambda: square @ square, number=1, repeat=5))
    print(f"BLAS multiplies at {2 * len(square) ** 3 / seconds / 1e9:.0f} GFLOP/s")
    parts = np.ones((usable_cores(), 1 << 26), np.float32)
    with ThreadPoolExecutor(len(parts)) as pool:
        seconds = min(timeit.repeat(lambda: list(pool.map(np.negative, parts, parts)), number=1))
    print(f"memory is read and written back at {parts.nbytes / seconds / 1e9:.1f} GB/s")


def visits(network: Network, span: int) -> list[np.ndarray]:
    """For each matrix, how often a token makes a thread take up each row and write to it."""
    uses = network.uses
    targets = uses + network.noise * uses.sum()  # five positions share five negatives
    if network.subwords is None:
        return [uses, targets]
    composed = -np.expm1(-span * uses) / span
    return [composed, network.subwords.traffic(composed), targets]


def print_writes(network: Network, tokens: float, threads: int) -> None:
    threads = useful_threads(network, threads, tokens, network.uses.sum() * tokens)
    layers = copied_rows(network, network.uses * tokens, threads)
    pace = pace_of(network, layers, threads, tokens)
    writes = clashes = 0.0
    for layer, rates in zip(filter(None, layers), visits(network, pace.span), strict=True):
        copied = layer.rows[1:]
        rates[copied] = np.minimum(rates[copied] / MERGE_USES, 1 / pace.claim)
        writes, clashes = writes + rates.sum(), clashes + rates @ rates
    # Other threads' writes to those same rows, within the time of 100 tokens.
    clashes *= 100 * (threads - 1)
    print(
        f"  {tokens:7.1e} tokens, {threads:2} threads: {writes:5.2f} writes, {clashes:.3f} clashes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="plain text, a sentence on each line")
    text = EncodedCorpus(corpus_file=parser.parse_args().corpus)
    print_limits()
    for model in Word2Vec(), FastText(sg=1), FastText():
        model.build_vocab(text)
        network = model._network()
        rows = sum(rates.sum() for rates in visits(network, COMPOSED_TOKENS[1]))
        print(f"{type(model).__name__}(sg={model.sg}): a token writes to {rows:.2f} rows. Shared:")
        for tokens in model.epochs * len(text.ids), 5e9:
            for threads in 2, 8, 64:
                print_writes(network, tokens, threads)


if __name__ == "__main__":
    main()
