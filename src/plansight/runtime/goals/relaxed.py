"""Recognition on the ground model, at any size, by the fitted scorer."""

from typing import Any, NamedTuple

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.goals import scorer
from plansight.runtime.goals.answer import NOT_WHOLE, answer, posteriors, wrong_entries
from plansight.runtime.goals.prospect import FAR, Prospect
from plansight.runtime.goals.readings import repeated_share
from plansight.runtime.goals.seeker import reachable_prior
from plansight.runtime.goals.signals import Witness
from plansight.runtime.recognition import Recognition
from plansight.support.arrays import Array, Flags, Floats, Ints, frozen
from plansight.support.progress import Progress

METHOD = "relaxed-plans"
RIVALS = 8  # The likeliest actions of a row of probabilities, among which the state helps to choose.
ODDS = 3.0  # Nats by which an action that applies is preferred, at most.


class Followed(NamedTuple):
    """Arrays have a row for each step, and a column for each goal that can be reached."""

    scores: Floats
    chances: Floats
    gaps: Floats


def recognise(
    prospect: Prospect,
    prior: Floats,
    evidence: ActionEvidence,
    observed: str | None,
    frames: Array | None = None,
    **parts: Any,
) -> Recognition:
    """`frames` has, for a log that was read off frames, the number of its entries up to each frame.
    `parts` are then more of the result.
    """
    relaxation, reachable = prospect.relaxation, prospect.reachable
    goals, prior = relaxation.goals, reachable_prior(prior, reachable)
    witness = Witness(prospect, observed != "gaps")
    followed = _follow(witness, evidence)
    wrong = followed.gaps >= FAR if observed in (None, "gaps") else followed.gaps > 0
    if evidence.strict and wrong.any():
        raise unexplained(int(wrong.argmax()))
    scores = np.full((evidence.n_frames + 1, len(goals)), -np.inf)
    scores[0], scores[1:, reachable] = 0, followed.scores
    if witness.state is not None and observed == "whole":
        scores[-1, ~goals.satisfied(witness.state[None])[:, 0]] = -np.inf
    elif witness.state is not None:
        alive = np.isfinite(relaxation.distances(relaxation.facts_of(witness.state)))
        scores[-1, ~alive] -= np.inf if observed else ODDS  # Unless the user says so, the log may yet have gaps.
    if observed == "whole" and not (prior * np.isfinite(scores[-1])).any():
        raise UnexplainedError(NOT_WHOLE)
    history = posteriors(scores, prior)
    posterior, going = history[-1], witness.costs > 0

    def next_actions() -> Floats:
        if witness.state is not None and relaxation.tables.n_derived:  # The relaxation lets negated ones hold.
            conditions = relaxation.tables.preconditions[witness.ready].tolist()
            witness.ready[witness.ready] = [goals.successors.meets(witness.state, c) for c in conditions]
        return witness.next_actions(posterior)

    surprise = np.abs(np.log((history[:-1, reachable] * followed.chances).sum(axis=1).clip(1e-12, 1)))
    if frames is not None:
        surprise = np.diff(np.append(0, surprise.cumsum())[frames], prepend=0)
        parts["history"] = history[frames]
    else:
        done = evidence.n_frames and posterior[reachable] @ ~going > 0.5
        observed = observed or ("gaps" if witness.state is None else "whole" if done else "prefix")
        parts = {
            "history": history[1:],
            "anomalies": wrong_entries(wrong),
            "steps": evidence.names,
            "observed": observed,
        }
    return answer(METHOD, False, goals, posterior, reachable, next_actions, surprise=frozen(surprise), **parts)


def new_actions(evidence: ActionEvidence) -> tuple[Ints, Flags]:
    """Each step's likeliest action, and whether the step says anything new: a video shows an action many times."""
    actions, _ = evidence.likeliest()
    fresh = evidence.values.max(axis=1, initial=0) > evidence.rest
    if repeated_share(evidence):
        fresh[1:] &= np.diff(actions) != 0
    return actions, fresh


def _follow(witness: Witness, evidence: ActionEvidence) -> Followed:
    shape = evidence.n_frames, len(witness.costs)
    followed = Followed(np.zeros(shape), np.ones(shape), np.zeros(shape[0]))
    actions, fresh = new_actions(evidence)
    tally = scorer.Tally(shape[1])
    with Progress("Recognising", "observations", evidence.n_frames) as progress:
        for step, action in enumerate(actions.tolist()):
            if fresh[step]:
                signals = witness.see(action if evidence.names is not None else _choose(witness, evidence, step))
                tally.add(signals)
                followed.chances[step], followed.gaps[step] = signals.chances, signals.gap
            elif actions[step] < 0:  # Something was done, unseen.
                witness.state = None
            followed.scores[step] = tally.scores
            progress.show(step)
    return followed


def _choose(witness: Witness, evidence: ActionEvidence, step: int) -> int:
    """Of a row's likeliest actions, the one that best fits the facts too."""
    relaxation, row = witness.relaxation, evidence.row(step)
    actions = np.argsort(-row, kind="stable")[:RIVALS].tolist()
    gaps = relaxation.kernel.ready(relaxation.rules[[relaxation.nearest(action) for action in actions]])
    return int(actions[(row[actions] * np.exp(-ODDS * np.sqrt(np.minimum(gaps, 4)) / 2)).argmax()]) if actions else -1
