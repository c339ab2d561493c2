"""Doing one item, in this process or in a worker."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from plansight.errors import InputError, LimitError, PlansightError, collected_warnings
from plansight.limits import set_limits
from plansight.workers.parcels import unpack

Work: TypeAlias = Callable[[Any], Any]

_worker = threading.local()  # Each thread of a Dask worker has a copy of its own, so the work need not be thread-safe.


class Outcome(NamedTuple):
    value: Any = None
    error: PlansightError | None = None
    warnings: tuple[str, ...] = ()


def attempt(work: Work, item: Any) -> Outcome:
    """No item's failure stops the others, not even one that nobody foresaw."""
    with collected_warnings() as warnings:
        try:
            return Outcome(work(item), None, tuple(warnings))
        except PlansightError as error:
            failure = error.with_traceback(None)  # The traceback would keep the item's arrays alive.
        except MemoryError:
            failure = LimitError("there is not enough memory for this job")
        except Exception as error:
            failure = PlansightError(f"an unexpected {type(error).__name__}: {error}")
            failure.__cause__ = error
    return Outcome(None, failure, tuple(warnings))


def install(job: bytes) -> None:
    """Give this worker the packed limits and work, which it keeps for all its items."""
    if getattr(_worker, "job", None) != job:
        _worker.work = None
    _worker.job = job


def perform(number: int, item: bytes) -> tuple[int, Outcome]:
    """What a worker is asked to do."""
    if _worker.work is None:
        try:
            limits, _worker.work = unpack(_worker.job)
        except Exception as error:
            raise InputError(f"a worker cannot load the job: {type(error).__name__}: {error}") from None
        set_limits(**limits)
    try:
        return number, attempt(lambda packed: _worker.work(unpack(packed)), item)
    except SystemExit as stop:  # joblib would raise it again in the user's process.
        return number, Outcome(error=PlansightError(f"a function of yours called sys.exit({stop.code!r})"))
