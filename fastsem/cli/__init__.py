"""The `fastsem` command."""

from typing import Any

import click

import fastsem
from fastsem.cli.demo import demo
from fastsem.cli.run import run
from fastsem.cli.train import train


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Report bad input in a line, without a traceback."""
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (OSError, ValueError, EOFError, FloatingPointError, MemoryError) as error:
            if ctx.meta.get("shows tracebacks"):
                raise
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, commands=[train, run, demo], context_settings={"show_default": True})
@click.version_option(fastsem.__version__)
def main() -> None:
    """Fast word vectors."""
