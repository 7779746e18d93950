"""TextIndex: from strings to ranked documents in one object."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fastsem._native.bags.terms import as_term
from fastsem._native.search.queries import list_hits
from fastsem._native.text.words import as_text, is_unspaced
from fastsem._util.checks import fraction, one_of, require_documents, whole_number
from fastsem.corpora import EncodedCorpus, RawText
from fastsem.corpora.sources import as_source, holds_strings
from fastsem.similarities._released_index import upgraded
from fastsem.similarities.base import Best
from fastsem.similarities.catalog import Fields, Id, listed
from fastsem.similarities.collection import Collection
from fastsem.similarities.embedders import embedded, embedder
from fastsem.similarities.fusion import best_by_vectors
from fastsem.similarities.sentences import SentenceEncoder
from fastsem.storage.saveload import SaveLoad
from fastsem.text.display import repr_showing
from fastsem.text.stemming import stemmer_for
from fastsem.text.tokenizer import AnyTokenizer, Tokenizer, tokens_of

Ranking = Literal[
    "tfidf", "bm25", "lsa", "mean", "sif", "doc2vec",
    "bm25+lsa", "bm25+mean", "bm25+sif", "bm25+doc2vec",
]  # fmt: skip
Hits = list[tuple[Id, float]]

_FROM_A_MODEL = "mean", "sif", "doc2vec"
_QUERIES_AT_ONCE = 4096


class TextIndex(SaveLoad):
    """A search engine over texts, which tokenises, weighs and indexes them in one call.

    Results are exact, and after `add` and `remove` they are those of an index built afresh. Threads
    may search at the same time, but not while another one updates it.

    Args:
        texts: Strings, a column of them, `TextFiles`, `RawText` or any other corpus. It is read
            once. An empty list starts an empty index.
        ranking: "bm25"; or the cosine similarity of "tfidf", of "lsa", of word vectors pooled by
            "mean" or "sif", or of "doc2vec"; or BM25 fused with one of the last four, as in
            "bm25+sif".
        tokenizer: Any function from a string to its tokens, which serves the queries too. The
            default is that of a `RawText` or a `SentenceEncoder`, or else `Tokenizer()`.
        ids: A different string or whole number for each text. By default they are numbered from 0.
        fields: Columns of values to keep with the texts, by name, such as their titles.
        k1, b: BM25's saturation of term frequency and its length normalisation, by default 1.5 and
            0.75. As attributes they can be changed at any time.
        stemmer: A Snowball stemmer's language, such as "english", which needs `fastsem[stem]`. It
            applies to BM25, TF-IDF and LSA, while vectors are looked up by the whole word.
        vectors: For "mean" and "sif", word vectors, a model or a `SentenceEncoder`; for "doc2vec",
            a `Doc2Vec`; or the path of one. It is saved with the index, and must not change.
        vector_weight: A fused score is this times the cosine, plus the rest times the document's
            share of the best BM25 score. By default it is 0.5.
        **lsa: Arguments of `LsiModel`, such as `num_topics`.

    Raises:
        ValueError: The texts have no words, the ranking is unknown, an argument does not apply to
            it, or the ids or fields do not fit the texts.

    Example:
        >>> index = TextIndex(["The cat sat.", "Dogs bark."], "bm25", ids=["a", "b"])
        >>> index.add(["A cat and a dog."], ids=["c"])
        ['c']
        >>> [id for id, score in index.search("cat")]
        ['a', 'c']
    """

    _unsaved = ("_held",)
    stemmer: str | None = None
    vector_weight: float | None = None
    vectors: Any = None
    __repr__ = repr_showing("ranking", documents=len, terms=lambda self: self.num_terms)

    def __init__(
        self,
        texts: Iterable[Any],
        ranking: Ranking = "tfidf",
        tokenizer: AnyTokenizer | None = None,
        *,
        ids: Iterable[Id] | None = None,
        fields: Fields | None = None,
        k1: float | None = None,
        b: float | None = None,
        stemmer: str | None = None,
        vectors: Any = None,
        vector_weight: float | None = None,
        **lsa: Any,
    ) -> None:
        one_of("ranking", ranking, Ranking)
        last, is_bm25 = ranking.rpartition("+")[2], ranking.startswith("bm25")
        for name, value, applies, where in (
            ("k1", k1, is_bm25, "BM25"),
            ("b", b, is_bm25, "BM25"),
            ("stemmer", stemmer, ranking not in _FROM_A_MODEL, "BM25, TF-IDF and LSA"),
            ("vectors", vectors, last in _FROM_A_MODEL, "the rankings mean, sif and doc2vec"),
            ("vector_weight", vector_weight, "+" in ranking, "a fusion, such as bm25+sif"),
            (", ".join(lsa), lsa or None, last == "lsa", "LSA"),
        ):
            if value is not None and not applies:
                raise ValueError(f"{name} would apply only to {where}")
        self.ranking, self.stemmer, self.k1, self.b = ranking, stemmer, k1, b
        if is_bm25:
            self.k1, self.b = 1.5 if k1 is None else k1, 0.75 if b is None else b
        if "+" in ranking:
            self.vector_weight = 0.5 if vector_weight is None else vector_weight
        if last in _FROM_A_MODEL:
            if vectors is None:
                raise ValueError(f"the ranking {ranking!r} needs vectors")
            self.vectors = embedder(last, vectors)
        if tokenizer is None and isinstance(texts, RawText):
            tokenizer, texts = texts.tokenizer, texts.corpus
        elif tokenizer is None and isinstance(self.vectors, SentenceEncoder):
            tokenizer = self.vectors.tokenizer
        self.tokenizer = Tokenizer() if tokenizer is None else tokenizer
        self._held = Collection.empty(lsa if last == "lsa" else None)
        self._ranked([""], 1, None)  # which checks the settings before the long part
        if self._append(text := self._encoded(texts), ids, fields, False) and not len(text.ids):
            raise ValueError("the documents have no words")
        require_documents(len(self), texts)
        if len(self) and (rows := self._held.embeddings) is not None and not rows.any():
            raise ValueError("no word of the documents has a vector")
        if last == "lsa":
            self._held.topics()

    def __len__(self) -> int:
        return len(self._held.catalog)

    def __contains__(self, id: Id) -> bool:
        return self._held.catalog.position(id) is not None

    @property
    def ids(self) -> list[Id]:
        """A new list of the documents' ids, in the order of their adding."""
        return self._held.catalog.live_ids()

    @property
    def has_own_ids(self) -> bool:
        """Whether the documents were given ids, instead of being numbered."""
        return self._held.catalog.next_id is None

    @property
    def num_terms(self) -> int:
        """The number of distinct terms, which may include some of removed documents."""
        return len(self._held.vocabulary)

    @property
    def num_tokens(self) -> int:
        """The number of terms in all the documents, or 0 if the ranking keeps no counts."""
        postings = self._held.postings
        return int(postings.lengths[self._held.catalog.is_live].sum()) if postings else 0

    @property
    def places(self) -> dict[str, list[Any]]:
        """All the fields by name, as columns in the order of `ids`. It can be assigned to."""
        self._held.compact()
        return self._held.catalog.fields

    @places.setter
    def places(self, fields: Fields) -> None:
        self._held.compact()
        self._held.catalog.fields = _columns(fields, len(self))

    def fields_of(self, id: Id) -> dict[str, Any]:
        """Return the fields of the document `id` by name, or raise KeyError."""
        catalog = self._held.catalog
        if (at := catalog.position(id)) is None:
            raise KeyError(f"no document has the id {id!r}")
        return {name: column[at] for name, column in catalog.fields.items()}

    def add(
        self,
        texts: Iterable[Any],
        ids: Iterable[Id] | None = None,
        fields: Fields | None = None,
        replace: bool = False,
    ) -> list[Id]:
        """Add documents. After an error, none has been added.

        Args:
            texts: Any corpus that the constructor takes. The index's own tokeniser reads it.
            ids: One for each text, if the index was built with ids. Or else the numbering goes on,
                and no number is used twice.
            fields: Columns of values to keep. A document that lacks a field has None there.
            replace: Whether a document takes the place of one that has its id already.

        Returns:
            The new documents' ids.

        Raises:
            ValueError: The ids or fields do not fit the texts, or an id is in use.
        """
        texts = texts.corpus if isinstance(texts, RawText) else texts
        return list(self._append(self._encoded(texts), ids, fields, replace))

    def remove(self, ids: Iterable[Id]) -> None:
        """Remove the documents with those `ids`. If one is unknown, raise KeyError instead."""
        self._held.remove(self._held.catalog.positions(ids))

    def search(self, query: str, topn: int = 10, ids: Iterable[Id] | None = None) -> Hits:
        """Find the documents that best match a query.

        Args:
            query: A string. Its out-of-vocabulary words are left out.
            topn: The most documents to give.
            ids: The only documents to consider. Their scores are what they would be otherwise.

        Returns:
            (id, score) pairs of documents that score above 0: the best first, and among equals the
            one that was added first.

        Raises:
            KeyError: One of the `ids` is not in the index.
        """
        return self.search_batch([query], topn, ids)[0]

    def search_batch(
        self, queries: Iterable[str], topn: int = 10, ids: Iterable[Id] | None = None
    ) -> list[Hits]:
        """Return what `search` gives for each of `queries`, with `topn` and `ids`, on all cores."""
        queries = queries if type(queries) is list else listed("queries", queries)
        topn = topn if type(topn) is int and topn >= 0 else whole_number("topn", topn, least=0)
        catalog = self._held.catalog
        among = None if ids is None else catalog.positions(ids)
        if not (k := min(topn, len(catalog if among is None else among))):
            return [[] for _ in queries]
        found: list[Hits] = []
        for start in range(0, len(queries), step := 1 + _QUERIES_AT_ONCE * 64 // max(k, 64)):
            found += list_hits(*self._ranked(queries[start : start + step], k, among), catalog.ids)
        return found

    def _ranked(self, texts: list[str], k: int, among: NDArray[np.int32] | None) -> Best:
        held, first = self._held, self.ranking.partition("+")[0]
        keywords = held.keywords(self.k1, self.b) if first in ("bm25", "tfidf") else None
        if keywords and first == self.ranking:
            return keywords.best(map(self._terms, map(self._words, texts)), k, among)
        words = list(map(self._words, texts))
        terms = [] if first in _FROM_A_MODEL else list(map(self._terms, words))
        weight = fraction("vector_weight", self.vector_weight) if keywords else 1
        if self.vectors is not None:
            queries = embedded(self.vectors, words)
        elif topics := held.topics():
            queries = topics.embedded(terms)
        else:
            queries = np.zeros((len(words), 1), np.float32)
        return best_by_vectors(held, queries, k, among, keywords, terms, weight)

    def _words(self, query: str) -> list[str]:
        return list(map(as_term, tokens_of(self.tokenizer, as_text(query))))

    def _terms(self, words: list[str]) -> list[str]:
        """Documents hold most characters of an unspaced script only in pairs, so a character that
        stands alone in a query stands for all pairs that it is in."""
        terms = self._stems(words)
        if getattr(self.tokenizer, "character_pairs", False):
            for lone in [term for term in terms if len(term) == 1 and is_unspaced(term)]:
                terms = terms + self._held.pairs_with(lone)
        return terms

    def _stems(self, words: list[str]) -> list[str]:
        return words if self.stemmer is None else stemmer_for(self.stemmer)(words)

    def _encoded(self, texts: Any) -> EncodedCorpus:
        if not isinstance(texts, (str, os.PathLike)):
            are_strings, texts = holds_strings(texts)
            texts = texts if are_strings else as_source(texts)
        return EncodedCorpus(RawText(texts, tokenizer=self.tokenizer, keep_empty=True))

    def _append(
        self, text: EncodedCorpus, ids: Iterable[Id] | None, fields: Fields | None, replace: bool
    ) -> Sequence[Id]:
        catalog = self._held.catalog
        ids, columns = catalog.new_ids(ids), _columns(fields or {}, len(text))
        if ids is not None and len(ids) != len(text):
            raise ValueError(f"there are {len(text):,} texts, but {len(ids):,} ids")
        used = [id for id in ids if id in self] if ids and len(catalog) else []
        if used and not replace:
            raise ValueError(f"the id {used[0]!r} is in use: remove it first, or pass replace=True")
        text.tokens = list(map(as_term, text.tokens))
        terms = None if self.ranking in _FROM_A_MODEL else self._stems(text.tokens)
        rows = None if self.vectors is None else embedded(self.vectors, text)
        return self._held.add(text.checked(), terms, rows, ids, columns, catalog.positions(used))

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | self._held.as_data()

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgraded(state) if "dictionary" in state else state
        self._held = Collection.taken_from(state)
        vars(self).update(state)


def _columns(fields: Fields, count: int) -> dict[str, list[Any]]:
    columns = {name: listed(f"the field {name!r}", fields[name]) for name in fields}
    for name, column in columns.items():
        if len(column) != count:
            raise ValueError(f"there are {count:,} texts, but {len(column):,} values of {name!r}")
    return columns
