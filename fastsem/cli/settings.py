"""The models that the command line trains, and its defaults for them."""

import inspect
from typing import Any

import click

from fastsem.models import Cooccurrence, Doc2Vec, FastText, GloVe, PpmiSvd, Word2Vec

MODELS: dict[str, Any] = {
    "word2vec": Word2Vec,
    "fasttext": FastText,
    "doc2vec": Doc2Vec,
    "glove": GloVe,
    "ppmi-svd": PpmiSvd,
    "cooccurrence": Cooccurrence,
}


def accepted_by(name: str) -> set[str]:
    passes_on: dict[str, Any] = {"ppmi-svd": Cooccurrence, "doc2vec": Word2Vec}
    kinds = MODELS[name], passes_on.get(name, MODELS[name])
    accepted = {key for kind in kinds for key in inspect.signature(kind).parameters}
    return accepted - {"sg"} if name == "doc2vec" else accepted


def refuse_others(given: dict[str, Any], accepted: set[str], name: str) -> None:
    for option in click.get_current_context().command.params:
        if option.name in given.keys() - accepted:
            spelling = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{spelling} does not apply to {name}")


def with_defaults(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """What measures best, where the classes keep gensim's defaults."""
    if "hs" not in accepted_by(name):
        return given
    mode = {"dm": False} if name == "doc2vec" else {"sg": True}
    return {**mode, **({"negative": 0} if given.get("hs") else {"alpha": 0.05}), **given}
