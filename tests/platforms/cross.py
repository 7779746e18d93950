"""What the scripts that build for other systems share."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CCACHE = ["ccache"] if shutil.which("ccache") else []


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, cwd=ROOT, **options)


def compile_all(compilers, flags, folder):
    """Compile what setup.py would with `compilers`, which are commands by language. Returns each
    extension's objects by its name."""
    os.chdir(ROOT)
    sys.path.insert(0, str(ROOT))
    import setup

    def compile_one(source):
        language = "c" if source.endswith(".c") else "c++"
        out = folder / Path(source).with_suffix(".o")
        out.parent.mkdir(parents=True, exist_ok=True)
        own = setup.GNU_FLAGS[language]
        run(*compilers[language], *own, *flags, "-Icsrc", "-c", source, "-o", out)
        return out

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {each.name: pool.map(compile_one, each.sources) for each in setup.extensions()}
        return {name: list(objects) for name, objects in jobs.items()}
