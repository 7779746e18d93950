import itertools
import unicodedata

import gensim
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastsem
from fastsem import utils
from fastsem.corpora import Dictionary, EncodedCorpus, RawText, Tokenizer, splitting, text_source
from fastsem.models import Word2Vec
from fastsem.parsing import preprocessing

TRICKY = (
    "abcyeS _-'.<>=1²٣ \t\r\n\0\xa0\xad\u0301\u0338\u200d\u2019\u2028ÉİßΣσ한하हिं"  # noqa: RUF001
    "中文ไ่\U0001d400\ufeff"
)
texts = st.text(st.sampled_from(TRICKY), max_size=40) | st.text(max_size=20)


@given(texts, st.booleans(), st.integers(0, 3), st.integers(1, 16))
def test_simple_tokenisers_match_gensim(text, flag, shortest, longest):
    options = flag, shortest, longest
    assert utils.simple_preprocess(text, *options) == gensim.utils.simple_preprocess(text, *options)
    assert list(utils.tokenize(text, flag, flag)) == list(gensim.utils.tokenize(text, flag, flag))
    assert utils.deaccent(text.encode()) == gensim.utils.deaccent(text)


def test_every_character_is_a_letter_or_not_as_gensim_says():
    text = " ".join(f"x{chr(point)}y" for point in range(0x20000))
    assert utils.simple_preprocess(text) == gensim.utils.simple_preprocess(text)


@pytest.mark.parametrize(
    "name",
    [
        *("remove_stopwords", "strip_punctuation", "strip_tags", "strip_short", "strip_numeric"),
        *("strip_non_alphanum", "strip_multiple_whitespaces", "split_alphanum", "stem_text"),
        *("lower_to_unicode", "split_on_space", "preprocess_string"),
    ],
)
@given(texts)
def test_filters_match_gensim(name, text):
    assert getattr(preprocessing, name)(text) == getattr(gensim.parsing.preprocessing, name)(text)


def test_stems_and_stop_words_match_gensim():
    stems = "a y by sy tr hop fil agr controll relat ration happ siz troubl é ann fall e ee"
    endings = """s sses ies ss eed ed ing y ational tional enci anci izer bli abli alli entli eli
    ousli ization ation ator alism iveness fulness ousness aliti iviti biliti logi icate ative alize
    iciti ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ion ou ism ate iti
    ous ive ize e ll"""
    parts = ["", *stems.split()], ["", *endings.split()], ["", *endings.split()]
    text = " ".join(map("".join, itertools.product(*parts)))
    assert preprocessing.stem_text(text) == gensim.parsing.stem_text(text)
    assert preprocessing.STOPWORDS == gensim.parsing.preprocessing.STOPWORDS


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("A AÇÃO é do guarda-chuva!", {}, "a ação é do guarda-chuva"),
        ("A AÇÃO não é nao.", {"strip_accents": True, "stop_words": ["Não"]}, "a acao e"),
        ("그는 책을 읽고, 또 썼다.", {"strip_accents": True}, "그는 책을 읽고 또 썼다"),
        ("Anak-anak mempertanggungjawabkannya - ya", {}, "anak-anak mempertanggungjawabkannya ya"),
        ("हिन्दी भाषा। தமிழ் ไม่ใช่ がぎ", {"strip_accents": True}, "हिन्दी भाषा தமிழ் ไม่ ม่ใ ใช่ がぎ"),
        ("我在北京。猫, GPU-加速2倍", {"min_len": 3}, "我在 在北 北京 猫 gpu 加速 倍"),
        (
            "東京タワーへ 大韓民國은",
            {"stop_words": ["ーへ"]},
            "東京 京タ タワ ワー 大韓 韓民 民國 은",
        ),
        ("我在北京。ไม่ใช่", {"character_pairs": False}, "我在北京 ไม่ใช่"),
        ("The cat", {"stop_words": "english"}, "cat"),
        ("Não é o gato", {"stop_words": "Portuguese", "strip_accents": True}, "gato"),
        ("그리고 고양이", {"stop_words": "korean"}, "고양이"),
        ("kucing yang dan", {"stop_words": "id"}, "kucing"),
        ("Мо\u0301й ΛΌΓΟΣ Việt كَتَبَ", {"strip_accents": True}, "мой λογος viet كتب"),  # noqa: RUF001
        ("İstanbul co\xadop می\u200cروم", {}, "istanbul coop می\u200cروم"),
        (
            "Don\u2019t B2B a-b",
            {"joiners": "'", "digits": False, "lowercase": False},
            "Don't B B a b",
        ),
        ("a bb ccc dddd", {"min_len": 2, "max_len": 3}, "bb ccc"),
    ],
)
def test_languages(form, text, options, expected, tmp_path):
    text, tokenizer = unicodedata.normalize(form, text), Tokenizer(**options)
    (path := tmp_path / "raw.txt").write_bytes(f"\ufeff{text}\r\n\r\n".encode())
    assert tokenizer(text) == expected.split()
    for corpus in RawText([text], tokenizer=tokenizer), RawText(None, path, tokenizer):
        assert list(EncodedCorpus(corpus)) == [expected.split()]


@given(st.lists(texts, max_size=5), st.booleans(), st.booleans(), st.sampled_from(["", "-", "'_"]))
def test_the_native_route_gives_the_tokenizers_words(texts, first, second, joiners):
    tokenizer = Tokenizer(first, second, ["a", "É"], joiners=joiners, digits=first or second)
    expected = EncodedCorpus(list(map(tokenizer, texts)))
    found = EncodedCorpus(RawText(iter(texts), tokenizer=tokenizer))
    assert (list(found), found.token_counts()) == (list(expected), expected.token_counts())
    assert found.tokens == expected.tokens


def test_long_input_is_the_same_when_tables_are_forgotten(sentences, monkeypatch, tmp_path):
    monkeypatch.setattr(splitting, "_MOST_CHUNK_BYTES", 100)
    monkeypatch.setattr(text_source, "_MOST_REMEMBERED", 10)
    texts = [", ".join(words).upper() + "." for words in sentences] * 3
    (path := tmp_path / "raw.txt").write_text("\n".join(texts))
    for corpus in RawText(texts), RawText(corpus_file=path):
        assert list(corpus) == sentences * 3
        assert vars(Dictionary(corpus)) == vars(Dictionary(sentences * 3))


@pytest.mark.parametrize("wrap", [list, iter, lambda texts: dict.fromkeys(texts).keys()])
def test_raw_text_trains_as_its_tokens_do(sentences, wrap):
    texts = wrap([", ".join(words) for words in sentences])
    ours, plain = (Word2Vec(c, workers=1, epochs=2) for c in (RawText(texts), sentences))
    assert ours.wv.index_to_key == plain.wv.index_to_key
    assert ours.loss_history == pytest.approx(plain.loss_history, rel=0.02)


def test_lines_stop_word_files_and_saving(tmp_path):
    (tmp_path / "stop.txt").write_bytes("\ufeffO\r\n\r\nnão, de\r\n".encode())
    (tmp_path / "raw.txt").write_text("O gato\n\n...\nnão de\nfim", "utf-8")
    Tokenizer(stop_words=tmp_path / "stop.txt").save(tmp_path / "saved")
    options = {"corpus_file": tmp_path / "raw.txt", "tokenizer": fastsem.load(tmp_path / "saved")}
    assert list(RawText(**options)) == [["gato"], ["fim"]]
    assert list(RawText(**options, keep_empty=True)) == [["gato"], [], [], [], ["fim"]]


def test_mistakes_are_named(tmp_path):
    (tmp_path / "old.txt").write_bytes(b"ok\ncaf\xe9\n")
    with pytest.raises(UnicodeDecodeError, match="line 2"):
        list(RawText(corpus_file=tmp_path / "old.txt"))
    with pytest.raises(TypeError, match="corpus_file"):
        RawText("some text")
    with pytest.raises(TypeError, match="must be a string"):
        list(RawText([["tokens"]]))
    with pytest.raises(ValueError, match=r"klingon.*korean"):
        Tokenizer(stop_words="klingon")
    with pytest.raises(ValueError, match="white space"):
        utils.save_as_line_sentence([["new york"]], tmp_path / "lines.txt")
