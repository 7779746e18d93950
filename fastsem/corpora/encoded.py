"""A corpus as token ids, read once and replayed at memory speed."""

from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastsem._native.text.encoder import Encoder, as_list, is_missing
from fastsem._native.text.rewriter import Rewriter
from fastsem._util.checks import whole_number
from fastsem._util.spool import release_pages
from fastsem.config import DEFAULT_MEMORY_LIMIT, thread_count
from fastsem.corpora.batch import BATCH_TOKENS, Batch, Sentences, whole_sentences
from fastsem.corpora.in_memory import IntegerSentences
from fastsem.corpora.sources import CorpusFile, as_source, choose_corpus
from fastsem.corpora.text_source import Encoding, TextSource, Tokens


class EncodedCorpus(TextSource):
    """A corpus that has been tokenised and counted once, to pass to any number of models.

    Args:
        sentences: Any corpus of token lists.
        corpus_file: Files to read instead, in any form that `TextFiles` takes.
        workers: The number of threads that read. None or -1 means all usable cores.
        memory_limit: The bytes to keep in memory, at 4 a token and 8 a sentence. Past that, the
            text moves to a temporary file.

    Raises:
        TypeError: Both or neither of `sentences` and `corpus_file` are given, or the sentences are
            not lists of tokens.

    Attributes:
        tokens: The distinct tokens, in order of first occurrence.
        counts: How often each of them occurs.
        ids: The whole text, as positions in `tokens`.
        ends: Where in `ids` each sentence ends.

    Example:
        >>> corpus = EncodedCorpus([["a", "b", "a"], ["c"]])
        >>> corpus
        <EncodedCorpus: 2 sentences, 4 tokens, 3 distinct>
        >>> corpus.token_counts()
        {'a': 2, 'b': 1, 'c': 1}
    """

    _tokens: Tokens
    _sound: tuple[Any, Any, int] = None, None, 0

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: CorpusFile | None = None,
        *,
        workers: int | None = None,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        source = as_source(choose_corpus(sentences, corpus_file))
        memory_limit = whole_number("memory_limit", memory_limit, least=0)
        text, self._tokens, self.counts = source.encode(None, thread_count(workers), memory_limit)
        self.ids, self.ends = text
        for array in text:
            array.setflags(write=False)  # the kernels rely on them
        self._sound = self.ids, self.ends, len(self._tokens)

    @property
    def tokens(self) -> list[Any]:
        """The distinct tokens. They stay packed, in far less memory, until this is first used."""
        if not isinstance(self._tokens, list):
            self._tokens = list(self._tokens)
        return self._tokens

    @tokens.setter
    def tokens(self, tokens: list[Any]) -> None:
        self._tokens = tokens

    @classmethod
    def from_arrays(
        cls, ids: ArrayLike, ends: ArrayLike, tokens: Sequence[Hashable] | None = None
    ) -> "EncodedCorpus":
        """Make a corpus from a copy of ids that you already have.

        Args:
            ids: The whole text, as whole numbers.
            ends: Where in `ids` each sentence ends.
            tokens: What each id stands for. By default the ids are the tokens.

        Returns:
            The corpus, whose own `ids` are renumbered in order of first occurrence.

        Raises:
            ValueError: An id has no token, tokens repeat, or `ends` do not rise to `len(ids)`.
        """
        ids, ends = _checked(ids, ends, None if tokens is None else len(tokens))
        self = cls(IntegerSentences(ids, np.append(np.int64(0), ends)))
        if tokens is not None:
            spellings = as_list(tokens)
            self.tokens = [spellings[number] for number in self.tokens]
            if len(set(self.tokens)) < len(self.tokens) or any(map(is_missing, self.tokens)):
                raise ValueError("tokens must all differ, and none may be None or NaN")
        return self

    def checked(self) -> Batch:
        """Return `ids` and `ends` for the kernels, or raise ValueError if they are invalid."""
        ids, ends, count = self._sound
        same = ids is self.ids and ends is self.ends and count <= len(self._tokens)
        if same and not (ids.flags.writeable or ends.flags.writeable):
            return Batch(ids, ends)
        ids, ends = _checked(self.ids, self.ends, len(self._tokens))
        return Batch(np.array(ids, np.int32), ends)

    def token_counts(self, min_count: float = 0) -> dict[Any, int]:
        """Return a dict of the tokens that occur at least `min_count` times, with their counts, in
        order of first occurrence."""
        ids = np.flatnonzero(self.counts >= min_count)
        every = len(ids) == len(self.counts)
        tokens = self.tokens if every else map(self._tokens.__getitem__, ids.tolist())
        return dict(zip(tokens, self.counts[ids].tolist(), strict=True))

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_tokens"}
        return {"tokens": self.tokens} | state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """What comes from a file has not been checked, whatever the file says."""
        vars(self).update({name: state[name] for name in state if name != "_sound"})
        self._tokens = vars(self).pop("tokens")

    def __len__(self) -> int:
        return len(self.ends)

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        renumber = Rewriter(lambda token: [token], encoder, True).rewrite
        return (Batch(*renumber(*batch, self.tokens)) for batch in self._batches())

    def stream(self, threads: int) -> Iterator[tuple[Batch, list[Any]]]:
        return ((batch, self.tokens) for batch in whole_sentences(self._batches()))

    def encode(
        self, vocabulary: Container[Any] | None, threads: int, memory_limit: int
    ) -> Encoding:
        return self.checked(), self._tokens, self.counts

    def __repr__(self) -> str:
        return (
            f"<EncodedCorpus: {len(self):,} sentences, {len(self.ids):,} tokens, "
            f"{len(self._tokens):,} distinct>"
        )

    def _batches(self) -> Iterator[Batch]:
        (ids, ends), first = self.checked(), 0
        for start in range(0, len(ids) + 1, BATCH_TOKENS):
            last = int(np.searchsorted(ends, start + BATCH_TOKENS, side="right"))
            yield Batch(ids[start : start + BATCH_TOKENS], ends[first:last] - start)
            first = last
            release_pages(ids)


def _checked(
    ids: ArrayLike, ends: ArrayLike, tokens: int | None
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    ids, ends = np.asarray(ids), np.asarray(ends)
    if any(a.ndim != 1 or (len(a) and a.dtype.kind not in "iu") for a in (ids, ends)):
        raise ValueError("ids and ends must be flat arrays of whole numbers")
    if tokens is not None and len(ids) and not 0 <= ids.min() <= ids.max() < tokens:
        raise ValueError("ids must be positions in tokens")
    starts = np.append(np.int64(0), ends.astype(np.int64))
    if (np.diff(starts) < 0).any() or starts[-1] != len(ids):
        raise ValueError("ends must rise to len(ids)")
    return ids, starts[1:]


def stream(corpus: Sentences, threads: int) -> Iterator[tuple[Batch, list[Any]]]:
    """`TextSource.stream`, of any corpus."""
    return as_source(corpus).stream(threads)
