"""Kills, full disks, replaced arrays, sizes past the limits, and shortcuts that need a fence."""

import contextlib
import copy
import gc
import io
import itertools
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import floats
import fuzz
import numpy as np
import pytest
import scipy.sparse

import fastsem
from fastsem import corpora, models, similarities
from fastsem._util import memory
from fastsem.formats.files import writing
from fastsem.models.doc2vec import TaggedDocument

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@posix
def test_a_kill_while_saving_loses_nothing_and_the_next_save_clears_up(tmp_path):
    script = """if True:
        import os, signal, sys
        from fastsem.formats.files import writing
        with writing(sys.argv[1]) as file, writing(sys.argv[1]):
            file.write(b"x" * 100_000)
            os.kill(os.getpid(), signal.SIGKILL)
    """
    corpora.Dictionary([["old"]]).save(path := tmp_path / "model")
    subprocess.run([sys.executable, "-c", script, path])
    assert (len(os.listdir(tmp_path)), fastsem.load(path)[0]) == (3, "old")
    corpora.Dictionary([["new"]]).save(path)
    assert (os.listdir(tmp_path), fastsem.load(path)[0]) == (["model"], "new")


def test_saves_at_the_same_time_leave_one_of_them_whole(tmp_path):
    def save(number):
        with writing(tmp_path / "file") as file:
            file.writelines([bytes([number])] * 1000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(200)))
    assert os.listdir(tmp_path) == ["file"]
    assert len(data := (tmp_path / "file").read_bytes()) == data.count(data[0]) == 1000


def test_saving_over_a_mapped_file_loses_nothing(tmp_path):
    old, new = models.KeyedVectors(2), models.KeyedVectors(2)
    old["old"], new["new"] = np.ones(2), np.ones(2)
    old.save(path := tmp_path / "words.model")
    mapped = fastsem.load(path, mmap="r")
    if sys.platform == "win32":
        with pytest.raises(PermissionError, match="open or mapped") as refusal:
            new.save(path)
        (kept,) = set(tmp_path.iterdir()) - {path}
        assert kept.name in str(refusal.value)
        assert [fastsem.load(each).index_to_key for each in (path, kept)] == [["old"], ["new"]]
        mapped.cycle = mapped
        del mapped
        new.save(path)
    else:
        new.save(path)
        assert mapped["old"].tolist() == [1, 1]
    assert fastsem.load(path).index_to_key == ["new"]


@posix
def test_a_full_disk(python, corpus_path):
    script = """
        import os, resource, signal, sys
        import fastsem
        from fastsem.corpora import EncodedCorpus, MmCorpus
        model = fastsem.models.Word2Vec(corpus_file=sys.argv[1])
        savers = {"a": model.save, "b.gz": model.save, "c": model.wv.save_word2vec_format,
                  "d": lambda path: MmCorpus.save_corpus(path, [[(0, 1)]] * 9000),
                  "e": lambda _: EncodedCorpus(corpus_file=sys.argv[1], memory_limit=0)}
        for name in savers:
            open(name, "w").write("earlier")
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        for name, save in savers.items():
            try:
                save(name)
            except OSError:
                print(open(name).read())
        print(len(os.listdir()))
    """
    assert python(script, corpus_path).split() == ["earlier"] * 5 + ["6"]


@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix), "spawn"])
def test_children_work_after_their_parent_has(method, corpus_path, tmp_path):
    (tmp_path / "script.py").write_text("""
import multiprocessing, sys
from fastsem import corpora, models, similarities
def work(_):
    text = corpora.EncodedCorpus(corpus_file=[sys.argv[1]] * 4)
    wv = models.Word2Vec(text, workers=2, deterministic=True).wv
    terms = corpora.Dictionary(models.Phrases(text)[text])
    bags = terms.corpus2bow(text)
    topics = models.LsiModel(bags, 4)[bags]
    best = similarities.MatrixSimilarity(topics, 1)[topics][:3]
    losses = models.GloVe(text, epochs=1).loss_history
    return wv.most_similar_batch(wv.index_to_key)[0], losses, best
if __name__ == "__main__":
    own = work(0)
    with multiprocessing.get_context(sys.argv[2]).Pool(1) as pool:
        sys.exit(pool.map(work, [0]) != [own])
""")
    command = [sys.executable, tmp_path / "script.py", corpus_path, method]
    assert subprocess.run(command, timeout=120).returncode == 0


SAME_VALUES = [
    lambda a: np.asfortranarray(a),
    lambda a: np.repeat(a, 2, axis=-1)[..., ::2],
    lambda a: a.astype(np.float64),
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: a.astype(object),
    lambda a: a.tolist(),
]
OTHER_VALUES = [
    lambda a: a[: len(a) // 2],
    lambda a: np.concatenate([a, a]),
    lambda a: a[..., :-1],
    lambda a: a[:0],
    lambda a: a[::-1],
    lambda a: a.T,
    lambda a: a[None],
    lambda a: a.ravel(),
    lambda a: np.broadcast_to(a[:1], a.shape),
    lambda a: a.astype(np.float16),
    lambda a: a.astype(">f4"),
    lambda a: a.astype(np.int8),
    lambda a: np.full_like(a, 2**30),
    lambda a: -a - 1,
    lambda a: a * np.nan,
    lambda a: scipy.sparse.csr_matrix(a),
    lambda a: None,
]
# Not MemoryError, SystemError or AssertionError, which would show that a bad array got too far.
REFUSALS = ValueError, TypeError, AttributeError, IndexError, RuntimeError, FloatingPointError


def arrays_of(thing, path=()):
    """The paths of all arrays that are attributes or entries, at any depth."""
    entries = thing if isinstance(thing, dict) else getattr(thing, "__dict__", {})
    for name, value in entries.items():
        if isinstance(value, np.ndarray) and value.dtype != object and name != "_slots":
            yield (*path, name)
        elif isinstance(name, str) and not name.startswith("_") and len(path) < 3:
            yield from arrays_of(value, (*path, name))


def subjects(text):
    """Each object, with uses of it that return numbers."""
    small = {"vector_size": 5, "min_count": 1, "epochs": 1, "workers": 1}
    once = {"total_examples": len(text), "epochs": 1}
    tagged = [TaggedDocument(words, [n]) for n, words in enumerate(text)]
    bags = list(corpora.Dictionary(text).corpus2bow(text))

    def saved(model):
        model.wv.save_word2vec_format(file := io.BytesIO())
        return [float(number) for number in file.getvalue().split()[-5:]]

    def scores(found):
        return [score for _, score in found]

    uses = [
        lambda m: scores(m.wv.most_similar("a1")),
        lambda m: scores(m.wv.most_similar_batch(["a1"] * 70, metric="euclidean")[-1]),
        lambda m: m.wv[["a1", "b1"]],
        saved,
        lambda m: (m.train(text, **once), m.wv["a1"])[1],
    ]
    yield models.Word2Vec(text, hs=1, **small), [lambda m: m.score(text), *uses]
    yield models.FastText(text, bucket=99, **small), [lambda m: m.wv[["a1", "unknown"]], *uses]
    yield (
        models.Doc2Vec(tagged, **small),
        [lambda m: m.infer_vector(text[0]), lambda m: (m.train(tagged, **once), m.dv[0])[1]],
    )
    yield models.GloVe(text, **small), [lambda m: (m.train(text), m.wv["a1"])[1]]
    yield (
        models.Cooccurrence(text),
        [
            lambda m: m.ppmi().toarray(),
            lambda m: models.GloVe(m, workers=1).wv.vectors,
            lambda m: (m.add_corpus(text), m.matrix.toarray())[1],
        ],
    )
    yield (
        corpora.EncodedCorpus(text),
        [
            lambda m: list(map(len, m)),
            lambda m: models.Word2Vec(m, **small).wv.vectors,
            lambda m: models.Cooccurrence(m).matrix.toarray(),
            lambda m: len(models.Phrases(m).vocab),
            lambda m: list(corpora.Dictionary(m).dfs.values()),
        ],
    )
    yield (
        models.LsiModel(bags, 3),
        [lambda m: scores(m[bags[0]]), lambda m: (m.add_documents(bags), m.projection.s)[1]],
    )
    yield (
        similarities.MatrixSimilarity(bags, 2),
        [lambda m: scores(m[bags][0]), lambda m: [scores(found) for found in m][-1]],
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("number", range(8))
def test_a_replaced_array_is_refused_or_used_for_its_values(number, sentences):
    """The same values in another form give the same result. Others must not crash the process."""
    subject, uses = next(itertools.islice(subjects(sentences[:16]), number, None))
    untouched, compared = copy.deepcopy(subject), 0
    expected = [np.array(use(untouched)) for use in uses]
    for path, change in itertools.product(list(arrays_of(subject)), SAME_VALUES + OTHER_VALUES):
        owner = changed = copy.deepcopy(subject)
        for name in path:
            holder = owner if isinstance(owner, dict) else vars(owner)
            owner = holder[name]
        holder[name] = change(owner)
        for use, wanted in zip(uses, expected, strict=True):
            try:
                found = use(changed)
            except REFUSALS:
                continue
            if change in SAME_VALUES:
                where = f"{path}, change {SAME_VALUES.index(change)}, use {uses.index(use)}"
                assert np.asarray(found, float) == pytest.approx(wanted, 1e-3, 1e-5), where
                compared += 1
    assert compared >= len(uses)


def test_queries_from_threads_while_training_and_growing(sentences):
    model, done = models.FastText(sentences, vector_size=8, epochs=1, bucket=999), threading.Event()
    phrases = models.Phrases(sentences, threshold=1)
    expected = list(phrases[sentences[:50]])

    def query():
        answered = 0
        while not (done.is_set() and answered):
            assert [phrases[words] for words in sentences[:50]] == expected
            with contextlib.suppress(ValueError, LookupError):  # caught in the middle of growing
                answered += len(model.wv.most_similar_batch(["a1", "unknown"] * 20))
        return answered

    with ThreadPoolExecutor(2) as pool:
        answers = [pool.submit(query) for _ in range(2)]
        for number in range(3):
            more = [[f"new{number}x{n}" for n in range(50)]] * 5
            model.build_vocab(more, update=True)
            model.train(sentences + more, total_examples=3005, epochs=1)
        done.set()
    assert all(answer.result() for answer in answers)


@pytest.mark.parametrize("kind", [models.Word2Vec, models.FastText, models.GloVe, models.PpmiSvd])
def test_sizes_past_the_limits_are_refused(kind, sentences, monkeypatch):
    monkeypatch.setattr(memory, "memory_ceiling", lambda: 10**9)
    with pytest.raises(ValueError, match="at most 1,048,576"):
        kind(sentences, vector_size=2**20 + 1)
    with pytest.raises(MemoryError, match=r"would need [\d.]+ GB, and there are 1\.0"):
        kind(sentences, vector_size=10**6)


def test_a_refused_update_changes_nothing(sentences, monkeypatch):
    monkeypatch.setattr(memory, "memory_ceiling", lambda: 10**9)
    model = models.Word2Vec(sentences[:1], vector_size=50_000, min_count=1, epochs=1)
    keys = list(model.wv.index_to_key)
    with pytest.raises(MemoryError):
        model.build_vocab([list(map(str, range(5000)))], update=True)
    assert model.wv.index_to_key == keys


def test_other_limits():
    with pytest.raises(ValueError, match="negative must be at most"):
        models.Word2Vec(negative=10**9)
    with pytest.raises(ValueError, match="window must be less"):
        models.Word2Vec([["a"] * (2**20 + 1)], window=sys.maxsize)
    assert 0 < memory.memory_ceiling() < 2**60


@pytest.mark.parametrize("name", fuzz.PARSERS)
def test_damaged_files_give_a_result_or_a_clear_error(name, tmp_path):
    assert set(itertools.islice(fuzz.fuzz(name, tmp_path, 0), 300)) == {True, False}


def test_bytes_that_do_not_decode_are_located(tmp_path):
    (path := tmp_path / "old.txt").write_bytes(b"1 1\r\ncaf\xe9 1\r\n")
    vectors = models.KeyedVectors(1)
    for read in (
        lambda: list(corpora.LineSentence(path)),
        lambda: corpora.TextCorpus(path),
        lambda: corpora.Dictionary.load_from_text(path),
        lambda: corpora.Tokenizer(stop_words=path),
        lambda: fastsem.load(path, None).vectors,
        lambda: vectors.evaluate_word_pairs(path),
        lambda: vectors.evaluate_word_analogies(path),
    ):
        with pytest.raises(UnicodeDecodeError, match=r"line 2.*encoding="):
            read()
    with path.open(encoding="latin-1") as file:
        assert list(corpora.EncodedCorpus(corpus_file=file))[1] == ["café", "1"]


def test_a_tree_that_has_lost_words_says_so(sentences):
    model = fastsem.models.Word2Vec(sentences, vector_size=4, epochs=1, hs=1, negative=0)
    model.wv.remove_keys(["a3"])
    with pytest.raises(ValueError, match="removed from a model with hs=1"):
        model.build_vocab([["new"] * 9], update=True)
    with pytest.raises(ValueError, match="removed from a model with hs=1"):
        model.train(sentences, total_examples=3000, epochs=1)
    assert len(model.wv) == len(model.wv.vectors) == 319


@pytest.mark.parametrize(
    "make",
    [
        lambda: fastsem.utils.simple_preprocess("two words"),
        lambda: fastsem.corpora.wikicorpus.tokenize("two words"),
        lambda: models.Phrases([["two", "words"]])[["two", "words"]],
    ],
)
def test_a_cycle_through_a_list_of_tokens_is_freed(make):
    tokens = make()
    tokens += [tokens, marker := threading.Event()]
    alive = weakref.ref(marker)
    del tokens, marker
    gc.collect()
    assert alive() is None


def test_bags_that_the_collector_skips_hold_only_numbers_and_free_what_is_added(sentences):
    """They are untracked for speed, which is sound only while no cycle can start in them."""
    dictionary = corpora.Dictionary(sentences[:50])
    counted, tfidf = dictionary.corpus2bow(sentences[:2]), models.TfidfModel(dictionary=dictionary)
    bags = [counted[0], tfidf[counted[0]], *counted, *tfidf[counted]]
    assert {type(pair) for bag in bags for pair in bag} == {tuple}
    assert {type(number) for bag in bags for pair in bag for number in pair} == {int, float}
    for bag in bags:
        bag.append(threading.Event())
    markers = [weakref.ref(bag[-1]) for bag in bags]
    gc.collect()
    assert all(marker() for marker in markers)
    del bags, bag
    assert not any(marker() for marker in markers)


@pytest.mark.parametrize("exponent", sorted({0, 1, 254, *floats.OWN_EXPONENTS}))
def test_a_slice_of_all_floats_is_written_exactly(exponent):
    last = (1 << 23) - floats.RUN
    anywhere = np.random.default_rng(exponent).integers(last)
    for sign, mantissa in enumerate([0, 1 << 22, last, anywhere]):  # 1 << 22 makes 3 and 6
        floats.check(sign % 2, exponent, int(mantissa))
