"""The corpora and models of the gensim-data catalogue.

Each comes with a Python file that gensim downloads and runs. fastsem never fetches it, and tells
from the catalogue and the data how to read them.
"""

import contextlib
import csv
import io
import itertools
import json
import logging
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fastsem import loading
from fastsem._progress import is_watched
from fastsem.corpora.readers import Text8Corpus
from fastsem.formats.files import reading, writing

logger = logging.getLogger(__name__)

BASE_DIR = os.environ.get("GENSIM_DATA_DIR", os.path.expanduser(os.path.join("~", "gensim-data")))
DATA_LIST_URL = "https://raw.githubusercontent.com/RaRe-Technologies/gensim-data/master/list.json"
DOWNLOAD_BASE_URL = "https://github.com/RaRe-Technologies/gensim-data/releases/download"

_KINDS = "corpora", "models"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_TIMEOUT_SECONDS = 60


class Records:
    """A dict for each line of a file: JSON, or else columns under a line of their names."""

    def __init__(self, fn: str) -> None:
        self.fn = fn

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with reading(self.fn) as file:
            text = io.TextIOWrapper(file, "utf-8-sig", newline="")
            lines = itertools.chain([first := text.readline()], text)
            if first.startswith("{"):
                yield from map(json.loads, filter(str.strip, lines))
            else:
                yield from csv.DictReader(lines, delimiter="\t" if "\t" in first else ",")


def info(name: str | None = None, show_only_latest: bool = True, name_only: bool = False) -> Any:
    """The catalogue, or its entry for `name`. Offline, it is the one that was fetched last."""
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
    """A model, a corpus that can be iterated again and again, or with `return_path` its file.

    It is downloaded once, and checked against the catalogue's checksum. What gensim has downloaded
    already is used too.
    """
    known = _remembered()
    is_known = known and any(name in known[kind] for kind in _KINDS)
    kind, entry = _find(known if is_known else _catalogue(), name)
    path = _cached(name, entry)
    if not path.exists():
        kind, entry = _find(_catalogue(), name) if is_known else (kind, entry)
        _download(name, entry, path := _cached(name, entry))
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
    """Apart from gensim's, which takes any folder of a data set's name to hold its Python file."""
    return Path(BASE_DIR, "fastsem")


def _remembered() -> Any:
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
        if not (catalogue := _remembered()):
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


def _cached(name: str, entry: dict[str, Any]) -> Path:
    if not (_PLAIN_NAME.fullmatch(name) and _PLAIN_NAME.fullmatch(entry["file_name"])):
        raise ValueError(f"the catalogue's file for {name!r} is not a plain name")
    gensims = Path(BASE_DIR, name, entry["file_name"])
    return gensims if gensims.exists() else _own_folder() / name / entry["file_name"]


def _download(name: str, entry: dict[str, Any], path: Path) -> None:
    import pooch

    count = int(entry.get("parts", 1))
    checksums = {f"{name}.gz_0{n}": f"checksum-{n}" for n in range(count)}
    fetch = pooch.HTTPDownloader(progressbar=is_watched(), timeout=_TIMEOUT_SECONDS)
    parts = path.parent / "parts"  # those that are whole outlast a failure, for the next try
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
    os.replace(whole if count > 1 else files[0], path)
    shutil.rmtree(parts)
