"""Every model, with every kind of evidence and every strategy: the right answer, or an error that says what to use.

One story is told in all forms. Someone boils water, steeps tea and serves it, where coffee was the other choice.
"""

from itertools import product

import numpy as np
import pytest
from PIL import Image

import plansight as ps

DOMAIN = """(define (domain tea) (:predicates (cold) (hot) (empty) (tea) (coffee) (served)) {}
  (:action boil :precondition (cold) :effect (and (not (cold)) (hot)))
  (:action steep :precondition (and (hot) (empty)) :effect (and (not (empty)) (tea)))
  (:action grind :precondition (and (hot) (empty)) :effect (and (not (empty)) (coffee)))
  (:action serve :precondition (and (hot) (not (empty))) :effect (and (not (hot)) (served))))"""
TASKS = """(:task drink) (:task make-tea) (:task make-coffee)
  (:method one :task (drink) :subtasks (make-tea)) (:method other :task (drink) :subtasks (make-coffee))
  (:method tea :task (make-tea) :ordered-subtasks (and (boil) (steep) (serve)))
  (:method coffee :task (make-coffee) :ordered-subtasks (and (boil) (grind) (serve)))"""
PROBLEM = "(define (problem p) (:domain tea) {} (:init (cold) (empty)) (:goal (served)))"
GRAMMAR = "S -> Tea | Coffee\nTea -> 'boil' 'steep' 'serve'\nCoffee -> 'boil' 'grind' 'serve'"
SCENE = {
    "places": {"kettle": [0, 3], "caddy": [3, 6], "mill": [-3, 6], "table": [0, 9]},
    "actions": {"boil": {"at": "kettle"}, "steep": {"at": "caddy"}, "grind": {"at": "mill"}, "serve": {"at": "table"}},
}
GOALS = {"goals": ["(coffee) (served)", "(tea) (served)"]}

# For each: the model, its options, and the true intent.
MODELS = {
    "pddl": (ps.compile(DOMAIN.format(""), PROBLEM.format("")), GOALS, ["(served)", "(tea)"]),
    "hddl": (ps.compile(DOMAIN.format(TASKS), PROBLEM.format("(:htn :subtasks (drink))")), {}, ["(make-tea)"]),
    "grammar": (ps.compile(GRAMMAR), {}, ["Tea"]),
}

PLAN = ["(boil)", "(steep)", "(serve)"]
STATES = [["(cold)", "(empty)"], ["(empty)", "(hot)"], ["(hot)", "(tea)"], ["(served)", "(tea)"]]
OTHERS = [["(coffee)", "(hot)"], ["(coffee)", "(served)"]]
ATOMS = [{atom: 0.97 if atom in state else 0.03 for atom in MODELS["pddl"][0].atoms} for state in STATES]
PICTURES = [Image.new("L", (4, 4), shade) for shade in range(4)]
TRACK = np.concatenate([np.linspace(a, b, 20) for a, b in (([0, 0], [0, 3]), ([0, 3], [3, 6]))])

# For each: its kind, the observations, and their options.
EVIDENCE = {
    "log": ("actions", PLAN, {}),
    "action scores": ("actions", 0.01 + 0.96 * np.eye(4)[:3], {"labels": ["boil", "steep", "serve", "grind"]}),
    "atom scores": ("atoms", ATOMS, {}),
    "true atoms": ("atoms", STATES, {}),
    "pictures": ("atoms", PICTURES, {"vision": lambda batch: [ATOMS[shade] for shade in batch[:, 0, 0, 0]]}),
    "state scores": ("states", 0.01 + 0.94 * np.eye(6)[:4], {"labels": STATES + OTHERS}),
    "track": ("track", TRACK, {"kind": "track"}),
}

ANY, ACTIONS, FRAMES = {"actions", "atoms", "states"}, {"actions"}, {"atoms", "states"}
EVERYWHERE = {"pddl": ANY, "hddl": ANY, "grammar": ACTIONS}
HIERARCHIES = {"hddl": ANY, "grammar": ACTIONS}
IN_SCENE = dict.fromkeys(MODELS, frozenset({"track", "log"}))

# The kinds of evidence that each strategy takes, by model. docs/architecture.md has the same table.
STRATEGIES = {
    **{("align", method): EVERYWHERE for method in (None, "viterbi", "posterior")},
    ("align", "greedy"): {"pddl": FRAMES, "hddl": FRAMES},
    ("align", "beam"): {"pddl": {"atoms"}},
    ("recognize", None): EVERYWHERE,
    ("recognize", "exact"): EVERYWHERE,
    ("recognize", "inverse-planning"): {"pddl": ANY},
    ("recognize", "relaxed-plans"): {"pddl": {"actions", "atoms"}},
    **{("recognize", m): {"pddl": ACTIONS} for m in ("cost-difference", "landmark-uniqueness", "landmark-completion")},
    **{("recognize", method): HIERARCHIES for method in ("chart", "beam", "rejection")},
    **{("parse", method): {"hddl": ACTIONS, "grammar": ACTIONS} for method in ("best-sentence", "viterbi")},
    ("follow", None): EVERYWHERE,
    **{("recognize in a scene", method): IN_SCENE for method in (None, "enumeration", "particles", "rejection")},
    ("follow in a scene", None): IN_SCENE,
}
ALTERNATIVES = "choose from|viterbi|inverse-planning takes|recognize|scene|actions"


def is_right(verb, method, model, options, intent, observations, reading):
    if verb == "align":
        return ps.align(model, observations, method=method, **reading).plan == PLAN
    if verb == "parse":
        return ps.parse(model, observations, method=method, **reading).intents[0].intent == intent
    options = options | reading | ({"scene": SCENE} if "scene" in verb else {})
    if verb.startswith("follow"):
        found = list(map(ps.Tracker(model, **options).update, observations))[-1]
    else:
        found = ps.recognize(model, observations, method=method, **options)
    return found.intents[0].intent == intent and found.intents[0].probability > 0.5


@pytest.mark.parametrize(("strategy", "model"), list(product(STRATEGIES, MODELS)), ids=str)
@pytest.mark.parametrize("evidence", EVIDENCE)
def test_the_answer_or_the_alternatives(strategy, model, evidence):
    kind, *given = EVIDENCE[evidence]
    if {kind, evidence}.isdisjoint(STRATEGIES[strategy].get(model, ())):
        with pytest.raises(ps.InputError, match=ALTERNATIVES):
            is_right(*strategy, *MODELS[model], *given)
    else:
        assert is_right(*strategy, *MODELS[model], *given)
