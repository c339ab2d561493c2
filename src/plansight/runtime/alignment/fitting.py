"""Fitting `stay`, `skip` and `weight` to one sequence, at a cost that is bounded whatever its length.

A Viterbi pass under loose rates picks the few states a frame that matter. EM then runs on that lattice, for several
weights side by side. The likeliest weight calibrates the evidence. It is lowered further where errors persist from
frame to frame, since a run of such frames says less than as many independent ones would. EM takes such errors for
skipped steps, so `skip` is lowered with it. Too high a weight then invents visits and too low a one loses them, by
amounts that depend on the graph, so last it is moved until the best path has about as many moves as `stay` foresees.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from plansight.runtime.alignment import persistence
from plansight.runtime.alignment._lattice import Lattice
from plansight.runtime.alignment.trellis import LANES, WORTH_A_THREAD, Task, Trellis
from plansight.runtime.alignment.viterbi import best_paths
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.threads import map_on_threads
from plansight.support.arrays import Array, Floats, Ints
from plansight.support.checks import require_probability, require_weight

WINDOW = 256  # Frames. A longer sequence is sampled in windows of this length.
MAX_FRAMES = 2048
MAX_SCORES = 2**25  # Frames × nodes in the sample, which keeps it short on a large graph.
NODES_KEPT = 16
ITERATIONS, CONVERGED = 24, 0.05  # EM stops after so many steps, or at so small a gain in nats.
WEIGHTS = 4.0 / 2.0 ** np.arange(LANES)  # As the lattice has them.
PILOT = Timing(stay=0.5, skip=0.1)
# The priors, as counts of gaps: stay is near a half, and skip near a twentieth.
PRIOR_STAYS, PRIOR_MOVES = 0.5, 0.5
PRIOR_SKIPS, PRIOR_SINGLE_STEPS = 0.1, 1.9
PRIOR_OCTAVES = 1.0  # The standard deviation of log2(weight) about 0.
TRUSTED = 0.7  # A weight above this is within the estimate's own error of 1.
# These were chosen with `benchmarks/accuracy.py tune`. First, the powers of the errors' persistence that temper the
# evidence: for decoding, and for reading the rates.
NOISE_POWER, BURST_POWER = 0.41, 0.9
RATE_NOISE_POWER, RATE_BURST_POWER = 0.65, 1.05
SLACK = 1.5  # Misfit that outlasts the noise's persistence, to this power, is put down to bursts of wrong states.
COUNT_ERROR = 0.06  # To bring the path's number of moves this much nearer to the rate's is worth an octave of weight.
LEAST_GROWTH = 0.15  # Of the number of moves, for each octave of weight.
LASTING = 2.0  # Frames. Errors that persist for longer have the weight matched to the rate.
PASSES = 4
MANY_MOVES, NO_SKIPS = 50, 0.8  # A whole sequence with so many moves, and fewer skips expected, has none.


class Given(NamedTuple):
    """The parts of a Timing that the user set. Giving `stay` makes the other two default to 0 and 1."""

    stay: float | None = None
    skip: float | None = None
    weight: float | None = None

    def check(self) -> None:
        require_probability("stay", self.stay)
        require_probability("skip", self.skip)
        if self.weight is not None:
            require_weight(self.weight)

    def over(self, timing: Timing) -> Timing:
        return Timing(*(float(a if given is None else given) for a, given in zip(timing, self, strict=True)))


class Survey(NamedTuple):
    """What the pilot's pass leaves of a window."""

    path: Ints
    sketch: Array
    lattice: Lattice


def fit(chain: Chain, evidence: Evidence, start: int | None, given: Given, jobs: int | None = 1) -> Timing:
    if given.stay is not None or evidence.n_frames == 1:
        return given.over(Timing())
    windows = windows_of(evidence.n_frames, min(MAX_FRAMES, max(32, MAX_SCORES // chain.n_nodes)))
    size = sum(b - a for a, b in windows)
    jobs = jobs if size * chain.n_nodes >= WORTH_A_THREAD else 1
    return fit_windows(chain, evidence, windows, start, given, evidence.n_frames - size < 8, jobs)


def fit_windows(
    chain: Chain,
    evidence: Evidence,
    windows: list[tuple[int, int]],
    start: int | None,
    given: Given,
    whole: bool = False,
    jobs: int | None = 1,
) -> Timing:
    """From these stretches of frames, of which none need follow from the one before.

    If they are the `whole` sequence and show no skip, none is allowed for, which halves the cost of every sweep.
    """
    pilot = given.over(PILOT)
    for _ in range(1 if len(windows) == 1 else PASSES):
        tasks = [Task(evidence.excerpt(slice(a, b)), pilot, None if a else start) for a, b in windows]
        timing, lattices = _fit_once(map_on_threads(partial(_survey, chain, given), tasks, jobs), given, whole)
        if timing.weight > 0.85 * pilot.weight:
            break
        # The pilot's settings chose the lattice, and proved far off.
        pilot = given.over(Timing(min(max(timing.stay, 0.1), 0.9), max(timing.skip, 0.02), timing.weight))
    if not lattices:
        return timing
    return timing._replace(weight=_matching_weight(lattices, sum(b - a - 1 for a, b in windows), timing))


def windows_of(n_frames: int, budget: int) -> list[tuple[int, int]]:
    """Evenly spread, and no more than `budget` frames in all."""
    count = -(-min(n_frames, budget) // WINDOW)
    length = min(n_frames, budget) // count
    return [(start, start + length) for start in np.linspace(0, n_frames - length, count).astype(int).tolist()]


def _survey(chain: Chain, given: Given, task: Task) -> Survey:
    trellis = Trellis(chain, [task], np.float32, whole=True)
    path, scores = best_paths(trellis, check=False)[0], trellis.node_scores()
    lattice = Lattice(chain.forward, trellis.rows, scores, task.timing, NODES_KEPT, given.weight or WEIGHTS[0])
    return Survey(path, persistence.sketch(scores), lattice)


def _fit_once(surveys: list[Survey], given: Given, whole: bool) -> tuple[Timing, list[Lattice]]:
    """The timing, and the lattices too if errors persist."""
    path, lattices = np.concatenate([survey.path for survey in surveys]), [survey.lattice for survey in surveys]
    stay, skip, likelihoods = _expectation_maximisation(lattices, path, given)
    if given.weight is not None:
        return Timing(float(stay[0]), float(skip[0]), given.weight), []

    best = _summit(likelihoods - 0.5 * (np.log2(WEIGHTS) / PRIOR_OCTAVES) ** 2)
    calibrated, residuals = float(WEIGHTS[0] / 2**best), np.concatenate([lattice.residuals() for lattice in lattices])
    misfit = persistence.of_misfit(residuals[:, round(best)])
    if misfit > 1.5:  # The path follows part of each burst. At a lower weight it does not, and the whole burst shows.
        misfit = max(misfit, persistence.of_misfit(residuals[:, min(round(best) + 4, LANES - 1)]))
    noise = persistence.of_noise(np.concatenate([survey.sketch for survey in surveys]), path) or misfit
    if noise**2 < misfit:  # Bursts alone make neighbouring frames this much alike.
        noise = 1.0
    # An error that outlasts a visit favours other states in the next, so it counts only for the visit's length.
    misfit = min(misfit, 1 / max(1 - float(stay[round(best)]), 0.01))
    bursts = max(1, misfit / noise**SLACK)
    lasting = noise * bursts
    # Noise that persists also makes the evidence look more reliable than it says, so little of that is believed.
    trusted = min(calibrated, calibrated ** max(0.15, 1 / lasting))
    weight = trusted * noise**-NOISE_POWER * bursts**-BURST_POWER
    # Rates are read where the evidence is tempered in full. Decoding there would lose short visits.
    lane = np.log2(WEIGHTS[0] / min(weight, trusted * noise**-RATE_NOISE_POWER * bursts**-RATE_BURST_POWER))
    stay_there, skip_there = (float(np.interp(lane, np.arange(LANES), rate)) for rate in (stay, skip))
    moves = (1 - stay_there) * len(path)
    if whole and moves >= MANY_MOVES and moves * max(skip_there, skip[round(best)]) < NO_SKIPS:
        skip_there = 0.0
    timing = given.over(Timing(stay_there, skip_there / lasting**2, 1.0 if weight > TRUSTED else weight))
    return timing, lattices if lasting > LASTING else []


def _matching_weight(lattices: list[Lattice], n_gaps: int, timing: Timing) -> float:
    """A weight near `timing.weight` at which the best path moves as often as `timing.stay` says."""
    moves = np.sum([lattice.count_moves(timing.stay, timing.skip) for lattice in lattices], axis=0)
    lanes = np.linspace(np.log2(WEIGHTS[0]), LANES - 1, 41)  # From a weight of 1 down.
    octaves = np.log2(WEIGHTS[0] / timing.weight) - lanes
    excess = np.interp(lanes, np.arange(LANES), np.log((moves + 1) / ((1 - timing.stay) * n_gaps + 1)))
    # The lattice was chosen near this weight, and lacks many of the visits that a higher one would make.
    least = excess[np.abs(octaves).argmin()] + LEAST_GROWTH * octaves
    excess = np.where(octaves > 0, np.maximum(excess, least), excess)
    return float(WEIGHTS[0] / 2 ** lanes[((excess / COUNT_ERROR) ** 2 + octaves**2).argmin()])


def _expectation_maximisation(lattices: list[Lattice], path: Ints, given: Given) -> tuple[Floats, Floats, Floats]:
    """For each lane: stay, skip and the log-likelihood. Steps are lengthened, as plain EM creeps on weak evidence."""
    moves = np.count_nonzero(np.diff(path))
    odds = np.array([[(len(path) - moves) / (moves + 1)], [PRIOR_SKIPS / PRIOR_SINGLE_STEPS]]).repeat(LANES, axis=1)
    before = np.full(LANES, -np.inf)
    for iteration in range(ITERATIONS):
        stay, skip = _rates(odds, given)
        rates, counts = np.array([stay, (1 - stay) * (1 - skip), (1 - stay) * skip]), np.zeros((4, LANES))
        for lattice in lattices:
            lattice.expect(rates, counts)
        stays, steps, skips, likelihoods = counts
        better = np.array([stays + PRIOR_STAYS, skips + PRIOR_SKIPS])
        better /= np.array([steps + skips + PRIOR_MOVES, steps + PRIOR_SINGLE_STEPS])
        if (likelihoods - before)[_lanes_in_use(likelihoods)].max() < CONVERGED:
            break
        odds, before = better * np.clip(better / odds, 0.5, 2) ** (0.8 if iteration else 0), likelihoods
    return *_rates(better, given), likelihoods


def _lanes_in_use(likelihoods: Floats) -> slice:
    best = int(likelihoods.argmax())
    return slice(best, max(best, 2) + 3)


def _rates(odds: Floats, given: Given) -> tuple[Floats, Floats]:
    stay, skip = odds / (1 + odds)
    return stay, skip if given.skip is None else np.full(LANES, given.skip)


def _summit(heights: Floats) -> float:
    """Where a parabola through the highest point and its neighbours peaks."""
    top = int(heights.argmax())
    if top in (0, len(heights) - 1):
        return top
    before, at, after = heights[top - 1 : top + 2].tolist()
    return float(top + 0.5 * (after - before) / max(2 * at - before - after, 1e-12))
