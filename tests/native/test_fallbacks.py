import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(
    not (sys.platform == "linux" and shutil.which("g++") and (ROOT / "csrc").exists()),
    reason="needs GCC on Linux",
)
def test_decimals_without_charconv_and_loops_without_openmp(tmp_path):
    flags = ["-std=c++17", "-pthread", f"-I{ROOT / 'csrc'}", "-o", tmp_path / "fallbacks"]
    subprocess.run(["g++", ROOT / "tests/native/fallbacks.cpp", *flags], check=True)
    assert subprocess.check_output([tmp_path / "fallbacks"], text=True, timeout=120) == "done\n"
