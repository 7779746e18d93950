"""The counts of words and phrases, seen as the dict that gensim keeps."""

from collections.abc import Container, Iterator, Mapping, MutableMapping
from typing import Any

import numpy as np

from fastsem._native.text.phrase_table import PhraseTable


def readings(phrase: str, delimiter: str, connectors: Container[str]) -> Iterator[list[str]]:
    """The tokens that would make the phrase: two words, and any connectors between them.

    Tokens may hold the delimiter themselves.
    """
    cuts, at = [], phrase.find(delimiter, 1)
    while at > 0:
        cuts.append(at)
        at = phrase.find(delimiter, at + 1)
    for number, end in enumerate(cuts):
        if phrase[:end] in connectors:
            continue
        before = {end + len(delimiter): [phrase[:end]]}  # the tokens, by where the next starts
        for cut in cuts[number + 1 :] if connectors else ():
            for start, tokens in list(before.items()):
                if start <= cut and phrase[start:cut] in connectors:
                    before[cut + len(delimiter)] = [*tokens, phrase[start:cut]]
        for start, tokens in before.items():
            if phrase[start:] not in connectors:
                yield [*tokens, phrase[start:]]


class PhraseCounts(MutableMapping[str, int]):
    """Keys are spelled out only when asked for. A count of 0 is the same as none."""

    def __init__(self, table: PhraseTable) -> None:
        self.table = table

    @classmethod
    def of(cls, counts: Mapping[str, int], delimiter: str) -> "PhraseCounts":
        self = cls(PhraseTable(delimiter))
        self.update(counts)
        return self

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "PhraseCounts":
        self = cls(PhraseTable(state["delimiter"]))
        self.add(state)
        return self

    def state(self) -> dict[str, Any]:
        """The trie, as the parent, last atom and count of each node, with the atoms' `names`."""
        nodes = self.table.nodes()
        arrays = {name: nodes[name] for name in ("parent", "atom", "count")}
        return {"delimiter": self.table.delimiter, "names": self.table.atoms, **arrays}

    def add(self, state: dict[str, Any]) -> None:
        self.table.merge(state["parent"], state["atom"], state["count"], state["names"])

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_state, (self.state(),)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, key: str) -> int:
        if not (count := self.table.get(key)):
            raise KeyError(key)
        return count

    def __setitem__(self, key: str, count: int) -> None:
        self.table.put(key, count)

    def __delitem__(self, key: str) -> None:
        self.table.put(key, 0 * self[key])

    def __iter__(self) -> Iterator[str]:
        return self.at_least(1)

    def at_least(self, count: float) -> Iterator[str]:
        nodes = np.flatnonzero(self.table.nodes()["count"] >= max(count, 1))
        for start in range(0, len(nodes), 1 << 14):
            yield from self.table.keys(nodes[start : start + (1 << 14)])
