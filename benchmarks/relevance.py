"""nDCG at 10 of each ranking on a test collection, beside bm25s with the same tokens.

python benchmarks/relevance.py documents.jsonl queries.tsv qrels.txt --vectors words.model

The documents are JSON Lines with the fields "id" and "text". The target is that BM25 is no worse
than bm25s. Cranfield's judgements number its queries by position, not as its topics do.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import bm25s
import Stemmer

from fastsem.corpora import Tokenizer
from fastsem.evaluation import ndcg
from fastsem.similarities import TextIndex


class Bm25s:
    """As much of a `TextIndex` as `ndcg` uses."""

    def __init__(self, texts: list[str], ids: list[Any], tokenizer: Any, stem: str | None) -> None:
        stems = Stemmer.Stemmer(stem).stemWords if stem else list
        self.ids, self._index = ids, bm25s.BM25()
        self._tokens = lambda texts: [stems(tokenizer(text)) for text in texts]
        self._index.index(self._tokens(texts), show_progress=False)

    def search_batch(self, queries: list[str], topn: int) -> list[list[tuple[Any, float]]]:
        found = self._index.retrieve(self._tokens(queries), k=topn, show_progress=False)
        return [[(self.ids[at], 1) for at in row] for row in found.documents]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in "documents", "queries", "judgements":
        parser.add_argument(name, type=Path)
    parser.add_argument("--language", default="english", help="of the stop words and the stemmer")
    parser.add_argument("--vectors", nargs="+", default=[], help="word vectors, for mean and sif")
    parser.add_argument("--doc2vec", nargs="+", default=[], help="Doc2Vec models")
    options = parser.parse_args()
    with options.documents.open(encoding="utf-8") as file:
        ids, texts = zip(*((row["id"], row["text"]) for row in map(json.loads, file)), strict=True)
    tokenizer, language = Tokenizer(stop_words=options.language, joiners=""), options.language

    def report(name: str, index: Any) -> None:
        print(f"{name:<50}{ndcg(index, options.queries, options.judgements)[0]:.4f}")

    for stem in None, language:
        report(f"bm25s, stemmer {stem}", Bm25s(texts, ids, tokenizer, stem))
        for ranking in "bm25", "tfidf", "lsa", "bm25+lsa":
            index = TextIndex(texts, ranking, tokenizer, ids=ids, stemmer=stem)
            report(f"{ranking}, stemmer {stem}", index)
    models = [(method, path) for path in options.vectors for method in ("mean", "sif")]
    for method, path in models + [("doc2vec", path) for path in options.doc2vec]:
        for ranking, stem in (method, None), (f"bm25+{method}", language):
            index = TextIndex(texts, ranking, tokenizer, ids=ids, stemmer=stem, vectors=path)
            report(f"{ranking}, stemmer {stem}, {Path(path).name}", index)


if __name__ == "__main__":
    main()
