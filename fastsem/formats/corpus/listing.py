"""From paths, folders and patterns to the files that they stand for."""

import errno
import glob
import os
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from typing import Any

from fastsem.formats.files import Source, local_path, split_member

#: Files, folders, patterns, URLs or open files: one, or several.
Paths = Source | Iterable[Source]

# What Hugging Face's `save_to_disk` keeps beside the data, as it may its caches.
_SAVED_DATASET = {"dataset_info.json", "state.json"}


class MissingCorpusError(FileNotFoundError, TypeError):
    """Also a TypeError, which is what programs written for gensim catch."""


def list_files(paths: Paths) -> list[Any]:
    """A folder stands for its files at any depth, and a pattern for its matches, by name."""
    files = []
    for given in as_paths(paths):
        if not isinstance(given, str) or (path := local_path(given)) is None:
            files.append(given)
        elif os.path.exists(split_member(path)[0]):
            files += _files_under(path, set())
        elif matches := sorted(glob.glob(path, recursive=True)):
            # Under "**" a file may match both by itself and through its folders.
            files += dict.fromkeys(file for each in matches for file in _files_under(each, set()))
        else:
            raise MissingCorpusError(errno.ENOENT, "No such corpus file", given)
    return files


def as_paths(paths: Any) -> list[Any]:
    """A list of strings and open files."""
    is_one = isinstance(paths, (str, bytes, os.PathLike)) or hasattr(paths, "read")
    return [
        each if hasattr(each, "read") else os.fsdecode(each)
        for each in ([paths] if is_one else paths)
    ]


def visible_entries(folder: str) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        visible = [e for e in entries if not e.name.startswith(".") and e.name != "__MACOSX"]
    return sorted(visible, key=lambda entry: entry.name)


def _files_under(path: str, seen: set[str]) -> Iterator[str]:
    """Links are followed, but to each folder only once."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in seen:
        seen.add(real)
        entries = visible_entries(path)
        if {entry.name for entry in entries} >= _SAVED_DATASET:
            entries = [entry for entry in entries if fnmatch(entry.name, "data-*.arrow")]
        for entry in entries:
            yield from _files_under(entry.path, seen) if entry.is_dir() else [entry.path]
