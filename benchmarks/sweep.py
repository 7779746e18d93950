"""Time each statement of sweep.txt under fastsem and under gensim, and list those that fall short.

python benchmarks/sweep.py en.txt [PATTERN]

Nothing should be slower than gensim, and what takes gensim a second should be three times as fast.
"""

import argparse
import ast
import gc
import importlib
import re
import tempfile
import time
from pathlib import Path
from typing import Any

from sweep_inputs import COMMUNITIES, Inputs, Texts

LEAST_SECONDS = 0.2


def timed(line: str, inputs: Inputs) -> tuple[float, Any]:
    """The seconds of one call, and its result."""
    names = {node.id for node in ast.walk(ast.parse(line)) if isinstance(node, ast.Name)}
    space = {name: getattr(inputs, name) for name in names if hasattr(inputs, name)}
    call = eval(f"lambda: ({line.replace(';', ',')})", space)
    gc.collect()
    gc.freeze()  # or each statement would pay for collecting all earlier inputs
    calls = 1
    while True:
        started = time.perf_counter()
        for _ in range(calls):
            result = call()
        if (seconds := time.perf_counter() - started) > LEAST_SECONDS:
            return seconds / calls, result
        calls = max(2 * calls, min(int(calls * 1.2 * LEAST_SECONDS / seconds), 100 * calls))


def purity(result: Any) -> str:
    """For planted communities, how often a common key's nearest neighbour is in its own."""
    keys = result.wv.index_to_key[:300] if hasattr(result, "wv") else []
    if not keys or not all(str(key).isdigit() for key in keys):
        return ""
    gaps = [int(key) - int(result.wv.most_similar([key], topn=1)[0][0]) for key in keys]
    return f" purity {sum(gap % COMMUNITIES == 0 for gap in gaps) / len(keys):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="English, a sentence on each line")
    parser.add_argument("pattern", nargs="?", default="", help="only the statements with this")
    arguments = parser.parse_args()
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    lines = [line for line in lines[1:] if line and re.search(arguments.pattern, line)]
    importlib.import_module("ot")  # or the first to use it would pay
    short = []
    with tempfile.TemporaryDirectory() as folder:
        texts = Texts(arguments.corpus, Path(folder))
        libraries = Inputs("fastsem", texts), Inputs("gensim", texts)
        for line in lines:
            (ours, mine), (theirs, other) = (timed(line, inputs) for inputs in libraries)
            row = f"{theirs / ours:7.2f}x {ours:9.3g} s {theirs:9.3g} s  {line}"
            print(row + purity(mine) + purity(other), flush=True)
            short += [row] if theirs / ours < (3 if theirs > 1 else 1) else []
            del mine, other
    print(f"\n{len(short)} of {len(lines)} fall short:", *sorted(short), sep="\n")


if __name__ == "__main__":
    main()
