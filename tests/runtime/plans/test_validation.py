from random import Random

import pytest
from pddl_random import random_problem
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM, DOMAIN, PLAN, PROBLEM, edited

import plansight as ps


def test_a_valid_plan_needs_no_graph():
    model = ps.compile(DOMAIN, PROBLEM, max_states=1)
    verdict = ps.validate(model, iter(PLAN))
    assert verdict and (verdict.reason, verdict.step, verdict.cost, verdict.length) == (None, None, 4, 4)


def test_costs_that_depend_on_the_state():
    plan = ["flip box", "flip porch", "surge", "tag porch", "flip box"]
    assert ps.validate((ADL_DOMAIN, ADL_PROBLEM), plan).to_dict() == {
        **{"valid": True, "reason": None, "step": None, "cost": 10.5, "length": 5},
        **{"method": "simulation", "exact": True},
    }


@pytest.mark.parametrize(
    ("action", "why"),
    [
        ("(lift apples west)", "its precondition fails: (in apples west) is false"),
        ("(roll west east)", "its precondition fails: (path west east) is false"),
        ("(rol west mid)", "there is no action 'rol'; did you mean 'roll'?"),
        ("(roll west)", "'roll' takes 2 arguments"),
        ("(roll west midd)", "there is no object 'midd'; did you mean 'mid'?"),
        ("(roll west apples)", "'apples' is not of type cell"),
    ],
)
def test_why_a_step_fails(action, why):
    verdict = ps.validate((DOMAIN, PROBLEM), [PLAN[0], action, *PLAN[1:]])
    assert not verdict and (verdict.step, verdict.cost, verdict.reason) == (2, None, f"step 2, {action}: {why}")


def test_why_the_goal_fails():
    verdict = ps.validate((DOMAIN, PROBLEM), PLAN[:3])
    assert (verdict.valid, verdict.step, verdict.cost) == (False, None, 3)
    assert verdict.reason == "the goal is not reached: (in apples east) is false"


def test_a_cost_without_a_value():
    model = ps.compile(ADL_DOMAIN, ADL_PROBLEM.replace("(= (effort box) 3)", ""))
    assert ps.validate(model, ["flip box"]).reason.endswith("(effort box) has no value")


def test_an_explanation_does_not_try_every_binding():
    """There are 103 to the power of 5 of them."""
    cells = " ".join(f"c{number}" for number in range(100))
    goal = "(exists (?a ?b ?c ?d ?e - cell) (and (path ?a ?b) (path ?b ?c) (path ?c ?d) (path ?d ?e) (path ?e ?a)))"
    verdict = ps.validate(edited("west mid", cells + " west mid", "(in apples east)", goal), [])
    assert not verdict and "too many cases" in verdict.reason


def test_schemas_that_share_a_name_may_go_either_way():
    domain = "(define (domain d) (:predicates (p) (q)) (:action a :effect (p)) (:action a :effect (q)))"
    model = ps.compile(domain, "(define (problem p) (:goal (and (p) (q))))")
    assert [ps.validate(model, ["a"] * length).valid for length in range(3)] == [False, False, True]


@pytest.mark.parametrize("plan", [None, [3], [""], [["(lift apples west)"]]])
def test_what_is_not_a_plan(plan):
    with pytest.raises(ps.InputError, match="a plan is a file or a list of actions"):
        ps.validate((DOMAIN, PROBLEM), plan)


def test_random_walks_against_brute_force():
    random, outcomes = Random(0), set()
    for seed in range(1000, 1080):
        domain, problem, oracle = random_problem(seed)
        model = ps.compile(domain, problem)
        state, plan, cost = 0, [], 0
        for _ in range(4):
            verdict = ps.validate(model, plan)
            assert (verdict.valid, verdict.step, verdict.cost) == (state in oracle.goal_states, None, cost)
            assert "cannot hold" not in str(verdict.reason)
            outcomes.add(verdict.valid)
            moves = {action: (target, price) for source, action, target, price in oracle.transitions if source == state}
            for action in set(model.actions) - set(moves):
                verdict = ps.validate(model, [*plan, action])
                assert verdict.step == len(plan) + 1 and "cannot hold" not in verdict.reason
            if moves:
                plan.append(random.choice(sorted(moves)))
                state, cost = moves[plan[-1]][0], cost + moves[plan[-1]][1]
    assert outcomes == {True, False}
