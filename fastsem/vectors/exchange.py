"""Vectors to and from the files that other programs use."""

import contextlib
import logging
import os
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fastsem.formats import stanford, vector_formats
from fastsem.formats.files import FilePath, Source, name_of, plain_path, reading, writing
from fastsem.formats.finite import check_finite
from fastsem.formats.kinds import read_head
from fastsem.formats.word2vec_keys import as_strings
from fastsem.formats.word2vec_reader import VectorReader
from fastsem.formats.word2vec_writer import encode_keys, write_pieces, write_vectors
from fastsem.vectors.table import Key, Vector, VectorTable

logger = logging.getLogger("fastsem.models.keyedvectors")

_SAMPLED_KEYS = 1000

Self = TypeVar("Self", bound="Exchange")


class Exchange(VectorTable):
    @classmethod
    def load_word2vec_format(
        cls: type[Self],
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        """Read word2vec text or binary, GloVe or fastText .vec, from a path, URL or open file.

        Args:
            fvocab: A file of "word count" lines. Without it, counts run from N down to 1.
            unicode_errors: What to do with bytes outside `encoding`, as in `bytes.decode`.
            limit: Read only so many vectors.
            no_header: The first line is a vector, even if it is two whole numbers. A missing
                header is otherwise noticed by itself.
        """
        with reading(fname) as file:
            head = read_head(file, encoding)
            options = binary, encoding, unicode_errors, limit, no_header
            vectors = cls._read(file, head, fname, datatype, *options)
        if fvocab is not None:
            vectors._read_counts(fvocab, encoding, unicode_errors)
        return vectors

    @classmethod
    def _read(
        cls: type[Self], file: IO[Any], head: bytes, source: Source, dtype: DTypeLike, *options: Any
    ) -> Self:
        if np.dtype(dtype).kind != "f":
            raise ValueError(f"datatype must be a floating-point type, not {np.dtype(dtype)}")
        path = plain_path(source)
        reader = VectorReader(file, head, name_of(source), *options)
        return cls._from_file(*reader.read(dtype, os.path.getsize(path) if path else 0), source)

    @classmethod
    def _from_file(cls: type[Self], keys: list[Key], matrix: Vector, source: Source) -> Self:
        table = cls._of(keys, matrix, np.arange(len(keys), 0, -1))
        sample = keys[:: len(keys) // _SAMPLED_KEYS + 1]
        if 2 * sum(type(key) is str and key.lstrip("-").isdecimal() for key in sample) > len(
            sample
        ):
            table._numbers_as_text = True
        if repeats := len(keys) - len(table.key_to_index):
            logger.warning("%s: ignoring %d duplicate words", name_of(source), repeats)
            first_rows = dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
            table._keep_rows(np.sort(list(first_rows.values())))
            table._former_rows = None
        return table

    def _read_counts(self, source: Source, encoding: str, errors: str) -> None:
        for word, count in stanford.read_counts(source, encoding, errors):
            if word in self.key_to_index:
                self.expandos["count"][self.key_to_index[word]] = count

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take a file's vectors for the keys already here. `lockf` scales their training steps."""
        found: dict[int, Vector] = {}
        with reading(fname) as file:
            head = read_head(file, encoding)
            reader = VectorReader(file, head, name_of(fname), binary, encoding, unicode_errors)
            if reader.dim != self.vector_size:
                raise ValueError(
                    f"{name_of(fname)} has {reader.dim} dimensions, not {self.vector_size}"
                )
            room: list[Vector] = []

            def make_room(count: int) -> Vector:
                room[:] = [np.empty((count, reader.dim), np.float32)]
                return room[0]

            for keys in reader.blocks(make_room):
                for key, vector in zip(keys, room[0], strict=True):
                    if key in self.key_to_index:
                        found.setdefault(self.key_to_index[key], vector.copy())
        self._fit_rows()
        locks = np.asarray(getattr(self, "vectors_lockf", 1), np.float32)
        self.vectors_lockf = np.resize(locks, len(self))
        for row, vector in found.items():
            self.vectors[row], self.vectors_lockf[row] = vector, lockf

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write word2vec text or binary; without the header, text is GloVe's format.

        Args:
            fvocab: Also write a file of keys and their `sort_attr`.
            total_vec: The count for the header, if more vectors will be appended.
            prefix: Put before every key.
            sort_attr: Write keys in descending order of this attribute, if they have it.
        """
        order, values = self._exported_rows(np.float32 if binary else None), None
        if sort_attr in self.expandos and len(self.expandos[sort_attr]) >= len(self):
            values = self.expandos[sort_attr]
            # Descending, with ties in their present order.
            order = order[::-1][np.argsort(values[order[::-1]], kind="stable")][::-1]
        elif fvocab is not None:
            raise ValueError(f"cannot write fvocab: not every key has the attribute {sort_attr!r}")
        keys = [self.index_to_key[row] for row in order.tolist()]
        names = encode_keys(as_strings(keys, prefix), binary)
        total = len(order) if total_vec is None else total_vec
        with contextlib.ExitStack() as files:
            if fvocab is not None and values is not None:
                lines = stanford.format_counts(names, values[order])
                write_pieces(files.enter_context(writing(fvocab, append)), [lines])
            file = files.enter_context(writing(fname, append))
            write_vectors(file, names, self.vectors, order, binary, total if write_header else None)

    def export(self, path: FilePath) -> None:
        """Write the keys and vectors in the format that the name promises, for `fastsem.load`.

        That is .npy, with the keys in NAME.keys.json; .safetensors; .parquet; .csv or .tsv;
        word2vec's binary format for .bin; what `save` writes for .kv and .model; and otherwise
        word2vec's text. The name of another known format is an error.
        """
        vector_formats.check_ending(path)
        if (ending := vector_formats.ending_of(path)) in vector_formats.SAVED:
            self.save(path)
        elif ending in vector_formats.WRITERS:
            rows = self._exported_rows()
            keys = [self.index_to_key[row] for row in rows.tolist()]
            if not set(map(type, keys)) <= {str, int}:
                are_numbers = all(isinstance(key, (int, np.integer)) for key in keys)
                keys = list(map(int, keys)) if are_numbers else as_strings(keys)
            vectors = self.vectors if len(rows) == len(self.vectors) else self.vectors[rows]
            vector_formats.WRITERS[ending](os.fspath(path), keys, vectors)
        else:
            self.save_word2vec_format(path, binary=ending == ".bin")

    def _exported_rows(self, dtype: DTypeLike | None = None) -> NDArray[np.intp]:
        """Those that have a key. Numbers that no reader would take are refused."""
        if len(self.vectors) < len(self):
            raise ValueError(f"there are {len(self)} keys, but {len(self.vectors)} vectors")
        check_finite("cannot export", self.index_to_key, self.vectors[: len(self)], dtype)
        absent = {None, *self._vacant}
        return np.flatnonzero([key not in absent for key in self.index_to_key])
