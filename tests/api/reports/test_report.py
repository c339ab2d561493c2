"""The pages, as headless Chromium shows them."""

from pathlib import Path

import numpy as np
import pytest
import simulate

import plansight as ps
from plansight.api import demo


def test_the_demo(run):
    done = run("demo", "--json")
    assert done["raw_accuracy"] < 0.75
    assert done["aligned_accuracy"] > 0.95
    assert Path(done["report"]).is_file()
    assert len(demo.VISION.read_bytes()) < 500_000
    assert "aligned accuracy" in run("demo", "--seed", 1).stdout


def test_the_demos_page(show, tmp_path):
    done = demo.demo(tmp_path)
    page = show(done.report)
    widths = page.eval_on_selector_all(".frame img", "images => images.map(image => image.naturalWidth)")
    assert widths == [96] * done.frames
    assert page.locator(".frame.corrected").count() == page.locator(".frame:has(del):has(ins)").count() > 5
    assert page.locator("#confidence rect").count() == done.frames
    assert page.locator("#graph line[marker-end]").count() > 10
    page.locator("#confidence rect").nth(30).click()
    assert page.locator(".frame:target b").inner_text() == "Frame 30"
    for width in 1200, 380:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text(show, tmp_path):
    domain = "(define (domain d) (:predicates (p<b>x)) (:action a<i>y :effect (p<b>x)))"
    model = ps.compile(domain, "(define (problem q<u>z) (:domain d) (:init) (:goal (p<b>x)))")
    ps.align(model, np.eye(2), report=tmp_path / "r.html", stay=0)
    page = show(tmp_path / "r.html")
    assert page.locator("h1").inner_text() == "Alignment on q<u>z"
    assert page.locator("#frame-1 code").all_inner_texts() == ["(a<i>y)", "(p<b>x)"]


@pytest.mark.parametrize("frames", [1, 20_000])
def test_any_length_makes_a_small_page(show, tmp_path, frames):
    model, rng = ps.compile("blocks", params={"blocks": 4}), np.random.default_rng(0)
    seen = simulate.classifier(model.graph(), simulate.walk(model.graph(), frames, rng), rng)
    ps.align(model, seen, report=tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 400_000
    assert 1 <= show(tmp_path / "r.html").locator(".frame").count() <= min(frames, 240)
