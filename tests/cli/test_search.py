"""`fastsem search`, and `fastsem evaluate` on queries and sentences."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from specimens import table

import fastsem
from fastsem.cli import main
from fastsem.similarities import TextIndex

ROWS = pd.DataFrame(
    {
        "id": [10, 20, 30, 40],
        "title": ["Cats", "Dogs, big", "Blank", "Both\x1b[0m"],
        "text": ["Cats purr.", "Dogs bark.", "", "Cats chase dogs and cats."],
    }
)
WRITERS = {
    "rows.jsonl": lambda path: ROWS.to_json(path, orient="records", lines=True),
    "rows.json": lambda path: ROWS.to_json(path, orient="records"),
    "rows.csv": lambda path: ROWS.to_csv(path, index=False, sep=";", encoding="utf-8-sig"),
    "rows.tsv.gz": lambda path: ROWS.to_csv(path, index=False, sep="\t"),
    "rows.parquet": ROWS.to_parquet,
    "rows.arrow": ROWS.to_feather,
}
BUILD = "search rows.jsonl --by bm25 --id-field id --show title -o index.model"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WRITERS["rows.jsonl"]("rows.jsonl")
    table(["cats", "dogs", "purr", "kitten"]).save("words.kv")
    Path("queries.tsv").write_text("q1\tcats\nq2\tbark\n")


def run(line, code=0, **options):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False, **options)
    assert result.exit_code == code, result.output
    return result


def found(line, **options):
    results = json.loads(run(f"{line} --json", **options).stdout)
    return {query: [str(hit["document"]) for hit in hits] for query, hits in results.items()}


@pytest.mark.parametrize("name", WRITERS)
def test_ids_and_fields_of_every_table(name):
    WRITERS[name](name)
    printed = run(f"search {name} --by bm25 --id-field ID --show title -q dogs").stdout
    assert [line.split(None, 2)[1:] for line in printed.splitlines()] == [
        ["20", "Dogs, big"],
        ["40", "Both\\x1b[0m"],
    ]
    if not name.endswith(".gz"):
        piped = found("search - --id-field id -q purr", input=Path(name).read_bytes())
        assert piped == {"purr": ["10"]}


def test_a_file_of_queries_a_filter_and_a_run():
    run(BUILD)
    assert found("search index.model --queries queries.tsv") == {"q1": ["10", "40"], "q2": ["20"]}
    assert found("search index.model --queries - --only 40", input="cats\n") == {"1": ["40"]}
    assert found("search index.model -q cats --b 0 --k1 9") == {"cats": ["40", "10"]}
    score = fastsem.load("index.model").search("bark")[0][1]
    last = run("search index.model --queries queries.tsv --trec").stdout.splitlines()[-1]
    assert last == f"q2 Q0 20 1 {score:.9g} fastsem"


def test_updates():
    run(BUILD)
    Path("new.csv").write_text("id,title,text\n20,Cats now,Cats again\n50,Birds,Birds sing\n")
    Path("gone.txt").write_text("10\r\n\r\n30\r\n")
    change = "--add new.csv --id-field id --remove-from gone.txt"
    assert found(f"search index.model {change} -q cats") == {"cats": ["40", "20"]}
    assert fastsem.load("index.model").ids == [10, 20, 30, 40]
    run(f"search index.model {change} --in-place")
    index = fastsem.load("index.model")
    assert (index.ids, index.fields_of(20)["title"]) == ([40, 20, "50"], "Cats now")


def test_vectors_and_stems():
    assert found("search rows.jsonl --by mean --vectors words.kv -q purr -n 9")["purr"]
    pytest.importorskip("Stemmer")
    line = "search rows.jsonl --by bm25+sif --vectors words.kv --vector-weight 0 --stem english"
    assert found(f"{line} -q barking") == {"barking": ["1"]}


def test_an_index_from_python_is_printed():
    TextIndex(["cats"], ids=["a"], fields={"score": [5]}).save("own.model")
    assert run("search own.model -q cats").stdout == "1.000  a  5\n"


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("rows.jsonl", 2, "give --query"),
        ("rows.jsonl -o rows.jsonl", 1, "rows.jsonl"),
        ("rows.jsonl -q a --by sif", 2, "--vectors"),
        ("rows.jsonl -q a --by sif --vectors index.model", 1, "expected word vectors"),
        ("rows.jsonl -q a --k1 1", 1, "only to BM25"),
        ("rows.jsonl -q a --id-field key", 1, "Its columns are 'id', 'title', 'text'"),
        ("rows.jsonl rows.jsonl -q a --id-field id", 1, "the id 10 is given to more than one"),
        ("rows.jsonl -q a --in-place", 2, "for a saved index"),
        ("index.model -o index.model", 1, "part of the input"),
        ("index.model -q a --stem english", 2, "has its settings"),
        ("index.model -q a --vector-weight 1", 2, "does not apply to bm25"),
        ("index.model -q a --show year", 1, "does not keep the field 'year'"),
        ("index.model --remove 99 --in-place", 1, "no document has the id '99'"),
        ("index.model --add rows.jsonl --in-place", 2, "--add needs --id-field"),
    ],
)
def test_mistakes(line, code, message):
    run(BUILD)
    before = Path("index.model").read_bytes()
    assert message in run(f"search {line}", code).stderr
    assert Path("index.model").read_bytes() == before


def test_evaluate():
    run(BUILD)
    Path("qrels").write_text("q1 0 40 1\nq2 0 20 1\n")
    printed = run("evaluate index.model --queries queries.tsv --qrels qrels").stdout
    assert printed.splitlines()[1].split() == ["qrels", "nDCG@10", "0.815", "(100%)"]
    Path("sts.csv").write_text("Cats purr.,Cats purr!,5\nCats.,Dogs purr.,1\nA fish.,Cats.,0\n")
    scores = json.loads(run("evaluate words.kv --sentences sts.csv --json").stdout)
    assert [score["measure"] for score in scores] == ["Spearman, mean", "Spearman, sif"]
    assert (scores[0]["value"], scores[0]["coverage"]) == pytest.approx((1, 2 / 3))
    assert "not an index" in run("evaluate words.kv --queries qrels --qrels qrels", 1).stderr
    assert "go together" in run("evaluate index.model --qrels qrels", 2).stderr
