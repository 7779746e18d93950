"""Classifying files of any size: each document's labels, or the documents that have some."""

import codecs
import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from fastsem._native.classify.predictor import Texts
from fastsem.corpora.labeled import Label, whole_lines
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import Source, files_in, naming_damage
from fastsem.models.classifier import TextClassifier
from fastsem.text.display import printable
from fastsem.vectors.features import run_on


@dataclass
class Labeling:
    """Each document gives a line, with up to `k` labels and their probabilities.

    With labels to `keep`, a document that has one among those is written itself, and no other is.
    """

    k: int = 1
    threshold: float = 0.0
    keep: Iterable[Label] = ()
    as_json: bool = False

    def wanted(self, model: TextClassifier) -> list[int]:
        """The numbers of the labels to keep."""
        places = {str(label): number for number, label in enumerate(model.labels)}
        names = [str(label).removeprefix(model.label_prefix) for label in self.keep]
        if unknown := [name for name in names if name not in places]:
            some = ", ".join(itertools.islice(places, 20)) + ", ..." * (len(places) > 20)
            raise ValueError(f"the model has no label {unknown[0]!r}. It has {some}")
        return [places[name] for name in names]

    def write(
        self, model: TextClassifier, reader: Reader, source: Source, out: IO[bytes], workers: Any
    ) -> Counter[Label | None]:
        """Returns how many of the documents that were written have each label as their best."""
        wanted, counts = self.wanted(model), np.zeros(len(model.labels) + 1, np.int64)
        for block, records in _documents(reader, source, bool(wanted)):
            work = model._predictor.predict
            numbers, chances = run_on(Texts(block), work, workers, self.k, self.threshold)
            if wanted:
                passes: Any = np.isin(numbers, wanted).any(axis=1)
                kept = itertools.compress(records or block.split(b"\n"), passes.tolist())
                out.write(b"\n".join([*kept, b""]))
                numbers = numbers[passes]
            else:
                out.write(self._lines(model.labels, numbers, np.minimum(chances, 1)).encode())
            out.flush()
            counts += np.bincount(numbers[:, 0] % len(counts), minlength=len(counts))
        return +Counter(dict(zip(model._names, counts.tolist(), strict=True)))

    def _lines(self, labels: list[Label], numbers: Any, chances: Any) -> str:
        names = [json.dumps(each) if self.as_json else printable(each) for each in labels]
        made = numbers >= 0
        named = list(map(names.__getitem__, numbers[made].tolist()))
        values = list(map("%.5f".__mod__, chances[made].tolist()))
        spans = itertools.starmap(slice, itertools.pairwise([0, *made.sum(1).cumsum().tolist()]))
        if self.as_json:
            form = '{"labels": [%s], "probabilities": [%s]}\n'
            return "".join([form % (", ".join(named[at]), ", ".join(values[at])) for at in spans])
        pairs = list(map("\t".join, zip(named, values, strict=True)))
        is_plain = numbers.shape[1] == 1 and made.all()
        return "\n".join([*(pairs if is_plain else ("\t".join(pairs[at]) for at in spans)), ""])


def _documents(
    reader: Reader, source: Source, with_records: bool
) -> Iterator[tuple[bytes, list[bytes] | None]]:
    """Blocks of lines; and if asked, the records of JSON Lines that they are from."""
    if not with_records:
        yield from ((block, None) for block in whole_lines(reader.passages(source, 1)))
        return
    for name, packed in files_in(source):
        with naming_damage(name):
            format, file = reader.opened(name, packed)
            records = _Records(file, name) if format == "jsonl" else None
            for block in whole_lines(reader._read(format, records or file, name, 1)):
                yield block, records.take(block.count(b"\n")) if records else None


class _Records:
    """A file that remembers the lines which were read from it."""

    def __init__(self, file: Any, name: str) -> None:
        self._file, self._name, self._rest, self._lines = file, name, b"", list[bytes]()

    def read(self, size: int) -> bytes:
        data: bytes = self._file.read(size)
        text = (self._rest + data).removeprefix(codecs.BOM_UTF8)
        cut = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 if data else len(text)
        self._lines += filter(bytes.strip, text[:cut].splitlines())
        self._rest = text[cut:]
        return data

    def take(self, count: int) -> list[bytes]:
        taken, self._lines = self._lines[:count], self._lines[count:]
        if len(taken) < count:
            raise ValueError(f"{self._name} has more than one record on a line")
        return taken
