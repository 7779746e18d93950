"""Builds the extensions. Metadata lives in pyproject.toml."""

import os
import platform
import re
import tempfile
from glob import glob
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

CHECKED = os.environ.get("FASTSEM_BOUNDS_CHECKS") == "1"
# Cython's support for memoryviews, which would otherwise be compiled again into every extension.
RUNTIME = "fastsem._native._cython"
OPENMP_PROBE = "#include <omp.h>\nint main(void) { return omp_get_max_threads() < 1; }\n"
# The kernels are unrolled by hand: -O3 only makes them larger and slower to build. Elsewhere,
# fusing multiplies with adds would round differently from one CPU to the next.
GNU_FLAGS = {
    "c": ["-O2", "-g0", "-fno-math-errno"],
    "c++": ["-O3", "-g0", "-fno-math-errno", "-std=c++17", "-ffp-contract=off"],
}
# Without the last, a mutex crashes if another package has loaded an older C++ runtime.
MSVC_FLAGS = {
    "c": ["/utf-8"],
    "c++": ["/utf-8", "/std:c++17", "/D_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR"],
}


class BuildExtensions(build_ext):
    """Adds the flags that depend on the compiler. None depends on the building CPU."""

    def build_extensions(self) -> None:
        msvc = self.compiler.compiler_type == "msvc"
        compile_flags, link_flags = self.openmp_flags(msvc)
        for extension in self.extensions:
            own = MSVC_FLAGS if msvc else GNU_FLAGS
            extension.extra_compile_args += compile_flags + own[extension.language or "c"]
            extension.extra_link_args += link_flags
        self.parallel = self.parallel or True
        super().build_extensions()

    def openmp_flags(self, msvc: bool) -> tuple[list[str], list[str]]:
        if os.environ.get("FASTSEM_OPENMP") != "0":
            gnu = (["-fopenmp"], ["-fopenmp"])
            apple = (["-Xpreprocessor", "-fopenmp"], ["-lomp"])
            for flags in [(["/openmp"], [])] if msvc else [gnu, apple]:
                if self.builds_probe(*flags):
                    return flags
        return ([], []) if msvc else (["-pthread"], ["-pthread"])

    def builds_probe(self, compile_flags: list[str], link_flags: list[str]) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            source = Path(folder, "probe.c")
            source.write_text(OPENMP_PROBE)
            try:
                objects = self.compiler.compile([str(source)], folder, extra_postargs=compile_flags)
                self.compiler.link_shared_object(
                    objects, "probe", folder, extra_postargs=link_flags
                )
            except (CompileError, LinkError):
                return False
        return True


def extension(source: str) -> Extension:
    holds_kernels = Path(source).stem == "kernels"
    return Extension(
        ".".join(Path(source).with_suffix("").parts),
        [source, *(sorted(glob("csrc/*.c")) if holds_kernels else [])],
        include_dirs=["csrc"],
        depends=sorted(glob("csrc/**/*.h", recursive=True)),
        language="c" if holds_kernels else "c++",
    )


def extensions() -> list[Extension]:
    sources = sorted(glob("fastsem/_native/**/*.pyx", recursive=True))
    runtime = Extension(RUNTIME, [f"{RUNTIME.replace('.', '/')}.c"])
    return cythonize(
        [*map(extension, sources), runtime],
        build_dir="build/checked" if CHECKED else "build/cython",
        nthreads=os.cpu_count() or 1,
        shared_utility_qualified_name=RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
            "binding": False,
        },
    )


if __name__ == "__main__":  # Cython's worker processes may import this file
    # Python asks for an older macOS, whose C++ library cannot write floats quickly.
    if tuple(map(int, re.findall(r"\d+", platform.mac_ver()[0]))) >= (13, 3):
        os.environ.setdefault("MACOSX_DEPLOYMENT_TARGET", "13.3")
    setup(cmdclass={"build_ext": BuildExtensions}, ext_modules=extensions())
