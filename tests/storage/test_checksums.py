"""A saved model that has been damaged is refused."""

import io
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from specimens import TEXT, TINY, table

import fastsem
from fastsem.formats import container
from fastsem.models import KeyedVectors, Word2Vec
from fastsem.similarities import HnswIndexer, Similarity


def flip(path, byte, bit=0):
    data = bytearray(path.read_bytes())
    data[byte] ^= 1 << bit
    path.write_bytes(data)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(container, "_CHUNK", 1000)
    Word2Vec(TEXT, **TINY | {"vector_size": 40}).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    "load",
    [
        fastsem.load,
        lambda path: fastsem.load(io.BytesIO(path.read_bytes())),
        lambda path: Word2Vec.load(path, "r", verify_mapped=True),
    ],
    ids=["read", "streamed", "mapped"],
)
def test_no_flipped_bit_loads(path, rng, load):
    whole, places = path.read_bytes(), rng.integers(path.stat().st_size, size=1000).tolist()
    load(path)
    for number, byte in enumerate([*range(100), *range(-20, 0), *places]):
        damaged = path.with_name(str(number))
        damaged.write_bytes(whole)
        flip(damaged, byte, rng.integers(8))
        with pytest.raises((ValueError, EOFError), match=None if byte < 100 else "is damaged"):
            load(damaged)


def test_a_tail_of_zeros_is_damage(path):
    path.write_bytes(path.read_bytes()[:-500] + bytes(500))
    with pytest.raises(ValueError, match="is damaged"):
        fastsem.load(path)


def test_mapping_checks_only_the_header(path):
    flip(path, -100)
    assert len(fastsem.load(path, "r").wv) == 12
    flip(path, 200)
    with pytest.raises(ValueError, match="header does not match"):
        fastsem.load(path, "r")


@pytest.mark.parametrize("mmap", ["c", "r+"])
def test_writing_through_a_mapping_is_not_damage(path, mmap):
    before = path.read_bytes()
    fastsem.load(path, mmap).wv.vectors[3] = 7
    assert (path.read_bytes() == before) == (mmap == "c")
    assert (fastsem.load(path).wv.vectors[3] == 7).all() == (mmap == "r+")


def test_arrays_may_change_while_they_are_saved(tmp_path):
    vectors, done = KeyedVectors(100, 20_000), threading.Event()

    def change():
        while not done.is_set():
            vectors.vectors[::100] += 1

    (thread := threading.Thread(target=change)).start()
    try:
        vectors.save(tmp_path / "vectors")
    finally:
        done.set()
        thread.join()
    assert fastsem.load(tmp_path / "vectors").vectors.shape == (20_000, 100)


def test_a_damaged_shard_is_refused_and_can_be_destroyed(tmp_path):
    index = Similarity(tmp_path / "index", np.ones((4, 3)), 3, shardsize=4)
    flip(tmp_path / "index.0", -20)
    with pytest.raises(ValueError, match=r"index\.0: it is damaged"):
        index[[(0, 1)]]
    index.destroy()
    assert not list(tmp_path.iterdir())


def test_a_graph_has_a_checksum_and_stays_usearchs_own(tmp_path):
    from usearch.index import Index

    vectors, path = table(list("abcdef")), tmp_path / "graph"
    (indexer := HnswIndexer(vectors)).save(path)
    assert_array_equal(Index.restore(str(path)).get(2), indexer.index.get(2))
    flip(path, -30)
    with pytest.raises(ValueError, match="is damaged"):
        HnswIndexer.load(path, vectors)
    path.write_bytes(indexer.index.save())  # as it was saved before there were checksums
    assert HnswIndexer.load(path, vectors).most_similar(vectors["c"], 1)[0][0] == "c"
