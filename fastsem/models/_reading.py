"""What all models that read a corpus share."""

from typing import ClassVar

from fastsem.corpora.batch import Sentences
from fastsem.corpora.encoded import EncodedCorpus
from fastsem.corpora.sources import CorpusFile, as_source, choose_corpus, is_source
from fastsem.storage.saveload import SaveLoad


class CorpusModel(SaveLoad):
    workers: int
    memory_limit: int
    # A corpus that can be read only once, and its encoding, until `train` has used it.
    _spent: tuple[object, EncodedCorpus] | None = None
    _unsaved: ClassVar[tuple[str, ...]] = ("_spent",)
    #: The share of `memory_limit` that the encoded corpus may take.
    _corpus_share = 1.0

    def _corpus(self, sentences: Sentences | None, corpus_file: CorpusFile | None) -> Sentences:
        return choose_corpus(sentences, corpus_file)

    def _encoded(self, corpus: Sentences, workers: int | None = None) -> EncodedCorpus:
        if is_source(corpus) and isinstance(corpus, EncodedCorpus):
            return corpus
        workers = self.workers if workers is None else workers
        limit = int(self.memory_limit * self._corpus_share)
        return EncodedCorpus(corpus, workers=workers, memory_limit=limit)

    def _replayable(
        self,
        sentences: Sentences | None,
        corpus_file: CorpusFile | None,
        workers: int | None = None,
    ) -> Sentences:
        """The corpus itself, or its encoding if reading uses it up."""
        corpus = self._corpus(sentences, corpus_file)
        given = corpus_file if sentences is None else sentences
        if not as_source(corpus).is_stream:
            return corpus
        if self._spent is None or self._spent[0] is not given:
            self._spent = given, self._encoded(corpus, workers)
        return self._spent[1]

    def _release(self, *given: object) -> None:
        if self._spent and any(self._spent[0] is each for each in given):
            self._spent = None
