"""What a Word2Vec predicts with: `syn1neg`, a row for each word, and `syn1`, for its tree."""

from typing import Any

import numpy as np

from fastsem.training import convergence
from fastsem.training.huffman import Tree
from fastsem.training.network import Matrix
from fastsem.training.vocabulary import noise_shares


class OutputLayer:
    """Keeps those matrices in step with the model's words. As in gensim, the model holds them."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._shape = len(model.wv), model.layer1_size

    @property
    def names(self) -> list[str]:
        """Of the matrices that the model's losses need."""
        model = self._model
        return ["syn1"] * bool(model.hs) + ["syn1neg"] * bool(model.negative or model.softmax)

    def allocate(self, keep_rows: bool) -> None:
        for name in self.names:
            weights = np.zeros(self._shape, np.float32)
            if name == "syn1neg" and self._model.position_weights:
                reach = convergence.FIRST_OUTPUT_LENGTH * (3 / self._shape[1]) ** 0.5
                np.random.default_rng(self._model.random.randint(2**31)).random(
                    dtype=np.float32, out=weights
                )
                weights -= 0.5
                weights *= 2 * reach
            if keep_rows and (old := getattr(self._model, name, None)) is not None:
                weights[: len(old)] = old
            setattr(self._model, name, weights)

    def follow_words(self) -> None:
        """Move the rows of words that `wv` has sorted or removed."""
        model = self._model
        moved, model.wv._former_rows = model.wv._former_rows, None
        if moved is not None and hasattr(model, "syn1neg"):
            known = moved < len(model.syn1neg)
            model.syn1neg = model.syn1neg[np.where(known, moved, 0)] * known[:, None]

    def tree(self) -> Tree:
        wv = self._model.wv
        if len(getattr(self._model, "syn1", ())) > len(wv):
            raise ValueError(
                "words have been removed from a model with hs=1, whose tree needs them all. "
                "It can be queried but not trained further; remove words from a copy of wv instead"
            )
        if "point" not in wv.expandos:
            raise RuntimeError("the model has no syn1: call build_vocab after changing its loss")
        return Tree.from_attributes(wv.expandos)

    def for_engine(self, read_only: bool) -> dict[str, Any]:
        """The fields of the Network that say what is predicted."""
        model = self._model
        parts: dict[str, Any] = {"output_dim": self._shape[1], "softmax": bool(model.softmax)}
        if model.hs:
            parts["tree"] = self.tree()
            parts["node_vectors"] = engine_weights(model, "syn1", self._shape, read_only)
        if model.negative or model.softmax:
            parts["target_vectors"] = engine_weights(model, "syn1neg", self._shape, read_only)
        if model.negative:
            noise = noise_shares(model._counts(), model.ns_exponent)
            parts.update(negative=int(model.negative), noise=noise)
        return parts


def engine_weights(owner: object, name: str, shape: tuple[int, int], read_only: bool) -> Matrix:
    """An array that the engine can use. For training, a converted one replaces the original."""
    if not hasattr(owner, name):
        raise RuntimeError(f"the model has no {name}: call build_vocab after changing its loss")
    flags: Any = ["C", "A"] if read_only else ["C", "A", "W"]
    weights: Matrix = np.require(getattr(owner, name), np.float32, flags)
    if weights.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {weights.shape}")
    if not read_only:
        setattr(owner, name, weights)
    return weights
