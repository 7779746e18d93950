"""Makes `import gensim` give fastsem.

Each module that fastsem has is replaced by a `Face`. The real gensim, if it is installed, is loaded
only when a name that fastsem lacks is asked for, and then out of sight of the faces, so that its
own parts keep using one another.
"""

import contextlib
import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from fastsem._gensim import GENSIM_VERSION
from fastsem._helpers import FakeDict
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
    """From now on, code that imports gensim gets fastsem. Call it before importing such code.

    With `fallback`, names that fastsem lacks come from gensim if it is installed.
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


def _take_gensim_modules() -> dict[str, ModuleType]:
    names = [name for name in sys.modules if name.partition(".")[0] == "gensim"]
    return {name: sys.modules.pop(name) for name in names}


class Face(ModuleType):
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
        self.fallback, self._hiding = fallback, False
        self._real = _take_gensim_modules()
        if getattr(self._real.get("gensim"), "__file__", "").startswith(_SHIM):
            self._real = {}

    def _real_spec(self) -> importlib.machinery.ModuleSpec | None:
        path = [entry for entry in sys.path if entry != _SHIM]
        spec = importlib.machinery.PathFinder.find_spec("gensim", path)
        return spec if spec and spec.origin else None

    @property
    def has_fallback(self) -> bool:
        return self.fallback and self._real_spec() is not None

    def real(self, name: str) -> ModuleType:
        if name not in self._real:
            with self._faces_hidden():
                importlib.import_module(name)
        # LDA holds one of these, and pickle finds classes by their public names.
        vars(self._real["gensim.utils"])["FakeDict"] = FakeDict
        return self._real[name]

    @contextlib.contextmanager
    def _faces_hidden(self) -> Iterator[None]:
        faces, self._hiding = _take_gensim_modules(), True
        sys.modules.update(self._real)
        try:
            yield
        finally:
            self._real, self._hiding = _take_gensim_modules(), False
            sys.modules.update(faces)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if self._hiding:
            return self._real_spec() if name == "gensim" else None
        if name.partition(".")[0] != "gensim":
            return None
        if name in MIRRORED:
            is_package = any(other.startswith(f"{name}.") for other in MIRRORED)
            return importlib.machinery.ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        parent = name.rpartition(".")[0]
        if self.has_fallback:
            folders = getattr(self.real(parent), "__path__", [])
            if found := importlib.machinery.PathFinder.find_spec(name, folders):
                is_package = found.submodule_search_locations is not None
                return importlib.machinery.ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> ModuleType | None:
        return Face(spec.name) if spec.name in MIRRORED else None

    def exec_module(self, module: ModuleType) -> None:
        if not isinstance(module, Face):
            sys.modules[module.__name__] = self.real(module.__name__)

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
