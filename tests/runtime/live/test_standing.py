"""Standing at a place leads to its work, and then to the next step."""

from itertools import groupby

import numpy as np
import pytest

import plansight as ps

GRAMMAR = "S -> 'go_sink' 'fill' 'rinse' 'go_desk' 'sit' | 'go_door' 'leave'"
SCENE = {"places": {"sink": [6, 0], "desk": [6, 6], "door": [0, -6]}, "actions": {"fill": {"seconds": 4}}}


def track(rate, stop, seconds):
    """At 1.2 m/s to the stop, 10 s there, and on to the desk. Rows of t, x and y."""
    times = np.arange(0, seconds, 1 / rate)
    turns = np.cumsum([0, 5, 10, 5])
    return np.column_stack([times, *(np.interp(times, turns, axis) for axis in ([0, stop, stop, 6], [0, 0, 0, 6]))])


def frames_of(rows, timed):
    return [dict(zip("txy", row, strict=True)) for row in rows.tolist()] if timed else rows[:, 1:].tolist()


@pytest.mark.parametrize(("rate", "timed", "stop"), [(3, True, 6), (30, True, 5.6), (5, False, 5.8), (20, False, 6.1)])
def test_each_step_takes_its_seconds_at_any_frame_rate(rate, timed, stop):
    frames = frames_of(track(rate, stop, 25), timed)
    live = list(map(ps.Tracker(GRAMMAR, scene=SCENE).update, frames))
    for second, action in (3, "go_sink"), (7, "fill"), (10, "rinse"), (14, "go_desk"), (17, "go_desk"), (21, "sit"):
        estimate, whole = live[second * rate], ps.recognize(GRAMMAR, frames[: second * rate + 1], scene=SCENE)
        assert action in estimate.next_action and estimate.next_actions[0].probability > 0.85
        assert whole.next_actions[0] == pytest.approx(estimate.next_actions[0])
        assert second == 14 or action in whole.actions[-1]
    assert sum(each.probability for each in live[-1].next_actions) < 0.1 and live[-1].next_action is None
    sure = [each.next_action for each in live if each.next_actions and each.next_actions[0].probability > 0.75]
    assert [action for action, _ in groupby(sure)] == ["go_sink", "fill", "rinse", "go_desk", "sit"]


def test_the_state_has_the_work_once_it_is_done():
    domain = """(define (domain d) (:constants hall sink door) (:predicates (me ?p) (wet))
        (:action go :parameters (?a ?b) :precondition (me ?a) :effect (and (not (me ?a)) (me ?b)))
        (:action wash :parameters (?p) :precondition (and (me ?p) (= ?p sink)) :effect (wet)))"""
    model = ps.compile(domain, "(define (problem p) (:domain d) (:init (me hall)) (:goal (wet)))")
    scene = {"places": {"hall": [0, 0], "sink": [6, 0], "door": [0, -6]}}
    live = list(map(ps.Tracker(model, ["(wet)", "(me door)"], scene=scene).update, frames_of(track(4, 6, 12), True)))
    assert [live[4 * second].state for second in (3, 6, 11)] == [{"(me hall)"}, {"(me sink)"}, {"(me sink)", "(wet)"}]


def test_one_who_is_first_seen_at_the_place_works_there():
    tracker = ps.Tracker(GRAMMAR, scene=SCENE)
    live = [tracker.update({"t": t, "x": 6, "y": 0}) for t in range(9)]
    assert any("fill" in each.action and each.probability > 0.4 for each in live[2].next_actions)
    assert any("go_desk" in each.action and each.probability > 0.4 for each in live[8].next_actions)
