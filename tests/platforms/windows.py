"""Builds for Windows with MinGW, and runs the tests under wine. It does not try MSVC.

    python tests/platforms/windows.py [--oldest] [--no-build] [--exchange | PYTEST'S ARGUMENTS]

It needs Debian's wine, wine64 and g++-mingw-w64-x86-64-posix, micromamba, and Python 3.11 or later
with Cython, setuptools and uv. All that it makes, about 2 GB, is in ~/.cache/fastsem-windows.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tomllib
from cross import CCACHE, ROOT, compile_all, run

# Outside the clone: wine links to the root folder, and setuptools would follow that link.
HOME = Path.home() / ".cache/fastsem-windows"
PYTHON, TREE = HOME / "python", HOME / "tree"
VERSION = "3.11"  # the newest that the oldest NumPy and SciPy have wheels for
GCC, GXX = "x86_64-w64-mingw32-gcc-posix", "x86_64-w64-mingw32-g++-posix"
LIBRARIES = "libgomp-1.dll", "libgcc_s_seh-1.dll", "libstdc++-6.dll", "libwinpthread-1.dll"
BUILT_ON_NUMPY = "numpy", "scipy", "pyarrow"
# Packages in Rust need this one function of Windows, which wine 8 lacks.
RANDOM_BYTES = """
unsigned char SystemFunction036(void *, unsigned long);
int ProcessPrng(void *out, unsigned long long size) { return SystemFunction036(out, size); }
"""


def install(oldest):
    """A Windows Python, which finds the dependencies and a copy of the clone."""
    if not PYTHON.exists():
        run("micromamba", "create", "-qy", "--platform=win-64", "-c", "conda-forge", "-p", PYTHON,
            f"python={VERSION}")  # fmt: skip
    packages = HOME / ("oldest" if oldest else "newest")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    floors = [each for each in project["dependencies"] if each.startswith(BUILT_ON_NUMPY)]
    pins = [each.replace(">=", "==") for each in floors if oldest]
    # Unlike pip, uv reads markers as the target system would.
    run(sys.executable, "-m", "uv", "pip", "install", "-q", "--target", packages,
        "--python-platform=windows", f"--python-version={VERSION}", "--only-binary=:all:",
        "-r", "pyproject.toml", "--extra=test", *pins)  # fmt: skip
    (PYTHON / "Lib/site-packages/tested.pth").write_text(f"Z:{TREE}\nZ:{packages}\n", "utf-8")


def build():
    # GCC cannot align the stack for AVX on Windows.
    flags = ["-fopenmp", "-DMS_WIN64", "-Wa,-muse-unaligned-vector-move", f"-I{PYTHON}/include"]
    compilers = {"c": [*CCACHE, GCC], "c++": [*CCACHE, GXX]}
    python = PYTHON / f"python{VERSION.replace('.', '')}.dll"
    for name, objects in compile_all(compilers, flags, HOME / "objects").items():
        out = TREE / f"{name.replace('.', '/')}.pyd"
        out.parent.mkdir(parents=True, exist_ok=True)
        run(GXX, "-shared", "-fopenmp", *objects, python, "-o", out)
    for library in LIBRARIES:
        found = subprocess.check_output([GXX, f"-print-file-name={library}"], text=True)
        shutil.copy(found.strip(), PYTHON)
    run(
        GCC,
        "-shared",
        "-xc",
        "-",
        "-o",
        PYTHON / "bcryptprimitives.dll",
        input=RANDOM_BYTES.encode(),
    )


def copy_sources():
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = set(subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"))
    for path in TREE.rglob("*.py"):
        if str(path.relative_to(TREE)) not in names:
            path.unlink()
    for name in names:
        if (ROOT / name).is_file():
            (TREE / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, TREE / name)


def python(*arguments):
    settings = {
        "WINEPREFIX": str(HOME / "wine"),
        "WINEDEBUG": "-all",
        # NumPy 2 needs functions that only Microsoft's C library has. The debugger would wait.
        "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe=d",
        "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin",
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPATH": f"Z:{TREE}/tests",
    }
    # Python finds no console under wine, so it gets pipes.
    with subprocess.Popen(
        ["wine", PYTHON / "python.exe", *arguments],
        cwd=TREE,
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        process.stdin.close()
        while printed := process.stdout.read1():
            os.write(1, printed)
    return process.returncode


def exchange():
    """Save a model of every class on each system, and open it on the other."""
    here = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT}/tests"}
    with tempfile.TemporaryDirectory() as folder:
        run(sys.executable, "tests/specimens.py", f"{folder}/linux", env=here)
        if python("tests/platforms/exchange.py", f"Z:{folder}/linux"):
            return 1
        if python("tests/specimens.py", f"Z:{folder}/windows"):
            return 1
        run(sys.executable, "tests/platforms/exchange.py", f"{folder}/windows", env=here)
    return 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--oldest", action="store_true", help="the oldest NumPy, SciPy and PyArrow")
    parser.add_argument("--no-build", action="store_true", help="when only Python has changed")
    parser.add_argument("--exchange", action="store_true", help=exchange.__doc__)
    options, rest = parser.parse_known_args()
    install(options.oldest)
    if not options.no_build:
        build()
    copy_sources()
    sys.exit(exchange() if options.exchange else python("-m", "pytest", "-rfEs", *rest))
