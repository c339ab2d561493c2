"""How observations come about, given what the actor does."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.support.arrays import Flags, Floats, Ints, Words

LATE_START = 0.5  # The probability of each further action before the first frame, unless that shows the start.


class Rates(NamedTuple):
    missed: float = 0.0  # An action leaves no entry.
    spurious: float = 0.0  # An entry stands for no action.
    misread: float = 0.0  # An action's entry is any action at random.


class Glimpse(NamedTuple):
    """One observation's weights. Either nothing has happened since the last, or some unseen actions and then one."""

    stay: float
    miss: float  # For each unseen action.
    scan: Floats  # For the last, by action.
    rest: float = 0.0  # In its place, for an actor who has finished.
    score: Callable[[Words], Floats] | None = None  # Logarithms, for the packed states that result.


class Observer(Protocol):
    miss: float
    n_frames: int
    sure: bool  # Whether most observations rule out all actions but one.

    def __iter__(self) -> Iterator[Glimpse]: ...


class Account(NamedTuple):
    """One way in which the observations may have come about."""

    observer: Observer
    prior: float = 1.0
    prefix: float = 1.0  # The probabilities that they stop early, and that they reach the plan's end.
    whole: float = 0.0
    fallback: bool = False  # It counts only if those before it explain nothing.

    def stops(self, seen: int) -> tuple[float, float]:
        """The weights of a prefix and of a whole plan. If it may be either, a log is cut at any point so far."""
        return self.prefix / (seen + 1 if self.whole else 1), self.whole


class Nothing:
    miss, n_frames, sure = 0.0, 0, True

    def __iter__(self) -> Iterator[Glimpse]:
        return iter(())


class Log:
    """Entries or probabilities of actions. A row repeats the one before, as a video's do, with probability `stay`."""

    def __init__(self, evidence: ActionEvidence, rates: Rates, stay: float = 0.0) -> None:
        self.evidence, self.rates, self.stay = evidence, rates, stay
        self.miss, self.n_frames = rates.missed, evidence.n_frames
        self.sure = evidence.names is not None and not any(rates)

    def __iter__(self) -> Iterator[Glimpse]:
        evidence, (missed, spurious, misread) = self.evidence, self.rates
        for step in range(self.n_frames):
            stay = self.stay if step else 0.0
            row = evidence.row(step)
            acting, idle = (1 - stay) * (1 - spurious) * (1 - missed), stay and stay * evidence.repeats(step)
            if spurious or misread:
                chance = max(float(row.sum()), evidence.values[step].max()) / max(1, len(row))
                row, idle = (1 - misread) * row + misread * chance, idle + (1 - stay) * spurious * chance
            yield Glimpse(idle, missed, acting * row)

    def wrong(self, actions: Ints, frames: Ints) -> Flags:
        """The entries that name an action, and not the last which a plan did up to them. `frames` has the entry of
        each of the plan's actions, or a negative number."""
        evidence, seen, taken = self.evidence, frames >= 0, np.full(self.n_frames, -2)
        named, shares = evidence.likeliest()
        taken[frames[seen]] = actions[seen]
        if evidence.names is None:  # The rows of a video repeat their action.
            taken = taken[np.maximum.accumulate(np.where(taken >= 0, np.arange(len(taken)), 0))]
        wrong: Flags = (taken != named) & (shares > 0.5) & (evidence.rest < 1)
        return wrong


class Camera:
    """Frames that show the state. `score(frame, states)` gives the logarithm of each packed state's likelihood."""

    def __init__(
        self, score: Callable[[int, Words], Floats], n_frames: int, n_actions: int, timing: Timing, from_start: bool
    ) -> None:
        self.score, self.n_frames, self.n_actions = score, n_frames, n_actions
        self.timing, self.from_start, self.miss, self.sure = timing, from_start, timing.skip, False

    def __iter__(self) -> Iterator[Glimpse]:
        for frame in range(self.n_frames):
            stay, skip, weight = self.timing
            if frame == 0:
                stay, skip = (1.0, 0.0) if self.from_start else (1 - LATE_START, LATE_START)

            def score(states: Words, frame: int = frame, weight: float = weight) -> Floats:
                return weight * self.score(frame, states)

            yield Glimpse(stay, skip * (stay < 1), np.full(self.n_actions, (1 - stay) * (1 - skip)), 1 - stay, score)
