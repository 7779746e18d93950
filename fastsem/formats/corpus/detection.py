"""Which format a file of text is in, by its first bytes and its name."""

import os
import re
from typing import Literal

from fastsem.formats.corpus.columnar import ARROW_FILE, ARROW_STREAM, PARQUET
from fastsem.formats.corpus.fields import READ_AS_LINES
from fastsem.formats.corpus.header import is_table
from fastsem.formats.corpus.passages import ENCODING_ADVICE
from fastsem.formats.files import compression_of
from fastsem.formats.kinds import Kind, kind_of

Format = Literal[
    "lines", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "mediawiki", "wikiextractor"
]

_EXTENSIONS: dict[str, Format] = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
}
_STRING = rb'"(?:[^"\\\n]|\\.)*"'
_RECORD = re.compile(rb"(?:\[\s*)?\{\s*%s\s*:" % _STRING)
_LIST = re.compile(rb'(?:\[\s*){1,2}(?:%s\s*(?:,\s*"|\])|-?\d+\s*,\s*-?\d+\s*[,\]])' % _STRING)
_ESCAPED_STRINGS = re.compile(rb'(?=[^\n]*\\u[0-9a-f]{4})%s\s*(?:\n"|\Z)' % _STRING)
_DUMP = re.compile(rb"(?:<\?xml[^>]*>\s*)?<mediawiki[\s>]")
_UNMARKED_UTF16 = re.compile(rb"\0?(?:[\n\r -~]\0){4}")
_UNREAD = {
    "XML or HTML": re.compile(rb"(?i)<\?xml\s|<!doctype\s|<html[\s>]"),
    "lists or dicts as Python prints them": re.compile(rb"\[{0,2}[\[{]'[^'\n]*'(?:, '|: |\])"),
    "a PDF or RTF document": re.compile(rb"%PDF-\d|\{\\rtf\d"),
}


def binary_format(head: bytes) -> Format | None:
    if head.startswith(PARQUET) and not head[4:8].isalnum() and b"\0" in head:
        return "parquet"
    return "arrow" if head.startswith((ARROW_FILE + b"\0", ARROW_STREAM)) else None


def text_format(name: str, head: bytes) -> Format:
    """Anything that is neither plain text nor a format that can be read is an error."""
    start = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    extension = os.path.splitext(name.lower().removesuffix(compression_of(name)))[1]
    named = _EXTENSIONS.get(extension)
    if not start:
        return "lines"
    _refuse_binary(name, head)
    line, _, others = start.partition(b"\n")
    is_list = _LIST.match(start) and (not others or line.rstrip().endswith((b"]", b"[", b",")))
    if named in ("json", "jsonl") or _RECORD.match(start) or is_list:
        may_be_one = named != "jsonl" or (start.startswith(b"[") and not is_list)
        return "json" if may_be_one and _is_one_value(line.rstrip(), others) else "jsonl"
    if named:
        return named
    if _ESCAPED_STRINGS.match(start):
        return "jsonl"
    if start.startswith(b"<doc id="):
        return "wikiextractor"
    if _DUMP.match(start):
        return "mediawiki"
    for what, signature in _UNREAD.items():
        if signature.match(start):
            raise ValueError(f"{name} holds {what}: take its text out first. {READ_AS_LINES}")
    return "csv" if is_table(head) else "lines"


def _is_one_value(line: bytes, others: bytes) -> bool:
    """As against a value on each line. The first line may be longer than what has been read."""
    if not others.strip():
        return line.startswith(b"[")
    return not line.endswith((b"}", b"]", b'"')) or others.lstrip().startswith((b",", b"]", b"}"))


def _refuse_binary(name: str, head: bytes) -> None:
    kind = kind_of(head)
    if kind is Kind.UTF16 or _UNMARKED_UTF16.match(head):
        raise ValueError(f"{name} seems to be UTF-16. {ENCODING_ADVICE}")
    if kind not in (Kind.TEXT, Kind.BINARY):
        raise ValueError(f"{name} is not text: it is {kind.value}")
    if head.count(0, 0, 1024) > 4 + len(head[:1024]) // 32:
        raise ValueError(f"{name} is not text: it is full of zero bytes. {READ_AS_LINES}")
