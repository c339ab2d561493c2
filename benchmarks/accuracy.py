"""Fitted against true stay and skip, on walks of 1,000 steps: python benchmarks/accuracy.py [tune].

The constants of the fit were chosen on seeds 1 to 3; the table is scored on seeds 11 to 13.
"""

import itertools
import sys
import warnings

import numpy as np
import simulate
from harness import header, row

import plansight as ps
from plansight.runtime.alignment import fitting

STEPS = 1000
DOMAINS = ("grid-3x4", "blocks", "hanoi", "elevator")
LONG, DROPPED = {"dwell": 30}, {"dropped": 0.1}
# How the walk is filmed, and what sees it.
CASES = {
    "1-30 frames a state, per state": (LONG, "classifier", {"signal": 2.7}),
    "1-30 frames a state, per atom": (LONG, "detectors", {"signal": 1.8}),
    "a tenth dropped, per state": (DROPPED, "classifier", {"signal": 2.7}),
    "a tenth dropped, per atom": (DROPPED, "detectors", {"signal": 1.8}),
    "drifting errors, per state": (LONG, "classifier", {"signal": 2.7, "errors": "drifting"}),
    "drifting errors, per atom": (LONG, "detectors", {"signal": 2.0, "errors": "drifting"}),
    "errors last as the state, per state": (LONG, "classifier", {"signal": 2.7, "errors": "shared"}),
    "errors last as the state, per atom": (LONG, "detectors", {"signal": 2.0, "errors": "shared"}),
    "bursts of a wrong state, per state": (LONG, "classifier", {"signal": 4.0, "bursts": True}),
    "bursts of a wrong state, per atom": (LONG, "detectors", {"signal": 3.0, "bursts": True}),
}


def observe(model, case, seed):
    """The true states, the probabilities, and the true stay and skip."""
    filming, perceiver, options = CASES[case]
    graph, rng, options = model.graph(), np.random.default_rng(seed), dict(options)
    states, stay, skip = simulate.film(simulate.walk(graph, STEPS, rng), rng, **filming)
    seen = simulate.bursts(graph, states, rng) if options.pop("bursts", False) else states
    subject = graph if perceiver == "classifier" else simulate.truth_table(graph)
    return states, getattr(simulate, perceiver)(subject, seen, rng, **options), stay, skip


def compare(model, states, probabilities, stay, skip):
    """Accuracy in % with the true rates, the points gained by fitting, and both counts of actions over the true one."""
    given, fitted = ps.align(model, probabilities, stay=stay, skip=skip), ps.align(model, probabilities)
    right = [100 * (trace.indices == states).mean() for trace in (given, fitted)]
    return right[0], right[1] - right[0], len(given.plan) / (STEPS - 1), len(fitted.plan) / (STEPS - 1)


def table():
    header("Accuracy % with true rates, points gained by default options, actions found", "", *DOMAINS)
    models = list(map(ps.compile, DOMAINS))
    for case in CASES:
        means = [np.mean([compare(m, *observe(m, case, seed)) for seed in (11, 12, 13)], axis=0) for m in models]
        row(case, *(f"{right:.1f}, {gain:+.1f}, {found:.2f}×" for right, gain, _, found in means))


def tune():
    names = ("NOISE_POWER", "BURST_POWER", "RATE_POWER", "SLACK")
    header("Errors that persist", *names, "worst gain", "mean error in actions, %")
    runs = [(m, observe(m, case, 1)) for m in map(ps.compile, DOMAINS) for case in list(CASES)[4:]]
    for values in itertools.product((0.3, 0.41, 0.5), (0.8, 0.9, 1.0), (0.5, 0.75), (1.0, 1.5)):
        vars(fitting).update(zip(names, values, strict=True))
        results = np.array([compare(model, *observed) for model, observed in runs])
        row(*values, f"{results[:, 1].min():+.1f}", f"{100 * np.abs(results[:, 3] - 1).mean():.1f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ps.PlansightWarning)
    tune() if sys.argv[1:] == ["tune"] else table()
