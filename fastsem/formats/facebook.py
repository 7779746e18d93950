"""The .bin and .ftz files of Facebook's fastText. docs/formats.md gives the layout."""

import itertools
import mmap
import struct
from collections.abc import Iterable
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.io.entries import format_entries, parse_entries
from fastsem.formats.files import Source, name_of, plain_path
from fastsem.formats.finite import first_not_finite, not_finite
from fastsem.formats.kinds import FACEBOOK_MARK, Kind, kind_of
from fastsem.formats.whole import whole_file

HIERARCHICAL, NEGATIVE, SOFTMAX, ONE_VERSUS_ALL = 1, 2, 3, 4
CBOW, SKIP_GRAM, SUPERVISED = 1, 2, 3
#: The losses, by the names that fastText's options give them.
LOSSES = {"hs": HIERARCHICAL, "ns": NEGATIVE, "softmax": SOFTMAX, "ova": ONE_VERSUS_ALL}

VERSION = 12
CENTROIDS = 256
_HEADER = "<12id"
_MOST_TOKENS = 1 << 56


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


class Codes(NamedTuple):
    """A quantised matrix. Each part of a row is a centroid, and the row is scaled by its norm."""

    codes: NDArray[np.uint8]  # by row and part
    centroids: NDArray[np.float32]  # by part, then code; flat, as the last part may be shorter
    part_size: int
    norm_codes: NDArray[np.uint8] | None
    norms: NDArray[np.float32] | None


class Dictionary(NamedTuple):
    """The words, then the labels."""

    spellings: NDArray[np.uint8]  # each is followed by a NUL
    counts: NDArray[np.int64]
    word_count: int
    tokens: int
    kept: NDArray[np.int32] | None = None  # the buckets that have rows, in the order of those

    def decoded(self, encoding: str = "utf-8", errors: str = "backslashreplace") -> list[str]:
        return str(self.spellings.data, encoding, errors).split("\0")[:-1]


class Model(NamedTuple):
    header: Header
    dictionary: Dictionary
    inputs: NDArray[np.float32] | Codes  # the words' rows, then the buckets'
    outputs: NDArray[np.float32] | Codes
    version: int = VERSION  # 0 for the oldest files, which have none
    is_mapped: bool = False


class _Cursor:
    def __init__(self, data: Any, name: str, is_mapped: bool) -> None:
        self.data, self.name, self.at, self._is_mapped = data, name, 0, is_mapped

    def skip(self, size: int, part: str) -> int:
        if not 0 <= size <= len(self.data) - self.at:
            raise EOFError(f"{self.name} is truncated or damaged: it ends inside its {part}")
        self.at += size
        return self.at - size

    def take(self, layout: str, part: str) -> tuple[Any, ...]:
        return struct.unpack_from(layout, self.data, self.skip(struct.calcsize(layout), part))

    def array(self, count: int, dtype: str, part: str) -> NDArray[Any]:
        size = count * np.dtype(dtype).itemsize
        return np.ndarray(count, dtype, self.data, self.skip(size, part))

    def require(self, is_sound: Any, fault: str) -> None:
        if not is_sound:
            raise ValueError(f"{self.name} is damaged: {fault}")

    def flag(self, part: str) -> bool:
        (flag,) = self.take("B", part)
        self.require(flag <= 1, f"its {part} does not start as one does")
        return bool(flag)

    def dictionary(self, header: Header, is_new: bool) -> Dictionary:
        entries, words, labels, tokens = self.take("<3iq", "dictionary")
        pruned = self.take("<q", "dictionary")[0] if is_new else -1
        sizes = words, labels, header.bucket, header.dim - 1
        self.require(
            min(sizes) >= 0 and entries == words + labels, "its header's sizes do not add up"
        )
        spellings, counts, self.at = parse_entries(self.data, self.at, entries, words)
        if len(counts) < entries:
            place = f"at word {len(counts) + 1} of its dictionary"
            raise EOFError(f"{self.name} is truncated or damaged: {place}")
        is_counted = counts.min(initial=0) >= 0 and counts.sum(dtype=float) < _MOST_TOKENS
        self.require(is_counted, "its dictionary has impossible counts")
        if pruned < 0:
            return Dictionary(spellings, counts, words, tokens)
        buckets, rows = self.array(2 * pruned, "<i4", "dictionary").reshape(-1, 2).T
        order = np.argsort(rows)
        self.require(
            np.array_equal(rows[order], np.arange(pruned))
            and ((buckets >= 0) & (buckets < header.bucket)).all()
            and np.diff(np.sort(buckets)).all(),
            "its list of the buckets that were kept is unsound",
        )
        return Dictionary(spellings, counts, words, tokens, buckets[order])

    def shape(self, rows: Iterable[int], dim: int, part: str) -> int:
        """The number of rows, which must be one of these."""
        shape, allowed = self.take("<2q", part), [(count, dim) for count in rows]
        if shape not in allowed:
            raise ValueError(f"{self.name}: its {part} has the shape {shape}, not {allowed[0]}")
        return int(shape[0])

    def matrix(self, rows: Iterable[int], dim: int, part: str) -> NDArray[np.float32]:
        count = self.shape(rows, dim, part) * dim
        matrix = self.array(count, "<f4", part)
        # Over the bytes that have been parsed, it moves to where rows do not straddle cache lines.
        if not self._is_mapped and part == "input matrix" and count:
            start, shift = self.at - 4 * count, matrix.ctypes.data % 64
            self.data[start - shift : self.at - shift] = self.data[start : self.at]
            matrix = np.ndarray(count, "<f4", self.data, start - shift)
        return matrix.reshape(-1, dim)

    def codes(self, rows: Iterable[int], dim: int, part: str) -> Codes:
        has_norms, count = self.flag(part), self.shape(rows, dim, part)
        codes = self.array(self.take("<i", part)[0], "u1", part)
        centroids, parts, size = self._centroids(dim, part)
        self.require(len(codes) == count * parts, f"its {part} has the wrong number of codes")
        norm_codes = self.array(count, "u1", part) if has_norms else None
        norms = self._centroids(1, part)[0] if has_norms else None
        return Codes(codes.reshape(count, parts), centroids, size, norm_codes, norms)

    def _centroids(self, dim: int, part: str) -> tuple[NDArray[np.float32], int, int]:
        found = _, parts, size, _ = self.take("<4i", part)
        self.require(size > 0 and found == _parts(dim, size), f"its {part} has uneven parts")
        centroids = self.array(CENTROIDS * dim, "<f4", part).copy()
        self.require(np.isfinite(centroids).all(), f"its {part} holds a number that is not finite")
        return centroids, parts, min(size, dim)


def _parts(dim: int, size: int) -> tuple[int, int, int, int]:
    """The dimensions, the number of parts, their size, and the last one's."""
    return dim, -(-dim // size), size, dim % size or size


def read(file: IO[bytes], head: bytes, source: Source, mode: str | None) -> Model:
    """With a `mode`, the matrices are a copy-on-write mapping, and are not looked at."""
    name, kind = name_of(source), kind_of(head)
    if kind is not Kind.FACEBOOK:
        what = "word vectors alone, as in a .vec file; open it with fastsem.load"
        raise ValueError(f"{name} is {what if kind in (Kind.TEXT, Kind.BINARY) else kind.value}")
    data = _mapped(file, source, mode) if mode else whole_file(file, head, source)
    cursor, new = _Cursor(data, name, bool(mode)), head.startswith(FACEBOOK_MARK)
    version = cursor.take("<2i", "header")[1] if new else 0
    if version > VERSION:
        raise ValueError(f"{name} is in version {version} of fastText's format, which is too new")
    header = Header(*cursor.take(_HEADER, "header"))
    is_known = header.loss in LOSSES.values() and CBOW <= header.model <= SUPERVISED
    cursor.require(is_known, "its header names no known model and loss")
    if version == 11 and header.model == SUPERVISED:
        header = header._replace(max_n=0)  # they were trained without n-grams, whatever they say
    found = cursor.dictionary(header, new)
    words, labels = found.word_count, len(found.counts) - found.word_count

    is_quantized = new and cursor.flag("input matrix")
    if not is_quantized:  # some releases wrote 0 where nothing was pruned
        cursor.require(found.kept is None or not len(found.kept), "it is pruned but not quantised")
        found = found._replace(kept=None)
    rows = words + (header.bucket if found.kept is None else len(found.kept))
    inputs = (cursor.codes if is_quantized else cursor.matrix)([rows], header.dim, "input matrix")
    read_outputs = cursor.codes if new and cursor.take("?", "output matrix")[0] else cursor.matrix
    outputs = (read_outputs if is_quantized else cursor.matrix)(
        [labels] if header.model == SUPERVISED else [words, 0] if is_quantized else [words],
        header.dim,
        "output matrix",
    )
    for matrix, part in () if mode else ((inputs, "input"), (outputs, "output")):
        if isinstance(matrix, np.ndarray) and (row := first_not_finite(matrix)) is not None:
            key = found.decoded()[row] if matrix is inputs and row < words else row
            raise not_finite(f"{name}, row {row + 1} of its {part} matrix", key, matrix[row])
    return Model(header, found, inputs, outputs, version, bool(mode))


def _mapped(file: IO[bytes], source: Source, mode: str) -> mmap.mmap:
    if mode not in ("r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c' for Facebook's files, not {mode!r}")
    if not plain_path(source):
        raise OSError(f"cannot map {name_of(source)}: only an uncompressed local file can be")
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def spell(words: Iterable[Any], encoding: str = "utf-8") -> NDArray[np.uint8]:
    """Words as a Dictionary holds them."""
    texts = list(map(str, words))
    if (joined := "\0".join([*texts, ""])).count("\0") > len(texts):
        word = next(text for text in texts if "\0" in text)
        raise ValueError(f"fastText's format cannot hold the word {word!r}, with its NUL")
    return np.frombuffer(joined.encode(encoding), np.uint8)


def write_start(file: IO[bytes], header: Header, dictionary: Dictionary) -> None:
    spellings, counts, words, tokens, kept = dictionary
    sizes = len(counts), words, len(counts) - words, tokens, -1 if kept is None else len(kept)
    settings = struct.pack(_HEADER, *map(int, header[:-1]), header.sample)
    file.write(FACEBOOK_MARK + struct.pack("<i", VERSION) + settings + struct.pack("<3i2q", *sizes))
    file.write(format_entries(spellings.tobytes(), np.ascontiguousarray(counts, np.int64), words))
    if kept is not None:
        _write(file, np.column_stack([kept, np.arange(len(kept))]), "<i4")


def write_matrix(file: IO[bytes], shape: tuple[int, ...], *pieces: Iterable[NDArray[Any]]) -> None:
    file.write(struct.pack("<x2q", *shape))
    for rows in itertools.chain(*pieces):
        _write(file, rows, "<f4")


def write_codes(file: IO[bytes], matrix: Codes) -> None:
    codes, centroids, size, norm_codes, norms = matrix
    if codes.size >= 2**31:
        raise ValueError("fastText's format cannot hold 2 GiB of codes: prune, or use larger parts")
    dim = len(centroids) // CENTROIDS
    file.write(struct.pack("<2?2qi", True, norms is not None, len(codes), dim, codes.size))
    _write(file, codes, "u1")
    file.write(struct.pack("<4i", *_parts(dim, size)))
    _write(file, centroids, "<f4")
    if norm_codes is not None and norms is not None:
        _write(file, norm_codes, "u1")
        file.write(struct.pack("<4i", *_parts(1, 1)))
        _write(file, norms, "<f4")


def _write(file: IO[bytes], array: NDArray[Any], dtype: str) -> None:
    file.write(np.ascontiguousarray(array, dtype).ravel().view(np.uint8).data)
