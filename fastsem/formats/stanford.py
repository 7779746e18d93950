"""The files of Stanford's GloVe: a vocabulary with counts, and binary co-occurrence records."""

from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.files import Source, name_of, read_lines, reading

#: Words are numbered from 1, in the order of the vocabulary file.
RECORD = np.dtype([("word", "<i4"), ("context", "<i4"), ("count", "<f8")])


def read_counts(
    source: Source, encoding: str = "utf-8", errors: str = "strict"
) -> list[tuple[str, int]]:
    """Lines of a word and its count, as word2vec writes them too."""
    counts = []
    for number, line in enumerate(read_lines(source, encoding, errors), start=1):
        line = line.rstrip(" \t")
        at = max(map(line.rfind, " \t"))
        word, count = line[: max(at, 0)], line[at + 1 :]
        word = word.strip(" " if line[at : at + 1] == " " else " \t")  # as in a file of vectors
        if word and count.isdecimal() and int(count) < 2**63:
            counts.append((word, int(count)))
        elif count:
            raise ValueError(f"{name_of(source)}, line {number}: expected a word and its count")
    return counts


def format_counts(names: Iterable[bytes], counts: Iterable[object]) -> bytes:
    return b"".join(
        name + f" {count}\n".encode() for name, count in zip(names, counts, strict=True)
    )


def read_records(source: Source, words: int, at_once: int) -> Iterator[NDArray[np.void]]:
    """The records, some at a time, with words numbered from 0."""
    with reading(source) as file:
        done = 0
        while data := file.read(at_once * RECORD.itemsize):
            whole, rest = divmod(len(data), RECORD.itemsize)
            records = np.frombuffer(data, RECORD, whole).copy()
            records["word"] -= 1
            records["context"] -= 1
            for wrong, cause in (
                (records["word"].view("u4") >= words, f"its word is not among the {words}"),
                (records["context"].view("u4") >= words, f"its context is not among the {words}"),
                (~np.isfinite(records["count"]), "its count is not finite"),
                (records["count"] < 0, "its count is negative"),
            ):
                if wrong.any():
                    raise ValueError(
                        f"{name_of(source)}, record {done + wrong.argmax() + 1}: {cause}"
                    )
            done += whole
            if rest:
                raise EOFError(f"{name_of(source)} ends inside record {done + 1}")
            yield records


def write_records(
    file: IO[bytes],
    words: NDArray[np.integer],
    contexts: NDArray[np.integer],
    counts: NDArray[np.float64],
) -> None:
    records = np.empty(len(counts), RECORD)
    records["word"], records["context"], records["count"] = words + 1, contexts + 1, counts
    file.write(records.view(np.uint8).data)
