import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"```python\n(.*?)```", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, corpus_path, monkeypatch):
    monkeypatch.chdir(corpus_path.parent)
    text = page.read_text("utf-8")
    exec("\n".join(EXAMPLE.findall(text)), {})
    for target in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / target).exists()


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_the_tutorials_commands(tmp_path, rng):
    page = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[1:])
    (tmp_path / "texts").mkdir()
    lines = (", ".join(rng.choice(re.findall(r"[a-z]+", script), 12)) for _ in range(1000))
    (tmp_path / "texts" / "one.txt").write_text(".\n".join(lines).title())
    start = f'set -e; fastsem() {{ "{sys.executable}" -m fastsem "$@"; }}\n'
    subprocess.run(["sh", "-c", start + script], cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "words.png").read_bytes().startswith(b"\x89PNG")
