"""The options and the reading that commands for text share."""

import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from fastsem.cli.output import note
from fastsem.corpora import EncodedCorpus, RawText, Tokenizer
from fastsem.corpora.documents import DocumentLines
from fastsem.corpora.readers import TextFiles, list_files
from fastsem.parsing.preprocessing import STOPWORDS

_PUNCTUATED = re.compile(r"[^\W\d]{3}[.,]$")


def text_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--stop-words", metavar="FILE", help="Leave these out; or say 'english'."),
        click.option("--strip-accents", is_flag=True, help="Remove accents."),
        click.option("--keep-case", is_flag=True, help="Do not lower-case."),
    ):
        command = option(command)
    return command


raw_option = click.option(
    "--raw", is_flag=True, help="Find the words in ordinary text. The next three options imply it."
)


def take_tokenizer(options: dict[str, Any], always: bool = False) -> Tokenizer | None:
    """Removes the options that it reads."""
    raw, keep_case = options.pop("raw", False), options.pop("keep_case")
    strip, stop = options.pop("strip_accents"), options.pop("stop_words")
    if not (always or raw or keep_case or strip or stop):
        return None
    return Tokenizer(
        not keep_case, strip, STOPWORDS if stop == "english" else Path(stop) if stop else ()
    )


def sources_of(corpus: Iterable[str]) -> list[Any]:
    return [
        file
        for path in corpus
        for file in ([sys.stdin.buffer] if path == "-" else list_files(path))
    ]


def read_corpus(
    sources: list[Any], tokenizer: Tokenizer | None, by_line: bool, settings: dict[str, Any]
) -> EncodedCorpus:
    """With `by_line`, empty lines count too."""
    lines = (DocumentLines if by_line else TextFiles)(sources)
    text = EncodedCorpus(
        RawText(None, lines, tokenizer, by_line) if tokenizer else lines,
        **{key: settings[key] for key in ("workers", "memory_limit") if key in settings},
    )
    if not (text.counts >= (least := settings.get("min_count", 5))).any():
        raise click.ClickException(
            f"none of the {len(text.ids):,} tokens occurs {least} times; "
            "give more text, or lower --min-count"
        )
    sample = text.tokens[:5000]
    if len(punctuated := list(filter(_PUNCTUATED.search, sample))) > len(sample) / 20:
        note(f"Tokens such as {punctuated[0]!r} hold punctuation. For ordinary text, pass --raw.")
    return text
