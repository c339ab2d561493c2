"""Following a stream where the states are too many to list: atoms by the beam, and actions by applying them."""

import copy
import math
from collections import deque

import numpy as np

from plansight.arrays import Array, Floats, Ints, Words
from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.runtime.alignment import on_demand
from plansight.runtime.alignment._beam import JUMPED
from plansight.runtime.alignment.beam import Beam, Layer, smoothed
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.sights import sights
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.goals.candidates import own_goal
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.relaxed import ODDS, RIVALS
from plansight.runtime.live.entries import Entry
from plansight.runtime.live.estimate import FORBIDDEN, WRONG_ACTION, Place, Step
from plansight.runtime.live.outlook import outlook
from plansight.runtime.live.pace import Pace
from plansight.runtime.recognition import Recognition

WINDOW = 64  # The frames that the rates are fitted to.
OPENING = 12  # So many frames may mend a guess at the first state, unflagged.
SPREADS, MARGIN = 5.0, 12.0  # A frame is flagged if its misfit is above the usual by so many deviations and nats.
MEMORY = 0.02  # The share of a frame in the usual misfit.
SURE, DELAY = 0.9, 3  # Actions are passed on once their state is this likely, or so many frames late.


class Atoms:
    """`done` has the actions that the newest frame has made sure enough to pass on."""

    def __init__(self, model: Model, first: Words | None, given: Given, lag: int, width: int | None) -> None:
        self.model, self.first, self.given, self.lag, self.width = model, first, given, lag, width
        self.beam = None if first is None else Beam(model, first[None], width)
        self.n_columns = model.n_atoms + len(model.derived_atoms)
        self.pace = Pace(given, WINDOW, self.n_columns, self._fit)
        self.layers, self.done = deque[Layer](maxlen=max(lag, DELAY) + 1), list[int]()
        self._latest = AtomEvidence(np.empty((1, 0)), None, np.empty(0, np.int32), [], None)
        self._nothing, self._jumps = self._latest, np.zeros(1, int)  # The frame of each best path's last jump.
        self._n_frames = self._resumed = self._pending = self._lasted = 0
        self._misfit, self._variance = 0.0, 0.0

    def see(self, evidence: AtomEvidence | None) -> Step:
        model, timing, shown = self.model, self.pace.timing, evidence or self._nothing
        if self.beam is None and evidence is not None:
            self.beam = Beam(model, on_demand.first_states(model, evidence, self.width), self.width)
        if (beam := self.beam) is None:  # Nothing is known yet.
            self._n_frames += 1
            return Step("beam", False, self._padded([]), timing=timing)
        before = beam.log_likelihood
        self.layers.append(layer := beam.see(next(sights(model, shown)), timing))
        self._n_frames, self._latest, surprise = (
            self._n_frames + 1,
            evidence or self._latest,
            before - beam.log_likelihood,
        )
        self._jumps = np.where(
            layer.routes[:, 1] == JUMPED, beam.n_frames, self._jumps.take(layer.routes[:, 0], mode="clip")
        )
        best = int(layer.mass.argmax())
        resumed, self._resumed = self._jumps[best] > self._resumed, max(self._resumed, int(self._jumps[best]))
        opening = self.first is None and beam.n_frames <= OPENING
        odd = evidence is not None and self._is_odd(surprise / timing.weight + evidence.ceiling()[0], beam.n_frames)
        self._lasted = self._lasted + 1 if (odd or resumed) and not opening else 0
        row = np.full(self.n_columns, np.nan)
        row[shown.atoms] = shown.values[0]
        self.pace.note(row, not self._lasted)
        self._pass_on(best)
        recent = list(self.layers)[-self.lag - 1 :]
        marginals = zip(recent, smoothed(recent) if self.lag else [layer.mass], strict=True)
        places = [Place(kept.states[row.argmax()].copy(), None, min(1.0, float(row.max()))) for kept, row in marginals]
        step = Step("beam", False, self._padded(places), None, surprise, timing, ready(model, layer.states[best]))
        return step._replace(reason=FORBIDDEN if self._lasted else None, lasted=self._lasted, resumed=bool(resumed))

    def _padded(self, places: list[Place]) -> list[Place]:
        unknown = Place(self.model.packed_initial_state, None, 0.0)
        return [unknown] * (min(self._n_frames, self.lag + 1) - len(places)) + places

    def _is_odd(self, misfit: float, n_frames: int) -> bool:
        """An odd frame counts for little in what is usual, but a lasting change comes to be."""
        most = SPREADS * math.sqrt(self._variance) + MARGIN
        excess, share = misfit - self._misfit, max(MEMORY, 1 / n_frames)
        counted = excess if n_frames == 1 else min(excess, most)
        self._misfit += share * counted
        self._variance = (1 - share) * (self._variance + share * counted**2)
        return bool(n_frames > 1 and excess > most)

    def _pass_on(self, best: int) -> None:
        self._pending, self.done = self._pending + 1, []
        held = 0 if self.layers[-1].mass[best] > SURE else min(self._pending, DELAY - 1)
        for ago in range(1, self._pending + 1):
            best, *operators = self.layers[-ago].routes[best].tolist()
            if ago > held:
                self.done[:0] = [int(self.model.tables.operator_actions[at]) for at in operators if at >= 0]
        self._pending = held

    def _fit(self, rows: Array, _: list[tuple[int, int]]) -> Timing:
        """The beam finds its own way over jumps."""
        recent = copy.copy(self._latest)
        recent.values, recent.n_frames = rows[:, recent.atoms].astype(float), len(rows)
        seeds = on_demand.first_states(self.model, recent.excerpt(slice(DELAY)), self.width)
        return on_demand.fit(self.model, recent, seeds, self.given, self.width, False)


class Actions:
    """One state, to which each action is applied. If it cannot be, what it needs is first made to hold."""

    def __init__(self, model: Model, first: Words, lag: int, recover: bool) -> None:
        self.model, self.relaxation, self.recover = model, Relaxation(own_goal(model)), recover
        self.state, self.places, self.done = first, deque[Place](maxlen=lag + 1), list[int]()
        self._n_frames, self._exact, self._last = 0, True, -1

    def see(self, entry: Entry) -> Step:
        row, logged, reason = entry.row, entry.evidence.names is not None, None
        exact, done = self._exact and logged, []
        if row.max(initial=0) == 0:
            reason, done = WRONG_ACTION, [-1]
        elif row.min() == row.max() and len(row) > 1:  # Something may have been done, unseen.
            exact = False
        elif not entry.repeats and (action := self._choose(row, entry.stay)) is not None:
            done = [action]
            reason = WRONG_ACTION if self.relaxation.after(self.state, action) is None else None
        if reason and (entry.evidence.strict or not self.recover):
            raise unexplained(self._n_frames)
        if done and done[0] >= 0:
            self.state, self._last = self._after(done[0]), done[0]
        self._n_frames, self._exact, self.done = self._n_frames + 1, exact and not reason, done
        self.places.append(Place(self.state, None, 1.0 if self._exact else None))
        return Step("actions", self._exact, list(self.places), outlook=ready(self.model, self.state), reason=reason)

    def _choose(self, row: Floats, stay: float) -> int | None:
        """The likeliest action, with a preference for those that apply; None if it is the last one, shown again."""
        rivals = [action for action in np.argsort(-row, kind="stable")[:RIVALS].tolist() if row[action]]
        applies = np.array([self.relaxation.after(self.state, action) is not None for action in rivals])
        weights = (1 - stay) * row[rivals] * np.where(applies, 1, math.exp(-ODDS))
        return None if self._last >= 0 and stay * row[self._last] > weights.max() else int(rivals[weights.argmax()])

    def _after(self, action: int) -> Words:
        model, relaxation = self.model, self.relaxation
        if (step := relaxation.after(self.state, action)) is not None:
            return step[1]
        if not (operators := relaxation.operators(action)):
            return self.state
        true, needs = (
            bits.unpack(self.state, model.n_atoms),
            relaxation.literals(model.tables.preconditions[operators[0]]),
        )
        true[_atoms(relaxation.rivals(needs))], true[_atoms(needs)] = False, True
        return model.successors.after(bits.pack(np.flatnonzero(true).tolist(), model.successors.words), operators[0])[0]


def ready(model: Model, state: Words) -> Recognition:
    """The actions that apply, as equally likely."""
    chances = np.zeros(model.n_actions)
    chances[model.tables.operator_actions[model.successors.applicable(state)]] = 1
    return outlook(model, chances / max(1, chances.sum()))


def _atoms(literals: Ints) -> Ints:
    """Those of the positive ones."""
    atoms: Ints = literals[literals & 1 == 0] >> 1
    return atoms
