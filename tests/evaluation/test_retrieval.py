"""nDCG, sentence correlation, and the files that they read."""

import contextlib
import io
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import ndcg_score
from specimens import LINES, table

from fastsem.evaluation import ndcg, read_judgements, read_queries, sentence_correlation
from fastsem.similarities import SentenceEncoder, TextIndex

QUERIES = {"7": 'a "b", c', "9": "d"}
JUDGEMENTS = {"7": {"x": 2, "y": 0}, "9": {"x": -1}}


def test_ndcg_is_scikit_learns(rng):
    index = TextIndex([f"all {'more ' * n}" for n in range(30)], "bm25")
    grades = rng.integers(0, 4, (5, 30))
    judged = {q: dict(enumerate(row)) for q, row in enumerate(grades.tolist())}
    expected = ndcg_score(grades[:4], [list(range(30, 0, -1))] * 4, k=7)
    found = ndcg(index, {str(q): "all" for q in (0, 1, 2, 3, 99)}, judged, 7)
    assert found == (pytest.approx(expected), 0.8)


def test_ids_that_do_not_meet_are_reported(caplog):
    index = TextIndex(LINES)
    with pytest.raises(ValueError, match="no query has judgements"):
        ndcg(index, {"q1": "a1"}, {"1": {"0": 1}})
    with pytest.raises(ValueError, match="no judged document is in the index"):
        ndcg(index, {1: "a1"}, {1: {"doc0": 1}})
    ndcg(index, {1: "a1", 2: "a2"}, {1: {"doc0": 1, 0: 1}, 3: {0: 1}})
    assert "such as 'doc0'" in caplog.text
    assert "number them alike" in caplog.text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.tsv", '7\ta "b", c\n9\td\n'),
        ("q.txt", '\ufeff7\ta "b", c\r\n\r\n9\td'),
        ("q.csv", '7,"a ""b"", c"\n9,d\n'),
        ("q.csv", 'My queries;\n;\nQuery;QID\n"a ""b"",\nc";7\nd;9\n'),
        ("q.txt", 'id,text,note\n7,"a ""b"", c",x\n9,d,y\n'),
        ("q.txt", '7;"a ""b"", c"\n9;d\n'),
        ("q.jsonl", '{"_id": "7", "text": "a \\"b\\", c"}\n{"_id": 9, "text": "d"}\n'),
        ("q.json", '[\n{"id": 7, "query": "a \\"b\\", c"},\n{"id": 9, "query": "d"}]'),
        (
            "topics",
            '<top><num> Number: 007\n<title> a "b",\nc\n<desc>x</top>'
            "<top><num>9</num><title>d</title></top>",
        ),
        ("q.txt", '\n\n\n\n\n\na "b", c\n\nd\n'),
    ],
)
def test_layouts_of_queries(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_queries(tmp_path / name) == QUERIES


@pytest.mark.parametrize(
    "text",
    [
        "7 0 x 2\n7 Q0 y 0\n9 0 x -1\n",
        "\ufeff# grades\r\n7\t0  x\t2\r\n\r\n7 0 y 0\r\n9 0 x -1\r\n7 0 x 2",
        "score,doc_id,note,qid\n2,x,,7\n0,y,a,7\n-1,x,b,9\n",
        "query-id\tcorpus-id\tscore\n7\tx\t2\n7\ty\t0\n9\tx\t-1\n",
        'Judgements;;\nq;d;grade\n"7";x;2,0\n;;\n7;y;0\n9;x;-1\n',
    ],
)
def test_layouts_of_judgements(text):
    assert read_judgements(io.BytesIO(text.encode())) == JUDGEMENTS


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_queries, "", "no queries"),
        (read_queries, "1\ta\n1\tb", "line 2: the id '1' is given twice"),
        (read_queries, "1\ta\nb", "line 2: expected the columns"),
        (read_queries, '{"id": 1, "body": "a"}', "row 1: expected a string"),
        (read_judgements, "a b c d", "no judgements"),
        (read_judgements, "1 0 x 1\n1 x 1", "line 2: expected"),
        (read_judgements, "1 0 x 0.5", "line 1: expected"),
        (read_judgements, "1 Q0 x 1 2.5 run\n1 Q0 y 2 1.5 run", "line 1: expected 4"),
        (read_judgements, "1 0 x NaN\n1 0 y 1", "line 1: expected"),
        (read_queries, "My title\t\n1\ta", "'My title' is empty"),
        (read_judgements, "1 0 x 1\n1 0 x 0", "line 2: 'x' has another grade"),
    ],
)
def test_malformed_files(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(io.BytesIO(text.encode()))


@pytest.mark.parametrize("read", [read_queries, read_judgements])
@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([*'\t\n\r ,;"1x\0{}[]:', "id", "text", '{"text"', "<top>", "</top>"]))
)
def test_any_file_is_read_or_refused(read, pieces):
    with contextlib.suppress(ValueError):
        assert read(io.BytesIO("".join(pieces).encode()))


def test_sentence_correlation():
    encoder = SentenceEncoder(table(list("abcd")), "mean")
    pairs = [("A b, c.", "a"), ("d", "b c"), ("a", "a a"), ("c", "d a")]
    rows = "".join(f'{n},"{one}","{other}",{n}.5\n' for n, (one, other) in enumerate(pairs))
    file = io.BytesIO(f"id,sentence1,sentence2,score\n{rows}9,a,unknown,1\n".encode())
    expected = stats.spearmanr([encoder.similarity(*pair) for pair in pairs], range(4))[0]
    assert sentence_correlation(encoder, file) == (pytest.approx(expected), 0.8)
    value, coverage = sentence_correlation(encoder, io.BytesIO(b"x y\tz\t1\n"))
    assert (math.isnan(value), coverage) == (True, 0)
