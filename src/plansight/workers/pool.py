"""Running items through joblib, so that a worker's death loses nothing."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeAlias

from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import BrokenProcessPool
from joblib.parallel import LokyBackend

from plansight.errors import LimitError
from plansight.limits import set_limits
from plansight.workers.outcomes import Outcome, Work, install, perform
from plansight.workers.parcels import pack, pack_item

Queue: TypeAlias = deque[tuple[int, Any]]

KILLED = "its worker died each time that it was tried, perhaps for lack of memory"


class _Closed(Exception):
    """Thrown into joblib's generator, which would warn if it were merely closed."""


class Pool:
    """Takes items from `todo`. A subclass gives the joblib `backend`, and the error by which it tells of a `death`."""

    backend: Any
    death: type[Exception]
    tries = 2  # For an item by itself.

    def __init__(self, work: Work, todo: Queue, jobs: int) -> None:
        self.job, self.jobs = pack((set_limits(), work)), max(2, jobs)  # Given one job, joblib would use no worker.
        self._todo, self._unanswered = todo, dict[int, Any]()
        self._answers: Any = None

    def start(self) -> None:
        """The workers go ahead in the background, until `outcomes` is read."""
        self._send(self._todo, "auto")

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
                        yield suspect[0], Outcome(error=LimitError(KILLED))

    def close(self) -> None:
        if self._answers:
            with suppress(_Closed):
                self._answers.throw(_Closed)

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
                yield number, outcome
        self._answers = None
        return deque(self._unanswered.items())


class Processes(Pool):
    death = BrokenProcessPool

    def __init__(self, work: Work, todo: Queue, jobs: int) -> None:
        super().__init__(work, todo, jobs)
        # The last argument makes joblib start new workers, in the present folder, where it would reuse old ones.
        self.backend = _Loky(initializer=_begin, initargs=(self.job, os.getpid(), time.time()))

    def close(self) -> None:
        super().close()
        if self.backend.executor:
            self.backend.executor.shutdown(kill_workers=True)


class _Loky(LokyBackend):  # type: ignore[misc]
    """Remembers its processes, which would otherwise hold the model for minutes after the job."""

    executor: Any = None

    def start_call(self) -> None:
        self.executor = self._workers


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


def _begin(job: bytes, parent: int, _: float) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TQDM_DISABLE"] = "1"
    if os.name == "posix":  # An orphan would go on writing, and keep the user's pipes open.
        threading.Thread(target=watch, daemon=True).start()
    install(job)
