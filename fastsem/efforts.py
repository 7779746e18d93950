"""`fastsem.train`: good word vectors, with no settings to choose."""

import logging
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from fastsem._util.checks import real_number
from fastsem.corpora import RawText
from fastsem.corpora.batch import Sentences
from fastsem.corpora.sources import CorpusFile, choose_corpus
from fastsem.models import FastText, Word2Vec
from fastsem.text.tokenizer import AnyTokenizer
from fastsem.training import recipes, vocabulary
from fastsem.training.callbacks import CallbackAny2Vec
from fastsem.training.feed import as_encoded
from fastsem.training.recipes import EFFORTS, Effort

logger = logging.getLogger(__name__)

_OF_SUBWORDS = {"min_n", "max_n", "bucket"}


def train(
    sentences: Sentences | None = None,
    corpus_file: CorpusFile | None = None,
    *,
    effort: Effort = "good",
    subwords: bool | None = None,
    tokenizer: AnyTokenizer | None = None,
    client: Any = None,
    callbacks: Iterable[CallbackAny2Vec] = (),
    **options: Any,
) -> Word2Vec:
    """Train word vectors, with settings that suit the corpus's size and shape.

    The model is CBOW with position weights if the tokens look like a language's words, and
    skip-gram for other items. Both have a rate for each row, shuffled order and summed vectors, and
    reach a quality in fewer steps than gensim's algorithm, which the classes keep by default.

    Args:
        sentences: Lists of tokens, from any iterable, which is read once. Tokens may be items.
        corpus_file: Instead, files or folders in any form that `TextFiles` reads.
        effort: "quick" aims at the quality of gensim's default skip-gram, "good" above it, and
            "best" adds subwords for a language.
        subwords: Whether to learn character n-grams, whatever the effort and the tokens.
        tokenizer: Finds the words of raw text, as in `RawText`. `sentences` are then strings.
        client: A Dask client, to train on its cluster. Its workers read `corpus_file`.
        callbacks: Hooks such as a `Checkpoint`, whose model has `resume`.
        options: Arguments of `Word2Vec` or `FastText`, such as `vector_size`, `min_count`,
            `workers` or `deterministic`. They overrule what would be chosen.

    Returns:
        A `Word2Vec`, or with subwords a `FastText`. Its `recipe` has the settings that were chosen,
        which are also logged.

    Raises:
        TypeError: The corpus is not made of token lists, or a cluster is given no files.
        ValueError: The effort is unknown, or no token occurs `min_count` times.

    >>> model = train([["the", "cat", "sat"], ["the", "dog", "sat"]] * 10, effort="quick")
    >>> model.wv["cat"].shape, model.recipe["window"]
    ((100,), 5)
    """
    if effort not in EFFORTS:
        raise ValueError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
    if subwords is None and options.keys() & _OF_SUBWORDS:
        subwords = True
    # Wrong options are refused before a long read.
    blank = (FastText if subwords else Word2Vec)(**options)
    choose = partial(_model_for, blank=blank, effort=effort, subwords=subwords, options=options)
    if client is not None:
        from fastsem.distributed.training import train_chosen

        if sentences is not None or corpus_file is None:
            raise TypeError("a cluster's workers read the text themselves: pass corpus_file")
        return train_chosen(client, choose, corpus_file, tokenizer, blank.memory_limit, callbacks)
    texts: Any = sentences
    corpus = (
        RawText(texts, corpus_file, tokenizer) if tokenizer else choose_corpus(texts, corpus_file)
    )
    text = as_encoded(corpus, blank.workers, blank.memory_limit)
    model = choose(text.token_counts(0 if "trim_rule" in options else blank.min_count))
    model.build_vocab(text, trim_rule=options.get("trim_rule"))
    model.train(text, total_words=len(text.ids), epochs=model.epochs, callbacks=callbacks)
    return model


def _model_for(
    counts: Mapping[Any, int],
    blank: Word2Vec,
    effort: str,
    subwords: bool | None,
    options: dict[str, Any],
) -> Word2Vec:
    least = vocabulary.count_to_fit(counts, blank.min_count, blank.max_final_vocab)
    if not (words := vocabulary.select(counts, least, options.get("trim_rule"))):
        raise ValueError(f"no word occurs min_count={least} times: lower it, or use more text")
    is_language = recipes.is_language(words)
    if subwords is None:
        subwords = effort == "best" and is_language
    is_skip_gram = options.get("sg", not (is_language or blank.position_weights))
    family = recipes.SKIP_GRAM if is_skip_gram else recipes.CBOW
    recipe = _overruled(recipes.settings_for(family, effort, words), blank, options)
    model = (FastText if subwords else Word2Vec)(**recipe | options)
    model.effort, model.recipe = effort, recipe
    logger.info("effort %r chose %s", effort, describe(model))
    return model


def _overruled(recipe: dict[str, Any], blank: Word2Vec, options: dict[str, Any]) -> dict[str, Any]:
    """The recipe with the caller's options, and without what those rule out."""
    if "alpha" in options:
        recipe["min_alpha"] *= real_number("alpha", options["alpha"]) / recipe["alpha"]
    if blank.hs or blank.softmax:
        recipe.update(final_vectors="input", row_rates=not blank.softmax)
    return {name: options.get(name, value) for name, value in recipe.items()}


def describe(model: Word2Vec) -> str:
    """The call that makes a model like one that `train` chose."""
    settings = ", ".join(f"{name}={value!r}" for name, value in (model.recipe or {}).items())
    return f"{type(model).__name__}({settings})"
