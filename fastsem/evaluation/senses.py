"""The meanings of a word, by sparse coding (Arora, Li, Liang, Ma and Risteski 2018)."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from fastsem._util.checks import whole_number
from fastsem._util.progress import progress_bar
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Key

_PASSES, _BATCH = 2, 1000
_SWEEPS = 6  # of coordinate descent, while learning: rough codes serve, and exact ones take minutes
_PENALTY = 0.2  # on the coefficients of unit vectors; about five are then in use


class Sense(NamedTuple):
    """One meaning of a word: its `weight` in the word's vector, and the `words` nearest to it."""

    weight: float
    words: list[Key]


class WordSenses(SaveLoad):
    """Word senses by dictionary learning: each embedding is a sparse sum of "atoms of discourse".

    Args:
        model: A `KeyedVectors`, or a model with one as `wv`.
        atoms: The number of atoms. By default there is one for each 20 words.
        restrict_vocab: Learn from, and answer with, this many of the most frequent words.
        seed: The same seed gives the same atoms.

    Raises:
        ValueError: There are fewer than 2 atoms, or more atoms than words.
    """

    __repr__ = repr_showing("wv", atoms=lambda self: len(self.atoms))

    def __init__(
        self, model: Any, atoms: int | None = None, restrict_vocab: int = 20_000, seed: int = 1
    ) -> None:
        from sklearn.cluster import MiniBatchKMeans
        from sklearn.decomposition import MiniBatchDictionaryLearning

        self.wv: KeyedVectors = getattr(model, "wv", model)
        keys = self.wv.index_to_key[: whole_number("restrict_vocab", restrict_vocab, least=2)]
        count = max(len(keys) // 20, 2) if atoms is None else atoms
        count = whole_number("atoms", count, 2, len(keys))
        vectors = unit(np.asarray(self.wv.vectors[: len(keys)], np.float32))
        self.centre = vectors.mean(axis=0)
        self.centred = KeyedVectors._of(keys, unit(vectors - self.centre), np.ones(len(keys)))
        vectors = self.centred.vectors
        clusters = MiniBatchKMeans(
            count, init="random", n_init=1, batch_size=4096, random_state=seed
        )
        learner = MiniBatchDictionaryLearning(
            count,
            alpha=_PENALTY,
            fit_algorithm="cd",
            positive_code=True,
            transform_max_iter=_SWEEPS,
            dict_init=unit(clusters.fit(vectors).cluster_centers_),
            random_state=seed,
        )
        order = np.random.default_rng(seed).permutation(_PASSES * len(keys)) % len(keys)
        with progress_bar("Finding senses", "words", len(order)) as show, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Objective did not converge")  # it need not, midway
            for start in range(0, len(order), _BATCH):
                learner.partial_fit(vectors[order[start : start + _BATCH]])
                show(min(start + _BATCH, len(order)))
        self.atoms = unit(learner.components_)

    def senses(self, word: Key, most: int = 5, topn: int = 8) -> list[Sense]:
        """Find the meanings of a word.

        Args:
            word: The word.
            most: The most meanings to give. Those under a fifth of the strongest are left out.
            topn: The number of words that illustrate each.

        Returns:
            A list of senses, strongest first.

        Raises:
            KeyError: The word is out of vocabulary.
        """
        from sklearn.decomposition import sparse_encode

        vector = unit(unit(np.asarray(self.wv[word], np.float32)) - self.centre)
        weights = sparse_encode(
            vector[None].astype(float),
            self.atoms.astype(float),
            algorithm="lasso_cd",
            alpha=_PENALTY / 2,
            positive=True,
        )[0]
        chosen = [atom for atom in np.argsort(-weights)[:most] if weights[atom] > weights.max() / 5]
        # Halfway to the word, so that a meaning is shown by words that have to do with both.
        found = self.centred.most_similar_batch(
            [self.atoms[atom] + vector / 2 for atom in chosen], topn + 1
        )
        return [
            Sense(float(weights[atom]), [key for key, _ in near if key != word][:topn])
            for atom, near in zip(chosen, found, strict=True)
        ]
