"""Runs gensim's own tests against fastsem: python tests/upstream/run.py [--quick] [pytest options]

Four of them need Facebook's `fasttext` program: set FT_HOME to its folder.
"""

import importlib.util
import sys
from pathlib import Path

import pytest

QUICK = """keyedvectors tfidfmodel lsimodel phrases corpora_dictionary similarities datatype
matutils utils parsing lee miislita similarity_metrics corpora word2vec"""
SLOW = "fasttext doc2vec"


def main(*options):
    names = QUICK.split() + ([] if "--quick" in options else SLOW.split())
    folder = Path(importlib.util.find_spec("gensim").origin).parent / "test"
    files = [str(folder / f"test_{name}.py") for name in names]
    settings = ["-p", "against_fastsem", "-p", "no:cacheprovider", f"--rootdir={folder}"]
    return pytest.main([*settings, *files, *(option for option in options if option != "--quick")])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
