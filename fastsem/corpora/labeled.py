"""Documents with labels, for a classifier."""

import codecs
import copy
import dataclasses
import itertools
import logging
import numbers
import os
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.classify.lexicon import LabeledEncoder
from fastsem._native.classify.predictor import Texts as Documents
from fastsem._native.text.encoder import is_missing
from fastsem._util.arrays import offsets
from fastsem._util.progress import progress_bar
from fastsem._util.spool import Spool
from fastsem.corpora.files import TextFiles
from fastsem.corpora.sources import CorpusFile, as_text_source, holds_strings
from fastsem.corpora.splitting import StoredText
from fastsem.corpora.text_source import TextSource
from fastsem.formats.corpus.detection import Format
from fastsem.formats.corpus.fields import NAME_THE_FIELD, Field
from fastsem.formats.corpus.labels import read_labels
from fastsem.formats.corpus.lines import LONGEST_RECORD, Resumed
from fastsem.formats.corpus.passages import ENCODING_ADVICE, Lines, Passage, text_passages
from fastsem.formats.corpus.reader import Reader
from fastsem.formats.kinds import read_head
from fastsem.text.display import repr_showing

logger = logging.getLogger(__name__)

Label = str | int


class Labels(NamedTuple):
    """Document i has the `names` numbered `ids[starts[i]:starts[i + 1]]`, each at most once."""

    names: list[Label]
    spellings: list[bytes]  # as fastText's files have them, with the prefix
    ids: NDArray[np.int32]
    starts: NDArray[np.int64]

    @property
    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.ids, minlength=len(self.names)).astype(np.int64)

    def numbers_in(self, spellings: list[bytes]) -> NDArray[np.int32]:
        """Where each name is among a model's labels, or -1."""
        places = {spelling: number for number, spelling in enumerate(spellings)}
        return np.array([places.get(each, -1) for each in self.spellings], np.int32)


class Encoded(NamedTuple):
    """Document i has the words `ids[starts[i]:starts[i + 1]]`. Its last is 0, which is "</s>"."""

    spellings: NDArray[np.uint8]
    counts: NDArray[np.int64]
    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    most_bytes: int  # in a document
    labels: Labels


@dataclasses.dataclass(frozen=True)
class _LabeledReader(Reader):
    """A file that starts with a label is plain lines, even if tabs or its name suggest a table."""

    prefix: str = ""

    def opened(self, name: str, file: IO[Any]) -> tuple[Format, Any]:
        head, label = read_head(file), re.escape(self.prefix.encode()) + rb'[^\s,;"]+\s'
        is_plain = self.field is None and re.match(rb"(?:\xef\xbb\xbf)?\s*" + label, head)
        reader = Reader(self.format or ("lines" if is_plain else None), self.field, self.encoding)
        return reader.opened(name, Resumed(head, file))  # type: ignore[arg-type]


class LabeledTexts:
    """Documents and their labels, for a `TextClassifier`. Nothing is read until it is needed.

    Args:
        texts: Strings or lists of tokens: any iterable, column or corpus, such as a `RawText`.
        labels: For each text a string, a whole number, or a list of them; None for no label.
            Without `labels` or `label_field`, each text holds its own, as in "__label__spam Buy!".
        corpus_file: Files to read instead: whatever `TextFiles` takes, or a `TextFiles`.
        label_field: The column of those files that holds the labels.

    Raises:
        TypeError: Both or neither of `texts` and `corpus_file` are given, or the labels twice.
        ValueError: On reading, `label_field` is given for a pipe, which cannot be read twice.

    Example:
        >>> LabeledTexts(["Buy now", "See you"], ["spam", "ham"])
        LabeledTexts<texts=['Buy now', 'See you'], label_field=None>
    """

    __repr__ = repr_showing("texts", "label_field")

    def __init__(
        self,
        texts: Any = None,
        labels: Iterable[Any] | None = None,
        *,
        corpus_file: CorpusFile | None = None,
        label_field: Field = None,
    ) -> None:
        if (texts is None) == (corpus_file is None):
            raise TypeError("pass either texts or corpus_file")
        if corpus_file is not None:
            texts = corpus_file if isinstance(corpus_file, TextSource) else TextFiles(corpus_file)
        as_text_source(texts)  # which refuses a wrong kind
        if label_field is not None and (labels is not None or not isinstance(texts, TextFiles)):
            raise TypeError("label_field names a column of corpus_file, in place of labels")
        if isinstance(labels, (str, bytes)):
            raise TypeError("labels must have an item for each text; for a column, use label_field")
        self.texts, self.labels, self.label_field = texts, labels, label_field

    def _documents(self, prefix: str) -> Any:
        if (
            self.label_field is not None
            or self.labels is not None
            or type(self.texts) is not TextFiles
        ):
            return self.texts
        files = copy.copy(self.texts)
        files.reader = _LabeledReader(**vars(files.reader), prefix=prefix)
        return files

    def _separate_labels(self, prefix: str) -> Labels | None:
        if self.label_field is None:
            return None if self.labels is None else _numbered(_listed(self.labels), prefix)
        if self.texts.is_stream:
            raise ValueError("a table with label_field is read twice: save it as a file first")
        reader = dataclasses.replace(self.texts.reader, field=self.label_field)
        files = self.texts.input_files
        return _numbered(itertools.chain(*(read_labels(reader, file) for file in files)), prefix)


def as_labeled(given: Any) -> LabeledTexts:
    """From itself, a pair of texts and labels, or files whose lines hold their labels."""
    if (
        isinstance(given, tuple)
        and len(given) == 2
        and not isinstance(given[0], (str, os.PathLike))
    ):
        return LabeledTexts(*given)
    return given if isinstance(given, LabeledTexts) else LabeledTexts(corpus_file=given)


def line_blocks(texts: Any, threads: int = 1) -> Iterator[bytes]:
    """Any documents, as blocks of whole lines. Empty ones count."""
    are_strings, texts = holds_strings(texts)
    if not (are_strings or isinstance(texts, TextSource)):
        texts = (" ".join(map(str, () if is_missing(each) else each)) for each in texts)
    source = as_text_source(texts).with_empty_lines()
    if isinstance(source, StoredText):
        passages = source.passages(threads)
    else:
        passages = text_passages("the texts", source.texts())
    return whole_lines(passages)


def whole_lines(passages: Iterable[Passage]) -> Iterator[bytes]:
    unfinished, line_end = bytearray(), b"\n"
    for passage in passages:
        block = passage.lines(None)
        if isinstance(passage, Lines):
            if passage.first:  # a lone CR is white space, unless the file knows no other break
                line_end = b"\n" if b"\n" in block or b"\r" not in block else b"\r"
            if line_end == b"\r":
                block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if cut := block.rfind(b"\n") + 1:
            yield b"".join([unfinished, block[:cut]]) if unfinished else block[:cut]
            unfinished = bytearray()
        unfinished += block[cut:]
        if len(unfinished) > LONGEST_RECORD:
            raise ValueError(f"{passage.name} has a line of over {LONGEST_RECORD >> 20} MiB")


class LabelReader:
    """One pass over labelled texts. It gives blocks of lines, and then `labels` are known."""

    def __init__(self, corpus: LabeledTexts, prefix: str, with_words: bool, threads: int) -> None:
        self._corpus, self._prefix, self._threads = corpus, prefix, threads
        self._separate = corpus._separate_labels(prefix)
        self._label_ids, self._label_starts = Spool(np.int32), Spool(np.int64)
        self._label_starts.append(np.zeros(1))
        self.encoder = LabeledEncoder(prefix.encode(), with_words)

    def __iter__(self) -> Iterator[tuple[bytes, NDArray[np.int32], NDArray[np.int64]]]:
        """Each block, with the ids of its words and where each line's end."""
        for block in line_blocks(self._corpus._documents(self._prefix), self._threads):
            if self._label_starts.size == 1 and self._corpus.label_field is not None:
                self._refuse_labels_as_text(block)
            ids, ends, label_ids, label_ends = self.encoder.encode(block, self._threads)
            self._label_starts.append(label_ends + self._label_ids.size)
            self._label_ids.append(label_ids)
            yield block, ids, ends

    def _refuse_labels_as_text(self, block: bytes) -> None:
        """By default a table's only column of strings is its text, which may be the labels'."""
        names = {str(name).encode() for name in self._separate.names} if self._separate else set()
        lines = set(map(bytes.strip, block.split(b"\n", 100)[:-1])) - {b""}
        if self._corpus.texts.reader.field is None and lines and lines <= names:
            raise ValueError(f"the texts are the labels: name their own column, {NAME_THE_FIELD}")

    def labels(self) -> Labels:
        documents, labels = self._label_starts.size - 1, self._separate
        if not documents:
            raise ValueError("the corpus gave no documents: it is empty, or a used-up iterator")
        if labels is None:
            spellings = self.encoder.labels.spellings.tobytes().split(b"\0")[:-1]
            names: list[Label] = [label_name(each, self._prefix) for each in spellings]
            labels = Labels(names, spellings, self._label_ids.finish(), self._label_starts.finish())
            if joined := [name for name in names if len(str(name).split()) > 1]:
                logger.warning("the label %.80r runs on: only an ASCII space ends one", joined[0])
            if not names:
                raise ValueError(
                    f"no document has a label such as {self._prefix}spam. Pass labels, or name a "
                    "table's column with label_field (--label-field), or change label_prefix"
                )
        if len(labels.starts) - 1 != documents:
            raise ValueError(f"there are {documents:,} texts but {len(labels.starts) - 1:,} labels")
        if not labels.names:
            raise ValueError("every document's label is missing")
        return labels


def encode(corpus: LabeledTexts, prefix: str, threads: int, memory_limit: int) -> Encoded:
    reader, longest = LabelReader(corpus, prefix, True, threads), 0
    all_ids, starts = Spool(np.int32), Spool(np.int64)
    starts.append(np.zeros(1))
    with progress_bar("Reading", "tokens") as show:
        for block, ids, ends in reader:
            starts.append(ends + all_ids.size)
            all_ids.append(ids)
            if all_ids.bytes_in_memory > memory_limit:
                all_ids.spill()
            longest = max(longest, Documents(block).longest)
            show(all_ids.size)
    spellings, counts = reader.encoder.words.spellings, reader.encoder.counts
    if not _is_utf8(spellings):
        logger.warning(
            "some words are not UTF-8, so no string will match them. %s", ENCODING_ADVICE
        )
    return Encoded(spellings, counts, all_ids.finish(), starts.finish(), longest, reader.labels())


def _is_utf8(data: NDArray[np.uint8]) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for start in range(0, len(data), 1 << 16):
            decoder.decode(data[start : start + (1 << 16)].tobytes())
    except UnicodeDecodeError:
        return False
    return True


def label_name(spelling: bytes, prefix: str) -> str:
    return spelling.decode("utf-8", "backslashreplace").removeprefix(prefix)


def _listed(labels: Any) -> Iterable[Any]:
    is_matrix = getattr(labels, "ndim", 1) == 2 and labels.shape[1] > 1
    if hasattr(labels, "columns") or (is_matrix and labels.dtype.kind in "biuf"):
        raise TypeError("labels must be one column that names them, as in [['a', 'b'], ['c']]")
    convert = getattr(labels, "to_pylist", getattr(labels, "tolist", None))
    return convert() if convert else labels  # type: ignore[no-any-return]


def _numbered(values: Iterable[Any], prefix: str) -> Labels:
    numbers_of: dict[Any, list[int]] = {}  # by value, since most documents repeat one
    names: dict[str, tuple[int, Label]] = {}
    ids, sizes = list[int](), list[int]()
    for value in values:
        is_plain = type(value) in (str, int)
        if not is_plain or (own := numbers_of.get(value)) is None:
            found = (names.setdefault(str(n), (len(names), n)) for n in _names_in(value, prefix))
            own = list(dict.fromkeys(number for number, _ in found))
            numbers_of[value if is_plain else None] = own
        ids += own
        sizes.append(len(own))
    if any("\0" in name for name in names):
        raise ValueError("a label cannot hold a NUL")
    return Labels(
        [name for _, name in names.values()],
        [(prefix + name).encode("utf-8", "surrogatepass") for name in names],
        np.array(ids, np.int32),
        offsets(np.array(sizes, np.int64)),
    )


def _names_in(value: Any, prefix: str) -> list[Label]:
    value = value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value
    if isinstance(value, str):
        parts = value.split() if value.lstrip().startswith(prefix) else [value.strip()]
        return [part.removeprefix(prefix) for part in parts if part]
    if isinstance(value, (list, tuple, set, frozenset)):
        items = sorted(value, key=str) if isinstance(value, (set, frozenset)) else value
        return [name for item in items for name in _names_in(item, prefix)]
    if is_missing(value):
        return []
    if isinstance(value, numbers.Real) and float(value).is_integer():
        return [value if isinstance(value, bool) else int(value)]  # type: ignore[call-overload]
    raise ValueError(f"a label must be a string or a whole number, not {value!r:.80}")
