import copy
import json

import numpy as np
import pytest

import plansight as ps
from plansight.api.alignment import verbs as alignment

FRAMES = [{"handempty": 1, "clear(a)": 1}, None, {"holding(a)": 0.99}, {"on(a,b)": 0.99}, {"on(a,b)": 0.99}]


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 2})


def test_the_keys(model):
    trace = ps.align(model, FRAMES, start="init", stay=0.5)
    assert trace.plan == ["(pick-up a)", "(stack a b)"]
    assert trace.actions[2:] == [["(stack a b)"], []]
    assert trace.states[0] == model.initial_state
    last = trace.segments[-1]
    assert (last.start, last["end"], last.state) == (3, 5, {"(on a b)", "(clear a)", "(ontable b)", "(handempty)"})
    result = json.loads(json.dumps(trace.to_dict(), allow_nan=False))
    assert result["segments"][-1]["state"] == sorted(last.state)
    assert (result["method"], result["exact"], result["indices"]) == ("viterbi", True, trace.indices.tolist())
    assert ps.validate(model, trace.plan).valid


def test_it_cannot_be_changed(model):
    trace = ps.align(model, FRAMES)
    changes = [
        lambda: setattr(trace, "indices", []),
        lambda: trace.indices.fill(0),
        lambda: trace.confidence.fill(0),
        lambda: trace.actions.append([]),
        lambda: trace.segments[0].update(start=1),
    ]
    for change in changes:
        with pytest.raises((AttributeError, TypeError, ValueError)):
            change()
    assert copy.deepcopy(trace.segments) == trace.segments


def test_it_can_be_sent_between_processes(model):
    trace = ps.align(model, FRAMES, stay=np.float32(0.5))
    assert json.dumps(copy.deepcopy(trace).to_dict()) == json.dumps(trace.to_dict())


def test_reusing_the_array_does_not_change_the_result(model, monkeypatch):
    evidence = np.random.default_rng(0).dirichlet(np.ones(5), 6)
    expected, trace = ps.align(model, evidence.copy(), stay=0).to_dict(), ps.align(model, evidence, stay=0)
    monkeypatch.setattr(alignment, "COPY_LIMIT", 0)
    borrowing = ps.align(model, evidence, stay=0)
    evidence[:] = 0.2
    assert trace.to_dict() == expected
    with pytest.raises(ps.InputError, match="has been changed"):
        borrowing.to_dict()


@pytest.mark.parametrize("method", ["viterbi", "posterior"])
@pytest.mark.parametrize("given", [{"stay": 0}, {}])
def test_impossible_evidence_names_its_frame(method, given):
    model = ps.compile("hanoi")
    evidence = np.eye(1024)[[0, 1, 0, 1000, 0]]
    with pytest.raises(ps.UnexplainedError, match="frame 3") as caught:
        ps.align(model, evidence, clip=0, method=method, **given)
    assert caught.value.frame == 3
    assert len(ps.align(model, evidence, method=method, **given)) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "vitterbi"}, "did you mean 'viterbi'"),
        ({"stay": 1.5}, "stay must be a probability"),
        ({"skip": float("nan")}, "skip must be"),
        ({"weight": 0}, "weight must be a positive"),
        ({"start": "first"}, "start must be"),
        ({"start": 99}, "no state 99"),
        ({"k": 0}, "k must be"),
        ({"kind": "actions"}, "there is no action"),
        ({"clip": 0.7}, "clip must be"),
        ({"kind": "pixels"}, "states, atoms"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.align(model, FRAMES, **options)
