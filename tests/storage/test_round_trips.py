"""Whatever `save` accepts, `load` opens; and so it does a plain pickle."""

import collections
import datetime
import decimal
import functools
import io
import json
import math
import operator
import pathlib
import pickle
import re

import joblib
import numpy as np
import pytest
import safetensors.numpy
import scipy.special
import specimens
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from specimens import TEXT, TINY, flat, table

import fastsem
from fastsem import corpora
from fastsem.models import FastText, KeyedVectors, Phrases, TfidfModel, Word2Vec
from fastsem.models.tfidfmodel import df2idf
from fastsem.storage.names import _family
from fastsem.utils import SaveLoad


class Holder(SaveLoad):
    def __init__(self, value):
        self.value = value


class MyVectors(KeyedVectors):
    pass


class MyPhrases(Phrases):
    pass


class Slotted:
    __slots__ = "__dict__", "size"


def saved(thing, **options):
    file = io.BytesIO()
    thing.save(file, **options)
    return file.getvalue()


def opened(data, **options):
    return fastsem.load(io.BytesIO(data), **options)


WRITERS = {"save": saved} | {
    f"pickle {n}": functools.partial(pickle.dumps, protocol=n) for n in (2, 5)
}
writers = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)


@pytest.fixture(scope="module")
def things(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("specimens"))
        yield specimens.specimens()


def test_there_is_a_specimen_of_every_class(things):
    own = {kind for kind in _family(SaveLoad) if kind.__module__.startswith("fastsem.")}
    missing = {kind for kind in own if not any(isinstance(t, kind) for t, _ in things.values())}
    assert {kind.__name__ for kind in missing} <= {"Shard", "WikiCorpus"}  # tested elsewhere


@writers
def test_every_class(things, write):
    for name, (thing, ask) in things.items():
        loaded = opened(write(thing))
        assert type(loaded) is type(thing)
        assert flat(ask(loaded)) == flat(ask(opened(saved(loaded)))) == flat(ask(thing)), name


def test_every_class_in_a_new_process(things, python, tmp_path):
    for name, (thing, _) in things.items():
        thing.save(tmp_path / name)
        assert safetensors.numpy.load_file(tmp_path / name)
    script = "import sys, fastsem; print(*(type(fastsem.load(n)).__name__ for n in sys.argv[1:]))"
    assert python(script, *things).split() == [type(t).__name__ for t, _ in things.values()]


def test_any_attribute_can_be_ignored_or_is_refused(things):
    for thing, _ in things.values():
        for name in {*vars(thing), *thing.__getstate__()}:
            try:
                data = saved(thing, ignore=[name])
            except ValueError as error:
                assert f"without {name}" in str(error)  # noqa: PT017
            else:
                assert type(opened(data)) is type(thing), name


text = st.text(st.characters() | st.sampled_from("\ud83d\ude00\n\r\0"), max_size=4)
KINDS_OF_KEY = [
    text,
    st.text("abc北", max_size=6),
    st.text("abc北", max_size=6).map(np.str_),
    st.integers(),
    st.integers(0, 999),
    st.integers(0, 999).map(np.int32),
    st.floats(allow_nan=False),
    st.binary(max_size=3),
    st.tuples(text, st.integers()),
    st.frozensets(st.integers(), max_size=2),
    st.dates(),
    st.uuids(),
]


@st.composite
def key_lists(draw):
    """Of sizes on both sides of those at which lists, dicts and keys are stored otherwise."""
    some = draw(
        st.lists(draw(st.sampled_from([*KINDS_OF_KEY, st.one_of(KINDS_OF_KEY)])), min_size=1)
    )
    size = draw(st.sampled_from([1, 15, 16, 99, 100, 101]))
    filler = type(some[0]) if isinstance(some[0], (str, int, float, np.int32)) else str
    return list(dict.fromkeys([*some, *map(filler, range(size))]))[:size]


@writers
@given(key_lists())
def test_odd_keys(write, keys):
    model = Word2Vec([keys * 2], **TINY | {"sample": 0, "epochs": 1}, hs=1, negative=0)
    for thing in model, table(keys):
        before, after = (getattr(each, "wv", each) for each in (thing, opened(write(thing))))
        assert (after.index_to_key, after.key_to_index) == (
            before.index_to_key,
            before.key_to_index,
        )
        assert list(map(type, after.index_to_key)) == list(map(type, before.index_to_key))
        assert_array_equal(after.vectors, before.vectors)
    arrays = dict.fromkeys(keys, np.ones(1)) | {key: np.zeros(2) for key in keys[:3]}
    assert_equal(opened(write(Holder(arrays))).value, arrays)


@writers
@pytest.mark.parametrize(
    "value",
    [
        *(np.sqrt, np.log1p, np.abs, math.log, len, str.split, str.lower, np.int8, df2idf),
        *(np.bytes_(b"a"), np.bool_(True), range(3), slice(1, None)),
        *(pathlib.Path("a/b"), decimal.Decimal("1.10"), collections.Counter("aab")),
        datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.timezone.utc),
    ],
    ids=repr,
)
def test_what_opens_without_being_trusted(write, value):
    found = opened(write(Holder(value))).value
    assert (found, type(found)) == (value, type(value))


def scaling(factor):
    def scale(count):
        return factor * count

    return scale


@functools.cache
def cached(count):
    return count


@pytest.mark.parametrize(
    "value",
    [
        *(np.mean, scipy.special.log1p, scipy.special.expit, operator.neg, json.dumps, cached),
        *(np.floating, np.dtype("i4,f8"), np.dtype("M8[s]"), np.longdouble(1), np.void(b"ab")),
        *(np.datetime64("2020-01-02"), np.datetime64(5, "ns"), np.timedelta64(3, "D")),
        *(
            " ".join,
            re.compile("a").findall,
            np.add.reduce,
            np.random.rand,
            dict.fromkeys,
            str.title,
        ),
        *(np.frompyfunc(abs, 1, 1), 1j, functools.wraps(df2idf)(scaling(2))),
        *(operator.itemgetter(0), corpora.Tokenizer().fold, np, type(None), Word2Vec),
        *(
            collections.deque([1]),
            np.ma.array([1]),
            np.random.default_rng(),
            bytearray(2),
            object(),
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_the_rest_is_refused_or_opens_as_the_error_advises(value):
    try:
        data = saved(Holder(value))
    except TypeError as error:
        assert "cannot save value" in str(error)  # noqa: PT017
        return
    try:
        found = opened(data).value
    except ValueError as error:
        found = opened(data, trusted=re.findall(r"trusted=\['(.*)'\]", str(error))).value
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csr_array])
def test_sparse_matrices(kind, layout):
    matrix = kind(np.eye(2, 3)).asformat(layout)
    found = opened(saved(Holder(matrix))).value
    assert (type(found), flat(found)) == (type(matrix), flat(matrix))


def test_a_wrapper_is_not_taken_for_its_function():
    found = opened(saved(Holder(np.vectorize(cached))), trusted=[np.vectorize, cached]).value
    assert found([1, 2]).tolist() == [1, 2]


def test_local_functions_are_passed_again_and_never_confused():
    double, triple = scaling(2), scaling(3)
    with pytest.raises(ValueError, match="inside a function"):
        opened(saved(Holder(double)))
    assert opened(saved(Holder([double] * 2)), trusted=[double]).value == [double] * 2
    with pytest.raises(TypeError, match=r"cannot save value\.1"):
        saved(Holder([double, triple]))


@pytest.mark.skipif(not hasattr(object, "__getstate__"), reason="needs Python 3.11")
def test_slots():
    (thing := Slotted()).size = 3
    assert opened(saved(Holder(thing)), trusted=[Slotted]).value.size == 3


@writers
def test_a_ufunc_as_a_weighting(write):
    model = TfidfModel([[(0, 4), (1, 1)], [(2, 1)]], wlocal=np.sqrt, normalize=False)
    assert opened(write(model))[[(0, 4)]] == [(0, 2)]


@writers
def test_lazy_corpora_keep_their_readers(write, corpus_path):
    for text in (
        *(kind(corpus_path) for kind in (corpora.LineSentence, corpora.Text8Corpus)),
        corpora.PathLineSentences(corpus_path.parent),
        corpora.RawText(corpus_file=corpus_path),
    ):
        bags = corpora.Dictionary(text).corpus2bow(text)
        assert next(iter(opened(write(bags)))) == next(iter(bags))


@writers
def test_subclasses(write):
    vectors = MyVectors(2)
    vectors.add_vectors([str(n) for n in range(600)], np.ones((600, 2)))
    assert opened(write(vectors)).key_to_index == vectors.key_to_index
    assert dict(opened(write(MyPhrases(TEXT))).vocab) == dict(Phrases(TEXT).vocab)


@writers
@pytest.mark.parametrize("kind", [Word2Vec, functools.partial(FastText, bucket=50)])
def test_the_keys_are_attributes_unless_the_file_is_mapped(kind, write, sentences):
    wv = Word2Vec.load(io.BytesIO(write(kind(sentences, **TINY)))).wv
    assert vars(wv)["key_to_index"]["a0"] == vars(wv)["index_to_key"].index("a0")
    assert "a0" in wv.key_to_index
    assert not vars(wv).keys() & {"_key_lines", "_scans"}


def test_joblibs_files_are_named(tmp_path):
    joblib.dump(table(["a"]), tmp_path / "model")
    with pytest.raises(ValueError, match=r"joblib\.load"):
        fastsem.load(tmp_path / "model")
