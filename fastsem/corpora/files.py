"""TextFiles: text as people store it."""

import functools
import os
from collections.abc import Iterator, Sequence
from typing import Any

from fastsem.corpora.splitting import StoredText
from fastsem.formats.corpus.detection import Format
from fastsem.formats.corpus.fields import Field
from fastsem.formats.corpus.listing import Paths, as_paths, list_files
from fastsem.formats.corpus.passages import Passage
from fastsem.formats.corpus.reader import Reader
from fastsem.text.display import repr_showing


class TextFiles(StoredText):
    """The lines of plain files, the rows of tables and the articles of dumps, as lists of tokens.

    This is what `corpus_file=` stands for; make one yourself to give it options. Tokens are what
    stands between spaces, so wrap ordinary text in `RawText`.

    Args:
        paths: A file, folder, pattern, URL or open file, or a list of them. They may be compressed,
            or in .zip or .tar archives.
        format: One of "lines", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "mediawiki" and
            "wikiextractor". By default each file's name and first bytes tell.
        field: The column of a table that holds strings or lists of tokens. By default it is "text",
            or the only column of text. For a CSV or TSV file with no header, give its number from
            0.
        encoding: The encoding of files that are not UTF-8.

    Raises:
        FileNotFoundError: On reading, a path does not exist.
        ValueError: The options do not fit the format or, on reading, a file is malformed.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("notes.jsonl").write_text('{"id": 1, "text": "two words"}')
        >>> list(TextFiles("notes.jsonl"))
        [['two', 'words']]
    """

    __repr__ = repr_showing("paths")

    def __init__(
        self,
        paths: Paths,
        *,
        format: Format | None = None,
        field: Field = None,
        encoding: str | None = None,
    ) -> None:
        self.reader = Reader(format, field, encoding)
        self.paths = as_paths(paths)

    @functools.cached_property
    def input_files(self) -> list[Any]:
        """The files, listed when they are first needed: a cluster's client need not see them."""
        return list_files(self.paths)

    @property
    def is_stream(self) -> bool:
        return any_is_stream(self.input_files)

    def passages(self, threads: int) -> Iterator[Passage]:
        return (part for file in self.input_files for part in self.reader.passages(file, threads))


def any_is_stream(files: Sequence[Any]) -> bool:
    """Whether some of them, such as a pipe, can be read only once."""
    return any(
        not os.path.isfile(file) and os.path.exists(file)
        if isinstance(file, (str, os.PathLike))
        else not file.seekable()
        for file in files
    )
