"""Sources for what a program already holds: Python's iterables, columns and arrays."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder, as_list
from fastsem._native.text.scanner import encode_integers
from fastsem._util.arrays import cuts, doubling
from fastsem.corpora.batch import BATCH_TOKENS, Batch
from fastsem.corpora.splitting import StoredText
from fastsem.corpora.text_source import TextSource
from fastsem.formats.corpus import arrow
from fastsem.formats.corpus.fields import column_passages
from fastsem.formats.corpus.passages import Passage, text_passages

_DATASET_ROWS = 1 << 14
_TABLE_LIBRARIES = "pandas", "polars", "pyarrow", "datasets"
_SEQUENCES = list.__iter__, tuple.__iter__, np.ndarray.__iter__


class _Iterable(TextSource):
    def __init__(self, items: Iterable[Any]) -> None:
        self.items = items

    @property
    def is_stream(self) -> bool:
        items = self.items
        return items.is_stream if isinstance(items, TextSource) else isinstance(items, Iterator)

    @property
    def is_fixed(self) -> bool:
        return self.is_stream or self._is_held

    @property
    def _is_held(self) -> bool:
        return getattr(type(self.items), "__iter__", None) in _SEQUENCES


class TokenIterable(_Iterable):
    """Any iterable of token lists. Those of a list are looked up on all threads."""

    #: The most in a batch, but for one long sentence.
    batch_tokens = BATCH_TOKENS

    def _sentences(self) -> Iterator[list[Any]]:
        return map(as_list, self.items)

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        sentences = iter(self.items)
        for size in doubling(1 << 16, self.batch_tokens):
            if threads > 1 and self._is_held:
                batch = Batch(*encoder.encode_held(sentences, size, threads))
            else:
                batch = Batch(*encoder.encode(sentences, size))
            if not len(batch.ends):
                return
            yield batch


class TextIterable(_Iterable, StoredText):
    """Any iterable of strings."""

    def passages(self, threads: int) -> Iterator[Passage]:
        return text_passages("the texts", self.items)


class IntegerSentences(TextSource):
    """Whole numbers as tokens: the rows of a matrix, or a flat array that is cut at `starts`."""

    def __init__(
        self, tokens: NDArray[np.integer], starts: NDArray[np.int64] | None = None
    ) -> None:
        self._tokens, self._starts = tokens, starts

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        tokens, starts = self._tokens, self._starts
        if starts is None:
            starts = np.arange(len(tokens) + 1, dtype=np.int64) * tokens.shape[1]
        for rows in cuts(starts, BATCH_TOKENS):
            own = starts[rows.start : rows.stop + 1]
            part = tokens[rows] if tokens.ndim == 2 else tokens[own[0] : own[-1]]
            yield Batch(*encode_integers(encoder, part, own - own[0], threads))


class Column(StoredText):
    """Arrow arrays of strings or of token lists, which `chunks` gives afresh for each pass."""

    def __init__(self, kind: Any, chunks: Callable[[], Iterable[Any]]) -> None:
        self.holds_text, self._chunks = arrow.holds_text(kind), chunks

    def passages(self, threads: int) -> Iterator[Passage]:
        first = 1
        for chunk in self._chunks():
            yield from column_passages("the column", chunk, first)
            first += len(chunk)


def as_column(given: Any) -> Any:
    """A column of Arrow, pandas, polars or `datasets` as a `Column`, or as an array if it holds
    Python's objects. Anything else stays as it is."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if libraries.isdisjoint(_TABLE_LIBRARIES):
        return given
    if any(hasattr(type(given), name) for name in ("columns", "column_names", "schema")):
        raise TypeError(
            f"a {type(given).__name__} is a whole table. Pass one column of it, such as "
            "RawText(table['text']) or table['tokens']; or, if each row is a sentence, "
            "table.to_numpy()"
        )
    if "datasets" in libraries:
        return _dataset_column(given)
    if str(getattr(given, "dtype", "")).lower() == "object":
        return given.to_numpy()
    import pyarrow as pa

    if "pandas" in libraries and hasattr(given, "dtype"):
        column = pa.array(given, from_pandas=True)
    elif hasattr(given, "__arrow_c_stream__") or hasattr(given, "__arrow_c_array__"):
        column = given if "pyarrow" in libraries else pa.chunked_array(given)
    else:
        return given
    return Column(column.type, lambda: [column])


def _dataset_column(column: Any) -> Any:
    """One that is nested, streamed or transformed has no buffers, and is iterated."""
    dataset: Any = getattr(column, "source", None)
    if not hasattr(dataset, "data") or dataset.format["type"] == "custom":
        return column
    table = dataset.select_columns([column.column_name]).with_format("arrow")
    return Column(
        table.data.schema.types[0], lambda: (part.column(0) for part in table.iter(_DATASET_ROWS))
    )
