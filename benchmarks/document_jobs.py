"""Doc2Vec, with each line a document. Quality is how well the vector inferred for a line's second
half finds that of its first: the mean reciprocal rank among 5,000 lines."""

import importlib
import itertools
from typing import Any

from measure import Case, Lines, Result, measure


def run(program: str, case: Case) -> Result:
    module = importlib.import_module(
        f"{'gensim' if program == 'gensim' else 'fastsem'}.models.doc2vec"
    )
    arguments = case.arguments(program)
    if "sentences" in arguments:
        lines = enumerate(arguments.pop("sentences"))
        arguments["documents"] = [module.TaggedDocument(words, [number]) for number, words in lines]
    model, result = measure(lambda: module.Doc2Vec(**arguments, dm=int(case.job == "dm")))

    lines = itertools.islice(
        (words for words in Lines(case.options.corpus) if len(words) >= 20), 5000
    )
    halves = [
        half for words in lines for half in (words[: len(words) // 2], words[len(words) // 2 :])
    ]
    vectors, inference = measure(lambda: infer(model, halves))
    import quality

    result.quality["retrieval"] = quality.reciprocal_rank(vectors[::2], vectors[1::2])
    result.quality["inference-seconds"] = inference.seconds
    return result


def infer(model: Any, documents: list[list[str]]) -> Any:
    if hasattr(model, "infer_vectors"):
        return model.infer_vectors(documents)
    return [model.infer_vector(words) for words in documents]
