import gzip
import os
import threading
import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastsem import distributed
from fastsem.corpora import Dictionary, EncodedCorpus, RawText, Tokenizer
from fastsem.distributed.shards import split
from fastsem.formats.corpus.reader import Reader
from fastsem.models import Cooccurrence


@given(text=st.text("aé \r\n\ufeff", max_size=30), size=st.integers(1, 9))
def test_shards_hold_each_line_once(tmp_path_factory, text, size):
    (path := tmp_path_factory.mktemp("shards") / "text").write_bytes(text.encode())
    shards, _ = split([str(path)], Reader(), None, size, 1)
    found = [words for shard in shards for words in shard.encoded()]
    assert found == list(EncodedCorpus(corpus_file=path))


def assert_same(ours, alone):
    assert ours.index_to_key == alone.index_to_key
    assert (ours.word_counts == alone.word_counts).all()
    assert (ours.matrix != alone.matrix).nnz == 0


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"window": 20, "weighting": "harmonic", "side": "left"},
        {"vocabulary": ["a1", "a b", "a0"]},
    ],
)
def test_counts_are_those_of_one_machine(client, corpus_path, tmp_path, options):
    (tmp_path / "more.gz").write_bytes(gzip.compress(b"a1 new a0\n" * 9))
    (tmp_path / "nothing").touch()
    ours = distributed.cooccurrence(client, tmp_path, shard_bytes=30_000, **options)
    assert_same(ours, Cooccurrence(corpus_file=tmp_path, **options))


def test_vocabulary_and_dictionary(client, corpus_path):
    options = {"tokenizer": Tokenizer(stop_words=["a0"]), "shard_bytes": 30_000}
    text = EncodedCorpus(RawText(None, corpus_path, options["tokenizer"]))
    found = distributed.vocabulary(client, corpus_path, **options)
    assert list(found.items()) == list(text.token_counts().items())
    ours, alone = distributed.dictionary(client, corpus_path, **options), Dictionary(text)
    assert ours.__getstate__() == alone.__getstate__()


def test_an_unreadable_shard_is_named(client, tmp_path):
    (tmp_path / "old.txt").write_bytes(b"fine\n" * 9 + b"caf\xe9\n")
    with pytest.raises(ValueError, match=r"old\.txt, counting from byte"):
        distributed.vocabulary(client, tmp_path, shard_bytes=20)
    with pytest.raises(FileNotFoundError, match="missing"):
        distributed.vocabulary(client, tmp_path / "missing")


def test_a_killed_worker_costs_no_data(client, corpus_path):
    address, victim = next(iter(client.run(os.getpid).items()))

    def kill_once_it_holds_work():
        while len(client.has_what().get(address, ())) < 5:
            time.sleep(0.01)
        psutil.Process(victim).kill()

    (killer := threading.Thread(target=kill_once_it_holds_work, daemon=True)).start()
    ours = distributed.cooccurrence(client, corpus_path, shard_bytes=3000)
    assert not killer.is_alive()
    assert_same(ours, Cooccurrence(corpus_file=corpus_path))
