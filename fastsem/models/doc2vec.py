"""Doc2Vec: vectors for documents, learned by predicting their words (Le and Mikolov 2014)."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsem._util.checks import real_number, whole_number
from fastsem.corpora.documents import (
    EncodedDocuments,
    TaggedDocument,
    TaggedLineDocument,
    as_documents,
)
from fastsem.corpora.sources import CorpusFile, as_source, choose_corpus, is_source
from fastsem.formats.files import Source
from fastsem.models._output_layer import engine_weights
from fastsem.models.keyedvectors import KeyedVectors
from fastsem.models.word2vec import Word2Vec
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.feed import Feed
from fastsem.training.inference import Inference
from fastsem.training.network import Composition, Documents, as_locks
from fastsem.training.tags import TaggedFeed, find_gaps, new_tags, tag_rows
from fastsem.training.vocabulary import TrimRule
from fastsem.vectors.norms import unit
from fastsem.vectors.table import Vector

__all__ = ["Doc2Vec", "TaggedDocument", "TaggedLineDocument"]

_TAG_SEED = 7919  # added to the seed, as in gensim, so that tags do not start as copies of words


class Doc2Vec(Word2Vec):
    """Learns a vector for each tag; find them in `dv`, and infer others with `infer_vector`.

    Args:
        documents: Objects with `words` and `tags`, such as `TaggedDocument`s. Or `RawText`, a
            reader of files, a column or an array, whose documents are tagged 0, 1, 2 and so on.
        corpus_file: Instead, files with a document in each line or row, tagged likewise.
        dm: If true, tags predict each word together with its context (DM); else alone (DBOW).
        dm_mean: DM averages them if true, or else sums them. By default it follows `cbow_mean`.
        dm_concat: DM concatenates them instead, which makes a far larger model.
        dm_tag_count: With `dm_concat`, the number of tags that every document has.
        dbow_words: DBOW trains word vectors too, by skip-gram. Otherwise they stay random.
        dv: A KeyedVectors to hold the tags' vectors.
        dv_mapfile: Only stored, as in gensim 4.
        vector_size: As for `Word2Vec`, and so are `comment`, `trim_rule`, `callbacks`, `window`,
            `epochs` and `shrink_windows`.
        kwargs: Other arguments of `Word2Vec`.

    >>> documents = [TaggedDocument(["a", "cat"], ["pets"]), TaggedDocument(["a", "car"], ["cars"])]
    >>> model = Doc2Vec(documents, vector_size=8, min_count=1)
    >>> model.dv.index_to_key, model.infer_vector(["cat"]).shape
    (['pets', 'cars'], (8,))
    """

    _gensim_names = ("gensim.models.doc2vec.Doc2Vec",)
    _unsaved = ("_spent", "_scanned", "_inference")
    _least_window = 0
    _needs_context = False
    _inference: tuple[Any, Inference] | None = None

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: CorpusFile | None = None,
        vector_size: int = 100,
        dm_mean: int | None = None,
        dm: int = 1,
        dbow_words: int = 0,
        dm_concat: int = 0,
        dm_tag_count: int = 1,
        dv: KeyedVectors | None = None,
        dv_mapfile: str | None = None,
        comment: Any = None,
        trim_rule: TrimRule | None = None,
        callbacks: Iterable[CallbackAny2Vec] = (),
        window: int = 5,
        epochs: int = 10,
        shrink_windows: bool = True,
        **kwargs: Any,
    ) -> None:
        self.dbow_words, self.dm_concat = int(dbow_words), int(dm_concat)
        self.dm_tag_count = whole_number("dm_tag_count", dm_tag_count, least=1)
        self.dv = KeyedVectors(vector_size, mapfile_path=dv_mapfile) if dv is None else dv
        self.dv.vectors_lockf = np.ones(1, np.float32)
        if dm_mean is not None:
            kwargs["cbow_mean"] = dm_mean
        if dm and dm_concat:
            kwargs["null_word"] = 1
        super().__init__(
            documents,
            corpus_file,
            vector_size,
            sg=not dm,
            window=window,
            epochs=epochs,
            shrink_windows=shrink_windows,
            comment=comment,
            trim_rule=trim_rule,
            callbacks=callbacks,
            **kwargs,
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # gensim, whose models have these events, does not count the documents of integer tags.
        if "lifecycle_events" not in state and self.dv is not None:
            find_gaps(self.dv)

    @property
    def dm(self) -> bool:
        """Whether tags predict each word together with its context."""
        return not self.sg

    @property
    def dbow(self) -> bool:
        """Whether tags predict each word alone."""
        return bool(self.sg)

    @property
    def docvecs(self) -> KeyedVectors:
        """The name of `dv` before gensim 4."""
        return self.dv

    def __getitem__(self, tag: Any) -> Vector:
        """The vector of `tag`, as a word if it is one and else as a tag; for a list, a matrix."""
        if not self.dv._is_one_key(tag):
            return np.vstack([self[item] for item in tag])
        return self.wv[tag] if tag in self.wv.key_to_index else self.dv[tag]

    def __repr__(self) -> str:
        mode = self._composition().name.lower() if self.dm else "words" * self.dbow_words
        name = "+".join(filter(None, ["dm" if self.dm else "dbow", mode]))
        return f"{type(self).__name__}<{name}, documents={len(self.dv)}, vocab={len(self.wv)}>"

    def infer_vector(
        self,
        doc_words: Iterable[Any],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        seed: int | None = None,
    ) -> Vector:
        """Learn a vector for a new document. The model does not change.

        Args:
            doc_words: Its tokens.
            alpha: With `min_alpha` and `epochs`, instead of the model's.
            seed: Instead of the model's. The same words and seed give the same vector.

        Returns:
            The vector.

        Raises:
            TypeError: `doc_words` is a string.
        """
        vector: Vector = self.infer_vectors([doc_words], alpha, min_alpha, epochs, seed=seed)[0]
        return vector

    def infer_vectors(
        self,
        documents: Iterable[Iterable[Any]],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
        *,
        seed: int | None = None,
    ) -> NDArray[np.float32]:
        """`infer_vector` of many documents, on `workers` threads.

        Args:
            documents: Any corpus of token lists.
            alpha: With `min_alpha`, `epochs` and `seed`, as for `infer_vector`.

        Returns:
            A matrix with a row for each document.
        """
        self._require_vocabulary()
        rates = np.linspace(
            real_number("alpha", self.alpha if alpha is None else alpha, least=0),
            real_number("min_alpha", self.min_alpha if min_alpha is None else min_alpha, least=0),
            whole_number("epochs", self.epochs if epochs is None else epochs, least=1),
        )
        seed = whole_number("seed", (self.seed or 0) if seed is None else seed, least=0)
        source = as_source(documents).with_empty_lines()
        feed = Feed(source, self.wv.key_to_index, self.workers, self.memory_limit)
        tag_count = self.dm_tag_count if self._concatenates() else 1
        return self._frozen().infer(feed, tag_count, rates, seed, self.workers)

    def similarity_unseen_docs(
        self,
        doc_words1: Iterable[Any],
        doc_words2: Iterable[Any],
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Any:
        """The cosine of two new documents, `doc_words1` and `doc_words2`.

        `alpha`, `min_alpha` and `epochs` are as for `infer_vector`.
        """
        return np.dot(*unit(self.infer_vectors([doc_words1, doc_words2], alpha, min_alpha, epochs)))

    def scan_vocab(
        self,
        corpus_iterable: Any = None,
        corpus_file: CorpusFile | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count the documents' words, and keep their tags for `prepare_weights`.

        Args:
            corpus_iterable: Documents, as for the constructor.
            corpus_file: With `progress_per`, `workers` and `trim_rule`, as in `Word2Vec`.

        Returns:
            The numbers of tokens and of documents.
        """
        corpus = self._replayable(corpus_iterable, corpus_file, workers)
        self._scanned: EncodedDocuments = self._encoded(corpus, workers)
        return self._count(self._scanned.words, trim_rule)

    def prepare_weights(self, update: bool = False) -> None:
        """Give starting weights to all words and tags or, with `update`, to the new ones."""
        parts = self.dm_tag_count + 2 * int(self.window) if self._concatenates() else 1
        self.layer1_size, self._inference = parts * self.vector_size, None
        self._require_memory(len(self.wv))
        super().prepare_weights(update)
        documents = vars(self).pop("_scanned", None)
        if not update:
            self.dv.vectors = np.empty((0, self.vector_size), np.float32)
        if documents is not None:
            self._add_tags(documents, update)
        self._require_memory(len(self.wv))
        self.dv.resize_vectors(None if self.seed is None else self.seed + _TAG_SEED)

    def reset_from(self, other_model: Any) -> None:
        """Take the words and tags of `other_model`, and start from fresh weights."""
        self.dv._take_keys(other_model.dv)
        super().reset_from(other_model)

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Bytes by part, with the tags'. `vocab_size` and `report` are as in `Word2Vec`."""
        report = {} if report is None else report
        report["doctag_lookup"] = 200 * len(self.dv)
        report["doctag_syn0"] = len(self.dv) * self.vector_size * 4
        return super().estimate_memory(vocab_size, report)

    def score(self, *args: Any, **kwargs: Any) -> Any:
        """Raises `NotImplementedError`, whatever the `args` and `kwargs`."""
        raise NotImplementedError("Doc2Vec predicts words from tags, which sentences do not have")

    def save_word2vec_format(
        self,
        fname: Source,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Source | None = None,
        binary: bool = False,
    ) -> None:
        """Write the words' vectors, the tags', or both in one file.

        Args:
            fname: The file.
            doctag_vec: Write the tags' vectors.
            word_vec: Write the words' vectors.
            prefix: Put before each tag.
            fvocab: Another file, for the counts.
            binary: Use word2vec's binary format.

        Raises:
            ValueError: A word is spelled like a tag with its prefix.
        """
        both = KeyedVectors(self.vector_size)
        for wanted, table, start, attribute in (
            (word_vec, self.wv, "", "count"),
            (doctag_vec, self.dv, prefix, "doc_count"),
        ):
            if wanted:
                counts = table.expandos.get(attribute, np.zeros(len(table), np.int64))
                both.add_vectors(
                    [f"{start}{key}" for key in table], table.vectors, {"count": counts}
                )
        if len(both) != word_vec * len(self.wv) + doctag_vec * len(self.dv):
            raise ValueError(f"some words and tags are spelled alike with the prefix {prefix!r}")
        both.save_word2vec_format(fname, fvocab, binary)

    def to_gensim(self) -> Any:
        """A copy as gensim's own Doc2Vec. Raises ImportError if gensim is not installed."""
        model = super().to_gensim()
        model.dv = self.dv.to_gensim()
        return model

    def _blank_gensim_model(self, models: Any) -> Any:
        return models.Doc2Vec(vector_size=self.vector_size)

    def _add_tags(self, documents: EncodedDocuments, update: bool) -> None:
        dv = self.dv
        if not update:
            dv._take_keys(KeyedVectors(0))
        dv.index_to_key += new_tags(documents, dv)
        dv.key_to_index = dv._numbered_keys()
        starts, rows = tag_rows(len(documents) if documents.tags is None else documents.tags, dv)
        lengths = np.repeat(np.diff(documents.words.ends, prepend=0), np.diff(starts))
        dv.allocate_vecattrs(["doc_count", "word_count"], [int, int])
        np.add.at(dv.expandos["doc_count"], rows, 1)
        np.add.at(dv.expandos["word_count"], rows, lengths)

    def _corpus(self, documents: Any, corpus_file: CorpusFile | None) -> Any:
        return as_documents(choose_corpus(documents, corpus_file))

    def _encoded(self, corpus: Any, workers: int | None = None) -> Any:
        if isinstance(corpus, EncodedDocuments):
            return corpus
        workers = self.workers if workers is None else workers
        return EncodedDocuments(corpus, workers=workers, memory_limit=self.memory_limit)

    def _feed(self, corpus: Any) -> Feed:
        return TaggedFeed(
            self._encoded(corpus) if is_source(corpus) or as_source(corpus).is_fixed else corpus,
            self.dv,
            self.dm_tag_count if self._concatenates() else None,
            self.wv.key_to_index,
            self.workers,
            self.memory_limit,
        )

    def _key_tables(self) -> list[dict[Any, int]]:
        return [self.wv.key_to_index, self.dv.key_to_index]

    def _concatenates(self) -> bool:
        return bool(self.dm and self.dm_concat)

    def _composition(self) -> Composition:
        if self.dbow:
            return Composition.EACH if self.dbow_words else Composition.NONE
        return Composition.CONCATENATE if self.dm_concat else super()._composition()

    def _inputs(self, read_only: bool) -> dict[str, Any]:
        inputs = super()._inputs(read_only)
        vectors = engine_weights(self.dv, "vectors", (len(self.dv), self.vector_size), read_only)
        inputs["documents"] = Documents(vectors, as_locks("vectors_lockf", self.dv.vectors_lockf))
        if self._concatenates():
            if self.layer1_size != (self.dm_tag_count + 2 * self.window) * self.vector_size:
                raise ValueError("with dm_concat, window and dm_tag_count cannot change")
            padding = range(len(self.wv))[self.wv.key_to_index["\0"]]
            inputs.update(padding=padding, shrink_windows=False)
        if read_only and self.dbow:
            inputs["composition"] = Composition.NONE
        if not read_only:
            self.dv.norms = self._inference = None
        return inputs

    def _frozen(self) -> Inference:
        """Kept between calls, as its tables take longer to build than a document to infer."""
        arrays = self.wv.vectors, vars(self).get("syn1"), vars(self).get("syn1neg")
        settings = self.window, self.shrink_windows, self.sample, self.cbow_mean, self.sg
        losses = self.hs, self.negative, self.ns_exponent, self.softmax
        key = *map(id, (*arrays, *self.wv.expandos.values())), len(self.wv), *settings, *losses
        cached = self._inference
        if cached is not None and cached[0][0] == key:
            return cached[1]
        inference = Inference(network := self._network(read_only=True))
        used = network.vectors, network.node_vectors, network.target_vectors
        # An array that had to be converted is a copy, which would miss later edits.
        if all(b is None or np.may_share_memory(a, b) for a, b in zip(arrays, used, strict=True)):
            held = arrays, dict(self.wv.expandos)  # so that their ids are not reused
            self._inference = (key, held), inference
        return inference
