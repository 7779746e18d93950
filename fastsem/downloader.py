"""The corpora and models of the gensim-data catalogue.

Each comes with a Python file that gensim downloads and runs. fastsem never fetches it, and tells
from the catalogue and the data how to read them.
"""

import contextlib
import csv
import functools
import io
import itertools
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from fastsem import loading
from fastsem._util.progress import is_watched
from fastsem.corpora.readers import Text8Corpus
from fastsem.formats.files import reading, writing
from fastsem.text.display import repr_showing

logger = logging.getLogger(__name__)

BASE_DIR = os.environ.get("GENSIM_DATA_DIR", os.path.expanduser(os.path.join("~", "gensim-data")))
base_dir = BASE_DIR  # gensim's older name for it
DATA_LIST_URL = "https://raw.githubusercontent.com/RaRe-Technologies/gensim-data/master/list.json"
DOWNLOAD_BASE_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"

_KINDS = "corpora", "models"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_TIMEOUT_SECONDS = 60
_LONGEST_FIELD = 2**31 - 1
# gensim takes a data set's folder to hold that Python file, and would not download it again.
_FOR_GENSIM = '''"""Written by fastsem. Only gensim runs this, to fetch its own reader."""


def load_data():
    from urllib.request import urlopen

    from gensim.downloader import DOWNLOAD_BASE_URL

    with urlopen(f"{DOWNLOAD_BASE_URL}/{__name__}/__init__.py") as response:
        source = response.read()
    with open(__file__, "wb") as file:
        file.write(source)
    exec(source, globals())
    return globals()["load_data"]()
'''


class Records:
    """A corpus with a dict for each line of the file `fn`, which holds JSON Lines, CSV or TSV."""

    __repr__ = repr_showing("fn")

    def __init__(self, fn: str) -> None:
        self.fn = fn

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with reading(self.fn) as file:
            text = io.TextIOWrapper(file, "utf-8-sig", newline="")
            lines = itertools.chain([first := text.readline()], text)
            if first.startswith("{"):
                yield from map(json.loads, filter(str.strip, lines))
            else:
                rows = csv.DictReader(lines, delimiter="\t" if "\t" in first else ",")
                yield from iter(lambda: _next_of_any_length(rows), None)


def _next_of_any_length(rows: Iterator[dict[str, Any]]) -> dict[str, Any] | None:
    """The csv module's limit on a field belongs to the whole process, so it is put back."""
    limit = csv.field_size_limit(_LONGEST_FIELD)
    try:
        return next(rows, None)
    finally:
        csv.field_size_limit(limit)


def info(name: str | None = None, show_only_latest: bool = True, name_only: bool = False) -> Any:
    """Describe the corpora and models that `load` can fetch.

    Offline, the answer comes from the catalogue that was fetched last.

    Args:
        name: The one corpus or model to describe. By default all are described.
        show_only_latest: Whether to leave out entries that have been superseded.
        name_only: Whether to list only the names.

    Returns:
        The entry for `name`, or else a dict of the entries under "corpora" and "models".

    Raises:
        ValueError: The name is unknown, or the catalogue cannot be fetched and there is no copy.
    """
    catalogue = _catalogue()
    if name is not None:
        return _find(catalogue, name)[1]
    shown = {
        kind: {
            key: entry
            for key, entry in catalogue[kind].items()
            if entry.get("latest", True) or not show_only_latest
        }
        for kind in _KINDS
    }
    return {kind: list(entries) for kind, entries in shown.items()} if name_only else shown


def load(name: str, return_path: bool = False) -> Any:
    """Open a corpus or model of the catalogue, downloading it if that has not been done.

    Files are kept under `BASE_DIR`, where gensim keeps them too.

    Args:
        name: Its name, such as "text8". `info` lists them.
        return_path: Whether to return the file's path instead of opening it.

    Returns:
        A model or `KeyedVectors`, a corpus that can be iterated many times, or the path. A data set
        that is one JSON document is returned parsed.

    Raises:
        ValueError: The name is unknown, the catalogue cannot be fetched, or the download does not
            match its checksum.
        OSError: The download fails.
    """
    known = _cached_catalogue()
    is_known = known and any(name in known[kind] for kind in _KINDS)
    kind, entry = _find(known if is_known else _catalogue(), name)
    path = _cached_path(name, entry)
    if not path.exists():
        kind, entry = _find(_catalogue(), name) if is_known else (kind, entry)
        _download(name, entry, path := _cached_path(name, entry))
    if return_path:
        return str(path)
    if kind == "models":
        return loading.load(path)
    if entry.get("record_format") != "dict":
        return Text8Corpus(str(path))
    if entry.get("num_records") == -1:  # one document, not a stream of them
        with reading(path) as file:
            return json.load(file)
    return Records(str(path))


def _own_folder() -> Path:
    """For the catalogue, and for downloads until they are whole."""
    return Path(BASE_DIR, "fastsem")


def _cached_catalogue() -> Any:
    for path in _own_folder() / "list.json", Path(BASE_DIR, "information.json"):
        with contextlib.suppress(OSError, ValueError):
            return _parse(path.read_bytes())
    return None


def _parse(data: bytes) -> Any:
    catalogue = json.loads(data)
    if not (isinstance(catalogue, dict) and all(kind in catalogue for kind in _KINDS)):
        raise ValueError("it is not a catalogue of corpora and models")
    return catalogue


def _catalogue() -> Any:
    import requests

    try:
        response = requests.get(DATA_LIST_URL, timeout=_TIMEOUT_SECONDS)
        response.raise_for_status()
        catalogue = _parse(response.content)
    except (OSError, ValueError) as error:
        if not (catalogue := _cached_catalogue()):
            raise ValueError(
                f"cannot fetch {DATA_LIST_URL}, and there is no copy: {error}"
            ) from error
        logger.warning("using an earlier copy of the catalogue: %s", error)
        return catalogue
    with contextlib.suppress(OSError):  # the folder may be a shared one that is only read
        _own_folder().mkdir(parents=True, exist_ok=True)
        with writing(_own_folder() / "list.json") as file:
            file.write(response.content)
    return catalogue


def _find(catalogue: Any, name: str) -> tuple[str, dict[str, Any]]:
    for kind in _KINDS:
        if name in catalogue[kind]:
            return kind, catalogue[kind][name]
    raise ValueError(f"there is no corpus or model {name!r}: see info(name_only=True)")


def _cached_path(name: str, entry: dict[str, Any]) -> Path:
    if not (_PLAIN_NAME.fullmatch(name) and _PLAIN_NAME.fullmatch(entry["file_name"])):
        raise ValueError(f"the catalogue's file for {name!r} is not a plain name")
    path, earlier = (Path(at, name, entry["file_name"]) for at in (BASE_DIR, _own_folder()))
    if earlier.exists() and not path.exists():  # where version 0.3.0 kept it
        try:
            _install(path, functools.partial(os.link, earlier))
        except OSError:
            return earlier
    return path


def _install(path: Path, put: Callable[[Path], None]) -> None:
    """A new folder appears whole, since gensim takes its being there to mean that it is."""
    if path.parent.exists():
        put(path)
        return
    with tempfile.TemporaryDirectory(dir=_own_folder()) as scratch:
        (folder := Path(scratch, "data")).mkdir()
        (folder / "__init__.py").write_text(_FOR_GENSIM, "utf-8")
        put(folder / path.name)
        try:
            folder.rename(path.parent)
        except OSError:  # another process has just made it
            os.replace(folder / path.name, path)


def _download(name: str, entry: dict[str, Any], path: Path) -> None:
    import pooch

    count = int(entry.get("parts", 1))
    checksums = {f"{name}.gz_0{n}": f"checksum-{n}" for n in range(count)}
    fetch = pooch.HTTPDownloader(progressbar=is_watched(), timeout=_TIMEOUT_SECONDS)
    parts = _own_folder() / name / "parts"  # whole ones outlast a failure, for the next try
    files = [
        pooch.retrieve(
            f"{DOWNLOAD_BASE_URL}/{name}/{part}", f"md5:{entry[key]}", part, parts, downloader=fetch
        )
        for part, key in (checksums if count > 1 else {f"{name}.gz": "checksum"}).items()
    ]
    if count > 1:
        with writing(whole := parts / "whole") as out:
            for file in files:
                with open(file, "rb") as part:
                    shutil.copyfileobj(part, out)
    _install(path, functools.partial(os.replace, whole if count > 1 else files[0]))
    shutil.rmtree(parts)
