"""Deciding where items are done."""

import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from plansight.errors import InputError
from plansight.runtime.threads import cores
from plansight.support.checks import require_count
from plansight.workers.outcomes import Outcome, Work, attempt

if TYPE_CHECKING:
    from plansight.workers.pool import Pool

WORTH_WORKERS = 2.0  # Seconds of work left. Starting them takes about half a second.
GLANCE = 0.4  # Seconds between estimates of that.


@dataclass(frozen=True)
class Workers:
    """`jobs` processes, or a Dask scheduler's address or client. With neither, processes start if they would pay."""

    jobs: int | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        require_count("jobs", 1 if self.jobs is None else self.jobs)
        if not (self.scheduler is None or isinstance(self.scheduler, str) or hasattr(self.scheduler, "nthreads")):
            raise InputError(f"scheduler must be an address or a distributed.Client, not {self.scheduler!r:.60}")

    @property
    def far(self) -> bool:
        """Whether they may lack this machine's files."""
        return self.scheduler is not None

    @contextmanager
    def spread(self, work: Work, items: Sequence[Any], wary: bool = False) -> Iterator[Iterator[tuple[int, Outcome]]]:
        """Each item's number and outcome, in any order. `work` is sent once to each worker. Leaving stops them all.

        `wary` says that an earlier run died, perhaps of an item, which this process then should not risk.
        """
        with closing(self._outcomes(work, deque(enumerate(items)), wary)) as outcomes:
            yield outcomes

    def _outcomes(self, work: Work, todo: deque[tuple[int, Any]], wary: bool) -> Generator[tuple[int, Outcome]]:
        if not todo:
            return
        pool: Pool | None = None
        if self.far:
            from plansight.workers.cluster import Cluster

            pool = Cluster(work, todo, self.scheduler, self.jobs)
        elif self.jobs != 1 and (self.jobs or wary):
            pool = _processes(work, todo, self.jobs or cores(), optional=self.jobs is None)
        elif self.jobs is None and cores() > 1 and len(todo) > 1:
            pool = yield from _here_at_first(work, todo)
        if pool:
            with closing(pool):
                yield from pool.outcomes()
        for number, item in todo:
            yield number, attempt(work, item)


def _processes(work: Work, todo: deque[tuple[int, Any]], jobs: int, optional: bool) -> "Pool | None":
    from multiprocessing import current_process

    from plansight.workers.pool import Processes

    if not current_process().daemon:  # Which may have no children.
        with suppress(*[InputError] if optional else []):
            return Processes(work, todo, min(jobs, len(todo)))
    return None


def _here_at_first(work: Work, todo: deque[tuple[int, Any]]) -> Generator[tuple[int, Outcome], None, "Pool | None"]:
    """Do items here, until a thread has seen that much is left and set workers to it. It can, since kernels release
    the GIL. So a small batch never waits for workers, and a batch of a few long items does not wait for its first."""
    total = len(todo)
    started = time.monotonic()
    stop = threading.Event()
    pools = list["Pool"]()

    def watch() -> None:
        while not stop.wait(GLANCE):
            if len(todo) * (time.monotonic() - started) > WORTH_WORKERS * max(0.5, total - len(todo) - 1):
                if pool := _processes(work, todo, cores(), optional=True):
                    with suppress(OSError):  # No process can be started.
                        pool.start()
                        pools.append(pool)
                return

    (watcher := threading.Thread(target=watch, daemon=True)).start()
    try:
        while not pools:
            try:
                number, item = todo.popleft()
            except IndexError:
                break
            yield number, attempt(work, item)
        stop.set()
        watcher.join()
        return pools.pop() if pools else None
    finally:
        stop.set()
        watcher.join()
        for pool in pools:
            pool.close()
