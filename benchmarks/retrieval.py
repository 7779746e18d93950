"""`TextIndex` beside bm25s and tantivy: building, top 10 and updates, each in a process of its own.

python benchmarks/retrieval.py en.txt --cut 20
python benchmarks/retrieval.py en.txt --cut 20 --stop-words english

It needs bm25s, numba and tantivy. A query is consecutive words from a random place in the text,
counted after any stop words are left out. Its time includes finding its words.
"""

import argparse
import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from compare import apart
from measure import measure

#: By the words in a query, the least speed-up over bm25s. None is to be slower than tantivy.
TARGETS = {6: 5, 2: 2, 30: 2}
#: Building is to be 1.5 times as fast as tantivy, in half of bm25s's memory. Adding 100 documents
#: and asking a query is to take under 2% of it, and ten times the documents 11 times as long.
THREADS = 2


def paragraphs(path: Path, cut: int | None) -> list[str]:
    """Its lines, with those of `cut` words or more in two halves."""
    texts = []
    with path.open(encoding="utf-8") as file:
        for words in map(str.split, file):
            half = len(words) // 2 if cut and len(words) >= cut else 0
            texts += [" ".join(part) for part in (words[:half], words[half:]) if part]
    return texts


def prepare(options: argparse.Namespace) -> tuple[list[str], dict[int, list[str]]]:
    """The stop words, and the queries by length."""
    from fastsem.corpora import Tokenizer

    texts, rng = paragraphs(options.corpus, options.cut), random.Random(options.seed)
    tokenizer = Tokenizer(stop_words=options.stop_words or (), joiners="")
    print(f"{len(texts):,} paragraphs")

    def query(length: int) -> str:
        first = rng.randrange(len(texts) - 20)
        words = tokenizer(" ".join(texts[first : first + 2 + length // 4]))
        start = rng.randrange(max(len(words) - length, 1))
        return " ".join(words[start : start + length])

    queries = {length: [query(length) for _ in range(3 * options.queries)] for length in TARGETS}
    return sorted(tokenizer.stop_words), queries


def build_fastsem(texts: list[str], stop_words: list[str]) -> Any:
    from fastsem.corpora import Tokenizer
    from fastsem.similarities import TextIndex

    return TextIndex(texts, "bm25", Tokenizer(stop_words=stop_words, joiners=""))


def ways_of_fastsem(index: Any, _: list[str]) -> dict[str, Callable[[list[str]], Any]]:
    def first_batch(queries: list[str]) -> Any:
        index.k1 += 1e-9  # as after an update, nothing is then left of earlier queries
        return index.search_batch(queries)

    return {
        "first batch": first_batch,
        "batch": index.search_batch,
        "singly": lambda queries: list(map(index.search, queries)),
    }


def bm25s_tokens(texts: list[str], stop_words: list[str], **options: Any) -> Any:
    import bm25s

    return bm25s.tokenize(
        texts, token_pattern=r"(?u)\w+", stopwords=stop_words, show_progress=False, **options
    )


def build_bm25s(texts: list[str], stop_words: list[str]) -> Any:
    import bm25s

    index = bm25s.BM25(backend="numba")
    index.index(bm25s_tokens(texts, stop_words), show_progress=False)
    return index


def ways_of_bm25s(index: Any, stop_words: list[str]) -> dict[str, Callable[[list[str]], Any]]:
    def batch(queries: list[str]) -> Any:
        words = bm25s_tokens(queries, stop_words, return_ids=False)
        return index.retrieve(words, k=10, n_threads=THREADS, show_progress=False)

    batch([next(iter(index.vocab_dict))] * 2)  # numba compiles it
    return {"batch": batch}


def build_tantivy(texts: list[str], stop_words: list[str]) -> Any:
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", tokenizer_name="words", index_option="freq")
    index = tantivy.Index(schema.build())
    words = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    words = words.filter(tantivy.Filter.lowercase())
    if stop_words:
        words = words.filter(tantivy.Filter.custom_stopword(stop_words))
    index.register_tokenizer("words", words.build())
    writer = index.writer(500_000_000, THREADS)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    return index


def ways_of_tantivy(index: Any, _: list[str]) -> dict[str, Callable[[list[str]], Any]]:
    searcher, pool = index.searcher(), ThreadPoolExecutor(THREADS)

    def singly(queries: list[str]) -> Any:
        # Counting the matches, as it does by default, would keep it from skipping any.
        parsed = (index.parse_query(query, ["text"]) for query in queries)
        return [searcher.search(query, 10, count=False).hits for query in parsed]

    def batch(queries: list[str]) -> Any:
        return list(pool.map(singly, (queries[at::THREADS] for at in range(THREADS))))

    return {"singly": singly, "batch": batch}


def seconds(call: Callable[[], Any]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def run(
    program: str, options: argparse.Namespace, stop_words: list[str], queries: dict[int, list[str]]
) -> None:
    texts, build = paragraphs(options.corpus, options.cut), globals()[f"build_{program}"]
    build(texts[:1000], stop_words)  # imports, and any compiling
    before = psutil.Process().memory_info().rss / 1e6
    index, built = measure(partial(build, texts, stop_words))
    print(
        f"{program}: built in {built.seconds:.2f} s; peak {built.peak_megabytes:.0f} MB, "
        f"of which {before:.0f} were in use before"
    )
    ways = globals()[f"ways_of_{program}"](index, stop_words)
    for length, asked in queries.items():
        count, rates = options.queries // (10 if program == "tantivy" else 1), []
        for at, (name, way) in enumerate(ways.items()):  # no query is asked twice
            own = asked[at * count : (at + 1) * count]
            rates.append(f"{name} {count / seconds(partial(way, own)):,.0f}")
        print(f"  {length:2} words, queries a second: {', '.join(rates)}", flush=True)
    if program != "fastsem":
        return
    steps = {
        "add 100": lambda n: index.add(texts[100 * n : 100 * n + 100]),
        "remove 100": lambda n: index.remove(range(100 * n, 100 * n + 100)),
    }
    for name, step in steps.items():
        times = [seconds(lambda: (step(n), index.search(queries[6][n]))) for n in range(20)]  # noqa: B023
        shares = (f"{time / built.seconds:.2%}" for time in (sum(times) / len(times), max(times)))
        print("  {}, then a query: {} of building, and at worst {}".format(name, *shares))
    tenth = min(seconds(partial(build, texts[at::10], stop_words)) for at in range(3))
    print(f"  building took {built.seconds / tenth:.1f} times as long as for a tenth")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("corpus", type=Path, help="plain text, a paragraph on each line")
    add("--cut", type=int, help="cut paragraphs of this many words or more in two")
    add("--stop-words", help="a language, whose stop words all programs leave out")
    add("--queries", type=int, default=4000, help="of each length")
    add("--seed", type=int, default=1)
    add("--programs", nargs="+", default=["fastsem", "bm25s", "tantivy"])
    options = parser.parse_args()
    prepared = apart(prepare, options)
    for program in options.programs:
        apart(run, program, options, *prepared)


if __name__ == "__main__":
    main()
