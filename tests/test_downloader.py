import csv
import functools
import gzip
import hashlib
import http.server
import json
import threading
from pathlib import Path

import pytest

from fastsem import downloader

DATA = {
    "vectors": ("models", {}, b"2 2\ncat 1 0\ndog 0 1\n"),
    "text": ("corpora", {"record_format": "list of str (tokens)", "parts": 2}, b"a b\nc"),
    "news": ("corpora", {"record_format": "dict"}, b'{"id": 1}\n{"id": 2}\n'),
    "pairs": ("corpora", {"record_format": "dict"}, b'id\ttext\n1\t"a, b"\n'),
    "long": ("corpora", {"record_format": "dict"}, b'id,text\n1,"%s"\n' % (b"a\n" * 99_999)),
    "task": (
        "corpora",
        {"record_format": "dict", "num_records": -1, "latest": False},
        b'{"train":\n[1]}',
    ),
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A catalogue on a loopback server, which notes what it is asked for."""
    root, catalogue = tmp_path / "site", {"corpora": {}, "models": {}}
    for name, (kind, entry, data) in DATA.items():
        (root / name).mkdir(parents=True)
        data, entry = gzip.compress(data), {"file_name": f"{name}.gz", "parts": 1} | entry
        parts = {"": data} if entry["parts"] == 1 else {"_00": data[:9], "_01": data[9:]}
        for ending, part in parts.items():
            (root / name / f"{name}.gz{ending}").write_bytes(part)
            entry["checksum" + ending.replace("_0", "-")] = hashlib.md5(part).hexdigest()
        catalogue[kind][name] = entry
    catalogue["models"]["astray"] = {"file_name": "../../outside"}
    (root / "list.json").write_text(json.dumps(catalogue))

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.asked.append(self.path)

    server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=root))
    server.root, server.asked = root, []
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloader, "BASE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(downloader, "DATA_LIST_URL", f"{url}/list.json")
    monkeypatch.setattr(downloader, "DOWNLOAD_BASE_URL", url)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_each_kind_loads_once_and_no_code_is_fetched(site):
    for _ in range(2):
        site.asked.clear()
        assert downloader.load("vectors").index_to_key == ["cat", "dog"]
        assert list(downloader.load("text")) == [["a", "b", "c"]]
        assert list(downloader.load("news")) == [{"id": 1}, {"id": 2}]
        assert list(downloader.load("pairs")) == [{"id": "1", "text": "a, b"}]
        assert downloader.load("task") == {"train": [1]}
        assert not any(path.endswith(".py") for path in site.asked)
    assert site.asked == []


def test_info_works_offline_once_it_has_worked(site):
    listed = (site.root / "list.json").rename(site.root / "hidden")
    with pytest.raises(ValueError, match="no copy"):
        downloader.info()
    listed.rename(site.root / "list.json")
    assert downloader.info(name_only=True)["corpora"] == ["text", "news", "pairs", "long"]
    (site.root / "list.json").write_text("<html>Sign in to this network</html>")
    assert downloader.info("text")["parts"] == 2
    assert "task" in downloader.info(show_only_latest=False)["corpora"]


def test_a_damaged_download_is_refused_and_whole_parts_are_kept(site):
    part = site.root / "text" / "text.gz_01"
    sound = part.read_bytes()
    part.write_bytes(sound[:-1])
    with pytest.raises(ValueError, match="MD5"):
        downloader.load("text")
    part.write_bytes(sound)
    assert list(downloader.load("text")) == [["a", "b", "c"]]
    assert site.asked.count("/text/text.gz_00") == 1


def test_gensims_downloads_are_used_and_names_are_checked(site, tmp_path):
    (folder := tmp_path / "cache" / "news").mkdir(parents=True)
    (folder / "news.gz").write_bytes(gzip.compress(b'{"id": 3}'))
    (folder / "__init__.py").write_text("raise SystemExit")
    assert list(downloader.load("news")) == [{"id": 3}]
    assert downloader.load("news", return_path=True) == str(folder / "news.gz")
    for name, message in ("astray", "plain name"), ("other", "no corpus"):
        with pytest.raises(ValueError, match=message):
            downloader.load(name)


def test_fields_of_any_length(site):
    limit = csv.field_size_limit()
    assert list(downloader.load("long")) == [{"id": "1", "text": "a\n" * 99_999}]
    assert csv.field_size_limit() == limit


def test_files_are_where_gensim_keeps_them_and_it_can_use_them(site, tmp_path, python):
    script = "from fastsem.downloader import BASE_DIR, base_dir; print(base_dir == BASE_DIR)"
    assert python(script) == "True"
    path = Path(downloader.load("news", return_path=True))
    assert path == tmp_path / "cache" / "news" / "news.gz"
    (site.root / "news" / "__init__.py").write_text("def load_data(): return 'its own reader'")
    script = """
        import sys
        import gensim.downloader as api
        api.BASE_DIR, api.DOWNLOAD_BASE_URL = sys.argv[1:]
        api._get_filename = lambda name: "news.gz"  # or it would fetch the real catalogue
        print(api.load("news"))
    """
    for _ in range(2):
        assert python(script, downloader.BASE_DIR, downloader.DOWNLOAD_BASE_URL) == "its own reader"
    assert site.asked.count("/news/__init__.py") == site.asked.count("/news/news.gz") == 1


def test_what_version_0_3_downloaded_is_used(site, tmp_path):
    (folder := tmp_path / "cache" / "fastsem" / "news").mkdir(parents=True)
    (folder / "news.gz").write_bytes(gzip.compress(b'{"id": 3}'))
    assert list(downloader.load("news")) == [{"id": 3}]
    assert (folder / "news.gz").samefile(tmp_path / "cache" / "news" / "news.gz")
