"""Running items through joblib, so that a worker's death loses nothing."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from joblib import Parallel, delayed
from joblib.externals import loky
from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from plansight.errors import LimitError
from plansight.limits import set_limits
from plansight.workers.outcomes import Outcome, Work, install, perform
from plansight.workers.parcels import pack, pack_item

Queue: TypeAlias = deque[tuple[int, Any]]

KILLED = "its worker died each time that it was tried, perhaps for lack of memory"
HOPELESS = 10  # Items that kill their workers before any is answered. The cause is then not in the items.


class Backend(AutoBatchingMixin, ParallelBackendBase):  # type: ignore[misc]
    """joblib groups quick items, and keeps the workers just ahead. A subclass hands the groups to them."""

    supports_retrieve_callback = True

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def terminate(self) -> None:
        self.reset_batch_stats()


class _Closed(Exception):
    """Thrown into joblib's generator, which would warn if it were merely closed."""


class Pool:
    """Takes items from `todo`. A subclass gives the joblib `backend`, and the error by which it tells of a `death`."""

    backend: Backend
    death: type[Exception]
    tries = 2  # For an item by itself.

    def __init__(self, work: Work, todo: Queue, jobs: int) -> None:
        self.job, self.jobs = pack((set_limits(), work)), max(2, jobs)  # Given one job, joblib would use no worker.
        self._todo, self._unanswered = todo, dict[int, Any]()
        self._answers: Any = None
        self._answered = self._given_up = 0

    def start(self) -> None:
        """The workers go ahead in the background, until `outcomes` is read."""
        try:
            self._send(self._todo, "auto")
        finally:
            if not self._answers:
                self._todo.extendleft(self._unanswered.items())

    def outcomes(self) -> Iterator[tuple[int, Outcome]]:
        """A death casts suspicion on all that was under way. That is run again in single items, and what is under way
        at another death is run with nothing beside it. So only an item that kills by itself is given up."""
        while self._todo or self._answers:
            suspects = yield from self._round(self._todo, "auto")
            while suspects:
                for suspect in (yield from self._round(suspects, 1)):
                    for _ in range(self.tries):
                        if not (yield from self._round(deque([suspect]), 1)):
                            break
                    else:
                        yield suspect[0], self._give_up()

    def close(self) -> None:
        if self._answers:
            with suppress(_Closed):
                self._answers.throw(_Closed)
        self.backend.abort_everything()

    def _give_up(self) -> Outcome:
        self._given_up += 1
        if self._given_up == HOPELESS and not self._answered:
            raise LimitError("every worker dies, perhaps for lack of memory; try fewer --jobs (jobs=)")
        return Outcome(error=LimitError(KILLED))

    def _send(self, queue: Queue, batch_size: int | str) -> None:
        def tasks() -> Iterator[Any]:
            with suppress(IndexError):  # The user's process may take the last item meanwhile.
                while True:
                    number, item = queue.popleft()
                    unanswered[number] = item
                    yield delayed(perform)(number, pack_item(item))

        self._unanswered = unanswered = dict[int, Any]()
        parallel = Parallel(self.jobs, self.backend, "generator_unordered", batch_size=batch_size)
        with suppress(self.death), _deaf_children():
            self._answers = parallel(tasks())

    def _round(self, queue: Queue, batch_size: int | str) -> Generator[tuple[int, Outcome], None, Queue]:
        """Until the queue is empty, or a worker dies. Returns the items that were then under way."""
        if not self._answers:
            self._send(queue, batch_size)
        with suppress(self.death):
            for number, outcome in self._answers or ():
                del self._unanswered[number]
                self._answered += 1
                yield number, outcome
        self._answers = None
        return deque(self._unanswered.items())


class Processes(Pool):
    death = BrokenProcessPool

    def __init__(self, work: Work, todo: Queue, jobs: int) -> None:
        super().__init__(work, todo, jobs)
        self.backend = _Local(self.job, self.jobs)


class _Local(Backend):
    """joblib's own has one pool for the whole program, which two jobs cannot share and which outlives each."""

    def __init__(self, job: bytes, jobs: int) -> None:
        super().__init__()
        self._options = {"initializer": _begin, "initargs": (job, os.getpid()), "env": self._prepare_worker_env(jobs)}
        self._jobs = jobs
        self._executor: Any = None

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        (future := self._executor.submit(func)).add_done_callback(callback)
        return future

    def start_call(self) -> None:
        self._executor = self._executor or loky.ProcessPoolExecutor(self._jobs, **self._options)

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        if executor := self._executor:
            executor.shutdown(kill_workers=True)
        self._executor = None


@contextmanager
def _deaf_children() -> Iterator[None]:
    """Ctrl-C goes to the workers too, and each would print a traceback. Here it is only put off."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _begin(job: bytes, parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TQDM_DISABLE"] = "1"
    if os.name == "posix":  # An orphan would go on writing, and keep the user's pipes open.
        threading.Thread(target=watch, daemon=True).start()
    install(job)
