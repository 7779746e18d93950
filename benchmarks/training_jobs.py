"""Word2Vec from text to vectors: the whole call, vocabulary included."""

import importlib
import resource
import subprocess
from typing import Any

from measure import Case, Result, measure


def run(program: str, case: Case) -> Result:
    vectors, result = run_pword2vec(case) if program == "pWord2Vec" else run_library(program, case)
    import quality

    result.quality = quality.scores(vectors, case.options.corpus, case.options.test_sets)
    return result


def run_library(program: str, case: Case) -> tuple[Any, Result]:
    models = importlib.import_module("gensim.models" if program == "gensim" else "fastsem.models")
    arguments = case.arguments(program)
    return measure(lambda: models.Word2Vec(**arguments, sg=int(case.job == "skipgram")).wv)


def run_pword2vec(case: Case) -> tuple[Any, Result]:
    defaults = {"vector_size": 100, "window": 5, "negative": 5, "epochs": 5, "min_count": 5}
    settings = defaults | {"sample": 1e-3, "alpha": 0.025} | case.settings
    flags = {"vector_size": "size", "epochs": "iter", "min_count": "min-count"}
    output = case.scratch / "pword2vec.bin"
    command = [case.options.pword2vec, "-train", case.options.corpus, "-output", output]
    command += ["-binary", 1, "-threads", case.options.threads, "-debug", 0]
    command += ["-batch-size", 2 * settings["window"] + 1]
    for name, value in settings.items():
        command += [f"-{flags.get(name, name)}", value]
    _, result = measure(
        lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL),
        resource.RUSAGE_CHILDREN,
    )
    import fastsem

    return fastsem.load(output), result
