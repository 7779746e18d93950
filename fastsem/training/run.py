"""One call of `train`: its learning rates, and how far it has come. Checkpoints hold this, by
the names of its fields: add fields with defaults, but never rename one."""

import copy
from dataclasses import dataclass, field, is_dataclass
from typing import Any

from fastsem.training.fingerprints import Fingerprint


@dataclass
class Tally:
    sentences: int = 0
    tokens: int = 0
    trained: int = 0
    predictions: int = 0
    decisions: float = 0.0
    loss: float = 0.0
    has_context: bool = False
    expected: float = 0.0  # tokens in the whole epoch, judging by its first batch

    def add(self, trained: int, predictions: int, decisions: float, loss: float) -> None:
        self.trained += trained
        self.predictions += predictions
        self.decisions += decisions
        self.loss += loss


@dataclass
class Schedule:
    """A rate that moves linearly over all epochs. Progress is counted in epochs."""

    start_rate: float
    end_rate: float
    epochs: int
    epoch_size: float
    counts_sentences: bool
    head_start: float = 0.0

    @property
    def highest(self) -> float:
        return max(self.start_rate, self.end_rate)

    def size(self, sentences: int, tokens: int) -> int:
        return sentences if self.counts_sentences else tokens

    def share(self, sentences: int, tokens: int) -> float:
        """How much of an epoch so much text makes."""
        return min(1.0, self.size(sentences, tokens) / max(self.epoch_size, 1))

    def rate(self, progress: float) -> float:
        done = min(1.0, (self.head_start + progress) / self.epochs)
        return self.start_rate + (self.end_rate - self.start_rate) * done

    def cover(self, sentences: int, tokens: int) -> None:
        """An epoch is at least this long, whatever the caller said."""
        self.epoch_size = max(self.epoch_size, self.size(sentences, tokens))


@dataclass(kw_only=True)
class Progress:
    """What the loop of epochs needs to know of any run. A subclass also has `epochs`."""

    epoch: int = 0
    #: What tells the corpus from another, once it has been read.
    content: Fingerprint | None = None
    #: On a cluster, the size of the shards.
    shard_bytes: int | None = None

    @property
    def has_begun(self) -> bool:
        raise NotImplementedError

    @property
    def is_within_epoch(self) -> bool:
        return False

    def end_epoch(self) -> None:
        self.epoch += 1

    def state(self) -> dict[str, Any]:
        return {
            name: copy.copy(vars(value) if is_dataclass(value) else value)
            for name, value in vars(self).items()
        }


@dataclass
class GloVeRun(Progress):
    epochs: int
    alpha: float
    seeds: list[int] = field(default_factory=list)
    cells: int | None = None

    @property
    def has_begun(self) -> bool:
        return self.cells is not None


@dataclass
class Run(Progress):
    """Of Word2Vec or a subclass."""

    schedule: Schedule
    sums_loss: bool
    #: The corpus's lengths, which hold even if the vocabulary changes.
    fingerprint: list[int] | None = None
    #: The words trained on and tokens read in earlier epochs.
    trained: int = 0
    tokens: int = 0
    #: This epoch's whole batches, the tokens done of the next, and that one's seed.
    batches: int = 0
    position: int = 0
    seed: int = 0
    tally: Tally = field(default_factory=Tally)
    #: On a cluster, the tokens done of each shard in this epoch.
    shard_positions: list[int] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return self.schedule.epochs

    @property
    def has_begun(self) -> bool:
        return self.fingerprint is not None

    @property
    def is_within_epoch(self) -> bool:
        return bool(self.batches or self.position)

    def end_epoch(self) -> None:
        self.trained += self.tally.trained
        self.tokens += self.tally.tokens
        self.epoch, self.batches, self.tally = self.epoch + 1, 0, Tally()
        self.position, self.shard_positions = 0, []

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Run":
        parts: dict[str, Any] = {
            "schedule": Schedule(**state["schedule"]),
            "tally": Tally(**state["tally"]),
        }
        return cls(**state | parts)
