"""Dictionary: the ids of terms, numbered as gensim numbers them."""

import heapq
import itertools
import operator
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from fastsem._native.bags.terms import Tally, as_term, bag_of, count_bag
from fastsem._native.text.encoder import as_list
from fastsem._util.checks import real_number
from fastsem._util.sparse import Csr
from fastsem.config import thread_count
from fastsem.corpora.bags import Bags, bag_batches
from fastsem.corpora.batch import Sentences
from fastsem.corpora.encoded import stream
from fastsem.corpora.terms import CountedCorpus, TermStatistics
from fastsem.corpora.vocab_transform import VocabTransform
from fastsem.formats import term_lists
from fastsem.formats.files import Source
from fastsem.storage.saveload import SaveLoad

_PRUNE_EVERY = 10_000  # documents
_FEW_DOCUMENTS = 4  # are counted directly, since setting up an encoder would take longer


class Dictionary(SaveLoad, Mapping[int, str]):
    """A mapping from id to token, which turns lists of tokens into bags of words.

    Args:
        documents: Lists of tokens, a reader of files, `RawText` or an `EncodedCorpus`.
        prune_at: Every 10,000 documents, only this many terms are kept, by document frequency. None
            keeps all.

    Raises:
        TypeError: A document is a string instead of a list, or a token is not a string.

    Attributes:
        token2id: The ids, by token.
        dfs: The document frequencies, by id: how many documents hold the term.
        cfs: The collection frequencies, by id: how often the term occurs.
        num_docs: The number of documents counted.
        num_pos: The number of tokens in them.
        num_nnz: The number of (id, count) pairs in their bags of words.

    Example:
        >>> dictionary = Dictionary([["the", "cat", "sat"], ["the", "dog"]])
        >>> dictionary.token2id
        {'cat': 0, 'sat': 1, 'the': 2, 'dog': 3}
        >>> dictionary.doc2bow(["the", "dog", "saw", "the", "cat"])
        [(0, 1), (2, 2), (3, 1)]
    """

    _gensim_names = ("gensim.corpora.dictionary.Dictionary",)
    _unsaved = ("_next",)
    _next = 0, 0  # a number of terms, and the id that comes after them

    def __init__(
        self, documents: Sentences | None = None, prune_at: int | None = 2_000_000
    ) -> None:
        self.token2id: dict[str, int] = {}
        self.id2token: dict[int, str] = {}
        self.dfs: dict[int, int] = {}
        self.cfs: dict[int, int] = {}
        self.num_docs = self.num_pos = self.num_nnz = 0
        if documents is not None:
            self.add_documents(documents, prune_at)

    def __getitem__(self, tokenid: int) -> str:
        """Return the token whose id is `tokenid`, or raise KeyError."""
        if len(self.id2token) != len(self.token2id):
            self.id2token = {term: token for token, term in self.token2id.items()}
        return self.id2token[tokenid]

    def __iter__(self) -> Iterator[int]:
        """Iterate over the ids."""
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.token2id)

    def __repr__(self) -> str:
        first = [token for token, _ in zip(self.token2id, range(5), strict=False)]
        return f"{type(self).__name__}<{len(self)} unique tokens: {first}{'...' * (len(self) > 5)}>"

    def keys(self) -> list[int]:  # type: ignore[override]
        """Return a list of the ids."""
        return list(self.token2id.values())

    iterkeys, iteritems, itervalues = __iter__, Mapping.items, Mapping.values

    @classmethod
    def from_documents(cls, documents: Sentences) -> "Dictionary":
        """Return a new dictionary of `documents`, which are lists of tokens."""
        return cls(documents)

    @classmethod
    def from_corpus(cls, corpus: Any, id2word: Mapping[int, str] | None = None) -> "Dictionary":
        """Make a dictionary from documents that are bags of words already.

        Args:
            corpus: The bags of words, or a SciPy matrix of terms x documents.
            id2word: The tokens, by id. By default they are the ids as strings.

        Returns:
            A new dictionary with the corpus's ids and counts.
        """
        self, found = cls(), TermStatistics.of(bag_batches(corpus))
        self.num_docs, self.num_nnz = found.documents, found.entries
        self.num_pos, self.dfs = _int_if_whole(found.sums.sum()), found.document_counts()
        self.cfs = {term: _int_if_whole(total) for term, total in found.by_id(found.sums).items()}
        if id2word is None:
            id2word = {term: str(term) for term in range(max(self.dfs, default=-1) + 1)}
        self.token2id = {as_term(token): term for term, token in id2word.items()}
        self.dfs |= dict.fromkeys(set(self.token2id.values()) - self.dfs.keys(), 0)
        return self

    def add_documents(self, documents: Sentences, prune_at: int | None = 2_000_000) -> None:
        """Count more documents. Each one's new tokens get the next ids, in sorted order.

        Args:
            documents: Lists of tokens, or any other corpus of them.
            prune_at: Every 10,000 documents, only this many terms are kept, which may renumber
                them. None keeps all.

        Raises:
            TypeError: A document is a string instead of a list, or a token is not a string.
        """
        is_full = prune_at is not None and len(self.token2id) > prune_at
        if type(documents) is list and len(documents) <= _FEW_DOCUMENTS and not is_full:
            for document in documents:
                self.doc2bow(document, allow_update=True)
            return
        tally, done = Tally(self.token2id, self._next_id()), 0
        pruned = False
        try:
            for text, tokens in stream(documents, thread_count(None)):
                starts = text.starts
                while len(starts) > 1:
                    if not done % _PRUNE_EVERY and prune_at is not None and len(self) > prune_at:
                        self._add_counts(tally)
                        if not (pruned and self._drop_latest_singletons(len(self) - prune_at)):
                            self.filter_extremes(0, 1.0, prune_at)
                            pruned = all(map(self.dfs.get, self.token2id.values()))
                            tally = Tally(self.token2id, self._next_id())
                    count = min(_PRUNE_EVERY - done % _PRUNE_EVERY, len(starts) - 1)
                    tally.add(text.ids, starts[: count + 1], tokens)
                    starts, done = starts[count:], done + count
        finally:
            self._add_counts(tally)
            if pruned:
                self.compactify()

    def _drop_latest_singletons(self, count: int) -> bool:
        """Prune quickly by dropping the `count` newest terms of document frequency 1, if it can.

        It leaves gaps among the ids, but their order is the same as if it had not.
        """
        dfs = map(self.dfs.get, reversed(self.token2id.values()))
        singles = itertools.compress(reversed(self.token2id), map((1).__eq__, dfs))
        if len(tokens := list(itertools.islice(singles, count))) < count:
            return False
        for term in map(self.token2id.pop, tokens):
            del self.dfs[term]
            self.cfs.pop(term, None)
        return True

    def _add_counts(self, tally: Tally) -> None:
        self._next = len(self), tally.next_id
        documents, entries, tokens = tally.move_to(self.dfs, self.cfs)
        self.num_docs += documents
        self.num_nnz += entries
        self.num_pos += tokens

    def _next_id(self) -> int:
        """The number of terms, unless there are gaps among the ids."""
        if self._next[0] != len(self):
            self._next = len(self), max(len(self), max(self.token2id.values(), default=-1) + 1)
        return self._next[1]

    def _assign_ids(self, tokens: Collection[str]) -> range:
        """Give new tokens the next ids."""
        terms = range(first := self._next_id(), first + len(tokens))
        self.token2id.update(zip(tokens, terms, strict=True))
        self._next = len(self.token2id), terms.stop
        return terms

    def doc2bow(
        self, document: Iterable[Any], allow_update: bool = False, return_missing: bool = False
    ) -> Any:
        """Turn a document into a bag of words.

        Args:
            document: A list of tokens.
            allow_update: Whether to count the document first, as `add_documents` does.
            return_missing: Whether to report the tokens that were out of vocabulary.

        Returns:
            The (id, count) pairs of the known tokens, in order of id. With `return_missing`, that
            list and a dict of the counts of the tokens that were unknown.

        Raises:
            TypeError: The document is a string instead of a list, or a token is not a string.
        """
        if not (allow_update or return_missing):
            return bag_of(document, self.token2id)
        missing: dict[str, int] = {}
        bag = bag_of(document, self.token2id, missing)
        missing = dict(sorted(missing.items())) if len(missing) > 1 else missing
        if allow_update:
            if missing:
                bag += zip(self._assign_ids(missing), missing.values(), strict=True)
            tokens = count_bag(bag, self.dfs, self.cfs)
            self.num_docs += 1
            self.num_nnz += len(bag)
            self.num_pos += tokens
        return (bag, missing) if return_missing else bag

    def doc2idx(self, document: Iterable[Any], unknown_word_index: int = -1) -> list[int]:
        """Return the id of each token in `document`, or `unknown_word_index` if it has none."""
        find = self.token2id.get
        return [find(token, unknown_word_index) for token in map(as_term, as_list(document))]

    def corpus2bow(self, documents: Sentences) -> CountedCorpus:
        """Turn a whole corpus into bags of words, far faster than `doc2bow` does one by one.

        Args:
            documents: Lists of tokens, or any other corpus of them.

        Returns:
            A lazy corpus, which reads `documents` again on each pass.

        Example:
            >>> texts = [["a", "b", "a"], ["b"]]
            >>> list(Dictionary(texts).corpus2bow(texts))
            [[(0, 2), (1, 1)], [(1, 1)]]
        """
        return CountedCorpus(documents, self)

    def term_document_matrix(self, documents: Sentences) -> Csr:
        """Return the counts in `documents` as a SciPy matrix of terms x documents."""
        corpus = self.corpus2bow(documents)
        return Bags.joined(corpus.batches()).csr(corpus.num_terms).T

    def most_common(self, n: int | None = None) -> list[tuple[str, int]]:
        """Return the `n` most frequent tokens, or all, with their counts. Ties go by id."""
        ranked = [(-count, term) for term, count in self.cfs.items()]
        ranked = sorted(ranked)[:n] if n is None or n < 0 else heapq.nsmallest(n, ranked)
        return [(self[term], -count) for count, term in ranked]

    def filter_extremes(
        self,
        no_below: int = 5,
        no_above: float = 0.5,
        keep_n: int | None = 100_000,
        keep_tokens: Iterable[str] | None = None,
    ) -> None:
        """Drop the terms that are too rare or too common, and renumber the rest.

        Args:
            no_below: The fewest documents that a term must be in.
            no_above: The largest share of the documents that it may be in.
            keep_n: The most terms to keep of those, by document frequency. None sets no limit.
            keep_tokens: Tokens that pass both tests, and come first under `keep_n`.

        Raises:
            ValueError: `no_above` is negative.
        """
        most = int(real_number("no_above", no_above, least=0) * self.num_docs)
        ids, dfs = self._document_counts()
        wanted = as_list(() if keep_tokens is None else keep_tokens)
        forced = np.isin(ids, [self.token2id[token] for token in wanted if token in self.token2id])
        good = np.flatnonzero(forced | ((no_below <= dfs) & (dfs <= most)))
        good = good[np.argsort(-np.where(forced, self.num_docs, dfs)[good], kind="stable")]
        self.filter_tokens(good_ids=ids[good[:keep_n]].tolist())

    def filter_n_most_frequent(self, remove_n: int) -> None:
        """Drop the `remove_n` terms that are in the most documents, and renumber the rest."""
        ids, dfs = self._document_counts()
        self.filter_tokens(bad_ids=ids[np.argsort(-dfs, kind="stable")[:remove_n]].tolist())

    def _document_counts(self) -> tuple[Any, Any]:
        ids = self.keys()
        return np.array(ids, np.int64), np.array([self.dfs.get(term, 0) for term in ids])

    def filter_tokens(
        self, bad_ids: Iterable[int] | None = None, good_ids: Iterable[int] | None = None
    ) -> None:
        """Drop `bad_ids` and keep only `good_ids`, then renumber from 0 in the same order."""
        kept = set(self.token2id.values()).difference(() if bad_ids is None else bad_ids)
        kept = kept if good_ids is None else kept.intersection(good_ids)
        self._renumber(dict(zip(sorted(kept), range(len(kept)), strict=True)))

    def compactify(self) -> None:
        """Renumber from 0, leaving no gaps."""
        self.filter_tokens()

    def _renumber(self, new_ids: dict[int, int]) -> None:
        tokens = self.token2id.items()
        self.token2id = {token: new_ids[term] for token, term in tokens if term in new_ids}
        self.dfs = {new_ids[term]: df for term, df in self.dfs.items() if term in new_ids}
        self.cfs = {new_ids[term]: cf for term, cf in self.cfs.items() if term in new_ids}
        self.id2token, self._next = {}, (0, 0)

    def patch_with_special_tokens(self, special_token_dict: Mapping[str, int]) -> None:
        """Give some tokens, such as one for padding, the ids that you choose.

        Args:
            special_token_dict: The wanted ids, by token. A token that had one of them moves to
                another id, with its counts.

        Raises:
            ValueError: Two tokens are to have the same id.
        """
        if len(set(special_token_dict.values())) < len(special_token_dict):
            raise ValueError("two special tokens cannot share an id")
        owners = {term: token for token, term in self.token2id.items()}
        for token, wanted in special_token_dict.items():
            old = self.token2id[token] if token in self.token2id else self._assign_ids([token])[0]
            owners[old] = token
            for table in owners, self.dfs, self.cfs:
                _swap(table, old, wanted)
            self.token2id.update({owners[term]: term for term in (old, wanted) if term in owners})
            self._next = len(self), max(self._next_id(), wanted + 1)
        self.id2token, self._next = {}, (0, 0)

    def merge_with(self, other: Mapping[int, str]) -> VocabTransform:
        """Add the tokens and counts of another dictionary to this one.

        Args:
            other: A `Dictionary`, or any mapping from id to token.

        Returns:
            A transformation that turns the other's bags of words into this one's.
        """
        terms = list(other)
        tokens = list(
            other.token2id if type(other) is Dictionary else map(other.__getitem__, terms)
        )
        self._assign_ids(dict.fromkeys(itertools.filterfalse(self.token2id.__contains__, tokens)))
        new_ids = dict(zip(terms, map(self.token2id.__getitem__, tokens), strict=True))
        for own, name in (self.dfs, "dfs"), (self.cfs, "cfs"):
            theirs = dict(getattr(other, name, {}))
            for term, new in new_ids.items():
                own[new] = own.get(new, 0) + theirs.get(term, 0)
        for name in "num_docs", "num_nnz", "num_pos":
            setattr(self, name, getattr(self, name) + getattr(other, name, 0))
        return VocabTransform(new_ids)

    def save_as_text(self, fname: Source, sort_by_word: bool = True) -> None:
        """Write the number of documents, then lines of id, token and document frequency.

        Args:
            fname: The path or open binary file to write.
            sort_by_word: Whether the lines are in order of token, or else of falling frequency.

        Raises:
            ValueError: A token holds a line break.
        """
        rows = [(term, token, self.dfs.get(term, 0)) for token, term in self.token2id.items()]
        rows.sort(key=operator.itemgetter(1 if sort_by_word else 2), reverse=not sort_by_word)
        term_lists.write(fname, self.num_docs, rows)

    @classmethod
    def load_from_text(cls, fname: Source) -> "Dictionary":
        """Read what `save_as_text` wrote.

        Args:
            fname: The path or open file to read.

        Returns:
            A new dictionary. Its `cfs` is empty, since the file does not hold them.

        Raises:
            ValueError: The file is empty, or a line is malformed or repeats a token or an id.
        """
        self = cls()
        self.num_docs, rows = term_lists.read(fname)
        for term, token, df in rows:
            self.token2id[token], self.dfs[term] = term, df
        return self

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        return {"cfs": {}, **state}


def _int_if_whole(number: float) -> Any:
    return int(number) if number == int(number) else float(number)


def _swap(table: dict[int, Any], first: int, second: int) -> None:
    moves = (first, second), (second, first)
    table.update({new: table.pop(old) for old, new in moves if old in table})
