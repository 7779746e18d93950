"""Counts, GloVe and PPMI-SVD, from text."""

import re
import resource
import subprocess
import zlib
from typing import Any

from measure import Case, Result, measure

GLOVE = {"vector_size": 100, "window": 10, "min_count": 5, "x_max": 10, "alpha": 0.05, "epochs": 15}


def run(program: str, case: Case) -> Result:
    found, result = run_stanford(case) if program == "Stanford" else run_library(program, case)
    import quality

    if case.job == "counts":
        result.quality["digest"] = digest(found)
    else:
        result.quality |= quality.scores(found, case.options.corpus, case.options.test_sets)
    return result


def run_library(program: str, case: Case) -> tuple[Any, Result]:
    import scipy.sparse.linalg  # noqa: F401  (imports are not timed, for any program)

    from fastsem.models import Cooccurrence, GloVe, PpmiSvd

    arguments = case.arguments(program)
    if case.job == "counts":
        return measure(lambda: Cooccurrence(**{"window": 10, "weighting": "harmonic"} | arguments))
    if case.job == "ppmi-svd":
        return measure(
            lambda: with_svds(**arguments) if program == "svds" else PpmiSvd(**arguments).wv
        )
    model, result = measure(lambda: GloVe(**GLOVE | arguments))
    result.quality["cost"] = model.loss_history[-1]
    return model.wv, result


def with_svds(vector_size: int = 100, window: int = 2, **arguments: Any) -> Any:
    from scipy.sparse.linalg import svds

    from fastsem.models import Cooccurrence, KeyedVectors

    counts = Cooccurrence(window=window, **arguments)
    left, values, _ = svds(counts.ppmi(smoothing=0.75).astype("float32"), vector_size)
    vectors = KeyedVectors(vector_size)
    vectors.add_vectors(counts.index_to_key, left * values**0.5)
    return vectors


def run_stanford(case: Case) -> tuple[Any, Result]:
    settings = GLOVE | case.settings

    def step(program: str, flags: str, source: Any = None, target: str = "log") -> str:
        command = [case.options.stanford.resolve() / program, *flags.format(**settings).split()]
        with open(source or case.options.corpus) as stdin, open(case.scratch / target, "w") as out:
            return subprocess.run(
                command,
                stdin=stdin,
                stdout=out,
                stderr=subprocess.PIPE,
                cwd=case.scratch,
                check=True,
            ).stderr.decode()

    def steps() -> str:
        step("vocab_count", "-min-count {min_count}", target="vocab")
        step("cooccur", "-vocab-file vocab -window-size {window}", target="counts")
        if case.job == "counts":
            return ""
        step("shuffle", f"-seed {case.seed}", case.scratch / "counts", "shuffled")
        return step(
            "glove",
            "-vocab-file vocab -input-file shuffled -save-file vectors -binary 0 -x-max {x_max} "
            "-vector-size {vector_size} -eta {alpha} -iter {epochs} "
            f"-threads {case.options.threads} -seed {case.seed}",
        )

    log, result = measure(steps, resource.RUSAGE_CHILDREN)
    from fastsem.models import Cooccurrence, KeyedVectors

    if case.job == "counts":
        files = case.scratch / "vocab", case.scratch / "counts"
        return Cooccurrence.load_stanford_format(*files), result
    result.quality["cost"] = float(re.findall(r"cost: (\S+)", log)[-1])
    return KeyedVectors.load_word2vec_format(case.scratch / "vectors.txt"), result


def digest(counts: Any) -> int:
    """Equal for equal cells, whatever the order of the words and the last digits of their sums."""
    import numpy as np

    order = np.argsort(counts.index_to_key)
    matrix = counts.matrix[order][:, order].sorted_indices()
    parts = matrix.indptr, matrix.indices, np.rint(matrix.data * 2520)
    return sum(zlib.crc32(part.astype(np.int64)) for part in parts) % 10**4
