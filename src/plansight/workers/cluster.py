"""A Dask cluster as joblib's backend.

joblib's own waits for ever on a task whose workers die, and scatters shared data so that it can die with them.
"""

import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from plansight.errors import InputError
from plansight.release import __version__
from plansight.workers.outcomes import Work
from plansight.workers.pool import Backend, Pool, Queue

try:
    import distributed
except ImportError:
    raise InputError("a scheduler needs Dask: pip install 'plansight[distributed]'") from None

ANSWER_SECONDS = 10  # For the scheduler to answer.
DESERTED_SECONDS = 60  # For a cluster with no workers to get one.

_LOG = logging.getLogger("distributed.client")


class Cluster(Pool):
    death = distributed.KilledWorker
    tries = 1  # The scheduler has by then tried it on several workers.

    def __init__(self, work: Work, todo: Queue, scheduler: Any, jobs: int | None) -> None:
        super().__init__(work, todo, jobs or 2)
        self._own = isinstance(scheduler, str)
        try:
            self._client = _connect(scheduler) if self._own else scheduler
            self.jobs = max(2, jobs or sum(self._client.nthreads().values()))
        except (OSError, ValueError, RuntimeError) as error:
            advice = "give the address that `dask scheduler` prints, such as tcp://HOST:8786"
            raise InputError(f"no Dask scheduler answers at {scheduler} ({error}); {advice}") from None
        self.backend = _Backend(self._client, self.job)
        self._hush = lambda record: False  # It logs tracebacks of what is mended or reported here.
        _LOG.addFilter(self._hush)

    def close(self) -> None:
        super().close()
        self.backend.closed.set()
        if self._own:
            self._client.close()
        _LOG.removeFilter(self._hush)


def _connect(address: str) -> Any:
    return distributed.Client(address, timeout=ANSWER_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]


class _Backend(Backend):
    def __init__(self, client: Any, job: bytes) -> None:
        super().__init__()
        self.closed = threading.Event()
        self._client = client
        self._job = job
        self._entry = _entry()
        self._shared: Any = None
        self._pending: set[Any] = set()
        self._trouble = "the cluster stopped answering, or cancelled the job"
        threading.Thread(target=self._watch, daemon=True).start()

    def start_call(self) -> None:
        """As a task's result, the job goes once to each worker, and the scheduler can make it again if they die."""
        if self._shared is None or self._shared.status == "error":
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._shared = self._client.submit(bytes, self._job, pure=False)

    def submit(self, func: Callable[[], Any], callback: Callable[[Any], None]) -> Any:
        import cloudpickle

        future = self._client.submit(self._entry, __version__, self._shared, cloudpickle.dumps(func), pure=False)
        self._pending.add(future)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        try:
            return pickle.loads(future.result())
        except ImportError as error:
            raise InputError(f"each worker of the cluster needs Plansight {__version__}: {error}") from None
        except (CancelledError, OSError, RuntimeError):
            raise InputError(self._trouble) from None
        finally:
            self._pending.discard(future)

    def abort_everything(self, ensure_ready: bool = True) -> None:
        with suppress(Exception):  # The scheduler may be gone.
            self._client.cancel(list(self._pending))
        self._pending.clear()

    def _watch(self) -> None:
        """Dask would wait for ever for a worker."""
        last_seen = time.monotonic()
        while not self.closed.wait(min(2, DESERTED_SECONDS)):
            with suppress(Exception):
                if self._client.nthreads():
                    last_seen = time.monotonic()
                elif time.monotonic() - last_seen > DESERTED_SECONDS:
                    self._trouble = f"the cluster has had no workers for {DESERTED_SECONDS} s; start some"
                    self.abort_everything()


def _entry() -> Callable[[str, bytes, bytes], bytes]:
    """An inner function travels with its code, and all else as bytes, so the scheduler needs no Plansight."""

    def plansight_items(version: str, job: bytes, calls: bytes) -> bytes:
        import pickle

        from plansight import release

        if release.__version__ != version:
            raise ImportError(f"one has {release.__version__}")
        from plansight.workers.outcomes import install

        install(job)
        return pickle.dumps(pickle.loads(calls)())

    return plansight_items
