"""The plugin that lets the tests pass on a Python without gensim."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

MODULE = """
import subprocess, sys
import pytest, nowhere.models
from nowhere.test import datapath

FILE = datapath("a.txt")
class Mine(nowhere.models.Model): pass

def test_alone(): pass
def test_path(): open(FILE)
def test_subclass(): Mine()
def test_import(): import nowhere
def test_process():
    done = subprocess.run([sys.executable, "-c", "import nowhere"], capture_output=True, text=True)
    assert not done.returncode, done.stderr
@pytest.mark.parametrize("kind", [int, nowhere.Model])
def test_both(kind): kind()
"""


@pytest.mark.parametrize("required", [False, True])
def test_only_what_touches_a_missing_package_is_skipped(required, tmp_path):
    (tmp_path / "test_it.py").write_text(MODULE, "utf-8")
    (tmp_path / "pytest.ini").write_text("[pytest]\npythonpath = .\n", "utf-8")
    option = "--require-packages" if required else "--no-require-packages"
    settings = {"PYTHONPATH": str(Path(__file__).parent), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "absent", option],
        cwd=tmp_path,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert bool(done.returncode) == required, done.stdout
    if not required:
        assert "Skipped 5 tests that need nowhere" in done.stdout
        assert "2 passed, 5 skipped" in done.stdout
