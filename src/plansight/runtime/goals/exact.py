"""Inverse planning on the state graph."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from plansight.errors import InputError, UnexplainedError
from plansight.runtime.alignment import align
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.graph_trace import GraphTrace
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.actions import ActionEvidence, require_observed
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals import filtering, readings
from plansight.runtime.goals.answer import NOT_WHOLE, answer, wrong_entries
from plansight.runtime.goals.inference import FrameSequence, Pass, Sequence
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import frozen
from plansight.support.checks import require_probability

METHOD = "inverse-planning"
# On few frames the fitted rates are mostly their prior's. If they are low, one action a frame is tried too.
BRISK, SHORT = 0.35, 200


@dataclass(frozen=True)
class Viewing:
    """What the user says of how the observations came about. `observed` and `noise` are for actions, and `timing` for
    frames; of it, `stay` also serves probabilities of actions.
    """

    observed: str | None = None
    noise: float | None = None
    timing: Given = field(default_factory=Given)

    def __post_init__(self) -> None:
        require_observed(self.observed)
        require_probability("noise", self.noise)
        self.timing.check()


def recognise(seeker: Seeker, evidence: ActionEvidence | Evidence, viewing: Viewing) -> Recognition:
    if isinstance(evidence, ActionEvidence):
        found = read_actions(seeker, evidence, viewing)
        lapses = found.sequence.lapses
        parts = {"steps": evidence.names, "observed": readings.name_of(found, viewing.observed)}
        settings = {"missed": lapses.missed, "noise": lapses.wrong, "stay": lapses.repeated}
        anomalies = wrong_entries(readings.forced(found, evidence))
        return _answer(found, not lapses.repeated, lambda: None, settings, anomalies=anomalies, **parts)
    trace, found = _read_frames(seeker, evidence, viewing)
    check = partial(evidence.check_seal, trace.indices)
    return _answer(found, True, check, found.sequence.timing._asdict(), anomalies=lambda: trace.anomalies)


def sequence_of(seeker: Seeker, evidence: ActionEvidence | Evidence, viewing: Viewing) -> Sequence:
    """The observations under their best reading."""
    if isinstance(evidence, ActionEvidence):
        return read_actions(seeker, evidence, viewing).sequence
    return _read_frames(seeker, evidence, viewing)[1].sequence


def read_actions(seeker: Seeker, evidence: ActionEvidence, viewing: Viewing) -> Pass:
    stay, *others = viewing.timing
    if others != [None, None] or (stay and evidence.names is not None):
        raise InputError("stay, skip and weight are about frames; for actions there are observed and noise")
    return _explained(readings.read_log(seeker, evidence, viewing.observed, viewing.noise, stay))


def _read_frames(seeker: Seeker, evidence: Evidence, viewing: Viewing) -> tuple[GraphTrace, Pass]:
    """An alignment, which knows of no goal, fits the timing and finds what the domain cannot explain."""
    if viewing.noise is not None or viewing.observed == "gaps":
        raise InputError("gaps and noise are about actions; for states and atoms there are skip, clip and weight")
    trace = align.align(seeker.graph, [evidence], seeker.start, align.Settings(given=viewing.timing))[0]
    timings = [Timing(trace.stay, trace.skip, trace.weight)]
    ongoing = float(viewing.observed != "whole")
    if viewing.timing.stay is None and trace.stay < BRISK and 1 < len(trace) < SHORT:
        timings.append(Timing(0.0, viewing.timing.skip or 0.0, trace.weight))
    passes = [Pass(seeker, FrameSequence(evidence, seeker.graph.n_states, timing, ongoing)) for timing in timings]
    return trace, _explained(max(passes, key=lambda found: found.log_likelihood))


def _explained(found: Pass) -> Pass:
    if found.failed is not None:
        raise unexplained(found.failed)
    if found.log_likelihood == -np.inf:
        raise UnexplainedError(NOT_WHOLE)
    return found


def _answer(
    found: Pass, exact: bool, check: Callable[[], None], settings: dict[str, float], **parts: Any
) -> Recognition:
    seeker, agent, graph, subgoals = found.seeker, found.seeker.agent, found.seeker.graph, found.seeker.layers.subgoals

    def smoothed(part: str) -> Any:
        check()
        return frozen(getattr(found.smoothed, part))

    def states() -> list[frozenset[str]]:
        return FrozenList(graph.atoms_of_each(smoothed("states")))

    def passed() -> list[Record]:
        shares = smoothed("first_layers")[seeker.n_goals :]
        names = subgoals.intents if subgoals else []
        order = np.argsort(-shares, kind="stable").tolist()
        return FrozenList(Record(subgoal=FrozenList(names[at]), probability=float(shares[at])) for at in order)

    rates = {"beta": agent.beta, "gamma": agent.gamma, "kappa": agent.kappa, "lapse": agent.lapse}
    return answer(
        METHOD,
        exact and not seeker.pruned,
        seeker.layers.goals,
        found.posterior,
        seeker.reachable,
        lambda: filtering.next_actions(seeker, found.last),
        history=found.history,
        surprise=frozen(found.surprise),
        log_likelihood=found.log_likelihood,
        agent=agent.name,
        parameters=Record(rates | settings, foresight=agent.foresight),
        retrospective=(lambda: smoothed("goals")) if agent.name == "switching" else None,
        subgoals=None if subgoals is None else passed,
        states=states,
        state_indices=lambda: smoothed("states"),
        confidence=lambda: smoothed("confidence"),
        **parts,
    )
