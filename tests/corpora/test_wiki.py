import bz2
import contextlib
import gzip
import io
import os
import pickle
import random
import threading
import tracemalloc
from xml.sax.saxutils import escape

import pytest
from gensim.corpora import wikicorpus as theirs
from gensim.test.utils import datapath

from fastsem.corpora import MmCorpus
from fastsem.corpora import wikicorpus as ours
from fastsem.corpora.wikicorpus import WikiCorpus
from fastsem.formats import bzip2
from fastsem.formats.mediawiki import article_texts

TABLES = datapath("enwiki-table-markup.xml.bz2")
DUMPS = [
    TABLES,
    datapath("bgwiki-latest-pages-articles-shortened.xml.bz2"),
    datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"),
]
HEAD = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="de">
<siteinfo><namespaces><namespace key="1">Talk</namespace><namespace key="6">Datei</namespace>
<namespace key="14">Kategorie</namespace></namespaces></siteinfo>
"""
WORDS = """[ ] [[ ]] [[ ]] { } {{ }} {| |} |- | | || ! !! < > /> <!-- --> : :// - _ 1 ٣ é 語 a fr
<ref <ref> </ref> <math> </math> <nowiki> </nowiki> [http:// [[Category: [[de: x]] [[File:? [[image?
style= colspan scope= bgcolor '' == __A__ &amp; &#91;"""
PIECES = [*WORDS.split(), " ", " ", "  ", "\n", "\n", "\n", "\t", "\0", "\n[[fr:y]]", "\n|"]


def page(*texts, title="Katze", extra="<ns>0</ns>"):
    revisions = "".join(f"<revision><text>{escape(text)}</text></revision>" for text in texts)
    return f"<page><title>{title}</title>{extra}<id>7</id>{revisions}</page>\n"


def dump(*pages):
    return (HEAD + "".join(pages) + "</mediawiki>\n").encode()


def prose(data, threads=1):
    return list(article_texts(io.BytesIO(data), "de.xml", threads))


@pytest.mark.parametrize("path", DUMPS)
def test_tokens_and_dictionary_are_gensims(path):
    expected = theirs.WikiCorpus(path, processes=1, dictionary={}, metadata=True)
    expected = list(expected.get_texts())
    for processes in 1, 2, 4:
        corpus = WikiCorpus(path, processes, dictionary={}, metadata=True)
        assert list(corpus.get_texts()) == expected
    corpus, words = WikiCorpus(path), theirs.Dictionary(tokens for tokens, _ in expected)
    assert corpus.dictionary.token2id == words.token2id
    assert list(corpus) == [words.doc2bow(tokens) for tokens, _ in expected]
    assert len(corpus) == len(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"lower": False, "token_min_len": 1, "token_max_len": 4},
        {"article_min_tokens": 0, "filter_namespaces": ("1",)},
        {"article_min_tokens": 3000, "filter_namespaces": False},
        {"filter_articles": lambda page, **keys: "vote" in page.find(keys["title_path"]).text},
    ],
)
def test_options_are_gensims(options):
    expected = theirs.WikiCorpus(TABLES, processes=1, dictionary={}, **options).get_texts()
    assert list(WikiCorpus(TABLES, dictionary={}, **options).get_texts()) == list(expected)


def test_random_markup_is_cleaned_as_gensim_cleans_it():
    rng = random.Random(0)
    for _ in range(int(os.environ.get("WIKI_CASES", 5000))):
        pieces = rng.sample(PIECES, rng.randint(3, 20))
        # Files get distinct names: gensim may change the wrong one of two that are the same.
        chosen = enumerate(rng.choices(pieces, k=rng.randint(0, 25)))
        text = "".join(piece.replace("?", f"{n}.") for n, piece in chosen)
        flags = rng.random() < 0.5, rng.random() < 0.5
        assert ours.remove_template(text) == theirs.remove_template(text), text
        assert ours.tokenize(text, 1, 5, flags[0]) == theirs.tokenize(text, 1, 5, flags[0]), text
        assert ours.remove_file(text) == theirs.remove_file(text), text
        assert ours.filter_wiki(text, *flags) == theirs.filter_wiki(text, *flags), text
        assert ours.find_interlinks(text) == theirs.find_interlinks(text), text
        assert len(ours.Markup(text).as_prose([b"File:", b".a"])) <= len(text)


def test_pages_and_their_filters_are_gensims():
    def pages(module, *filters):
        with bz2.open(DUMPS[1]) as file:
            return list(module.extract_pages(file, *filters))

    def noting(calls):
        return lambda page, **keys: calls.append((keys, [(e.tag, e.attrib) for e in page.iter()]))

    assert pages(ours) == pages(theirs)
    assert pages(ours, ["0"], noting(seen := [])) == pages(theirs, ["0"], noting(expected := []))
    assert seen == expected
    title, text, number = pages(ours)[0]
    assert ours.process_article((text, title, number)) == theirs.process_article(
        (text, title, number)
    )
    assert ours.get_namespace(seen[0][0]["page_tag"]) == seen[0][0]["namespace"]
    for text in None, "{{Lesenswert}}", "a {{Exzellent|2010}} b", "{{Exzellent", "{{Other}}":
        assert ours.filter_example(None, text) == theirs.filter_example(None, text)


def test_unclosed_markup_is_not_searched_again_and_again():
    """Each of these would take hours if it were."""
    for piece in [*PIECES, "<ref ", "<ref/>", "  !", "[a://", "[[a:", "<a ", "\n[[fr:a]]x"]:
        markup = ours.Markup(piece * 200_000 + " end")
        assert len(markup.as_prose([])) <= len(piece) * 200_000 + 4
        kept = ours.remove_markup(piece * 200_000 + "\n\nend")
        assert kept.endswith("end") != piece.startswith("{{" if piece != "{" else "{")


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("'''A''' [[b|c]]s and [[d]]", "A cs and d"),
        ("== A ==\n* b\n#: c\n\n----\n__NOTOC__d", "A \nb\nc\nd"),
        ("a{{b|{{c}}|{d}}e {{f g", "ae f g"),
        ("a<ref name=x>b<br/>c</ref> d<ref name=x /> e<ref>f</ref>", "a d e"),
        ("1 < 2, 3 > 2<br>H<sub>2</sub>O<!-- {{ -->", "1 < 2, 3 > 2 H2O"),
        ("a<math>{{x}</math> b &lt;i&gt; &amp; &eacute;&#x41;", "a b <i> & éA"),
        ("a[[Datei:x|mini|[[b]] c]][[Bild:x.JPG|d]][[kategorie:E| ]]\n[[en:Cat]]", "a"),
        ("[[Star Trek: Voyager]] [https://example.org site]", "Star Trek: Voyager  site"),
        ('{| class="x"\n|+t\n|-\n!a!!b\n|-\n|align=left|[[c|d]]||style=x\n|}', "t\na\nb\nd"),
    ],
)
def test_prose(markup, text):
    assert prose(dump(page(markup))) == [text]


@pytest.mark.parametrize("threads", [1, 2, 4])
def test_only_the_last_revisions_of_articles_are_prose(threads):
    data = dump(
        page("first", "second", "third", "last"),
        page("#WEITERLEITUNG [[A]]", extra='<ns>0</ns><redirect title="A"/>'),
        page("#redirect [[A]]"),
        page("talk", extra="<ns>1</ns>"),
        page("old talk", title="Talk:Katze", extra=""),
        page("old article", extra=""),
        *(page(f"{number} " * 100) for number in range(2000)),
    )
    numbered = [(f"{number} " * 100).strip() for number in range(2000)]
    assert prose(data, threads) == ["last", "old article", *numbered]
    assert next(ours.extract_pages(io.BytesIO(data))) == ("Katze", "first", "7")


def test_dumps_as_they_are_stored(tmp_path):
    data = dump(page("Käse &amp; [[Brot]]"))
    halves = bz2.compress(data[:300]) + bz2.compress(data[300:])
    forms = {"a.xml": data, "a.xml.gz": gzip.compress(data), "multistream.xml.bz2": halves}
    forms["windows.xml"] = b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")
    forms["unnamed"] = halves
    forms["utf16.xml"] = data.decode().encode("utf-16")
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
    for source in *(tmp_path / name for name in forms), io.BytesIO(data):
        corpus = WikiCorpus(source, article_min_tokens=1, filter_namespaces=[0])
        assert list(corpus.get_texts()) == [["käse", "brot"]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (dump(page("a"), page("b"))[:-30], "line 5: .* truncated"),
        (dump(page("a"), "<page></title>"), "line 5: .* mismatched tag"),
        (dump(page("a", title="")), "line 4: .* no title"),
        (dump(page("a")).replace(b">a<", b">\xff<"), "line 4: .* not well-formed"),
        (b"<html></html>", "line 1: .* starts with <html>"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>' + dump(), "line 1: .* DOCTYPE"),
        (b'<?xml version="1.0" encoding="x"?>' + dump(), "line 1: .* encoding"),
        (b'<?xml version="1.0" encoding="big5"?>' + dump(), "line 1: .* encoding"),
        (b"", "line 1: .* no element"),
    ],
)
def test_a_malformed_dump_is_an_error_with_its_line(tmp_path, data, message):
    (tmp_path / "de.xml").write_bytes(data)
    with pytest.raises(ValueError, match=f"de.xml, {message}"):
        WikiCorpus(tmp_path / "de.xml")


def test_memory_does_not_grow_with_pages_or_revisions():
    file = io.BytesIO(dump(page(*["word " * 2000] * 1000), *[page("word " * 2000)] * 1000))
    tracemalloc.start()
    count = sum(1 for _ in article_texts(file, "", 2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1001
    assert peak < 8 << 20


def test_leaving_early_leaves_no_thread():
    before = set(threading.enumerate())
    assert next(WikiCorpus(DUMPS[2], 4, dictionary={}).get_texts())[0] == "anarchism"
    assert set(threading.enumerate()) <= before


def test_any_tokenizer_works_without_a_main_guard(python):
    script = """
        import multiprocessing, sys
        from fastsem.corpora.wikicorpus import WikiCorpus
        multiprocessing.set_start_method("spawn")
        loaded = []
        split = lambda text, *options: [*loaded, *options, *text.split()]
        loaded.append("late")
        texts = [WikiCorpus(sys.argv[1], n, dictionary={}, tokenizer_func=split) for n in (1, 2)]
        one, two = (list(corpus.get_texts()) for corpus in texts)
        print(one == two, len(two), two[0][:4])
    """
    assert python(script, TABLES) == "True 5 ['late', 2, 15, True]"


def test_saving_sampling_and_serializing(tmp_path):
    corpus = WikiCorpus(TABLES)
    bags, texts = list(corpus), list(corpus.get_texts())
    corpus.save(tmp_path / "ours")
    theirs.WikiCorpus(TABLES, processes=1).save(str(tmp_path / "theirs"))
    for name in "ours", "theirs":
        assert list(WikiCorpus.load(tmp_path / name)) == bags
    assert list(pickle.loads(pickle.dumps(corpus))) == bags
    MmCorpus.serialize(tmp_path / "wiki.mm", corpus)
    assert list(MmCorpus(tmp_path / "wiki.mm")) == bags
    sample = list(corpus.sample_texts(3, seed=1))
    assert len(sample) == 3
    assert sample == [tokens for tokens in texts if tokens in sample]
    assert corpus.preprocess_text("A [[b|Cat]]") == ["cat"]


def unpacked(data, step=1 << 16):
    pieces = (data[at : at + step] for at in range(0, len(data), step))
    return b"".join(bzip2.decompress(pieces, "a.bz2", 3))


def test_bzip2_blocks_are_found_at_every_bit_and_across_reads():
    rng = random.Random(0)
    parts = [rng.randbytes(size) for size in range(60)]
    for step in 1, 2, 7, 100:
        assert unpacked(b"".join(map(bz2.compress, parts)), step) == b"".join(parts)
    long = bytes(rng.choices(b"abcdefg", k=2_000_000))
    assert unpacked(bz2.compress(long, 1)) == long


def test_bzip2_data_that_looks_like_a_mark():
    """A block lists the bytes that it uses, as bits. These spell the mark of a block."""
    used = [byte for byte in range(48) if 0x314159265359 >> (47 - byte) & 1]
    packed = bz2.compress(bytes(used) * 9)
    assert len(list(bzip2._marks(packed, 0))) == 3
    assert unpacked(packed * 2) == bytes(used) * 18


def test_damaged_bzip2_is_never_misread():
    text = bytes(random.Random(0).choices(b"abc", k=200))
    packed = bz2.compress(text) * 2
    for bit in range(8 * len(packed)):
        flipped = bytearray(packed)
        flipped[bit // 8] ^= 1 << bit % 8
        with contextlib.suppress(ValueError, EOFError):
            assert unpacked(bytes(flipped)) == text * 2
    for size in 0, 3, 20, len(packed) - 20, len(packed) - 2:
        with pytest.raises(EOFError, match=r"a\.bz2 is truncated"):
            unpacked(packed[:size])
