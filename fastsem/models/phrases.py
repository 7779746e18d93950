"""Phrases: words that occur together so often that they are better taken as one token."""

import inspect
import itertools
import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import MappingProxyType
from typing import Any

from fastsem._native.text.encoder import Encoder, as_list
from fastsem._native.text.joiner import Joiner, Scoring, npmi_score, original_score
from fastsem._native.text.phrase_table import PhraseTable, Words
from fastsem._util.checks import positive_number, real_number, require_documents, whole_number
from fastsem._util.jobs import Job
from fastsem._util.watched import Watched, WatchedDict
from fastsem.config import thread_count
from fastsem.corpora.bags import peek
from fastsem.corpora.batch import Batch, Sentences
from fastsem.corpora.encoded import stream
from fastsem.corpora.in_memory import TokenIterable
from fastsem.corpora.sources import DerivedCorpus
from fastsem.corpora.transformed import TransformationABC, TransformedCorpus
from fastsem.models._phrase_counts import PhraseCounts, readings
from fastsem.storage.names import storable

ENGLISH_CONNECTOR_WORDS = frozenset(
    {"a", "an", "the", "and", "or"}
    | {"at", "by", "for", "from", "in", "of", "on", "to", "with", "without"}
)
NEGATIVE_INFINITY = -math.inf

#: A phrase's scores, by the lengths of the first and the last token that make it.
Scores = dict[tuple[int, int], float]


@storable("gensim.models.phrases.original_scorer")
def original_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Score a pair of words as Mikolov et al. (2013) do.

    Args:
        worda_count: How often the first word occurs, a.
        wordb_count: How often the second word occurs, b.
        bigram_count: How often the pair occurs.
        len_vocab: The number of distinct words and pairs that were counted.
        min_count: The model's `min_count`.
        corpus_word_count: The number of tokens in the corpus, which this scorer does not use.

    Returns:
        (bigram_count - min_count) x len_vocab / (a x b), or minus infinity if a or b is 0.
    """
    return original_score(worda_count, wordb_count, bigram_count, len_vocab, min_count)


@storable("gensim.models.phrases.npmi_scorer")
def npmi_scorer(
    worda_count: int,
    wordb_count: int,
    bigram_count: int,
    len_vocab: int,
    min_count: int,
    corpus_word_count: int,
) -> float:
    """Score a pair of words by normalised pointwise mutual information (Bouma 2009).

    Args:
        worda_count, wordb_count, bigram_count, corpus_word_count: These are as in
            `original_scorer`.
        len_vocab: This scorer does not use it.
        min_count: Rarer pairs score minus infinity.

    Returns:
        The score, which is otherwise from -1 to 1.
    """
    return npmi_score(worda_count, wordb_count, bigram_count, corpus_word_count, min_count)


_SCORERS = {"default": original_scorer, "npmi": npmi_scorer}
_NATIVE: dict[Any, Scoring] = {original_scorer: Scoring.ORIGINAL, npmi_scorer: Scoring.NPMI}
_HOOKS = "score_candidate", "analyze_sentence"


class PhrasedCorpus(DerivedCorpus, TransformedCorpus):
    """The sentences of `corpus` with the phrases of the model `obj` joined, lazily.

    `chunksize` and `kwargs` are as in `TransformedCorpus`.
    """

    def _sentences(self) -> Iterator[list[str]]:
        if self.obj._overrides(*_HOOKS):
            return (self.obj[as_list(sentence)] for sentence in self.corpus)
        join = self.obj._new_joiner().sentence
        return (join(sentence, False) for sentence in self.corpus)

    def batches(self, encoder: Encoder, threads: int) -> Iterator[Batch]:
        if self.obj._overrides(*_HOOKS):
            yield from TokenIterable(self._sentences()).batches(encoder, threads)
            return
        joiner = self.obj._new_joiner()
        for text, tokens in stream(self.corpus, threads):
            yield Batch(*joiner.batch(*text, tokens, encoder))


class _PhraseModel(TransformationABC):
    threshold: float
    delimiter: str
    connector_words: frozenset[str]
    _unsaved = ("_kept",)
    _kept: threading.local | None = None  # a joiner remembers tokens, so each thread has its own

    def _settings(self) -> tuple[Any, ...]:
        """All that a joiner depends on."""
        raise NotImplementedError

    def _new_joiner(self) -> Joiner:
        raise NotImplementedError

    def _joiner(self) -> Joiner:
        settings = self._settings()
        kept = self._kept = self._kept or threading.local()
        if getattr(kept, "settings", None) != settings:
            kept.joiner, kept.settings = self._new_joiner(), settings
        joiner: Joiner = kept.joiner
        return joiner

    def _overrides(self, *methods: str) -> bool:
        """Whether a user's subclass has its own idea of phrases, which the joiner cannot follow."""
        if type(self) in (Phrases, FrozenPhrases):
            return False
        return any(getattr(self, name).__module__ != __name__ for name in methods)

    def __getitem__(self, sentence: Any) -> Any:
        """Join the phrases in a sentence, greedily from the left.

        Args:
            sentence: A list of strings, or a corpus of such lists.

        Returns:
            A list of tokens, or a lazy corpus of them.

        Raises:
            TypeError: A token is not a string.
        """
        if type(sentence) is not list or (sentence and type(sentence[0]) is not str):
            if isinstance(sentence, DerivedCorpus) or hasattr(sentence, "is_stream"):
                return PhrasedCorpus(self, sentence)
            many, sentence = peek(sentence, lambda first: not isinstance(first, str))
            if many:
                return PhrasedCorpus(self, sentence)
        if self._overrides(*_HOOKS):
            return [token for token, _ in self.analyze_sentence(as_list(sentence))]
        return self._joiner().sentence(sentence, False)

    def score_candidate(
        self, word_a: str, word_b: str, in_between: Iterable[str]
    ) -> tuple[str, float] | tuple[None, None]:
        """The phrase and its score, if these words make one."""
        raise NotImplementedError

    def analyze_sentence(self, sentence: Iterable[str]) -> Iterator[tuple[str, float | None]]:
        """Iterate over `sentence` with its phrases joined, as (token, score or None) pairs."""
        if self._overrides("score_candidate"):
            return self._analyze_by_candidate(as_list(sentence))
        return iter(self._joiner().sentence(sentence, True))

    def _analyze_by_candidate(self, words: list[str]) -> Iterator[tuple[str, float | None]]:
        ends = [at for at, word in enumerate(words) if word not in self.connector_words]
        done = 0
        for first, last in itertools.pairwise(ends):
            if first >= done:
                found = self.score_candidate(words[first], words[last], words[first + 1 : last])
                if found[1] is not None:
                    yield from ((word, None) for word in words[done:first])
                    yield found
                    done = last + 1
        yield from ((word, None) for word in words[done:])

    def find_phrases(self, sentences: Iterable[Iterable[str]]) -> dict[str, float]:
        """Return a dict of the scores of the phrases that occur in `sentences`."""
        find = self.analyze_sentence if self._overrides(*_HOOKS) else self._new_joiner().phrases
        pairs = itertools.chain.from_iterable(map(find, sentences))
        return {phrase: score for phrase, score in pairs if score is not None}


class Phrases(_PhraseModel):
    """A detector of collocations, which joins the pairs of words that score over a threshold.

    Args:
        sentences: Lists of strings, a reader of files, `RawText` or an `EncodedCorpus`.
        min_count: Rarer pairs are never phrases.
        threshold: A higher one gives fewer phrases. For "npmi" it is from -1 to 1.
        max_vocab_size: Past this many words and pairs, the rarest counts are forgotten.
        delimiter: The string that joins the words of a phrase.
        progress_per: This is accepted for gensim's sake, and changes nothing.
        scoring: "default", "npmi", or a function with the arguments of `original_scorer`.
        connector_words: Words that may stand inside a phrase but not at its ends, such as
            `ENGLISH_CONNECTOR_WORDS`.

    Raises:
        ValueError: A setting is out of range, `scoring` is invalid, or `sentences` is a used-up
            iterator.
        TypeError: A token or the delimiter is not a string.

    Example:
        >>> sentences = [["new", "york", word] for word in ("is", "was", "has")]
        >>> phrases = Phrases(sentences, min_count=1, threshold=1)
        >>> phrases[["in", "new", "york"]]
        ['in', 'new_york']
        >>> phrases.freeze()
        FrozenPhrases<1 phrases, min_count=1, threshold=1>
    """

    _gensim_names = ("gensim.models.phrases.Phrases",)

    def __init__(
        self,
        sentences: Sentences | None = None,
        min_count: int = 5,
        threshold: float = 10.0,
        max_vocab_size: int = 40_000_000,
        delimiter: str = "_",
        progress_per: int = 10_000,
        scoring: str | Callable[..., float] = "default",
        connector_words: Iterable[str] = frozenset(),
    ) -> None:
        positive_number("min_count", min_count)
        if scoring == "default":
            positive_number("threshold", threshold)
        elif scoring == "npmi" and not -1 <= real_number("threshold", threshold) <= 1:
            raise ValueError(f"threshold must be from -1 to 1 for npmi, not {threshold!r}")
        if not isinstance(delimiter, str):
            raise TypeError(f"delimiter must be a string, not {delimiter!r}")
        self.scoring = _scorer(scoring)
        self.min_count, self.threshold, self.delimiter = min_count, threshold, delimiter
        self.max_vocab_size = whole_number("max_vocab_size", max_vocab_size, least=0)
        self.progress_per, self.connector_words = progress_per, frozenset(as_list(connector_words))
        self.min_reduce, self.corpus_word_count = 1, 0
        self._vocab = PhraseCounts(PhraseTable(delimiter))
        if isinstance(sentences, Iterator):
            require_documents(len(first := list(itertools.islice(sentences, 1))), sentences)
            sentences = itertools.chain(first, sentences)
        if sentences is not None:
            self.add_vocab(sentences)

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.vocab)} vocab, min_count={self.min_count}, "
            f"threshold={self.threshold}, max_vocab_size={self.max_vocab_size}>"
        )

    @property
    def vocab(self) -> PhraseCounts:
        """The counts of words and of joined pairs, as a mapping that may be edited or replaced."""
        if self._vocab.table.delimiter != self.delimiter:
            self.vocab = self._vocab
        return self._vocab

    @vocab.setter
    def vocab(self, counts: Any) -> None:
        self._vocab = PhraseCounts.of(counts, self.delimiter)

    def add_vocab(self, sentences: Sentences) -> None:
        """Count more `sentences`. If they raise an error, the model stays as it was."""
        new = PhraseCounts(PhraseTable(self.delimiter))
        words, least, total = Words(new.table, self.connector_words, True), 1, 0
        batches = stream(sentences, thread_count(None))
        batch = next(batches, None)
        while batch:
            text, tokens = batch
            words.learn(tokens)
            with Job(partial(words.count, *text, self.max_vocab_size, least)) as job:
                batch = next(batches, None)
                least, total = job.result(), total + len(text.ids)
        words.settle()
        self.corpus_word_count += total
        if not self.vocab:
            self._vocab = new
            return
        self.vocab.add(new.state())
        self.min_reduce = max(self.min_reduce, least)
        if len(self.vocab) > self.max_vocab_size:
            self.vocab.table.prune(self.min_reduce)
            self.min_reduce += 1

    def _score(self, first: int, second: int, pair: int) -> float:
        return self.scoring(
            worda_count=first,
            wordb_count=second,
            bigram_count=pair,
            len_vocab=len(self._vocab.table),
            min_count=self.min_count,
            corpus_word_count=self.corpus_word_count,
        )

    def score_candidate(
        self, word_a: str, word_b: str, in_between: Iterable[str]
    ) -> tuple[str, float] | tuple[None, None]:
        """Decide whether some words make a phrase.

        Args:
            word_a: The first word.
            word_b: The last word.
            in_between: The connector words between them.

        Returns:
            The joined phrase and its score if that is over the threshold, or else (None, None).
        """
        phrase, count = self.delimiter.join([word_a, *in_between, word_b]), self.vocab.table.get
        counts = count(word_a), count(word_b), count(phrase)
        if min(counts) > 0 and (score := self._score(*counts)) > self.threshold:
            return phrase, score
        return None, None

    def export_phrases(self) -> dict[str, float]:
        """Return a dict of all phrases' scores. One that is made in several ways has its best."""
        return {phrase: max(scores.values()) for phrase, scores in self._phrases()}

    def _phrases(self) -> Iterator[tuple[str, Scores]]:
        rare_fail = self.scoring is npmi_scorer or (self.scoring in _NATIVE and self.threshold >= 0)
        rare_fail, delimiter = rare_fail and not self._overrides(*_HOOKS), self.delimiter
        for key in self.vocab.at_least(self.min_count if rare_fail else 1):
            scores = {}
            for first, *between, last in readings(key, delimiter, self.connector_words):
                if (score := self.score_candidate(first, last, between)[1]) is not None:
                    scores[len(first), len(last)] = score
            if scores:
                yield key, scores

    def freeze(self) -> "FrozenPhrases":
        """Return a far smaller model that holds only the phrases, and cannot learn more."""
        return FrozenPhrases(self)

    def _settings(self) -> tuple[Any, ...]:
        table, words = self.vocab.table, self.connector_words
        scoring = self.scoring, self.threshold, self.min_count, self.corpus_word_count
        return table, table.version, frozenset(words), scoring

    def _new_joiner(self) -> Joiner:
        scoring = _NATIVE.get(self.scoring, Scoring.CUSTOM)
        settings = self.threshold, self.min_count, self.corpus_word_count
        # A bound method would make a cycle that holds the table, so pass it only if it is needed.
        score = self._score if scoring is Scoring.CUSTOM else None
        return Joiner(self.vocab.table, self.connector_words, scoring, score, *settings)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_vocab": self.vocab.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _vocab=PhraseCounts.from_state(state["_vocab"]))

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        _require_gensim_4(state)
        vocab = PhraseCounts.of(state.pop("vocab"), state["delimiter"])
        return state | {"_vocab": vocab.state()}


class FrozenPhrases(_PhraseModel):
    """A small model that joins phrases, but has no counts and cannot learn more.

    Args:
        phrases_model: The `Phrases` whose phrases it keeps.

    Attributes:
        phrasegrams: A dict of the phrases' scores, which may be edited.
    """

    _gensim_names = ("gensim.models.phrases.FrozenPhrases",)
    phrasegrams = Watched()
    # "a_b_c" may be a phrase when it is made of "a_b" and "c", and not of "a" and "b_c". These are
    # the scores of such phrases, each under its two lengths and itself: flat, to save quickly.
    _cuts: Mapping[str, float] = MappingProxyType({})

    def __init__(self, phrases_model: Phrases) -> None:
        self.threshold, self.min_count = phrases_model.threshold, phrases_model.min_count
        self.delimiter, self.scoring = phrases_model.delimiter, phrases_model.scoring
        self.connector_words = phrases_model.connector_words
        phrases, cuts, delimiter = {}, {}, self.delimiter
        for phrase, scores in phrases_model._phrases():
            phrases[phrase] = max(scores.values())
            if phrase.find(delimiter) != phrase.rfind(delimiter):
                cuts.update({f"{a} {b} {phrase}": score for (a, b), score in scores.items()})
        self.phrasegrams, self._cuts = phrases, cuts

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}<{len(self.phrasegrams)} phrases, min_count={self.min_count}, "
            f"threshold={self.threshold}>"
        )

    def score_candidate(
        self, word_a: str, word_b: str, in_between: Iterable[str]
    ) -> tuple[str, float] | tuple[None, None]:
        """Return the phrase of `word_a`, `in_between` and `word_b` and its score, or two Nones."""
        phrase = self.delimiter.join([word_a, *in_between, word_b])
        table, scores = self._derived()
        score = scores[place - 1] if (place := table.get(phrase)) else NEGATIVE_INFINITY
        if isinstance(score, dict):
            score = score.get((len(word_a), len(word_b)), NEGATIVE_INFINITY)
        return (phrase, score) if score > self.threshold else (None, None)

    def _derived(self) -> tuple[PhraseTable, list[float | Scores]]:
        phrases: WatchedDict = self.phrasegrams
        return phrases.derived(self._table_and_scores, self.delimiter)

    def _table_and_scores(self, phrases: WatchedDict) -> tuple[PhraseTable, list[float | Scores]]:
        cuts: dict[str, Scores] = {}
        for name, score in self._cuts.items():
            first, last, phrase = name.split(" ", 2)
            cuts.setdefault(phrase, {})[int(first), int(last)] = score
        # A score that the user has set holds however the phrase is made.
        cuts = {key: cuts[key] for key in cuts if phrases.get(key) == max(cuts[key].values())}
        places = {phrase: place for place, phrase in enumerate(phrases, 1)}
        scores = [cuts.get(phrase, score) for phrase, score in phrases.items()]
        return PhraseCounts.of(places, self.delimiter).table, scores

    def _settings(self) -> tuple[Any, ...]:
        return self._derived()[0], frozenset(self.connector_words), self.threshold

    def _new_joiner(self) -> Joiner:
        table, scores = self._derived()
        return Joiner(
            table, frozenset(self.connector_words), Scoring.STORED, scores, self.threshold
        )

    @classmethod
    def _state_from_gensim(cls, state: dict[str, Any]) -> dict[str, Any]:
        _require_gensim_4(state)
        return state


Phraser = FrozenPhrases


def _scorer(scoring: str | Callable[..., float]) -> Callable[..., float]:
    if isinstance(scoring, str):
        if scoring not in _SCORERS:
            raise ValueError(f"scoring must be 'default', 'npmi' or a function, not {scoring!r}")
        return _SCORERS[scoring]
    names = inspect.signature(original_scorer).parameters
    try:
        inspect.signature(scoring).bind(**dict.fromkeys(names))
    except TypeError:
        raise ValueError(f"a scoring function must take {', '.join(names)}") from None
    return scoring


def _require_gensim_4(state: dict[str, Any]) -> None:
    if "connector_words" not in state:
        raise ValueError("it is from before gensim 4.0: load and save it with gensim 4")
