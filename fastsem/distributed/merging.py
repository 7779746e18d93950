"""The rule that joins the steps which several workers took from the same weights.

Adding them is right while a row is still far from where its workers pull it, and averaging once
each has got there. That depends on the direction as much as on the row: the loss is a hundred times
more curved along the mean of the other side's vectors than along most others.

So take the loss to be quadratic. Along an eigenvector of those vectors' second moment, let x be the
eigenvalue times the row's `pull`. A worker goes about x / (1 + x) of the way, and n of them in turn
would go nx / (1 + nx): their sum is scaled by (1 + x) / (1 + nx).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsem._native.sgd.changes import add_steps, merge_steps
from fastsem._util.jobs import run_job

Floats = NDArray[np.float32]


class Steps(NamedTuple):
    """How some rows of a matrix have moved, in bfloat16. `rows` ascend."""

    rows: NDArray[np.int64]
    values: NDArray[np.uint16]


class Report(NamedTuple):
    """One worker's steps for one matrix."""

    steps: Steps
    #: For each row, the sum over its uses of the rate times the slope of the sigmoid.
    pulls: Floats
    #: The mean outer product of the vectors that the matrix's rows are multiplied with.
    moment: Floats


def merge(threads: int, workers: list[list[Report]]) -> list[Steps]:
    """For each matrix, one step from those of all workers."""
    return run_job(lambda _: [_merge(list(each), threads) for each in zip(*workers, strict=True)])


def add_parts(matrices: list[Floats], parts: list[list[Steps]], threads: int) -> None:
    def add(_: object) -> None:
        for part in parts:
            for matrix, steps in zip(matrices, part, strict=True):
                add_steps(matrix, *steps, threads)

    run_job(add)


def _merge(reports: list[Report], threads: int) -> Steps:
    if len(reports) == 1:
        return reports[0].steps
    rows = np.concatenate([report.steps.rows for report in reports])
    order = np.argsort(rows, kind="stable")
    starts = np.flatnonzero(np.diff(rows[order], prepend=-1, append=-1))
    pulls = np.add.reduceat(np.concatenate([each.pulls for each in reports])[order], starts[:-1])
    moment = np.nan_to_num(np.mean([report.moment for report in reports], axis=0))
    curvatures, directions = np.linalg.eigh(moment)  # the loss tells if training has diverged
    curvatures = np.ascontiguousarray(curvatures[::-1], np.float32)
    directions = np.ascontiguousarray(directions.T[::-1], np.float32)
    values = np.concatenate([report.steps.values for report in reports])
    merged = merge_steps(values, order, starts, pulls, directions, curvatures, threads)
    return Steps(rows[order[starts[:-1]]], merged)
