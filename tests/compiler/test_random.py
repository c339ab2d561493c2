"""The grounder, the successor generator and the mutex prover against brute force."""

import pytest
from pddl_oracle import assert_agrees
from pddl_random import random_problem

import plansight as ps
from plansight.compiler import bits


@pytest.mark.parametrize("first", range(0, 300, 50))
def test_random_adl_problems(first):
    states = groups = 0
    for seed in range(first, first + 50):
        domain, problem, oracle = random_problem(seed)
        print(seed, domain, problem)  # Shown on failure.
        model = ps.compile(domain, problem)
        assert_agrees(model, oracle)
        worlds = model.successors.worlds(model.graph().states)[:, model.successors.words :].copy()
        derived = bits.unpack(worlds, len(model.derived_atoms))
        assert [{model.derived_atoms[i] for i in row.nonzero()[0]} for row in derived] == oracle.derived
        states, groups = states + len(oracle.states), groups + len(model.mutex_groups)
    assert states > 150 and groups > 5, "the problems are too trivial to show anything"
