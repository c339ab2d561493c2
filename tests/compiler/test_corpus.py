"""Competition problems, against the counts of other planners."""

import csv

import numpy as np
import pytest

import plansight as ps
from plansight.compiler import bits

N_PROBLEMS = 61
# Fast Downward keeps some actions that can never apply, and counts one again for each way to meet its precondition.
FEWER_ACTIONS = ("caldera", "childsnack-contents", "organic-synthesis-alkene", "psr-large")


@pytest.mark.parametrize("number", range(N_PROBLEMS))
def test_competition_problem(corpus, number):
    folder = corpus / "pddl"
    cases = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(cases) == N_PROBLEMS
    case = cases[number]
    print(case["problem_file"])
    model = ps.compile(folder / case["domain_file"], folder / case["problem_file"])
    assert model.n_actions > 0
    if count := int(case["fd_distinct_actions"] or case["fd_ground_actions"] or 0):
        assert model.n_actions < count if case["problem_file"].startswith(FEWER_ACTIONS) else model.n_actions == count
    if not case["states"]:
        if case["optimal_cost"]:  # These graphs are past the default limit.
            assert model.graph(20_000_000).optimal_cost == int(case["optimal_cost"])
        return
    graph = model.graph()
    found = {
        "states": graph.n_states,
        "transitions": graph.n_transitions,
        "self_loops": np.count_nonzero(graph.sources == graph.targets),
        "goal_states": len(graph.goal_states),
        "optimal_cost": graph.optimal_cost,
    }
    assert {key: str(value) for key, value in found.items()} == {key: case[key] for key in found}
    sample = bits.unpack(graph.states[:: graph.n_states // 20_000 + 1].copy(), model.n_atoms)
    assert all(sample[:, group].sum(axis=1).max() <= 1 for group in model.mutex_atoms)
