"""Text as people store it."""

import bz2
import csv
import gzip
import io
import json
import os
import tarfile
import zipfile
from pathlib import Path

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather, ipc, parquet

import fastsem
from fastsem import distributed
from fastsem.cli import main
from fastsem.corpora import (
    Dictionary,
    EncodedCorpus,
    LineSentence,
    PathLineSentences,
    RawText,
    TextFiles,
)
from fastsem.formats.corpus import lines
from fastsem.formats.files import zstd
from fastsem.models import Doc2Vec, Word2Vec
from fastsem.similarities import TextIndex

TEXTS = ['the cat, "Tom"; sat', None, "고양이 는\r\n앉았다 😀", "", "back\\slash\ttab", "the end"]
TOKENS = [(text or "").split() for text in TEXTS]
DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><page><title>Cat</title>
<ns>0</ns><id>1</id><revision><text>The '''cat''' &amp;quot;sat&amp;quot; on [[Mat|mats]].&lt;ref&gt;x&lt;/ref&gt;
</text></revision></page></mediawiki>"""  # noqa: E501


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(data, name="corpus", **options):
    Path(name).write_bytes(data.encode() if isinstance(data, str) else data)
    return list(EncodedCorpus(TextFiles(name, **options)))


def as_csv(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def as_jsonl(records, **options):
    return "".join(json.dumps(record, **options) + "\n" for record in records)


def written(write, table):
    write(table, file := io.BytesIO())
    return file.getvalue()


def arrow_stream(table, file):
    with ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 2)


ROWS = [["id", "text"], *enumerate(TEXTS)]
RECORDS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
TABLE = pa.Table.from_pylist(RECORDS)
LISTS = pa.table({"id": range(6), "tokens": [tokens or None for tokens in TOKENS]})
PACKERS = {"gz": gzip.compress, "zst": zstd.compress, "bz2": bz2.compress}
FORMS = {
    "a.jsonl": as_jsonl(RECORDS),
    "utf8.jsonl": "\ufeff" + as_jsonl(RECORDS, ensure_ascii=False).replace("\n", "\r\n\r\n"),
    "sparse.jsonl": as_jsonl({"Body": text} if text else {} for text in TEXTS),
    "nan.jsonl": as_jsonl({"text": text or float("nan")} for text in TEXTS),
    "lists.jsonl": as_jsonl(LISTS.to_pylist()),
    "bare.jsonl": as_jsonl(TOKENS),
    "array.json": json.dumps(RECORDS),
    "pretty.json": json.dumps(RECORDS, indent=1),
    "lines.json": as_jsonl(RECORDS).rstrip(),
    "array.jsonl": json.dumps(RECORDS, indent=1),
    "two-rows.csv": as_csv([["", "Facts"], *ROWS]),
    "a.csv": as_csv(ROWS),
    "excel.CSV": "\ufeffsep=;\r\n" + as_csv([["ID", " Text"], *ROWS[1:]], delimiter=";"),
    "title.csv": as_csv([["Our texts", ""], [], *ROWS], quoting=csv.QUOTE_ALL),
    "other.csv": as_csv([["", "review"], *ROWS[1:]], lineterminator="\r"),
    "a.tsv": as_csv(ROWS, delimiter="\t"),
    "spark.csv": as_csv(ROWS).replace('""Tom""', '\\"Tom\\"'),
    "pandas-lists.csv": pd.DataFrame({"id": range(6), "tokens": TOKENS}).to_csv(),
    "a.parquet": written(parquet.write_table, TABLE),
    "lists.parquet": written(parquet.write_table, LISTS),
    "polars.parquet": written(pl.DataFrame.write_parquet, pl.from_arrow(TABLE)),
    "a.feather": written(feather.write_feather, TABLE),
    "a.arrow": written(arrow_stream, LISTS),
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("rename", ["{}", "corpus.txt", "{}.gz", "{}.zst", "{}.bz2"])
def test_each_form_gives_its_texts_whatever_it_is_called(name, rename):
    data = FORMS[name].encode() if isinstance(FORMS[name], str) else FORMS[name]
    pack = PACKERS.get(rename.rpartition(".")[2], bytes)
    name = rename.format(name)
    assert read(pack(data), name) == TOKENS
    assert list(TextFiles(name)) == list(RawText(None, name, lambda text: text.split())) == TOKENS
    assert list(RawText(corpus_file=name))[2] == ["고양이", "는", "앉았다"]


documents = st.lists(st.text('ab é한"\\,;\t\r\n', max_size=12), min_size=1, max_size=8)


@given(documents, st.sampled_from(",;\t|"), st.integers(1, 40), st.booleans(), st.booleans())
def test_tables_are_read_whole_wherever_blocks_end(texts, delimiter, size, is_alone, quotes_all):
    rows = [["text", "n"], *([text, n] for n, text in enumerate(texts))]
    quoting = csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
    expected = [text.split() for text in texts]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_FIRST_BLOCK", size + 3)
        if is_alone:
            assert read(as_csv([row[:1] for row in rows], quoting=quoting), "a.csv") == expected
        else:
            assert read(as_csv(rows, delimiter=delimiter, quoting=quoting), "a.csv") == expected
        assert read(as_jsonl(({"text": text} for text in texts), ensure_ascii=is_alone)) == expected


@pytest.mark.parametrize(
    ("name", "data", "options", "expected"),
    [
        ("a.tsv", 'id\ttext\n1\t"Oh\n2\tno" he said\n', {}, [['"Oh'], ['no"', "he", "said"]]),
        ("a.tsv", 'id\ttext\n1\t"Oh\n2\tno\n', {}, [['"Oh'], ["no"]]),
        ("a.csv", 'id,text\n1,a 5" disk\n2,"b, c"\n', {}, [["a", '5"', "disk"], ["b,", "c"]]),
        ("a.csv", "text\na, b\n\nc", {}, [["a,", "b"], [], ["c"]]),
        ("a.csv", 'id,text\n1,NA\n\n,\n2,"NA"\n \n', {}, [[], [], ["NA"]]),
        ("a.csv", "ham,a b\nspam,c d\n", {"field": 1}, [["a", "b"], ["c", "d"]]),
        ("a.csv", "text,title\na,b\n", {"field": "Title"}, [["b"]]),
        ("a.csv", "id,text\n", {}, []),
        ("a.csv", "", {}, []),
        ("a.csv", "id;text\n1;café\n".encode("utf-16"), {"encoding": "utf-16"}, [["café"]]),
        ("a.csv", "id,text\n1,a", {"format": "lines"}, [["id,text"], ["1,a"]]),
        ("a.txt", "id\tbody\n1\t你好\n2\t世界\n", {}, [["你好"], ["世界"]]),
        ("a.txt", "review\na b\n", {"field": "review"}, [["a", "b"]]),
        ("a", '{"text": "a \\ud83d"}\nnull\n{"text": "b"}', {}, [["a", "?"], [], ["b"]]),
        ("a", '{"text": "a"}\n' * 40 + "null\n", {}, [["a"]] * 40 + [[]]),
        ("a", '{"walk": [3, -1]}\n{"walk": []}', {}, [[3, -1], []]),
        ("a", '{"id": 1}\n' * 9000 + '{"b": "c"}', {"field": "b"}, [[]] * 9000 + [["c"]]),
        ("a", '{\n "text": "a b",\n "by": "c"\n}', {}, [["a", "b"]]),
        ("a", '"caf\\u00e9"\n"b"\n', {}, [["café"], ["b"]]),
        ("a", DUMP, {}, [["the", "cat", "sat", "on", "mats"]]),
        (
            "wiki_00",
            '<doc id="1" url="?curid=1" title="A & B">\nCat\n\nA &lt;cat&gt;.\n</doc>\n' * 2,
            {},
            [["cat", "a", "cat"]] * 2,
        ),
        (
            "wiki_00",
            as_jsonl([{"id": "1", "revid": "2", "url": "u", "title": "A", "text": "B &amp; c."}]),
            {},
            [["b", "c"]],
        ),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_untidy_files(name, data, options, expected):
    assert read(data, name, **options) == expected


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_book_fits_in_a_field(name):
    book = "word " * 500_000 + '"\n' + "word " * 600_000
    data = as_csv([["id", "text"], [1, book]]) if name == "a.csv" else as_jsonl([{"text": book}])
    assert list(map(len, read(data, name))) == [1_100_001]


@pytest.mark.parametrize(
    "text",
    [
        "Well, hello there\nYes, it is\nNo, it is not\nSo, so\n" * 3,
        "1\t2\t3\n4\t5\t6\n" * 9,
        "\tAn indented line\n\tAnd another one\n",
        "2015-10-18 18:01:47,978 INFO started now\n" * 9,
        "[1] A citation\n[2] Another\n",
        "[1, 2] As they show\nit is so\n",
        '"Hello," she said.\n"Hi"\n',
        "<s> a b </s>\n<unk> c\n",
        "{ return x ; }\n",
        "text\nmore text\n",
        "PAR1 is a protein\n",
        "3 2\na \x01 b\n",
        "__label__a some words, and more\n__label__b other words, too\n" * 3,
    ],
)
def test_plain_text_is_not_taken_for_anything_else(text):
    assert read(text) == [line.split() for line in text.splitlines()]


GOOD_ROWS, GOOD_RECORDS = "id,text\n" + "1,a b\n" * 30_000, '{"text": "a b"}\n' * 30_000


@pytest.mark.parametrize(
    ("name", "data", "options", "message"),
    [
        ("a.csv", GOOD_ROWS + "2,a,b\n3,c\n", {}, "row 30001 under the header: expected 2"),
        ("a.csv", GOOD_ROWS + '2,"a\n3,c\n', {}, "row 30001 .* never closed"),
        ("a.csv", GOOD_ROWS + '2,"a\n3,c\n4,"d" e\n', {}, "row 30001 .* out of place"),
        ("a.csv", GOOD_ROWS.encode() + b"2,caf\xe9\n", {}, "row 30001 .*encoding="),
        ("a.csv", "id,body\n1,a b\n2,c,d\n3,e\n", {}, "row 2 under"),
        ("a.csv", "id\n1\n2\n", {}, "no obvious column"),
        ("a.csv", "title,body\nab,cd\n", {}, "columns are 'title', 'body'.*--field"),
        ("a.csv", "id,text\n1,a\n", {"field": "body"}, "no one column 'body'.*'id', 'text'"),
        ("a.csv", "first words\nsecond words\n", {}, "no header.*--format lines"),
        ("a.csv", "id,text\n1,['a' 'b']\n", {}, "row 1: expected a list of tokens"),
        ("a.txt", "1\tThe first one.\n2\tThe second.\n", {}, "no header.*--format lines"),
        ("a.txt", 'ham,Go on\nspam,"Win, now"\nham,Ok then\nham,See you\n', {}, "columns are"),
        ("a.txt", "plain words\n", {"field": "text"}, "a.txt"),
        ("a", GOOD_RECORDS + '{"text": "a\n', {}, "row 30001 is not JSON"),
        ("a", GOOD_RECORDS + '{"text": 5}\n', {}, "row 30001: expected text .* not 5"),
        ("a", GOOD_RECORDS + '"text"\n', {}, "row 30001: expected"),
        ("a", GOOD_RECORDS.encode() + b'{"text": "\xe9"}', {}, "row 30001 .*encoding="),
        ("a", '{"text": ["a"]}\n{"text": ["b", null]}', {}, "row 2 holds None"),
        ("a", '{"a": "b", "c": "d"}\n', {}, "columns are 'a', 'c'"),
        ("a", GOOD_RECORDS, {"field": "body"}, "no one column 'body'.*'text'"),
        ("a", '[{"text": "a"},\n{"text": ]', {}, "line 2 is not JSON"),
        ("a", FORMS["a.parquet"][:-9], {}, "a is damaged or truncated"),
        ("a", FORMS["a.arrow"][:-30], {}, "a is damaged"),
        ("a", FORMS["a.parquet"], {"field": "id"}, "has int64 where strings"),
        ("a", FORMS["a.parquet"], {"encoding": "latin-1"}, "its own encoding"),
        ("a", DUMP, {"field": "text"}, "no fields"),
        ("a", DUMP[:-20], {}, "a, line 3"),
        ("a", '<doc id="1">\na\n<doc id="2">\nb\n</doc>', {}, "line 3: expected </doc>"),
        ("a", "<?xml version='1.0'?>\n<TEI>a</TEI>", {}, "XML or HTML.*--format lines"),
        ("a", "['a', 'b']\n['c']\n", {}, "as Python prints"),
        ("a", gzip.compress(b"a b"), {}, "compressed"),
        ("a", bytes(100) + b"ustar", {}, "not text"),
        ("a.zst", b"a b c d", {}, "cannot be decompressed"),
        ("a.zip", b"PK\3\4", {}, "cannot be decompressed"),
        ("a", b"a \x81", {"encoding": "cp1252"}, "in a. Is that its encoding"),
        ("a", "a", {"encoding": "klingon"}, "unknown encoding"),
        ("a", "a", {"format": "lines", "field": "text"}, "no fields"),
    ],
    ids=lambda value: repr(value)[-24:],
)
def test_what_cannot_be_read_is_named(name, data, options, message):
    with pytest.raises(ValueError, match=message):
        read(data, name, **options)


@pytest.mark.parametrize("name", FORMS)
def test_damage_gives_text_or_an_error_that_names_the_file(name, rng):
    data = FORMS[name].encode() if isinstance(FORMS[name], str) else FORMS[name]
    for _ in range(int(os.environ.get("FASTSEM_DAMAGE_TRIES", 30))):
        start = rng.integers(len(data))
        filler = rng.choice([b"", b'"', b"\n", b",", b"[", b"\\", b"null", rng.bytes(1)])
        try:
            found = read(data[:start] + filler + data[start + rng.integers(3) :], name)
        except (ValueError, EOFError) as error:
            assert name in str(error) or "missing value" in str(error)  # noqa: PT017
        else:
            assert all(isinstance(token, (str, int)) for tokens in found for token in tokens)


def make_tree():
    for name, text in {
        "texts/a.txt": "a",
        "texts/2024/deep/b.jsonl": '{"text": ["b"]}',
        "texts/2024/c.csv": "id,text\n1,c",
        "texts/.git/d.txt": "hidden",
        "texts/z[1].txt": "é z",
        "texts/_SUCCESS": "",
    }.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    return [["c"], ["b"], ["a"], ["é", "z"]]


def test_folders_patterns_and_archives():
    expected = make_tree()
    with zipfile.ZipFile("t.zip", "w") as archive, tarfile.open("t.tar.gz", "w:gz") as tar:
        for path in Path("texts").rglob("*"):
            archive.write(path)
        archive.writestr("__MACOSX/texts/._a.txt", b"\0\5\26\7")
        tar.add("texts")
    if os.name == "posix":
        os.symlink("..", "texts/2024/loop")
    for path in "texts", Path("t.zip"), "t.tar.gz", "tex*":
        assert list(EncodedCorpus(corpus_file=path)) == expected
    assert list(TextFiles(["texts/*.txt", "t.zip/texts/2024/c.csv"])) == [*expected[2:], ["c"]]
    assert list(TextFiles("texts/z[1].txt")) == expected[3:]
    with pytest.raises(FileNotFoundError, match=r"\*\.text"):
        Word2Vec(corpus_file="texts/*.text")


def test_a_pattern_of_any_depth_gives_each_file_once():
    expected = make_tree()
    assert list(TextFiles("texts/**")) == expected
    assert list(TextFiles("texts/**/*.csv")) == [["c"]]


def test_a_saved_dataset():
    datasets.Dataset(TABLE).save_to_disk("saved")
    datasets.load_from_disk("saved").map(lambda row: {"id": 0})  # which leaves a cache there
    assert list(TextFiles("saved")) == TOKENS


def test_a_token_has_one_id_in_all_formats():
    Path("a.txt").write_text("é 1 a-long-token-é Ã©", "utf-8")
    Path("b.json").write_text('[["é", "Ã©", "a-long-token-é"]]', "utf-8")
    Path("c.jsonl").write_text('{"text": [1, 1]}')
    corpus = EncodedCorpus(corpus_file=["a.txt", "b.json", "c.jsonl"] * 2)
    assert corpus.token_counts() == {"é": 4, "1": 2, "a-long-token-é": 4, "Ã©": 4, 1: 4}


def test_an_error_among_small_files_names_its_own():
    os.mkdir("many")
    for number in range(300):
        Path(f"many/{number:03}").write_bytes(b"a b\n" * 500 + b"caf\xe9" * (number == 250))
    with pytest.raises(UnicodeDecodeError, match=r"line 501 of many.250"):
        EncodedCorpus(corpus_file="many", workers=2)


def test_gensims_readers_take_everything_as_lines(caplog):
    make_tree()
    assert list(LineSentence("texts/2024/c.csv")) == [["id,text"], ["1,c"]]
    assert list(PathLineSentences("texts")) == [["a"], ["é", "z"]]
    assert "subfolders" in caplog.text


def test_documents_keep_their_rows_numbers():
    read(FORMS["a.parquet"], "a.parquet")
    Path("a.txt").write_text("a b\n\n...\nthe end")
    for path, count in ("a.parquet", 6), ("a.txt", 4):
        for corpus in TextFiles(path), RawText(corpus_file=path):
            model = Doc2Vec(corpus, min_count=1, epochs=1)
            assert len(model.dv) == len(model.infer_vectors(corpus)) == count
            assert TextIndex(corpus).search("END")[0][0] == count - 1


def run(line, **options):
    result = CliRunner().invoke(main, line.split(), **options)
    return result.output if result.exit_code else json.loads(result.stdout)


def test_commands():
    korean = as_jsonl([{"title": "제목", "body": "고양이가 앉았다."}] * 5)
    assert "'title', 'body'; name one" in run("train - -o v.txt", input=korean)
    assert run("train - --raw --field body -o v.txt --json", input=korean)["words"] == 2
    assert set(fastsem.load("v.txt").index_to_key) == {"고양이가", "앉았다"}
    assert run("train - --format lines -o v.txt --json", input=korean)["words"] == 5
    assert run("train - --min-count 1 -o v.txt --json", input=FORMS["a.parquet"])["tokens"] == 12
    assert run("train - --min-count 1 -o v.txt --json", input=DUMP)["tokens"] == 5

    Path("zh.tsv").write_text("1\t上海 很大\n2\t\n3\t我在北京养猫\n", "gbk")
    found = run("search zh.tsv --field 1 --encoding gbk --stop-words zh -q 北京 -q 猫 --json")
    assert [[hit["line"] for hit in hits] for hits in found.values()] == [[3], [3]]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet", "a.zip"])
def test_a_cluster_reads_what_one_machine_does(client, sentences, name):
    frame = pd.DataFrame({"id": "x", "body": [" ".join(words) for words in sentences] + [None]})
    frame.to_json("a.jsonl", orient="records", lines=True)
    frame.to_csv("a.csv", sep=";")
    frame.to_csv("a.zip")
    frame.to_parquet("a.parquet", row_group_size=200)
    for corpus in TextFiles(name, field="body"), RawText(corpus_file=name, field="body"):
        ours = distributed.dictionary(client, corpus, shard_bytes=20_000)
        assert ours.__getstate__() == Dictionary(corpus).__getstate__()
        assert ours.num_docs == len(frame)
