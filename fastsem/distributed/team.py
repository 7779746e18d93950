"""The workers of a cluster, by rank, with tasks that run where they are told.

Training keeps state on its workers, which Dask cannot make again elsewhere. So a team only reports
that it has lost a member, and the client starts a new team from what it holds itself.
"""

import operator
import time
from collections.abc import Callable, Sequence
from typing import Any

from fastsem._util.jobs import Job

_PATIENCE = 60  # seconds to wait for a first worker
_ROLL_CALL = 0.5  # seconds


class Forgotten(RuntimeError):
    """A worker no longer has what it was given."""


class Team:
    def __init__(self, client: Any) -> None:
        self.client = client
        client.wait_for_workers(1, timeout=_PATIENCE)
        self._members = sorted(self._present())
        self._called_at = time.monotonic()

    def __len__(self) -> int:
        return len(self._members)

    @property
    def threads(self) -> list[int]:
        return [threads for _, _, threads in self._members]

    def keep(self, ranks: list[int]) -> None:
        self._members = [self._members[rank] for rank in ranks]

    def is_whole(self) -> bool:
        return self._present().issuperset(self._members)

    def submit(self, rank: int, task: Callable[..., Any], *futures: Any) -> Any:
        """Bind plain arguments with `partial`: Dask would search through them."""
        return self.client.submit(task, *futures, workers=self._members[rank][:1], pure=False)

    def send(self, rank: int, value: object) -> Any:
        return self.client.scatter([value], workers=self._members[rank][:1], hash=False)[0]

    def exchange(self, parts: list[Any], adders: Sequence[Callable[..., Any]]) -> list[Any]:
        """Each member has a list with an item for every member, which then adds up its own."""
        ranks = range(len(self))
        items = [[self.submit(i, operator.itemgetter(j), parts[i]) for i in ranks] for j in ranks]
        return [self.submit(rank, adders[rank], items[rank]) for rank in ranks]

    def gather(self, futures: list[Any]) -> list[Any]:
        """Dask would wait for ever for a lost member's tasks."""
        with Job[list[Any]](lambda _: self.client.gather(futures)) as job:
            try:
                return job.result(self._call_roll)
            except BaseException:
                self.client.cancel(futures)
                raise

    def _call_roll(self, _: int) -> None:
        if time.monotonic() - self._called_at > _ROLL_CALL:
            self._called_at = time.monotonic()
            if not self.is_whole():
                raise Forgotten("a worker has left the cluster")

    def _present(self) -> set[tuple[str, str, int]]:
        """A worker that is started again may have the same address, but not the same id."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return {(address, str(info["id"]), info["nthreads"]) for address, info in workers.items()}
