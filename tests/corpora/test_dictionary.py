import gensim
import numpy as np
import pytest
import scipy.io
from bags import WORDS, assert_same_bags, documents, filled_documents
from hypothesis import given
from hypothesis import strategies as st

from fastsem import matutils
from fastsem.corpora import (
    Dictionary,
    EncodedCorpus,
    LineSentence,
    MmCorpus,
    TextCorpus,
    dictionary,
)

FIELDS = "token2id", "dfs", "cfs", "num_docs", "num_pos", "num_nnz"


def assert_same(ours, theirs):
    assert [getattr(ours, name) for name in FIELDS] == [getattr(theirs, name) for name in FIELDS]
    assert list(ours.items()) == list(theirs.items())


def both(*arguments):
    return Dictionary(*arguments), gensim.corpora.Dictionary(*arguments)


@given(documents, documents, documents)
def test_counting_matches_gensim(first, second, third):
    ours, theirs = both(first)
    for terms in ours, theirs:
        terms.add_documents([word.encode() for word in words[:2]] + words[2:] for words in second)
    for words in third:
        assert ours.doc2idx(words) == theirs.doc2idx(words)
        assert ours.doc2bow(words, False, True) == theirs.doc2bow(words, False, True)
    expected = [theirs.doc2bow(words) for words in third]
    assert list(ours.corpus2bow(third)) == expected
    matrix = gensim.matutils.corpus2csc(expected, len(theirs)).toarray()
    assert np.array_equal(ours.term_document_matrix(iter(third)).toarray(), matrix)
    for words in third:
        assert ours.doc2bow(words, True, True) == theirs.doc2bow(words, True, True)
    assert_same(ours, theirs)
    assert (str(ours), ours.most_common(3)) == (str(theirs), theirs.most_common(3))


@given(
    documents,
    st.integers(0, 3),
    st.floats(0, 1),
    st.integers(0, 9),
    st.sets(st.sampled_from(WORDS)),
)
def test_filters_match_gensim(texts, least, share, most, kept):
    ours, theirs = both(texts)
    for terms in ours, theirs:
        terms.filter_extremes(least, share, most, kept)
        terms.filter_n_most_frequent(1)
        terms.filter_tokens([1])
        terms.add_documents(texts[:2])
    assert_same(ours, theirs)


@pytest.mark.parametrize("most", [500, 3000])
def test_pruning_matches_gensim(rng, most):
    texts = [[f"w{n}" for n in row] for row in rng.zipf(1.3, (45_000, 3))]
    assert_same(*both(texts, most))
    assert len(texts) > dictionary._PRUNE_EVERY * 2


def test_every_kind_of_corpus_gives_the_same(sentences, corpus_path):
    theirs = gensim.corpora.Dictionary(sentences)
    for corpus in LineSentence(corpus_path), EncodedCorpus(sentences), map(tuple, sentences):
        assert_same(Dictionary(corpus), theirs)


@given(documents, documents)
def test_merging_equals_counting_both(first, second):
    merged, other, whole = Dictionary(first), Dictionary(second), Dictionary(first + second)
    translate = merged.merge_with(other)
    assert_same(merged, whole)
    assert [translate[other.doc2bow(words)] for words in second] == list(whole.corpus2bow(second))


def test_ids_never_collide_and_counts_follow_their_tokens():
    terms = Dictionary([["a", "b", "b"], ["b"]])
    terms.patch_with_special_tokens({"<pad>": 1, "<far>": 5})
    terms.add_documents([list("cdefg")])
    assert len(set(terms.token2id.values())) == len(terms) == 9
    assert (terms[1], terms[5], terms.most_common(1)) == ("<pad>", "<far>", [("b", 3)])


def test_a_failing_corpus_leaves_consistent_counts():
    terms = Dictionary()
    with pytest.raises(TypeError, match="must be strings"):
        terms.add_documents([["a"], ["b", 3]])
    assert_same(terms, gensim.corpora.Dictionary([["a"]]))
    with pytest.raises(TypeError, match="list of tokens"):
        terms.doc2bow("a string")


@given(texts=documents, by_word=st.booleans())
def test_text_form(tmp_path_factory, texts, by_word):
    ours, theirs = both([*texts, ["with space", "with\xa0break"]])
    own, other = (tmp_path_factory.mktemp("text") / name for name in "ab")
    ours.save_as_text(own, by_word)
    theirs.save_as_text(str(other), by_word)
    assert sorted(own.read_bytes().splitlines()) == sorted(other.read_bytes().splitlines())
    own.write_bytes(b"\xef\xbb\xbf" + own.read_bytes().replace(b"\n", b"\r\n\r\n"))
    loaded = Dictionary.load_from_text(own)
    assert (loaded.token2id, loaded.dfs, loaded.num_docs) == (
        ours.token2id,
        ours.dfs,
        ours.num_docs,
    )


bags = st.lists(
    st.dictionaries(st.integers(0, 20), st.floats(1e-6, 1e9) | st.integers(-5, -1), max_size=6).map(
        lambda bag: sorted(bag.items())
    ),
    max_size=8,
)


@given(corpus=bags, name=st.sampled_from(["c.mm", "c.mm.gz"]))
def test_matrix_market_both_ways(tmp_path_factory, corpus, name):
    path = tmp_path_factory.mktemp("mm") / name
    MmCorpus.serialize(path, iter(corpus))
    for reader in MmCorpus(path), gensim.corpora.MmCorpus(str(path)):
        assert list(reader) == corpus
    assert [MmCorpus(path)[n] for n in range(len(corpus))] == corpus
    gensim.corpora.MmCorpus.serialize(plain := str(path.with_name("theirs.mm")), corpus)
    assert list(MmCorpus(plain)) == [MmCorpus(plain)[n] for n in range(len(corpus))] == corpus


def test_matrix_market_in_many_blocks_and_from_scipy(tmp_path, rng):
    matrix = scipy.sparse.random(300, 4000, 0.3, "csr", random_state=rng)
    scipy.io.mmwrite(tmp_path / "scipy.mtx", matrix, precision=17)
    MmCorpus.serialize(tmp_path / "own.mm", MmCorpus(tmp_path / "scipy.mtx"))
    assert abs(scipy.io.mmread(tmp_path / "own.mm") - matrix).max() == 0
    assert_same_bags(MmCorpus(tmp_path / "own.mm")[-2:], matutils.Sparse2Corpus(matrix[-2:].T))


HEAD = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize("ending", ["\r\n", "\r", "\n\n", " \n"])
def test_matrix_market_as_people_save_it(tmp_path, ending):
    text = f"\ufeff{HEAD.upper()}% a title\n3 2 2\n1\t2  0.5\n3 1 1E1\n".replace("\n", ending)
    (tmp_path / "c.mm").write_bytes(text.encode())
    assert list(MmCorpus(tmp_path / "c.mm")) == [[(1, 0.5)], [], [(0, 10)]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2 1\n1 1 1\n", "must start with"),
        (HEAD.replace("general", "symmetric") + "2 2 0\n", "must start with"),
        (HEAD + "2 2\n", "numbers of rows"),
        (HEAD + "2 2 2\n1 1 1\n", "header says 2"),
        (HEAD + "2 2 2\n2 1 1\n1 1 1\n", "in order"),
        (HEAD + "2 2 1\n1 3 1\n", "outside"),
        (HEAD + "2 2 1\n0 1 1\n", "from 1"),
        (HEAD + "2 2 1\n1 1 0,5\n", "0,5"),
        (HEAD + "2 2 1\n1 1 nan\n", "finite"),
    ],
)
def test_bad_matrix_market(tmp_path, text, message):
    (tmp_path / "c.mm").write_text(text)
    with pytest.raises(ValueError, match=message):
        list(MmCorpus(tmp_path / "c.mm"))


def test_a_stale_index_is_noticed(tmp_path):
    MmCorpus.serialize(path := tmp_path / "c.mm", [[(0, 1)], [(1, 1)]])
    MmCorpus.save_corpus(path, [[(0, 1), (1, 2)], [(1, 3)]])
    with pytest.raises(ValueError, match="has changed"):
        MmCorpus(path)[1]


def test_text_corpus_matches_gensim(tmp_path):
    (path := tmp_path / "c.txt").write_text("The Café opened.\n\nCafe  prices: 3 euros\n", "utf-8")
    for metadata in False, True:
        ours, theirs = (
            kind(str(path), None, metadata) for kind in (TextCorpus, gensim.corpora.TextCorpus)
        )
        assert (list(ours), len(ours)) == (list(theirs), 3)
        assert_same(ours.dictionary, theirs.dictionary)
    assert list(ours.sample_texts(3)) == [["cafe", "opened"], [], ["cafe", "prices", "euros"]]


@given(filled_documents)
def test_conversions_match_gensim(texts):
    terms = Dictionary(texts)
    corpus, theirs = list(terms.corpus2bow(texts)), gensim.matutils
    dense = matutils.corpus2dense(corpus, len(terms))
    assert np.array_equal(dense, theirs.corpus2dense(corpus, len(terms)))
    assert list(matutils.Dense2Corpus(dense)) == corpus
    assert list(matutils.Sparse2Corpus(matutils.corpus2csc(corpus))) == corpus
    for norm in "l1", "l2", "unique":
        scaled = ([side.unitvec(bag, norm) for bag in corpus] for side in (matutils, theirs))
        assert_same_bags(*scaled)
    assert matutils.cossim(corpus[0], corpus[-1]) == pytest.approx(
        theirs.cossim(corpus[0], corpus[-1])
    )
    rebuilt = Dictionary.from_corpus(corpus, terms)
    assert_same(rebuilt, terms)


@pytest.mark.parametrize("bag", [[(-1, 1)], [(0.5, 1)], [(2**31, 1)], [(0, np.nan)], [(9, 1)]])
def test_bad_pairs_are_refused(bag):
    with pytest.raises(ValueError, match="id"):
        matutils.corpus2csc([bag], 5)


def test_an_empty_text_file_is_no_dictionary(tmp_path):
    (tmp_path / "terms.txt").touch()
    with pytest.raises(ValueError, match=r"terms\.txt is empty"):
        Dictionary.load_from_text(tmp_path / "terms.txt")
