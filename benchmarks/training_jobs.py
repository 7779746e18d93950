"""Word2Vec and FastText from text to vectors: the whole call, vocabulary included."""

import importlib
import resource
import subprocess
import sys
from typing import Any

from measure import Case, Result, measure

DEFAULTS = {"vector_size": 100, "window": 5, "negative": 5, "epochs": 5, "min_count": 5}
FLAGS = {
    "pWord2Vec": "-size {vector_size} -window {window} -negative {negative} -iter {epochs} "
    "-min-count {min_count} -sample {sample} -alpha {alpha} -threads {threads} -batch-size {batch} "
    "-binary 1 -debug 0 -output vectors.bin -train",
    "Facebook": "{mode} -dim {vector_size} -ws {window} -neg {negative} -epoch {epochs} "
    "-minCount {min_count} -t {sample} -lr {alpha} -thread {threads} -verbose 0 "
    "-output vectors -input",
}
COMMANDS = {
    "fastsem": "-m fastsem train --vector-size {vector_size} --window {window} --negative "
    "{negative} --epochs {epochs} --min-count {min_count} --sample {sample} --alpha {alpha} "
    "--workers {threads} {mode_flag} -o vectors.bin",
    "gensim": "-m gensim.scripts.word2vec_standalone -size {vector_size} -window {window} "
    "-negative {negative} -iter {epochs} -min_count {min_count} -sample {sample} -alpha {alpha} "
    "-threads {threads} -cbow {cbow} -binary 1 -output vectors.bin -train",
}


def run(program: str, case: Case) -> Result:
    is_command = program in FLAGS or case.input == "command"
    vectors, result = (run_program if is_command else run_library)(program, case)
    import quality

    result.quality = quality.scores(vectors, case.options.corpus, case.options.test_sets)
    return result


def run_library(program: str, case: Case) -> tuple[Any, Result]:
    models = importlib.import_module("gensim.models" if program == "gensim" else "fastsem.models")
    arguments = case.arguments(program)
    kind = models.FastText if case.job.startswith("fasttext") else models.Word2Vec
    return measure(lambda: kind(**arguments, sg=int(case.job.endswith("skipgram"))).wv)


def run_program(program: str, case: Case) -> tuple[Any, Result]:
    settings = DEFAULTS | {"sample": 1e-3, "alpha": 0.025} | case.settings
    if settings.keys() - DEFAULTS.keys() - {"sample", "alpha"}:
        raise ValueError(f"{program} cannot be given all of {case.settings}")
    flags = (FLAGS | COMMANDS)[program].format(
        **settings,
        threads=case.options.threads,
        batch=2 * settings["window"] + 1,
        mode=case.job.removeprefix("fasttext-"),
        mode_flag="--cbow" if case.job == "cbow" else "--skip-gram",
        cbow=int(case.job == "cbow"),
    )
    path = (
        sys.executable if program in COMMANDS else getattr(case.options, program.lower()).resolve()
    )
    command = [path, *flags.split(), case.options.corpus.resolve()]
    _, result = measure(
        lambda: subprocess.run(command, check=True, capture_output=True, cwd=case.scratch),
        resource.RUSAGE_CHILDREN,
    )
    import fastsem

    loaded = fastsem.load(case.scratch / "vectors.bin")
    return getattr(loaded, "wv", loaded), result
