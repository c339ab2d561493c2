"""Trees, intents and next labels, and the other verbs on a grammar."""

import json
import math
from pathlib import Path

import cfg_oracle as oracle
import numpy as np
import pytest

import plansight as ps

DRINKS = """S -> Tea [0.6] | Coffee [0.4]
Tea -> 'Boil' 'steep' Milk [1.0]
Coffee -> 'Boil' 'grind' Milk [1.0]
Milk -> 'pour' [0.3] | [0.7]
"""
NAMES = ["Boil", "steep", "grind", "pour"]
LADDER = """(define (domain ladder) (:requirements :hierarchy :negative-preconditions) (:predicates (high))
  (:task potter :parameters ())
  (:method again :parameters () :task (potter) :ordered-subtasks (and (potter) (move)))
  (:method stop :parameters () :task (potter) :ordered-subtasks ())
  (:task move :parameters ())
  (:method rise :parameters () :task (move) :precondition (not (high)) :ordered-subtasks (up))
  (:method fall :parameters () :task (move) :precondition (high) :ordered-subtasks (down))
  (:method rest :parameters () :task (move) :ordered-subtasks (paint))
  (:action up :parameters () :effect (high))
  (:action down :parameters () :effect (not (high)))
  (:action paint :parameters () :precondition (high)))"""
JOB = "(define (problem job) (:domain ladder) (:htn :subtasks (potter)) (:init) (:goal (not (high))))"


def sure(labels, names=NAMES):
    return np.eye(len(names))[[names.index(label) for label in labels]]


def leaves(node):
    return [leaf for child in node["children"] for leaf in leaves(child)] if node["step"] is None else [node]


def test_the_tree_has_the_frames():
    found = ps.parse(DRINKS, sure(["Boil"] * 3 + ["grind"] * 2 + ["pour"]), labels=NAMES)
    assert [(leaf.task, leaf.start, leaf.end) for leaf in leaves(found.tree)] == [
        tuple(s.values()) for s in found.segments
    ]
    assert (found.tree.task, found.tree.children[0].task, found.tree.end) == ("S", "Coffee", 6)
    assert (found.intents, found.next_actions) == ([{"intent": ["Coffee"], "probability": 1}], [])


def test_an_open_intent_and_the_next_label():
    found = ps.parse(DRINKS, sure(["Boil"] * 3), labels=NAMES, ongoing=True)
    assert {e.intent[0]: e.probability for e in found.intents} == pytest.approx({"Tea": 0.6, "Coffee": 0.4})
    assert {e.action: e.probability for e in found.next_actions} == pytest.approx({"steep": 0.6, "grind": 0.4})
    assert [leaf.status for leaf in leaves(found.tree)] == ["finished", "predicted"]


def test_doubtful_frames_leave_the_intent_in_doubt():
    found = ps.parse(DRINKS, [[1, 0, 0, 0], [0, 0.25, 0.75, 0]], labels=NAMES)
    assert [(e.intent, e.probability) for e in found.intents] == [
        (["Coffee"], pytest.approx(2 / 3)),
        (["Tea"], pytest.approx(1 / 3)),
    ]


@pytest.mark.parametrize("seed", range(100, 130))
def test_next_labels_and_trees_on_random_grammars(seed):
    rng = np.random.default_rng(seed)
    rules = oracle.random_grammar(rng)
    weigh = oracle.inside(rules)
    while not weigh("a*") + weigh("b*") + weigh("c*"):
        weigh = oracle.inside(rules := oracle.random_grammar(rng))
    scores = rng.dirichlet([0.6] * 3, 3)
    found = ps.parse(oracle.text_of(rules), scores, labels=list(oracle.LABELS), ongoing=True)
    expected = dict.fromkeys(oracle.LABELS, 0.0)
    for other in found.alternatives:
        prefix = "".join(other.sentence)
        for label in expected:
            expected[label] += other.probability * weigh(prefix + label + "*") / weigh(prefix + "*")
    chances = dict.fromkeys(expected, 0) | {entry.action: entry.probability for entry in found.next_actions}
    assert chances == pytest.approx(expected, abs=1e-3)
    assert [leaf.task for leaf in leaves(found.tree) if leaf.start is not None] == found.sentence
    assert sum(entry.probability for entry in found.intents) == pytest.approx(1, abs=1e-3)


def test_a_long_ambiguous_sentence():
    text = "+".join("0110100111010010110011010")
    found = ps.parse("R -> R '+' R [0.4] | '0' [0.3] | '1' [0.3]", sure(text, list("01+")), labels=list("01+"))
    catalan = math.comb(48, 24) // 25
    assert found.log_probability == pytest.approx(math.log(catalan * 0.4**24 * 0.3**25))
    assert "".join(leaf.task for leaf in leaves(found.tree)) == text


@pytest.mark.parametrize("seed", range(5))
def test_hddl_sentences_are_plans(seed):
    """Each move is one of two methods that apply, and painting on the ground is a dead end."""
    model, scores = ps.compile(LADDER, JOB), np.random.default_rng(seed).dirichlet([0.7] * 3, 5)
    names = dict(zip("abc", ["(up)", "(down)", "(paint)"], strict=True))
    plans = [s for s in oracle.sentences(5) if ps.validate(model, [names[label] for label in s]).valid]
    weights = {s: 0.5 ** (2 * len(s) + 1) * oracle.spread(s, scores) for s in plans}
    found = ps.parse(model, scores, labels=["up", "DOWN", "paint()"])
    assert found.sentence == [names[label] for label in max(weights, key=weights.get)]
    assert found.log_probability == pytest.approx(math.log(max(weights.values())))
    assert found.tree.task == "(potter)"


def test_what_parse_does_not_take():
    with pytest.raises(ps.InputError, match="use align or recognize"):
        ps.parse("blocks", [[1.0]])
    with pytest.raises(ps.InputError, match="the method 'again' has none"):
        ps.parse(ps.compile(LADDER.replace(":ordered-subtasks (and", ":subtasks (and"), JOB), np.eye(3))


def test_the_other_verbs_take_a_grammar():
    model = ps.compile(DRINKS)
    assert ps.recognize(model, ["boil", "grind"]).intents[0].intent == ["Coffee"]
    assert [ps.validate(model, plan).valid for plan in (["Boil", "steep"], ["Boil", "pour"])] == [True, False]
    traces = [trace.actions for trace in ps.sample(model, 2000, seed=0)]
    estimated = ps.estimate(
        "S -> Tea | Coffee\nTea -> 'Boil' 'steep' Milk\nCoffee -> 'Boil' 'grind' Milk\nMilk -> 'pour' |", traces
    )
    assert estimated.has_prior
    assert estimated.weights["s/1"] / (estimated.weights["s/1"] + estimated.weights["s/2"]) == pytest.approx(
        0.6, abs=0.03
    )


def test_the_commands(run, show):
    truth = ["Boil"] * 6 + ["steep"] * 4 + ["pour"] * 5
    np.savetxt("scores.csv", 0.8 * sure(truth) + 0.05, delimiter=",", header=",".join(NAMES), comments="")
    Path("truth.txt").write_text("\n".join(truth))
    Path("drinks.pcfg").write_text(DRINKS.replace("Tea", "T<b>ea"))
    assert run("learn", "truth.txt", "-o", "own.pcfg", "--durations", "d.json", "--json")["rules"] == 4
    assert json.loads(Path("d.json").read_text())["pour"]["mean"] == 5
    found = run("parse", "own.pcfg", "--obs", "scores.csv", "--durations", "d.json", "--truth", "truth.txt", "--json")
    assert (found["sentence"], found["scores"]["edit"]) == (["Boil", "steep", "pour"], 100)
    assert "intent: T<b>ea (1.00)" in run("parse", "drinks.pcfg", "--obs", "scores.csv", "--report", "r.html").stdout
    page = show("r.html")
    assert page.locator("#intents code").all_inner_texts() == ["T<b>ea"]
    assert (page.locator("#timelines .segment").count(), page.locator("#tree .node").count()) == (3, 6)
    run("learn", "truth.txt", "--grammar", "drinks.pcfg", "-o", "fitted.pcfg")
    assert ps.compile("fitted.pcfg").weights["s/1"] > 0.6
    Path("one.csv").write_text(",".join(NAMES) + "\n1,0,0,0\n")
    assert "--ongoing" in run("parse", "drinks.pcfg", "--obs", "one.csv", status=1).stderr
