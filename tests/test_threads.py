"""Queries from several threads at once, which truly overlap where Python has no GIL."""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import specimens
from specimens import flat

import fastsem
from fastsem import corpora, models, utils

THREADS = 4


@pytest.fixture(autouse=True)
def _switch_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def at_once(work):
    start = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(lambda _: (start.wait(), work())[1], range(THREADS)))


def test_every_class_answers_from_its_first_query(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, (thing, ask) in specimens.specimens().items():
        thing.save(f"{name}.model")
        fresh, expected = fastsem.load(f"{name}.model"), flat(ask(thing))
        answers = at_once(lambda: [flat(ask(fresh)) for _ in range(3)])  # noqa: B023
        assert answers == [[expected] * 3] * THREADS, name


def test_searches_that_use_every_core(rng):
    wv = models.KeyedVectors(64)
    wv.add_vectors(list(map(str, range(40_000))), rng.normal(size=(40_000, 64)))
    keys = wv.index_to_key[:20]

    def search():
        return [wv.most_similar(key) for key in keys], wv.most_similar_batch(keys)

    assert at_once(search) == [search()] * THREADS


def test_inference(sentences):
    model = models.Doc2Vec(specimens.tagged(sentences[:200]), **specimens.TINY)

    def infer():
        return np.array([model.infer_vector(words) for words in sentences[:50]]).tolist()

    assert at_once(infer) == [infer()] * THREADS


def test_the_caches_behind_text_and_bags():
    choose = random.Random(0).choices
    texts = [" ".join("".join(choose("abcdeéд", k=6)) for _ in range(100)) for _ in range(300)]
    documents = list(map(str.split, texts))
    dictionary = corpora.Dictionary(documents)
    tfidf = models.TfidfModel(dictionary=dictionary)
    phrases = models.Phrases(documents[:20] * 3, min_count=1, threshold=0.1).freeze()

    def work():
        words = list(map(utils.simple_preprocess, texts))
        return words, [(phrases[each], tfidf[dictionary.doc2bow(each)]) for each in words]

    assert at_once(work) == [work()] * THREADS
