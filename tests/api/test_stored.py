"""Files that Plansight writes to read again, as each release wrote them. They are never written again.

Compiled models are in compiler/stored, and datasets and vision models in domains/stored.
"""

from pathlib import Path

import pytest

import plansight as ps
from plansight.runtime.vision.frames import read_frames

STORED = Path(__file__).with_name("stored")


def test_a_learnt_grammar_and_its_durations():
    scores = [{"take": 0.9}] * 4 + [{"Pour Milk": 0.9}] * 6
    durations = {"take": {"mean": 4, "deviation": 2.75**0.5}, "Pour Milk": {"mean": 6, "deviation": 6.75**0.5}}
    expected = ps.parse("S -> 'take' 'Pour Milk' [0.5] | 'take' [0.5]", scores, durations=durations)
    parsed = ps.parse(STORED / "learnt-1.pcfg", scores, durations=STORED / "durations-1.json")
    assert parsed.sentence == ["take", "Pour Milk"]
    assert parsed.log_probability == pytest.approx(expected.log_probability)


def test_a_tracked_scene_with_its_map():
    folder = STORED / "tracked-1"
    assert ps.Layout(folder / "scene.json").tree.on("mug", "shelf") == pytest.approx(0.9709)
    assert ps.recognize(None, folder / "track-0.csv", scene=folder / "scene.json").intents[0].intent == ["table"]


def test_a_gif_gives_back_its_repeated_frames():
    assert len(list(read_frames(STORED / "trace-1.gif"))) == 6
