import pickle
import subprocess
import sys
from fractions import Fraction

import pytest
from unified_planning import shortcuts as up
from unified_planning.engines import UPSequentialSimulator
from unified_planning.plans import SequentialPlan
from up_oracle import examples, random_problem, reloaded, same_tables, walk_together

import plansight as ps
from plansight.grammar.unified.features import SUPPORTED


def test_every_shipped_problem_is_read_or_refused_by_feature():
    read = 0
    for name, case in examples().items():
        if lacking := case.problem.kind.features - SUPPORTED:
            with pytest.raises(ps.InputError) as error:
                ps.compile(case.problem)
            assert all(feature in str(error.value) for feature in lacking), name
            continue
        before, model = dict(case.problem.explicit_initial_values), ps.compile(case.problem)
        assert before == case.problem.explicit_initial_values
        assert all(ps.validate(model, plan) and ps.validate(case.problem, plan) for plan in case.valid_plans), name
        assert not any(ps.validate(model, plan) for plan in case.invalid_plans)
        same_tables(model, reloaded(model))
        if not hasattr(case.problem, "task_network"):
            walk_together(case.problem, model, 5)
        read += 1
    assert read >= 27


@pytest.mark.parametrize("seed", [*range(12), *(pytest.param(n, marks=pytest.mark.heavy) for n in range(12, 150))])
def test_random_problems_agree_with_the_simulator(seed):
    model = ps.compile(problem := random_problem(seed))
    walk_together(problem, model, 8, seed)
    stored = reloaded(model)
    assert all(
        (a == b).all() if hasattr(a, "all") else a == b for a, b in zip(model.tables, stored.tables, strict=True)
    )


def errand():
    place, problem = up.UserType("Place"), up.Problem("Errand")
    home, shop, bank = (problem.add_object(name, place) for name in ("Home", "corner shop", "home"))
    at = problem.add_fluent("At", place, default_initial_value=home)
    is_open = problem.add_fluent("open", a=place, default_initial_value=True)
    miles = problem.add_fluent("miles", up.RealType(), a=place, b=place)
    walk = up.InstantaneousAction("Walk", a=place, b=place)
    walk.add_precondition(up.Equals(at, walk.a) & is_open(walk.b))
    walk.add_effect(at, walk.b)
    problem.add_action(walk)
    for a, b, length in (home, shop, Fraction(1, 3)), (shop, bank, 2), (home, bank, 7):
        problem.set_initial_value(miles(a, b), length)
    problem.add_goal(up.Equals(at, bank))
    return problem


@pytest.mark.parametrize(("cost", "cheapest"), [(lambda m: m, 7 / 3), (lambda m: m * 3 + 15, 36)])
def test_an_action_without_a_cost_does_not_apply(cost, cheapest):
    problem = errand()
    walk = problem.action("Walk")
    problem.add_quality_metric(up.MinimizeActionCosts({walk: cost(problem.fluent("miles")(walk.a, walk.b))}))
    model = ps.compile(problem)
    assert model.n_actions == 3 and model.graph().optimal_cost == pytest.approx(cheapest)
    same_tables(model, reloaded(model))


def test_names_that_differ_in_case_stay_apart(tmp_path):
    problem = errand()
    model = ps.compile(problem)
    assert model.atoms == ["(at corner_shop)", "(at home-1)", "(at home-2)"] and len(model.mutex_groups) == 1
    with pytest.raises(ps.InputError, match="no object 'home'; did you mean"):
        ps.align(model, [{"At(HOME)": 0.9}])
    for name, ours in ("Home", "home-1"), ("home", "home-2"):
        assert ps.align(model, [{f"At({name})": 0.9}]).states == [{f"(at {ours})"}]
    plan = SequentialPlan([problem.action("Walk")(problem.object("Home"), problem.object("home"))])
    model.save(tmp_path / "errand.npz")
    for copy in ps.load(tmp_path / "errand.npz"), pickle.loads(pickle.dumps(model)):
        assert ps.validate(copy, plan)
        assert str(ps.to_up_plan(copy, ["(walk home-1 corner_shop)"]).actions) == "[Walk(Home, corner shop)]"
    ps.align(model, plan, plan_out=tmp_path / "plan")
    assert ps.validate(model, tmp_path / "plan")


def test_verbs_take_its_plans_states_and_expressions():
    problem = errand()
    at, walk, (home, shop, bank) = problem.fluent("At"), problem.action("Walk"), problem.all_objects
    plan = SequentialPlan([walk(home, shop), walk(shop, bank)])
    seen = [{up.Equals(at, place): 0.99} for place in (home, shop, bank)]
    with pytest.warns(UserWarning):  # It does not know that the distances go unused.
        simulator = UPSequentialSimulator(problem, error_on_failed_checks=False)
    states = [simulator.get_initial_state()]
    for instance in plan.actions:
        states.append(simulator.apply(states[-1], instance))
    for observations in plan, iter(plan.actions), seen, states, [{at: place} for place in (home, shop, bank)]:
        assert ps.to_up_plan(problem, ps.align(problem, observations, stay=0)) == plan
    assert len(ps.align(problem, [plan, plan])) == 2
    goals = [up.Equals(at, home), up.Not(up.Equals(at, home) | up.Equals(at, shop))]
    assert ps.recognize(problem, SequentialPlan([walk(home, bank)]), goals=goals).intents[0].index == 1
    labels = [up.Equals(at, shop), up.Equals(at, bank)]
    assert ps.align(problem, [[0.5, 0.5], [0.1, 0.9]], labels=labels, start=states[1]).plan == [
        "(walk corner_shop home-2)"
    ]
    assert ps.batch("recognize", problem, [plan], goals=goals, jobs=2).results[0].intents[0].index == 1
    assert ps.Tracker(problem, goals).update(plan.actions[0]).intents
    assert ps.Tracker(problem).update(seen[1]).state == {"(at corner_shop)"}
    assert ps.plan(problem, up.Equals(at, shop)) == ["(walk home-1 corner_shop)"]


def test_the_values_of_a_fluent_exclude_each_other_under_a_condition_too():
    problem = errand()
    lit = problem.add_fluent("lit", default_initial_value=False)
    jump = up.InstantaneousAction("jump", to=problem.user_type("Place"))
    jump.add_effect(lit, up.Not(lit))
    jump.add_effect(problem.fluent("At"), jump.to, lit)
    problem.add_action(jump)
    assert ps.compile(problem).mutex_groups == (("(at corner_shop)", "(at home-1)", "(at home-2)"),)


def undeclared_object(problem):
    problem.add_goal(up.Equals(problem.fluent("At"), up.Object("park", problem.user_type("Place"))))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.add_fluent("lit"), "UNDEFINED_INITIAL_SYMBOLIC; give 'lit' a default_initial_value"),
        (lambda p: p.add_goal(up.Fluent("lit")), "the fluent 'lit' is used.*add_fluent"),
        (undeclared_object, "the object 'park' is used.*add_object"),
        (lambda p: p.add_quality_metric(up.MinimizeActionCosts({})), "'Walk' has no cost"),
        (lambda p: p.add_quality_metric(up.MinimizeActionCosts({}, -1)), "'Walk' may cost -1"),
    ],
)
def test_mistakes_are_named(spoil, message):
    spoil(problem := errand())
    with pytest.raises(ps.InputError, match=message):
        ps.compile(problem)


def test_a_long_chain_of_conjunctions_and_a_vast_default():
    problem, cell = up.Problem(), up.IntType(0, 999)
    lit, goal = problem.add_fluent("lit", i=cell, default_initial_value=True), up.TRUE()
    for number in range(1000):
        goal &= lit(number)
    problem.add_goal(goal)
    assert ps.validate(problem, [])
    problem.add_fluent("near", i=cell, j=cell, k=cell, default_initial_value=True)
    with pytest.raises(ps.LimitError, match="the default value of 'near'"):
        ps.compile(problem)


def test_pddl_does_not_import_it():
    script = "import plansight as ps, sys; ps.align('blocks', ['pick-up a']); ps.validate('blocks', [])"
    done = subprocess.run([sys.executable, "-c", f"{script}; print(*sys.modules)"], capture_output=True, check=True)
    assert b"plansight.api.alignment" in done.stdout and b"unified_planning" not in done.stdout
