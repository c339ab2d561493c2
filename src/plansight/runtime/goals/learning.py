"""The prior and the agent's parameters that make a set of traces likeliest. Their goals need not be known."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plansight.runtime.goals import inference
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.layers import Layers
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.numeric import PSEUDO_COUNT, mixture_weights, softmax
from plansight.runtime.recognition import Recognition
from plansight.support.arrays import Floats
from plansight.support.progress import Progress

BOUNDS = {"beta": (0.01, 50.0), "gamma": (1e-4, 0.999), "kappa": (1e-4, 0.9999)}
STEP = 1e-5  # Of the differences that stand for derivatives.


def learn(
    layers: Layers,
    agent: Agent,
    prior: Floats,
    traces: Sequence[tuple[inference.Sequence, int | None]],
    free: Collection[str],
) -> tuple[Agent, Floats, float]:
    """`traces` are sequences with their starts. `free` names what is fitted: "prior" and fields of the agent."""
    from scipy.optimize import minimize

    rates = [name for name in BOUNDS if name in free]
    n_goals = len(prior) * ("prior" in free)

    def decoded(point: Floats) -> tuple[Agent, Floats]:
        changes: dict[str, Any] = dict(zip(rates, np.exp(point).tolist(), strict=False))
        return replace(agent, **changes), softmax(point[len(rates) :]) if n_goals else prior

    def run(point: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and its gradient in the prior's logits if each trace keeps to one goal."""
        seekers = {start: Seeker(layers, *decoded(point), start) for start in {start for _, start in traces}}
        passes = [inference.Pass(seekers[start], sequence, recording=False) for sequence, start in traces]
        slopes = sum(found.posterior - found.seeker.prior for found in passes)
        return sum(max(found.log_likelihood, -1e9) for found in passes), np.asarray(slopes)

    def loss(point: Floats) -> tuple[float, Floats]:
        total, slopes = run(point)
        gradient = np.concatenate([np.zeros(len(rates)), slopes[:n_goals]])
        for at in range(len(point) if agent.gamma or "gamma" in free else len(rates)):
            gradient[at] = (total - run(point - STEP * (np.arange(len(point)) == at))[0]) / STEP
        if n_goals:
            shares = decoded(point)[1]
            total += PSEUDO_COUNT * np.log(shares).sum()
            gradient[len(rates) :] += PSEUDO_COUNT * (1 - n_goals * shares)
        progress.show(next(rounds))
        return -total / len(traces), -gradient / len(traces)

    point = np.concatenate([np.log([getattr(agent, name) for name in rates]), np.zeros(n_goals)])
    bounds = [np.log(BOUNDS[name]).tolist() for name in rates] + [[-15.0, 15.0]] * n_goals
    rounds = itertools.count()
    with Progress("Fitting", "rounds") as progress:
        if len(point):
            point = minimize(loss, point, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x
    return *decoded(point), run(point)[0]


def learn_prior(results: Sequence[Recognition]) -> Floats:
    """From each trace's posterior under an even prior."""
    ordered = [sorted(found.intents, key=lambda entry: entry["index"]) for found in results]
    return mixture_weights(np.array([[entry.probability for entry in intents] for intents in ordered]))
