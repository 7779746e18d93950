import subprocess
import sys
import textwrap

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from fastsem._native.common import kernels

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=kernels.supported())
def kernel(request):
    kernels.use(request.param)
    yield request.param
    kernels.use(kernels.supported()[0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def sentences():
    """60,000 tokens. Each sentence keeps to one of 8 topics, which is its words' first letter."""
    rng = np.random.default_rng(1)
    shares = 1 / np.arange(2, 42)
    return [
        [f"{'abcdefgh'[i % 8]}{n}" for n in rng.choice(40, 20, p=shares / shares.sum())]
        for i in range(3000)
    ]


@pytest.fixture
def corpus_path(tmp_path, sentences):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(words) + "\n" for words in sentences), newline="\n")
    return path


@pytest.fixture
def python(tmp_path):
    """Runs a script in a fresh interpreter, and returns what it printed."""

    def run(script, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(script), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run


@pytest.fixture(scope="module")
def cluster():
    """Real worker processes, on loopback. One that is killed is started again."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def client(cluster):
    cluster.wait_for_workers(2)
    return cluster
