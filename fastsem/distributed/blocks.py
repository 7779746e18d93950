"""GloVe on a cluster. Each worker owns the words of one class, with their counts, and the classes
of contexts go round the workers. No two ever hold the same row, so there is nothing to merge."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._util.sparse import Csr
from fastsem.counting.windows import Counter, Window
from fastsem.distributed.team import Team
from fastsem.distributed.text import DealtText
from fastsem.models.glove import GloVe
from fastsem.training.feed import Feed
from fastsem.training.tiles import Side, Tiles
from fastsem.training.vocabulary import keep_chances

Settings = tuple[float, float, float]


class Turn(NamedTuple):
    """A worker's words, the contexts that it has just had, and its cost so far."""

    words: Side
    contexts: Side
    cost: float


class Blocks:
    """Stands in for `Tiles`. An epoch that loses a worker is run again from the client's weights.

    `edited` says that callbacks may change those between epochs.
    """

    def __init__(self, model: GloVe, text: DealtText, seeds: list[int], edited: bool) -> None:
        self._model, self._text, self._seeds, self._edited = model, text, seeds, edited
        self._turns: list[Any] = []
        self._order: list[int] = []  # the class of contexts in each of them
        self._team: Team | None = None
        self._tiles: list[Any] = []
        self._cells, self._untrained = text.retry(self._count)

    def __len__(self) -> int:
        return self._cells

    def untrained_cost(self, x_max: float, exponent: float) -> float:
        return self._untrained / self._cells

    def train_epoch(
        self,
        words: Side,
        contexts: Side,
        settings: Settings,
        random: np.random.RandomState,
        threads: int,
        show: Callable[[float], None],
    ) -> float:
        turns = self._text.retry(partial(self._circle, words, contexts, settings, random))
        cost = sum(turn.cost for turn in turns) / self._cells
        for rank, turn in enumerate(turns if np.isfinite(cost) else []):
            words.put(slice(rank, None, len(turns)), turn.words)
            contexts.put(slice(self._order[rank], None, len(turns)), turn.contexts)
        return cost

    def _count(self) -> tuple[int, float]:
        """Returns the cells and their untrained cost."""
        model, team = self._model, self._text.team
        window = Window(model.window, model.weighting, model.side)
        keep = team.send(0, keep_chances(model.wv.expandos["count"], model.sample))
        counters = [Counter(len(model.wv), each, model.memory_limit) for each in team.threads]
        parts = []
        for rank, feeds in enumerate(self._text.feeds(model.wv.key_to_index)):
            seeds = [self._seeds[0] + number for number in self._text.hands[rank]]
            count = partial(_count, counters[rank], window, seeds, len(team))
            parts.append(team.submit(rank, count, feeds, keep))
        rows = team.exchange(parts, [counter.add for counter in counters])
        del parts
        lay_out = partial(_lay_out, len(team), model.vector_size, self._seeds[1])
        self._tiles = [
            team.submit(rank, partial(lay_out, rank, counter), rows[rank])
            for rank, counter in enumerate(counters)
        ]
        del rows
        measure = partial(_measure, model.x_max, model.exponent)
        sizes = team.gather([team.submit(i, measure, each) for i, each in enumerate(self._tiles)])
        self._team, self._turns = team, []
        return sum(cells for cells, _ in sizes), sum(cost for _, cost in sizes)

    def _circle(
        self, words: Side, contexts: Side, settings: Settings, random: np.random.RandomState
    ) -> list[Turn]:
        """Each worker's last turn, after one with every class of contexts."""
        team = self._text.team
        if team is not self._team:
            self._count()
        ranks, order = range(len(team)), random.permutation(len(team)).tolist()
        turns, self._turns = self._turns, []
        if self._edited or not turns:
            classes = [slice(rank, None, len(team)) for rank in order]
            mine = (words.part(slice(rank, None, len(team))) for rank in ranks)
            turns = [team.send(i, Turn(next(mine), contexts.part(classes[i]), 0)) for i in ranks]
            self._order = order
        for number in ranks:
            held = [team.submit(i, operator.attrgetter("contexts"), turns[i]) for i in ranks]
            for i in ranks:
                seed, theirs = random.randint(2**31), held[self._order.index(order[i])]
                train = partial(_turn, order[i], settings, seed, team.threads[i], number > 0)
                turns[i] = team.submit(i, train, self._tiles[i], turns[i], theirs)
            self._order, order = order, order[1:] + order[:1]
        del held, theirs
        self._turns = turns
        return team.gather(turns)


def _count(
    counter: Counter,
    window: Window,
    seeds: list[int],
    classes: int,
    feeds: list[Feed],
    keep: NDArray[np.uint32],
) -> list[Csr]:
    matrix: Csr = None
    for feed, seed in zip(feeds, seeds, strict=True):
        assert feed.text
        matrix = counter.count(feed.text, feed.entries(keep), window, seed, matrix)
    return [matrix[rank::classes] for rank in range(classes)] if classes > 1 else [matrix]


def _lay_out(
    classes: int, dim: int, seed: int, rank: int, counter: Counter, matrix: Csr
) -> list[Tiles]:
    rows = np.arange(len(range(rank, counter.words, classes)), dtype=np.int64)
    places, owners = np.divmod(np.arange(counter.words, dtype=np.int32), classes)
    contexts = (np.where(owners == each, places, -1) for each in range(classes))
    share = counter.memory_limit // classes
    return [Tiles(matrix, rows, each, dim, seed, counter.threads, share) for each in contexts]


def _measure(x_max: float, exponent: float, blocks: list[Tiles]) -> tuple[int, float]:
    costs = (len(tiles) * tiles.untrained_cost(x_max, exponent) for tiles in blocks if len(tiles))
    return sum(map(len, blocks)), sum(costs)


def _turn(
    which: int,
    settings: Settings,
    seed: int,
    threads: int,
    carry_cost: bool,
    blocks: list[Tiles],
    last: Turn,
    contexts: Side,
) -> Turn:
    words, contexts, tiles = last.words.part(slice(None)), contexts.part(slice(None)), blocks[which]
    cost = last.cost if carry_cost else 0
    if len(tiles):
        random = np.random.RandomState(seed)
        mean = tiles.train_epoch(words, contexts, settings, random, threads, lambda _: None)
        cost += mean * len(tiles)
    return Turn(words, contexts, cost)
