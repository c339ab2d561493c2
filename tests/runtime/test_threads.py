import os
import threading

from plansight.runtime.threads import map_on_threads


def test_threads_keep_to_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0}, raising=False)
    assert set(map_on_threads(lambda _: threading.get_ident(), range(8))) == {threading.get_ident()}


def test_items_run_side_by_side_and_keep_their_order():
    barrier = threading.Barrier(2, timeout=30)
    assert map_on_threads(lambda item: (barrier.wait(), item)[1], range(4), jobs=2) == [0, 1, 2, 3]
