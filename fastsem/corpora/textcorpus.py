"""TextCorpus: the lines of a file as bags of words, with hooks for subclasses."""

import io
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastsem.corpora.bags import CorpusABC
from fastsem.corpora.dictionary import Dictionary
from fastsem.formats.files import located, name_of, reading
from fastsem.parsing import preprocessing
from fastsem.text.simple import deaccent, simple_tokenize

Filter = Callable[[Any], Any]


class TextCorpus(CorpusABC):
    """Reads `input` once for its `dictionary`, unless given one, and again on each pass.

    A line goes through `character_filters`, `tokenizer` and `token_filters`. By default they
    lower-case it, remove accents, and drop stop words and tokens under three letters. For other
    input, override `getstream` or `get_texts`. With `metadata`, each document comes in a pair with
    `(its line's number,)`.
    """

    _gensim_names = ("gensim.corpora.textcorpus.TextCorpus",)

    def __init__(
        self,
        input: Any = None,
        dictionary: Dictionary | None = None,
        metadata: bool = False,
        character_filters: list[Filter] | None = None,
        tokenizer: Filter | None = None,
        token_filters: list[Filter] | None = None,
    ) -> None:
        if character_filters is None:
            lower, tidy = preprocessing.lower_to_unicode, preprocessing.strip_multiple_whitespaces
            character_filters = [lower, deaccent, tidy]
        if token_filters is None:
            token_filters = [
                preprocessing.remove_short_tokens,
                preprocessing.remove_stopword_tokens,
            ]
        self.input, self.metadata, self.tokenizer = input, metadata, tokenizer or simple_tokenize
        self.character_filters, self.token_filters = character_filters, token_filters
        self.length: int | None = None
        self.init_dictionary(dictionary)

    def init_dictionary(self, dictionary: Dictionary | None) -> None:
        self.dictionary = Dictionary() if dictionary is None else dictionary
        if dictionary is None and self.input is not None:
            wanted, self.metadata = self.metadata, False
            self.dictionary.add_documents(self.get_texts())
            self.metadata = wanted

    def __iter__(self) -> Iterator[Any]:
        doc2bow = self.dictionary.doc2bow
        if self.metadata:
            return ((doc2bow(tokens), extra) for tokens, extra in self.get_texts())
        return map(doc2bow, self.get_texts())

    def __len__(self) -> int:
        if self.length is None:
            self.length = sum(1 for _ in self.getstream())
        return self.length

    def getstream(self) -> Iterator[Any]:
        """The lines as the file gives them: bytes, unless it was opened as text."""
        count = 0
        with reading(self.input) as file:
            if file is self.input:
                file.seek(0)
            for line in file:
                for piece in [line] if isinstance(file, io.TextIOBase) else line.splitlines(True):
                    count += 1
                    yield piece
        self.length = count

    def get_texts(self) -> Iterator[Any]:
        for number, line in enumerate(self.getstream()):
            try:
                tokens = self.preprocess_text(line)
            except UnicodeDecodeError as error:
                raise located(error, number + 1, name_of(self.input)) from None
            yield (tokens, (number,)) if self.metadata else tokens

    def preprocess_text(self, text: Any) -> Any:
        *_, (_, tokens) = self.step_through_preprocess(text)
        return tokens

    def step_through_preprocess(self, text: Any) -> Iterator[tuple[Filter, Any]]:
        """Each step, with what it made."""
        for step in *self.character_filters, self.tokenizer, *self.token_filters:
            text = step(text)
            text = list(text) if isinstance(text, Iterator) else text
            yield step, text

    def sample_texts(
        self, n: int, seed: int | None = None, length: int | None = None
    ) -> Iterable[list[str]]:
        """`n` random documents of the first `length`, in their order, as tokens."""
        length = len(self) if length is None else length
        if not 0 <= n <= length:
            raise ValueError(f"cannot sample {n} of {length} documents")
        chosen = set(random.Random(seed).sample(range(length), n))
        for number, line in enumerate(self.getstream()):
            if not chosen:
                return
            if number in chosen:
                chosen.remove(number)
                yield self.preprocess_text(line)
        if chosen:
            raise ValueError(f"the corpus has fewer than {length} documents")
