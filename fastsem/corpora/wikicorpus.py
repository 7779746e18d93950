"""WikiCorpus: the articles of a MediaWiki dump, with gensim's tokens."""

import contextlib
import functools
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import IO, Any
from xml.etree.ElementTree import Element

from fastsem._native.text.words import Kind, find_words
from fastsem._native.wiki.wikitext import Markup
from fastsem._util.pipeline import map_ahead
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
    """Return the markup `s` without `{{templates}}`. One that never closes takes the rest too."""
    return Markup(s).without_templates()


def remove_file(s: str) -> str:
    """Return the markup `s` with captions in place of `[[File:...]]` and `[[Image:...]]`."""
    return Markup(s).without_files()


def remove_markup(text: str, promote_remaining: bool = True, simplify_links: bool = True) -> str:
    """Remove templates, tags, footnotes, categories and the frames of tables from wikitext.

    Args:
        text: The markup.
        promote_remaining: Whether to drop all square brackets that are left.
        simplify_links: Whether to keep only the labels of links.

    Returns:
        The plain text.
    """
    return Markup(text).as_gensim_cleans_it(promote_remaining, simplify_links)


@storable("gensim.corpora.wikicorpus.filter_wiki")
def filter_wiki(
    raw: str | bytes, promote_remaining: bool = True, simplify_links: bool = True
) -> str:
    """Decode wikitext and its HTML entities, then remove its markup.

    Args:
        raw: The markup. Bytes that are not UTF-8 are dropped.
        promote_remaining, simplify_links: These are as in `remove_markup`.

    Returns:
        The plain text.

    Example:
        >>> filter_wiki("{{stub}}[[Paris|The capital]] &amp; more")
        'The capital & more'
    """
    text = decode_htmlentities(to_unicode(raw, errors="ignore"))
    return remove_markup(text, promote_remaining, simplify_links)


def find_interlinks(raw: str | bytes) -> list[tuple[str, str]]:
    """Return the target and the label of each link to another page in the markup `raw`."""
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
    """Find the runs of letters and underscores in a text, less any that start with "_".

    Args:
        content: The text. Bytes that are not UTF-8 are dropped.
        token_min_len: The fewest characters in a token.
        token_max_len: The most characters in a token.
        lower: Whether to lower-case the text first.

    Returns:
        A list of the tokens.
    """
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
    """Remove an article's markup and tokenise it.

    Args:
        args: The article's markup, title and id.
        tokenizer_func: A function of the plain text and the next three arguments.
        token_min_len, token_max_len, lower: These are as in `tokenize`.

    Returns:
        The article's tokens, title and id.
    """
    text, title, page_id = args
    return tokenizer_func(filter_wiki(text), token_min_len, token_max_len, lower), title, page_id


def get_namespace(tag: str) -> str:
    """Return the XML namespace of a MediaWiki element's `tag`, or else raise ValueError."""
    if not (tag.startswith("{" + _SCHEMAS) and "}" in tag):
        raise ValueError(f"{tag} is not a tag of a MediaWiki dump")
    return tag[1 : tag.index("}")]


@storable("gensim.corpora.wikicorpus.filter_example")
def filter_example(elem: Element, text: str | None, *args: Any, **kwargs: Any) -> bool:
    """Return whether the German Wikipedia marks a page's `text` as excellent or good.

    This is an example of a `filter_articles`. It ignores `elem`, `args` and `kwargs`.
    """
    closed = (text or "").rpartition("}}")[0]
    return "{{Exzellent" in closed or "{{Lesenswert" in closed


def init_to_ignore_interrupt() -> None:
    """Make a worker process leave Ctrl-C to its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def extract_pages(
    f: Source, filter_namespaces: Namespaces = False, filter_articles: ArticleFilter | None = None
) -> Iterator[tuple[str, str, str]]:
    """Read the pages of a MediaWiki dump.

    Args:
        f: The dump, as a path or an open file.
        filter_namespaces, filter_articles: These are as in `WikiCorpus`.

    Yields:
        The title, markup and id of every page. The markup is empty where a filter rejects it.
    """
    with reading(f) as file:
        for pages in Dump(file, name_of(f)).batches(threads=1):
            for page in pages:
                text = _wanted_text(page, filter_namespaces, filter_articles)
                yield page.title, text, page.id


def _wanted_text(page: Page, namespaces: Any, keep: ArticleFilter | None) -> str:
    named = [namespaces] if isinstance(namespaces, (str, int)) else namespaces
    text = page.first_text if not namespaces or page.namespace in map(str, named) else ""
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
        processes: The number of threads that read it. By default all usable cores do.
        lemmatize: This must be None. Lemmatise in a `tokenizer_func` instead.
        dictionary: The `Dictionary` to use. Without one, the dump is read at once to build it; `{}`
            skips that.
        metadata: Whether each document comes in a pair with `(the page's id, its title)`.
        filter_namespaces: The numbers of the namespaces to keep, or False for all.
        tokenizer_func: A function of `(text, token_min_len, token_max_len, lower)`. On Linux, one
            of your own runs in `processes` forked processes.
        article_min_tokens: Articles with fewer tokens, and so redirects, are left out.
        token_min_len, token_max_len, lower: These are passed to `tokenizer_func`; see `tokenize`.
        filter_articles: A function that says whether to keep a page, given its XML element and the
            keywords `title`, `text`, `namespace`, `page_tag`, `text_path`, `title_path`, `ns_path`
            and `pageid_path`.

    Raises:
        NotImplementedError: `lemmatize` is given.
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
        """The dump, which is also `fname`."""
        return self.fname

    def __len__(self) -> int:
        if self.length is None:
            self.length = sum(1 for _ in self.get_texts())
        return self.length

    def getstream(self) -> Iterator[Any]:
        """Yield the lines of the XML."""
        with self._opened() as file:
            yield from file

    def get_texts(self) -> Iterator[Any]:
        """Yield each article's tokens, paired with `(id, title)` if `metadata` is set."""
        ignored, count = tuple(f"{name}:" for name in IGNORED_NAMESPACES), 0
        for tokens, title, page_id in self._tokenized():
            if len(tokens) >= self.article_min_tokens and not title.startswith(ignored):
                count += 1
                yield (tokens, (page_id, title)) if self.metadata else tokens
        self.length = count

    def step_through_preprocess(self, text: Any) -> Iterator[tuple[Filter, Any]]:
        """Yield each step from the markup `text` to its tokens, with what the step made."""
        yield filter_wiki, (text := filter_wiki(text))
        yield self._tokens, self._tokens(text)

    def sample_texts(
        self, n: int, seed: int | None = None, length: int | None = None
    ) -> Iterable[list[str]]:
        """Choose articles at random, as `get_texts` gives them.

        `n`, `seed`, `length`, the result and the errors are as in `TextCorpus.sample_texts`.
        """
        return self._sample(self.get_texts(), n, seed, length)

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
            batches: Iterator[Any] = (_apply(self._tokens, batch) for batch in self._cleaned())
        else:
            context = multiprocessing.get_context("fork")
            pool = ProcessPoolExecutor(self.processes, context, _init_worker, (self._tokens,))
            pool.submit(int).result()  # forks now, before the threads that read have started
            batches = map_ahead(pool, _tokenize_in_worker, self._cleaned(), 2 * self.processes)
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


_worker_tokenizer: Filter  # in a worker process, its tokeniser


def _init_worker(tokenizer: Filter) -> None:
    global _worker_tokenizer
    _worker_tokenizer = tokenizer
    init_to_ignore_interrupt()


def _tokenize_in_worker(articles: list[Article]) -> list[Article]:
    return _apply(_worker_tokenizer, articles)
