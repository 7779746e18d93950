"""The options and the reading that commands for text share."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args

import click

from fastsem.cli.output import note
from fastsem.corpora import EncodedCorpus, RawText, TextFiles, Tokenizer
from fastsem.formats.corpus.detection import Format
from fastsem.text.stop_words import language_of

_PUNCTUATED = re.compile(r"[^\W\d]{3}[.,]$")


def file_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in (
        click.option("--encoding", help="Of text that is not UTF-8."),
        click.option("--field", help="A table's column; or, with no header, its number from 0."),
        click.option(
            "--format", type=click.Choice(get_args(Format)), help="[default: each file's]"
        ),
    ):
        command = option(command)
    return command


def text_options(command: Callable[..., Any]) -> Callable[..., Any]:
    command = file_options(command)
    for option in (
        click.option("--stop-words", metavar="LANGUAGE|FILE", help="Leave these out."),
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
    if stop and not language_of(stop) and (os.path.exists(stop) or not stop.isalpha()):
        stop = Path(stop)
    return Tokenizer(not keep_case, strip, stop or ())


def take_files(corpus: Iterable[str], options: dict[str, Any]) -> TextFiles:
    """Removes the options that it reads."""
    format, field, encoding = map(options.pop, ("format", "field", "encoding"))
    return TextFiles(
        [sys.stdin.buffer if path == "-" else path for path in corpus],
        format=format,
        field=int(field) if field and field.isdecimal() else field,
        encoding=encoding,
    )


def read_corpus(
    files: TextFiles, tokenizer: Tokenizer | None, by_line: bool, settings: dict[str, Any]
) -> EncodedCorpus:
    """With `by_line`, empty lines count too."""
    source = RawText(files, tokenizer=tokenizer) if tokenizer else files
    text = EncodedCorpus(
        source.with_empty_lines() if by_line else source,
        **{key: settings[key] for key in ("workers", "memory_limit") if key in settings},
    )
    if not (text.counts >= (least := settings.get("min_count", 5))).any():
        raise click.ClickException(
            f"none of the {len(text.ids):,} tokens occurs {least} times; "
            "give more text, or lower --min-count"
        )
    sample = list(map(str, text.tokens[:5000]))
    if len(punctuated := list(filter(_PUNCTUATED.search, sample))) > len(sample) / 20:
        note(f"Tokens such as {punctuated[0]!r} hold punctuation. For ordinary text, pass --raw.")
    return text
