"""TextCorpus: the lines of a file as bags of words, with hooks for subclasses."""

import io
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from fastsem.corpora.bags import CorpusABC
from fastsem.corpora.dictionary import Dictionary
from fastsem.formats.files import located, name_of, reading
from fastsem.parsing import preprocessing
from fastsem.text.display import repr_showing
from fastsem.text.simple import deaccent, simple_tokenize

Filter = Callable[[Any], Any]


class TextCorpus(CorpusABC):
    """The lines of a file as bags of words. The file is read again on each pass.

    For other kinds of input, override `getstream` or `get_texts`.

    Args:
        input: A path or an open file, with a document on each line.
        dictionary: The `Dictionary` to use. Without one, the input is read at once to build it.
        metadata: Whether each document comes in a pair with `(its line's number,)`.
        character_filters: Functions that are applied to each line in turn. By default they
            lower-case it, remove accents and collapse white space.
        tokenizer: A function from the filtered line to its tokens. The default is
            `simple_tokenize`.
        token_filters: Functions that are applied to the list of tokens in turn. By default they
            drop stop words and tokens of under three letters.

    Raises:
        UnicodeDecodeError: A line is not UTF-8.
    """

    _gensim_names = ("gensim.corpora.textcorpus.TextCorpus",)
    __repr__ = repr_showing("input", "dictionary")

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
        """Use `dictionary`, or if it is None, build one by reading the input."""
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
        """Yield the lines as the file gives them: bytes, unless it was opened as text."""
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
        """Yield each line's tokens, paired with `(its number,)` if `metadata` is set."""
        for number, line in enumerate(self.getstream()):
            try:
                tokens = self.preprocess_text(line)
            except UnicodeDecodeError as error:
                raise located(error, number + 1, name_of(self.input)) from None
            yield (tokens, (number,)) if self.metadata else tokens

    def preprocess_text(self, text: Any) -> Any:
        """Return the tokens of `text`, after all the filters."""
        *_, (_, tokens) = self.step_through_preprocess(text)
        return tokens

    def step_through_preprocess(self, text: Any) -> Iterator[tuple[Filter, Any]]:
        """Yield each filter and the tokeniser in turn, with what `text` has become after it."""
        for step in *self.character_filters, self.tokenizer, *self.token_filters:
            text = step(text)
            text = list(text) if isinstance(text, Iterator) else text
            yield step, text

    def sample_texts(
        self, n: int, seed: int | None = None, length: int | None = None
    ) -> Iterable[list[str]]:
        """Choose documents at random, without replacement.

        Args:
            n: The number of documents.
            seed: The same seed gives the same sample.
            length: Only this many of the first documents are candidates. By default all are.

        Returns:
            An iterator over their lists of tokens, in the corpus's order.

        Raises:
            ValueError: On iterating, `n` is negative or over `length`, or the corpus ends too soon.
        """
        return map(self.preprocess_text, self._sample(self.getstream(), n, seed, length))

    def _sample(
        self, items: Iterator[Any], n: int, seed: int | None, length: int | None
    ) -> Iterator[Any]:
        length = len(self) if length is None else length
        if not 0 <= n <= length:
            raise ValueError(f"cannot sample {n} of {length} documents")
        chosen = set(random.Random(seed).sample(range(length), n))
        for number, item in zip(range(max(chosen, default=-1) + 1), items, strict=False):
            if number in chosen:
                chosen.remove(number)
                yield item
        if chosen:
            raise ValueError(f"the corpus has fewer than {length} documents")
