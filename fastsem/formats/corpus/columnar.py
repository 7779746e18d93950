"""Parquet and Arrow files, of which only the chosen column is read."""

import bisect
import contextlib
import itertools
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastsem.formats.corpus import arrow
from fastsem.formats.corpus.fields import Field, choose_field, column_passages
from fastsem.formats.corpus.passages import PASSAGE_BYTES
from fastsem.formats.files import plain_path

ARROW_FILE, ARROW_STREAM, PARQUET = b"ARROW1", b"\xff\xff\xff\xff", b"PAR1"
_MOST_ROWS = 1 << 14

#: What to make of a file's name, some rows of the column, and the number of the first.
Take = Callable[[str, Any, int], Iterable[Any]]


def read_parquet(
    file: Any, name: str, field: Field, groups: range | None = None, take: Take = column_passages
) -> Iterator[Any]:
    """All of it, or those of its row groups."""
    from pyarrow import parquet

    with _seekable(file, name) as source:
        table = parquet.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        key, facts = _key(name, field, table.schema_arrow), table.metadata
        sizes = [facts.row_group(number) for number in range(facts.num_row_groups)]
        groups = range(len(sizes)) if groups is None else groups
        row_bytes = 1 + sum(size.total_byte_size for size in sizes) // max(facts.num_rows, 1)
        rows = min(1 + PASSAGE_BYTES // row_bytes, _MOST_ROWS)
        batches = table.iter_batches(rows, list(groups), [key], use_threads=False) if groups else ()
        first = 1 + sum(size.num_rows for size in sizes[: groups.start])
        yield from _passages(name, key, batches, first, take)


def row_groups_within(path: str, start: int, stop: int) -> range:
    """Those that would start within a range of the file's bytes, were all its rows of one size."""
    from pyarrow import parquet

    with _seekable(None, path) as source:
        facts, size = parquet.read_metadata(source), source.size()
    rows = [facts.row_group(number).num_rows for number in range(facts.num_row_groups)]
    places = [
        size * first // (facts.num_rows + 1) for first in itertools.accumulate([0, *rows[:-1]])
    ]
    return range(*(bisect.bisect_left(places, at, hi=len(rows)) for at in (start, stop)))


def read_arrow(file: Any, name: str, field: Field, take: Take = column_passages) -> Iterator[Any]:
    """Feather's format, or the stream that Hugging Face's `datasets` keeps."""
    from pyarrow import ipc

    with _seekable(file, name) as source:
        is_stream, _ = source.read(len(ARROW_FILE)) != ARROW_FILE, source.seek(0)
        batches = reader = (ipc.open_stream if is_stream else ipc.open_file)(source)
        if not is_stream:
            batches = map(reader.get_batch, range(reader.num_record_batches))
        key = _key(name, field, reader.schema)
        yield from _passages(
            name, key, map(_validated, (b.select([key]) for b in batches)), 1, take
        )


def _validated(batch: Any) -> Any:
    batch.validate(full=True)  # Arrow trusts this format's offsets
    return batch


def _key(name: str, field: Field, schema: Any) -> Any:
    texts = [c.name for c in schema if arrow.holds_text(c.type) or arrow.holds_tokens(c.type)]
    return schema.names[choose_field(name, field, schema.names, texts)]


def _passages(name: str, key: str, batches: Iterable[Any], first: int, take: Take) -> Iterator[Any]:
    import pyarrow as pa

    try:
        for batch in batches:
            yield from take(name, batch.column(key), first)
            first += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"{name} is damaged, from row {first} or after: {error}") from error


@contextlib.contextmanager
def _seekable(file: Any, name: str) -> Iterator[Any]:
    """These formats are read from their end, so a pipe or a packed file is first copied to disk."""
    import pyarrow as pa

    with contextlib.ExitStack() as stack:
        if (path := plain_path(name)) is None:
            path = f"{stack.enter_context(tempfile.TemporaryDirectory(prefix='fastsem-'))}/table"
            with open(path, "wb") as copy:
                shutil.copyfileobj(file, copy)
        try:
            yield stack.enter_context(pa.OSFile(path))
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise ValueError(f"{name} is damaged or truncated: {error}") from error
