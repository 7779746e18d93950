import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TOOLS = "aarch64-linux-gnu-gcc", "qemu-aarch64"


@pytest.mark.skipif(
    not (all(map(shutil.which, TOOLS)) and (ROOT / "csrc").exists()),
    reason="needs Debian's gcc-aarch64-linux-gnu and qemu-user",
)
def test_the_neon_kernels_under_emulation(tmp_path):
    sources = [ROOT / "tests/native/neon.c", *ROOT.glob("csrc/*.c")]
    flags = ["-O1", "-static", f"-I{ROOT / 'csrc'}", "-lm", "-o", tmp_path / "neon"]
    subprocess.run([TOOLS[0], *sources, *flags], check=True)
    done = subprocess.run([TOOLS[1], tmp_path / "neon"], capture_output=True, text=True)
    assert done.stdout == "neon agrees\n"
