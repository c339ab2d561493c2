"""Aligning a whole sequence by the beam: where to start, which rates, and the path in bounded memory."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.runtime.alignment import fitting, persistence
from plansight.runtime.alignment._beam import JUMPED
from plansight.runtime.alignment.beam import Beam, Layer, smoothed
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.guessing import Guesser
from plansight.runtime.alignment.sights import sight_arrays, sights
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.support.arrays import Floats, Ints, Words
from plansight.support.progress import Progress

MAX_BYTES = 2**27  # Of layers. Past this, the older half is settled along the best path so far.
OPENING, ROUNDS = 24, 3  # The frames that decide the first state, and how often it is guessed again.
CHANGE = 7.0  # The most nats that later frames say of an atom's first value, before there is a path.
NEIGHBOURS = 200
BELIEVED = 4.6  # Nats: a reading of 0.99.
PILOT_FRAMES = 64, 256  # Of the two paths through the opening frames that rates are counted along.
# Rates that are counted along the whole path call for another, if they explain its steps better by so many nats, and
# so many more for each frame; or if the weight has changed by such a factor.
GAIN, GAIN_A_FRAME, WEIGHT_CHANGE, PASSES = 4.0, 0.02, 1.5, 4


class Route(NamedTuple):
    """For each frame: the state, the two operators that led to it, and its probability."""

    states: Words
    operators: Ints
    confidence: Floats
    log_probability: float
    log_likelihood: float
    exact: bool


def follow(
    model: Model, evidence: AtomEvidence, seeds: Words, timing: Timing, width: int | None, complete: bool = False
) -> Route:
    beam, size, exact = Beam(model, seeds, width, complete), 0, True
    layers: list[Layer] = []
    parts = []
    with Progress("Aligning", "frames", evidence.n_frames) as progress:
        for sight in sights(model, evidence, looking_ahead=not complete):
            layers.append(beam.see(sight, timing))
            progress.show(beam.n_frames)
            if (size := size + layers[-1].n_bytes) > MAX_BYTES and len(layers) > 1:
                settled, places = len(layers) // 2, _path(layers)
                parts.append(_picked(layers, places, settled))
                ancestors = np.arange(len(layers[-1].states))
                for layer in layers[: settled - 1 : -1]:
                    ancestors = layer.routes[ancestors, 0]
                layers[-1].best[ancestors != places[settled - 1]] = -np.inf
                exact &= bool((ancestors == places[settled - 1]).all())
                del layers[:settled]
                size = sum(layer.n_bytes for layer in layers)
    parts.append(_picked(layers, _path(layers), len(layers)))
    states, operators, confidence = map(np.concatenate, zip(*parts, strict=True))
    score = -np.inf if (operators[:, 0] == JUMPED).any() else beam.log_best
    return Route(states, operators, confidence, score, beam.log_likelihood, exact and not beam.expander.pruned)


def first_states(model: Model, evidence: AtomEvidence, width: int | None) -> Words:
    """Guesses at the first frame's state. A path from them shows how long each atom kept its first value, and so which
    frames speak for that."""
    opening, guesser, successors = evidence.excerpt(slice(OPENING)), Guesser(model), model.successors
    hints = sight_arrays(model, opening, 0, opening.n_frames)[2]
    leads = np.zeros(model.n_atoms)
    for row in hints[::-1]:
        leads = leads.clip(-CHANGE, CHANGE) + row
    usual = bits.unpack(model.packed_initial_state, model.n_atoms) - 0.5  # It decides where no frame does.
    # A guess from the first frame alone copies its noise, and would crowd out the others before later frames refute it.
    seeds = [model.packed_initial_state, guesser.guess(leads + usual)[0]]
    if len(hints) == 2:
        seeds.append(guesser.guess(hints[0] + usual)[0])
    for _ in range(ROUNDS):
        route = follow(model, opening, np.unique(seeds, axis=0), fitting.PILOT, width)
        true = bits.unpack(route.states, model.n_atoms)
        acted = (true[1:] != true[:-1]) & (route.operators[1:, :1] != JUMPED)
        untouched = np.vstack([np.ones(model.n_atoms, bool), acted.cumsum(axis=0) == 0])
        seeds.append(guesser.guess((hints * untouched).sum(axis=0) + true[0] - 0.5)[0])
        for state in route.states[1:2]:  # Most actions can be undone, so the first state is often next to the second.
            seeds += [state, *(successors.after(state, op)[0] for op in successors.applicable(state)[:NEIGHBOURS])]
    return np.unique(seeds, axis=0)


def decode(
    model: Model, evidence: AtomEvidence, seeds: Words, given: Given, width: int | None, complete: bool
) -> tuple[Timing, Route]:
    """The rates come from the opening frames. If the whole path then shows another pace, it is sought again."""
    long = evidence.n_frames > PILOT_FRAMES[1]
    timing = fit(model, evidence, seeds, given, width, complete, PILOT_FRAMES[: 1 + long])
    route = follow(model, evidence, seeds, timing, width, complete)
    if given.stay is not None or evidence.n_frames == 1:
        return timing, route
    for _ in range(PASSES - 1):
        counted, steps = given.over(_counted(model, evidence, route)), _steps(route)
        gain = steps @ (_log_chances(counted) - _log_chances(timing))
        steady = 1 / WEIGHT_CHANGE < counted.weight / timing.weight < WEIGHT_CHANGE
        if steady and gain < GAIN + GAIN_A_FRAME * evidence.n_frames:
            break
        timing, route = counted, follow(model, evidence, seeds, counted, width, complete)
    return timing, route


def fit(
    model: Model,
    evidence: AtomEvidence,
    seeds: Words,
    given: Given,
    width: int | None,
    complete: bool,
    lengths: Sequence[int] = PILOT_FRAMES,
) -> Timing:
    """Count along a path through so many opening frames, for each of `lengths` in turn."""
    if given.stay is not None or evidence.n_frames == 1:
        return given.over(Timing())
    # At first the surest reading is tempered to BELIEVED, but by no more than half. To temper modest ones would have
    # the first path ignore them, and they would then be counted as errors.
    doubt = 0.5 - np.nan_to_num(np.abs(evidence.values[: lengths[-1]] - 0.5)).max(initial=0)
    surest = -float(np.log(max(doubt, 1e-4)))
    timing = given.over(fitting.PILOT._replace(weight=min(1.0, max(0.5, BELIEVED / surest))))
    for length in lengths:
        sample = evidence.excerpt(slice(length))
        timing = given.over(_counted(model, sample, follow(model, sample, seeds, timing, width, complete)))
    return timing


def along(model: Model, evidence: AtomEvidence, states: Words) -> Floats:
    """The score of one state in each frame."""
    scores = []
    for sight, state in zip(sights(model, evidence), states, strict=True):
        world = model.successors.worlds(state[None])[0] if len(sight.gains) > 64 * len(state) else state
        scores.append(sight.base + sight.gains[bits.unpack(world, len(sight.gains))].sum())
    return np.array(scores)


def _steps(route: Route) -> Ints:
    """The gaps with no action, one and two. An action that is undone at once is taken for none."""
    first, second = route.operators[1:].T
    same = (route.states[1:] == route.states[:-1]).all(axis=1)
    return np.bincount(np.where(same, 0, 1 + (second >= 0))[first != JUMPED], minlength=3).astype(np.int32)


def _log_chances(timing: Timing) -> Floats:
    stay, skip, _ = timing
    return np.log(np.maximum([stay, (1 - stay) * (1 - skip), (1 - stay) * skip], 1e-12))


def _counted(model: Model, evidence: AtomEvidence, route: Route) -> Timing:
    stays, singles, skips = _steps(route).tolist()
    stay = (stays + fitting.PRIOR_STAYS) / (stays + singles + skips + fitting.PRIOR_STAYS + fitting.PRIOR_MOVES)
    skip = (skips + fitting.PRIOR_SKIPS) / (singles + skips + fitting.PRIOR_SKIPS + fitting.PRIOR_SINGLE_STEPS)
    frames = np.concatenate([np.arange(*window) for window in fitting.windows_of(evidence.n_frames, 1024)])
    return Timing(stay, skip, _weight(model, evidence.excerpt(frames), route.states[frames]))


def _weight(model: Model, evidence: AtomEvidence, states: Words) -> float:
    """The one that makes the atoms' readings calibrated along a path, lowered where their errors persist."""
    own = evidence.atoms < model.n_atoms
    values = evidence.values[:, own].astype(float).clip(max(evidence.clip, 1e-12), 1 - max(evidence.clip, 1e-12))
    true = bits.unpack(states, model.n_atoms)[:, evidence.atoms[own]]
    margins = np.nan_to_num(np.log(values / (1 - values))) * np.where(true, 1, -1)
    misfits = -np.minimum(margins, 0).sum(axis=1)
    low, high = np.quantile(misfits, [0.25, 0.75])
    usual = misfits <= high + 3 * (high - low) + 20  # A burst of garbage says nothing of the other frames.
    margins = margins[usual]
    counts, edges = np.histogram(margins[margins != 0].round(6), 256)  # Equal but for rounding, they have no bins.
    weights = np.geomspace(0.02, 1, 60)
    losses = np.logaddexp(0, -np.outer(weights, edges[1:] + edges[:-1]) / 2) @ counts + 0.5 * np.log2(weights) ** 2
    lasting = persistence.of_misfit(misfits[usual])
    weight = float(weights[losses.argmin()] * lasting**-fitting.NOISE_POWER)
    return 1.0 if weight > fitting.TRUSTED else weight


def _path(layers: list[Layer]) -> list[int]:
    places = [int(layers[-1].best.argmax())]
    for layer in layers[:0:-1]:
        places.append(int(layer.routes[places[-1], 0]))
    return places[::-1]


def _picked(layers: list[Layer], places: list[int], count: int) -> tuple[Words, Ints, Floats]:
    chosen = list(islice(zip(layers, places, smoothed(layers), strict=True), count))
    states = np.array([layer.states[place] for layer, place, _ in chosen])
    operators = np.array([layer.routes[place, 1:] for layer, place, _ in chosen])
    return states, operators, np.array([min(1.0, chances[place]) for _, place, chances in chosen])
