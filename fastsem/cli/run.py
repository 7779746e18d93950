"""`fastsem run`."""

import os
import runpy
import sys

import click

from fastsem.patch import patch_gensim
from fastsem.patch.fasttext import patch_fasttext


@click.command(context_settings={"allow_interspersed_args": False})
@click.option("-m", "is_module", is_flag=True, help="SCRIPT is the name of a module.")
@click.argument("script")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.pass_context
def run(context: click.Context, is_module: bool, script: str, arguments: tuple[str, ...]) -> None:
    """Run a Python program with fastsem in place of gensim and fasttext."""
    if not (is_module or os.path.exists(script)):
        raise click.UsageError(f"there is no file {script}")
    context.meta["shows tracebacks"] = True
    sys.argv = [script, *arguments]
    sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.realpath(script)))
    patch_gensim()
    patch_fasttext()
    if is_module:
        runpy.run_module(script, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(script, run_name="__main__")
