"""The verbs of recognition for an HDDL model: which accounts of the observations, and which method."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from plansight.api.observations.gathering import Seen
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError, LimitError, suggest, warn
from plansight.grammar.names import list_names, split_name
from plansight.grammar.weights import Weights
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.plans import doubts, learning, rejection, sampling
from plansight.runtime.plans.accounts import FAULTS, Watcher
from plansight.runtime.plans.recogniser import EXACT_TURNS, Recogniser
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Fit, FrozenList, Record
from plansight.support.checks import require_choice, require_count

METHODS = ("chart", "exact", "beam", "rejection")
OPTIONS = (*FAULTS, "start", *Given._fields)  # What `**options` stands for, in the verbs below.
MAX_DEPTH = 100


def recognize(
    model: HierarchicalModel,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    depth: int = 1,
    weights: Weights | None = None,
    method: str | None = None,
    beam: int | None = None,
    samples: int | None = None,
    seed: int = 0,
    observed: str | None = None,
    **options: Any,
) -> list[Recognition]:
    model, depth = model.weighted(weights), checked_depth(depth)
    require_choice("method", method or METHODS[0], METHODS, "for an HDDL model or a grammar")
    if (beam is not None and method == "rejection") or (samples is not None and method != "rejection"):
        raise InputError("samples belongs to the method 'rejection', and beam to the others")
    turns = require_count("beam", beam) if beam is not None else EXACT_TURNS if method == "exact" else None
    watcher = Watcher.given(observed, options)
    found: list[Recognition] = []
    for seen in sequences:
        view = watcher.view(model, seen, reading)
        steps = seen.names if isinstance(seen, ActionEvidence) else None
        parts: dict[str, Any] = {"depth": depth, "parameters": view.parameters}
        if method == "rejection":
            rng = np.random.default_rng(require_count("seed", seed, 0))
            sampler = sampling.Sampler(model, rng, depth, searching=False)
            n = rejection.SAMPLES if samples is None else require_count("samples", samples)
            found.append(rejection.reject(sampler, view.accounts, n, steps, observed=observed, **parts))
            continue
        recogniser = Recogniser(model, view.accounts, depth, turns)
        if method == "exact" and not recogniser.posterior.exact:
            raise LimitError("exact inference is past its limit on work here; leave out the method, to use a beam")
        anomalies = view.anomalies(recogniser)
        if anomalies and anomalies[0].reason in doubts.MISMATCHES:
            warn(anomalies[0].reason)
        told = recogniser.observed if isinstance(seen, ActionEvidence) else observed
        found.append(recogniser.result(method, steps, observed=told, anomalies=anomalies, **parts))
    return found


def sample(
    model: HierarchicalModel,
    n: int,
    rng: "np.random.Generator",
    *,
    depth: int = 1,
    weights: Weights | None = None,
    intent: str | Iterable[str] | None = None,
    length: int = sampling.LENGTH,
) -> list[Record]:
    return _sampler(model.weighted(weights), rng, depth, intent, length).traces(n)


def plan(
    model: HierarchicalModel, intent: Any, belief: Any, *, depth: int = 1, weights: Weights | None = None
) -> list[str]:
    """The first plan that a search finds, trying the likeliest methods first."""
    if belief is not None:
        from plansight.runtime.mind.worlds import believed

        world = believed(model, belief)
        assert isinstance(world, HierarchicalModel)
        model = world
    sampler = _sampler(model.weighted(weights), np.random.default_rng(0), depth, intent, sampling.LENGTH)
    return FrozenList(model.name(action) for action in sampling.actions_of(sampler.search(0.0)[1]).tolist())


def fit(
    model: HierarchicalModel,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    weights: Weights | None = None,
    observed: str | None = None,
    **options: Any,
) -> Fit:
    """The weights of the methods, starting from `weights`. Traces are taken to be whole unless `observed` says not."""
    model = model.weighted(weights)
    watcher = Watcher.given(observed or "whole", options)
    # Equal logs are parsed once. Other evidence is keyed by its place, and so equals none.
    logs = [seen.names if isinstance(seen, ActionEvidence) else None for seen in sequences]
    keys = [number if names is None else tuple(names) for number, names in enumerate(logs)]
    counts = Counter(keys)
    firsts = {key: number for number, key in reversed(list(enumerate(keys)))}
    traces = [(watcher.view(model, sequences[n], reading).accounts, counts[key], n) for key, n in firsts.items()][::-1]
    learned, log_likelihood = learning.learn(model, traces)
    return Fit({"weights": Record({name: learned[name] for name in model.methods})}, log_likelihood)


def checked_depth(depth: int) -> int:
    return require_count("depth", depth, 0, MAX_DEPTH)


def _sampler(
    model: HierarchicalModel, rng: "np.random.Generator", depth: int, intent: Any, length: int
) -> sampling.Sampler:
    symbols = None
    if intent is not None:
        symbols = sorted(_symbol(model, name) for name in list_names(intent))
    return sampling.Sampler(model, rng, checked_depth(depth), min(require_count("length", length), 2**30), symbols)


def _symbol(model: HierarchicalModel, name: object) -> int:
    words = split_name(str(name))
    if (task := model.tasks.find(words)) is not None:
        return model.n_actions + task
    if (action := model.actions.find(words)) is None:
        raise InputError(f"'{name}' is no task that the initial ones lead to{suggest(str(name), model.tasks[:5000])}")
    return action
