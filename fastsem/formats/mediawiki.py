"""MediaWiki's XML dumps, such as Wikipedia's, a page at a time."""

import contextlib
import html
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, NamedTuple, NoReturn, TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from fastsem._native.wiki.wikitext import Markup
from fastsem._util.pipeline import map_ahead
from fastsem.formats import bzip2

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_BLOCK_BYTES = 1 << 18
_ARTICLES, _FILES, _CATEGORIES = "0", "6", "14"  # namespaces
# Every wiki knows the English names. A dump does not list a language's other names for files.
_ALWAYS_HIDDEN = "File:", "Image:", "Category:", ".jpg", ".jpeg", ".png", ".svg", ".gif", ".ogg"


class Page(NamedTuple):
    """A page's `element` holds its first and last revisions, and none between."""

    title: str
    id: str
    namespace: str  # a number; articles are in "0"
    first_text: str
    last_text: str
    is_redirect: bool
    element: Element


class Dump:
    """The pages of an open file, which may still be compressed with bzip2, as dumps come.

    `namespaces` has the wiki's names for its namespaces, by number.
    """

    def __init__(self, file: IO[Any], name: str) -> None:
        self.namespaces: dict[str, str] = {}
        self._file, self._name = file, name
        self._pages: list[Page] = []
        self._open: list[Element] = []  # the elements around the parser's position
        self._prefix = ""  # of every tag
        self._revisions = 0
        self._parser = expat.ParserCreate(namespace_separator="}")
        self._parser.buffer_text, self._parser.buffer_size = True, _BLOCK_BYTES
        self._parser.StartElementHandler = self._start_root
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype

    def batches(self, threads: int) -> Generator[list[Page], None, None]:
        """With more than one thread, the file is read and decompressed ahead of the parser."""
        with contextlib.closing(self._blocks(threads)) as blocks:
            for block in itertools.chain(blocks, [b""]):
                try:
                    self._parser.Parse(block, not block)
                except expat.ExpatError as error:
                    cut_short = not block and self._open
                    self._fail("it is truncated" if cut_short else expat.ErrorString(error.code))
                except (LookupError, ValueError) as error:  # a handler's, or an odd encoding
                    self._fail(str(error))
                if self._pages:
                    yield self._pages
                    self._pages = []

    def _blocks(self, threads: int) -> Generator[bytes, None, None]:
        first, sizes = self._file.read(_BLOCK_BYTES), itertools.repeat(_BLOCK_BYTES)
        rest = itertools.takewhile(bool, map(self._file.read, sizes))
        if first[:3] == bzip2.SIGNATURE:
            yield from bzip2.decompress(itertools.chain([first], rest), self._name, threads)
        elif threads == 1:
            yield from itertools.chain([first], rest)
        else:
            yield first
            ahead = map_ahead(ThreadPoolExecutor(1), self._file.read, sizes, ahead=16)
            with contextlib.closing(ahead):
                yield from itertools.takewhile(bool, ahead)

    def _fail(self, reason: str) -> NoReturn:
        place = f"{self._name}, line {self._parser.CurrentLineNumber}"
        raise ValueError(f"{place}: not a valid MediaWiki dump: {reason}") from None

    def _refuse_doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE")  # whose entities could expand without limit

    def _start_root(self, tag: str, attributes: dict[str, str]) -> None:
        schema, brace, name = tag.rpartition("}")
        if name != "mediawiki":
            raise ValueError(f"it starts with <{name}>, not <mediawiki>")
        self._prefix = f"{{{schema}}}" if brace else ""
        self._open.append(Element(tag))
        self._parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) == 1:  # a tree for each page, so that none outlives its use
            self._tree, self._revisions = TreeBuilder(), 0
            self._parser.CharacterDataHandler = self._tree.data
        if attributes:
            attributes = {_qualified(name): value for name, value in attributes.items()}
        self._open.append(self._tree.start(_qualified(tag), attributes))

    def _end(self, tag: str) -> None:
        element = self._open.pop()
        if not self._open:
            return
        self._tree.end(element.tag)
        if len(self._open) > 2:
            return
        name = element.tag.removeprefix(self._prefix)
        if len(self._open) == 1:
            self._parser.CharacterDataHandler = None
            if name == "page":
                self._pages.append(self._page(element))
        elif name == "namespaces":
            self.namespaces = {each.get("key", ""): each.text or "" for each in element}
        elif name == "revision":
            self._revisions += 1
            if self._revisions > 2:  # a page's whole history can be many gigabytes
                self._open[-1].remove(self._open[-1].findall(element.tag)[1])

    def _page(self, element: Element) -> Page:
        prefix = self._prefix
        title, number = element.findtext(prefix + "title"), element.findtext(prefix + "id")
        if not title:
            raise ValueError("a page has no title")
        revisions = element.findall(prefix + "revision")
        texts = [revision.findtext(prefix + "text", "") for revision in revisions] or [""]
        namespace = element.findtext(prefix + "ns") or self._namespace_of(title)
        marked = element.find(prefix + "redirect") is not None
        is_redirect = marked or texts[-1][:9].upper() == "#REDIRECT"
        return Page(title, number or "", namespace, texts[0], texts[-1], is_redirect, element)

    def _namespace_of(self, title: str) -> str:
        """Old dumps say it only in the title."""
        found = (key for key, name in self.namespaces.items() if title.startswith(f"{name}:"))
        return next(found, _ARTICLES)


def _qualified(name: str) -> str:
    """expat's "schema}name", as ElementTree spells it."""
    return "{" + name if "}" in name else name


def map_batches(
    function: Callable[[Batch], Result], batches: Iterable[Batch], threads: int
) -> Iterator[Result]:
    """Two threads are kept busy by reading and parsing. Any others share `function`."""
    if threads <= 2:
        return map(function, batches)
    return map_ahead(ThreadPoolExecutor(threads - 2), function, batches, ahead=2 * threads)


def article_texts(file: IO[bytes], name: str, threads: int) -> Iterator[str]:
    """The prose of each article, with a line for each paragraph, heading, item and table cell.

    Redirects and pages of other namespaces are left out, as are templates, footnotes, formulas,
    pictures and categories. A page with several revisions gives its last.
    """
    dump = Dump(file, name)

    def prose(pages: list[Page]) -> list[str]:
        local = [dump.namespaces.get(key) for key in (_FILES, _CATEGORIES)]
        names = [*_ALWAYS_HIDDEN, *(f"{name}:" for name in local if name)]
        hidden = list({each.encode() for n in names for each in (n, n.lower(), n.upper())})
        return [
            html.unescape(Markup(page.last_text).as_prose(hidden)).strip()
            for page in pages
            if page.namespace == _ARTICLES and not page.is_redirect
        ]

    with contextlib.closing(dump.batches(threads)) as batches:
        for texts in map_batches(prose, batches, threads):
            yield from texts
