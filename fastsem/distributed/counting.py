"""Each shard is counted on a worker, and the counts merge as a tree, in the order of the text.

Every task is a pure function of its shard, so Dask simply runs again what a lost worker held.
"""

import collections
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from fastsem._util.sparse import Csr
from fastsem.corpora.dictionary import Dictionary
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.counting.windows import Window
from fastsem.distributed.shards import shards_for
from fastsem.distributed.team import Team
from fastsem.models.cooccurrence import Cooccurrence
from fastsem.text.tokenizer import AnyTokenizer
from fastsem.training.vocabulary import new_words

_BRANCHES = 4


def vocabulary(
    client: Any,
    files: Any,
    tokenizer: AnyTokenizer | None = None,
    shard_bytes: int | None = None,
) -> collections.Counter[str]:
    """Each token's count, in order of first sight, as `build_vocab_from_freq` takes it.

    Args:
        client: A `distributed.Client`.
        files: Paths, patterns or URLs that every worker can open, or a `TextFiles` or `RawText` of
            them. Any other corpus is encoded on the client, and sent.
        tokenizer: For raw text. By default tokens are what stands between spaces.
        shard_bytes: The size of the text that one task reads. By default every thread of the
            cluster gets an equal share, in shards of 1 to 128 MiB.
    """
    found = counted(client, _texts(client, files, tokenizer, shard_bytes))
    counts: collections.Counter[str] = found.result()
    return counts


def dictionary(
    client: Any,
    files: Any,
    tokenizer: AnyTokenizer | None = None,
    shard_bytes: int | None = None,
) -> Dictionary:
    """The unpruned `Dictionary` of the lines, with all that TF-IDF and BM25 need to know.

    `client`, `files`, `tokenizer` and `shard_bytes` are as for `vocabulary`.
    """
    texts = _texts(client, files, tokenizer, shard_bytes)
    parts = client.map(Dictionary, texts, prune_at=None, pure=False)
    whole: Dictionary = _merged(client, parts, _add_dictionaries).result()
    return whole


def cooccurrence(
    client: Any,
    files: Any,
    tokenizer: AnyTokenizer | None = None,
    shard_bytes: int | None = None,
    **options: Any,
) -> Cooccurrence:
    """Exactly `Cooccurrence(corpus_file=files, **options)`. The matrix must fit in one worker.

    `client`, `files`, `tokenizer` and `shard_bytes` are as for `vocabulary`.

    Raises:
        ValueError: `options` has `sample`, or no word occurs often enough.
    """
    counts = Cooccurrence(**options)
    if counts.sample:
        raise ValueError("subsampled counts depend on how the text is cut: leave out sample")
    texts = _texts(client, files, tokenizer, shard_bytes)
    found, keys = counted(client, texts).result(), counts.index_to_key
    if not counts.fixed_vocabulary:
        keys = new_words(found, [], counts.min_count, counts.max_final_vocab)
    if not keys:
        raise ValueError(f"no word occurs min_count={counts.min_count} times")
    window = Window(counts.window, counts.weighting, counts.side)
    # As a task's result, they are sent once, and never lost.
    shared = client.submit(partial(collections.OrderedDict.fromkeys, keys), pure=False)
    parts = [
        client.submit(_whole_counts, text, shared, window, counts.memory_limit, pure=False)
        for text in texts
    ]
    del texts  # each can then be freed as soon as it is counted
    matrix = _merged(client, parts, sum).result()
    matrix.data = matrix.data / window.scale
    counts._set(keys, np.array([found[key] for key in keys], np.int64), matrix)
    return counts


def counted(client: Any, texts: list[Any]) -> Any:
    """The future token counts of some future EncodedCorpus objects."""
    return _merged(client, client.map(_token_counts, texts, pure=False), _add_counts)


def _texts(
    client: Any, files: Any, tokenizer: AnyTokenizer | None, shard_bytes: int | None
) -> list[Any]:
    shards, _ = shards_for(Team(client), files, tokenizer, shard_bytes)
    return [client.submit(partial(shard.encoded), pure=False) for shard in shards]


def _merged(client: Any, parts: list[Any], add: Callable[[list[Any]], Any]) -> Any:
    """Empties `parts`, so that each is freed once it has been merged."""
    while len(parts) > 1:
        groups = [parts[at : at + _BRANCHES] for at in range(0, len(parts), _BRANCHES)]
        parts[:] = [client.submit(add, group, pure=False) for group in groups]
        del groups
    return parts.pop()


def _token_counts(text: EncodedCorpus) -> dict[str, int]:
    return collections.Counter(text.token_counts())  # Dask sends a plain dict item by item


def _add_counts(parts: list[dict[str, int]]) -> dict[str, int]:
    total: collections.Counter[str] = collections.Counter()
    for part in parts:
        total.update(part)
    return total


def _add_dictionaries(parts: list[Dictionary]) -> Dictionary:
    total = Dictionary()
    for part in parts:
        total.merge_with(part)
    return total


def _whole_counts(
    text: EncodedCorpus, keys: Iterable[str], window: Window, memory_limit: int
) -> Csr:
    """Scaled to whole numbers, which add up to the same in any order."""
    settings: dict[str, Any] = {"side": window.side, "workers": 1, "memory_limit": memory_limit}
    sentences: Any = text if len(text) else []
    counts = Cooccurrence(
        sentences, None, window.size, window.weighting, vocabulary=keys, **settings
    )
    counts.matrix.data = np.rint(counts.matrix.data * window.scale)
    return counts.matrix
