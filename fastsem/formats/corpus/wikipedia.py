"""Wikipedia's articles, a document each: from a dump, or as WikiExtractor writes them."""

import contextlib
import html
from collections.abc import Iterable, Iterator
from typing import Any

from fastsem.formats.corpus.fields import READ_AS_LINES
from fastsem.formats.corpus.lines import line_blocks
from fastsem.formats.corpus.passages import ENCODING_ADVICE, Texts, text_passages
from fastsem.formats.files import located
from fastsem.formats.mediawiki import article_texts


def read_dump(file: Any, name: str, threads: int) -> Iterator[Texts]:
    articles: Any = article_texts(file, name, threads)
    with contextlib.closing(articles):  # before the file is, since it reads ahead
        yield from text_passages(name, articles, is_prose=True)


def read_extracted(file: Any, name: str) -> Iterator[Texts]:
    lines = (line for block in line_blocks(file, name) for line in block.splitlines())
    return text_passages(name, _articles(lines, name), is_prose=True)


def _articles(lines: Iterable[bytes], name: str) -> Iterator[str]:
    """The tags stand on lines of their own. It is not XML: titles are not escaped."""
    article: list[str] | None = None
    for number, line in enumerate(lines, 1):
        if article is None and line.startswith(b"<doc "):
            article = []
        elif article is not None and line.rstrip() == b"</doc>":
            yield html.unescape("\n".join(article))
            article = None
        elif article is not None and not line.startswith(b"<doc id="):
            try:
                article.append(line.decode())
            except UnicodeDecodeError as error:
                raise located(error, number, name, "line", ENCODING_ADVICE) from None
        elif line.strip():
            wanted = "<doc ...>" if article is None else "</doc>"
            raise ValueError(f"{name}, line {number}: expected {wanted}. {READ_AS_LINES}")
    if article is not None:
        raise EOFError(f"{name} is truncated: its last article has no </doc>")
