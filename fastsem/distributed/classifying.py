"""Each file is classified by one task, which Dask simply runs again if its worker is lost."""

import os
from collections import Counter
from collections.abc import Iterable
from typing import Any

from fastsem.corpora import TextFiles
from fastsem.corpora.labeled import Label
from fastsem.distributed.shards import absolute
from fastsem.formats.corpus.listing import list_files
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import FilePath, compression_of, local_path, writing
from fastsem.models._classifier_output import Labeling
from fastsem.models.classifier import TextClassifier


def classify(
    client: Any,
    model: TextClassifier,
    files: Any,
    output: FilePath,
    *,
    k: int = 1,
    threshold: float = 0.0,
    keep: Label | Iterable[Label] = (),
    as_json: bool = False,
) -> Counter[Label | None]:
    """Label or filter the documents of many files, as `fastsem classify` does.

    Args:
        client: A `distributed.Client`.
        model: The classifier, which is sent to each worker once.
        files: Paths, patterns or URLs that every worker can open, or a `TextFiles` of them.
        output: A folder that every worker can write to. Each file gives one there, named by its
            number and its own name, such as "00003-news.jsonl.gz.tsv".
        k: With `threshold`, as for `TextClassifier.predict`.
        keep: Write, in place of labels, the documents that have one of these among theirs.
        as_json: Whether to write labels as JSON Lines.

    Returns:
        How many of the documents that were written have each label as their best; None for none.

    Raises:
        ValueError: The model lacks a label to keep, or `output` holds some of the files.
    """
    labels = [keep] if isinstance(keep, (str, int)) else list(keep)
    labeling, given = Labeling(k, threshold, labels, as_json), files
    labeling.wanted(model)
    model.predict("", k, threshold)  # whatever is wrong with these shows here
    files = given if isinstance(given, TextFiles) else TextFiles(given)
    if not all(isinstance(path, str) for path in files.paths):
        raise TypeError("a cluster's workers cannot read open files: name them")
    folder = absolute(os.fspath(output))
    paths = client.submit(_listed, list(map(absolute, files.paths)), folder, pure=False).result()
    ending = "" if labels else ".jsonl" if as_json else ".tsv"
    targets = [
        f"{folder}/{n:05}-{_name(path, bool(labels))}{ending}" for n, path in enumerate(paths)
    ]
    (sent,) = client.scatter([model], broadcast=True, hash=False)
    settings = {"model": sent, "reader": files.reader, "labeling": labeling}
    parts = client.map(_classify_file, paths, targets, **settings, pure=False)
    try:
        return sum(client.gather(parts), Counter())
    finally:
        client.cancel(parts)


def _listed(paths: list[str], folder: str) -> list[str]:
    files = list_files(paths)
    if local := local_path(folder):
        inside = os.path.join(os.path.realpath(local), "")
        if any(os.path.realpath(file).startswith(inside) for file in files):
            raise ValueError(f"{folder} holds part of the input; choose another output")
        os.makedirs(local, exist_ok=True)
    return files


def _name(path: str, holds_documents: bool) -> str:
    """Records of JSON Lines stay as they are. Any other documents become plain lines."""
    name = os.path.basename(path)
    is_same = name.removesuffix(compression_of(name)).endswith(
        (".jsonl", ".ndjson", ".json", ".txt")
    )
    return f"{name}.txt" if holds_documents and not is_same else name


def _classify_file(
    path: str, target: str, model: TextClassifier, reader: Reader, labeling: Labeling
) -> Counter[Label | None]:
    try:
        with writing(target) as out:
            return labeling.write(model, reader, path, out, workers=1)
    except UnicodeDecodeError as error:  # which would reach the client without its message
        raise ValueError(str(error)) from None
