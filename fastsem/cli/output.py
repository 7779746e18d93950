"""Results on standard output: a table for people, or JSON for programs."""

import io
import json
import math
import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from fastsem.text.display import printable, width

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead.")


def allow_any_text(stream: object) -> None:
    """Windows gives pipes and files a code page, which lacks most scripts: they get UTF-8. What
    another encoding lacks is escaped."""
    if isinstance(stream, io.TextIOWrapper):
        is_code_page = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
        stream.reconfigure(encoding="utf-8" if is_code_page else None, errors="backslashreplace")


def show(as_json: bool, data: Any, rows: Sequence[Sequence[object]]) -> None:
    if as_json:
        click.echo(json.dumps(_plain(data), allow_nan=False))
        return
    cells = [[f"{c:.3f}" if isinstance(c, float) else printable(c) for c in row] for row in rows]
    widths: dict[int, int] = {}
    for row in cells:
        for column, cell in enumerate(row[:-1]):
            widths[column] = max(widths.get(column, 0), width(cell))
    for row in cells:
        padded = (cell + " " * (widths[n] - width(cell)) for n, cell in enumerate(row[:-1]))
        click.echo("  ".join([*padded, *row[-1:]]).rstrip())


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def _plain(data: Any) -> Any:
    if isinstance(data, dict):
        return {str(key): _plain(value) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return list(map(_plain, data))
    if isinstance(data, float):
        return data if math.isfinite(data) else None
    return data if data is None or isinstance(data, (int, str)) else str(data)
