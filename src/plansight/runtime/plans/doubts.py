"""Observations that the best derivation does not account for."""

import numpy as np

from plansight.compiler.tasks.graph import TaskGraph
from plansight.runtime.alignment import doubts
from plansight.runtime.alignment.fitting import PILOT
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.numeric import runs
from plansight.runtime.plans.frames import Frames
from plansight.runtime.plans.observers import Log
from plansight.runtime.plans.recogniser import Recogniser
from plansight.runtime.results import FrozenList, Record

WRONG_ENTRIES = "these entries are no part of the likeliest plan"
MISMATCH = (
    "most of the observations are no part of any one plan; check that the domain and the problem are the right ones"
)
MISMATCHES = (MISMATCH, doubts.MISMATCH)
MIN_ENTRIES = 4
SHUFFLES, SHUFFLED_FRAMES = 3, 40


def in_log(recogniser: Recogniser, log: Log) -> list[Record]:
    if log.sure:
        return FrozenList()
    wrong = log.wrong(*recogniser.done())
    if len(wrong) >= MIN_ENTRIES and wrong.mean() > 0.5:
        return FrozenList([Record(start=0, end=len(wrong), reason=MISMATCH)])
    return FrozenList(Record(start=start, end=end, reason=WRONG_ENTRIES) for start, end in runs(wrong).tolist())


def in_frames(recogniser: Recogniser, frames: Frames, timing: Timing, from_start: bool) -> list[Record]:
    evidence, progression, (actions, seen) = frames.evidence, recogniser.progression, recogniser.done()
    states = progression.packed_states(progression.after_each(actions))
    last = np.zeros(evidence.n_frames, int)
    last[seen[seen >= 0]] = np.flatnonzero(seen >= 0) + 1
    score, last = frames.camera(timing, from_start).score, np.maximum.accumulate(last)
    along = [score(frame, states[at : at + 1])[0] for frame, at in enumerate(last)]
    regret = np.clip(evidence.ceiling() - along, 0, doubts.MAX_REGRET)
    if isinstance(frames.graph, TaskGraph):
        mismatched = doubts.is_mismatched(random_walker(frames.graph), Task(evidence, timing), last, regret)
    else:
        mismatched = evidence.n_frames >= doubts.MIN_FRAMES and regret.mean() > 1 and _is_mismatched(frames, timing)
    spans = [(0, evidence.n_frames)] if mismatched else doubts.poor_stretches(regret)
    reason = doubts.MISMATCH if mismatched else doubts.POOR_FIT
    return FrozenList(Record(start=start, end=end, reason=reason) for start, end in spans)


def _is_mismatched(frames: Frames, timing: Timing) -> bool:
    """With no graph, a few frames are recognised as they are and with their columns shuffled."""
    evidence, rng = frames.evidence, np.random.default_rng(0)
    look = np.arange(0, evidence.n_frames, max(1, round(0.3 / max(1 - timing.stay, 0.02))))[:SHUFFLED_FRAMES]
    orders = [None, *(rng.permutation(evidence.n_columns).astype(np.int32) for _ in range(SHUFFLES))]
    trials = (frames.trial(evidence.excerpt(look, order), PILOT, False) for order in orders)
    ceiling = evidence.excerpt(look).ceiling().sum()
    real, *shuffled = (ceiling - trial.posterior.log_likelihood if trial else np.inf for trial in trials)
    return evidence.n_columns > 1 and bool(real > 0.75 * np.mean(shuffled))
