"""The .bin files of Facebook's fastText. docs/formats.md gives the layout."""

import io
import itertools
import mmap
import re
import struct
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem.formats.files import Source, name_of, plain_path
from fastsem.formats.finite import first_not_finite, not_finite
from fastsem.formats.kinds import FACEBOOK_MARK, Kind, kind_of
from fastsem.formats.whole import whole_file

HIERARCHICAL, NEGATIVE, SOFTMAX = 1, 2, 3
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3

VERSION = 12
_HEADER = "<12id"
_ENTRY = re.compile(rb"([^\0]*)\0(.{8})[\0\1]", re.DOTALL)


class Header(NamedTuple):
    dim: int
    window: int
    epochs: int
    min_count: int
    negative: int
    word_ngrams: int
    loss: int
    model: int
    bucket: int
    min_n: int
    max_n: int
    lr_update_rate: int
    sample: float


class Model(NamedTuple):
    header: Header
    words: list[str]
    counts: NDArray[np.int64]
    tokens: int
    inputs: NDArray[np.float32]  # the words' rows, then the buckets'
    outputs: NDArray[np.float32]
    version: int  # 0 for the oldest files, which have none
    is_mapped: bool


class _Cursor:
    def __init__(self, data: Any, name: str) -> None:
        self.data, self.name, self.at = data, name, 0

    def skip(self, size: int, part: str) -> int:
        if not 0 <= size <= len(self.data) - self.at:
            raise EOFError(f"{self.name} is truncated or damaged: it ends inside its {part}")
        self.at += size
        return self.at - size

    def take(self, layout: str, part: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout), part))

    def matrix(self, flagged: bool, dim: int, rows: int, part: str) -> NDArray[np.float32]:
        if flagged and self.take("?", part)[0] and part == "input matrix":
            raise NotImplementedError(f"{self.name} is a quantised model (.ftz); use its .bin")
        shape = self.take("<2q", part)
        if shape != (rows, dim):
            raise ValueError(f"{self.name}: its {part} has the shape {shape}, not {(rows, dim)}")
        return np.ndarray(shape, "<f4", self.data, self.skip(4 * rows * dim, part))


def read(file: IO[bytes], head: bytes, source: Source, encoding: str, mode: str | None) -> Model:
    """With a `mode`, the matrices are a copy-on-write mapping, and are not looked at."""
    name, kind = name_of(source), kind_of(head)
    if kind is not Kind.FACEBOOK:
        what = "word vectors alone, as in a .vec file; open it with fastsem.load"
        raise ValueError(f"{name} is {what if kind in (Kind.TEXT, Kind.BINARY) else kind.value}")
    cursor = _Cursor(_mapped(file, source, mode) if mode else whole_file(file, head, source), name)
    new = head.startswith(FACEBOOK_MARK)
    version = cursor.take("<2i", "header")[1] if new else 0
    if version > VERSION:
        raise ValueError(f"{name} is in version {version} of fastText's format, which is too new")
    header = Header(*cursor.take(_HEADER, "header"))
    if version == 11 and header.model == SUPERVISED:
        header = header._replace(max_n=0)  # they were trained without n-grams, whatever they say
    entries, known, labels, tokens = cursor.take("<3iq", "dictionary")
    pruned = cursor.take("<q", "dictionary")[0] if new else 0
    if min(known, labels, header.bucket, header.dim - 1) < 0 or entries != known + labels:
        raise ValueError(f"{name} is damaged: its header's sizes do not add up")

    words, counts = [], []
    for number in range(entries):
        entry = _ENTRY.match(cursor.data, cursor.at)
        if not entry:
            raise EOFError(
                f"{name} is truncated or damaged: at word {number + 1} of its dictionary"
            )
        cursor.at = entry.end()
        words.append(str(entry[1], encoding, "backslashreplace"))
        counts.append(entry[2])
    cursor.skip(8 * max(pruned, 0), "dictionary")
    inputs = cursor.matrix(new, header.dim, known + header.bucket, "input matrix")
    output_rows = labels if header.model == SUPERVISED else known
    outputs = cursor.matrix(new, header.dim, output_rows, "output matrix")
    word_counts = np.frombuffer(b"".join(counts[:known]), "<i8").copy()
    for matrix, part in () if mode else ((inputs, "input"), (outputs, "output")):
        if (row := first_not_finite(matrix)) is not None:
            key = words[row] if matrix is inputs and row < known else row
            raise not_finite(f"{name}, row {row + 1} of its {part} matrix", key, matrix[row])
    return Model(header, words[:known], word_counts, tokens, inputs, outputs, version, bool(mode))


def _mapped(file: IO[bytes], source: Source, mode: str) -> mmap.mmap:
    if mode not in ("r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c' for Facebook's files, not {mode!r}")
    if not plain_path(source):
        raise OSError(f"cannot map {name_of(source)}: only an uncompressed local file can be")
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def format_dictionary(
    words: list[Any], counts: NDArray[np.int64], tokens: int, encoding: str
) -> bytes:
    out = io.BytesIO()
    out.write(struct.pack("<3i2q", len(words), len(words), 0, tokens, -1))
    for word, count in zip(words, counts.tolist(), strict=True):
        if "\0" in str(word):
            raise ValueError(f"fastText's format cannot hold the word {word!r}, with its NUL")
        out.write(str(word).encode(encoding) + struct.pack("<xqx", count))
    return out.getvalue()


def write_start(file: IO[bytes], header: Header, dictionary: bytes) -> None:
    settings = struct.pack(_HEADER, *map(int, header[:-1]), header.sample)
    file.write(FACEBOOK_MARK + struct.pack("<i", VERSION) + settings + dictionary)


def write_matrix(file: IO[bytes], shape: tuple[int, ...], *pieces: Iterable[NDArray[Any]]) -> None:
    file.write(struct.pack("<x2q", *shape))
    for rows in itertools.chain(*pieces):
        file.write(np.ascontiguousarray(rows, "<f4").ravel().view(np.uint8).data)
