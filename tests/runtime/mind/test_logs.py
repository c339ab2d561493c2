import pytest
from scene_samples import DOMAIN, PROBLEM, ROOM

import plansight as ps
from plansight.domains.office import room

GOALS = ["(has mug)", "(has key)"]


@pytest.fixture(scope="module")
def read():
    model, scene = ps.compile("office"), ps.Layout(room.scene())
    return lambda log, **options: ps.recognize(model, log.split(", "), scene=scene, **options)


@pytest.mark.parametrize(
    ("log", "intent", "following"),
    [
        ("go shelf, take book shelf, go counter, take can counter", "(water-plant)", "(go dispenser)"),
        ("go shelf, take mug shelf, go dispenser, go counter, switch-on counter", "(make-coffee)", "(brew mug)"),
        ("go printer, collect printer, go desk, file desk, go table", "(tidy)", "(take paper table)"),
    ],
)
def test_a_change_of_mind(read, log, intent, following):
    found = read(log)
    assert found.intents[0].intent == [intent] and found.intents[0].probability > 0.9
    assert not found.anomalies and found.observed == "prefix" and found.next_actions[0].action == following
    assert found.tree.children[0].task == intent and len(found.history) == len(found.actions)


def test_the_new_plan_starts_from_the_logged_state():
    model = ps.compile(DOMAIN, PROBLEM)
    found = ps.recognize(model, ["move door bin", "move bin shelf"], scene=ROOM, goals=GOALS)
    assert found.intents[0].intent == ["(has mug)"] and found.intents[0].probability > 0.95 and not found.anomalies
    # A step that serves no goal is flagged, but it has happened.
    found = ps.recognize(model, ["move door desk", "move desk bin", "grab key bin"], scene=ROOM, goals=GOALS)
    assert found.intents[0].intent == ["(has key)"] and [each.start for each in found.anomalies] == [0]


def test_gaps_are_weighed_or_given(read):
    for options in {}, {"observed": "gaps"}:
        found = read("take can counter, fill can", **options)
        assert found.observed == "gaps" and found.intents[0].probability > 0.99 and not found.anomalies
        assert found.next_actions[0].action == "(go plant)"
    with pytest.raises(ps.UnexplainedError):
        read("take can counter, fill can", observed="prefix")
    assert read("go table, take paper table, go bin, put paper bin").observed == "whole"
    with pytest.raises(ps.UnexplainedError, match="not whole"):
        read("go table, take paper table", observed="whole")


def test_a_wrong_entry_is_passed_over(read):
    found = read("go table, pour can, take paper table, go bin")
    assert [each.start for each in found.anomalies] == [1] and found.next_actions[0].action == "(put paper bin)"


@pytest.mark.parametrize("entry", ["tke mug shelf", "take mugg shelf", "take mug", "walk dsk"])
def test_a_misspelt_action(read, entry):
    with pytest.raises(ps.InputError, match="entry 1: unknown action"):
        read(f"go shelf, {entry}")
