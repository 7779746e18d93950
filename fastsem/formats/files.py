"""Opening what users name: paths, URLs and open files, compressed or not."""

import contextlib
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from typing import IO, Any

import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

from fastsem.formats.drafts import replacing

FilePath = str | os.PathLike[str]
Source = FilePath | IO[Any]


def name_of(source: Source) -> str:
    if isinstance(source, (str, os.PathLike)):
        return os.fspath(source)
    return str(getattr(source, "name", "the open file"))


def compression_of(path: FilePath) -> str:
    """The extension that names a file's compression, or the empty string."""
    extension = os.path.splitext(path)[1].lower()
    return extension if extension in get_supported_extensions() else ""


def companion_path(path: str, name: str) -> str:
    """Where gensim keeps a file's companion: "a.name" beside "a", "a.name.gz" beside "a.gz"."""
    stem, extension = os.path.splitext(path)
    return f"{stem}.{name}{extension}" if extension in (".gz", ".bz2") else f"{path}.{name}"


def local_path(source: Source) -> str | None:
    if isinstance(source, (str, os.PathLike)) and "://" not in os.fspath(source):
        return os.path.expanduser(source)
    return None


def plain_path(source: Source) -> str | None:
    """The path of an uncompressed regular file, whose size is known and which can be mapped."""
    path = local_path(source)
    return path if path and os.path.isfile(path) and not compression_of(path) else None


@contextlib.contextmanager
def reading(source: Source) -> Iterator[IO[Any]]:
    """A file to read. One that was open already stays open."""
    if not isinstance(source, (str, os.PathLike)):
        yield source
        return
    with smart_open.open(os.fspath(source), "rb") as file:
        try:
            yield file
        except EOFError as error:
            if name_of(source) in str(error):
                raise
            raise EOFError(f"{name_of(source)} is truncated: {error}") from error
        except (gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
            raise ValueError(f"{name_of(source)} cannot be decompressed: {error}") from error


def read_bytes(file: IO[Any], size: int, encoding: str = "utf-8") -> bytes:
    """Up to about `size` bytes, even from a file opened as text."""
    data: str | bytes = file.read(size)
    return data.encode(encoding) if isinstance(data, str) else data


def explained(error: UnicodeDecodeError, more: str) -> UnicodeDecodeError:
    """A new error, since a changed `reason` would not survive the way to another process."""
    return UnicodeDecodeError(
        error.encoding, error.object, error.start, error.end, error.reason + more
    )


def located(error: UnicodeDecodeError, line: int, name: str) -> UnicodeDecodeError:
    advice = "Save it as UTF-8, or pass open(path, encoding=...) as the file"
    return explained(error, f", in line {line} of {name}. {advice}")


def read_lines(source: Source, encoding: str = "utf-8", errors: str = "strict") -> list[str]:
    with reading(source) as file:
        data = read_bytes(file, -1, encoding)
    try:
        text = data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise located(
            error, len((data[: error.start] + b".").splitlines()), name_of(source)
        ) from None
    return [line.rstrip("\n") for line in io.StringIO(text.removeprefix("\ufeff"), newline=None)]


@contextlib.contextmanager
def writing(target: Source, append: bool = False) -> Iterator[IO[Any]]:
    """A file to write. A local file changes only once all is written, unless it is appended to."""
    if not isinstance(target, (str, os.PathLike)):
        yield target
        return
    path = local_path(target)
    if append or not path or (os.path.exists(path) and not os.path.isfile(path)):
        with smart_open.open(os.fspath(target), "ab" if append else "wb") as file:
            yield file
        return
    with replacing(path) as draft:
        if not (compression := compression_of(path)):
            yield draft
            return
        with compression_wrapper(draft, "wb", compression) as file:
            yield file
