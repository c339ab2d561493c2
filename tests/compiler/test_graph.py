import copy

import numpy as np
import pytest
from pddl_oracle import Oracle, assert_agrees
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM, DOMAIN, PROBLEM, edited, summary

import plansight as ps
from plansight import limits
from plansight.compiler import search
from plansight.compiler._counting import has_more_states


@pytest.fixture
def graph():
    return ps.compile(DOMAIN, PROBLEM).graph()


def test_states_are_numbered_breadth_first_by_action_name(graph):
    assert [sorted(graph.atoms(state)) for state in range(5)] == [
        ["(in apples west)", "(robot west)"],
        ["(lifted apples)", "(robot west)"],
        ["(in apples west)", "(robot mid)"],
        ["(lifted apples)", "(robot mid)"],
        ["(in apples west)", "(robot east)"],
    ]
    assert graph.successors(2) == [("(roll mid east)", 4), ("(roll mid west)", 0)]
    assert_agrees(graph.model, Oracle(DOMAIN, PROBLEM))


def test_states_and_derived_atoms_of_several_words():
    cells = [f"c{number}" for number in range(70)]
    ring = " ".join(f"(path {cells[i - 1]} {cells[i]})" for i in range(70))
    texts = edited(
        *("west mid", " ".join(cells) + " west mid", "(:init", f"(:init {ring} (path east c0)"),
        *("(:action lift", "(:derived (away ?c - cell) (not (robot ?c))) (:action lift"),
        *("(and (robot ?c) (lifted ?k))", "(and (not (away ?c)) (lifted ?k) (or (= ?c c69) (= ?c east)))"),
    )
    model = ps.compile(*texts)
    assert model.n_atoms > 64 and len(model.derived_atoms) > 64
    # The crate is lifted or in one of three cells. No path leads back from the ring. 3 lifts, 2 lowerings.
    assert summary(model) == (3 * 3 + 70 * 4, 3 * 5 + 70 * 4 + 3 + 2, 4)


@pytest.mark.parametrize(("blocks", "towers"), [(1, 1), (2, 3), (3, 13), (4, 73), (5, 501), (6, 4051), (7, 37633)])
def test_blocks_has_the_known_number_of_states(blocks, towers):
    """The arm is empty, or it holds one block above the towers of the others."""
    fewer = [1, 1, 3, 13, 73, 501, 4051][blocks - 1]
    assert ps.compile("blocks", params={"blocks": blocks}).graph().n_states == towers + blocks * fewer


def test_index_undoes_atoms(graph):
    assert [graph.index(graph.atoms(state)) for state in range(graph.n_states)] == list(range(12))
    assert graph.index(["Robot(Mid)", "lifted apples", "(path west mid)"]) == 3
    assert graph.index("robot(mid), lifted(apples)") == 3


@pytest.mark.parametrize(
    ("atoms", "words"),
    [
        (["(robot mid)"], "not a reachable state"),
        (["(robot mid)", "(lifted apples)", "(robot apples)"], "not a reachable state"),
        (["(robt mid)"], "did you mean 'robot'"),
        (["(robot midd)"], "did you mean 'mid'"),
        (["(robot)"], "takes 1 argument"),
        ([("robot", "mid")], "a state is a list of atoms"),
        (3, "a state is a list of atoms"),
    ],
)
def test_index_refuses(graph, atoms, words):
    with pytest.raises(ps.InputError, match=words):
        graph.index(atoms)


@pytest.mark.parametrize("state", [-1, 12, 1.5, "0"])
def test_no_such_state(graph, state):
    for method in (graph.atoms, graph.successors):
        with pytest.raises(ps.InputError, match="states 0 to 11"):
            method(state)


def test_find(graph):
    assert graph.find(graph.states[::-2]).tolist() == [11, 9, 7, 5, 3, 1]
    assert graph.find(np.zeros((1, 1), np.uint64)).tolist() == [-1]
    with pytest.raises(ps.InputError, match="shape"):
        graph.find(np.zeros((1, 0), np.uint64))


def test_schemas_that_share_a_name():
    domain = """(define (domain d) (:predicates (p) (q))
        (:action a :effect (p)) (:action a :precondition (not (q)) :effect (p)) (:action a :effect (q)))"""
    model = ps.compile(domain, "(define (problem p) (:goal (and (p) (q))))")
    assert model.actions == ["(a)"]
    assert model.graph().successors(0) == [("(a)", 1), ("(a)", 2)]


def test_to_scipy_and_networkx():
    graph, oracle = ps.compile(ADL_DOMAIN, ADL_PROBLEM).graph(), Oracle(ADL_DOMAIN, ADL_PROBLEM)
    counts = np.zeros((graph.n_states, graph.n_states))
    for source, _, target, _ in oracle.transitions:
        counts[source, target] += 1
    assert (graph.to_scipy().toarray() == counts).all()
    assert_agrees(graph.model, oracle)  # SciPy sorts the indices that it is given.

    objects = graph.to_networkx()
    assert [atoms for _, atoms in objects.nodes(data="atoms")] == oracle.states
    assert [state for state, goal in objects.nodes(data="goal") if goal] == oracle.goal_states
    assert sorted((s, d["action"], t, d["cost"]) for s, t, d in objects.edges(data=True)) == sorted(oracle.transitions)


def test_parallel_transitions_are_counted():
    domain = "(define (domain d) (:predicates (p)) (:action a :effect (p)) (:action b :effect (p)))"
    assert ps.compile(domain, "(define (problem p))").graph().to_scipy().toarray().tolist() == [[0, 2], [0, 2]]


def test_tables_are_read_only(graph):
    for array in (graph.states, graph.offsets, graph.targets, graph.actions, graph.is_goal):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_a_model_can_be_sent_to_a_worker(graph):
    """`deepcopy` goes through the same protocol as multiprocessing."""
    oracle = Oracle(DOMAIN, PROBLEM)
    assert_agrees(copy.deepcopy(graph.model), oracle)
    sent = copy.deepcopy(graph)
    assert sent.model.graph() is sent
    assert_agrees(sent.model, oracle)


def test_max_states():
    model = ps.compile(DOMAIN, PROBLEM, max_states=11)
    for _ in range(2):
        with pytest.raises(ps.LimitError, match=r"more than 11 states.*--max-states"):
            model.graph()
    assert model.graph(12).n_states == 12
    with pytest.raises(ps.LimitError):
        model.graph(11)


@pytest.mark.parametrize("words", ["more than 5,000 states", "memory"])
def test_default_limits_give_way_to_max_states(monkeypatch, words):
    states = [(limits.STATES, "default"), (limits.STATES, "value")]
    for place in [(search, "MAX_BYTES")] if words == "memory" else states:
        monkeypatch.setattr(*place, 5000)
    model = ps.compile("blocks", params={"blocks": 6})
    with pytest.raises(ps.LimitError, match=words):
        model.graph()
    assert model.graph(10_000).n_states == 7057


@pytest.mark.parametrize("name", ["blocks", "elevator", "grid", "hanoi"])
def test_the_quick_count_never_overstates(name):
    size, model = ps.compile(name).graph().n_states, ps.compile(name)
    assert not has_more_states(model.successors, model.packed_initial_state, size)
    assert has_more_states(model.successors, model.packed_initial_state, 50)
    assert (model.graph_within(size // 2), model.graph_within(size).n_states) == (None, size)
