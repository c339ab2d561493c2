import json
from pathlib import Path

import numpy as np
import pytest
import scale
import simulate

import plansight as ps
from plansight.compiler import bits

RATES = {
    "on": (0.02, 0.4),
    "ontable": (0.3, 0.05),
    "clear": (0.1, 0.1),
    "holding": (0.05, 0.2),
    "handempty": (0.2, 0.2),
}


def misread(model, true, rng):
    positive, negative = np.array([RATES[model.atoms.words(atom)[0]] for atom in range(model.n_atoms)]).T
    return (true ^ (rng.random(true.shape) < np.where(true, negative, positive))).astype(float)


def pairs(errors):
    return np.array([list(errors[name].values()) for name in RATES])


@pytest.mark.parametrize("alone", [False, True])
def test_the_rates_are_recovered_without_labels(alone):
    model, rng = ps.compile("blocks", params={"blocks": 4}), np.random.default_rng(0)
    states = rng.integers(125, size=1000) if alone else simulate.walk(model.graph(), 1000, rng)
    readings = misread(model, simulate.truth_table(model.graph())[states], rng)
    errors = ps.fit_errors(model, readings[:, None] if alone else [readings])
    assert pairs(errors) == pytest.approx(np.array(list(RATES.values())), abs=0.06)


def test_they_help_decoding(run):
    model, rng = ps.compile("blocks"), np.random.default_rng(1)
    states = simulate.walk(model.graph(), 500, rng)
    np.save("seen.npy", misread(model, simulate.truth_table(model.graph())[states], rng))
    Path("e.json").write_text(json.dumps(ps.fit_errors(model, ["seen.npy"])))
    options = [], ["--errors", "fit"], ["--errors", "e.json"]
    plain, fitted, read = (run("align", "blocks", "--obs", "seen.npy", *o, "--json")["indices"] for o in options)
    assert fitted == read
    assert (states == fitted).mean() > (states == plain).mean()
    with pytest.raises(ps.InputError, match="'onn', which is no predicate"):
        ps.align(model, "seen.npy", errors={"onn": 0.1})


def test_without_a_graph():
    model, rng = ps.compile("blocks", params={"blocks": 10}), np.random.default_rng(2)
    readings = misread(model, bits.unpack(scale.noisy_walk(model, 150, rng, 100)[0], model.n_atoms), rng)
    assert pairs(ps.fit_errors(model, [readings]))[:3] == pytest.approx(np.array(list(RATES.values()))[:3], abs=0.06)


def test_a_short_sequence_s_moves_are_not_taken_for_errors():
    ferry = next(folder for folder in Path(__file__).parents if (folder / "examples").is_dir()) / "examples/ferry"
    given = [ferry / "domain.pddl", ferry / "problem.pddl"], ferry / "seen.csv"
    assert ps.align(*given, start="init", errors="fit").plan == ps.align(*given, start="init").plan
