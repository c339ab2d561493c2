"""What every goal recogniser returns."""

from collections.abc import Callable
from typing import Any

import numpy as np

from plansight.errors import UnexplainedError, warn
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.numeric import log, runs, softmax
from plansight.runtime.recognition import Recognition, named_actions
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Flags, Floats

KEYS = ("agent", "parameters", "log_likelihood", "retrospective", "subgoals", "states", "state_indices", "confidence")
WRONG = "this does not fit what came before under any goal, and is taken to be a mistake in the log"
MISMATCH = (
    "most of these actions fit no goal better than actions at random would; "
    "check the problem, the goals, and the order of the entries or columns"
)
NOT_WHOLE = "the observations do not end at any of the goals, so they are not whole; leave out --observed"
MIN_STEPS = 8


def answer(
    method: str,
    exact: bool,
    goals: Goals,
    posterior: Floats,
    reachable: Flags,
    next_actions: Callable[[], Floats] | None,
    steps: list[str] | None = None,
    **parts: Any,
) -> Recognition:
    named = None if next_actions is None else lambda: named_actions(goals.model, next_actions())
    unreachable = FrozenList(FrozenList(goals.intents[at]) for at in np.flatnonzero(~reachable).tolist())
    parts = {"unreachable": unreachable, "next_actions": named} | dict.fromkeys(KEYS) | parts
    return Recognition(method, exact, goals.intents, posterior, goals.indices, steps, **parts)


def posteriors(scores: Floats, prior: Floats) -> Floats:
    """From rows of log-likelihoods. They are rounded, so that goals tie when only the order of a sum parts them."""
    scores = scores.round(6) + log(prior)
    if not np.isfinite(scores.max(axis=1)).all():
        raise UnexplainedError("after these actions none of the goals can be reached")
    return softmax(scores)


def wrong_entries(wrong: Flags) -> list[Record]:
    """Runs of them as anomalies. If there is little else, that is one anomaly and a warning."""
    if len(wrong) >= MIN_STEPS and wrong.mean() > 0.6:
        warn(MISMATCH)
        return FrozenList([Record(start=0, end=len(wrong), reason=MISMATCH)])
    return FrozenList(Record(start=start, end=end, reason=WRONG) for start, end in runs(wrong).tolist())
