"""Logs and probabilities of actions, in the forms that people give them."""

import numpy as np
import pytest

import plansight as ps
from plansight.api.observations.gathering import gather
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.evidence.observations import Table

MODEL = ps.compile("blocks", params={"blocks": 3})
LOG = ["(pick-up a)", "(stack a b)"]
NUMBERS = [MODEL.actions.index(name) for name in LOG]


def seen(observations, **reading):
    return gather(MODEL, observations, Reading(**reading))


@pytest.mark.parametrize(
    "text",
    [
        "(pick-up a)\n(stack a b)\n",
        "\ufeff(PICK-UP A)\r\n\r\n(STACK A B)\r\n; cost = 2\r\n",
        "pick-up a\nstack a,b",
        "0.0: pick-up(a) [1.0]\n1.0: stack(a, b) [1.0]\n",
        '["(pick-up a)", "(stack a b)"]',
        '{"actions": ["pick-up a", "stack a b"]}',
        '"(pick-up a)"\n"(stack a b)"\n',
        '{"t": 0, "action": "(pick-up a)"}\n{"t": 1, "action": "(stack a b)"}\n',
        "Action\n(pick-up a)\n(stack a b)\n",
        "Run 3\n\nt,action,note\n0,pick-up(a),x\n,,\n1,stack(a,b),\n,,\n2,,\n",
        'Time;Action\n0,5;"(pick-up a)"\n1,5;"(stack a b)"\n',
        "action\targ1\targ2\npick-up\ta\t\nstack\ta\tb\n",
    ],
)
def test_files_of_logs(tmp_path, text):
    (tmp_path / "log").write_bytes(text.encode())
    evidence = seen(tmp_path / "log")
    assert evidence.names == LOG and evidence.likeliest()[0].tolist() == NUMBERS


def test_lists_of_logs():
    for log in (LOG, iter(LOG), np.array(LOG), [("pick-up", "a"), ("stack", "a", "b")]):
        assert seen(log).names == LOG
    assert [part.n_frames for part in seen([LOG, LOG[:1]])] == [2, 1]
    assert seen([]).n_frames == 0
    assert (seen([LOG[0], None]).row(1) == 1).all()


def test_atoms_are_no_log():
    assert isinstance(seen(["(holding a)", "(on a b)"]), Table)
    assert isinstance(seen([["(holding a)"], ["(on a b)"]]), Table)


def test_probabilities(tmp_path):
    (tmp_path / "p.csv").write_text("t,pick-up(a),stack(a,b)\n0,0.5,0.25\n1,0,1\n")
    (tmp_path / "noted.csv").write_text("Run 3\nt,pick-up(a),stack(a,b),note\n0,0.5,0.25,dark\n1,0,1,fine\n")
    (tmp_path / "long.csv").write_text("t,action,p\n0,pick-up a,0.5\n0,stack a b,0.25\n1,stack a b,1\n")
    rows = [{LOG[0]: 0.5, LOG[1]: 0.25}, {LOG[1]: 1}]
    expected = np.full((2, MODEL.n_actions), [[0.25 / (MODEL.n_actions - 2)], [1e-12]])
    expected[:, NUMBERS] = [[0.5, 0.25], [1e-12, 1]]
    for evidence in (
        seen(tmp_path / "p.csv"),
        seen(tmp_path / "noted.csv"),
        seen(tmp_path / "long.csv"),
        seen(rows),
        seen([{"t": t, "action": action, "p": p} for t, row in enumerate(rows) for action, p in row.items()]),
        seen(np.array([[0.5, 0.25], [0, 1]]), labels=LOG),
        seen(expected, kind="actions"),
        seen(np.log(expected), kind="actions", logits=True),
    ):
        np.testing.assert_allclose([evidence.row(0), evidence.row(1)], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("line", "message"),
    [("(stak a b)", "did you mean 'stack'"), ("(stack a)", "takes 2 arguments"), ("(stack a z)", "no object 'z'")],
)
def test_unknown_names(tmp_path, line, message):
    (tmp_path / "log").write_text(f"(pick-up a)\n\n{line}\n")
    with pytest.raises(ps.InputError, match=f"log:3: .*{message}"):
        seen(tmp_path / "log")
