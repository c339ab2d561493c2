"""Reasons to doubt an alignment: evidence that is not about this model at all, and stretches that fit it badly."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from plansight.runtime.alignment import persistence
from plansight.runtime.alignment.trellis import LANES, Task, Trellis
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.numeric import quantiles, scatter
from plansight.support.arrays import Array, Flags, Floats, Ints

MISMATCH = (
    "the evidence fits the model no better than it would with its columns shuffled; "
    "check that the domain, the problem and the order of the columns are the right ones"
)
POOR_FIT = "these frames fit the model far worse than the rest"
CONTRADICTED = "the readings of {} are against the trace all this time; the domain may lack the action that changed it"
MAX_REGRET = 1e4

MIN_FRAMES, FIRST_LOOK, LAST_LOOK = 8, 24, 648
MAX_SCORES = 2**22  # Frames × nodes of the longest look.
SURE = 5.5  # Standard deviations above the shuffles at which looking stops.
SURE_SHARE = 0.45  # Or, share of their misfit that the real order must be rid of.
SURE_MARGIN = 0.16  # Or, share of it by which the real order must beat the best of them.
ENOUGH = 3.2  # Standard deviations, for the last look at a long sequence with many columns.
ENOUGH_SHARE = 0.22  # Or, share of their misfit, if the real order also beats each of them.
SURPRISE = 9.0  # Nats by which a stretch must be less likely than any that chance would give.
MIN_EXCESS = 8.0  # Nats of misfit that it must have beyond the rest's.
LASTING = 12  # Frames for which an atom must be contradicted, beyond four times as long as most atoms ever are.
SLOPES = np.geomspace(0.02, 2, 16)[:, None]  # At which Chernoff's bound is tried.


def is_mismatched(chain: Chain, task: Task, states: Ints, regret: Floats) -> bool:
    """Compare the best path's score with those of column shuffles, on more frames each time until it stands out."""
    evidence = task.evidence
    if evidence.n_frames < MIN_FRAMES or evidence.n_columns < 2 or regret.mean() < 0.2:
        return False
    # Frames that repeat a reading fit any order of the columns, so most of them are passed over.
    stride = max(1, round(0.3 / max(1 - task.timing.stay, 0.02)))
    if evidence.kind == "atoms":  # Shuffled atoms make impossible states, so even repeats tell.
        stride = min(stride, evidence.n_frames // (2 * FIRST_LOOK) + 1)
    frames = np.arange(0, evidence.n_frames, stride)
    orders = [None, *shuffles(evidence.n_columns)]
    timing = Timing(min(task.timing.stay, 0.7), task.timing.skip * (task.timing.skip > 0.05), task.timing.weight)
    longest = min(len(frames), max(FIRST_LOOK, MAX_SCORES // chain.n_nodes), LAST_LOOK)
    misfits, done = np.zeros(LANES), 0
    while done < longest:
        look = frames[done : min(longest, max(FIRST_LOOK, 3 * done))]
        part = evidence.excerpt(look)
        tasks = [Task(part.excerpt(slice(None), order), timing) for order in orders]
        trellis = Trellis(chain, tasks, np.float32, rolling=True)
        trellis.run(check=False)
        ceiling = timing.weight * tasks[0].evidence.ceiling().sum()
        misfits += ceiling - np.maximum(trellis.peaks, -MAX_REGRET).sum(axis=0)
        done += len(look)
        usual = misfits[1:].mean()
        # Seven shuffles may agree by chance, so their spread is taken to be at least that of a count.
        spread = max(misfits[1:].std(ddof=1), 0.35 * abs(usual) ** 0.5)
        lead, margin = usual - misfits[0], misfits[1:].min() - misfits[0]
        if lead > SURE * spread or (done >= FIRST_LOOK and (lead > SURE_SHARE * usual or margin > SURE_MARGIN * usual)):
            return False
    if margin >= 0 and lead > ENOUGH_SHARE * usual:
        return False
    if np.count_nonzero(np.diff(states)) < 2 and regret.mean() < 1:
        return False
    # Little is asked of a few steps, or of a few columns, many of whose orders are as good as the right one.
    steps = done if stride == 1 else 0.6 * done
    return bool(lead < ENOUGH * spread * np.clip((steps - 4) / 28, 0.1, 1) * min(1, evidence.n_columns / 16))


@lru_cache(1)
def shuffles(n_columns: int) -> Ints:
    return scatter(LANES - 1, n_columns).argsort().astype(np.int32)


def poor_stretches(regret: Floats) -> list[tuple[int, int]]:
    """Runs of high regret that a sequence of the other frames' regrets would hardly ever hold."""
    if (found := _stretches(regret, regret)) or len(regret) < 4 * MIN_FRAMES:
        return found
    # Quartiles cannot tell what is usual beside a stretch of over a quarter of all, so the best quarter stands for it.
    # Picking that flatters the contrast, which must then be stark.
    size, totals = len(regret) // 4, np.append(0, regret.cumsum())
    means = (totals[size:] - totals[:-size]) / size
    best = int(means.argmin())
    if means.max() < 2 + 3 * means[best]:
        return []
    return [
        (start, end)
        for start, end in _stretches(regret, regret[best : best + size])
        if end - start >= size
        and quantiles(regret[start:end], [0.5])[0] > 2 + 4 * np.delete(regret, np.s_[start:end]).mean()
    ]


def contradicted(values: Array, true: Flags) -> tuple[int, int, int] | None:
    """A column whose readings are against the path for far longer than the others' ever are, and from where to where.

    One atom that the domain cannot change adds too little to a noisy frame's misfit to show there.
    """
    wrong = np.abs(values - true)
    totals = np.vstack([np.zeros(true.shape[1]), (1.0 * (wrong > 0.7) - (wrong < 0.5)).cumsum(axis=0)])
    heights = totals - np.minimum.accumulate(totals)
    longest = heights.max(axis=0)
    column = int(longest.argmax())
    if longest[column] < LASTING + 4 * np.sort(longest)[3 * (len(longest) - 1) // 4]:
        return None
    end = int(heights[:, column].argmax())
    return column, int(np.flatnonzero(heights[:end, column] == 0)[-1]), end


def _stretches(regret: Floats, sample: Floats) -> list[tuple[int, int]]:
    low, middle, high = quantiles(sample, [0.25, 0.5, 0.75])
    usual = float(sample[sample <= high + 3 * (high - low)].mean())
    found = [_tightened(regret, *span, usual) for span in _excursions(regret - usual - max(1.0, middle - low))[:100]]
    rest = np.ones(len(regret), bool)
    for start, end in found:
        rest[start:end] = False
    # Judge the weakest first. Each that fails joins the rest, against which the stronger ones are then judged.
    kept, judged = [], 0
    for start, end in reversed(found):
        if (count := int(np.count_nonzero(rest))) >= max(MIN_FRAMES, 1.02 * judged):
            surprise, judged = _judge(regret[rest][:4096]), count
        if judged and surprise(regret[start:end]) > SURPRISE + np.log(len(regret)):
            kept.append((start, end))
        else:
            rest[start:end] = True
    return sorted(kept)


def _tightened(regret: Floats, start: int, end: int, usual: float) -> tuple[int, int]:
    """Cut the ends that are much nearer to the usual level than to the stretch's own."""
    for _ in range(3):
        inner = _excursions(regret[start:end] - (0.6 * usual + 0.4 * regret[start:end].mean()))
        if not inner:
            break
        first, last = inner[0]
        if (regret[start + first : start + last] - usual).sum() < 0.4 * (regret[start:end] - usual).sum():
            break
        start, end = start + first, start + last
    return start, end


def _excursions(excess: Floats) -> list[tuple[int, int]]:
    """Stretches with a large sum, the largest first: from where the running sum leaves its floor to its peak."""
    total = np.concatenate([[0], excess.cumsum()])
    found: list[tuple[float, int, int]] = []
    pending = [(0, len(excess))]
    while pending and len(found) < 200:
        first, last = pending.pop(0)
        heights = total[first : last + 1] - np.minimum.accumulate(total[first : last + 1])
        end = int(heights.argmax())
        if heights[end] > MIN_EXCESS:
            start = first + int(np.flatnonzero(heights[:end] == 0)[-1])
            found.append((float(heights[end]), start, first + end))
            pending += [(first, start), (first + end, last)]
    return [(start, end) for _, start, end in sorted(found, reverse=True)]


def _judge(sample: Floats) -> Callable[[Floats], float]:
    """A stretch's surprise: Chernoff's bound on −log P(as many frames drawn from the sample have so high a sum), and
    less where errors last."""
    slopes = SLOPES / max(1.0, float(sample.std()))
    # A Gaussian kernel about each value allows for those that so small a sample has missed.
    moments = slopes[:, 0] * sample.max() + np.log(np.exp(slopes * (sample - sample.max())).mean(axis=1))
    moments += 0.5 * (slopes[:, 0] * max(0.5, 0.5 * float(sample.std()))) ** 2
    lasting = persistence.of_misfit(sample)
    return lambda stretch: float((slopes[:, 0] * stretch.sum() - len(stretch) * moments).max()) / lasting
