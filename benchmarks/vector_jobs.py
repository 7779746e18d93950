"""Files and queries, on random vectors for the corpus's most frequent tokens.

Settings: `count` (200,000), `vector_size` (300) and `dtype` ("float32"). The figure "digest"
depends on all of a job's answers, so equal digests mean equal answers.
"""

import importlib
import zlib
from typing import Any

import numpy as np
from measure import Case, Result, measure


def prepare(case: Case) -> None:
    import fastsem

    if (case.scratch / "vectors.txt").exists():
        return
    corpus = fastsem.corpora.EncodedCorpus(corpus_file=case.options.corpus)
    order = np.argsort(-corpus.counts, kind="stable")[: case.settings.get("count", 200_000)]
    size, dtype = case.settings.get("vector_size", 300), case.settings.get("dtype", "float32")
    vectors = fastsem.models.KeyedVectors(size, dtype=dtype)
    shape = len(order), vectors.vector_size
    weights = np.random.default_rng(0).standard_normal(shape, np.float32) / 5
    vectors.add_vectors([corpus.tokens[i] for i in order], weights, {"count": corpus.counts[order]})
    vectors.save(case.scratch / "fastsem.kv")
    vectors.to_gensim().save(str(case.scratch / "gensim.kv"), sep_limit=0)
    vectors.save_word2vec_format(case.scratch / "vectors.bin", binary=True)
    vectors.save_word2vec_format(case.scratch / "vectors.txt")


def run(program: str, case: Case) -> Result:
    kind = importlib.import_module(f"{program}.models").KeyedVectors
    own_file, binary = str(case.scratch / f"{program}.kv"), case.job.endswith("binary")
    if case.job.startswith("load"):
        path = case.scratch / ("vectors.bin" if binary else "vectors.txt")
        loaded, result = measure(lambda: kind.load_word2vec_format(path, binary=binary))
        answer = loaded.index_to_key, zlib.crc32(loaded.vectors)
    elif case.job == "open-mapped":
        answer, result = measure(lambda: kind.load(own_file, mmap="r")["king"].tolist())
    elif case.job.startswith("save"):
        vectors, path = kind.load(own_file), case.scratch / "written"
        _, result = measure(lambda: vectors.save_word2vec_format(path, binary=binary))
        import fastsem

        answer = zlib.crc32(fastsem.load(path).vectors)
        path.unlink()
    else:
        answer, result = query(kind.load(own_file), case)
    result.quality["digest"] = zlib.crc32(repr(answer).encode()) % 10**4
    return result


def query(vectors: Any, case: Case) -> tuple[Any, Result]:
    words = vectors.index_to_key[1000:2000]
    vectors.most_similar(words[0])  # gensim finds its norms once, on the first query
    if case.job == "analogies":
        questions = str(case.options.test_sets / "questions-words.txt")
        (_, sections), result = measure(lambda: vectors.evaluate_word_analogies(questions))
        return (sections[-1]["correct"], sections[-1]["incorrect"]), result
    if case.job == "batch" and hasattr(vectors, "most_similar_batch"):
        found, result = measure(lambda: vectors.most_similar_batch(words))
    else:
        found, result = measure(lambda: [vectors.most_similar(word) for word in words])
    if case.job == "most-similar":
        result.seconds /= len(words)
        result.quality["GB/s"] = vectors.vectors.nbytes / result.seconds / 1e9
    return [sorted(key for key, _ in neighbours) for neighbours in found], result
