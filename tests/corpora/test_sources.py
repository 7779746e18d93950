"""Corpora that a program holds: lists, columns and arrays."""

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import fastsem
from fastsem import distributed
from fastsem.corpora import Dictionary, EncodedCorpus, RawText, Tokenizer
from fastsem.models import Cooccurrence, Doc2Vec, FastText, GloVe, Phrases, PpmiSvd, Word2Vec
from fastsem.models.doc2vec import TaggedDocument
from fastsem.similarities import TextIndex
from fastsem.sklearn import EmbeddingVectorizer, TfidfVectorizer


def column_of_a_dataset(rows):
    """Its rows are in another order than its table's."""
    dataset = datasets.Dataset.from_dict({"n": range(len(rows)), "c": rows[::-1]})
    return dataset.select(range(len(rows))[::-1])["c"]


COLUMNS = {
    "list": list,
    "arrow": pa.array,
    "sliced": lambda rows: pa.array(rows[-1:] * 11 + rows)[11:],
    "chunked": lambda rows: pa.chunked_array([pa.array(rows)[:1], pa.array(rows)[1:]]),
    "pandas": pd.Series,
    "objects": lambda rows: pd.Series([np.nan if row is None else row for row in rows], dtype="O"),
    "arrow-backed": lambda rows: pa.array(rows).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.Series,
    "datasets": column_of_a_dataset,
}
TEXT_COLUMNS = COLUMNS | {
    "values": lambda rows: pd.Series(rows, dtype="string").values,
    "categorical": lambda rows: pd.Series(rows, dtype="category"),
    "polars categorical": lambda rows: pl.Series(rows, dtype=pl.Categorical),
}


def assert_same(corpus, expected):
    found, expected = EncodedCorpus(corpus, workers=2), EncodedCorpus(iter(expected))
    assert list(found) == list(expected)
    assert list(found.token_counts().items()) == list(expected.token_counts().items())
    assert list(map(type, found.tokens)) == list(map(type, expected.tokens))


@pytest.mark.parametrize("make", COLUMNS.values(), ids=COLUMNS)
@pytest.mark.parametrize("tokens", [["a", "", "é é", "a-long-token"], [0, -1, 2**40, 7]])
def test_columns_of_token_lists(make, tokens):
    rows = [None, tokens, [], tokens[::-1], None, tokens[:1]]
    assert_same(make(rows), [row or [] for row in rows])


@pytest.mark.parametrize("make", TEXT_COLUMNS.values(), ids=TEXT_COLUMNS)
@pytest.mark.parametrize("tokenizer", [Tokenizer(), str.split, lambda text: text.split("\n")])
def test_columns_of_strings(make, tokenizer):
    rows = [None, "The cat.\nÉ", "", None, "a-very-long-word, 北京市"]
    expected = [tokenizer(row) if row else [] for row in rows]
    assert_same(RawText(make(rows), tokenizer=tokenizer), expected)


@pytest.mark.parametrize(
    "kind",
    [
        pa.list_(pa.int8(), 2),
        pa.large_list(pa.uint64()),
        pa.list_view(pa.int32()),
        pa.list_(pa.dictionary(pa.int8(), pa.int16())),
        pa.list_(pa.float32()),
    ],
    ids=str,
)
def test_other_types_of_list(kind):
    column = pa.array([[9, 9], [1, 2], None, [2, 3]], kind)[1:]
    assert list(EncodedCorpus(column)) == [[1, 2], [], [2, 3]]


def test_what_a_missing_value_hides_is_not_read():
    hidden = pa.array([False, True, False])
    lists = pa.ListArray.from_arrays([0, 1, 2, 3], ["a", "b", "c"], mask=hidden)
    texts = pa.Array.from_buffers(pa.string(), 3, [lists.buffers()[0], *lists.values.buffers()[1:]])
    assert list(EncodedCorpus(lists)) == list(RawText(texts)) == [["a"], [], ["c"]]


@pytest.mark.parametrize("dtype", ["i1", ">i4", "i8", "u8"])
def test_arrays_of_walks(rng, dtype):
    walks = rng.integers(-100, 100, (9000, 80)).astype(dtype)
    for view in walks, walks[::-2, 1::3], np.asfortranarray(walks), walks[:0], walks[:3, :0]:
        assert_same(view, view.tolist())


def test_long_columns_and_lists_on_several_threads(rng):
    words = np.array([f"{'é' * (n % 9)}{n}" for n in range(50_000)], object)
    rows = [list(words[rng.zipf(1.2, size) % len(words)]) for size in rng.integers(0, 200, 7000)]
    rows[5] = [word for row in rows[:2000] for word in row]
    assert_same(pa.array(rows), rows)
    assert_same(RawText(pa.array(map(" ".join, rows))), rows)
    rows[4000] = (1, np.str_("0"), "0", 1.0)
    assert_same(rows, rows)


def test_a_generator_may_refill_one_list():
    def refilled(sentence):
        for number in range(3):
            sentence[0] = str(number)
            yield sentence

    assert list(EncodedCorpus(refilled([""]), workers=2)) == [["0"], ["1"], ["2"]]


@pytest.mark.parametrize("wrap", [lambda column: column, list])
def test_keys_are_plain_values(wrap):
    model = Word2Vec(wrap(pa.array([[0, 1, 2, 2, 2, 1]] * 50)), epochs=1)
    assert model.wv.key_to_index == {2: 0, 1: 1, 0: 2}


WALKS = {"a": [1, 2], "b": [3, 4]}


@pytest.mark.parametrize(
    ("corpus", "error", "message"),
    [
        (pl.DataFrame(WALKS), TypeError, "whole table.*to_numpy"),
        (pl.LazyFrame(WALKS), TypeError, "whole table"),
        (pd.DataFrame(WALKS), TypeError, "whole table"),
        (pa.table(WALKS), TypeError, "whole table"),
        (datasets.Dataset.from_dict(WALKS), TypeError, "whole table"),
        ([{"id": 1, "body": "a b"}], TypeError, "record.*fields"),
        (sparse.csr_array(np.ones((2, 2))), TypeError, "token lists"),
        (pd.Series(["a b"]), TypeError, "RawText"),
        (pd.Series(["a b"], dtype=object), TypeError, "RawText"),
        (pl.Series([1, 2]), ValueError, "int64 where"),
        (np.array([[1, 2], [3, np.nan]]), ValueError, "row 2 .* nan"),
        (np.ma.masked_equal([[1, 2], [3, 0]], 0), ValueError, "row 2 .* None"),
        ([["a"]] * 70_000 + [["b", pd.NA]], ValueError, "row 70001 .* <NA>"),
        (pa.chunked_array([[[1]], [[], [2, None]]]), ValueError, "row 3 holds None"),
        (pa.array([[1.0], [np.nan]]), ValueError, "row 2 .* nan"),
        (pa.array([[b"a"], [b"\xe9"]]).view(pa.list_(pa.string())), ValueError, "row 2 of"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_mistakes_say_what_to_pass(corpus, error, message):
    with pytest.raises(error, match=message):
        Word2Vec(corpus)


@given(st.lists(st.lists(st.integers(0, 4), max_size=5), max_size=5))
def test_from_arrays(rows):
    ids, ends = [n for row in rows for n in row], np.cumsum(list(map(len, rows)))
    assert_same(EncodedCorpus.from_arrays(ids, ends), rows)
    named = EncodedCorpus.from_arrays(ids, ends, np.array(list("abcde")))
    assert_same(named, [["abcde"[n] for n in row] for row in rows])


@pytest.mark.parametrize(
    ("ids", "ends", "tokens"),
    [
        ([0, 2], [2], "ab"),
        ([0, 1], [1], "ab"),
        ([0], [2, 1], "a"),
        ([0.5], [1], "a"),
        ([0, 1], [2], "aa"),
    ],
)
def test_from_arrays_refuses(ids, ends, tokens):
    with pytest.raises(ValueError, match="must"):
        EncodedCorpus.from_arrays(ids, ends, list(tokens))


def vectors(kind, **options):
    return lambda corpus: kind(corpus, vector_size=8, workers=1, **options).wv.vectors.tolist()


USERS = {
    "Word2Vec": vectors(Word2Vec, epochs=1),
    "max_vocab_size": vectors(Word2Vec, epochs=1, max_vocab_size=999),
    "FastText": vectors(FastText, epochs=1, bucket=99),
    "GloVe": vectors(GloVe, epochs=1),
    "PpmiSvd": vectors(PpmiSvd),
    "Dictionary": lambda corpus: list(Dictionary(corpus).corpus2bow(corpus)),
    "Phrases": lambda corpus: list(Phrases(corpus, 1, 0.1)[corpus]),
    "phrases as ids": lambda corpus: list(EncodedCorpus(Phrases(corpus, 1, 0.1)[corpus])),
    "TextIndex": lambda corpus: TextIndex(corpus).search("a1 b2"),
    "EmbeddingVectorizer": lambda corpus: EmbeddingVectorizer().fit_transform(corpus).tolist(),
}


@pytest.mark.parametrize("use", USERS.values(), ids=USERS)
def test_every_user_of_text_takes_every_source(use, sentences):
    rows = [[], *sentences[:200]]
    texts = pl.Series([" ".join(row) or None for row in rows])
    lists = [row or None for row in rows]
    expected = use(rows)
    for corpus in RawText(texts), pa.array(lists), pd.Series(lists), EncodedCorpus(rows):
        assert use(corpus) == expected


@pytest.mark.parametrize("make", TEXT_COLUMNS.values(), ids=TEXT_COLUMNS)
def test_indexes_and_vectorizers_take_columns_of_strings(make, sentences):
    texts = ["", *map(" ".join, sentences[:50])]
    column = make([text or None for text in texts])
    for use in USERS["TextIndex"], USERS["EmbeddingVectorizer"]:
        assert use(column) == use(texts)
    if not isinstance(column, list) and column.__class__ is not pd.Series:
        ours, expected = (TfidfVectorizer().fit_transform(each) for each in (column, texts))
        assert (ours != expected).nnz == 0


def test_doc2vec_numbers_the_documents_of_a_source(sentences):
    rows = [[], *sentences[:200]]
    tagged = [TaggedDocument(row, [number]) for number, row in enumerate(rows)]
    expected = Doc2Vec(tagged, epochs=1, workers=1).dv.vectors
    texts = list(map(" ".join, rows))
    for corpus in (
        RawText(texts),
        RawText(iter(texts)),
        pa.array(rows),
        *map(pd.Series, (rows, tagged)),
    ):
        assert (Doc2Vec(corpus, epochs=1, workers=1).dv.vectors == expected).all()


def test_a_string_is_not_taken_for_its_letters():
    with pytest.raises(TypeError, match="split"):
        Word2Vec([["a", "b"]] * 9).predict_output_word("a b")


def test_ppmi_svd_factors_a_matrix(sentences):
    counts = Cooccurrence(sentences[:500], window=2)
    model = PpmiSvd(sparse.csr_array(counts.matrix), vector_size=8)
    assert model.wv.index_to_key == list(range(len(counts.index_to_key)))
    assert (model.wv.vectors == PpmiSvd(counts, vector_size=8).wv.vectors).all()
    assert PpmiSvd(counts.matrix[:9], vector_size=4).context_vectors.shape[0] == len(model.wv)


def test_a_cluster_takes_what_the_client_holds(client, sentences):
    expected = EncodedCorpus(sentences).token_counts()
    texts = pa.array(map(" ".join, sentences))
    for corpus in sentences, iter(sentences), pa.array(sentences), RawText(texts):
        assert distributed.vocabulary(client, corpus, shard_bytes=100_000) == expected
    model = distributed.train(client, Word2Vec(epochs=1), texts, lambda t: t.split(), 100_000)
    assert (model.corpus_count, len(model.loss_history)) == (len(sentences), 1)


def test_any_function_is_a_tokenizer():
    class Reversing(Tokenizer):
        def __call__(self, text):
            return super().__call__(text[::-1])

    assert list(RawText(["北京 a"], tokenizer=iter)) == [["北", "京", "a"]]
    assert list(RawText(["ab cd"], tokenizer=Reversing())) == [["dc", "ba"]]
    assert TextIndex(["上海", "北京"], tokenizer=list).search("京")[0][0] == 1
    for wrong in str.lower, lambda text: {"ids": [1]}, lambda text: [object()]:
        with pytest.raises(TypeError, match="must give a list of strings"):
            list(RawText(["a"], tokenizer=wrong))


@pytest.mark.parametrize("ranking", ["tfidf", "bm25"])
def test_text_without_spaces_can_be_searched(ranking, tmp_path):
    texts = ["我住在北京市。", "東京タワーに行きました", "ฉันชอบกินข้าวผัด", "他养了一只猫"]
    TextIndex(texts, ranking).save(tmp_path / "index")
    index = fastsem.load(tmp_path / "index")
    found = [index.search(query) for query in ("北京", "タワー", "ข้าว", "猫")]
    assert [[number for number, _ in hits] for hits in found] == [[0], [1], [2], [3]]
