"""A classifier's epochs on the engine: documents in a fresh random order each time."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import xxhash
from numpy.typing import NDArray

from fastsem._native.classify.lexicon import tokens_of
from fastsem._native.sgd.classifier import ClassifierEngine, Examples
from fastsem._util.arrays import LINE, offsets
from fastsem._util.jobs import run_job
from fastsem.config import machine_cores
from fastsem.corpora.labeled import Encoded
from fastsem.training import convergence
from fastsem.training.engines import Layer, Layers, Pace
from fastsem.training.fingerprints import Fingerprint, fingerprint
from fastsem.training.huffman import build_tree
from fastsem.training.network import Composition, Matrix, Network
from fastsem.training.run import Progress
from fastsem.vectors.features import Features

_SAMPLED_ROWS = 1 << 19  # from which the busiest are told
_SLOTS = 1 << 15
_STRETCH = 1 << 27  # rows for each thread, between pauses


@dataclass
class ClassifierRun(Progress):
    """Checkpoints hold this by the names of its fields."""

    epochs: int
    alpha: float
    seed: int
    patience: int | None = None
    #: This epoch's documents so far, their predictions and the sum of their losses.
    position: int = 0
    predictions: int = 0
    loss: float = 0.0
    #: The epoch after which validation was best, counting from 1, and its score.
    best_epoch: int = 0
    best_score: float = -1.0

    @property
    def has_begun(self) -> bool:
        return self.content is not None

    @property
    def is_within_epoch(self) -> bool:
        return self.position > 0

    def end_epoch(self) -> None:
        self.epoch, self.position, self.predictions, self.loss = self.epoch + 1, 0, 0, 0.0


def content_of(corpus: Encoded) -> Fingerprint:
    hasher, labels = xxhash.xxh3_64(b"\0".join(corpus.labels.spellings)), corpus.labels
    for part in corpus.spellings, corpus.ids, labels.ids, labels.starts:
        for start in range(0, len(part), 1 << 24):  # between which Ctrl-C is heard
            hasher.update(part[start : start + (1 << 24)].data)
    return fingerprint("text", [hasher.intdigest() >> 1])


def initial_outputs(labels: int, width: int, seed: int) -> Matrix:
    """Inputs start at zero, so it is the outputs that must differ from each other."""
    if labels <= width:
        return convergence.LABEL_LENGTH * np.eye(labels, width, dtype=np.float32)
    signs = np.random.default_rng(seed).integers(2, size=(labels, width)) * 2 - 1
    return (signs * (convergence.LABEL_LENGTH / math.sqrt(width))).astype(np.float32)


class Lessons:
    """A corpus in a model's terms. `rows` has the model's row for each of its words, or -1."""

    def __init__(self, corpus: Encoded, features: Features, rows: NDArray[np.int32]) -> None:
        labels = corpus.labels.numbers_in(features.label_spellings)[corpus.labels.ids]
        starts = offsets(labels >= 0)[corpus.labels.starts]
        if len(starts) > 2**31:
            raise ValueError("a classifier trains on fewer than 2**31 documents")
        #: Those that have a label.
        self.documents = np.flatnonzero(np.diff(starts)).astype(np.int32)
        if not len(self.documents):
            raise ValueError("no document has a label that the model knows")
        tokens = tokens_of(corpus.spellings, rows)
        tokens["size"][0] = 0  # which marks "</s>"
        words = corpus.spellings, tokens, corpus.ids, corpus.starts
        self._examples = Examples(
            features.map, *words, labels[labels >= 0], starts, corpus.most_bytes
        )
        chosen = np.random.default_rng(0).choice(self.documents, min(len(self.documents), 1 << 16))
        sample, documents = self._examples.rows(chosen, _SAMPLED_ROWS)
        self._features, self._size = features, max(len(sample) / documents, 1)  # of a document
        used, counts = np.unique(sample, return_counts=True)
        order = np.argsort(-counts, kind="stable")[: 2 * convergence.COPIED_ROWS]
        self._busiest, self._uses = used[order], counts[order] / documents

    def network(
        self, inputs: Matrix, outputs: Matrix, loss: str, negative: int, deterministic: bool
    ) -> Network:
        counts = np.maximum(self._features.label_counts, 1)
        if inputs.shape != (len(self._features), outputs.shape[1]) or len(outputs) != len(counts):
            raise ValueError("the input and output vectors do not fit the words and labels")
        is_sampled, is_tree = loss == "ns", loss == "hs"
        return Network(
            vectors=inputs,
            locks=np.ones(1, np.float32),
            counts=np.broadcast_to(np.int64(1), len(inputs)),
            keep=np.broadcast_to(np.uint32(0), len(inputs)),
            window=0,
            shrink_windows=False,
            composition=Composition.MEAN,
            span_size=1,
            output_dim=inputs.shape[1],
            negative=negative * is_sampled,
            noise=np.sqrt(counts) / np.sqrt(counts).sum() if is_sampled else None,
            softmax=not (is_sampled or is_tree),
            deterministic=deterministic,
            label_count=len(counts),
            target_vectors=None if is_tree else outputs,
            tree=build_tree(counts) if is_tree else None,
            node_vectors=outputs if is_tree else None,
        )

    def _engine(
        self, network: Network, loss: str, threads: int, epochs: int, done: int
    ) -> ClassifierEngine:
        """For a run that has trained on so many documents."""
        steps = len(self.documents) * epochs
        threads = int(min(threads, 1 + math.sqrt(steps / convergence.DOCUMENTS_PER_THREAD)))
        if threads > 2 and not network.deterministic:
            threads = min(threads, machine_cores())
        words = self._input_layer(network, threads, steps)
        outputs = _output_layer(network, threads)
        layers = Layers(words, None, *((None, outputs) if network.tree else (outputs, None)))
        each, shard = steps / threads, 0
        young = max(done, convergence.FIRST_DOCUMENTS) / convergence.MERGES
        claim = math.ceil(
            min(convergence.CLAIMED_ROWS / self._size, each / convergence.CLAIMS, young)
        )
        if threads > 1 and network.deterministic:
            # A row is a small part of its documents, so it bears so many more unseen uses.
            unseen = convergence.UNSEEN_USES * self._size * each / max(words.most_other_uses, 1)
            shard = int(max(min(unseen, each / convergence.ROUNDS), claim))
        reaches = convergence.REACH * self._size, convergence.REACH
        pace = Pace(threads, 1, claim, shard, *reaches)
        return ClassifierEngine(network, layers, pace, self._examples, loss == "ova")

    def _input_layer(self, network: Network, threads: int, steps: int) -> Layer:
        """Of busy rows with the same low bits only the busiest is copied, so slots are few."""
        weights, rows, uses = network.vectors, self._busiest, self._uses * steps
        least = convergence.MERGE_USES * convergence.MERGES * threads if threads > 1 else math.inf
        busy = rows[: min(np.count_nonzero(uses >= least), convergence.COPIED_ROWS)]
        has_wide_grams = self._features.max_n and weights.shape[1] >= LINE
        if threads == 2 and has_wide_grams and not network.deterministic:
            # Two threads lose less by sharing these than by looking for each among the copies.
            words = np.count_nonzero(busy < self._features.dictionary.word_count)
            return Layer(weights, np.append(0, np.arange(words)).astype(np.int32), None, 0)
        places, firsts = np.unique(busy % _SLOTS, return_index=True)
        slots = np.zeros(_SLOTS, np.uint16)
        slots[places] = np.arange(1, len(places) + 1)
        others = float(np.delete(uses, firsts).max(initial=0))
        copied = np.append([0], busy[firsts]).astype(np.int32)
        return Layer(weights, copied, slots if len(busy) else None, others)

    def train_epoch(
        self,
        network: Network,
        loss_name: str,
        threads: int,
        run: ClassifierRun,
        show: Callable[[float], None],
        pause: Callable[[], None],
    ) -> None:
        """Go on from where `run` is. The rate falls linearly to 0 over all its epochs."""
        random = np.random.default_rng([run.seed, run.epoch])
        order, seed = random.permutation(self.documents), int(random.integers(2**63))
        first, last = (run.alpha * (1 - (run.epoch + done) / run.epochs) for done in (0, 1))

        def report(done: int) -> None:
            show(run.epoch + min((run.position + done) / len(order), 1))

        while run.position < len(order):
            done = run.epoch * len(order) + run.position
            engine = self._engine(network, loss_name, threads if done else 1, run.epochs, done)
            most = min(
                3 * done or convergence.FIRST_DOCUMENTS, engine.threads * _STRETCH / self._size
            )
            stop = min(run.position + math.ceil(most), len(order))
            train = partial(engine.train_on, order, first, last, seed, run.position, stop)
            _, predictions, decisions, loss = run_job(train, report)
            if not loss <= convergence.MOST_LABEL_LOSS * max(decisions, 1):
                raise FloatingPointError(
                    f"training diverged: the learning rate {run.alpha:g} is too high for this "
                    "model and text. Start again with a lower one"
                )
            run.position, run.predictions = stop, run.predictions + predictions
            run.loss += loss
            if stop < len(order):
                pause()


def _output_layer(network: Network, threads: int) -> Layer:
    """Every step of a full softmax writes every row, so each thread copies them all. Even one
    thread gains by it, as the copies are padded to whole cache lines."""
    weights = network.matrices[-1]
    copied = len(weights) if network.softmax else min(len(weights), convergence.COPIED_ROWS)
    # The labels are in descending order of their counts, and the nodes in ascending order.
    first = len(weights) - copied if network.tree else 0
    rows = np.arange(first, first + (copied if network.softmax or threads > 1 else 0))
    return Layer(weights, np.append([0], rows).astype(np.int32), None, 0)
