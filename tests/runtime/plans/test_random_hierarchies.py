"""Everything against brute force, on random grammars with recursion, guards, partial order and unused parameters."""

import os
import random
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache

import hddl_oracle as oracle
import numpy as np
import pytest

import plansight as ps

SEEDS = range(int(os.environ.get("PLANSIGHT_SEEDS", "40")))
pytestmark = pytest.mark.filterwarnings("ignore::plansight.PlansightWarning")


@cache
def cases():
    """Those that brute force can finish, and that have a plan."""
    found = []
    for seed in SEEDS:
        grammar, depth = oracle.random_grammar(seed), seed % 3 + (seed % 7 > 0)
        with suppress(oracle.TooMany):
            plans, left_out = oracle.plans(grammar, depth, budget=6000)
            if plans and left_out < 1e-5:
                found.append((seed, grammar, ps.compile(*grammar.texts, weights=grammar.weights), depth, plans))
    assert len(found) > len(SEEDS) / 3
    return found


def draw(plans, rng):
    return list(rng.choices(list(plans), list(plans.values()))[0][1])


def expected(plans, log, n_actions, rates, whole):
    intents, following = defaultdict(float), defaultdict(float)
    for (intent, actions), p in plans.items():
        for done, chance in enumerate(oracle.likelihood(actions, log, n_actions, *rates, whole)):
            intents[intent] += p * chance
            following[actions[done] if done < len(actions) and not whole else None] += p * chance
    total = sum(intents.values())
    return ({key: p / total for key, p in part.items() if key is not None} for part in (intents, following))


def assert_close(entries, key, wanted, tolerance, seed):
    found = {tuple(e[key]) if key == "intent" else e[key]: e.probability for e in entries}
    for name in found.keys() | wanted.keys():
        assert found.get(name, 0) == pytest.approx(wanted.get(name, 0), abs=tolerance), (seed, name)


@pytest.mark.parametrize("rates", [(0, 0, 0), (0.2, 0.05, 0.1)])
@pytest.mark.parametrize("observed", ["prefix", "whole"])
def test_posteriors_equal_enumeration(rates, observed):
    exact = 0
    for seed, grammar, model, depth, plans in cases():
        rng = random.Random(seed)
        log = draw(plans, rng)
        log = log if observed == "whole" else log[: rng.randint(0, len(log))]
        if any(rates) and model.n_actions:
            log = [rng.choice(model.actions) if rng.random() < 0.2 else a for a in log if rng.random() > 0.2]
        options = dict(zip(("missed", "spurious", "misread"), rates, strict=True))
        found = ps.recognize(model, log, depth=depth, observed=observed, **options)
        # Enumeration cuts recursion short, and so is itself only near.
        tolerance = 5e-3 if "again" in grammar.weights else 1e-7
        intents, following = expected(plans, log, model.n_actions, rates, observed == "whole")
        assert_close(found.intents, "intent", intents, tolerance, seed)
        assert_close(found.next_actions, "action", following, tolerance, seed)
        assert found.exact or "again" in grammar.weights, seed
        exact += found.exact
        for seen, step in enumerate(found.history if observed == "prefix" else (), 1):
            assert_close(step, "intent", next(expected(plans, log[:seen], model.n_actions, rates, False)), 2e-3, seed)
    assert exact > len(cases()) / 2


def leaves(tree):
    return [tree] * (tree.step is not None) + [leaf for child in tree.children for leaf in leaves(child)]


def test_the_tree_is_a_plan_that_starts_with_the_log():
    for seed, _, model, depth, plans in cases():
        log = draw(plans, random.Random(seed))
        log = log[: len(log) // 2 + 1]
        actions = sorted(leaves(ps.recognize(model, log, depth=depth, observed="prefix").tree), key=lambda a: a.step)
        assert [(a.task, a.start) for a in actions if a.status == "finished"] == [(a, n) for n, a in enumerate(log)]
        assert ps.validate(model, [action.task for action in actions]), seed


def test_samples_and_rejection_follow_the_distribution():
    for seed, _, model, depth, plans in cases()[:: len(cases()) // 8]:
        drawn = Counter((tuple(t.intent), tuple(t.actions)) for t in ps.sample(model, 800, seed=seed, depth=depth))
        for key in drawn.keys() | plans.keys():
            assert drawn[key] / 800 == pytest.approx(plans.get(key, 0), abs=0.07), seed
        log = list(max(plans, key=plans.get)[1][:1])
        found, wanted = (ps.recognize(model, log, depth=depth, method=method) for method in ("rejection", None))
        assert_close(found.intents, "intent", {tuple(e.intent): e.probability for e in wanted.intents}, 0.06, seed)
        assert_close(found.next_actions, "action", {e.action: e.probability for e in wanted.next_actions}, 0.06, seed)


def test_verdicts_equal_search(tmp_path):
    verdicts = Counter()
    for seed, grammar, model, _, plans in cases():
        rng = random.Random(seed)
        for _ in range(6):
            plan = draw(plans, rng)
            if rng.random() < 0.7:
                plan = rng.sample(plan, len(plan))[: len(plan) - (rng.random() < 0.3)]
            with suppress(oracle.TooMany):
                wanted, verdict = oracle.solves(grammar, plan), ps.validate(model, plan, plan_out=tmp_path / "plan")
                assert verdict.valid == wanted, (seed, plan)
                assert not wanted or ps.validate(model, tmp_path / "plan").reason is None, (seed, plan)
                verdicts[wanted] += 1
    assert min(verdicts[True], verdicts[False]) > len(cases()) / 2


def test_the_graph_gives_each_plan_its_probability():
    for seed, grammar, model, _, plans in cases():
        if "again" in grammar.weights:
            continue
        graph, wanted = model.graph(), defaultdict(float)
        for (_, actions), p in plans.items():
            wanted[actions] += p
        ending = 1 - np.bincount(graph.sources, graph.probabilities, graph.n_states)
        for actions, p in list(wanted.items())[:20]:
            at = np.eye(1, graph.n_states)[0]
            for action in actions:
                taken = at[graph.sources] * graph.probabilities * (graph.actions == model.actions.index(action))
                at = np.bincount(graph.targets, taken, graph.n_states)
            assert at @ (ending * graph.is_goal) == pytest.approx(p), seed
