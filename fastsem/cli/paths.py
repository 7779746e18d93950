"""The files that commands read and write."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import fastsem
from fastsem.formats.files import compression_of, local_path, plain_path, reading
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.models import FastText, KeyedVectors
from fastsem.models.fasttext import save_facebook_model


def kind_of_file(path: str) -> Kind | None:
    """None for a folder, or for a pipe, which looking would use up."""
    if (local := local_path(path)) and not os.path.isfile(local):
        return None
    with reading(path) as file:
        return kind_of(read_head(file))


def open_model(path: str) -> Any:
    """Mapped if it can be, so that a query reads only what it needs."""
    can_map = plain_path(path) and kind_of_file(path) is Kind.FASTSEM
    return fastsem.load(path, "r" if can_map else None)


def vectors_of(model: Any, path: str, documents: bool = False) -> KeyedVectors:
    vectors = getattr(model, "dv" if documents else "wv", None if documents else model)
    if not isinstance(vectors, KeyedVectors):
        wanted = "documents'" if documents else "word"
        raise click.ClickException(
            f"{path} holds a {type(model).__name__}, with no {wanted} vectors"
        )
    return vectors


def key_for(word: str, vectors: KeyedVectors) -> Any:
    """The key that someone means by typing a word: as it is, folded as raw text is, or a number."""
    folded = [fastsem.corpora.Tokenizer(strip_accents=strip).fold(word) for strip in (False, True)]
    if vectors.has_index_for(word):
        return word
    for key in *folded, *([int(word)] if word.isdecimal() else []):
        if key in vectors.key_to_index:
            return key
    if word not in vectors:
        raise click.ClickException(f"{word!r} is not among the {len(vectors):,} words")
    return word


def save_model(model: Any, output: str) -> None:
    suffix = Path(Path(output).stem if compression_of(output) else output).suffix.lower()
    vectors = getattr(model, "dv", getattr(model, "wv", model))
    if suffix == ".model" or not isinstance(vectors, KeyedVectors):
        model.save(output)
    elif suffix == ".bin" and isinstance(model, FastText):
        save_facebook_model(model, output)
    else:
        vectors.save_word2vec_format(output, binary=suffix == ".bin")


def check_output(output: str, inputs: Iterable[Any]) -> None:
    """Find out now, not after hours of training."""
    path = local_path(output)
    if path is None:
        return
    if any(is_same_file(path, source) for source in inputs):
        raise click.ClickException(f"{output} is part of the input; choose another output")
    exists, folder = os.path.exists(path), os.path.dirname(os.path.realpath(path))
    needed = [path] * exists + [folder] * (os.path.isfile(path) or not exists)
    if os.path.isdir(path) or not all(os.access(place, os.W_OK) for place in needed):
        raise click.ClickException(f"cannot write a file at {output}")


def is_same_file(path: str, source: Any) -> bool:
    """`source` is a path or an open file, such as standard input."""
    try:
        other = os.stat(os.path.expanduser(source) if isinstance(source, str) else source.fileno())
        return os.path.isfile(path) and os.path.samestat(os.stat(path), other)
    except OSError:
        return False
