"""What `--checkpoint`, `--checkpoint-every` and `--resume` mean."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import click

import fastsem
from fastsem.cli.output import note
from fastsem.cli.paths import check_output, check_result, save_trained
from fastsem.cli.settings import MODELS
from fastsem.models.callbacks import Checkpoint, CheckpointError

OPTIONS = {"checkpoint", "checkpoint_every", "resume"}


def check(given: dict[str, Any], output: str, sources: list[Any]) -> None:
    if (path := given.get("checkpoint")) is None:
        if given.keys() & OPTIONS:
            raise click.UsageError("name the file with --checkpoint")
        return
    if os.path.exists(path):  # it resumes, whatever its name
        check_output(path, sources)
    else:
        check_result(path, sources, has_vectors=False)
    if os.path.realpath(path) == os.path.realpath(output):
        raise click.UsageError("the checkpoint and the output must be different files")
    if os.path.exists(path) and not given.get("resume"):
        raise click.ClickException(f"{path} exists: pass --resume, or delete it to start again")


def callbacks(given: dict[str, Any]) -> list[Checkpoint]:
    path = given.get("checkpoint")
    return [] if path is None else [Checkpoint(path, given.get("checkpoint_every", 600))]


@contextlib.contextmanager
def rescuing(output: str) -> Iterator[None]:
    """Write the output even if the last checkpoint fails: it may be on another disk."""
    try:
        yield
    except CheckpointError as error:
        save_trained(error.model, output)
        raise click.ClickException(f"wrote {output}, but {error.strerror}") from error


def saved_model(name: str, given: dict[str, Any], kind: Any = None) -> Any:
    """The model to resume, if there is one."""
    if (path := given.get("checkpoint")) is None or not os.path.exists(path):
        return None
    model: Any = fastsem.load(path)
    is_either = "effort" in given and "subwords" not in given and getattr(model, "effort", None)
    if type(model) is not (kind or MODELS[name]) and not is_either:
        raise click.ClickException(f"{path} holds a {type(model).__name__}, and --model is {name}")
    for key in given.keys() - OPTIONS:
        if key in ("workers", "memory_limit"):
            setattr(model, key, given[key])
        elif (
            saved := getattr(model if kind or hasattr(model, key) else model.wv, key, given[key])
        ) != given[key]:
            raise click.ClickException(f"{path} was begun with {key} {saved}, not {given[key]}")
    note(f"Resuming from {path}")
    return model
