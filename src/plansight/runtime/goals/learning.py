"""The prior and the agent's parameters that make a set of traces likeliest. Their goals need not be known."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from plansight.runtime.goals import inference
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.layers import Layers
from plansight.runtime.goals.seeker import TINY, Seeker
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
    # Where each trace keeps to one goal, its likelihood is linear in the prior, so one pass serves for every prior.
    linear = "prior" in free and not (agent.gamma or "gamma" in free)
    n_logits = len(prior) * ("prior" in free and not linear)
    rounds = itertools.count()

    def run(actor: Agent, shares: Floats) -> tuple[float, Floats]:
        """The log-likelihood; and for each trace and goal, the posterior over the prior."""
        seekers = {start: Seeker(layers, actor, shares, start) for start in {start for _, start in traces}}
        passes = [inference.Pass(seekers[start], sequence, recording=False) for sequence, start in traces]
        ratios = np.array([found.posterior / np.maximum(found.seeker.prior, TINY) for found in passes])
        return sum(max(found.log_likelihood, -1e9) for found in passes), ratios

    def judged(point: Floats) -> tuple[Agent, Floats, float]:
        """The loss is at the best prior, unless that is given or is part of the point."""
        changes: dict[str, Any] = dict(zip(rates, np.exp(point).tolist(), strict=False))
        actor, shares = replace(agent, **changes), softmax(point[len(rates) :]) if n_logits else prior
        total, ratios = run(actor, shares)
        if linear:
            shares = mixture_weights(ratios)
            total += np.log(ratios @ shares).sum()
        if "prior" in free:
            total += PSEUDO_COUNT * np.log(shares).sum()
        progress.show(next(rounds))
        return actor, shares, -total / len(traces)

    def loss(point: Floats) -> float:
        return judged(point)[2]

    point = np.concatenate([np.log([getattr(agent, name) for name in rates]), np.zeros(n_logits)])
    bounds = [(math.log(BOUNDS[name][0]), math.log(BOUNDS[name][1])) for name in rates] + [(-15.0, 15.0)] * n_logits
    with Progress("Fitting", "rounds") as progress:
        if len(point):
            point = minimize(loss, point, method="L-BFGS-B", bounds=bounds, tol=1e-5, options={"eps": STEP}).x
        actor, shares, _ = judged(point)
    return actor, shares, run(actor, shares)[0]


def learn_prior(results: Sequence[Recognition]) -> Floats:
    """From each trace's posterior under an even prior."""
    ordered = [sorted(found.intents, key=lambda entry: entry["index"]) for found in results]
    return mixture_weights(np.array([[entry.probability for entry in intents] for intents in ordered]))
