"""Plansight as an engine of unified-planning, beside that library's own grounder and validator, in CPU time."""

import time

from harness import header, ms, row
from unified_planning import shortcuts as up

import plansight as ps

PROBLEMS = [
    ("blocks", {"blocks": 4}),
    ("blocks", {"blocks": 30}),
    ("hanoi", {"discs": 7}),
    ("elevator", {"floors": 20, "passengers": 20}),
    ("grid", {"rows": 8, "columns": 8, "objects": 8}),
]
ROUNDS = 3


def best_seconds(*works):
    """They take turns. Each round gets the expressions that the library keeps from the one before."""
    times = [[] for _ in works]
    for _ in range(ROUNDS):
        for work, taken in zip(works, times, strict=True):
            started = time.process_time()
            work()
            taken.append(time.process_time() - started)
    return [min(taken) for taken in times]


def compare(name, params):
    model = ps.compile(name, params=params)
    problem, ours = ps.to_up(model), up.Compiler(name="plansight")
    plan = ps.to_up_plan(model, ps.plan(model))
    grounder, validator = up.Compiler(name="up_grounder"), up.PlanValidator(name="sequential_plan_validator")
    assert ours.validate(problem, plan) and validator.validate(problem, plan)
    reading, *times = best_seconds(
        lambda: ps.compile(problem),
        lambda: ours.compile(problem),
        lambda: grounder.compile(problem),
        lambda: ours.validate(problem, plan),
        lambda: validator.validate(problem, plan),
    )
    pairs = [[ms(own), ms(peer), f"{peer / own:,.1f}×"] for own, peer in (times[:2], times[2:])]
    title = f"{name} {', '.join(map(str, params.values()))}"
    row(title, f"{model.n_actions:,}", ms(reading), *pairs[0], len(plan.actions), *pairs[1])


if __name__ == "__main__":
    ps.register_up()
    columns = "Grounder, ms", "Its own", "Ratio", "Steps", "Validator, ms", "Its own", "Ratio"
    header("unified-planning", "Problem", "Actions", "`ps.compile`, ms", *columns)
    for name, params in PROBLEMS:
        compare(name, params)
