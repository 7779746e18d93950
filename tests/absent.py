"""A pytest plugin that skips and counts the tests which need a package that this Python lacks.

A test module imports gensim, or any other peer, as usual. If it is missing, the module gets a
stand-in, and only the tests that touch it are skipped. On CI's Python, they fail.
"""

import argparse
import builtins
import functools
import importlib.util
import re
import sys
from collections import Counter

import pytest

CI_PYTHON = (3, 11)
REASON = "needs the package "


class Absent:
    """Allows whatever a module does as it loads. Any use in a test skips that test."""

    collecting = True

    def __init__(self, package):
        self._package = self.__name__ = package

    def _use(self, *_, **__):
        if not Absent.collecting:
            pytest.skip(REASON + self._package)
        return self

    def __getattr__(self, name):
        if name.startswith(("_", "pytest")):  # pytest and others probe for these
            return self._use() and object.__getattribute__(self, name)
        return self._use()

    def __mro_entries__(self, _):
        return (type("Absent", (), {"__init__": self._use}),)

    def __fspath__(self):
        return self._use()._package

    def __iter__(self):
        return iter([self._use()])

    __call__ = __getitem__ = __truediv__ = __add__ = __or__ = _use
    __str__ = __fspath__


def is_missing(package):
    return package not in sys.modules and not importlib.util.find_spec(package)


def pytest_addoption(parser):
    parser.addoption(
        "--require-packages",
        action=argparse.BooleanOptionalAction,
        default=sys.version_info[:2] == CI_PYTHON,
        help="fail, not skip, the tests that need a missing package",
    )


@pytest.hookimpl(wrapper=True)
def pytest_collection(session):
    folders = tuple(map(str, session.config.getini("pythonpath")))
    plain_import = builtins.__import__

    @functools.wraps(plain_import)
    def lenient_import(name, globals=None, locals=None, fromlist=(), level=0):
        try:
            return plain_import(name, globals, locals, fromlist, level)
        except ModuleNotFoundError as error:
            package = str(error.name).partition(".")[0]
            if str((globals or {}).get("__file__")).startswith(folders) and is_missing(package):
                return Absent(package)
            raise

    try:
        if not session.config.option.require_packages:
            builtins.__import__ = lenient_import
        return (yield)
    finally:
        builtins.__import__, Absent.collecting = plain_import, False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Imports that fail later: in the test, in fastsem, or in a process whose output is quoted."""
    report = yield
    if report.failed and not item.config.option.require_packages:
        named = re.findall(r"No module named \\?'(\w+)", report.longreprtext)
        if package := next(filter(is_missing, named), None):
            report.outcome = "skipped"
            report.longrepr = str(item.path), item.location[1], f"Skipped: {REASON}{package}"
    return report


def pytest_terminal_summary(terminalreporter):
    reasons = (report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    packages = Counter(reason.partition(REASON)[2] for reason in reasons if REASON in reason)
    for package, count in packages.most_common():
        terminalreporter.write_line(f"Skipped {count:,} tests that need {package}: not installed")
