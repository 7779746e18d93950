"""Opening a Facebook .bin of the default size, and vectors for 100,000 unknown words from it."""

import importlib
import zlib

from measure import Case, Result, measure


def prepare(case: Case) -> None:
    from fastsem.models import fasttext

    if not (case.scratch / "model.bin").exists():
        model = fasttext.FastText(corpus_file=case.options.corpus, epochs=1)
        fasttext.save_facebook_model(model, case.scratch / "model.bin")


def run(program: str, case: Case) -> Result:
    load = importlib.import_module(f"{program}.models.fasttext").load_facebook_vectors

    def open_and_look_up() -> object:
        vectors = load(str(case.scratch / "model.bin"))
        return vectors, vectors[vectors.index_to_key[-1]]

    (vectors, found), result = measure(open_and_look_up)
    if case.job == "unknown-words":
        known = vectors.index_to_key
        words = [
            known[n % len(known)] + "zq"[n % 2] * (2 + n // len(known)) for n in range(100_000)
        ]
        found, result = measure(lambda: vectors[words])
    result.quality["digest"] = zlib.crc32(f"{abs(found).mean():.5g}".encode()) % 10**4
    return result
