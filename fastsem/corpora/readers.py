"""gensim's readers of plain text. Whatever a file holds, they take it as lines of tokens."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence

from fastsem._native.text.encoder import Encoder
from fastsem._util.checks import whole_number
from fastsem.corpora.batch import Batch
from fastsem.corpora.files import any_is_stream
from fastsem.corpora.splitting import Cutting, StoredText, split
from fastsem.corpora.text_source import TextSource
from fastsem.formats.corpus.listing import visible_entries
from fastsem.formats.corpus.passages import Passage
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.files import FilePath, Source
from fastsem.text.display import repr_showing
from fastsem.text.tokenizer import ChunkTokenizer

logger = logging.getLogger(__name__)

MAX_WORDS_IN_BATCH = 10_000
_AS_LINES = Reader("lines")


class LineReader(StoredText):
    """Files as lines, with no look at their format."""

    _split_lines = True
    __repr__ = repr_showing("input_files", "max_sentence_length", "limit")

    def __init__(
        self,
        input_files: Sequence[Source],
        max_sentence_length: int | None = None,
        limit: int | None = None,
    ) -> None:
        self.input_files = input_files
        self.max_sentence_length = max_sentence_length
        self.limit = limit

    @property
    def is_stream(self) -> bool:
        return any_is_stream(self.input_files)

    def passages(self, threads: int) -> Iterator[Passage]:
        return (part for file in self.input_files for part in _AS_LINES.passages(file, threads))

    def texts(self) -> Iterator[str]:
        return TextSource.texts(self)  # as they are cut and limited

    def split(
        self,
        encoder: Encoder,
        threads: int,
        tokenizer: ChunkTokenizer | None,
    ) -> Iterator[Batch]:
        longest = _or_unlimited("max_sentence_length", self.max_sentence_length, least=1)
        last_line = _or_unlimited("limit", self.limit, least=0)
        cutting = Cutting(self._keeps_empty, self._split_lines, longest, last_line)
        # A limit ends a run of passages, and applies to each file.
        each = (_AS_LINES.passages(file, threads) for file in self.input_files)
        for run in [self.passages(threads)] if self.limit is None else each:
            yield from split(run, encoder, threads, tokenizer, cutting)


class LineSentence(LineReader):
    """The lines of a file, as lists of the tokens between spaces. Empty lines are left out.

    Args:
        source: A path, URL or open file of UTF-8 text. It may be compressed.
        max_sentence_length: Longer lines are cut into sentences of this many tokens. None leaves
            them whole.
        limit: The number of lines to read. By default all are read.

    Raises:
        OSError: On reading, the file cannot be opened.
        UnicodeDecodeError: On reading, a line is not UTF-8.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("corpus.txt").write_text("one two three")
        >>> list(LineSentence("corpus.txt", max_sentence_length=2))
        [['one', 'two'], ['three']]
    """

    def __init__(
        self,
        source: Source,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        super().__init__([source], max_sentence_length, limit)
        self.source = source


class PathLineSentences(LineReader):
    """Like `LineSentence`, for the files directly in a folder, in order of name.

    Args:
        source: A folder, or one file. Subfolders are left out; `TextFiles` reads those too.
        max_sentence_length: Longer lines are cut into sentences of this many tokens.
        limit: The number of lines to read from each file. By default all are read.

    Raises:
        ValueError: `source` does not exist.
    """

    def __init__(
        self,
        source: FilePath,
        max_sentence_length: int | None = MAX_WORDS_IN_BATCH,
        limit: int | None = None,
    ) -> None:
        if not os.path.exists(path := os.fspath(source)):
            raise ValueError(f"{path!r} is neither a file nor a folder")
        files = [entry.path for entry in visible_entries(path)] if os.path.isdir(path) else [path]
        if folder := next(filter(os.path.isdir, files), None):
            logger.warning("leaving out subfolders such as %s; TextFiles reads them", folder)
            files = [file for file in files if not os.path.isdir(file)]
        super().__init__(files, max_sentence_length, limit)
        self.source = source


class Text8Corpus(LineReader):
    """The file `fname` as one run of tokens, cut into sentences of `max_sentence_length`."""

    _split_lines = False

    def __init__(self, fname: Source, max_sentence_length: int = MAX_WORDS_IN_BATCH) -> None:
        super().__init__([fname], max_sentence_length)
        self.fname = fname


def _or_unlimited(name: str, value: int | None, least: int) -> int:
    return sys.maxsize if value is None else min(whole_number(name, value, least), sys.maxsize)
