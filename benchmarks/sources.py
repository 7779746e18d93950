"""Time reading one corpus from each form that it may be stored in, each in a process of its own.

python benchmarks/sources.py en.txt --scratch /big/disk --parts forms memory scale
"""

import argparse
import csv
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from compare import apart
from measure import Lines, Result, measure

FORMS = "txt", "jsonl", "csv", "parquet", "lists.parquet", "jsonl.zst", "jsonl.gz"
MEMORY_LIMIT = 128 << 20


def store(lines: list[str], path: Path) -> None:
    import pyarrow as pa
    import smart_open
    from pyarrow import parquet

    if path.suffix == ".parquet":
        texts = [line.split() for line in lines] if "lists" in path.name else lines
        parquet.write_table(pa.table({"id": range(len(lines)), "text": texts}), path, 50_000)
        return
    with smart_open.open(path, "w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *enumerate(lines)])
        elif path.suffix == ".txt":
            file.writelines(f"{line}\n" for line in lines)
        else:
            records = ({"id": number, "text": line} for number, line in enumerate(lines))
            file.writelines(f"{json.dumps(record)}\n" for record in records)


def prepare(corpus: Path, path: Path, times: int = 1, files: int = 1) -> None:
    if path.exists():
        return
    lines = corpus.read_text("utf-8").splitlines() * times
    if files == 1:
        return store(lines, path)
    for number in range(files):
        (folder := path / f"{number // 100:03}").mkdir(parents=True, exist_ok=True)
        own = lines[len(lines) * number // files : len(lines) * (number + 1) // files]
        store(own, folder / f"{number:05}{path.suffix}")


def python_loop(path: Path) -> Iterator[list[str]]:
    """As a user of gensim would read it."""
    import smart_open

    if path.suffix == ".parquet":
        from pyarrow import parquet

        for batch in parquet.ParquetFile(path).iter_batches(columns=["text"]):
            rows = batch["text"].to_pylist()
            yield from rows if "lists" in path.name else map(str.split, rows)
        return
    with smart_open.open(path, encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            yield from (row["text"].split() for row in csv.DictReader(file))
        else:
            yield from map(str.split, file if path.suffix == ".txt" else map(_text, file))


def _text(line: str) -> str:
    return json.loads(line)["text"]


def with_digest(found: tuple[Any, Result]) -> Result:
    """The same digest means the same tokens and counts, in the same order."""
    counts, result = found
    result.quality["digest"] = zlib.crc32(repr(list(counts.items())).encode()) % 10**4
    return result


def from_file(job: str, path: Path, threads: int, **options: int) -> Result:
    if job == "gensim":
        from gensim.models import Word2Vec

        model, corpus = Word2Vec(workers=threads), {"corpus_iterable": python_loop(path)}
    else:
        from fastsem.corpora import EncodedCorpus
        from fastsem.models import Word2Vec

        model, corpus = Word2Vec(workers=threads), {"corpus_file": path}
    if job == "encode":
        text, result = measure(lambda: EncodedCorpus(**corpus, workers=threads, **options))
        return with_digest((text.token_counts(), result))
    _, result = measure(lambda: model.build_vocab(**corpus, keep_raw_vocab=True))
    return with_digest((model.raw_vocab, result))


def from_memory(kind: str, corpus: Path, threads: int) -> Result:
    import numpy as np
    import pyarrow as pa

    from fastsem.corpora import EncodedCorpus, RawText

    def walks() -> Any:
        return np.random.default_rng(0).integers(0, 100_000, (200_000, 80))

    def strings() -> list[str]:
        return corpus.read_text("utf-8").splitlines()

    makers: dict[str, Callable[[], Any]] = {
        "Arrow token lists": lambda: pa.array(list(Lines(corpus))),
        "Python token lists": lambda: list(Lines(corpus)),
        "array of walks": walks,
        "lists of walks": lambda: walks().tolist(),
        "Arrow strings": lambda: RawText(pa.array(strings())),
        "Python strings": lambda: RawText(strings()),
    }
    held = makers[kind]()
    text, result = measure(lambda: EncodedCorpus(held, workers=threads))
    return with_digest((text.token_counts(), result))


def best(runs: int, *call: Any) -> Result:
    return min((apart(*call) for _ in range(runs)), key=lambda result: result.seconds)


def report(label: str, result: Result, against: Result) -> None:
    ratio, digest = result.seconds / against.seconds, result.quality["digest"]
    line = f"{result.seconds:8.3f} s{ratio:7.2f}x{result.peak_megabytes:7.0f} MB  digest {digest}"
    print(f"{label:<36}{line}", flush=True)


def bounded(path: Path, threads: int) -> Result:
    return from_file("encode", path, threads, memory_limit=MEMORY_LIMIT)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parts = "forms", "gensim", "memory", "scale"
    parser.add_argument("corpus", type=Path, help="plain text, a sentence on each line")
    parser.add_argument("--scratch", type=Path, required=True, help="keeps the other forms")
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--runs", type=int, default=3, help="of which the best counts")
    given = parser.parse_args()
    corpus, threads, runs = given.corpus, given.threads, given.runs
    given.scratch.mkdir(parents=True, exist_ok=True)
    paths = [given.scratch / f"{corpus.stem}.{form}" for form in given.forms]
    for path in paths:
        apart(prepare, corpus, path)
    if "forms" in given.parts:
        plain = best(runs, from_file, "encode", corpus, threads)
        for path in paths:
            report(path.name, best(runs, from_file, "encode", path, threads), plain)
    for path in paths if "gensim" in given.parts else ():
        ours = best(runs, from_file, "build_vocab", path, threads)
        report(f"{path.name}, build_vocab", ours, ours)
        report("  gensim, from a loop", apart(from_file, "gensim", path, threads), ours)
    if "memory" in given.parts:
        for kinds in (
            ("Arrow token lists", "Python token lists"),
            ("array of walks", "lists of walks"),
            ("Arrow strings", "Python strings"),
        ):
            results = [best(runs, from_memory, kind, corpus, threads) for kind in kinds]
            for kind, result in zip(kinds, results, strict=True):
                report(kind, result, results[0])
    for path in paths if "scale" in given.parts else ():
        once = best(runs, bounded, path, threads)
        report(path.name, once, once)
        for files in 1, 10_000:
            large = path.with_name(f"{files}-{path.name}")
            apart(prepare, corpus, large, 10, files)
            report(f"  ten times, in {files:,} files", best(runs, bounded, large, threads), once)


if __name__ == "__main__":
    main()
