"""Which format a file's name promises, and the formats that hold only keys and vectors."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import IO, Any

from numpy.typing import NDArray

from fastsem.formats import vector_arrays, vector_csv, vector_parquet
from fastsem.formats.files import FilePath, Source, compression_of, name_of
from fastsem.formats.finite import check_finite
from fastsem.formats.kinds import Kind
from fastsem.formats.vector_arrays import KeysAndVectors

WRITERS: dict[str, Callable[[str, Sequence[Any], NDArray[Any]], None]] = {
    ".npy": vector_arrays.write_npy,
    ".safetensors": vector_arrays.write_safetensors,
    ".parquet": vector_parquet.write_parquet,
    ".csv": functools.partial(vector_csv.write_csv, delimiter=","),
    ".tsv": functools.partial(vector_csv.write_csv, delimiter="\t"),
}
#: Endings for `save`: a whole model, and its vectors as gensim's users name them.
SAVED = ".model", ".kv"

READERS = {
    Kind.NUMPY: vector_arrays.read_npy,
    Kind.TENSORS: vector_arrays.read_safetensors,
    Kind.PARQUET: vector_parquet.read_parquet,
}
_NOT_WRITTEN = """npz ftz zip tar tgz 7z rar lz4 lzma br json jsonl ndjson xml html yaml yml pkl
pickle joblib pt pth ckpt h5 hdf hdf5 mat rds onnx gguf pb tflite arrow feather ipc pq orc avro
xlsx xls ods db sqlite mm mtx magnitude fifu faiss ann png svg jpg pdf docx"""


def ending_of(path: FilePath) -> str:
    """In lower case, and before any that names a compression."""
    name = os.fspath(path).lower()
    return os.path.splitext(name.removesuffix(compression_of(name)))[1]


def check_ending(path: FilePath) -> None:
    """Refuse a name that promises a format which fastsem does not write."""
    if (ending := ending_of(path))[1:] in _NOT_WRITTEN.split():
        raise ValueError(
            f"fastsem does not write {ending} files: end {path} in .model, or for vectors in "
            f".txt, .vec, .bin, {', '.join(WRITERS)}"
        )


def read(file: IO[Any], head: bytes, source: Source, kind: Kind) -> KeysAndVectors | None:
    """None if the file is in none of these formats."""
    name = name_of(source)
    if kind in READERS:
        keys, vectors = READERS[kind](file, head, source)
    elif kind is Kind.TEXT and (layout := vector_csv.csv_layout(head, name)):
        keys, vectors = vector_csv.read_csv(file, head, source, layout)
    else:
        return None
    if len(keys) > 1 and set(keys) == {""}:
        raise ValueError(f"{name}: its column of keys is empty")
    check_finite(name, keys, vectors)
    return keys, vectors
