"""A real Dask cluster on loopback. Its workers have a folder of their own, and so lack the test's files."""

import contextlib
import logging
import socket
import sys
from pathlib import Path

import pytest
from batch_samples import alone, contents, fragile, write_inputs, write_pictures
from PIL import Image

import plansight as ps


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import dask
    from distributed import LocalCluster

    home = tmp_path_factory.mktemp("cluster")
    settings = {"distributed.scheduler.allowed-failures": 0, "temporary-directory": str(home)}
    options = {"host": "127.0.0.1", "scheduler_port": 0, "silence_logs": logging.CRITICAL}
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with dask.config.set(settings):
        with contextlib.chdir(home):
            started = LocalCluster(n_workers=1, threads_per_worker=2, **options, **quiet)
        with started:
            yield started


def test_the_verbs_give_what_they_give_here(run, cluster):
    inputs = write_inputs()
    Path("seen/bad.jsonl").write_text('null\n{"holding(z)": 0.5}\n')
    for words, status in (
        (["align", "blocks", "--obs", "seen/*.jsonl", "gone.csv"], 2),
        (["recognize", "blocks", "--goals", "goals.txt", "--obs", *inputs["recognize"]], 0),
        (["parse", "g.pcfg", "--obs", *inputs["parse"]], 0),
    ):
        far = run(*words, "--json", "--out", words[0], "--scheduler", cluster.scheduler_address, status=status)
        assert far == run(*words, "--json", "--jobs", 1, status=status)
        assert run(*words, "--json", "--out", words[0], status=status)["reused"] == 6


def test_a_dataset_with_the_users_renderer_and_sprites(run, cluster):
    Path("my_shapes.py").write_text("BOX = (0, 0, 1, 1)\ndef box():\n    return BOX\n")
    Path("my_art.py").write_text("import my_shapes\ndef draw(scene):\n    scene.place('a', my_shapes.box(), 0.5)\n")
    Path("sprites/a").mkdir(parents=True)
    for number in range(4):
        Image.new("RGB", (8, 8), (60 * number, 200, 0)).save(f"sprites/a/{number}.png")
    words = ["dataset", "blocks", "--param", "blocks=3", "--per-state", 2, "--traces", 3, "--length", 4]
    words += ["--renderer", "my_art:draw", "--sprites", "sprites"]
    run(*words, "--out", "far", "--scheduler", cluster.scheduler_address)
    run(*words, "--out", "near", "--jobs", 1)
    assert contents(Path("far")) == contents(Path("near"))


@pytest.mark.heavy
def test_a_killed_worker_loses_nothing_and_a_killer_is_named(run, cluster):
    from distributed import Client

    folders, vision = write_pictures(), fragile(Path.cwd())
    with Client(cluster, set_as_default=False) as client, pytest.warns(ps.PlansightWarning, match="worker died"):
        done = ps.batch("align", "blocks", folders, vision=vision, scheduler=client)
    assert Path("died").exists()
    assert [(failure.input, failure.status) for failure in done.failures] == [(folders.pop(3), 3)]
    assert done.results == alone("align", "blocks", folders, vision=vision)


def test_a_cluster_with_no_workers(monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr("plansight.workers.cluster.DESERTED_SECONDS", 0.2)
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False}}
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", **quiet) as empty,
        pytest.raises(ps.InputError, match="no workers"),
    ):
        ps.batch("align", "blocks", [[None]], scheduler=empty.scheduler_address)


def test_an_address_that_does_not_answer(monkeypatch):
    monkeypatch.setattr("plansight.workers.cluster.ANSWER_SECONDS", 0.2)
    with socket.socket() as mine:
        mine.bind(("127.0.0.1", 0))
        with pytest.raises(ps.InputError, match="no Dask scheduler answers at"):
            ps.batch("align", "blocks", [[None]], scheduler=f"127.0.0.1:{mine.getsockname()[1]}")


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "plansight.workers.cluster", raising=False)
    with socket.socket() as mine, pytest.raises(ps.InputError, match=r"plansight\[distributed\]"):
        mine.bind(("127.0.0.1", 0))
        ps.batch("align", "blocks", [[None]], scheduler=f"127.0.0.1:{mine.getsockname()[1]}")
