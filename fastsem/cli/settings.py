"""The models that the command line trains, and its defaults for them."""

import inspect
import os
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
#: Options that leave the choice of the algorithm to `fastsem.train`.
_NEUTRAL = {"vector_size", "min_count", "seed", "workers", "deterministic", "memory_limit"}
_NEUTRAL |= {"scheduler", "checkpoint", "checkpoint_every", "resume"}


def effort_for(name: str | None, given: dict[str, Any]) -> dict[str, Any]:
    """The further arguments of `fastsem.train`, where that applies. A checkpoint has its own."""
    if "effort" in given:
        return {} if name is None else {"subwords": name == "fasttext"}
    is_open = name is None and given.keys() <= _NEUTRAL
    return {"effort": "good"} if is_open and not os.path.exists(given.get("checkpoint", "")) else {}


def accepted_by(name: str) -> set[str]:
    passes_on: dict[str, Any] = {"ppmi-svd": Cooccurrence, "doc2vec": Word2Vec}
    kinds = MODELS[name], passes_on.get(name, MODELS[name])
    accepted = {key for kind in kinds for key in inspect.signature(kind).parameters}
    of_words = {"sg", "position_weights", "row_rates", "final_vectors"}
    return accepted - of_words if name == "doc2vec" else accepted


def refuse_others(given: dict[str, Any], accepted: set[str], name: str) -> None:
    for option in click.get_current_context().command.params:
        if option.name in given.keys() - accepted:
            spelling = "/".join(option.opts + option.secondary_opts)
            raise click.UsageError(f"{spelling} does not apply to {name}")


def with_defaults(name: str, given: dict[str, Any]) -> dict[str, Any]:
    """What measures best, where the classes keep gensim's defaults."""
    if "hs" not in accepted_by(name):
        return given
    if "effort" in given:
        return ({"negative": 0} if given.get("hs") else {}) | given
    mode = {"dm": False} if name == "doc2vec" else {"sg": not given.get("position_weights")}
    return {**mode, **({"negative": 0} if given.get("hs") else {"alpha": 0.05}), **given}
