"""A change of pace is followed within a few frames."""

from itertools import islice

import numpy as np
import pytest

import plansight as ps
from plansight.compiler import bits
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.behaviour.walks import wander
from plansight.runtime.live.pace import LiveRates, Tempo

BEFORE, AFTER = 270, 80


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 4})


@pytest.mark.parametrize("beam", [None, 48])
@pytest.mark.parametrize("idle_first", [True, False])
def test_states_stay_right_after_a_change_of_pace(model, beam, idle_first):
    rng = np.random.default_rng(0)
    walk = np.array([state for _, state in islice(wander(model, model.packed_initial_state, rng), BEFORE)])
    states = walk[[0] * BEFORE + list(range(AFTER)) if idle_first else list(range(BEFORE)) + [-1] * AFTER]
    true = bits.unpack(states, model.n_atoms)
    rows = np.where(true ^ (rng.random(true.shape) < 0.1), 0.9, 0.1)
    late = list(map(ps.Tracker(model, beam=beam).update, rows))[BEFORE:]
    assert np.mean([e.state == model.true_atoms(s) for e, s in zip(late, states[BEFORE:], strict=True)]) > 0.92
    assert (late[0].stay > 0.5) == idle_first != (late[10].stay > 0.5)


def test_probabilities_of_actions_follow_it_too(model):
    tracker, shown = ps.Tracker(model, kind="actions"), ["(pick-up a)"] * BEFORE + ["(put-down a)", "(pick-up a)"] * 5
    estimates = [tracker.update(np.where(np.array(model.actions[:]) == name, 0.6, 0.013)) for name in shown]
    assert ["(holding a)" in each.state for each in estimates[-6:]] == [False, True] * 3


def test_frames_that_say_nothing_leave_the_pace_as_it_is():
    tempo = Tempo(0.8)
    before = tempo.stay
    for _ in range(100):
        tempo.note(tempo.stay)
    assert tempo.stay == pytest.approx(before)


def test_a_long_stream_is_fitted_again_when_it_changes_and_seldom_otherwise():
    fitted = []
    pace = LiveRates(Given(), 256, 1, lambda rows, _: fitted.append(int(rows[-1, 0])) or Timing(0.5))
    for frame, noise in enumerate(np.random.default_rng(0).normal(size=6000), 1):
        pace.note(np.array([frame]), None, noise + (frame > 1024), True)
    assert fitted == [4, 16, 64, 256, 1280, 1280 + 4096]
