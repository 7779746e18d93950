"""Classifiers beside Facebook's fastText and its successors, each in a process of its own.

python benchmarks/classifiers.py train predict --data sets/ --peer Facebook=peers/fasttext-numpy2

The data folder has NAME.train and NAME.test for each set, and for "lid" lid.176.ftz, which is
tested on ntrex.test. A peer is a folder that `pip install --target` filled. The first must be named
Facebook: `train` leaves its models in the data folder, and every program predicts with those.
"""

import argparse
import importlib
import sys
import time
from pathlib import Path
from typing import Any

from compare import apart
from measure import measure

SETS: dict[str, dict[str, Any]] = {
    "nsmc": {"wordNgrams": 2, "minn": 2, "maxn": 4, "dim": 32, "lr": 0.3},
    "news": {"wordNgrams": 2, "lr": 0.5, "epoch": 25},
    "cooking": {
        "wordNgrams": 2,
        "lr": 0.5,
        "epoch": 25,
        "bucket": 200_000,
        "dim": 50,
        "loss": "ova",
    },
    "ntrex": {"minn": 2, "maxn": 4, "dim": 16, "lr": 0.5},
    "lid": {},
}
TARGETS = {
    "train": "4x Facebook's, precision within 0.005, half the memory",
    "predict": "2.5x the fastest peer one at a time, and 3x as a batch",
    "quantize": "4x Facebook's, at its size and precision",
    "agree": "the same labels, and probabilities within 1e-4",
}
REPEATS = 3


def library(folder: str | None) -> Any:
    if folder is None:
        return importlib.import_module("fastsem.fasttext")
    sys.path.insert(0, folder)
    return importlib.import_module(
        "fasttext_new" if Path(folder, "fasttext_new").exists() else "fasttext"
    )


def model_path(data: Path, name: str, program: str = "Facebook") -> Path:
    return data / ("lid.176.ftz" if name == "lid" else f"{name}.{program}.bin")


def texts_of(data: Path, name: str) -> list[str]:
    """New strings each time, since Python keeps the UTF-8 that an extension has asked for."""
    lines = (
        (data / f"{'ntrex' if name == 'lid' else name}.test").read_text("utf-8").split("\n")[:-1]
    )
    return [" ".join(w for w in line.split(" ") if not w.startswith("__label__")) for line in lines]


def train(
    folder: str | None, data: Path, name: str, threads: int, program: str
) -> dict[str, float]:
    start, text = library(folder).train_supervised, str(data / f"{name}.train")
    before = measure(lambda: None)[1].peak_megabytes
    model, result = measure(lambda: start(text, thread=threads, verbose=0, **SETS[name]))
    precision = model.test(str(data / f"{name}.test"))[1]
    model.save_model(str(model_path(data, name, program)))
    peak = result.peak_megabytes
    return {"seconds": result.seconds, "precision": precision, "MB": peak, "MB on import": before}


def predict(folder: str | None, data: Path, name: str, *_: object) -> dict[str, float]:
    load, started = library(folder).load_model, time.perf_counter()
    (model := load(str(model_path(data, name)))).predict("ready")
    found = {"seconds to open": time.perf_counter() - started}
    batch = getattr(model, "predict_batch", model.predict)
    calls = {
        "seconds singly": lambda texts: list(map(model.predict, texts)),
        "seconds as a batch": batch,
    }
    if folder is None:
        calls["seconds as arrays"] = model.native.predict
    for label, call in calls.items():
        runs = (measure(lambda t=texts_of(data, name), c=call: c(t))[1] for _ in range(REPEATS))  # noqa: B008
        found[label] = min(run.seconds for run in runs)
    return found


def quantize(
    folder: str | None, data: Path, name: str, threads: int, program: str
) -> dict[str, float]:
    """Each program's own model, as `train` left it."""
    model, path = (
        library(folder).load_model(str(model_path(data, name, program))),
        data / f"{name}.{program}.ftz",
    )
    options = {"cutoff": 100_000, "retrain": True, "qnorm": True, "thread": threads, "verbose": 1}
    result = measure(lambda: model.quantize(str(data / f"{name}.train"), **options))[1]
    model.save_model(str(path))
    precision = model.test(str(data / f"{name}.test"))[1]
    return {"seconds": result.seconds, "precision": precision, "file MB": path.stat().st_size / 1e6}


def answers(folder: str | None, path: Path, texts: list[str]) -> list[Any]:
    model = library(folder).load_model(str(path))
    return [(labels[0], chances[0]) for labels, chances in map(model.predict, texts)]


def agree(facebook: str, data: Path, name: str) -> None:
    for path in sorted([*data.glob(f"{name}.*.bin"), *data.glob(f"{name}.*.ftz")]):
        ours, theirs = (
            apart(answers, each, path, texts_of(data, name)) for each in (None, facebook)
        )
        other = sum(a[0] != b[0] for a, b in zip(ours, theirs, strict=True))
        gaps = [abs(a[1] - b[1]) for a, b in zip(ours, theirs, strict=True)]
        wide = sum(gap > 1e-4 for gap in gaps)
        gap = f"{wide} gaps over 1e-4, at most {max(gaps):.1g}"
        print(f"  {path.name}: of {len(gaps):,}, {other} other labels, {gap}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("jobs", nargs="+", choices=TARGETS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=FOLDER")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    peers = [peer.split("=") for peer in arguments.peer]
    for job in arguments.jobs:
        for name in (name for name in arguments.sets if SETS[name] or job in ("predict", "agree")):
            print(f"{job} {name} (target: {TARGETS[job]})", flush=True)
            if job == "agree":
                agree(peers[0][1], arguments.data, name)
                continue
            ours: dict[str, float] = {}
            for program, folder in [("fastsem", None), *(peers if job == "predict" else peers[:1])]:
                found = apart(
                    globals()[job], folder, arguments.data, name, arguments.threads, program
                )
                ours = ours or found
                figures = (
                    f"{key} {value:.4g}"
                    + f" ({value / ours[key]:.1f}x)" * (folder is not None and "seconds" in key)
                    for key, value in found.items()
                )
                print(f"  {program:<16}" + ", ".join(figures), flush=True)


if __name__ == "__main__":
    main()
