import io
import json

import numpy as np
import pytest
from click.testing import CliRunner

from fastsem.cli import main
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.models import KeyedVectors

PAIRS = [("cat", "dog", 7.5), ("hot", "new york", 1.0), ("old", "cat", 0.25), ("dog", "hot", 4.0)]
SIMLEX = "word1 word2 POS SimLex999 conc(w1) conc(w2) concQ Assoc(USF) SimAssoc333 SD(SimLex)\n"
SIMLEX = SIMLEX.replace(" ", "\t"), "{a}\t{b}\tN\t{s}\t2.7\t{n}.8\t2\t7.25\t1\t0.41"


def text(top, line):
    rows = (
        line.format(a=a, b=b, s=s, n=n, c=str(s).replace(".", ","))
        for n, (a, b, s) in enumerate(PAIRS)
    )
    return top + "".join(f"{row}\n" for row in rows)


def read(content, *options):
    return read_word_pairs(io.StringIO(content), *options)


@pytest.mark.parametrize(
    ("top", "line"),
    [
        SIMLEX,
        ("Word 1,Word 2,Human (mean)\n", "{a},{b},{s}"),
        ("Word 1,Word 2,Human (mean),1,2,3\n", "{a},{b},{s},9,6,8"),
        ("\ufeffsep=;\r\nMy pairs;;\r\n;;\r\n", "{a};{b};{c};;\r"),
        ("# two, words, 1\n", "{a}\t{b}\t{s}"),
        ("", '"{a}","{b}","{s}"'),
        ("", '{a}, "{b}", "{c}"'),
        ("", '{a} "{b}"  {s}'),
        ("", "{s},{a},{b}"),
        ("", "{a}|{s}|{b}"),
        ("", "{a},{b},{s},note {n}"),
        ("", "{a}\t{b}\tV\t{s}\tSYNONYMS"),
        ("", "i\t{a}\t{b}\t{s}"),
        ("", "{a}\t{b}\t{s}\t7\t8\t{n}"),
        (",first,second,judged\n", "{n},{a},{b},{s}"),
        ("id,W1,W2,frequency,Score\n", "p{n},{a},{b},1{n},{s}"),
    ],
)
def test_layouts(top, line):
    assert read(text(top, line)) == PAIRS


def test_odd_words():
    assert read('1\t2\t3\n"\tit\'s, "x"\t-1e-1\n7\t8\t9\n') == [
        ("1", "2", 3),
        ('"', 'it\'s, "x"', -0.1),
        ("7", "8", 9),
    ]
    assert read("a::b::1\n", "::") == [("a", "b", 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text("a,b,c,d\n", "{a},{b},1{n},{s}"), "head them word1"),
        (text("", "p{n},{a},{b},{s}"), "head them word1"),
        (text("", "{a},{b},{c}"), "line 1: expected two words and a score"),
        ("a;b;1,234\nc;d;987\n", "line 1: the comma"),
        ("a\tb\t1.5\nc\td\t2,5\n", "line 2: the comma"),
        ("a,b,1\nc,d,2\ne,f,nan\n", "line 3"),
        ("a,b,1x\nc,d,2\ne,f,3\n", "line 1"),
        ("a,b,n/a\nc,d,2\ne,f,3\n", "line 1"),
        ("x,y,z\na,b,\nc,d,2\ne,f,3\n", "line 2"),
        (text("word2,POS,score,SD\n", "{b},N,{s},0.{n}"), "head them word1"),
        ("just words\n", "no line of two words"),
        ("", "no line of two words"),
    ],
)
def test_what_is_unclear_is_refused(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_given_delimiter_is_the_only_one():
    with pytest.raises(ValueError, match="right delimiter"):
        read("a,b,1\n", "\t")


def test_folders_as_they_are_published(tmp_path):
    vectors = KeyedVectors(4)
    vectors.add_vectors(
        ["cat", "dog", "hot", "new york", "old"], np.random.default_rng(0).random((5, 4))
    )
    vectors.save(tmp_path / "vectors")
    for name, content in {
        "README.txt": "SimLex-999 has 10 columns\n: as follows",
        "instructions.txt": "Give 0 to 10",
        "SimLex-999.txt": text(*SIMLEX),
        "combined.csv": text("Word 1,Word 2,Human (mean)\n", "{a},{b},{s}"),
        "combined.tab": text("Word 1\tWord 2\tHuman (mean)\n", "{a}\t{b}\t{s}"),
    }.items():
        (tmp_path / name).write_text(content)
    expected = vectors.evaluate_word_pairs(io.StringIO(text("", "{a}\t{b}\t{s}")))[1][0]
    assert vectors.evaluate_word_pairs(tmp_path / "SimLex-999.txt")[1][0] == expected
    line = ["evaluate", str(tmp_path / "vectors"), "-t", str(tmp_path), "--json"]
    scores = json.loads(CliRunner().invoke(main, line).stdout)
    assert [score["value"] for score in scores] == [expected] * 3
