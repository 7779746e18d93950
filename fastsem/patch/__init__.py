"""Makes `import gensim` give fastsem.

Each module that fastsem has is replaced by a `ProxyModule`. The real gensim, if it is installed, is
loaded only when a name that fastsem lacks is asked for. Its modules get an `__import__` of their
own, so they keep using one another while `sys.modules` shows every thread the proxies.
"""

import builtins
import importlib
import importlib.util
import os
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from fastsem._helpers import FakeDict
from fastsem._util.gensim import GENSIM_VERSION
from fastsem.storage.names import PATCHED, stand_ins
from fastsem.storage.saveload import SaveLoad

_SUBMODULES = {
    "corpora": "dictionary mmcorpus textcorpus wikicorpus",
    "downloader": "",
    "interfaces": "",
    "matutils": "",
    "models": "bm25model callbacks doc2vec fasttext keyedvectors logentropy_model lsimodel "
    "normmodel phrases tfidfmodel word2vec",
    "parsing": "porter preprocessing",
    "scripts": "glove2word2vec",
    "similarities": "docsim termsim",
    "test": "utils",
    "utils": "",
}
MIRRORED = {"gensim"} | {
    f"gensim.{package}.{module}".rstrip(".")
    for package, modules in _SUBMODULES.items()
    for module in ["", *modules.split()]
}
# On sys.path, which multiprocessing hands to its children, so that they are patched too.
_SHIM = os.path.join(os.path.dirname(__file__), "shim")


def patch_gensim(fallback: bool = True) -> None:
    """Make code that imports gensim get fastsem from now on. Call it before importing such code.

    The patch lasts for the process, and `multiprocessing` hands it to children.

    Args:
        fallback: Whether names that fastsem lacks come from gensim, if it is installed.
    """
    if finders := [finder for finder in sys.meta_path if isinstance(finder, _Finder)]:
        finders[0].fallback = fallback
        return
    sys.meta_path.insert(0, _Finder(fallback))
    if _SHIM not in sys.path:
        sys.path.insert(0, _SHIM)
    importlib.import_module("gensim")
    # Some programs know a model by the word "gensim" in the name of its type.
    for kind in stand_ins(SaveLoad):
        if kind.__module__.startswith("fastsem.") and kind.__module__ != PATCHED:
            kind._own_module, kind.__module__ = kind.__module__, PATCHED


class ProxyModule(ModuleType):
    """One of gensim's modules: fastsem's names, and behind them the real module's."""

    __loader__: "_Finder"  # type: ignore[assignment]

    def __init__(self, name: str) -> None:
        self.__fastsem__ = importlib.import_module(name.replace("gensim", "fastsem", 1))
        super().__init__(name, self.__fastsem__.__doc__)
        self.__file__ = self.__fastsem__.__file__
        if name == "gensim":
            self.__version__ = GENSIM_VERSION

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            real = self.__loader__.real(self.__name__) if self.__loader__.has_fallback else None
            names = {*getattr(self.__fastsem__, "__all__", vars(self.__fastsem__)), *dir(real)}
            return sorted(name for name in names if not name.startswith("_"))
        if f"{self.__name__}.{name}" in MIRRORED:
            return importlib.import_module(f"{self.__name__}.{name}")
        if name.startswith("__"):
            raise AttributeError(name)
        if hasattr(self.__fastsem__, name):
            return getattr(self.__fastsem__, name)
        if self.__loader__.has_fallback:
            return getattr(self.__loader__.real(self.__name__), name)
        raise AttributeError(f"fastsem has no {self.__name__}.{name}; install gensim to use it")

    def __setattr__(self, name: str, value: Any) -> None:
        """Changes, such as to STOPWORDS, must reach the code that reads them."""
        if name.startswith("__") or isinstance(value, ModuleType):
            super().__setattr__(name, value)
        else:
            setattr(self.__fastsem__, name, value)

    def __delattr__(self, name: str) -> None:
        if name in vars(self):
            super().__delattr__(name)
        else:
            delattr(self.__fastsem__, name)

    def __dir__(self) -> list[str]:
        return dir(self.__fastsem__)


class _Finder:
    def __init__(self, fallback: bool) -> None:
        self.fallback, self._lock = fallback, threading.RLock()
        self._builtins = vars(builtins) | {"__import__": self._import}
        self._real = {name: sys.modules.pop(name) for name in filter(_is_gensim, list(sys.modules))}
        if getattr(self._real.get("gensim"), "__file__", "").startswith(_SHIM):
            self._real = {}

    @property
    def has_fallback(self) -> bool:
        return self.fallback and _real_spec("gensim") is not None

    def real(self, name: str) -> ModuleType:
        """A module of the installed gensim. Other threads wait until it is whole."""
        package, _, child = name.rpartition(".")
        with self._lock:
            parent = self.real(package) if package else ModuleType("")
            if name not in self._real:
                if not (spec := _real_spec(name)):
                    raise ModuleNotFoundError(f"No module named {name!r}", name=name)
                module = self._real[name] = importlib.util.module_from_spec(spec)
                vars(module)["__builtins__"], vars(parent)[child] = self._builtins, module
                try:
                    spec.loader.exec_module(module)
                except BaseException:
                    del self._real[name], vars(parent)[child]
                    raise
            # LDA holds one of these, and pickle finds classes by their public names.
            vars(self._real.get("gensim.utils", ModuleType("")))["FakeDict"] = FakeDict
            return self._real[name]

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The real gensim's `__import__`. C code such as pickle passes a list, and gets proxies."""
        full = importlib.util.resolve_name("." * level + name, (globals or {}).get("__package__"))
        if isinstance(fromlist, list) or not _is_gensim(full):
            return __import__(name, globals, locals, fromlist, level)
        module = self.real(full)
        for child in fromlist or ():
            if not hasattr(module, child) and _real_spec(f"{full}.{child}"):
                self.real(f"{full}.{child}")
        return module if fromlist else self.real("gensim")

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        """Python holds its global import lock here, so this must not wait for `_lock`."""
        if name in MIRRORED:
            is_package = any(other.startswith(f"{name}.") for other in MIRRORED)
            return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        if spec := _real_spec(name) if self.fallback and _is_gensim(name) else None:
            spec.loader = self
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ProxyModule(spec.name) if spec.name in MIRRORED else self.real(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        """`create_module` has left nothing to run."""

    def find_distributions(self, context: Any = None) -> list[Any]:
        """For `importlib.metadata`."""
        from importlib.metadata import Distribution

        class Gensim(Distribution):
            def read_text(self, filename: str) -> str | None:
                metadata = f"Metadata-Version: 2.1\nName: gensim\nVersion: {GENSIM_VERSION}\n"
                return metadata if filename == "METADATA" else None

            def locate_file(self, path: Any) -> Any:
                return os.path.join(_SHIM, path)

        name = getattr(context, "name", None)
        return [Gensim()] if name is None or name.lower() == "gensim" else []


def _is_gensim(name: str) -> bool:
    return name.partition(".")[0] == "gensim"


def _real_spec(name: str) -> Any:
    """Where the installed gensim has a module, or None. Nothing is imported."""
    folders = [entry for entry in sys.path if entry != _SHIM]
    if package := name.rpartition(".")[0]:
        folders = getattr(_real_spec(package), "submodule_search_locations", None) or []
    spec = PathFinder.find_spec(name, folders)
    return spec if spec and spec.origin else None
