"""Names as unified-planning prints them. The oracle is the same call with its expressions."""

import json

import pytest
from unified_planning.shortcuts import Equals, InstantaneousAction, Problem, UserType

import plansight as ps


@pytest.mark.parametrize(
    ("fluent", "action", "names"),
    [
        ("At", "Go To", ["Hall", "Living Room", "Living Room (2)"]),
        ("is at", "and", ["A", "a", "a-1"]),
        ("and", "go", ["?x", "x,1", "x"]),
    ],
)
def test_printed_names_mean_what_their_expressions_do(tmp_path, fluent, action, names):
    problem, room = Problem("flat"), UserType("Room")
    rooms = [problem.add_object(name, room) for name in names]
    at, go = (
        problem.add_fluent(fluent, r=room, default_initial_value=False),
        InstantaneousAction(action, a=room, b=room),
    )
    go.add_precondition(at(go.a))
    go.add_effect(at(go.a), False)
    go.add_effect(at(go.b), True)
    problem.add_action(go)
    problem.set_initial_value(at(rooms[0]), True)
    ps.compile(problem).save(tmp_path / "flat.npz")
    model, atoms, log = ps.load(tmp_path / "flat.npz"), list(map(at, rooms)), [go(*rooms[:2]), go(*rooms[1:])]
    plan, frames = ps.align(model, log).plan, [{str(atom): 0.99} for atom in atoms]
    (tmp_path / "seen.json").write_text(json.dumps(frames))
    assert len(plan) == 2
    for seen in frames, tmp_path / "seen.json", list(map(str, log)), [[str(atom)] for atom in atoms]:
        assert ps.align(model, seen).plan == plan
    found = ps.recognize(model, [str(log[0])], goals=list(map(str, atoms)))
    assert found.intents == ps.recognize(model, log[:1], goals=atoms).intents


def test_expressions_are_found_after_empty_frames():
    problem, room = Problem("flat"), UserType("Room")
    hall, den = (problem.add_object(name, room) for name in ("Hall", "Den"))
    robot, go = problem.add_fluent("robot", room, default_initial_value=hall), InstantaneousAction("go", to=room)
    go.add_effect(robot, go.to)
    problem.add_action(go)
    assert ps.align(problem, [{}] * 9 + [{Equals(robot, den): 0.99}], start="init").plan == ["(go den)"]
