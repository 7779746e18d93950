import collections
import copy
import functools
import io
import os
import pickle
import struct
from contextlib import suppress
from pathlib import Path

import gensim
import joblib
import numpy as np
import pytest
import safetensors.numpy
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import fastsem
from fastsem.models import KeyedVectors, Word2Vec
from fastsem.utils import SaveLoad

BOTH_LOSSES = {"vector_size": 8, "hs": 1, "epochs": 1, "workers": 1}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


class Mine(Word2Vec):
    pass


class Box(SaveLoad):
    def __init__(self, value):
        self.value = value


class Plain:
    pass


def my_hash(word, salt=0):
    return len(word) + salt


@pytest.fixture
def model(sentences):
    return Word2Vec(sentences, comment={"note": ("any", 1)}, **BOTH_LOSSES)


def saved(thing, **options):
    file = io.BytesIO()
    thing.save(file, **options)
    return file.getvalue()


def reloaded(thing, **options):
    return fastsem.load(io.BytesIO(saved(thing)), **options)


def assert_same_weights(one, other):
    assert (one.wv.index_to_key, one.wv.key_to_index) == (
        other.wv.index_to_key,
        other.wv.key_to_index,
    )
    assert_array_equal(one.wv.vectors, other.wv.vectors)
    assert_array_equal(one.syn1neg, other.syn1neg)
    assert_array_equal(one.syn1, other.syn1)
    assert_equal(*({k: list(v) for k, v in m.wv.expandos.items()} for m in (one, other)))


def through_file(model, path, **options):
    model.save(path)
    return Word2Vec.load(path, **options)


def through_joblib(model, path):
    joblib.dump(model, path)
    return joblib.load(path, mmap_mode="r")


@pytest.mark.parametrize(
    "trip",
    [
        through_file,
        functools.partial(through_file, mmap="r"),
        functools.partial(through_file, mmap="c"),
        lambda model, path: through_file(model, f"{path}.gz"),
        lambda model, _: reloaded(model),
        lambda model, _: pickle.loads(pickle.dumps(model)),
        lambda model, _: copy.deepcopy(model),
        through_joblib,
    ],
)
def test_a_stored_model_goes_on_exactly_as_the_original(model, sentences, tmp_path, trip):
    twin = trip(model, tmp_path / "model")
    assert_same_weights(twin, model)
    assert vars(twin).keys() == vars(model).keys()
    assert (twin.comment, twin.hashfxn) == (model.comment, hash)
    for each in model, twin:
        each.train(sentences, total_examples=3000, epochs=1)
        each.build_vocab([["new"] * 9], update=True)
        each.train(sentences, total_examples=3000, epochs=1)
    assert_same_weights(twin, model)
    assert twin.loss_history == model.loss_history


@pytest.mark.skipif(os.name == "nt", reason="Windows replaces no mapped file")
def test_a_mapped_file_is_read_lazily_and_can_be_saved_over(model, tmp_path):
    path = tmp_path / "vectors"
    model.wv.save(path)
    mapped = KeyedVectors.load(path, mmap="r")
    assert isinstance(mapped.vectors, np.memmap)
    assert_array_equal(mapped["b3"], model.wv["b3"])
    assert not vars(mapped).keys() & {"key_to_index", "index_to_key"}
    assert mapped.get_index(model.wv.index_to_key[0]) == 0
    assert mapped.get_index(model.wv.index_to_key[-1]) == 319
    assert "unknown" not in mapped
    assert mapped.most_similar("a0") == model.wv.most_similar("a0")
    mapped.save(path)
    assert_array_equal(fastsem.load(path).vectors, mapped.vectors)
    model.save(tmp_path / "model.gz")
    with pytest.raises(OSError, match="uncompressed"):
        Word2Vec.load(tmp_path / "model.gz", mmap="r")


def test_version_1_opens():
    model = fastsem.load(Path(__file__).parents[1] / "data" / "word2vec-v1.model")
    assert model.wv.index_to_key == ["b", "a", "é", 7]
    assert_array_equal(model.wv.vectors, np.arange(12).reshape(4, 3) / 8)
    assert_array_equal(model.syn1neg, -model.wv.vectors)
    assert model.wv.expandos["count"].tolist() == [40, 30, 20, 10]
    assert [len(code) for code in model.wv.expandos["code"]] == [1, 2, 3, 3]
    assert (model.window, model.comment, len(model.loss_history)) == (2, "version 1", 5)
    assert model.train([["a", "b", 7]], total_examples=1, epochs=1) == (3, 3)


def test_the_file_is_valid_safetensors(model):
    assert_array_equal(safetensors.numpy.load(saved(model))["wv.vectors"], model.wv.vectors)


keys = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
)
values = st.recursive(
    keys
    | st.sets(keys)
    | st.sampled_from([st.text(), st.integers(), st.floats()]).flatmap(
        lambda items: st.lists(items, min_size=16)
    ),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
)


@given(values)
def test_plain_data_comes_back_the_same(value):
    assert_equal(reloaded(Box(value)).value, value)


@pytest.mark.parametrize(
    "value",
    [
        np.float32(0.1),
        np.str_("x"),
        np.float32,
        np.dtype("u2"),
        np.array(3.0),
        np.zeros((0, 3), bool),
        np.arange(6).reshape(2, 3).T,
        np.array([["a", "bc"]]),
        np.array([None, "a"]),
        collections.Counter("aab"),
        collections.defaultdict(list, a=[1]),
        ["\ud800"] * 20,
    ],
)
def test_other_data_comes_back_the_same(value):
    found = reloaded(Box(value)).value
    assert type(found) is type(value)
    assert_equal(found, value)


def test_shared_and_circular_references_survive():
    box = Box([np.ones(2)] * 2)
    box.value.append(box)
    loaded = reloaded(box)
    assert loaded.value[0] is loaded.value[1]
    assert loaded.value[2] is loaded


def test_users_classes_and_functions(sentences):
    model = Mine(sentences, **BOTH_LOSSES)
    assert type(reloaded(model)) is Mine
    model.hashfxn, model.extra = functools.partial(my_hash, salt=1), Plain()
    with pytest.raises(ValueError, match=r"trusted=\['test_storage.my_hash'\]"):
        reloaded(model)
    with pytest.raises(ValueError, match=r"test_storage\.Plain"):
        reloaded(model, trusted=[my_hash])
    assert reloaded(model, trusted=["test_storage.my_hash", Plain]).hashfxn("ab") == 3


def test_what_cannot_be_saved_is_named_and_can_be_ignored(model):
    model.hashfxn = lambda word: 0
    with pytest.raises(TypeError, match="cannot save hashfxn"):
        saved(model)
    assert fastsem.load(io.BytesIO(saved(model, ignore=["hashfxn"]))).hashfxn is None


def test_load_is_for_the_class_and_for_models(model):
    with pytest.raises(AttributeError, match="on the class"):
        model.load("path")
    with pytest.raises(AttributeError, match="holds a KeyedVectors"):
        Word2Vec.load(io.BytesIO(saved(model.wv)))
    assert type(KeyedVectors.load(io.BytesIO(saved(model)))) is Word2Vec


@pytest.mark.parametrize("mmap", [None, "r"])
def test_truncated_and_newer_files(model, tmp_path, mmap):
    data, path = saved(model), tmp_path / "model"
    for size in 0, 20, 100, len(data) // 2, len(data) - 1:
        path.write_bytes(data[:size])
        with pytest.raises((EOFError, ValueError), match="truncated"):
            Word2Vec.load(path, mmap)
    path.write_bytes(data.replace(b'"version":"2","header', b'"version":"3","future'))
    with pytest.raises(ValueError, match=r"version 3.*upgrade"):
        fastsem.load(path, mmap)


@pytest.fixture(scope="module")
def small_files():
    model, theirs = Word2Vec([list("abc") * 9], **BOTH_LOSSES), io.BytesIO()
    model.to_gensim().save(theirs)
    unchecked = Path(__file__).parents[1] / "data" / "version-1" / "word2vec.model"
    return unchecked.read_bytes(), theirs.getvalue()


@given(st.integers(0, 1), st.floats(0, 1), st.sampled_from(b'019-"[}aN\0\xff'))
def test_damage_gives_a_model_or_a_clear_error(small_files, which, place, byte):
    data = bytearray(small_files[which])
    data[int(place * (len(data) - 1))] = byte
    with suppress(ValueError, EOFError):
        assert isinstance(fastsem.load(io.BytesIO(data)), SaveLoad)


@posix
@pytest.mark.parametrize("method", ["save", "save_word2vec_format"])
def test_a_full_disk_or_a_kill_leaves_the_earlier_file_whole(python, model, tmp_path, method):
    script = f"""
        import os, resource, signal, fastsem
        vectors = fastsem.load("vectors")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        try:
            vectors.{method}("vectors")
        except OSError:
            print(os.listdir(), flush=True)
        if not os.fork():
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # dies in the middle of a write
            vectors.{method}("vectors")
        print(os.WIFSIGNALED(os.wait()[1]))
    """
    model.wv.save(tmp_path / "vectors")
    assert python(script).split() == ["['vectors']", "True"]
    assert (tmp_path / "vectors").read_bytes() == saved(model.wv)


@posix
def test_saving_keeps_links_and_permissions(model, tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o640)
    link.symlink_to(real)
    model.save(link)
    assert link.is_symlink()
    assert (real.stat().st_mode & 0o777, real.read_bytes()) == (0o640, saved(model))


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give files away")
def test_saving_keeps_the_owner_and_group(model, tmp_path, monkeypatch):
    (path := tmp_path / "model").touch(0o640)
    os.chown(path, 1234, 5678)
    os.utime(path, (0, 0))
    model.save(path)
    after = path.stat()
    assert (after.st_uid, after.st_gid, after.st_mode & 0o777) == (1234, 5678, 0o640)
    assert after.st_mtime > 0

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    model.save(path)
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "options", "mmap"),
    [
        ("model", {}, None),
        ("model", {"pickle_protocol": 2}, None),
        ("model", {"pickle_protocol": 5}, None),
        ("model", {"sep_limit": 2000}, None),
        ("model", {"sep_limit": 2000}, "r"),
        ("model.gz", {"sep_limit": 2000}, None),
    ],
)
def test_models_that_gensim_saved_load_and_train_on(sentences, tmp_path, name, options, mmap):
    theirs = gensim.models.Word2Vec(sentences, **BOTH_LOSSES)
    theirs.save(str(tmp_path / name), **options)
    ours = Word2Vec.load(tmp_path / name, mmap)
    assert type(ours) is Word2Vec
    assert_same_weights(ours, theirs)
    assert_allclose(ours.score(sentences[:9]), theirs.score(sentences[:9], 9), rtol=0.03)
    before = ours.score(sentences).sum()
    ours.build_vocab([["new"] * 9], update=True)
    ours.train(sentences, total_examples=3000, epochs=3)
    assert reloaded(ours).score(sentences).sum() > before


def test_gensim_need_not_be_installed(python, model, tmp_path):
    model.to_gensim().save(str(tmp_path / "model"))
    script = (
        "import sys; sys.modules['gensim'] = None; import fastsem; print(fastsem.load('model'))"
    )
    assert python(script) == str(model)


def test_vectors_from_gensim_3():
    path = datapath("old_keyedvectors_320.dat")
    theirs, ours = gensim.models.KeyedVectors.load(path), fastsem.load(path)
    assert ours.key_to_index == theirs.key_to_index
    assert_array_equal(ours.vectors, theirs.vectors)
    assert_array_equal(ours.expandos["count"], theirs.expandos["count"])
    with pytest.raises(ValueError, match=r"before gensim 4"):
        fastsem.load(datapath("word2vec_3.3"))


def test_gensim_takes_over_a_copy(model, sentences):
    theirs, before = model.to_gensim(), model.wv.vectors.copy()
    assert type(theirs) is gensim.models.Word2Vec
    assert_same_weights(theirs, model)
    theirs.train(sentences, total_examples=3000, epochs=2)
    assert_array_equal(model.wv.vectors, before)
    assert theirs.score(sentences, 3000).sum() > model.score(sentences).sum()


class Call:
    def __init__(self, *reduction):
        self.reduction = reduction

    def __reduce__(self):
        return self.reduction


def test_loading_runs_nothing_from_the_file(model, tmp_path):
    witness = tmp_path / "witness"
    for payload in (
        Call(os.mkdir, (str(witness),)),
        Call(eval, (f"open({str(witness)!r}, 'w')",)),
        Call(np.ndarray, ((1,), "O", struct.pack("P", 1))),
        Call(io.FileIO, (str(witness), "w")),
    ):
        theirs = model.wv.to_gensim()
        theirs.extra = payload
        with pytest.raises(ValueError, match="not part of fastsem"):
            fastsem.load(io.BytesIO(pickle.dumps(theirs)))
    with pytest.raises(ValueError, match="not part of fastsem"):
        reloaded(Box(eval))
    assert not witness.exists()


def test_a_forged_tree_never_reaches_the_kernels(model, sentences):
    model.wv.expandos["point"][0] = model.wv.expandos["point"][0] + 10**6
    with pytest.raises(ValueError, match="Huffman tree"):
        reloaded(model).train(sentences, total_examples=1, epochs=1)
