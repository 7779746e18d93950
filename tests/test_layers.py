"""Imports point one way, as the table in docs/architecture.md says."""

import ast
import graphlib
from pathlib import Path

import fastsem

PACKAGE = Path(fastsem.__file__).parent
#: From the ground up. A part may import those of its own layer and below.
LAYERS = [
    "_native _util config",
    "formats",
    "storage",
    "text vectors",
    "parsing _helpers",
    "corpora",
    "counting training matutils",
    "models",
    "similarities evaluation loading plot interfaces utils downloader scripts test",
    "sklearn distributed efforts fasttext patch __init__",
    "cli __main__",
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts.split()}
MODULES = {".".join(p.relative_to(PACKAGE).with_suffix("").parts): p for p in PACKAGE.rglob("*.py")}


def imports(path):
    """The modules of fastsem that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                package, *parts = (prefix + alias.name).split(".")
                if package == "fastsem":
                    yield module_of(parts)


def module_of(parts):
    name = ".".join(parts)
    found = [each for each in (name, ".".join([*parts, "__init__"])) if each in MODULES]
    return found[0] if found else module_of(parts[:-1])


def level(module):
    return LEVELS[module.partition(".")[0]]


def test_no_module_imports_from_a_higher_layer():
    upward = [
        f"{module} imports {other}"
        for module, path in MODULES.items()
        for other in imports(path)
        if level(other) > level(module)
    ]
    assert not upward


def test_no_modules_import_each_other_in_a_circle():
    graph = {module: set(imports(path)) for module, path in MODULES.items()}
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(MODULES)


def test_the_walk_sees_each_form_of_import():
    assert {"_util.sparse", "models.keyedvectors"} <= set(imports(MODULES["models.glove"]))
    assert "cli.__init__" in imports(MODULES["__main__"])
