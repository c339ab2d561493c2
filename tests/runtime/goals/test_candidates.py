"""Goals and priors, in the forms that people give them."""

import pytest
from goal_oracle import by_index
from pddl_oracle import read
from pddl_random import Writer, random_problem

import plansight as ps
from plansight.runtime.goals.candidates import compile_goals
from plansight.runtime.goals.listing import list_goals

MODEL = ps.compile("blocks", params={"blocks": 3})
GOALS = [["(on a b)", "(on b c)"], ["(clear b)", "(on b a)"]]
LOG = ["(pick-up b)"]
CLEAN = ps.recognize(MODEL, LOG, goals=GOALS, prior=[3, 1]).intents


def test_any_formula_against_the_oracle():
    varied = 0
    for seed in range(60):
        domain, problem, oracle = random_problem(seed)
        model, writer = ps.compile(domain, problem), Writer(seed)
        formulas = [writer.test([], 3) for _ in range(4)]
        goals = compile_goals(model, list_goals(formulas, set()))
        worlds = [oracle.world({tuple(atom[1:-1].split()) for atom in state}) for state in oracle.states]
        expected = [[oracle.holds(read(f"({formula})")[0], {}, world) for world in worlds] for formula in formulas]
        assert goals.satisfied(model.graph().states)[goals.merged].tolist() == expected, formulas
        varied += sum(any(row) and not all(row) for row in expected)
    assert varied > 8


@pytest.mark.parametrize(
    "text",
    [
        "(on a b) (on b c)\n(clear b) (on b a)",
        "\ufeff(ON A B),(ON B C)\r\n\r\n(CLEAR B), (ON B A)\r\n",
        "; towers\n(and (on a b) (on b c)) ; the first\n# another\n(:goal (and (clear b)\n   (on b a)))\n",
        "Candidate goals\n1. on(a,b), on(b,c)\n2. clear(b); on(b, a)\n",
        "on a b, on b c\nclear b; on b,a\n",
        'goal\n"(on a b), (on b c)"\n,,\n"(clear b)","(on b a)"\n',
        '[["(on a b)", "on(b,c)"], "(and (clear b) (on b a))"]',
        '["(on a b)", "(on b c)"]\n["(clear b)", "(on b a)"]\n',
    ],
)
def test_files_of_goals(tmp_path, text):
    (tmp_path / "goals").write_bytes(text.encode())
    assert ps.recognize(MODEL, LOG, goals=tmp_path / "goals", prior=[3, 1]).intents == CLEAN


@pytest.mark.parametrize("text", ["0.75,0.25", "3 1", "75%\n25%\n", "prior\r\n0,75\r\n0,25\r\n", "0,75;0,25", "[3, 1]"])
def test_files_of_priors(tmp_path, text):
    (tmp_path / "prior").write_bytes(text.encode())
    assert by_index(ps.recognize(MODEL, LOG, goals=GOALS, prior=tmp_path / "prior").intents) == pytest.approx(
        by_index(CLEAN)
    )


@pytest.mark.parametrize("method", ["inverse-planning", "relaxed-plans", "cost-difference", "landmarks"])
def test_equal_goals_are_merged_and_unreachable_ones_named(method):
    goals = [GOALS[0], "(on a b) (on a c)", "(and (ON B C) (not (not (on a b))))", GOALS[1], "on(b,c), on(a,b)"]
    found = ps.recognize(MODEL, [], goals=goals, method=method)
    assert sorted(entry.index for entry in found.intents) == [0, 1, 3] and found.history == []
    assert found.unreachable == [["(on a b)", "(on a c)"]] and by_index(found.intents)[1] == 0
    assert method == "landmarks" or by_index(found.intents) == [0.5, 0, 0.5]
    with pytest.raises(ps.UnexplainedError, match="none of the goals"):
        ps.recognize(MODEL, LOG, goals=goals[1:2], method=method)


def test_static_atoms():
    goals = ["(robot-at r1-2) (door r1-1 r1-2)", "(robot-at r2-1) (door r1-1 r3-3)", "(robot-at r1-2)"]
    found = ps.recognize("grid", [], goals=goals)
    assert by_index(found.intents) == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(on a b)\n(onn b c)", "goals:2: .*did you mean 'on'"),
        ("(on a b)\n\n(or (on a b) (on a z))", "goals:3:20: unknown object 'z'"),
        ("(on a b)\n(and (on a b)\n", "goals:2: .*never closed"),
        ("; none\n", "no goals"),
    ],
)
def test_faults_have_a_place(tmp_path, text, message):
    (tmp_path / "goals").write_text(text)
    with pytest.raises(ps.InputError, match=message):
        ps.recognize(MODEL, LOG, goals=tmp_path / "goals")
