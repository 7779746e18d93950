"""What a benchmark is given, and what it reports. Imports nothing large: it would count."""

import argparse
import resource
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass
class Case:
    job: str
    input: str
    settings: dict[str, Any]
    seed: int
    scratch: Path
    options: argparse.Namespace


@dataclass
class Result:
    seconds: float
    peak_megabytes: float
    quality: dict[str, float] = field(default_factory=dict)


def measure(call: Callable[[], Any], who: int = resource.RUSAGE_SELF) -> tuple[Any, Result]:
    started = time.perf_counter()
    value = call()
    seconds = time.perf_counter() - started
    peak = resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return value, Result(seconds, peak / 1e6)
