import functools
import gzip
import http.server
import io
import struct
import threading
import tracemalloc
import zipfile
from contextlib import suppress

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

import fastsem
from fastsem.corpora import MmCorpus
from fastsem.formats import word2vec_reader
from fastsem.models import KeyedVectors

CLEAN = "2 3\ncat 1 2.5 -3\ndog 0.25 0 1e-3\n"
ROWS = np.array([[1, 2.5, -3], [0.25, 0, 1e-3]], np.float32)
FINITE = st.floats(width=32, allow_nan=False, allow_infinity=False)


def table(keys, rows, kind=KeyedVectors):
    vectors = kind(rows.shape[1], dtype=rows.dtype)
    vectors.add_vectors(keys, rows)
    return vectors


def load(data, **options):
    data = data.encode() if isinstance(data, str) else data
    return KeyedVectors.load_word2vec_format(io.BytesIO(data), **options)


def saved(vectors, **options):
    file = io.BytesIO()
    vectors.save_word2vec_format(file, **options)
    return file.getvalue()


def assert_holds(vectors, keys, rows):
    assert vectors.index_to_key == keys
    assert vectors.key_to_index == {key: row for row, key in enumerate(keys)}
    assert vectors.vectors.dtype == rows.dtype
    assert_array_equal(vectors.vectors, rows)


@pytest.fixture
def large(rng):
    return table([f"é{n}" for n in range(3000)], rng.normal(0, 0.3, (3000, 301)).astype(np.float32))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_gensim_reads_ours_and_we_read_its(large, tmp_path, binary, suffix):
    path, large = tmp_path / f"vectors{suffix}", large.vectors_for_all(large.index_to_key[:200])
    for row, key in enumerate(large):
        large.set_vecattr(key, "count", row // 3)
    large.save_word2vec_format(path, tmp_path / "vocab", binary)
    theirs = gensim.models.KeyedVectors.load_word2vec_format(path, tmp_path / "vocab", binary)
    assert_array_equal(theirs[large.index_to_key], large.vectors)
    large.to_gensim().save_word2vec_format(path, tmp_path / "vocab", binary)
    ours = KeyedVectors.load_word2vec_format(path, tmp_path / "vocab", binary)
    assert_holds(ours, theirs.index_to_key, theirs.vectors)
    assert_array_equal(ours.expandos["count"], theirs.expandos["count"])
    assert_holds(fastsem.load(path), theirs.index_to_key, theirs.vectors)
    if binary and not suffix:
        assert saved(large, binary=True) == path.read_bytes()


@pytest.mark.parametrize("options", [{}, {"binary": True}, {"write_header": False}])
def test_files_of_many_blocks(large, options, monkeypatch):
    monkeypatch.setattr(word2vec_reader, "_BLOCK_SIZE", 300_001)
    assert_holds(
        fastsem.load(io.BytesIO(saved(large, **options))), large.index_to_key, large.vectors
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("euclidean_vectors.bin", {"binary": True}),
        ("lee_fasttext.vec", {"limit": 99}),
        ("test_glove.txt", {"no_header": True}),
        ("high_precision.kv.txt", {"datatype": np.float64}),
        ("high_precision.kv.bin", {"datatype": np.float16, "binary": True}),
    ],
)
def test_files_of_other_programs(name, options):
    theirs = gensim.models.KeyedVectors.load_word2vec_format(datapath(name), **options)
    ours = KeyedVectors.load_word2vec_format(datapath(name), **options)
    assert_holds(ours, theirs.index_to_key, theirs.vectors)
    assert_array_equal(ours.expandos["count"], theirs.expandos["count"])


def test_text_keeps_every_float32_in_the_fewest_digits(rng):
    anything = rng.integers(0, 2**32, 300_000, np.uint32).view(np.float32)
    usual = 10 ** rng.uniform(-4.1, 1.1, 300_000)
    edges = np.float32([2.0**n for n in range(-20, 5)] + [10.0**n for n in range(-5, 2)] + [9, 0])
    numbers = [
        anything[np.isfinite(anything)],
        usual,
        edges,
        np.nextafter(edges, 0),
        [7.038531e-26],
    ]
    row = np.concatenate(numbers, dtype=np.float32)[None]
    text = saved(table(["k"], row))
    assert load(text).vectors.tobytes() == row.tobytes()
    ours = text.split()[-3000:]
    assert all(len(a) <= len(str(b)) for a, b in zip(ours, row[0, -3000:], strict=True))


@given(
    st.lists(
        st.text(st.sampled_from("ab1.-0 \t\n\r\xa0\x85\u2028\ufeff한"), max_size=6),
        max_size=5,
        unique=True,
    ),
    st.data(),
    st.booleans(),
)
def test_whatever_is_written_reads_back(keys, data, binary):
    shape = len(keys), data.draw(st.integers(1, 4))
    rows = data.draw(arrays(np.float32, shape, elements=FINITE))
    file = io.BytesIO()
    try:
        table(keys, rows).save_word2vec_format(file, binary=binary)
    except ValueError:
        assert not file.getvalue()
        assert any(set(key) & set(" \t\n\r") for key in keys)
    else:
        assert_holds(load(file.getvalue(), binary=binary), keys, rows)


@given(st.booleans(), st.integers(0, 40), st.integers(0, 5), st.binary(max_size=4))
def test_damage_gives_vectors_or_a_clear_error(binary, at, cut, junk):
    data = saved(table(["cat", "dog"], ROWS), binary=binary)
    with suppress(ValueError, EOFError):
        vectors = load(data[:at] + junk + data[at + cut :], binary=binary)
        assert vectors.vectors.shape == (len(vectors), vectors.vector_size)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        "\ufeff" + CLEAN[4:],
        CLEAN[4:],
        CLEAN[:-1],
        CLEAN + "\n \n",
        "\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n"),
        CLEAN.replace(" ", "  "),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" 2.5", " +2.5").replace("e-", "E-").replace(" 0 ", " 1e-60 "),
    ],
)
def test_files_as_people_save_them(text):
    assert_holds(load(text), ["cat", "dog"], ROWS)
    assert_holds(fastsem.load(io.StringIO(text)), ["cat", "dog"], ROWS)


@pytest.mark.parametrize(
    "key", [". . .", "route 66", "web 2.0", "a\xa0b", "\x85", "a\u2028", "7", " "]
)
@pytest.mark.parametrize("header", ["3 3\n", ""])
def test_odd_keys(key, header):
    vectors = load(f"{header}{key} 9 9 9\n{CLEAN[4:]}")
    assert_holds(vectors, [key, "cat", "dog"], np.vstack([np.full(3, 9, np.float32), ROWS]))


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("1 3" + CLEAN[3:], ValueError, "promises 1 vectors, and it holds 2"),
        ("5 3" + CLEAN[3:], EOFError, "promises 5 vectors, and it holds 2"),
        ("2 4" + CLEAN[3:], ValueError, "line 2: expected a word and 4 numbers, but found 3"),
        ("2 2\na 1 2 3\nb 4 5 6\n", ValueError, "more than 2 numbers"),
        ("2 0" + CLEAN[3:], ValueError, "0 dimensions"),
        (
            CLEAN.replace("0.25", "0.5 0.25"),
            ValueError,
            "line 3: expected a word and 3 numbers, but found 4",
        ),
        (CLEAN.replace("0.25", "0,25"), ValueError, "line 3: b'0,25' is not a number"),
        (CLEAN.replace("1e-3", "1e99"), ValueError, "line 3: a number is out of range"),
        (CLEAN.replace("dog 0.25", "\n7"), ValueError, "line 4"),
        (CLEAN[4:] + "eel 1 2\n", ValueError, "line 3"),
        ("My vectors\n" + CLEAN[4:], ValueError, "line 1"),
        (CLEAN.replace(" ", ","), ValueError, "line 1"),
        ("", ValueError, "line 1"),
    ],
)
def test_malformed_text(text, error, message):
    with pytest.raises(error, match=message):
        load(text)


def test_limit_asks_for_fewer():
    assert_holds(load("1 3" + CLEAN[3:] + "junk", limit=1), ["cat"], ROWS[:1])
    assert_holds(load(CLEAN, limit=9), ["cat", "dog"], ROWS)


def test_binary_records_may_end_in_newlines():
    data = b"2 3\ncat " + ROWS[0].tobytes() + b"\ndog " + ROWS[1].tobytes() + b"\n"
    assert_holds(load(data, binary=True), ["cat", "dog"], ROWS)
    with pytest.raises(EOFError, match="record 2"):
        load(data[:-2], binary=True)
    with pytest.raises(ValueError, match="promises 1 vectors, and it holds 2"):
        load(b"1" + data[1:], binary=True)


@pytest.mark.parametrize(
    "header", [b"999999999999 3\n", b"9 999999999999\n", b"99999999 9999999\n"]
)
@pytest.mark.parametrize("body", [b"a 1 2 3\n" * 9, b"a " + struct.pack("3f", 1, 2, 3)])
def test_a_lying_header_allocates_nothing_huge(tmp_path, header, body):
    (tmp_path / "file").write_bytes(header + body)
    tracemalloc.start()
    with pytest.raises((EOFError, ValueError), match=r"line|record"):
        fastsem.load(tmp_path / "file")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_duplicates_keep_the_first_with_one_warning(caplog):
    assert_holds(load("4 3\ncat 1 2.5 -3\ncat 9 9 9\n" + CLEAN[4:]), ["cat", "dog"], ROWS)
    assert [record.getMessage() for record in caplog.records] == [
        "the open file: ignoring 2 duplicate words"
    ]


@pytest.mark.parametrize(("binary", "place"), [(False, "line 3"), (True, "record 2")])
def test_a_word_cut_inside_a_character(binary, place):
    data = saved(table(["cat", "dog"], ROWS), binary=binary).replace(b"dog", b"d\xc3")
    with pytest.raises(UnicodeDecodeError, match=f"{place}.*unicode_errors"):
        load(data, binary=binary)
    assert load(data, binary=binary, unicode_errors="ignore").index_to_key == ["cat", "d"]
    assert load(data, binary=binary, encoding="latin-1").index_to_key == ["cat", "dÃ"]


def test_the_wrong_kind_of_file_is_named():
    model = io.BytesIO()
    table(["a"], ROWS[:1]).save(model)
    with open(datapath("crime-and-punishment.bin"), "rb") as file:
        facebook = file.read()
    for data, binary, message in (
        (CLEAN, True, "is text.*binary=False"),
        (CLEAN[4:], True, "is text"),
        (saved(table(["a"], ROWS[:1]), binary=True), False, "binary=True"),
        (model.getvalue(), False, "saved by fastsem"),
        (facebook, True, "fastText"),
        (gzip.compress(CLEAN.encode()), False, "compressed"),
        (CLEAN.encode("utf-16"), False, "UTF-16"),
    ):
        with pytest.raises(ValueError, match=message):
            load(data, binary=binary)


def test_a_key_with_a_space_is_refused_before_anything_is_written(tmp_path):
    path = tmp_path / "vectors.bin"
    path.write_text("earlier")
    with pytest.raises(ValueError, match="'new york', which holds a space"):
        table(["a", "new york"], ROWS).save_word2vec_format(path, binary=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_appending_with_a_prefix(tmp_path):
    vectors, path = table(["cat", 7], ROWS), tmp_path / "vectors"
    vectors.save_word2vec_format(path, total_vec=4)
    vectors.save_word2vec_format(path, prefix="*", append=True, write_header=False)
    assert_holds(fastsem.load(path), ["cat", "7", "*cat", "*7"], np.vstack([ROWS, ROWS]))


def test_urls(tmp_path):
    (tmp_path / "vectors.vec.gz").write_bytes(gzip.compress(CLEAN.encode()))
    table(["cat", "dog"], ROWS).save(tmp_path / "own")
    bags = [[(n % 7, 1.5), (9, n + 1.0)] for n in range(60_000)]
    for name in "a.mm", "a.mm.gz":
        MmCorpus.serialize(tmp_path / name, bags, index_fname=tmp_path / "index")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        http.server.HTTPServer(("127.0.0.1", 0), handler) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for name in "vectors.vec.gz", "own":
            vectors = fastsem.load(f"http://127.0.0.1:{server.server_port}/{name}")
            assert_holds(vectors, ["cat", "dog"], ROWS)
        for name in "a.mm", "a.mm.gz":  # this server serves no ranges
            corpus = MmCorpus(f"http://127.0.0.1:{server.server_port}/{name}", tmp_path / "index")
            assert list(corpus) == bags
            assert corpus[59_000] == bags[59_000]
        server.shutdown()


def test_zip_archives(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "glove.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.3d.txt", CLEAN[4:])
    assert_holds(fastsem.load(path), ["cat", "dog"], ROWS)
    assert_holds(KeyedVectors.load_word2vec_format(path), ["cat", "dog"], ROWS)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("glove.1d.txt", "cat 1\n")
    with pytest.raises(ValueError, match=r"glove\.1d\.txt, glove\.3d\.txt"):
        fastsem.load(path)
    assert_holds(fastsem.load(path / "glove.3d.txt"), ["cat", "dog"], ROWS)


def test_gloves_header_does_not_count_its_unknown_word():
    text = CLEAN + "<unk> 1 2.5 -3\n"
    assert_holds(load(text), ["cat", "dog", "<unk>"], ROWS[[0, 1, 0]])
    assert_holds(load(text, limit=2), ["cat", "dog"], ROWS)
    with pytest.raises(ValueError, match="promises 1 vectors, and it holds 3"):
        load("1" + text[1:])


@pytest.mark.parametrize("number", ["nan", "-nan", "inf", "-Infinity"])
def test_numbers_that_are_not_finite(number):
    text, vectors = CLEAN.replace("0.25", number), table(["cat", "dog"], ROWS.copy())
    binary = saved(vectors, binary=True).replace(ROWS[1, 0].tobytes(), np.float32(number).tobytes())
    for read, place in (
        (lambda: load(text), "line 3"),
        (lambda: load(text[4:]), "line 2"),
        (lambda: load(binary, binary=True), "record 2"),
        (lambda: vectors.intersect_word2vec_format(io.StringIO(text)), "line 3"),
    ):
        with pytest.raises(ValueError, match=f"{place}: the vector of 'dog' .* not a finite"):
            read()
    assert_array_equal(vectors.vectors, ROWS)
    vectors.vectors[1, 0] = float(number)
    with pytest.raises(ValueError, match=r"'dog' .* not a finite"):
        saved(vectors)


def test_numbers_too_large_for_their_type():
    with pytest.raises(ValueError, match=r"line 2: .* too large"):
        load(CLEAN.replace("2.5", "70000"), datatype=np.float16)
    with pytest.raises(ValueError, match="too large"):
        saved(table(["a"], np.array([[1e300]])), binary=True)


@pytest.mark.parametrize("key", ["cat\t", "cat\r", "\tcat", "\rcat", "\t"])
@pytest.mark.parametrize("binary", [False, True])
def test_tabs_and_returns_in_gensims_keys_are_kept(tmp_path, key, binary):
    theirs = table(["cat", key], ROWS, gensim.models.KeyedVectors)
    theirs.save_word2vec_format(tmp_path / "file", binary=binary, sort_attr="none")
    counts = io.StringIO("cat 5\n" + f"{key} 3\n" * ("\r" not in key))
    ours = KeyedVectors.load_word2vec_format(tmp_path / "file", counts, binary)
    assert_holds(ours, ["cat", key], ROWS)
    assert ours.expandos["count"].tolist() == [5, 1 if "\r" in key else 3]


@pytest.mark.parametrize("keys", [["cat"], ["dog"], ["cat", "dog", "eel"]])
def test_vectors_and_keys_that_were_assigned_are_written(keys):
    vectors, rows = load(CLEAN), ROWS[[1, 0, 1]][: len(keys)]
    vectors.vectors, vectors.index_to_key = rows, keys
    vectors.key_to_index = {key: row for row, key in enumerate(keys)}
    assert_holds(load(saved(vectors)), keys, rows)
    vectors.vectors = rows[1:]
    with pytest.raises(ValueError, match=f"{len(keys)} keys, but {len(keys) - 1} vectors"):
        saved(vectors)


def test_keys_that_would_be_written_alike_are_refused():
    with pytest.raises(ValueError, match="both be written as '5'"):
        saved(table([5, "5"], ROWS))
