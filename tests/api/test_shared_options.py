"""Error rates and the beam's width mean the same in every verb that reads atoms."""

import json
import subprocess
import sys

import numpy as np
import pytest

import plansight as ps

RATES = {"holding": {"false_positive": 0.4, "false_negative": 0.02}, "on": 0.1}
GOALS = ["(on a b)", "(on b a)"]


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


@pytest.fixture(scope="module")
def rows(model):
    """Readings, and the same by Bayes' rule with the rates."""
    said = np.random.default_rng(0).uniform(0.05, 0.95, (8, model.n_atoms))
    pairs = {"(holding": (0.4, 0.02), "(on": (0.1, 0.1)}
    positive, negative = np.array([pairs.get(atom.split()[0], (0, 0)) for atom in model.atoms]).T
    if_true, if_false = said * (1 - negative) + (1 - said) * negative, said * positive + (1 - said) * (1 - positive)
    return said, if_true / (if_true + if_false)


def chances(found):
    return pytest.approx({entry.index: entry.probability for entry in found.intents})


@pytest.mark.parametrize("beam", [None, 50])
def test_a_tracker_allows_for_errors_in_every_form_of_frame(model, rows, beam):
    given, plain = ps.Tracker(model, errors=RATES, stay=0.5, beam=beam), ps.Tracker(model, stay=0.5, beam=beam)
    for at, (said, meant) in enumerate(zip(*rows, strict=True)):
        frame = said if at % 2 else dict(zip(model.atoms, said.tolist(), strict=True))
        assert given.update(frame).log_likelihood == pytest.approx(plain.update(meant).log_likelihood)


def test_recognize_allows_for_errors_given_or_fitted(model, rows):
    def found(seen, **options):
        return ps.recognize(model, seen, goals=GOALS, stay=0.5, **options)

    said, meant = rows
    assert chances(found(said, errors=RATES)).expected == chances(found(meant)) != chances(found(said)).expected
    assert chances(found(said, errors="fit")).expected == chances(found(said, errors=ps.fit_errors(model, [said])))


def test_recognize_takes_the_beams_width(model, rows):
    for beam in 1, 50:
        found = ps.recognize(model, rows[0], goals=GOALS, beam=beam, stay=0.5)
        assert found.method == "relaxed-plans"
        assert found.states == ps.align(model, rows[0], beam=beam, stay=0.5).states


def test_they_are_refused_where_they_mean_nothing(model, rows):
    scene = {"places": {"door": [0, 4]}}
    for message, call in [
        ("about atoms", lambda: ps.recognize(model, ["pick-up a"], goals=GOALS, errors=RATES)),
        ("about atoms", lambda: ps.Tracker(model, errors=RATES).update("pick-up a")),
        ("about atoms", lambda: ps.Tracker(model, errors=RATES).update(np.full(22, 1 / 22))),
        ("about atoms", lambda: ps.Tracker(None, scene=scene, errors=RATES)),
        ("no option 'errors'", lambda: ps.recognize(None, [[0, 0], [0, 1]], scene=scene, errors=RATES)),
        ("fitted live", lambda: ps.Tracker(model, errors="fit")),
        ("no predicate", lambda: ps.Tracker(model, errors={"under": 0.1})),
        ("per atom", lambda: ps.recognize(model, ["pick-up a"], goals=GOALS, beam=9)),
        ("belongs to the method", lambda: ps.recognize(model, rows[0], goals=GOALS, beam=9, beta=2)),
    ]:
        with pytest.raises(ps.InputError, match=message):
            call()


@pytest.mark.parametrize("mode", ["--json", "--follow"])
def test_the_command_reads_the_rates_from_a_file(model, rows, tmp_path, mode):
    model.save(tmp_path / "model.npz")
    np.save(tmp_path / "seen.npy", rows[0])
    (tmp_path / "rates.json").write_text(json.dumps(RATES))
    (tmp_path / "goals.txt").write_text("\n".join(GOALS))
    words = f"recognize model.npz --obs seen.npy --goals goals.txt --errors rates.json --stay 0.5 {mode}".split()
    done = subprocess.run([sys.executable, "-m", "plansight", *words], cwd=tmp_path, capture_output=True, check=True)
    found = {entry["index"]: entry["probability"] for entry in json.loads(done.stdout.splitlines()[-1])["intents"]}
    assert found == chances(ps.recognize(model, rows[1], goals=GOALS, stay=0.5))
