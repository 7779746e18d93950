"""Training on a Dask cluster of one-thread worker processes, on loopback. It is up beforehand."""

import logging
import statistics
from logging.handlers import BufferingHandler
from typing import Any

from measure import Case, Result, measure


def run(program: str, case: Case) -> Result:
    """`program` is a number of workers, or "fastsem" for one machine."""
    import quality

    from fastsem.models import FastText, GloVe, Word2Vec

    kind: Any = {"glove": GloVe, "fasttext": FastText}.get(case.job.split("-")[1], Word2Vec)
    settings = {"seed": case.seed, "workers": case.options.threads, **case.settings}
    settings |= {"sg": 1} if case.job.endswith("skipgram") else {}
    merges = settings.pop("merges", None)
    if program == "fastsem":
        model, result = measure(lambda: kind(corpus_file=case.options.corpus, **settings))
    else:
        model, result = on_cluster(int(program.split()[0]), kind(**settings), merges, case)
    result.quality |= quality.scores(model.wv, case.options.corpus, case.options.test_sets)
    result.quality["loss"] = model.loss_history[-1]
    return result


def on_cluster(workers: int, model: Any, merges: int | None, case: Case) -> tuple[Any, Result]:
    """The peak memory is the client's."""
    from distributed import Client, LocalCluster

    from fastsem import distributed

    options = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": None}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, preload="fastsem.distributed", **options
        ) as cluster,
        Client(cluster) as client,
    ):
        logger, log = logging.getLogger("fastsem.distributed.rounds"), BufferingHandler(1 << 30)
        logger.setLevel(logging.INFO)
        logger.addHandler(log)
        _, result = measure(
            lambda: distributed.train(client, model, case.options.corpus, merges=merges)
        )
    rounds: list[Any] = [record.args for record in log.buffer]
    for name, values in zip(
        ("round s", "merge MB", "merge s"), zip(*rounds, strict=True), strict=False
    ):
        result.quality[name] = statistics.mean(values)
    return model, result
