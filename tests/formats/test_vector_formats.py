"""Vectors in the formats of arrays and tables."""

import csv
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from test_vector_files import FINITE, ROWS, assert_holds, table

import fastsem
from fastsem.formats import vector_csv
from fastsem.models import Doc2Vec, FastText, KeyedVectors
from fastsem.models.doc2vec import TaggedDocument

ENDINGS = [".npy", ".safetensors", ".parquet", ".csv", ".tsv"]
KEYS = ["cat", "dog"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=60)
@given(
    st.lists(
        st.text("a01.,;\t\r\n\"' =+-@\0한", max_size=4) | st.sampled_from(["nan", "null", "key"]),
        max_size=5,
        unique=True,
    ),
    st.data(),
)
def test_any_keys_and_numbers_read_back(ending, keys, data):
    shape = len(keys), data.draw(st.integers(1, 4))
    rows = data.draw(arrays(np.float32, shape, elements=FINITE))
    with tempfile.TemporaryDirectory() as folder:
        table(keys, rows).export(path := Path(folder, f"v{ending}"))
        assert_holds(fastsem.load(path), keys, rows)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("compression", ["", ".gz"])
def test_many_rows(ending, compression, rng, monkeypatch):
    monkeypatch.setattr(vector_csv, "_LONGEST_ROW", 9999)
    keys, rows = [f"k{n}" for n in range(9000)], rng.normal(size=(9000, 3)).astype(np.float32)
    table(keys, rows).export(path := f"v{ending}{compression}")
    assert_holds(found := fastsem.load(path), keys, rows)
    found.vectors[0] = 0  # it is no view of the file


def test_long_vectors(rng):
    table(KEYS, rows := rng.normal(size=(2, 9000)).astype(np.float32)).export("v.csv")
    assert_holds(fastsem.load("v.csv"), KEYS, rows)


@pytest.mark.parametrize("ending", ENDINGS[:3])
def test_integer_keys_and_doubles_stay_so(ending):
    table([np.int64(7), -1], ROWS.astype(np.float64) / 3).export(f"v{ending}")
    assert_holds(fastsem.load(f"v{ending}"), [7, -1], ROWS.astype(np.float64) / 3)


def test_other_programs_read_them():
    for ending in ENDINGS:
        table(KEYS, ROWS).export(f"v{ending}")
    tensors, frame = safetensors.numpy.load_file("v.safetensors"), pl.read_parquet("v.parquet")
    commas, tabs = pd.read_csv("v.csv", index_col="key"), pd.read_table("v.tsv", index_col="key")
    for keys, rows in (
        (json.loads(Path("v.keys.json").read_text()), np.load("v.npy")),
        (json.loads(tensors["keys"].tobytes()), tensors["vectors"]),
        (frame["key"], frame["vector"].to_numpy()),
        (commas.index, commas.to_numpy(np.float32)),
        (tabs.index, tabs.to_numpy(np.float32)),
    ):
        assert (list(keys), rows.tolist()) == (KEYS, ROWS.tolist())


def test_keys_that_look_like_formulas_stay_text():
    keys = ["=1+1", "+a", "-5", "@a", "\t=a", "'=a", "'s", "a;=b"]
    table(keys, np.ones((8, 1), np.float32)).export("v.csv")
    with open("v.csv", newline="") as file:
        cells = [row[0] for row in csv.reader(file)][1:]
    assert cells == [f"'{key}" for key in keys[:6]] + keys[6:]
    assert fastsem.load("v.csv").index_to_key == keys


def test_fasttext_exports_whole_words_and_spare_rows_are_left_out():
    vectors = FastText([KEYS] * 9, vector_size=3, bucket=9).wv
    vectors.export("v.npy")
    assert_holds(fastsem.load("v.npy"), vectors.index_to_key, vectors[vectors.index_to_key])
    spare = KeyedVectors(3, count=5)
    spare.add_vectors(KEYS, ROWS)
    spare.export("v.npy")
    assert_holds(fastsem.load("v.npy"), KEYS, ROWS)


@pytest.mark.parametrize(
    "write",
    [
        lambda frame: frame.to_csv("v.csv"),
        lambda frame: frame.to_csv("v.csv", index_label="palavra"),
        lambda frame: frame.to_csv("v.csv", header=False),
        lambda frame: frame.to_csv("v.csv", sep=";", decimal=",", encoding="utf-8-sig"),
        lambda frame: frame.to_csv("v.csv", sep="\t", quoting=1, lineterminator="\r\n"),
        lambda frame: frame.set_axis(list("xyz"), axis=1).reset_index(names="word").to_csv("v.csv"),
        lambda frame: frame.add_prefix("d").assign(count=9, word=KEYS).to_csv("v.csv", index=False),
        lambda frame: Path("v.csv").write_text(f"My vectors\n,,,\n{frame.to_csv()}\n,,,\n"),
        lambda frame: frame.add_prefix("d").to_parquet("v.parquet"),
        lambda frame: pd.DataFrame({"id": [8, 9], "text": KEYS, "e": list(ROWS)}).to_parquet("v"),
        lambda frame: pl.DataFrame({"token": KEYS, "tag": ["N", "N"], "e": ROWS}).write_parquet(
            "v"
        ),
    ],
)
def test_tables_of_other_programs(write):
    write(pd.DataFrame(ROWS, KEYS))
    assert_holds(fastsem.load(next(Path().iterdir())), KEYS, ROWS)


@pytest.mark.parametrize("name", ["v.npy", "v.parquet", "v.csv", "v.tsv", "v.safetensors"])
@pytest.mark.parametrize("header", [True, False])
def test_word2vec_text_under_those_names_still_loads(name, header):
    table([",", "dog"], ROWS).save_word2vec_format(name, write_header=header)
    assert_holds(fastsem.load(name), [",", "dog"], ROWS)


def test_gloves_text_between_tabs_has_no_quoting():
    Path("v.tsv").write_text('a\t1\t2.5\t-3\n"\t0.25\t0\t1e-3\n')
    assert_holds(fastsem.load("v.tsv"), ["a", '"'], ROWS)


def test_tags_that_no_document_had_are_left_out():
    vectors = Doc2Vec([TaggedDocument(KEYS, [tag]) for tag in (3, 5)], min_count=1).dv
    for name, keys in ("v.npy", [3, 5]), ("v.txt", ["3", "5"]):
        vectors.export(name)
        assert_holds(fastsem.load(name), keys, vectors[[3, 5]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key,0,1\na,1,2\nb,3,4\nc,5\n", "Row #4: Expected 3 columns"),
        ("key,0,1\na,1,2\nb,3,4\nc,5,x\n", "Row #4: .* 'x'"),
        ("key,0,1\na,1,2\nb,3,\n", "vector 2: .*'b' holds nan"),
        ("key,0,1\na,1,inf\n", "vector 1: .*'a' holds inf"),
        ("a,1,2\nb,3,\n", "vector 2: .*'b' holds nan"),
        ("word,d0,d1,norm\na,1,2,3\n", "columns .'norm'. are dimensions"),
        ("key,0,1\n,1,2\n,3,4\n", "keys is empty"),
        ('a,1,2\nb,3,4\n",5,6\nc",7,8\n', "quotation mark joins"),
        ("0.5,0.25\n0.1,0.2\n", "only numbers"),
    ],
)
def test_malformed_csv(text, message):
    Path("v.csv").write_text(text)
    with pytest.raises(ValueError, match=rf"v\.csv.*{message}"):
        fastsem.load("v.csv")


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"text": ["a b"]}, "must have a column"),
        ({"a": ["x"], "b": ["y"], "v": [[1.0]]}, "must have a column"),
        ({"key": ["a", None], "v": [[1.0], [2.0]]}, "row 2: its key is None"),
        ({"key": KEYS, "v": [[1.0], [2.0, 3.0]]}, "differ in length"),
        ({"key": KEYS, "v": [[1.0], None]}, "missing"),
        ({"key": KEYS, "v": [[1.0], [np.nan]]}, "'dog' holds nan"),
    ],
)
def test_malformed_parquet(columns, message):
    pl.DataFrame(columns).write_parquet("v.parquet")
    with pytest.raises(ValueError, match=message):
        fastsem.load("v.parquet")


def test_an_array_needs_its_keys():
    np.save("v.npy", np.asfortranarray(ROWS.astype(">f4")))
    with pytest.raises(ValueError, match=r"v\.keys\.json.*gensim"):
        fastsem.load("v.npy")
    Path("v.keys.json").write_text('["cat", "dog"]')
    assert_holds(fastsem.load("v.npy"), KEYS, ROWS)
    for array, message in (
        (ROWS[:1], "2 keys"),
        (ROWS.astype(object), "floats"),
        (ROWS * np.nan, "nan"),
    ):
        np.save("v.npy", array)
        with pytest.raises(ValueError, match=message):
            fastsem.load("v.npy")
    with pytest.raises(ValueError, match="did not write"):
        fastsem.load(io.BytesIO(safetensors.numpy.save({"embeddings": ROWS})))


@pytest.mark.parametrize("ending", ENDINGS[:3])
def test_truncated_files_and_the_wrong_reader(ending):
    table(KEYS, ROWS).export(path := Path(f"v{ending}"))
    for read in KeyedVectors.load, KeyedVectors.load_word2vec_format:
        with pytest.raises(ValueError, match=r"fastsem\.load"):
            read(path)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises((EOFError, ValueError), match=path.name):
        fastsem.load(path)


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [("v.npz", ROWS, "does not write")] + [(f"v{e}", ROWS * np.nan, "finite") for e in ENDINGS],
)
def test_a_refusal_writes_nothing(name, rows, message):
    with pytest.raises(ValueError, match=message):
        table(KEYS, rows).export(name)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.csv"])
def test_integer_keys_that_come_back_as_strings_are_not_taken_for_rows(name):
    table([1, 0], ROWS).export(name)
    loaded = fastsem.load(name)
    loaded.save("v.model")
    for vectors in loaded, fastsem.load("v.model"), loaded.vectors_for_all(["1", "0"]):
        assert vectors["1"].tolist() == ROWS[0].tolist()
        assert vectors.most_similar("1")[0][0] == "0"
        assert 1 not in vectors
        with pytest.raises(KeyError, match='"1"'):
            vectors[1]
    table(["cat", "1990", "dog"], ROWS[[0, 1, 0]]).export(name)
    assert fastsem.load(name)[1].tolist() == ROWS[1].tolist()
