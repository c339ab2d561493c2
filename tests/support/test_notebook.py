import numpy as np
import pytest

import plansight as ps
from plansight.runtime.results import FrozenList, Record

EVIL = "<script>$x$&"
DOMAIN = f"(define (domain d) (:predicates ({EVIL} ?x)) (:action {EVIL} :parameters (?x) :effect ({EVIL} ?x)))"


def everything():
    with pytest.warns(ps.PlansightWarning):
        batch = ps.batch("align", "blocks", [["(pick-up a)"], [{"nonsense": 1}]], jobs=1)
    blocks, house = ps.compile("blocks"), ps.compile("household")
    walk, errand = ps.sample(blocks, agent="random", length=30, seed=0), ps.sample(house, seed=2)
    goals, grammar = ["(on a b) (on b c)", "(on c b)"], ps.compile("S -> 'cut' 'mix' [0.6] | 'cut' 'serve' [0.4]")
    read = ps.align(blocks, walk.states[:5])
    assert len(read.confidence)
    return {
        "model": house,
        "graph": blocks.graph(),
        "grammar": grammar,
        "trace": ps.align(blocks, walk.states),
        "read": read,
        "beam": ps.align(blocks, walk.states[:3], method="beam"),
        "log": ps.align(blocks, walk.actions[:2]),
        "goals": (found := ps.recognize(blocks, ["(pick-up b)"], goals=goals)),
        "next": found.next_actions,
        "plans": ps.recognize(house, errand.actions[:2]),
        "scene": ps.recognize(None, [[0, 0], [1, 1]], scene={"places": {"door": [0, 4], "desk": [3, 3]}}),
        "parse": ps.parse(grammar, np.eye(3)[[0, 0, 1]] * 0.7 + 0.1, labels=["cut", "mix", "serve"]),
        "estimate": ps.Tracker(blocks, goals=goals).update(walk.states[0]),
        "invalid": ps.validate(blocks, ["(stack a b)"]),
        "valid": ps.validate(house, errand),
        "sample": walk,
        "plan": ps.plan(blocks),
        "warping": ps.dtw(np.zeros((3, 2)), np.ones((4, 2))),
        "batch": batch,
    }


def test_every_result_shows_itself(show, tmp_path):
    panels = {name: result._repr_html_() for name, result in everything().items()}
    assert all(200 < len(html) < 20_000 for html in panels.values())
    (tmp_path / "page.html").write_text('<meta charset="utf-8">' + "<hr>".join(panels.values()), "utf-8")
    text = show(tmp_path / "page.html").inner_text("body")
    for words in "866 states", "19 more", "(holding a) is false", "(on a b) (on b c)", "cut, mix", "desk", "failed":
        assert words in text


def test_names_stay_text():
    model = ps.compile(DOMAIN, f"(define (problem {EVIL}) (:objects {EVIL}))")
    log = [f"({EVIL} {EVIL})"]
    shown = [model, model.graph(), ps.align(model, log, kind="actions"), ps.validate(model, [EVIL])]
    for result in *shown, Record({EVIL: [EVIL]}), FrozenList([Record({EVIL: EVIL})]):
        assert "<script" not in (html := result._repr_html_()) and "&lt;script&gt;$x$&amp;" in html


def test_showing_works_nothing_out_and_stays_small():
    model = ps.compile("blocks", params={"blocks": 2})
    model._repr_html_()
    assert model.built_graph is None
    trace = ps.align(model, np.eye(5)[[0, 1] * 15_000], stay=0)
    assert "29,988 more" in trace._repr_html_() and len(trace._repr_html_()) < 12_000
    assert vars(trace).keys().isdisjoint({"segments", "actions", "_smoothed", "anomalies"})
    found = ps.recognize("household", ["walk door desk"])
    waiting = [name for name, part in found._parts.items() if callable(part) and name != "intents"]
    found._repr_html_()
    assert waiting and all(callable(found._parts[name]) for name in waiting)
    assert len(Record(a=[["x" * 10**4] * 10**3] * 10**3, b=np.zeros(10**6))._repr_html_()) < 2000


@pytest.mark.heavy
def test_ipython_takes_the_html_and_a_short_text():
    from IPython.core.formatters import DisplayFormatter

    for name, result in everything().items():
        forms, _ = DisplayFormatter().format(result)
        assert forms["text/html"] == result._repr_html_() and len(forms["text/plain"]) < 500, name
