"""Learning the weights of methods from traces, by expectation maximisation.

A method is chosen among those that apply, so its weight is multiplied by how often it was used over how often it would
have been. Dead ends hide some choices from all traces; the same two counts, over all plans, correct for that.
"""

from collections.abc import Sequence

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.hierarchy import HIDDEN
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, PlansightError
from plansight.runtime.plans._parses import Flows, Outlook
from plansight.runtime.plans.observers import Account, Nothing
from plansight.runtime.plans.recogniser import Recogniser
from plansight.support.arrays import Array, Floats
from plansight.support.progress import Progress

ITERATIONS, CONVERGED = 200, 1e-4  # It stops when no method's share of its task moves by more.
MAX_WORK = 300_000_000  # Or after so many moves of the charts.
SMOOTHING = 0.05  # Uses that each method is granted, so that none becomes impossible.


def learn(
    model: HierarchicalModel, traces: Sequence[tuple[Sequence[Account], int, int]]
) -> tuple[dict[str, float], float]:
    """The weights, and the log-likelihood.

    A trace has its accounts, how often it occurs, and its number. The weights of each task's methods sum to one.
    """
    names, by_name = np.unique(model.methods, return_inverse=True)
    tables, groups = model.hierarchy, len(model.tasks.heads) + np.arange(len(names))  # Alone, if it is never used.
    own = tables.choice_methods != HIDDEN
    groups[by_name[tables.choice_methods[own]]] = model.tasks.rows[tables.choice_tasks[own], 0]
    weights, work, conditioning = _shares(np.array([model.weights[name] for name in names]), groups), 0, True
    n_traces = sum(count for _, count, _ in traces)
    with Progress("Learning", "rounds") as progress:
        for done in range(ITERATIONS):
            progress.show(done)
            current = model.weighted(dict(zip(names.tolist(), weights.tolist(), strict=True)))
            progression = Progression(current)
            counts = np.zeros((2, len(names)))
            log_likelihood = 0.0
            for accounts, count, number in traces:
                try:
                    recogniser = Recogniser(current, accounts, -1, recording=True, progression=progression)
                except PlansightError as error:
                    error.args = (f"trace {number}: {error.args[0]}",)
                    raise
                counts += count * _counts(recogniser, by_name)
                log_likelihood += count * recogniser.posterior.log_likelihood
                work += sum(run.filter.chart.work for run in recogniser.runs)
            hidden = np.zeros(len(names))
            if conditioning:
                everything = Recogniser(current, [Account(Nothing())], -1, recording=True, progression=progression)
                if conditioning := everything.posterior.summed:
                    hidden = n_traces * np.subtract(*_counts(everything, by_name))
                    log_likelihood -= n_traces * everything.posterior.log_likelihood
            granted = SMOOTHING * np.bincount(groups)[groups] * weights
            used = counts[0] + SMOOTHING + np.maximum(-hidden, 0)
            gain = used / (counts[1] + granted + np.maximum(hidden, 0) + 1e-300)
            before, weights = weights, _shares(weights * gain, groups)
            if np.abs(weights - before).max(initial=0) < CONVERGED or work > MAX_WORK:
                break
    return dict(zip(names.tolist(), weights.tolist(), strict=True)), log_likelihood


def _shares(weights: Floats, groups: Array) -> Floats:
    shares: Floats = weights / np.maximum(np.bincount(groups, weights)[groups], 1e-300)
    return shares


def _counts(recogniser: Recogniser, by_name: Array) -> Floats:
    """For each method's name: its expected uses, and those that its weight foresees where its task was decomposed."""
    model, posterior = recogniser.model, recogniser.posterior
    tables, counts = model.hierarchy, np.zeros((2, len(model.hierarchy.choice_methods)))
    rule_choices, choice_tasks = tables.rule_choices, tables.choice_tasks
    for part in posterior.parts:
        if not part.summed and part.total > posterior.log_likelihood - 1:
            raise LimitError("there are too many ways to go on from a trace that is cut short; learn from whole ones")
        if isinstance(part.steps, Outlook) or part.total < posterior.log_likelihood - 20:
            continue
        shares = np.exp(part.weights + part.factor - posterior.log_likelihood)
        rules, states, uses = Flows(part.filter.chart).expected_uses(part.steps, shares)
        choices = rule_choices[rules]
        counts[0] += np.bincount(choices, uses, counts.shape[1])
        counts[1] += recogniser.progression.expected_choices(choice_tasks[choices], states, uses)
    own = tables.choice_methods != HIDDEN
    return np.array(
        [np.bincount(by_name[tables.choice_methods[own]], row[own], by_name.max(initial=-1) + 1) for row in counts]
    )
