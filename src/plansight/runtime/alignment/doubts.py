"""Reasons to doubt an alignment: evidence that is not about this model at all, and stretches that fit it badly."""

import numpy as np

from plansight.arrays import Floats, Ints
from plansight.runtime.alignment.trellis import LANES, Task, Trellis
from plansight.runtime.behaviour.chain import Chain, Timing

MISMATCH = (
    "the evidence fits the model no better than it would with its columns shuffled; "
    "check that the domain, the problem and the order of the columns are the right ones"
)
POOR_FIT = "these frames fit the model far worse than the rest"
MAX_REGRET = 1e4

MIN_FRAMES, FIRST_LOOK = 8, 24
MAX_SCORES = 2**22  # Frames × nodes of the longest look.
SURE = 6.0  # Standard deviations above the shuffles at which looking stops.
ENOUGH = 3.0  # The same, for the last look at a long sequence with many columns.
SURPRISE = 9.0  # Nats by which a stretch must be less likely than any that chance would give.
MIN_EXCESS = 8.0  # Nats of misfit that it must have beyond the rest's.


def is_mismatched(chain: Chain, task: Task, states: Ints, regret: Floats) -> bool:
    """Compare the best path's score with those of column shuffles, on more frames each time until it stands out."""
    evidence = task.evidence
    if evidence.n_frames < MIN_FRAMES or evidence.n_columns < 2 or regret.mean() < 0.2:
        return False
    # Frames that repeat a reading fit any order of the columns, so they are passed over.
    frames = np.arange(evidence.n_frames)
    if task.timing.stay > 0.5:
        frames = frames[:: round(0.5 / max(1 - task.timing.stay, 0.02))]
    rng = np.random.default_rng(0)
    orders = [None, *(rng.permutation(evidence.n_columns).astype(np.int32) for _ in range(LANES - 1))]
    timing = Timing(min(task.timing.stay, 0.5), task.timing.skip * (task.timing.skip > 0.05), task.timing.weight)
    longest = min(len(frames), max(FIRST_LOOK, MAX_SCORES // chain.n_nodes), 1536)
    gains, done = np.zeros(LANES), 0
    while done < longest:
        look = frames[done : min(longest, max(FIRST_LOOK, 3 * done))]
        trellis = Trellis(chain, [Task(evidence.excerpt(look, order), timing) for order in orders], np.float32)
        trellis.run(keep=False, check=False)
        gains += np.maximum(trellis.peaks, -MAX_REGRET).sum(axis=0)
        done += len(look)
        lead, spread = gains[0] - gains[1:].mean(), gains[1:].std(ddof=1)
        if lead > SURE * spread:
            return False
    if np.count_nonzero(np.diff(states)) < 2 and regret.mean() < 1:
        return False
    return bool(spread > 1e-3 and lead < ENOUGH * spread * min(1, done / 48) * min(1, evidence.n_columns / 30))


def poor_stretches(regret: Floats) -> list[tuple[int, int]]:
    """Runs of high regret that a sequence of the other frames' regrets would hardly ever hold."""
    low, middle, high = np.quantile(regret, [0.25, 0.5, 0.75]).tolist()
    level = float(regret[regret <= high + 1.5 * (high - low)].mean() + max(1.0, middle - low))
    found: list[tuple[int, int]] = []
    rest = np.ones(len(regret), bool)
    for start, end in _excursions(regret - level)[:100]:
        rest[start:end] = False
        found.append((start, end))
    # Judge the weakest first. Each that fails joins the rest, against which the stronger ones are then judged.
    kept = []
    for start, end in reversed(found):
        if _surprise(regret[start:end], regret[rest]) > SURPRISE + np.log(len(regret)):
            kept.append((start, end))
        else:
            rest[start:end] = True
    return sorted(kept)


def _excursions(excess: Floats) -> list[tuple[int, int]]:
    """Stretches with a large sum, the largest first: from where the running sum leaves its floor to its peak."""
    total = np.concatenate([[0], excess.cumsum()])
    found, pending = [], [(0, len(excess))]
    while pending and len(found) < 200:
        first, last = pending.pop(0)
        heights = total[first : last + 1] - np.minimum.accumulate(total[first : last + 1])
        end = int(heights.argmax())
        if heights[end] > MIN_EXCESS:
            start = first + int(np.flatnonzero(heights[:end] == 0)[-1])
            found.append((float(heights[end]), start, first + end))
            pending += [(first, start), (first + end, last)]
    return [(start, end) for _, start, end in sorted(found, reverse=True)]


def _surprise(stretch: Floats, rest: Floats) -> float:
    """Chernoff's bound on −log P(as many frames drawn from the rest have so high a sum)."""
    if len(rest) < MIN_FRAMES:
        return 0.0
    sample = rest[:: len(rest) // 4096 + 1]
    slopes = np.geomspace(0.02, 2, 16)[:, None] / max(1.0, float(sample.std()))
    # A Gaussian kernel about each value allows for those that so small a sample has missed.
    moments = np.logaddexp.reduce(slopes * sample, axis=1) - np.log(len(sample))
    moments += 0.5 * (slopes[:, 0] * max(0.5, 0.5 * float(sample.std()))) ** 2
    return float((slopes[:, 0] * stretch.sum() - len(stretch) * moments).max())
