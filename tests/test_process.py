"""Signals, forks, terminals and memory, each in a process of its own."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import fastsem
from fastsem import config
from fastsem._native.common import kernels
from fastsem._native.common.control import has_openmp
from fastsem.models import Word2Vec

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and terminals")


@pytest.mark.parametrize("settings", ["sg=1", "sg=0", "sg=1, window=500, vector_size=1000"])
def test_ctrl_c_stops_training_and_leaves_a_usable_model(python, corpus_path, settings):
    script = f"""
        import signal, sys, threading, time
        import fastsem
        from fastsem.corpora import EncodedCorpus, Text8Corpus
        corpus = EncodedCorpus(list(Text8Corpus(sys.argv[1])) * 50)
        model = fastsem.models.Word2Vec(workers=2, {settings})
        model.build_vocab(corpus)
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        started = time.monotonic()
        try:
            model.train(corpus, total_examples=len(corpus), epochs=10**6)
        except KeyboardInterrupt:
            print(time.monotonic() - started < 1.3)
        stopped = model.wv.vectors.copy()
        time.sleep(0.2)
        print((model.wv.vectors == stopped).all())
        model.save("model")
        print(fastsem.load("model").train([["a0", "a1"] * 99], total_examples=1, epochs=1)[1])
    """
    assert python(script, corpus_path).split() == ["True", "True", "198"]


@posix
def test_a_forked_child_trains_and_queries_after_its_parent_has(python, corpus_path):
    script = """
        import multiprocessing, sys
        from fastsem.models import Word2Vec
        def work(_):
            model = Word2Vec(corpus_file=[sys.argv[1]] * 3, workers=2, epochs=2)
            model.wv.most_similar("a0")
            return model.wv.most_similar_batch(model.wv.index_to_key)[0][0][0].isalnum()
        work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(2)), work(0))
    """
    assert python(script, corpus_path) == "[True, True] True"


@posix
def test_the_thread_that_forks_can_go_on_with_parallel_loops(python):
    script = """
        import os, numpy as np
        from fastsem._native.common.control import Control
        from fastsem._native.search.dense import unit_rows
        def total():
            return unit_rows(np.ones((1000, 4), np.float32), 2, Control()).sum()
        total()
        if not os.fork():
            os._exit(int(total() + total() != 4000))
        print(os.wait()[1], total())
    """
    assert python(script) == "0 2000.0"


@pytest.mark.parametrize(("setting", "most"), [("1", 1), ("1,4", 1), ("0", 9999), ("x", 9999)])
def test_omp_num_threads_limits_the_default(setting, most, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert config.usable_cores.__wrapped__() == min(config.machine_cores(), most)


def test_models_train_side_by_side_in_threads(sentences):
    def train(_):
        return Word2Vec(sentences, workers=1, vector_size=8).wv.vectors

    with ThreadPoolExecutor(4) as pool:
        for vectors in pool.map(train, range(8)):
            assert_array_equal(vectors, train(0))


@posix
def test_progress_shows_on_a_terminal_or_in_a_notebook_and_not_in_a_pipe(python):
    script = """
        import io, os, pty, sys, time
        from fastsem.models import Word2Vec, callbacks
        class Slow(callbacks.CallbackAny2Vec):
            def on_epoch_begin(self, model):
                time.sleep(0.6)
        def train(stderr):
            sys.stderr = stderr
            Word2Vec([["a", "b"] * 50], sample=0, epochs=2, workers=1, callbacks=[Slow()])
            stderr.flush()
            return stderr
        print(train(io.StringIO()).getvalue() == "")
        screen, terminal = pty.openpty()
        import fcntl, struct, termios
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        train(open(terminal, "w"))
        print(b"Training" in os.read(screen, 9999))
        sys.modules["ipykernel"] = sys
        print("Training" in train(io.StringIO()).getvalue())
    """
    assert python(script).split() == ["True"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stops_growing_at_the_budget(python, corpus_path):
    script = """
        import re, sys
        from fastsem.models import Word2Vec
        Word2Vec(corpus_file=[sys.argv[1]] * int(sys.argv[2]), memory_limit=1 << 20, vector_size=4,
                 epochs=1, workers=2)
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """
    small, large = (int(python(script, corpus_path, copies)) for copies in (50, 550))
    assert large - small < 50_000  # kB; the extra ids alone take 130,000


def test_importing_loads_no_extra(python):
    heavy = {"gensim", "joblib", "ot", "scipy", "usearch", "tqdm", "sklearn", "matplotlib", "pooch"}
    assert python(f"import sys, fastsem; print(sys.modules.keys() & {heavy})") == "set()"


def test_show_config(capsys):
    fastsem.show_config()
    printed = capsys.readouterr().out
    assert f"kernel:  {kernels.supported()[0]}" in printed
    assert ("without OpenMP" in printed) == (not has_openmp())


@pytest.mark.skipif(
    not os.environ.get("FASTSEM_EXPECT_OPENMP"), reason="only wheels must have OpenMP"
)
def test_the_build_has_openmp():
    assert has_openmp()
