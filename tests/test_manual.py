"""The manual's examples and the example scripts run."""

import doctest
import runpy
import sys
from pathlib import Path

import pytest

from plansight.domains.pictures import painter

ROOT = Path(__file__).parents[1]
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if ">>>" in page.read_text("utf-8")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert results.attempted and not results.failed


@pytest.mark.parametrize("script", ["grid_dataset.py", "hanoi_plans.py", "own_renderer.py"])
def test_generation_scripts(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", [script, str(tmp_path)])
    monkeypatch.setitem(painter.REGISTERED, "ferry", None)
    runpy.run_path(str(ROOT / "examples" / script))
    assert (tmp_path / "gifs/trace-0000.gif").exists()
