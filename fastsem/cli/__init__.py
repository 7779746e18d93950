"""The `fastsem` command."""

import sys
from typing import Any

import click

import fastsem
from fastsem.cli.classifier import classify
from fastsem.cli.demo import demo
from fastsem.cli.evaluate import compare, evaluate
from fastsem.cli.files import convert, info
from fastsem.cli.output import allow_any_text
from fastsem.cli.plot import plot
from fastsem.cli.query import analogy, similar
from fastsem.cli.run import run
from fastsem.cli.search import search
from fastsem.cli.train import train
from fastsem.text.display import printable

_EXTRAS = {"sklearn": "sklearn", "matplotlib": "plot", "distributed": "dask", "Stemmer": "stem"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Report bad input in a line, without a traceback."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if ctx.meta.get("shows tracebacks") or not (message := _explained(error)):
                raise
            raise click.ClickException(printable(message)) from error


def _explained(error: Exception) -> str | None:
    if isinstance(error, ModuleNotFoundError):
        extra = _EXTRAS.get(str(error.name).partition(".")[0])
        return extra and f"this needs {error.name}: install fastsem with its extra [{extra}]"
    is_bad_input = isinstance(
        error, (OSError, ValueError, EOFError, FloatingPointError, MemoryError)
    )
    return str(error) if is_bad_input and not isinstance(error, BrokenPipeError) else None


@click.group(
    cls=_Commands,
    commands=[
        train,
        similar,
        analogy,
        evaluate,
        compare,
        plot,
        search,
        classify,
        convert,
        info,
        run,
        demo,
    ],
    context_settings={"show_default": True, "help_option_names": ["-h", "--help"]},
)
@click.version_option(fastsem.__version__)
@click.pass_context
def main(context: click.Context) -> None:
    """Fast word vectors and document search."""
    if context.invoked_subcommand != "run":
        allow_any_text(sys.stdout)
        allow_any_text(sys.stderr)
