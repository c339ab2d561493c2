"""Fitted against true stay and skip, on walks of 1,000 steps: python benchmarks/accuracy.py

The constants of the fit were chosen on seeds 1 to 3; the table is scored on seeds 11 to 13. To try other values of
one of those in fitting.py: python benchmarks/accuracy.py tune COUNT_ERROR 0.04 0.06 0.08
"""

import sys
import warnings
from unittest import mock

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


def observe(model, case, seed, steps=STEPS):
    """The true states, the probabilities, and the true stay and skip."""
    filming, perceiver, options = CASES[case]
    graph, rng, options = model.graph(), np.random.default_rng(seed), dict(options)
    states, stay, skip = simulate.film(simulate.walk(graph, steps, rng), rng, **filming)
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


def mismatches():
    """The thresholds of doubts.py were chosen on other seeds. Each cell has 12 sequences of 300 frames."""
    header("Sequences called a mismatch: as they are, and with shuffled columns", "", *DOMAINS)
    models, rng = list(map(ps.compile, DOMAINS)), np.random.default_rng(14)

    def called(model, case, seed):
        seen = observe(model, case, seed, 300)[1][:300]
        return [ps.align(model, part).mismatch for part in (seen, seen[:, rng.permutation(seen.shape[1])])]

    for case in CASES:
        row(case, *("{}, {}".format(*np.sum([called(m, case, s) for s in range(21, 33)], axis=0)) for m in models))


def tune(name, *values):
    results = {float(value): [] for value in values}
    for model in map(ps.compile, DOMAINS):
        for observed in (observe(model, case, seed) for case in list(CASES)[4:] for seed in (1, 2, 3)):
            for value, found in results.items():
                with mock.patch.object(fitting, name, value):
                    found.append(compare(model, *observed))
    header("Errors that persist", name, "mean gain", "worst gain", "mean error in actions", "runs off by 15 %")
    for value, found in results.items():
        gains, errors = np.array(found)[:, 1], np.abs(np.array(found)[:, 3] - 1)
        row(value, f"{gains.mean():+.1f}", f"{gains.min():+.1f}", f"{errors.mean():.1%}", (errors > 0.15).sum())


if __name__ == "__main__":
    warnings.simplefilter("ignore", ps.PlansightWarning)
    if sys.argv[1:2] == ["tune"]:
        tune(*sys.argv[2:])
    else:
        table()
        mismatches()
