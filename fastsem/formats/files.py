"""Opening what users name: paths, URLs and open files, compressed or not."""

import contextlib
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

import smart_open
from smart_open.compression import compression_wrapper, get_supported_extensions

from fastsem.formats.atomic_write import replacing

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FilePath = str | os.PathLike[str]
Source = FilePath | IO[Any]

_ZIP_MEMBER = re.compile(r"(.*\.zip)[/\\](.+)", re.IGNORECASE)
_DESCRIPTOR = re.compile(r"/(?:dev|proc/(?:self|thread-self))/fd/(\d+)")
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^./]|__MACOSX/)")
_DAMAGE = gzip.BadGzipFile, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile
# Dumps that were packed with `zstd --long=31` need more than the default.
_ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}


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
    is_plain = path and os.path.isfile(path) and not compression_of(path)
    return path if path and is_plain and not (_is_zip(path) and zipfile.is_zipfile(path)) else None


def split_member(path: str) -> tuple[str, str | None]:
    """("a.zip", "b.txt") for "a.zip/b.txt", unless a.zip is a folder."""
    found = _ZIP_MEMBER.fullmatch(path)
    if not found or os.path.isdir(os.path.expanduser(found[1])):
        return path, None
    return found[1], found[2].replace(os.sep, "/")


@contextlib.contextmanager
def reading(source: Source) -> Iterator[IO[Any]]:
    """A file to read; for a .zip, the one file in it. One that was open already stays open."""
    if not isinstance(source, (str, os.PathLike)):
        yield source
        return
    path, member = split_member(os.fspath(source))
    with _opened(path) as file:
        if not _is_zip(path, file):
            yield file
            return
        with zipfile.ZipFile(file) as archive:
            names = _zip_members(archive)
            member = member or (names[0] if len(names) == 1 else None)
            if member is None or member not in archive.namelist():
                raise ValueError(
                    f"{path} holds {len(names):,} files: {', '.join(names[:20])}. "
                    f"Name one of them, as in {path}/{next(iter(names), 'NAME')}"
                )
            with _zip_member(archive, member, path) as inner:
                yield inner


def files_in(source: Source) -> Iterator[tuple[str, IO[Any]]]:
    """Each visible file of a .zip or .tar with its name, open until the next; or else the file."""
    path = name_of(source)
    if isinstance(source, (str, os.PathLike)) and _is_zip(path):
        with _opened(path) as file, zipfile.ZipFile(file) as archive:
            for name in _zip_members(archive):
                with _zip_member(archive, name, path) as inner:
                    yield f"{path}/{name}", inner
        return
    with reading(source) as file:
        if not is_tar(path):
            yield path, file
            return
        with tarfile.open(fileobj=file, mode="r|*", bufsize=1 << 16) as tar:
            for entry in tar:
                if entry.isfile() and not _HIDDEN.search(entry.name):
                    packed = tar.extractfile(entry)
                    yield f"{path}/{entry.name}", _decompressed(packed, entry.name)


@contextlib.contextmanager
def naming_damage(name: str) -> Iterator[None]:
    """Decompressors' errors do not say which file they are about."""
    try:
        yield
    except EOFError as error:
        if name in str(error):
            raise
        raise EOFError(f"{name} is truncated: {error}") from error
    except (*_DAMAGE, tarfile.TarError) as error:
        raise ValueError(f"{name} cannot be decompressed: {error}") from error


def is_tar(path: str) -> bool:
    return path.lower().removesuffix(compression_of(path)).endswith((".tar", ".tgz"))


def _is_zip(path: str, file: IO[bytes] | None = None) -> bool:
    """By its name and, given the file, its start: `save` takes any name."""
    if not path.lower().endswith(".zip") or file is None:
        return path.lower().endswith(".zip")
    start, _ = file.read(2), file.seek(0)
    return start == b"PK"


def _zip_members(archive: zipfile.ZipFile) -> list[str]:
    return sorted(
        name for name in archive.namelist() if name[-1] != "/" and not _HIDDEN.search(name)
    )


@contextlib.contextmanager
def _zip_member(archive: zipfile.ZipFile, name: str, path: str) -> Iterator[IO[bytes]]:
    try:
        packed = archive.open(name)
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise ValueError(f"{path} cannot be unpacked: {error}") from error
    with packed, _decompressed(packed, name) as file:
        yield file


@contextlib.contextmanager
def _opened(path: str) -> Iterator[IO[bytes]]:
    local = local_path(path)
    with (
        open(local, "rb") if local else smart_open.open(path, "rb", compression="disable") as raw,
        _decompressed(raw, path if local else path.partition("?")[0]) as file,
        naming_damage(path),
    ):
        yield file


def _decompressed(file: Any, name: str) -> Any:
    if (compression := compression_of(name)) == ".zst":
        return zstd.open(file, options=_ZSTD_OPTIONS)
    return compression_wrapper(file, "rb", compression) if compression else file


def read_bytes(file: IO[Any], size: int, encoding: str = "utf-8") -> bytes:
    """Up to about `size` bytes, even from a file opened as text."""
    data: str | bytes = file.read(size)
    return data.encode(encoding) if isinstance(data, str) else data


def explained(error: UnicodeDecodeError, more: str) -> UnicodeDecodeError:
    """A new error, since a changed `reason` would not survive the way to another process."""
    return UnicodeDecodeError(
        error.encoding, error.object, error.start, error.end, error.reason + more
    )


def located(
    error: UnicodeDecodeError, number: int, name: str, unit: str = "line", advice: str = ""
) -> UnicodeDecodeError:
    advice = advice or "Save it as UTF-8, or pass open(path, encoding=...) as the file"
    return explained(error, f", in {unit} {number} of {name}. {advice}")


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


def descriptor_of(path: str) -> int | None:
    """The open file that a name such as /dev/stdout stands for, perhaps through links."""
    path = os.path.abspath(path)
    for _ in range(8):
        if found := _DESCRIPTOR.fullmatch(path):
            return int(found[1])
        if not os.path.islink(path):
            break
        path = os.path.abspath(os.path.join(os.path.dirname(path), os.readlink(path)))
    return None


@contextlib.contextmanager
def writing(target: Source, append: bool = False) -> Iterator[IO[Any]]:
    """A file to write. A local file changes only once all is written, unless it is appended to."""
    if not isinstance(target, (str, os.PathLike)):
        yield target
        return
    path = local_path(target)
    opened: contextlib.AbstractContextManager[IO[bytes]]
    if path and (descriptor := descriptor_of(path)) is not None:
        sys.stdout.flush()  # what was printed comes first
        opened = open(descriptor, "wb", closefd=False)  # noqa: SIM115  (so the shell's >> appends)
    elif append or not path or (os.path.exists(path) and not os.path.isfile(path)):
        with smart_open.open(os.fspath(target), "ab" if append else "wb") as file:
            yield file
        return
    else:
        opened = replacing(path)
    with opened as plain:
        if not (compression := compression_of(name_of(target))):
            yield plain
            return
        with compression_wrapper(plain, "wb", compression) as file:
            yield file
