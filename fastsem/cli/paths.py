"""The files that commands read and write."""

import itertools
import os
from collections.abc import Iterable
from typing import Any

import click

import fastsem
from fastsem.formats.files import descriptor_of, local_path, plain_path, reading, split_member
from fastsem.formats.kinds import Kind, kind_of, read_head
from fastsem.formats.vector_arrays import keys_path
from fastsem.formats.vector_formats import WRITERS, check_ending, ending_of
from fastsem.models import FastText, KeyedVectors, TextClassifier
from fastsem.models.fasttext import QuantizedFastTextKeyedVectors, save_facebook_model


def kind_of_file(path: str) -> Kind | None:
    """None for a folder, or for a pipe, which looking would use up."""
    if (local := local_path(path)) and not os.path.isfile(split_member(local)[0]):
        return None
    with reading(path) as file:
        return kind_of(read_head(file))


def open_model(path: str) -> Any:
    """Mapped if it can be, so that a query reads only what it needs."""
    can_map = plain_path(path) and kind_of_file(path) in (Kind.FASTSEM, Kind.FACEBOOK)
    return fastsem.load(path, "r" if can_map else None, verify_mapped=True)


def vectors_of(model: Any, path: str, documents: bool = False) -> KeyedVectors:
    vectors = getattr(model, "dv" if documents else "wv", None if documents else model)
    if not isinstance(vectors, KeyedVectors):
        wanted = "documents'" if documents else "word"
        raise click.ClickException(
            f"{path} holds a {type(model).__name__}, with no {wanted} vectors"
        )
    if not documents and getattr(model, "dbow", False) and not model.dbow_words:
        raise click.ClickException(
            f"{path} is Doc2Vec's DBOW, which trains no word vectors: pass --documents where the "
            "command takes it, or train with --dm"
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
    if word not in vectors or not vectors[word].any():
        raise click.ClickException(f"{word!r} is not among the {len(vectors):,} words")
    return word


def quantized(model: Any, settings: dict[str, Any]) -> Any:
    """What a .ftz holds of a model."""
    vectors = model if isinstance(model, TextClassifier) else getattr(model, "wv", model)
    if isinstance(vectors, QuantizedFastTextKeyedVectors) or getattr(
        vectors, "is_quantized", False
    ):
        if settings:
            raise ValueError("the model is already quantised")
        return vectors
    if not hasattr(vectors, "quantize"):
        raise ValueError(f"a .ftz holds a classifier or FastText, not a {type(model).__name__}")
    return vectors.quantize(**settings)


def save_model(model: Any, output: str) -> None:
    """In the format that the name promises. `check_result` says whether there is one."""
    ending = ending_of(output)
    if ending == ".ftz" or (ending == ".bin" and hasattr(model, "save_facebook")):
        (quantized(model, {}) if ending == ".ftz" else model).save_facebook(output)
        return
    vectors = ending != ".model" and getattr(model, "dv", getattr(model, "wv", model))
    if not isinstance(vectors, KeyedVectors):
        model.save(output)
    elif ending == ".bin" and isinstance(model, FastText):
        save_facebook_model(model, output)
    else:
        vectors.export(output)


def save_trained(model: Any, output: str) -> None:
    """`save_model`, but a key that the format cannot hold does not cost the training."""
    try:
        save_model(model, output)
    except ValueError as error:
        path = local_path(output)
        beside = path if path and not path.startswith(("/dev/", "/proc/")) else "trained"
        names = (f"{beside}{f'.{n}' if n else ''}.model" for n in itertools.count())
        model.save(spare := next(name for name in names if not os.path.lexists(name)))
        raise click.ClickException(f"{error}. The model is saved as {spare} instead") from error


def check_result(
    output: str, inputs: Iterable[Any], has_vectors: bool = True, can_quantize: bool = False
) -> None:
    """`check_output`, for a model or its vectors: the name must promise a format that fits."""
    ending, inputs = ending_of(output), list(inputs)
    if ending == ".ftz" and not can_quantize:
        raise click.ClickException(f"only a classifier or FastText can be written as {output}")
    if ending != ".ftz":
        check_ending(output)
    if not has_vectors and ending in (".txt", ".vec", ".kv", *WRITERS):
        raise click.ClickException(
            f"{ending} is for vectors, and this is to be a saved model: end {output} in .model"
        )
    for path in (output, keys_path(output)) if ending == ".npy" else (output,):
        check_output(path, inputs)


def check_output(output: str, inputs: Iterable[Any]) -> None:
    """Find out now, not after hours of training."""
    path = local_path(output)
    if path is None:
        return
    if any(is_same_file(path, source) for source in inputs):
        raise click.ClickException(f"{output} is part of the input; choose another output")
    if descriptor_of(path) is not None:
        return
    exists, folder = os.path.exists(path), os.path.dirname(os.path.realpath(path))
    needed = [path] * exists + [folder] * (os.path.isfile(path) or not exists)
    if os.path.isdir(path) or not all(os.access(place, os.W_OK) for place in needed):
        raise click.ClickException(f"cannot write a file at {output}")


def is_same_file(path: str, source: Any) -> bool:
    """`source` is a path or an open file, such as standard input."""
    try:
        is_path = isinstance(source, str)
        other = os.stat(split_member(os.path.expanduser(source))[0] if is_path else source.fileno())
        return os.path.isfile(path) and os.path.samestat(os.stat(path), other)
    except OSError:
        return False
