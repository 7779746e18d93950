"""Time and memory on inputs far from the usual, each in a process of its own.

python benchmarks/scale.py en.txt [CASE...]   # "past-2^32" runs on request: it needs 18 GB of disk
"""

import itertools
import sys
import tempfile
from pathlib import Path
from typing import Any

from compare import apart
from measure import Result, measure

BUDGET = 128 << 20
JOBS = {
    "Word2Vec": {"epochs": 1, "memory_limit": BUDGET},
    "Cooccurrence": {"window": 2, "memory_limit": BUDGET},
    "Dictionary": {},
}


def write(case: str, source: Path, path: Path) -> None:
    """Inputs of a tenth of the size have names that end in "/10"."""
    tenths = 1 if case.endswith("/10") else 10
    words = source.read_text("utf-8").split()
    with path.open("w", encoding="utf-8") as file:
        for tenth in range(tenths):
            if case.startswith("copies"):
                file.write(source.read_text("utf-8"))
            elif case.startswith("one-line"):
                file.write(" ".join(words[: 10**7]) + " ")
            elif case.startswith("short-lines"):  # with one pair, or there is nothing to learn
                file.write("\n".join(words[: 10**6]) + "\nthe end\n")
            else:
                own = (f"w{tenth}x{n}" for n in range(500_000))
                file.writelines(
                    f"{a} {b} {c}\n" for a, b, c in zip(words, own, words[1:], strict=False)
                )


def run(job: str, path: Path) -> Result:
    import scipy.sparse  # noqa: F401

    from fastsem import corpora, models

    if job == "Dictionary":
        return measure(lambda: corpora.Dictionary(corpora.LineSentence(path)))[1]
    return measure(lambda: getattr(models, job)(corpus_file=path, **JOBS[job]))[1]


def past_32_bits() -> None:
    from fastsem import corpora, models

    line: Any = ["a"] * 999_999 + ["b"]
    text = corpora.EncodedCorpus(itertools.repeat(line, 4300))
    assert text.token_counts() == {"a": 4_299_995_700, "b": 4300}
    terms = corpora.Dictionary(text)
    assert (terms.cfs[0], terms.num_pos) == (4_299_995_700, 4_300_000_000)
    model = models.Word2Vec(vector_size=4, sample=1e-6)
    model.build_vocab(text)
    assert model.train(text, total_words=len(text.ids), epochs=1)[1] == 4_300_000_000
    assert models.Cooccurrence(text, window=1).matrix[0, 0] == 2 * 4300 * 999_998
    assert models.Phrases(text).vocab["a_a"] == 4300 * 999_998
    print("counts past 2^32 are right")


def main(source: str, *cases: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "corpus.txt")
        for case in cases or ("copies", "one-line", "short-lines", "distinct-words"):
            if case == "past-2^32":
                past_32_bits()
                continue
            results = []
            for name in f"{case}/10", case:
                apart(write, name, Path(source), path)
                results.append([apart(run, job, path) for job in JOBS])
            for job, small, large in zip(JOBS, *results, strict=True):
                print(
                    f"{case:<15}{job:<13}{small.seconds:6.2f} s{large.seconds:7.2f} s"
                    f"{large.seconds / small.seconds:6.1f}x"
                    f"{small.peak_megabytes:6.0f} MB{large.peak_megabytes:6.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
