import bz2
import gzip
import io
import lzma
import mmap
import pickle
import sys
from collections import Counter

import numpy as np
import pytest
from gensim.models import word2vec as reference
from hypothesis import given
from hypothesis import strategies as st

from fastsem.corpora import (
    EncodedCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    TextFiles,
    splitting,
    text_source,
)
from fastsem.formats.corpus import lines

SPACES = "".join(filter(str.isspace, map(chr, range(sys.maxunicode + 1))))
NEAR_MISSES = "\0\x08\x1b\x7f\x84\xa1é\u1681\u180e\u200b\u2027\u2060\u3001한😀"
texts = st.text(st.sampled_from(SPACES + NEAR_MISSES + "ab" * 30), max_size=200)


def split(text):
    return [line.split() for line in io.StringIO(text, newline=None) if line.split()]


def assert_encodes(corpus, expected):
    counts = Counter(token for sentence in expected for token in sentence)
    assert list(corpus) == expected
    assert list(zip(corpus.tokens, corpus.counts, strict=True)) == list(counts.items())


@given(texts, st.integers(1, 9), st.integers(1, 3))
def test_tokens_are_those_of_str_split_wherever_blocks_end(text, block_size, workers):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_FIRST_BLOCK", block_size)
        patch.setattr(splitting, "_SMALL_BUNDLE", 2 * block_size)
        reader = LineSentence(io.BytesIO(text.encode()))
        assert_encodes(EncodedCorpus(reader, workers=workers), split(text))
        assert list(reader) == split(text)


def test_every_character_is_a_space_or_not_as_python_says():
    characters = (chr(n) for n in range(sys.maxunicode + 1) if not 0xD800 <= n < 0xE000)
    text = "".join(f"a{character}b " for character in characters)
    assert_encodes(EncodedCorpus(LineSentence(io.StringIO(text), None), workers=3), split(text))


@given(
    st.lists(
        st.lists(st.text(max_size=12) | st.integers(-3, 3) | st.integers() | st.tuples(st.none()))
    )
)
def test_any_hashable_is_a_token(sentences):
    assert_encodes(EncodedCorpus(sentences), sentences)


def test_tokens_are_equal_when_python_says_so():
    corpus = EncodedCorpus([["a", np.str_("a"), "\0a", "a\0", "\u0100", "\0\1", "\ud800", 1, "1"]])
    assert corpus.counts.tolist() == [2] + [1] * 7
    numbers = EncodedCorpus([[0, "\0" * 8, 2**70, -1, 0.0, False, np.int8(0), 2**70, -1.0]])
    assert numbers.counts.tolist() == [4, 1, 2, 2]


def test_sentences_may_be_arrays_tuples_or_iterators():
    corpus = EncodedCorpus([np.array([1, 2]), (2, 3), iter([3]), np.array(["x"])])
    assert list(corpus) == [[1, 2], [2, 3], [3], ["x"]]
    assert list(map(type, corpus.tokens)) == [int, int, int, str]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(corpus_path, sentences, suffix, module):
    packed = corpus_path.with_suffix(f".{suffix}")
    packed.write_bytes(module.compress(corpus_path.read_bytes()))
    assert_encodes(EncodedCorpus(corpus_file=packed), sentences)
    packed.write_bytes(packed.read_bytes()[:-50])
    with pytest.raises(EOFError, match=packed.name):
        EncodedCorpus(corpus_file=packed)


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbfa b\nc\n", b"a b\r\nc\r\n", b"a b\rc", b"\n a\tb \n\n\nc\n \n"]
)
def test_files_as_people_save_them(data):
    assert list(LineSentence(io.BytesIO(data))) == [["a", "b"], ["c"]]
    assert next(iter(LineSentence(io.BytesIO(data), limit=2))) == ["a", "b"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_or_can_be_named(tmp_path, encoding):
    path = tmp_path / "old.txt"
    path.write_text("one\n\ncafé au lait\n", encoding)
    with pytest.raises(ValueError, match=r"(line 3 of .*old\.txt|old\.txt.*UTF-16).*encoding="):
        EncodedCorpus(corpus_file=path)
    assert list(TextFiles(path, encoding=encoding)) == [["one"], ["café", "au", "lait"]]
    with path.open(encoding=encoding) as file:
        assert list(LineSentence(file)) == [["one"], ["café", "au", "lait"]]


def test_many_files_never_join_their_sentences(tmp_path):
    for name, text in {"b": "\ufeffc d", "a": "a b", ".DS_Store": "junk", "c": ""}.items():
        (tmp_path / name).write_text(text, "utf-8")
    (tmp_path / "folder").mkdir()
    expected = [["a", "b"], ["c", "d"]]
    assert list(PathLineSentences(tmp_path)) == expected
    assert_encodes(EncodedCorpus(corpus_file=tmp_path), expected)
    assert_encodes(EncodedCorpus(corpus_file=[tmp_path / "b", str(tmp_path / "a")]), expected[::-1])


@pytest.mark.parametrize("options", [{}, {"max_sentence_length": 7}, {"limit": 10}, {"limit": 0}])
def test_readers_match_gensim(corpus_path, options):
    corpus_path.write_bytes(b"\n" + corpus_path.read_bytes())
    expected = list(reference.LineSentence(str(corpus_path), **options))
    assert list(LineSentence(corpus_path, **options)) == expected
    assert_encodes(EncodedCorpus(PathLineSentences(corpus_path.parent, **options)), expected)


def test_text8_matches_gensim(corpus_path):
    expected = list(reference.Text8Corpus(str(corpus_path), 777))
    assert list(Text8Corpus(corpus_path, 777)) == expected
    assert_encodes(EncodedCorpus(Text8Corpus(corpus_path, 777)), expected)


def test_a_subclass_of_a_reader_is_asked_for_its_own_sentences(corpus_path, sentences):
    class Shouting(LineSentence):
        def __iter__(self):
            return ([word.upper() for word in words] for words in super().__iter__())

    assert next(iter(EncodedCorpus(Shouting(corpus_path)))) == [w.upper() for w in sentences[0]]


def test_iterating_forgets_tokens_without_mixing_them_up(corpus_path, sentences, monkeypatch):
    monkeypatch.setattr(text_source, "_MOST_REMEMBERED", 10)
    assert list(LineSentence(corpus_path)) == sentences


@pytest.mark.parametrize("memory_limit", [0, 1_500_000])
def test_past_its_budget_a_corpus_is_a_mapped_file(sentences, memory_limit):
    corpus = EncodedCorpus(sentences * 10, memory_limit=memory_limit)
    assert isinstance(corpus.ids.base, mmap.mmap)
    assert_encodes(corpus, sentences * 10)
    assert list(pickle.loads(pickle.dumps(corpus))) == sentences * 10
    assert not isinstance(EncodedCorpus(sentences).ids.base, mmap.mmap)


def test_a_file_with_no_spaces_is_refused(monkeypatch):
    monkeypatch.setattr(lines, "_LONGEST_RUN", 1 << 20)
    with pytest.raises(ValueError, match="without a space"):
        EncodedCorpus(LineSentence(io.BytesIO(b"x" * (1 << 21))))


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        EncodedCorpus(corpus_file=tmp_path / "nowhere")
