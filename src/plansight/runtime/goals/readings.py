"""Which reading of an action log explains it best: unbroken or with gaps, right or with wrong entries."""

import math

from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.goals.filtering import Lapses
from plansight.runtime.goals.inference import LogSequence, Pass
from plansight.runtime.goals.seeker import Seeker
from plansight.support.arrays import Flags

WRONG = 0.05  # The rate of wrong entries, in a log that has any.
MISSED = (0.25, 0.6, 0.9)  # The rates of missed actions that are tried, for as long as the likelihood rises.
ONGOING = 0.1  # About one in the length of a plan: the chance that a prefix ends just where it does.
DOUBT = math.log(2)  # By how much another reading must beat that of a faultless log.
PLAIN = 12  # So many entries that can be taken one after the other leave no doubt.
# The least mass with which a state is followed through a gap: to compare rates, and at last on a large graph.
ROUGH, FINE = 1e-5, 1e-9
LARGE = 2_000_000  # Transitions × layers.
VIDEO = 0.4  # Rows of probabilities may be frames if more than this share repeat the likeliest action.


def read_log(
    seeker: Seeker, evidence: ActionEvidence, observed: str | None, noise: float | None, stay: float | None
) -> Pass:
    """What the user has said of `observed`, `noise` and `stay` is not questioned."""
    ongoing = {"prefix": 1.0, "whole": 0.0}.get(observed or "", ONGOING if evidence.n_frames else 1.0)
    wrong = noise if noise is not None else 0.0 if evidence.strict else WRONG

    def run(lapses: Lapses) -> Pass:
        return Pass(seeker, LogSequence(evidence, lapses, ongoing))

    base, best, bonus = Lapses(0.0, noise or 0.0, stay or 0.0), None, DOUBT
    if observed != "gaps":
        best = run(base)
        if stay is None and (repeated := repeated_share(evidence)):
            video = run(base._replace(repeated=repeated))
            if video.log_likelihood > best.log_likelihood + 3 * DOUBT:
                best, base = video, base._replace(repeated=repeated)
        faultless = best.failed is None and not forced(best, evidence).any()
        if faultless and (observed or not 0 < evidence.n_frames < PLAIN):
            return best
        if not faultless and wrong != base.wrong:
            best, bonus = max(best, run(base._replace(wrong=wrong)), key=_likelihood), 0.0
    if best is not None and observed in ("prefix", "whole"):
        return best
    # Rates are compared on a rough sum, which is as good for that and far quicker.
    rough = seeker.pruning(ROUGH) if wrong else seeker
    tried = [Pass(rough, LogSequence(evidence, base._replace(missed=MISSED[0], wrong=wrong), ongoing))]
    while len(tried) < len(MISSED) and (len(tried) == 1 or tried[-1].log_likelihood > tried[-2].log_likelihood):
        tried.append(Pass(rough, LogSequence(evidence, base._replace(missed=MISSED[len(tried)], wrong=wrong), ongoing)))
    found = max(tried, key=_likelihood)
    if best is not None and found.log_likelihood <= best.log_likelihood + bonus:
        return best
    large = seeker.graph.n_transitions * len(seeker.shares) > LARGE
    return Pass(seeker.pruning(FINE) if large else seeker, found.sequence) if rough.pruned else found


def forced(found: Pass, evidence: ActionEvidence) -> Flags:
    """The steps that are explained only by a mistake in the evidence."""
    wrong = found.sequence.lapses.wrong
    if wrong:
        return found.surprise > -math.log(2 * wrong / max(1, evidence.n_actions))
    return found.surprise > (math.inf if evidence.names is not None or evidence.strict else -math.log(1e-9))


def name_of(found: Pass, observed: str | None) -> str:
    if observed or found.sequence.lapses.missed:
        return observed or "gaps"
    last, goals = found.last, found.seeker.n_goals
    done = (last.values * last.shares * found.seeker.layers.arrived[last.states])[:, :goals].sum()
    return "whole" if done > 0.5 and found.sequence.length else "prefix"


def _likelihood(found: Pass) -> float:
    return found.log_likelihood


def repeated_share(evidence: ActionEvidence) -> float:
    return evidence.repeated_share(VIDEO) if evidence.n_frames >= 4 else 0.0
