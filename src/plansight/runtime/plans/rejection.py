"""The reference recogniser: draw plans, and weigh each by how likely it makes the observations."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.errors import UnexplainedError
from plansight.runtime.plans.answers import PlanRecognition, Ranking
from plansight.runtime.plans.observers import Account
from plansight.runtime.plans.sampling import Sampler, actions_of
from plansight.runtime.recognition import named_actions
from plansight.support.arrays import Floats, Ints

SAMPLES = 10_000


class Plans:
    """Distinct draws, side by side. Only so many of their actions matter as the observations could have reached."""

    def __init__(self, sampler: Sampler, n: int, reach: int) -> None:
        drawn = Counter((tuple(intent), actions_of(events).tobytes()) for intent, events in sampler.draws(n))
        self.intents = sorted({intent for intent, _ in drawn})
        numbers = {intent: number for number, intent in enumerate(self.intents)}
        self.owners = np.array([numbers[i] for i, _ in drawn])
        self.counts = np.array(list(drawn.values()), float)
        plans = [np.frombuffer(plan, np.int32) for _, plan in drawn]
        self.lengths = np.array(list(map(len, plans)))
        self.actions = np.full((len(plans), min(reach, self.lengths.max()) + 1), -1, np.int32)
        self.states, progression = np.zeros_like(self.actions), Progression(sampler.model)
        for actions, states, plan in zip(self.actions, self.states, plans, strict=True):
            actions[: len(plan)] = plan[: len(actions)]
            states[: len(plan) + 1] = progression.after_each(plan[: len(actions) - 1])
        self.packed = progression.packed_states(np.arange(self.states.max() + 1, dtype=np.int32))
        self.to_go = self.lengths[:, None] - np.arange(self.actions.shape[1])

    def follow(self, account: Account) -> list[tuple[float, Floats, Floats]]:
        """After 0, 1, ... observations: a log scale, each plan's weight, and at the end that of each next action."""
        done, scale, found = np.zeros(self.actions.shape), 0.0, []
        done[:, 0] = self.counts * account.prior
        for seen, glimpse in enumerate([None, *account.observer]):
            if glimpse is not None:
                ahead = done.copy()
                for place in range(1, len(done[0]) if glimpse.miss else 0):
                    ahead[:, place] += ahead[:, place - 1] * glimpse.miss * (self.to_go[:, place] >= 0)
                done = glimpse.stay * done + glimpse.rest * ahead * (self.to_go == 0)
                done[:, 1:] += (ahead * np.append(glimpse.scan, 0)[self.actions])[:, :-1]
                if glimpse.score is not None and (top := (scores := glimpse.score(self.packed)).max()) > -np.inf:
                    done, scale = done * np.exp(scores - top)[self.states], scale + top
                if total := done.sum():
                    done, scale = done / total, scale + np.log(total)
            prefix, whole = account.stops(seen)
            if not prefix and seen < account.observer.n_frames:  # What is whole at its end was a prefix until then.
                prefix, whole = 1.0, 0.0
            weights = done * (prefix + whole * account.observer.miss ** np.maximum(self.to_go, 0))
            found.append((scale, weights.sum(axis=1), done * prefix if seen == account.observer.n_frames else done[:0]))
        return found


def reject(
    sampler: Sampler, accounts: Sequence[Account], n: int, steps: Sequence[str] | None, **parts: object
) -> PlanRecognition:
    n_frames = accounts[0].observer.n_frames
    plans, rankings = Plans(sampler, n, 3 * n_frames + 50), list[Ranking]()
    followed: list[list[tuple[float, Floats, Floats]]] = []
    for account in accounts:
        if not (account.fallback and any(earlier[-1][1].any() for earlier in followed)):
            followed.append(plans.follow(account))
    for frame, found in enumerate(zip(*followed, strict=True)):
        top = max((scale for scale, weights, _ in found if weights.any()), default=None)
        if top is None:
            said = f"none of {n:,} sampled plans explains observation {frame - 1}"
            raise UnexplainedError(f"{said}; raise --samples, or use the default method", frame - 1)
        factors = [np.exp(min(scale - top, 0)) for scale, _, _ in found]
        sums = np.bincount(plans.owners, sum(f * weights for f, (_, weights, _) in zip(factors, found, strict=True)))
        order: Ints = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums)].astype(np.int32)
        rankings.append((order, sums[order] / sums.sum()))
    ahead = np.sum([f * nexts for f, (_, _, nexts) in zip(factors, found, strict=True)], axis=0) / sums.sum()
    chances = np.bincount(plans.actions[plans.actions >= 0], ahead[plans.actions >= 0]).astype(float)
    return PlanRecognition(
        sampler.model,
        "rejection",
        False,
        lambda numbers: [list(plans.intents[number]) for number in numbers],
        rankings[-1],
        lambda: rankings[1:],
        steps,
        next_actions=named_actions(sampler.model, chances),
        **parts,
    )
