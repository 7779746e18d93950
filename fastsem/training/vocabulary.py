"""Which tokens become words, and how often each is trained on."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._native.text.encoder import Encoder
from fastsem._util.checks import whole_number
from fastsem.corpora.batch import Sentences
from fastsem.corpora.sources import as_source
from fastsem.corpora.text_source import Tokens

#: What a `trim_rule` may answer for a word: follow `min_count`, drop it, or keep it.
RULE_DEFAULT, RULE_DISCARD, RULE_KEEP = 0, 1, 2
TrimRule = Callable[[Any, int, int], int | None]
ALWAYS_KEEP = 2**32 - 1

_LEAST_CANDIDATES = 1 << 16  # one batch of text may have so many distinct tokens anyway


def select(counts: Mapping[Any, int], min_count: int, rule: TrimRule | None) -> dict[Any, int]:
    """The tokens that reach `min_count`, unless the rule says otherwise."""
    if rule is None:
        return {token: count for token, count in counts.items() if count >= min_count}
    return {
        token: count
        for token, count in counts.items()
        if (verdict := rule(token, count, min_count)) == RULE_KEEP
        or (verdict != RULE_DISCARD and count >= min_count)
    }


def count_within(
    corpus: Sentences, most: int, rule: TrimRule | None, threads: int
) -> tuple[dict[Any, int], int, int]:
    """Exact counts of about the `most` frequent tokens and of those that the rule keeps, and the
    numbers of tokens and sentences, in memory that does not grow with the corpus.

    One pass finds candidates by lossy counting (Manku and Motwani 2002). If it had to forget any
    token, a second counts them exactly.
    """
    source, encoder = as_source(corpus), Encoder(packs=rule is None)
    room = max(most, _LEAST_CANDIDATES)
    missed = np.zeros(0, np.int64)  # by id: the most occurrences that may have been forgotten
    tokens = sentences = floor = 0
    for ids, ends in source.batches(encoder, threads):
        tokens, sentences = tokens + len(ids), sentences + len(ends)
        if encoder.distinct > room + max(room, len(missed)):
            missed = np.append(missed, np.full(encoder.distinct - len(missed), floor))
            bounds = encoder.counts + missed
            floor = max(floor, int(np.partition(bounds, -room)[-room]))
            kept = _commonest(encoder.tokens, bounds, room, room, rule)
            encoder.retain(kept)
            missed = missed[kept]
    counts, found = encoder.counts, encoder.take_tokens()
    if floor:
        encoder = Encoder(set(found))
        deque(source.batches(encoder, threads), maxlen=0)
        counts, found = encoder.counts[1:], encoder.tokens[1:]  # the first stands for all others
    kept = _commonest(found, counts, most, most + (most + 1) // 2, rule)
    return {found[at]: int(counts[at]) for at in kept.tolist()}, tokens, sentences


def _commonest(
    tokens: Tokens, counts: NDArray[np.int64], most: int, with_ties: int, rule: TrimRule | None
) -> NDArray[np.int64]:
    """The places of the `most` highest counts, or of up to `with_ties` if they are as high."""
    if len(counts) <= most:
        return np.arange(len(counts), dtype=np.int64)
    cut = int(np.partition(counts, -most)[-most])
    kept = counts > cut
    kept[np.flatnonzero(counts == cut)[: with_ties - kept.sum()]] = True
    if rule is not None:
        verdicts = np.array(list(map(rule, tokens, counts.tolist(), repeat(cut))), object)
        kept = (verdicts == RULE_KEEP) | (kept & (verdicts != RULE_DISCARD))
    return np.flatnonzero(kept).astype(np.int64)


def count_to_fit(counts: Mapping[Any, int], min_count: int, most: int | None) -> int:
    """`min_count`, raised until at most so many words are left. Ties at the cut all go."""
    if most is None or len(counts) <= whole_number("max_final_vocab", most, least=0):
        return min_count
    return max(min_count, sorted(counts.values(), reverse=True)[int(most)] + 1)


def new_words(
    counts: Mapping[Any, int], known: Collection[Any], min_count: int, most: int | None
) -> list[Any]:
    """The frequent tokens that are not known yet, as many as leave at most so many in all."""
    old = set(known)
    others = {token: count for token, count in counts.items() if token not in old}
    room = None if most is None else max(most - len(old), 0)
    return by_descending_count(select(others, count_to_fit(others, min_count, room), None))


def words_and_counts(
    chosen: dict[Any, int], is_sorted: bool
) -> tuple[list[Any], NDArray[np.int64]]:
    keys = by_descending_count(chosen) if is_sorted else list(chosen)
    return keys, np.array([chosen[key] for key in keys], np.int64)


def merged(
    known: list[Any],
    known_counts: NDArray[np.int64],
    chosen: Iterable[Any],
    seen: Mapping[Any, int],
) -> tuple[list[Any], NDArray[np.int64]]:
    """Known words gain all that was `seen` of them, however little, and new words follow them."""
    old = set(known)
    keys = known + [key for key in chosen if key not in old]
    counts = np.array([seen.get(key, 0) for key in keys], np.int64)
    counts[: len(known)] += known_counts
    return keys, counts


def by_descending_count(counts: Mapping[Any, int]) -> list[Any]:
    """Among equals, the token seen later comes first, as in gensim."""
    return sorted(counts, key=counts.__getitem__)[::-1]


def keep_chances(counts: NDArray[np.int64], sample: float) -> NDArray[np.uint32]:
    """Each word's chance of surviving subsampling, out of ALWAYS_KEEP."""
    if not sample:
        return np.full(len(counts), ALWAYS_KEEP, np.uint32)
    # From 1 up, `sample` is the count at which subsampling starts.
    threshold = sample * counts.sum() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    ratio = threshold / np.maximum(counts, 1)
    chances: NDArray[np.float64] = np.minimum(np.sqrt(ratio) + ratio, 1)
    return (chances * ALWAYS_KEEP).astype(np.uint32)


def noise_shares(counts: NDArray[np.int64], exponent: float) -> NDArray[np.float64]:
    """How often each word is drawn as a negative. A word that never occurs never is."""
    seen = counts > 0
    if not seen.any():
        raise ValueError("negative sampling needs word counts, but they are all zero")
    logs = exponent * np.log(counts[seen])
    weights = np.zeros(len(counts))
    weights[seen] = np.exp(logs - logs.max())
    weights /= weights.sum()
    return weights
