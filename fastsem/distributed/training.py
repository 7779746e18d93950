"""Training an ordinary model on text that a cluster reads."""

from collections.abc import Iterable
from typing import Any, TypeVar

from fastsem._checks import whole_number
from fastsem.distributed.blocks import Blocks
from fastsem.distributed.rounds import Rounds
from fastsem.distributed.text import DealtText
from fastsem.models import Doc2Vec, GloVe, Word2Vec
from fastsem.models.callbacks import CallbackAny2Vec, Checkpoint
from fastsem.text.tokenizer import AnyTokenizer
from fastsem.training.fingerprints import recognised
from fastsem.training.run import Run

Model = TypeVar("Model", bound=Word2Vec | GloVe)


def train(
    client: Any,
    model: Model,
    files: Any,
    tokenizer: AnyTokenizer | None = None,
    shard_bytes: int | None = None,
    *,
    merges: int | None = None,
    callbacks: Iterable[CallbackAny2Vec] = (),
) -> Model:
    """Train a `Word2Vec`, `FastText` or `GloVe` for its `epochs`, in place, and return it.

    A model without a vocabulary takes that of the files. Each worker uses all its threads.

    Args:
        client: With `files`, `tokenizer` and `shard_bytes`, as in `vocabulary`.
        merges: How often in an epoch Word2Vec's and FastText's workers exchange their steps. By
            default enough for 5 in the run for each of up to 8 workers, or 10 under CBOW.
        callbacks: As for the model's own `train`. They run on the client.
    """
    _check(model, merges)
    text = DealtText(client, files, tokenizer, shard_bytes, model.memory_limit)
    if isinstance(model, GloVe):
        if not len(model.wv):
            model._take_words(model._chosen(text.token_counts(), []), None, update=False)
        _train_glove(model, text, model._new_run(None), callbacks)
    elif isinstance(model, Word2Vec):
        if not len(model.wv):
            model.build_vocab_from_freq(text.token_counts())
            model.corpus_count, model.corpus_total_words = text.total
        _train_words(model, text, model._new_run(*text.total, model.epochs), merges, callbacks)
    return model


def resume(
    client: Any,
    model: Model,
    files: Any,
    tokenizer: AnyTokenizer | None = None,
    *,
    merges: int | None = None,
    callbacks: Iterable[CallbackAny2Vec] = (),
) -> Model:
    """Finish a `train` that a checkpoint, an error or Ctrl-C caught. The cluster may be another.

    Other text is refused, even if that training did finish.
    """
    _check(model, merges)
    run: Any = model._unfinished_run()
    if (state := model._run or model._finished) is None:
        return model
    text = DealtText(client, files, tokenizer, state.get("shard_bytes"), model.memory_limit)
    recognised(state.get("content"), text.fingerprint)
    if run and isinstance(model, GloVe):
        _train_glove(model, text, run, callbacks)
    elif run and isinstance(model, Word2Vec):
        _train_words(model, text, run, merges, callbacks)
    return model


def _train_words(
    model: Word2Vec,
    text: DealtText,
    run: Run,
    merges: int | None,
    callbacks: Iterable[CallbackAny2Vec],
) -> None:
    callbacks, run.shard_bytes, run.content = list(callbacks), text.shard_bytes, text.fingerprint
    model._carry_out(run, Rounds(model, text, merges, _may_edit(callbacks)), callbacks)


def _train_glove(
    model: GloVe, text: DealtText, run: dict[str, Any], callbacks: Iterable[CallbackAny2Vec]
) -> None:
    model._follow_wv()
    callbacks = list(callbacks)
    run.update(shard_bytes=text.shard_bytes, content=text.fingerprint)
    model._carry_out(run, Blocks(model, text, model._seeds(run), _may_edit(callbacks)), callbacks)


def _may_edit(callbacks: list[CallbackAny2Vec]) -> bool:
    return any(type(callback) is not Checkpoint for callback in callbacks)


def _check(model: object, merges: int | None) -> None:
    if isinstance(model, Doc2Vec) or not isinstance(model, (Word2Vec, GloVe)):
        raise TypeError(f"a cluster trains Word2Vec, FastText and GloVe models, not {model!r}")
    if isinstance(model, GloVe):
        if merges is not None:
            raise ValueError("GloVe's workers share no rows: leave out merges")
        if not model.summed:
            raise ValueError(
                "this model's contexts are not its words, so it cannot learn from text"
            )
    elif model.softmax:
        raise ValueError("softmax=True changes every row at every step: train it on one machine")
    elif model.max_vocab_size and not len(model.wv):
        raise ValueError("a cluster counts exactly: use max_final_vocab, not max_vocab_size")
    elif merges is not None:
        whole_number("merges", merges, least=1)
