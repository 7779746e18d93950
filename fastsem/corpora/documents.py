"""Corpora whose sentences are documents with tags."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.in_memory import TokenIterable, as_column
from fastsem.corpora.readers import LineReader
from fastsem.corpora.sources import as_source, first_present, is_source
from fastsem.corpora.text_source import TextSource
from fastsem.formats.files import Source
from fastsem.text.display import repr_showing


class TaggedDocument(NamedTuple):
    """A document for Doc2Vec.

    Args:
        words: A list of tokens.
        tags: A list of the tags whose vectors it trains: strings, or row numbers.
    """

    words: Any
    tags: Any

    def __str__(self) -> str:
        return f"{type(self).__name__}<{self.words}, {self.tags}>"


class DocumentLines(LineReader):
    """Lines of any length. Files that version 0.3.0 saved hold this name."""


class TaggedLineDocument:
    """The lines of the path or open file `source` as documents, tagged with their numbers from 0.

    Empty lines count too. Tokens are what stands between spaces.
    """

    __repr__ = repr_showing("source")

    def __init__(self, source: Source) -> None:
        self.source = source

    def __iter__(self) -> Iterator[TaggedDocument]:
        for number, words in enumerate(self._lines()):
            yield TaggedDocument(words, [number])

    def _lines(self) -> TextSource:
        return DocumentLines([self.source]).with_empty_lines()


def as_documents(corpus: Any) -> Any:
    """A `TextSource` if the documents are to be tagged with their numbers, or else the corpus."""
    if getattr(type(corpus), "__iter__", None) is TaggedLineDocument.__iter__:
        return corpus._lines()
    source = as_source(corpus)
    if isinstance(source, TokenIterable) and source is not corpus:
        is_column = as_column(corpus) is not corpus
        if not is_column or hasattr(first_present(corpus)[0], "words"):
            return corpus
    return source.with_empty_lines()


class Words:
    """The words of some documents. Their tags collect in `tags`, for the reader to take."""

    def __init__(self, documents: Iterable[Any]) -> None:
        self._documents = documents
        self.tags: list[list[Any]] = []

    def __iter__(self) -> Iterator[Any]:
        self.tags = []
        for document in self._documents:
            if not hasattr(document, "words") or isinstance(getattr(document, "tags", ""), str):
                raise TypeError(
                    f"expected a TaggedDocument(words, [tag, ...]), not {document!r:.80}"
                )
            self.tags.append(list(document.tags))
            yield document.words


class EncodedDocuments:
    """`words` and `tags`, a sentence of each for every document. No `tags` means line numbers."""

    def __init__(self, documents: Any, **options: Any) -> None:
        self.tags: EncodedCorpus | None = None
        if isinstance(documents, EncodedCorpus):
            self.words: EncodedCorpus = documents
        elif is_source(documents):
            self.words = EncodedCorpus(documents, **options)
        else:
            words = Words(documents)
            self.words = EncodedCorpus(words, **options)
            self.tags = EncodedCorpus(words.tags, **options)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[TaggedDocument]:
        tags = ([number] for number in range(len(self))) if self.tags is None else self.tags
        return map(TaggedDocument, self.words, tags)
