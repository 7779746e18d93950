"""`exchange.py FOLDER` checks the answers of what specimens.py saved there on another system."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from specimens import RUNS, flat, specimens

import fastsem

if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    answers = json.loads((folder / "answers.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.chdir(scratch)
        questions = {name: ask for name, (_, ask) in specimens().items()}
        os.chdir(folder)
    for name, answer in answers.items():
        for mmap in None, "r":
            found = flat(questions[name](fastsem.load(f"{name}.model", mmap)))
            assert found == pytest.approx(answer, abs=1e-6), name
    for name, (_, corpus, _) in RUNS.items():
        model = fastsem.load(f"{name}.checkpoint")
        model.resume(corpus, callbacks=[])
        assert len(model.loss_history) == 2, name
    print(f"On {sys.platform}, {len(answers)} models agree and {len(RUNS)} checkpoints resume")
