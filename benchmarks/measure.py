"""What a benchmark is given, and what it reports. Imports nothing large: it would count."""

import argparse
import gc
import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class Lines:
    """A corpus class as users write one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __iter__(self) -> Iterator[list[str]]:
        with self.path.open(encoding="utf-8") as file:
            for line in file:
                yield line.split()


@dataclass
class Case:
    job: str
    input: str
    settings: dict[str, Any]
    seed: int
    scratch: Path
    options: argparse.Namespace

    def arguments(self, program: str) -> dict[str, Any]:
        """For a model's constructor."""
        lines = Lines(self.options.corpus)
        if self.input == "file":
            corpus: dict[str, Any] = {"corpus_file": str(lines.path)}
        else:
            corpus = {"sentences": list(lines) if self.input == "list" else lines}
        workers = 1 if program == "one-thread" else self.options.threads
        return {**corpus, "workers": workers, "seed": self.seed, **self.settings}


@dataclass
class Result:
    seconds: float
    peak_megabytes: float
    quality: dict[str, float] = field(default_factory=dict)


def measure(call: Callable[[], Any], who: int = resource.RUSAGE_SELF) -> tuple[Any, Result]:
    gc.collect()  # or a collection that the set-up had nearly earned would count
    started = time.perf_counter()
    value = call()
    seconds = time.perf_counter() - started
    peak = resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return value, Result(seconds, peak / 1e6)
