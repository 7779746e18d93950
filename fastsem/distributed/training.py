"""Training an ordinary model on text that a cluster reads."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from fastsem._util.checks import whole_number
from fastsem.distributed.blocks import Blocks
from fastsem.distributed.rounds import Rounds
from fastsem.distributed.text import DealtText
from fastsem.models import Doc2Vec, GloVe, Word2Vec, _glove_trainer, _sgd
from fastsem.text.tokenizer import AnyTokenizer
from fastsem.training.callbacks import CallbackAny2Vec, Checkpoint
from fastsem.training.fingerprints import recognised
from fastsem.training.loop import Trainer, run_epochs
from fastsem.training.run import GloVeRun, Run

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
        model: It has the settings.
        client: With `files`, `tokenizer` and `shard_bytes`, as in `vocabulary`.
        merges: How often in an epoch Word2Vec's and FastText's workers exchange their steps. By
            default enough for 5 in the run for each of up to 8 workers, or 10 under CBOW.
        callbacks: As for the model's own `train`. They run on the client.

    Raises:
        TypeError: The model is of another kind.
        ValueError: It has a setting that a cluster cannot follow, or the files cannot be read.
        ConnectionError: Workers were lost four times in a row.
    """
    job = _job_for(model, merges)
    text = DealtText(client, files, tokenizer, shard_bytes, model.memory_limit)
    _carry_out(job, job.new_run(text), text, list(callbacks))
    return model


def train_chosen(
    client: Any,
    choose: Callable[[dict[str, int]], Word2Vec],
    files: Any,
    tokenizer: AnyTokenizer | None,
    memory_limit: int,
    callbacks: Iterable[CallbackAny2Vec],
) -> Word2Vec:
    """`train`, for a model that is chosen from the counts of the files' tokens."""
    text = DealtText(client, files, tokenizer, None, memory_limit)
    job = _Word2VecJob(choose(counts := text.token_counts()), None)
    _carry_out(job, job.new_run(text, counts), text, list(callbacks))
    return job.model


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

    `client`, `model`, `files`, `tokenizer`, `merges` and `callbacks` are as for `train`.

    Returns:
        The model.

    Raises:
        ValueError: The text is another, even if that training did finish.
    """
    job = _job_for(model, merges)
    run = job.unfinished_run()
    if (state := model._run or model._finished) is not None:
        text = DealtText(client, files, tokenizer, state.get("shard_bytes"), model.memory_limit)
        recognised(state.get("content"), text.fingerprint)
        if run:
            _carry_out(job, run, text, list(callbacks))
    return model


def _carry_out(job: Any, run: Any, text: DealtText, callbacks: list[CallbackAny2Vec]) -> None:
    run.shard_bytes, run.content = text.shard_bytes, text.fingerprint
    may_edit = any(type(callback) is not Checkpoint for callback in callbacks)
    run_epochs(job.model, job.trainer(run, text, may_edit), callbacks)


class _Word2VecJob:
    def __init__(self, model: Word2Vec, merges: int | None) -> None:
        if model.softmax:
            raise ValueError("softmax=True changes every row at every step: use one machine")
        if model.max_vocab_size and not len(model.wv):
            raise ValueError("a cluster counts exactly: use max_final_vocab, not max_vocab_size")
        self.model = model
        self._merges = None if merges is None else whole_number("merges", merges, least=1)

    def new_run(self, text: DealtText, counts: dict[str, int] | None = None) -> Run:
        if not len((model := self.model).wv):
            model.build_vocab_from_freq(counts or text.token_counts())
            model.corpus_count, model.corpus_total_words = text.total
        return _sgd.new_run(model, *text.total, model.epochs)

    def unfinished_run(self) -> Run | None:
        return _sgd.unfinished_run(self.model)

    def trainer(self, run: Run, text: DealtText, may_edit: bool) -> Trainer:
        return _sgd.SgdTrainer(self.model, run, Rounds(self.model, text, self._merges, may_edit))


class _GloVeJob:
    def __init__(self, model: GloVe, merges: int | None) -> None:
        if merges is not None:
            raise ValueError("GloVe's workers share no rows: leave out merges")
        if not model.summed:
            raise ValueError("this model's contexts are not its words: it cannot learn from text")
        self.model = model

    def new_run(self, text: DealtText) -> GloVeRun:
        if not len(self.model.wv):
            self.model._choose_words(text.token_counts(), update=False)
        return _glove_trainer.new_run(self.model)

    def unfinished_run(self) -> GloVeRun | None:
        return _glove_trainer.unfinished_run(self.model)

    def trainer(self, run: GloVeRun, text: DealtText, may_edit: bool) -> Trainer:
        blocks = Blocks(self.model, text, _glove_trainer.seeds_of(self.model, run), may_edit)
        return _glove_trainer.GloVeTrainer(self.model, run, blocks)


_JOBS: dict[type, Any] = {Doc2Vec: None, Word2Vec: _Word2VecJob, GloVe: _GloVeJob}


def _job_for(model: object, merges: int | None) -> Any:
    """What a cluster must know of that kind of model. It refuses settings that cannot work."""
    if job := next((_JOBS[kind] for kind in type(model).__mro__ if kind in _JOBS), None):
        return job(model, merges)
    raise TypeError(f"a cluster trains Word2Vec, FastText and GloVe models, not {model!r}")
