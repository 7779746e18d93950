"""WikiCorpus: the articles of a MediaWiki dump, with gensim's tokens."""

import contextlib
import functools
import multiprocessing
import os
import random
import signal
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import IO, Any
from xml.etree.ElementTree import Element

from fastsem._native.wikitext import Markup
from fastsem._native.words import Kind, find_words
from fastsem._pipeline import map_ahead
from fastsem.config import resolve_workers
from fastsem.corpora.textcorpus import Filter, TextCorpus
from fastsem.formats.files import Source, compression_of, local_path, name_of, reading
from fastsem.formats.mediawiki import Dump, Page, map_batches
from fastsem.storage.names import storable
from fastsem.text.simple import decode_htmlentities, to_unicode

ARTICLE_MIN_WORDS = 50
TOKEN_MIN_LEN = 2
TOKEN_MAX_LEN = 15
#: Pages whose titles start with one of these and a colon are left out, whatever their namespace.
IGNORED_NAMESPACES = [
    *("Wikipedia", "Category", "File", "Portal", "Template", "MediaWiki", "User"),
    *("Help", "Book", "Draft", "WikiProject", "Special", "Talk"),
]

TokenizerFunc = Callable[[str, int, int, bool], list[str]]
ArticleFilter = Callable[..., Any]
Namespaces = Container[str] | bool | None
Article = tuple[Any, str, str]  # its text or tokens, its title and its id

_SCHEMAS = "http://www.mediawiki.org/xml/export-"


def remove_template(s: str) -> str:
    """The text without `{{templates}}`. One that is never closed takes the rest with it."""
    return Markup(s).without_templates()


def remove_file(s: str) -> str:
    """The text with captions in place of `[[File:...]]` and `[[Image:...]]`."""
    return Markup(s).without_files()


def remove_markup(text: str, promote_remaining: bool = True, simplify_links: bool = True) -> str:
    """The text without templates, tags, footnotes, categories and the frames of tables.

    `simplify_links` keeps only the labels of links, and `promote_remaining` drops all brackets.
    """
    return Markup(text).as_gensim_cleans_it(promote_remaining, simplify_links)


@storable("gensim.corpora.wikicorpus.filter_wiki")
def filter_wiki(
    raw: str | bytes, promote_remaining: bool = True, simplify_links: bool = True
) -> str:
    """`remove_markup`, after decoding entities."""
    text = decode_htmlentities(to_unicode(raw, errors="ignore"))
    return remove_markup(text, promote_remaining, simplify_links)


def find_interlinks(raw: str | bytes) -> list[tuple[str, str]]:
    """The target and the label of each link to another page."""
    links = []
    for line in filter_wiki(raw, promote_remaining=False, simplify_links=False).split("\n"):
        for piece in line.split("]]")[:-1]:
            _, opened, link = piece.partition("[[")
            target, label, *_ = *link.split("|"), link
            if opened and "[" not in target and "]" not in target:
                links.append((target, label))
    return links


@storable("gensim.corpora.wikicorpus.tokenize")
def tokenize(
    content: str | bytes,
    token_min_len: int = TOKEN_MIN_LEN,
    token_max_len: float = TOKEN_MAX_LEN,
    lower: bool = True,
) -> list[str]:
    """The runs of letters of those lengths, less any that start with "_"."""
    text, longest = to_unicode(content, errors="ignore"), int(min(token_max_len, sys.maxsize))
    inside = Kind.LETTER | Kind.UNDERSCORE
    return find_words(text.lower() if lower else text, inside, token_min_len, longest, False)


def process_article(
    args: Article,
    tokenizer_func: TokenizerFunc = tokenize,
    token_min_len: int = TOKEN_MIN_LEN,
    token_max_len: int = TOKEN_MAX_LEN,
    lower: bool = True,
) -> Article:
    """From `(markup, title, id)` to `(tokens, title, id)`."""
    text, title, page_id = args
    return tokenizer_func(filter_wiki(text), token_min_len, token_max_len, lower), title, page_id


def get_namespace(tag: str) -> str:
    """The XML namespace in one of a dump's tags, as ElementTree spells them."""
    if not (tag.startswith("{" + _SCHEMAS) and "}" in tag):
        raise ValueError(f"{tag} is not a tag of a MediaWiki dump")
    return tag[1 : tag.index("}")]


@storable("gensim.corpora.wikicorpus.filter_example")
def filter_example(elem: Element, text: str | None, *args: Any, **kwargs: Any) -> bool:
    """A `filter_articles` that keeps what the German Wikipedia marks as excellent or good."""
    closed = (text or "").rpartition("}}")[0]
    return "{{Exzellent" in closed or "{{Lesenswert" in closed


def init_to_ignore_interrupt() -> None:
    """For a worker process: leave Ctrl-C to its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def extract_pages(
    f: Source, filter_namespaces: Namespaces = False, filter_articles: ArticleFilter | None = None
) -> Iterator[tuple[str, str, str]]:
    """The title, markup and id of every page. The markup is empty where a filter rejects it.

    The filters are those of `WikiCorpus`.
    """
    with reading(f) as file:
        for pages in Dump(file, name_of(f)).batches(threads=1):
            for page in pages:
                text = _wanted_text(page, filter_namespaces, filter_articles)
                yield page.title, text, page.id


def _wanted_text(page: Page, namespaces: Any, keep: ArticleFilter | None) -> str:
    if namespaces:
        named = [namespaces] if isinstance(namespaces, (str, int)) else namespaces
        text = page.first_text if page.namespace in map(str, named) else ""
    else:
        text = page.first_text
    if keep is None:
        return text
    prefix = page.element.tag.removesuffix("page")
    wanted = keep(
        page.element,
        namespace=prefix[1:-1],
        title=page.title,
        text=text or None,
        page_tag=page.element.tag,
        text_path=f"./{prefix}revision/{prefix}text",
        title_path=f"./{prefix}title",
        ns_path=f"./{prefix}ns",
        pageid_path=f"./{prefix}id",
    )
    return text if wanted else ""


class WikiCorpus(TextCorpus):
    """A dump's articles as bags of words, or through `get_texts` as lists of tokens.

    Args:
        fname: The dump, plain or compressed. It is read again on each pass.
        processes: How many threads read it; all cores by default.
        dictionary: Without one, the dump is read at once to build it. `{}` skips that.
        metadata: Give each document in a pair with `(the page's id, its title)`.
        filter_namespaces: The numbers of the namespaces to keep, or False for all.
        tokenizer_func: Takes `(text, token_min_len, token_max_len, lower)`. On Linux, one of
            your own runs in `processes` forked processes.
        article_min_tokens: Shorter articles, and so redirects, are left out.
        filter_articles: Says whether to keep a page, given its XML element and the keywords
            `title`, `text`, `namespace`, `page_tag`, `text_path`, `title_path`, `ns_path` and
            `pageid_path`.
    """

    _gensim_names = ("gensim.corpora.wikicorpus.WikiCorpus",)
    length: int | None = None

    def __init__(
        self,
        fname: Source,
        processes: int | None = None,
        lemmatize: None = None,
        dictionary: Any = None,
        metadata: bool = False,
        filter_namespaces: Namespaces = ("0",),
        tokenizer_func: TokenizerFunc = tokenize,
        article_min_tokens: int = ARTICLE_MIN_WORDS,
        token_min_len: int = TOKEN_MIN_LEN,
        token_max_len: int = TOKEN_MAX_LEN,
        lower: bool = True,
        filter_articles: ArticleFilter | None = None,
    ) -> None:
        if lemmatize is not None:
            raise NotImplementedError("there is no lemmatize: do that in a tokenizer_func")
        self.fname, self.processes, self.metadata = fname, resolve_workers(processes), metadata
        self.filter_namespaces, self.filter_articles = filter_namespaces, filter_articles
        self.tokenizer_func, self.article_min_tokens = tokenizer_func, article_min_tokens
        self.token_min_len, self.token_max_len, self.lower = token_min_len, token_max_len, lower
        self.init_dictionary(dictionary)

    @property
    def input(self) -> Source:
        return self.fname

    def __len__(self) -> int:
        if self.length is None:
            self.length = sum(1 for _ in self.get_texts())
        return self.length

    def getstream(self) -> Iterator[Any]:
        """The lines of the XML."""
        with self._opened() as file:
            yield from file

    def get_texts(self) -> Iterator[Any]:
        """The tokens of each article."""
        ignored, count = tuple(f"{name}:" for name in IGNORED_NAMESPACES), 0
        for tokens, title, page_id in self._tokenized():
            if len(tokens) >= self.article_min_tokens and not title.startswith(ignored):
                count += 1
                yield (tokens, (page_id, title)) if self.metadata else tokens
        self.length = count

    def step_through_preprocess(self, text: Any) -> Iterator[tuple[Filter, Any]]:
        """Each step from an article's markup to its tokens, with what it made."""
        yield filter_wiki, (text := filter_wiki(text))
        yield self._tokens, self._tokens(text)

    def sample_texts(
        self, n: int, seed: int | None = None, length: int | None = None
    ) -> Iterable[list[str]]:
        """`n` random articles of the first `length`, in their order, as `get_texts` gives them."""
        chosen = set(random.Random(seed).sample(range(len(self) if length is None else length), n))
        numbered = zip(range(max(chosen, default=-1) + 1), self.get_texts(), strict=False)
        sample = [tokens for number, tokens in numbered if number in chosen]
        if len(sample) < n:
            raise ValueError(f"the corpus has fewer than {length} documents")
        return iter(sample)

    @contextlib.contextmanager
    def _opened(self, keep_bzip2: bool = False) -> Iterator[IO[Any]]:
        path = local_path(self.fname)
        as_it_is = keep_bzip2 and path and compression_of(path) == ".bz2" and os.path.exists(path)
        with open(str(path), "rb") if as_it_is else reading(self.fname) as file:
            if file is self.fname:
                file.seek(0)
            yield file

    def _tokens(self, text: str) -> list[str]:
        return self.tokenizer_func(text, self.token_min_len, self.token_max_len, self.lower)

    def _tokenized(self) -> Iterator[Article]:
        # A tokeniser in Python needs processes to share its work. Only forked ones have whatever
        # the script has loaded into it, and need no `if __name__ == "__main__"`.
        can_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
        if self.tokenizer_func is tokenize or self.processes == 1 or not can_fork:
            batches: Iterator[list[Article]] = (
                _apply(self._tokens, batch) for batch in self._cleaned()
            )
        else:
            context = multiprocessing.get_context("fork")
            pool = ProcessPoolExecutor(self.processes, context, _adopt, (self._tokens,))
            pool.submit(int).result()  # forks now, before the threads that read have started
            batches = map_ahead(pool, _apply_adopted, self._cleaned(), 2 * self.processes)
        for batch in batches:
            yield from batch

    def _cleaned(self) -> Iterator[list[Article]]:
        filters = self.filter_namespaces, self.filter_articles
        with self._opened(keep_bzip2=True) as file:
            dump = Dump(file, name_of(self.fname))
            with contextlib.closing(dump.batches(self.processes)) as batches:
                wanted = (
                    [(_wanted_text(page, *filters), page.title, page.id) for page in pages]
                    for pages in batches
                )
                clean = functools.partial(_apply, filter_wiki)
                yield from map_batches(clean, wanted, self.processes)


def _apply(step: Filter, articles: list[Article]) -> list[Article]:
    return [(step(text), title, page_id) for text, title, page_id in articles]


_adopted: Filter  # in a worker process, its tokeniser


def _adopt(tokenizer: Filter) -> None:
    global _adopted
    _adopted = tokenizer
    init_to_ignore_interrupt()


def _apply_adopted(articles: list[Article]) -> list[Article]:
    return _apply(_adopted, articles)
