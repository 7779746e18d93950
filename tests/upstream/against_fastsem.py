"""A pytest plugin that points gensim's own tests, in its installed wheel, at fastsem.

The real gensim is out of reach but for its `test` folder, and a test fails if any other part of it
has been loaded. Tests in `exceptions.py` are left out or expected to fail.
"""

import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

import pytest
from exceptions import DIFFERENT, LEFT_OUT

import fastsem

GENSIM = Path(importlib.util.find_spec("gensim").origin).parent

# What the test files import at the top, for tests that are left out.
ABSENT = {
    "corpora": "bleicorpus lowcorpus svmlightcorpus ucicorpus malletcorpus indexedcorpus",
    "models": "ldamodel",
    "models._fasttext_bin": "",
    "models.fasttext": "_unpack",
    "models.phrases": "_PhrasesTransformation",
    "similarities": "LevenshteinSimilarityIndex",
    "similarities.docsim": "_nlargest",
    "similarities.fastss": "editdist",
    "utils": "check_output",
}


class Absent:
    def __init__(self, *args, **kwargs):
        raise NotImplementedError("this is not part of fastsem")


Absent.IndexedCorpus = Absent


def install(name, module):
    sys.modules[name] = module
    parent, _, child = name.rpartition(".")
    setattr(importlib.import_module(parent), child, module)
    return module


def pytest_configure():
    fastsem.patch_gensim(fallback=False)
    for name, absent in ABSENT.items():
        name = f"gensim.{name}"
        module = (importlib.import_module if name in fastsem.patch.MIRRORED else ModuleType)(name)
        vars(install(name, module)).update(dict.fromkeys(absent.split(), Absent))
    install("gensim.models.fasttext_inner", importlib.import_module("gensim.models.fasttext"))
    for name, path in ("test", "test/__init__.py"), ("test.utils", "test/utils.py"):
        spec = importlib.util.spec_from_file_location(f"gensim.{name}", GENSIM / path)
        spec.loader.exec_module(install(spec.name, importlib.util.module_from_spec(spec)))
    # Upstream, this class's mark skips all its subclasses too.
    importlib.import_module(
        "gensim.test.test_similarities"
    )._TestSimilarityABC.__unittest_skip__ = 0


def reason(item, table):
    name = f"{item.path.stem}::{item.nodeid.partition('::')[2]}"
    return next((why for pattern, why in table.items() if re.fullmatch(pattern, name)), None)


def pytest_collection_modifyitems(config, items):
    left_out = [item for item in items if reason(item, LEFT_OUT)]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]
    for item in items:
        if why := reason(item, DIFFERENT):
            item.add_marker(pytest.mark.xfail(reason=why, strict=True))


@pytest.fixture(autouse=True)
def only_fastsem_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    yield
    files = [vars(module).get("__file__") or "" for module in list(sys.modules.values()) if module]
    real = [file for file in files if file.startswith(f"{GENSIM}/")]
    assert all(file.startswith(f"{GENSIM}/test/") for file in real), "gensim itself was loaded"
