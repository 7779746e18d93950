"""KeyedVectors: what every model produces, and what vector files load as."""

import copy
import functools
import logging
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fastsem._native.io.records import split_lines
from fastsem._util.checks import whole_number
from fastsem._util.gensim import import_gensim
from fastsem.formats import stanford, vector_formats
from fastsem.formats.files import FilePath, Source, name_of, reading
from fastsem.formats.kinds import read_head
from fastsem.formats.word_pairs import read_word_pairs
from fastsem.storage.packing import join_lines
from fastsem.storage.saveload import SaveLoad
from fastsem.vectors import comparisons, exchange, growth, neighbours, search, table
from fastsem.vectors.evaluation import Benchmark, Section, log_coverage
from fastsem.vectors.neighbours import ExactSearch, Indexer, Neighbours
from fastsem.vectors.norms import cosine, lengths, unit
from fastsem.vectors.queries import Metric, make_query, nonzero, own_rows, parse_terms, term_vector
from fastsem.vectors.table import Key, Vector, listed

__all__ = ["Doc2VecKeyedVectors", "EuclideanKeyedVectors", "KeyedVectors", "Word2VecKeyedVectors"]

logger = logging.getLogger("fastsem.models.keyedvectors")

Self = TypeVar("Self", bound="KeyedVectors")

_INTEGERS = (int, np.integer)
_SCANS = 3  # look-ups answered from the saved lines, before it is worth building the dict
_MANY_KEYS = 100


def _removed(name: str, replacement: str) -> property:
    def refuse(*_: object) -> None:
        raise AttributeError(f"{name} is gone since gensim 4.0: use {replacement}")

    return property(refuse, refuse, doc=f"Removed in gensim 4.0: use {replacement}.")


class KeyedVectors(SaveLoad):
    """A vector for each key, with look-up, search, evaluation and files.

    Wherever a method takes a key, a row number will do, unless the keys are numbers themselves.

    Args:
        vector_size: The number of dimensions.
        count: How many rows to preallocate for `add_vector`.
        dtype: The type of the numbers.
        mapfile_path: Kept but unused, as in gensim. To map a file, see `load`.

    Attributes:
        vectors: The matrix, a row for each key. Queries always see its present values.
        index_to_key: The keys, by row.
        key_to_index: The rows, by key.
        expandos: Attributes of the keys, such as "count", as arrays by row.

    Raises:
        ValueError: If `vector_size` is negative.

    Examples:
        >>> wv = KeyedVectors(2)
        >>> wv.add_vectors(["cat", "dog", "car"], [[4, 3], [3, 4], [0, -5]])
        >>> wv
        <KeyedVectors: 3 keys, 2 dimensions, float32>
        >>> wv["cat"]
        array([4., 3.], dtype=float32)
        >>> [(key, round(score, 2)) for key, score in wv.most_similar("cat")]
        [('dog', 0.96), ('car', -0.6)]
    """

    _gensim_names = tuple(
        f"gensim.models.keyedvectors.{prefix}KeyedVectors"
        for prefix in ("", "Word2Vec", "Euclidean", "WordEmbeddings")
    )
    _unsaved: ClassVar[tuple[str, ...]] = ("_scans", "_key_lines")
    vectors_lockf: Vector
    vocab = _removed("vocab", "key_to_index and get_vecattr")
    index2word = _removed("index2word", "index_to_key")
    index2entity = _removed("index2entity", "index_to_key")
    vectors_norm = _removed("vectors_norm", "get_normed_vectors()")
    #: Where each row was before any sorting or removing, until a model has moved its own rows too.
    _former_rows: NDArray[np.intp] | None = None
    #: Whether the keys are numbers that a file gave as strings, so that 5 must not mean row 5.
    _numbers_as_text = False
    #: Keys that only fill the gaps among Doc2Vec's integer tags. They are nobody's neighbours.
    _vacant: frozenset[Key] = frozenset()
    _key_lines, _scans = b"", 0

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        self.vector_size = whole_number("vector_size", vector_size, least=0)
        self.index_to_key, self.key_to_index, self.next_index = [None] * count, {}, 0
        self.vectors: Vector = np.zeros((count, self.vector_size), dtype)
        self.norms: Vector | None = None
        self.expandos: dict[str, NDArray[Any]] = {}
        self.mapfile_path = mapfile_path

    @classmethod
    def _of(cls: type[Self], keys: Iterable[Key], vectors: Vector, counts: ArrayLike) -> Self:
        """An instance on this very matrix."""
        self = cls(vectors.shape[1], dtype=vectors.dtype)
        self.index_to_key, self.vectors = list(keys), vectors
        self.key_to_index = self._numbered_keys()
        self.expandos["count"] = np.array(counts, np.int64)
        return self

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __repr__(self) -> str:
        size = f"{len(self):,} keys, {self.vector_size} dimensions"
        return f"<{type(self).__name__}: {size}, {getattr(self.vectors, 'dtype', None)}>"

    # Looking up

    @functools.cached_property
    def index_to_key(self) -> list[Key]:
        """The keys, by row. Many strings are saved as lines of text, and split on first use."""
        return split_lines(np.frombuffer(self._key_lines, np.uint8)[1:-1])

    @functools.cached_property
    def key_to_index(self) -> dict[Key, int]:
        """The rows, by key. Saved files leave it out, and a mapped one builds it on first use."""
        return self._numbered_keys()

    def _numbered_keys(self) -> dict[Key, int]:
        return dict(zip(self.index_to_key, range(len(self.index_to_key)), strict=True))

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[Key]:
        return iter(self.index_to_key)

    def __contains__(self, key: Key) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> Vector:
        """Look up vectors.

        Args:
            key_or_keys: A key, or an iterable of keys.

        Returns:
            One key's vector, read-only; or a copy of several keys' vectors, as rows.

        Raises:
            KeyError: If a key has no vector.
        """
        if type(key_or_keys) is str or self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        if type(self).get_vector is KeyedVectors.get_vector and type(self.vectors) is np.ndarray:
            return self.vectors[[self.get_index(key) for key in key_or_keys]]
        return np.vstack([self.get_vector(key) for key in key_or_keys] or [self.vectors[:0]])

    def _is_one_key(self, item: Any) -> bool:
        if isinstance(item, (str, bytes)) or not isinstance(item, Iterable):
            return True
        try:
            return isinstance(item, Hashable) and item in self.key_to_index
        except TypeError:  # a tuple of arrays
            return False

    def has_index_for(self, key: Key) -> bool:
        """Tell whether a key is in the vocabulary.

        Args:
            key: Any key.

        Returns:
            Whether it has a row. FastText has vectors for other words too.
        """
        return self.get_index(key, -1) >= 0

    def get_index(self, key: Key, default: int | None = None) -> int:
        """Find a key's row.

        Args:
            key: A key. A row number stands for itself, unless the keys are numbers.
            default: What to return for an unknown key.

        Returns:
            The row in `vectors`.

        Raises:
            KeyError: If the key is unknown and there is no `default`.
        """
        if self._key_lines and self._scans < _SCANS:
            self._scans += 1
            is_split = vars(self).keys() & {"index_to_key", "key_to_index"}
            if not is_split and (row := table.find_line(self._key_lines, key)) >= 0:
                return row
        if (row := self.key_to_index.get(key, -1)) >= 0:
            return row
        if isinstance(key, _INTEGERS) and 0 <= key < len(self):
            owner = self.index_to_key[key]
            are_numbers = self._numbers_as_text or isinstance(owner, _INTEGERS)
            if not are_numbers or owner in (key, str(key)):
                return int(key)
        if default is None:
            is_text = isinstance(key, _INTEGERS) and str(key) in self.key_to_index
            advice = f' as a number; use the string "{key}"' if is_text else ""
            raise KeyError(f"Key '{key}' not present{advice}")
        return default

    def get_vector(self, key: Key, norm: bool = False) -> Vector:
        """Look up one key's vector.

        Args:
            key: The key.
            norm: Scale the result to length 1.

        Returns:
            The vector, read-only.

        Raises:
            KeyError: If the key is unknown.
        """
        vector: Vector = self.vectors[self.get_index(key)]
        vector = unit(vector) if norm else vector
        vector.setflags(False)  # type: ignore[call-arg]  # `write=` would take twice as long
        return vector

    def get_normed_vectors(self) -> Vector:
        """Scale a copy of `vectors`.

        Returns:
            The rows at length 1. Zeros stay zeros.
        """
        return unit(self.vectors)

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """Look up an attribute of a key.

        Args:
            key: The key.
            attr: The attribute's name, such as "count".

        Returns:
            Its value.

        Raises:
            KeyError: If the key or the attribute is unknown.
        """
        return self.expandos[attr][self.get_index(key)]

    def get_mean_vector(
        self,
        keys: Iterable[Any],
        weights: ArrayLike | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Vector:
        """Average some vectors.

        Args:
            keys: Keys and arrays.
            weights: One for each of `keys`; by default equal.
            pre_normalize: Scale each key's vector to length 1 first. Arrays never are.
            post_normalize: Scale the result to length 1.
            ignore_missing: Leave out unknown keys.

        Returns:
            The weighted mean, or zeros if no key is known.

        Raises:
            KeyError: If a key is unknown, without `ignore_missing`.
            TypeError: If `keys` is a string.
            ValueError: If there are no keys, or the weights or an array have the wrong length.

        Examples:
            >>> wv = KeyedVectors(2)
            >>> wv.add_vectors(["east", "north"], [[2, 0], [0, 8]])
            >>> wv.get_mean_vector(["east", "north", "unknown"])
            array([0.5, 0.5], dtype=float32)
        """
        mean = comparisons.weighted_mean(self, listed(keys), weights, pre_normalize, ignore_missing)
        return (unit(mean) if post_normalize else mean).astype(self.vectors.dtype)

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> "KeyedVectors":
        """Copy some keys' vectors.

        Args:
            keys: The keys, in the order wanted. Those without a vector are left out.
            allow_inference: Include out-of-vocabulary keys for which a subclass has a vector.
            copy_vecattrs: Copy the keys' attributes too.

        Returns:
            A new KeyedVectors.

        Raises:
            TypeError: If `keys` is a string.
        """
        source = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(listed(keys)) if key in source]
        subset = KeyedVectors(self.vector_size, dtype=self.vectors.dtype)
        subset.add_vectors(chosen, self[chosen], {"count": np.arange(len(chosen), 0, -1)})
        if self._numbers_as_text:
            subset._numbers_as_text = True
        rows = np.array([self.get_index(key, -1) for key in chosen], np.intp)
        for name, values in self.expandos.items() if copy_vecattrs else ():
            subset.expandos[name] = values[rows]
            subset.expandos[name][rows < 0] = 0
        return subset

    # Changing

    def __setitem__(self, keys: Any, weights: ArrayLike) -> None:
        """`add_vectors` with `replace=True`."""
        if self._is_one_key(keys):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        self.add_vectors(keys, weights, replace=True)

    def __delitem__(self, keys: Any) -> None:
        """`remove_keys`, for one key or several."""
        self.remove_keys([keys] if self._is_one_key(keys) else keys)

    def add_vector(self, key: Key, vector: ArrayLike) -> int:
        """Add a key, in a preallocated row if there is one.

        Args:
            key: The key. If it is known already, it keeps its vector.
            vector: Its vector.

        Returns:
            Its row.

        Raises:
            ValueError: If the vector has the wrong size.
        """
        self.add_vectors([key], np.reshape(vector, (1, -1)))
        return self.key_to_index[key]

    def add_vectors(
        self,
        keys: Any,
        weights: ArrayLike,
        extras: Mapping[str, ArrayLike] | None = None,
        replace: bool = False,
    ) -> None:
        """Add keys, with their vectors and attributes.

        Args:
            keys: A key, or an iterable of keys.
            weights: Its vector, or a row for each key.
            extras: Attributes by name, each with a value for every key.
            replace: Overwrite keys that are known already, which otherwise stay as they are.

        Raises:
            ValueError: If `weights` or an attribute has the wrong shape. Nothing is then added.
        """
        if self._is_one_key(keys):
            keys, weights = [keys], np.reshape(weights, (1, -1))
        keys, weights = list(keys), np.asarray(weights, self.vectors.dtype)
        columns = {name: np.asarray(values) for name, values in (extras or {}).items()}
        if keys and weights.shape != (len(keys), size := self.vector_size):
            raise ValueError(f"expected {len(keys)} vectors of size {size}, not {weights.shape}")
        if any(len(values) != len(keys) for values in columns.values()):
            raise ValueError("each of the extras needs a value for every key")
        rows, new_keys, positions = table.split_known(keys, self.key_to_index, replace)
        if rows or new_keys:
            self._drop_placeholders(rows)
            rows += self._add_keys(new_keys)
            self.vectors[rows] = weights[positions]
            self.allocate_vecattrs(columns, [values.dtype for values in columns.values()])
            for name, values in columns.items():
                self.expandos[name][rows] = values[positions]

    def _add_keys(self, keys: Sequence[Key]) -> list[int]:
        """Their rows: first any that were preallocated, then new ones."""
        rows: list[int] = []
        for row, key in zip(range(self.next_index, size := len(self)), keys, strict=False):
            if self.index_to_key[row] is not None:
                break
            self.index_to_key[row], self.next_index = key, row + 1
            rows.append(row)
        self.index_to_key.extend(keys[len(rows) :])
        rows += range(size, len(self))
        self.key_to_index.update(zip(keys, rows, strict=True))
        self._fit_rows()
        return rows

    def _drop_placeholders(self, rows: list[int]) -> None:
        if self._vacant:
            self._vacant = self._vacant.difference(self.index_to_key[row] for row in rows)

    def remove_keys(self, keys: Iterable[Key]) -> None:
        """Remove keys, with their vectors and attributes. The rest keep their order.

        Args:
            keys: The keys to remove.

        Raises:
            KeyError: If one is unknown. Nothing is then removed.
            TypeError: If `keys` is a string.
        """
        self._drop_placeholders(rows := [self.get_index(key) for key in listed(keys)])
        self._keep_rows(np.delete(np.arange(len(self)), rows))

    def sort_by_descending_frequency(self) -> None:
        """Reorder the keys and their rows by the attribute "count", the highest first.

        Raises:
            KeyError: If the keys have no counts.
        """
        if len(self):
            self._keep_rows(np.argsort(self.expandos["count"], kind="stable")[::-1])

    def _keep_rows(self, rows: NDArray[np.intp]) -> None:
        former = np.full(len(self), np.iinfo(np.intp).max)
        known = np.arange(len(self)) if self._former_rows is None else self._former_rows
        former[: len(known)] = known
        if len(getattr(self, "vectors_lockf", ())) == len(self.vectors) > 1:
            self.vectors_lockf = np.asarray(self.vectors_lockf)[rows]
        self.vectors, self.norms, self._former_rows = self.vectors[rows], None, former[rows]
        self.expandos = {name: values[rows] for name, values in self.expandos.items()}
        self.index_to_key = [self.index_to_key[row] for row in rows.tolist()]
        self.key_to_index = self._numbered_keys()
        self.key_to_index.pop(None, None)
        self.next_index = self.index_to_key.index(None) if None in self.index_to_key else 0

    def resize_vectors(self, seed: int | None = 0) -> None:
        """Give random vectors to the keys that have none: those that gensim would give them.

        Args:
            seed: Of the random numbers.
        """
        self._fit_rows(growth.initial_vectors(len(self), self.vectors, seed))

    def _fit_rows(self, vectors: Vector | None = None) -> None:
        """Make every array writable, with a row for each key. `vectors` replace the matrix."""
        old, size = self.vectors, len(self)
        if hasattr(self, "vectors_lockf"):
            self.vectors_lockf = growth.grown_locks(self.vectors_lockf, len(old), size)
        self.vectors, self.norms = growth.writable(old if vectors is None else vectors, size), None
        self.allocate_vecattrs()

    def _take_keys(self, other: "KeyedVectors") -> None:
        self.index_to_key, self.key_to_index = list(other.index_to_key), dict(other.key_to_index)
        self.expandos = {name: values.copy() for name, values in other.expandos.items()}
        if self._vacant or other._vacant:
            self._vacant = other._vacant

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set an attribute of a key. If the attribute is new, the other keys get 0.

        Args:
            key: The key.
            attr: The attribute's name.
            val: Its value. The attribute's dtype widens to hold it.

        Raises:
            KeyError: If the key is unknown.
        """
        row = self.get_index(key)
        self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][row] = val

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[Any] | None = None
    ) -> None:
        """Give attributes an entry for each key.

        Args:
            attrs: Their names; by default, all that there are.
            types: What each must be able to hold; by default, what it holds now.

        Raises:
            KeyError: If an attribute is new and there are no `types`.
            ValueError: If `attrs` and `types` differ in number.
        """
        names = list(self.expandos if attrs is None else attrs)
        kinds = [self.expandos[name].dtype for name in names] if types is None else types
        for name, kind in zip(names, kinds, strict=True):
            self.expandos[name] = growth.attribute_array(self.expandos.get(name), kind, len(self))

    def fill_norms(self, force: bool = False) -> None:
        """Set `norms` to the vectors' lengths. No query needs them.

        Args:
            force: Changes nothing: they are always found afresh, as any vector may have changed.
        """
        self.norms = lengths(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale `vectors` to length 1, for good. Zeros stay zeros."""
        self.vectors = unit(self.vectors).astype(self.vectors.dtype, copy=False)
        self.fill_norms()

    # Searching

    def _row_store(self) -> search.RowStore:
        """What searches rank. It is made for each, since `vectors` may have been replaced."""
        return search.RowStore(self.vectors)

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Indexer | None = None,
        *,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> Any:
        """Find the keys nearest to a combination of keys and vectors.

        Args:
            positive: A key or vector, or a list of them and of (key or vector, weight) pairs.
            negative: Likewise, to subtract.
            topn: How many to return, or None for every candidate's score.
            clip_start: The first row to search.
            clip_end: The row to stop before.
            restrict_vocab: Search only so many of the first, and most frequent, keys.
            indexer: An approximate index to ask instead, such as `similarities.HnswIndexer`.
            among: Search only these keys.
            metric: "cosine" adds up unit vectors. "euclidean" takes the weighted sum of the vectors
                as they are, over the net weight if that is positive, and scores by distance.

        Returns:
            (key, score) pairs, the nearest first and without the query's own keys; or an array
            of scores, if `topn` is None.

        Raises:
            KeyError: If a key has no vector.
            TypeError: If a term is no key, vector or pair, or `among` is a string.
            ValueError: If the query is empty, of the wrong size, not finite or, by cosine, all
                zeros; or if an `indexer` comes with a restriction or another metric.

        Examples:
            >>> wv = KeyedVectors(2)
            >>> wv["man", "woman", "king", "queen"] = [[1, 0], [0, 1], [3, 1], [1, 3]]
            >>> wv.most_similar(["king", "woman"], negative=["man"], topn=1)[0][0]
            'queen'
            >>> wv.most_similar("woman", among=["king"], metric="euclidean")
            [('king', 3.0)]
        """
        if topn is not None and topn < 1:
            return []
        query, store = make_query(self, positive, negative, metric), self._row_store()
        span = slice(restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        rows = neighbours.candidates(self, range(len(store))[span], among, as_given=topn is None)
        if topn is None:
            return ExactSearch(self, store, rows, metric).scores(query)
        if metric == "cosine":
            nonzero(query.vector)
        if indexer is None:
            return ExactSearch(self, store, rows, metric).nearest([query], topn)[0]
        if metric != "cosine" or len(rows) != len(self):
            raise ValueError("an indexer searches all keys by cosine, and cannot be restricted")
        return neighbours.approximate(self, indexer, query, topn)

    def most_similar_batch(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        *,
        among: Iterable[Key] | None = None,
        metric: Metric = "cosine",
    ) -> list[Neighbours]:
        """Answer `most_similar` for many queries, many times sooner than one by one.

        Args:
            queries: Each is what `most_similar` takes as `positive`.
            topn: How many neighbours each gets.
            restrict_vocab: Search only so many of the first, and most frequent, keys.
            among: Search only these keys.
            metric: "cosine" or "euclidean".

        Returns:
            A list of (key, score) pairs for each query. By cosine, zeros get an empty list.

        Raises:
            KeyError: If a key has no vector.
            TypeError: If `queries` or `among` is a string.
            ValueError: If a query is empty, of the wrong size or not finite.

        Examples:
            >>> wv = KeyedVectors(2)
            >>> wv.add_vectors(["cat", "dog", "car"], [[4, 3], [3, 4], [0, -5]])
            >>> [found[0][0] for found in wv.most_similar_batch(["cat", "dog"])]
            ['dog', 'cat']
        """
        if isinstance(queries, str):
            raise TypeError(f"expected a list of queries, such as [{queries!r}]")
        batch, store = [make_query(self, each, None, metric) for each in queries], self._row_store()
        if topn < 1 or not batch:
            return [[] for _ in batch]
        rows = neighbours.candidates(self, range(len(store))[: restrict_vocab or None], among)
        found = ExactSearch(self, store, rows, metric).nearest(batch, topn)
        ranked = (metric != "cosine" or np.count_nonzero(query.vector) for query in batch)
        return [each if is_ranked else [] for each, is_ranked in zip(found, ranked, strict=True)]

    def similar_by_key(
        self, key: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Find one key's neighbours.

        Args:
            key: The key.
            topn: How many to return, or None for every candidate's score.
            restrict_vocab: Search only so many of the first, and most frequent, keys.

        Returns:
            (key, score) pairs, the nearest first; or an array of scores, if `topn` is None.

        Raises:
            KeyError: If the key has no vector.
            ValueError: If its vector is all zeros.
        """
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_word(
        self, word: Key, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Find one word's neighbours, as `similar_by_key` does.

        Args:
            word: The word.
            topn: How many to return, or None for every candidate's score.
            restrict_vocab: Search only so many of the first, and most frequent, keys.

        Returns:
            (key, score) pairs, the nearest first; or an array of scores, if `topn` is None.

        Raises:
            KeyError: If the word has no vector.
            ValueError: If its vector is all zeros.
        """
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_vector(
        self, vector: Vector, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Find the keys nearest to a vector.

        Args:
            vector: Of any length but 0.
            topn: How many to return, or None for every candidate's score.
            restrict_vocab: Search only so many of the first, and most frequent, keys.

        Returns:
            (key, score) pairs, the nearest first; or an array of scores, if `topn` is None.

        Raises:
            ValueError: If the vector has the wrong size, is not finite or is all zeros.
        """
        return self.similar_by_key(np.asarray(vector), topn, restrict_vocab)

    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """Like `most_similar`, but multiplying similarities: 3CosMul (Levy, Goldberg 2014).

        Args:
            positive: Keys or vectors to be near to, as in `most_similar`. Weights are exponents.
            negative: Those to be far from.
            topn: How many to return, or None for every candidate's score.
            restrict_vocab: Search only so many of the first, and most frequent, keys.

        Returns:
            (key, score) pairs, the nearest first; or an array of scores, if `topn` is None.

        Raises:
            KeyError: If a key has no vector.
            ValueError: If no term is positive, or one is all zeros or of the wrong size.
        """
        if topn is not None and topn < 1:
            return []
        terms, store = parse_terms(self, positive, negative), self._row_store()
        store = store.select(range(len(store))[: restrict_vocab or None])
        scores = neighbours.cosmul_scores(self, store, terms)
        return scores if topn is None else self._ranked(scores, topn, own_rows(self, terms))

    def _ranked(self, scores: Vector, topn: int, skip: set[int] | None = None) -> Neighbours:
        return neighbours.top_keys(self, scores, topn, skip or ())

    # Comparing

    def similarity(self, w1: Key, w2: Key) -> Any:
        """Compare two keys.

        Args:
            w1: A key.
            w2: Another.

        Returns:
            Their cosine similarity, from -1 to 1; 0 if either vector is all zeros.

        Raises:
            KeyError: If a key has no vector.

        Examples:
            >>> wv = KeyedVectors(2)
            >>> wv.add_vectors(["cat", "dog"], [[4, 3], [3, 4]])
            >>> print(wv.similarity("cat", "dog"))
            0.96
        """
        return cosine(self[w1], self[w2])

    def distance(self, w1: Key, w2: Key) -> Any:
        """Find the cosine distance of two keys.

        Args:
            w1: A key.
            w2: Another.

        Returns:
            One minus their `similarity`.

        Raises:
            KeyError: If a key has no vector.
        """
        return 1 - self.similarity(w1, w2)

    @staticmethod
    def cosine_similarities(vector_1: ArrayLike, vectors_all: ArrayLike) -> Vector:
        """Compare a vector with the rows of any matrix.

        Args:
            vector_1: The vector.
            vectors_all: The matrix.

        Returns:
            The cosine with each row.

        Raises:
            ValueError: If they differ in their number of dimensions.
        """
        query, matrix = unit(np.asarray(vector_1)), np.asarray(vectors_all)
        return search.cosines(matrix, query) if matrix.itemsize <= 4 else unit(matrix) @ query

    def distances(self, word_or_vector: Any, other_words: Iterable[Key] = ()) -> Vector:
        """Find the cosine distances from a key or vector to many keys.

        Args:
            word_or_vector: The key or vector.
            other_words: The keys to compare it with; by default, all.

        Returns:
            One minus the cosine with each.

        Raises:
            KeyError: If a key is unknown.
            TypeError: If `other_words` is a string.
        """
        is_key = self._is_one_key(word_or_vector)
        vector = self.get_vector(word_or_vector) if is_key else word_or_vector
        rows = [self.get_index(word) for word in listed(other_words)]
        return 1 - self.cosine_similarities(vector, self.vectors[rows] if rows else self.vectors)

    def closer_than(self, key1: Key, key2: Key) -> list[Key]:
        """Find the keys that are closer to one key than another is.

        Args:
            key1: The key to measure from.
            key2: The key whose distance is the limit.

        Returns:
            Those keys, by row.

        Raises:
            KeyError: If a key is unknown.
            ValueError: If the vector of `key1` is all zeros.
        """
        nonzero(term_vector(self, key1, norm=False))
        distances, own = self.distances(key1), self.get_index(key1)
        rows = np.flatnonzero(distances < distances[self.get_index(key2)])
        keys = (self.index_to_key[row] for row in rows.tolist() if row != own)
        return [key for key in keys if not table.is_placeholder(self, key)]

    def rank(self, key1: Key, key2: Key) -> int:
        """Find the place of one key among the neighbours of another.

        Args:
            key1: The key whose neighbours are ranked.
            key2: The key to find among them.

        Returns:
            The place, where 1 is the nearest.

        Raises:
            KeyError: If a key is unknown.
            ValueError: If the vector of `key1` is all zeros.
        """
        return len(self.closer_than(key1, key2)) + 1

    def most_similar_to_given(self, key1: Key, keys_list: Sequence[Key]) -> Key:
        """Choose the nearest of some keys.

        Args:
            key1: The key to measure from.
            keys_list: The keys to choose from.

        Returns:
            The one with the highest cosine.

        Raises:
            KeyError: If a key has no vector.
            TypeError: If `keys_list` is a string.
            ValueError: If it is empty, or the vector of `key1` is all zeros.
        """
        keys, query = listed(keys_list), nonzero(term_vector(self, key1, norm=True))
        return keys[int(np.argmax(unit(self[keys]) @ query))]

    def relative_cosine_similarity(self, wa: Key, wb: Key, topn: int = 10) -> float:
        """Compare two keys, relative to the first one's neighbours (Leeuwenberg et al. 2016).

        Args:
            wa: The first key.
            wb: The second.
            topn: How many neighbours count.

        Returns:
            The cosine of the two, over the sum of the neighbours' cosines.

        Raises:
            KeyError: If a key has no vector.
            ValueError: If `wa` has no neighbours.
        """
        if not (found := self.similar_by_key(wa, topn)):
            raise ValueError("cannot find a relative similarity without any neighbours")
        return float(self.similarity(wa, wb) / sum(score for _, score in found))

    def n_similarity(self, ws1: Sequence[Key], ws2: Sequence[Key]) -> Any:
        """Compare two lists of keys. Unknown keys are left out.

        Args:
            ws1: A list of keys.
            ws2: Another.

        Returns:
            The cosine of their mean vectors.

        Raises:
            TypeError: If either is a string.
            ZeroDivisionError: If either is empty, as in gensim.
        """
        if not (len(ws1) and len(ws2)):
            raise ZeroDivisionError("at least one of the lists is empty")
        return cosine(*(self.get_mean_vector(ws, pre_normalize=False) for ws in (ws1, ws2)))

    def rank_by_centrality(self, words: Iterable[Key], use_norm: bool = True) -> list[Any]:
        """Rank words by how near they are to their mean.

        Args:
            words: The words. Unknown ones are left out, with a warning in the log.
            use_norm: Scale each vector to length 1 first.

        Returns:
            (score, word) pairs, the most central first.

        Raises:
            TypeError: If `words` is a string.
            ValueError: If none of them is known.
        """
        return comparisons.by_centrality(self, listed(words), use_norm)

    def doesnt_match(self, words: Iterable[Key]) -> Key:
        """Find the odd one out.

        Args:
            words: The words. Unknown ones are left out, with a warning in the log.

        Returns:
            The word farthest from the mean of them all.

        Raises:
            TypeError: If `words` is a string.
            ValueError: If none of them is known.

        Examples:
            >>> wv = KeyedVectors(2)
            >>> wv.add_vectors(["cat", "dog", "car"], [[4, 3], [3, 4], [0, -5]])
            >>> wv.doesnt_match(["cat", "car", "dog"])
            'car'
        """
        return self.rank_by_centrality(words)[-1][1]

    def wmdistance(
        self, document1: Iterable[Key], document2: Iterable[Key], norm: bool = True
    ) -> float:
        """Find the Word Mover's Distance of two documents (Kusner et al. 2015).

        Args:
            document1: A list of words. Unknown ones are left out.
            document2: Another.
            norm: Scale each vector to length 1 first.

        Returns:
            The distance; infinite if either has no known word.

        Raises:
            ImportError: Without the extra `fastsem[wmd]`.
            TypeError: If a document is a string.
        """
        return comparisons.movers_distance(self, listed(document1), listed(document2), norm)

    # Evaluating

    def evaluate_word_analogies(
        self,
        analogies: Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
    ) -> tuple[float, list[Section]]:
        """Answer questions of the form "a is to b as c is to d".

        Args:
            analogies: A path, URL or open file: lines of four words, under lines ": section".
            restrict_vocab: Use only so many of the first keys, or all if None.
            case_insensitive: Compare words in upper case.
            dummy4unknown: Count questions with an unknown word as incorrect, not as unasked.
            similarity_function: "3CosAdd" or "most_similar"; "3CosMul" or "most_similar_cosmul".

        Returns:
            The accuracy, and a dict for each section and then for their total. Each has its name
            (`section`), its `correct` and `incorrect` questions, and `coverage`: the share of its
            questions whose words are all known.

        Raises:
            ValueError: If the file is malformed, or `similarity_function` is unknown.
        """
        benchmark = Benchmark(self.index_to_key[:restrict_vocab], case_insensitive, dummy4unknown)
        sections = benchmark.analogies(self._row_store(), analogies, similarity_function)
        accuracy = [self.log_accuracy(section) for section in sections][-1]
        log_coverage(analogies, sections[-1]["coverage"])
        return accuracy, sections

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str | None = None,
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate the cosines of pairs of words with human scores.

        Args:
            pairs: A path, URL or open file: lines of two words and a score.
            delimiter: What parts the fields; by default, the file's own is found.
            encoding: Of the file.
            restrict_vocab: Use only so many of the first keys, or all if None.
            case_insensitive: Compare words in upper case.
            dummy4unknown: Give pairs with an unknown word the cosine 0. Otherwise they are
                left out.

        Returns:
            Pearson's and Spearman's correlation, each with its p-value, and the percentage of
            pairs with an unknown word.

        Raises:
            ValueError: If the file is malformed, or fewer than two of its pairs are known.
        """
        benchmark = Benchmark(self.index_to_key[:restrict_vocab], case_insensitive, dummy4unknown)
        judged = read_word_pairs(pairs, delimiter, encoding)
        pearson, spearman, unknown = benchmark.correlations(self.vectors, judged, name_of(pairs))
        self.log_evaluate_word_pairs(pearson, spearman, unknown, name_of(pairs))
        log_coverage(pairs, 1 - unknown / 100)
        return pearson, spearman, unknown

    @staticmethod
    def log_accuracy(section: Section) -> float:
        """Log the result of a section of analogies.

        Args:
            section: One that `evaluate_word_analogies` returns.

        Returns:
            Its accuracy, or 0 if nothing was asked.
        """
        correct, asked = len(section["correct"]), len(section["correct"] + section["incorrect"])
        logger.info("%s: %d of %d correct", section["section"], correct, asked)
        return correct / max(asked, 1)

    @staticmethod
    def log_evaluate_word_pairs(pearson: Any, spearman: Any, oov: float, pairs: Any) -> None:
        """Log the result of `evaluate_word_pairs`.

        Args:
            pearson: Pearson's correlation and its p-value.
            spearman: Likewise, Spearman's.
            oov: The percentage of pairs with an out-of-vocabulary word.
            pairs: The name of the test set.
        """
        message = "%s: Pearson %.4f, Spearman %.4f, %.1f%% unknown"
        logger.info(message, pairs, pearson[0], spearman[0], oov)

    # Files

    @classmethod
    def load_word2vec_format(
        cls: type[Self],
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: DTypeLike = np.float32,
        no_header: bool = False,
    ) -> Self:
        r"""Read word2vec text or binary, GloVe's text or fastText's .vec.

        Args:
            fname: A path, URL or open file, compressed or not.
            fvocab: A file of "word count" lines. Without it, counts run from N down to 1.
            binary: Whether it is word2vec's binary format.
            encoding: Of the keys.
            unicode_errors: What to do with bytes outside `encoding`, as in `bytes.decode`.
            limit: Read only so many vectors.
            datatype: The floating-point type to hold them in.
            no_header: The first line is a vector, even if it is two whole numbers. A missing
                header is otherwise noticed by itself.

        Returns:
            The vectors, in the file's order. Of a repeated key, the first is kept.

        Raises:
            EOFError: If the file ends too soon.
            ValueError: If it is malformed, or holds a number that is not finite.

        Examples:
            >>> import io
            >>> KeyedVectors.load_word2vec_format(io.BytesIO(b"2 3\ncat 1 0 2\ndog 1 1 2\n"))
            <KeyedVectors: 2 keys, 3 dimensions, float32>
        """
        with reading(fname) as file:
            options = binary, encoding, unicode_errors, limit, no_header
            self = cls._read(file, read_head(file, encoding), fname, datatype, *options)
        if fvocab is not None:
            for word, count in stanford.read_counts(fvocab, encoding, unicode_errors):
                if word in self.key_to_index:
                    self.expandos["count"][self.key_to_index[word]] = count
        return self

    @classmethod
    def _read(cls: type[Self], file: IO[Any], head: bytes, source: Source, *options: Any) -> Self:
        return cls._from_file(*exchange.read_word2vec(file, head, source, *options), source)

    @classmethod
    def _from_file(cls: type[Self], keys: list[Key], matrix: Vector, source: Source) -> Self:
        self = cls._of(keys, matrix, np.arange(len(keys), 0, -1))
        if exchange.are_numerals(keys):
            self._numbers_as_text = True
        if repeats := len(keys) - len(self.key_to_index):
            logger.warning("%s: ignoring %d duplicate words", name_of(source), repeats)
            self._keep_rows(np.sort(list(table.first_rows(keys).values())))
            self._former_rows = None
        return self

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
    ) -> None:
        """Take a word2vec file's vectors for the keys that are here already.

        Args:
            fname: A path, URL or open file.
            lockf: What their learning rate is multiplied by in later training: 0 freezes them.
            binary: Whether it is word2vec's binary format.
            encoding: Of the keys.
            unicode_errors: What to do with bytes outside `encoding`, as in `bytes.decode`.

        Raises:
            EOFError: If the file ends too soon.
            ValueError: If it is malformed, or has another number of dimensions.
        """
        found = exchange.read_known(self, fname, binary, encoding, unicode_errors)
        self._fit_rows()
        locks = np.asarray(getattr(self, "vectors_lockf", 1), np.float32)
        self.vectors_lockf = np.resize(locks, len(self))
        for row, vector in found.items():
            self.vectors[row], self.vectors_lockf[row] = vector, lockf

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Write word2vec text or binary.

        Args:
            fname: A path or open file.
            fvocab: Also write a file of keys and their `sort_attr`.
            binary: Write the binary format.
            total_vec: The count for the header, if more vectors will be appended.
            write_header: Start with the counts of vectors and dimensions. GloVe's text does not.
            prefix: Put before every key.
            append: Add to the files instead of replacing them.
            sort_attr: Write keys in descending order of this attribute, if they have it.

        Raises:
            ValueError: If the format cannot hold a key, a number is not finite, or the keys lack
                the attribute for `fvocab`.
        """
        options = binary, total_vec, write_header, prefix, append, sort_attr
        exchange.write_word2vec(self, fname, fvocab, *options)

    def export(self, path: FilePath) -> None:
        """Write the keys and vectors in the format that the name promises, for `fastsem.load`.

        Args:
            path: It may end in .npy, with the keys then in NAME.keys.json; .safetensors; .parquet;
                .csv or .tsv; .bin, for word2vec's binary format; or .kv or .model, for what `save`
                writes. Any other name gets word2vec's text.

        Raises:
            ValueError: If the name is that of another known format, the format cannot hold a key,
                or a number is not finite.
        """
        vector_formats.check_ending(path)
        if (ending := vector_formats.ending_of(path)) in vector_formats.SAVED:
            self.save(path)
        elif ending in vector_formats.WRITERS:
            exchange.write_table(self, path, ending)
        else:
            self.save_word2vec_format(path, binary=ending == ".bin")

    def __getstate__(self) -> dict[str, Any]:
        keys, state = self.index_to_key, {**super().__getstate__(), "norms": None}
        if state.get("key_to_index") == self._numbered_keys():
            del state["key_to_index"]
        if len(keys) >= _MANY_KEYS and (lines := join_lines(keys)) is not None:
            del state["index_to_key"]
            state["_key_lines"] = b"\n" + lines + b"\n"
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """As in gensim, `vars` then has the keys; but a mapped file must open at once."""
        vars(self).update(state)
        is_mapped = any(isinstance(value, np.memmap) for value in state.values())
        if not is_mapped and self.index_to_key is not None:
            vars(self).pop("_key_lines", None)
            self.key_to_index  # noqa: B018

    # gensim

    def to_gensim(self) -> Any:
        """Convert to gensim.

        Returns:
            A copy, as gensim's own KeyedVectors.

        Raises:
            ImportError: If gensim is not installed.
        """
        other = import_gensim().models.KeyedVectors(self.vector_size)
        other.vectors, other.next_index = np.array(self.vectors, order="C"), self.next_index
        other.index_to_key, other.key_to_index = list(self.index_to_key), dict(self.key_to_index)
        other.expandos = copy.deepcopy({k: np.asarray(v) for k, v in self.expandos.items()})
        if hasattr(self, "vectors_lockf"):
            other.vectors_lockf = np.array(self.vectors_lockf, np.float32)
        return other

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        state = _from_gensim_3(state) if "vocab" in state else state
        if len(state["vectors"]) != len(state["index_to_key"]):
            raise ValueError("its keys and its vectors differ in number")
        return {"next_index": 0, "mapfile_path": None, **state, "norms": None}

    def word_vec(self, *args: Any, **kwargs: Any) -> Vector:
        """Deprecated: use `get_vector`.

        Args:
            *args: Passed on to it.
            **kwargs: Likewise.

        Returns:
            The vector.
        """
        _deprecated("word_vec", "get_vector")
        return self.get_vector(*args, **kwargs)

    def words_closer_than(self, word1: Key, word2: Key) -> list[Key]:
        """Deprecated: use `closer_than`.

        Args:
            word1: The word to measure from.
            word2: The word whose distance is the limit.

        Returns:
            The words that are closer.
        """
        _deprecated("words_closer_than", "closer_than")
        return self.closer_than(word1, word2)

    def init_sims(self, replace: bool = False) -> None:
        """Deprecated: use `fill_norms` or `unit_normalize_all`.

        Args:
            replace: Call the second instead of the first.
        """
        _deprecated("init_sims", "fill_norms or unit_normalize_all")
        (self.unit_normalize_all if replace else self.fill_norms)()


def _from_gensim_3(state: dict[str, Any]) -> dict[str, Any]:
    entries = state["vocab"]
    keys = sorted(entries, key=lambda key: entries[key].index)
    vectors = state["vectors"] if "vectors" in state else state["syn0"]
    expandos = {}
    for name in vars(entries[keys[0]]).keys() - {"index"} if keys else ():
        values = [getattr(entries[key], name, 0) for key in keys]
        ragged = isinstance(values[0], (list, np.ndarray))
        expandos[name] = np.fromiter(values, object) if ragged else np.array(values)
    size = vectors.shape[1]
    return {"vector_size": size, "vectors": vectors, "index_to_key": keys, "expandos": expandos}


def _deprecated(old: str, new: str) -> None:
    warnings.warn(f"{old} is deprecated: use {new}", DeprecationWarning, stacklevel=3)


Word2VecKeyedVectors = Doc2VecKeyedVectors = EuclideanKeyedVectors = KeyedVectors
REAL = np.float32


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[str], int] = hash
) -> Vector:
    """Draw a small random vector, such as training starts from.

    Args:
        size: The number of dimensions.
        seed_string: What the numbers follow from. Without it, they differ each time.
        hashfxn: Turns `seed_string` into a seed.

    Returns:
        Numbers within +-0.5 / size, in float32.
    """
    seed = hashfxn(seed_string) % 2**32 if seed_string else None
    return (np.random.Generator(np.random.SFC64(seed)).random(size).astype(REAL) - 0.5) / size
