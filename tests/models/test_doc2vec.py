import copy
import io
from concurrent.futures import ThreadPoolExecutor

import gensim
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastsem
from fastsem.models import Doc2Vec
from fastsem.models.callbacks import CallbackAny2Vec
from fastsem.models.doc2vec import TaggedDocument, TaggedLineDocument
from fastsem.similarities import HnswIndexer

SMALL = {"vector_size": 12, "epochs": 3, "workers": 1}
MODES = [
    {"dm": 0},
    {"dm": 0, "dbow_words": 1},
    {"dm": 1},
    {"dm": 1, "dm_mean": 0},
    {"dm": 1, "dm_concat": 1, "window": 2},
]
LOSSES = [{}, {"hs": 1, "negative": 0}]


class Again:
    def __init__(self, items):
        self.items = items

    def __iter__(self):
        return iter(self.items)


@pytest.fixture(scope="module")
def documents(sentences):
    return [TaggedDocument(words, [number]) for number, words in enumerate(sentences[:800])]


@pytest.fixture
def model(documents):
    return Doc2Vec(documents, **SMALL)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("loss", LOSSES)
def test_inferred_vectors_find_their_topic_as_well_as_gensims(documents, sentences, mode, loss):
    def accuracy(kind):
        settings = {
            "cbow_mean" if name == "dm_mean" else name: value for name, value in mode.items()
        }
        model = kind(documents, **SMALL | {"epochs": 20, "sample": 0} | settings | loss)
        found = (
            model.dv.most_similar([model.infer_vector(words)]) for words in sentences[800:1000]
        )
        return np.mean([[tag % 8 == n % 8 for tag, _ in pairs] for n, pairs in enumerate(found)])

    assert accuracy(Doc2Vec) > accuracy(gensim.models.Doc2Vec) - 0.05


@pytest.mark.parametrize("mode", MODES)
def test_tags_and_first_weights_match_gensim(sentences, mode):
    tags = [["b"], [3], ["a"], ["b"], [1]]
    documents = list(map(TaggedDocument, sentences, tags))
    ours, theirs = Doc2Vec(min_count=1, **mode), gensim.models.Doc2Vec(min_count=1, **mode)
    for model in ours, theirs:
        model.build_vocab(documents)
    assert ours.dv.index_to_key == theirs.dv.index_to_key == [0, 1, 2, 3, "b", "a"]
    assert ours.wv.index_to_key == theirs.wv.index_to_key
    assert ours.syn1neg.shape == theirs.syn1neg.shape
    assert_array_equal(ours[["b", 3, "a0"]], [*theirs.dv[["b", 3]], theirs.wv["a0"]])
    for name in "doc_count", "word_count":
        assert ours.dv.get_vecattr("b", name) == theirs.dv.get_vecattr("b", name)


@pytest.mark.parametrize("mode", MODES)
def test_every_kind_of_input_gives_the_same_vectors(documents, tmp_path, mode):
    documents = [TaggedDocument([] if n == 5 else d.words, [n]) for n, d in enumerate(documents)]
    path = tmp_path / "lines.txt"
    path.write_bytes("".join(" ".join(d.words) + "\r\n" for d in documents).encode())
    assert list(TaggedLineDocument(path)) == documents
    expected = Doc2Vec(documents, **SMALL | mode).dv.vectors
    for corpus in (
        {"corpus_file": path},
        {"documents": TaggedLineDocument(path)},
        {"documents": iter(documents)},
        {"documents": Again(documents)},
        {"documents": documents, "max_vocab_size": 10**6},
    ):
        assert_array_equal(Doc2Vec(**corpus, **SMALL | mode).dv.vectors, expected)


def test_streamed_tags_stay_with_their_documents(sentences):
    documents = [TaggedDocument(words, [words[0][0], "all"]) for words in sentences * 5]
    model = Doc2Vec(Again(documents), dm=0, **SMALL)
    for topic in "abcdefgh":
        best = (model.syn1neg @ model.dv[topic]).argsort()[-20:]
        assert {model.wv.index_to_key[row][0] for row in best} == {topic}


def test_plain_dbow_leaves_words_alone_and_takes_any_window(documents):
    model = Doc2Vec(dm=0, window=0, **SMALL)
    model.build_vocab(documents)
    model.dv.vectors_lockf = np.array([1.0, 0])
    words, tags = model.wv.vectors.copy(), model.dv.vectors.copy()
    model.train(documents, total_examples=800, epochs=2)
    assert_array_equal(model.wv.vectors, words)
    assert (model.dv.vectors != tags).any(axis=1).tolist() == [True, False] * 400


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("loss", [*LOSSES, {"softmax": True}])
def test_inference_is_repeatable_and_changes_nothing(documents, sentences, mode, loss):
    model = Doc2Vec(documents[:200], **SMALL | mode | loss)
    before, model.workers = io.BytesIO(), 3
    model.save(before)
    texts = [*sentences[:400], [], ["unknown"]]
    batch = model.infer_vectors(texts)
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(model.infer_vector, texts[::-1]))[::-1], batch)
    assert not np.array_equal(model.infer_vector(texts[0], seed=5), batch[0])
    assert not np.array_equal(model.infer_vector(texts[0], epochs=9), batch[0])
    assert abs(model.infer_vector(texts[0], alpha=0, min_alpha=0)).max() <= 0.5 / 12
    after = io.BytesIO()
    model.save(after)
    assert before.getvalue() == after.getvalue()


def test_inference_follows_changes_to_the_model(model, documents, sentences):
    model.infer_vector(sentences[0])
    for change in (
        lambda: model.train(documents, total_examples=800, epochs=3),
        lambda: setattr(model, "syn1neg", model.syn1neg * 2),
        lambda: setattr(model, "window", 1),
        lambda: model.wv.sort_by_descending_frequency(),
    ):
        change()
        assert_array_equal(
            model.infer_vector(sentences[0]), copy.deepcopy(model).infer_vector(sentences[0])
        )
    assert model.similarity_unseen_docs(sentences[0], sentences[0]) == pytest.approx(1)


def test_an_update_adds_tags(model, sentences):
    before = model.dv.vectors.copy()
    more = [TaggedDocument(sentences[0], ["new", 801])]
    model.build_vocab(more, update=True)
    assert model.dv.index_to_key[800:] == [800, 801, "new"]
    first = model.dv["new"].copy()
    model.train(more, total_examples=1, epochs=5)
    assert_array_equal(model.dv.vectors[:800], before)
    assert not np.array_equal(model.dv["new"], first)


def test_bad_input(model, sentences):
    for documents, error, message in (
        (sentences, TypeError, "TaggedDocument"),
        ([TaggedDocument(sentences[0], "tag")], TypeError, r"\[tag"),
        ([TaggedDocument("a string", [0])], TypeError, "split"),
        ([TaggedDocument(sentences[0] * 9, [10**12])], ValueError, "use strings"),
        ([TaggedDocument(sentences[0] * 9, [0, 1])], ValueError, "dm_tag_count=1"),
    ):
        with pytest.raises(error, match=message):
            Doc2Vec(documents, dm_concat=1)
    with pytest.raises(TypeError, match="split"):
        model.infer_vector("a string")


def test_a_mapped_model_infers_the_same(model, sentences, tmp_path):
    model.save(tmp_path / "model")
    twin = Doc2Vec.load(tmp_path / "model", mmap="r")
    assert_array_equal(twin.infer_vectors(sentences[:9]), model.infer_vectors(sentences[:9]))
    assert isinstance(twin.syn1neg, np.memmap)


@pytest.mark.parametrize("mode", MODES)
def test_gensims_saved_models_load_and_go_back(documents, tmp_path, mode):
    theirs = gensim.models.Doc2Vec(documents, **SMALL | mode | {"sample": 0})
    theirs.save(str(tmp_path / "model"))
    ours, words = fastsem.load(tmp_path / "model"), documents[0].words
    assert_array_equal(ours.dv[[0, 799]], theirs.dv[[0, 799]])
    inferred = [model.infer_vector(words, epochs=200) for model in (ours, theirs, ours.to_gensim())]
    assert np.corrcoef(inferred).min() > 0.8
    ours.train(documents, total_examples=800, epochs=1)
    assert not np.array_equal(ours.dv[0], theirs.dv[0])


def test_word2vec_format(model, tmp_path):
    model.save_word2vec_format(tmp_path / "both", doctag_vec=True)
    both = fastsem.load(tmp_path / "both")
    assert len(both) == len(model.wv) + 800
    assert_allclose(both[["a0", "*dt_7"]], model[["a0", 7]])


def test_a_callback_may_remove_words_and_tags(documents):
    class Pruner(CallbackAny2Vec):
        def on_epoch_end(self, model):
            if len(model.dv) == 800:
                del model.dv[list(range(400))], model.wv[["a0", "b0"]]

    model = Doc2Vec(documents, dm=0, callbacks=[Pruner()], **SMALL | {"epochs": 30})
    assert len(model.dv) == 400
    assert {tag % 8 for tag, _ in model.dv.most_similar(403)} == {3}


@pytest.mark.parametrize("tags", [range(100, 125), range(1, 26), range(0, 2500, 100)])
def test_only_real_tags_are_neighbours(sentences, tags, tmp_path):
    documents = [TaggedDocument(words, [tag]) for words, tag in zip(sentences, tags, strict=False)]
    model = Doc2Vec(documents, vector_size=8, min_count=1)
    model.dv.save(tmp_path / "tags")
    first, *others = tags
    for dv in model.dv, fastsem.load(tmp_path / "tags", "r"):
        assert_array_equal(dv[others[0]], dv.vectors[others[0]])
        exact = sorted(others, key=lambda tag: -dv.similarity(first, tag))
        for topn in 5, 100:
            for found in (
                dv.most_similar(first, topn=topn),
                dv.most_similar_batch([first], topn)[0],
                dv.most_similar_cosmul(first, topn=topn),
                dv.most_similar(first, topn=topn, indexer=HnswIndexer(dv, workers=1)),
            ):
                assert [tag for tag, _ in found] == exact[:topn]
        assert dv.rank(first, exact[-1]) == 24

    gap = min(set(range(99)) - set(tags))
    model.build_vocab([TaggedDocument(sentences[0], [gap])], update=True)
    assert {tag for tag, _ in model.dv.most_similar(first, topn=100)} == {gap, *others}


@pytest.mark.parametrize("tags", ["abcde", range(10, 15)])
def test_an_unseen_number_trains_no_other_row(sentences, tags, caplog):
    documents = [TaggedDocument(words, [tag]) for words, tag in zip(sentences, tags, strict=False)]
    model = Doc2Vec(documents, vector_size=8, min_count=1, sample=0)
    before, unseen = model.dv.vectors.copy(), [TaggedDocument(sentences[0], [3])]
    model.train(unseen, total_examples=1, epochs=2)
    assert_array_equal(model.dv.vectors, before)
    assert "ignoring 1 unknown tags" in caplog.text
    model.build_vocab(unseen, update=True)
    assert {tag for tag, _ in model.dv.most_similar(3)} == set(tags)


@pytest.mark.parametrize("convert", [np.float64, np.asfortranarray])
@pytest.mark.parametrize("name", ["vectors", "syn1neg"])
def test_inference_sees_edits_to_arrays_that_it_must_convert(sentences, name, convert):
    model = Doc2Vec([TaggedDocument(words, [0]) for words in sentences[:99]], vector_size=8)
    owner = model.wv if name == "vectors" else model
    setattr(owner, name, convert(getattr(owner, name)))
    before = model.infer_vector(sentences[0])
    getattr(owner, name)[:] *= -3
    after = model.infer_vector(sentences[0])
    assert not np.array_equal(after, before)
    setattr(owner, name, np.ascontiguousarray(getattr(owner, name), np.float32))
    assert_array_equal(model.infer_vector(sentences[0]), after)
