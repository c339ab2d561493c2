"""Following a stream where the states are too many to list: atoms by the beam, and actions by applying them."""

import copy
import math
from collections import deque

import numpy as np

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.alignment import on_demand
from plansight.runtime.alignment._beam import JUMPED
from plansight.runtime.alignment.beam import Beam, Layer, Sight, smoothed
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.sights import sights
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals.candidates import own_goal
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.relaxed import ODDS, RIVALS
from plansight.runtime.live.entries import StreamEntry
from plansight.runtime.live.estimate import FORBIDDEN, WRONG_ACTION, Findings, Place
from plansight.runtime.live.outlook import Forecast
from plansight.runtime.live.pace import LiveRates
from plansight.support.arrays import Array, Floats, Ints, Words

WINDOW = 64  # The frames that the rates are fitted to.
YOUTH = 5  # The frames after a start or a break in which new beams are tried.
SPREADS, MARGIN = 5.0, 12.0  # A frame is flagged if its misfit is above the usual by so many deviations and nats.
SUSPECT = 0.4  # At this share of that, new beams are tried.
MEMORY = 0.02  # The share of a frame in the usual misfit.
SURE, DELAY = 0.9, 3  # Actions are settled once their state is this likely, or so many frames late.


class UnlistedAtoms:
    """`done` has the actions that the newest frame has settled, and `likely` the later ones on the best path. Both are
    empty when the trace has `begun` anew.

    One frame gives a poor guess at a state. So in the frames after a start or a break, a new beam is tried on them all.
    """

    def __init__(self, model: Model, first: Words | None, given: Given, lag: int, width: int | None) -> None:
        self.model, self.given, self.lag, self.width = model, given, lag, width
        self.beam = None if first is None else Beam(model, first[None], width)
        self.pace = LiveRates(given, WINDOW, model.n_atoms + len(model.derived_atoms), self._fit)
        self.layers = deque[Layer](maxlen=max(lag, DELAY) + 1)
        self.done, self.likely = list[int](), list[int]()
        self.begun = True
        self._latest = self._nothing = AtomEvidence(np.empty((1, 0)), None, np.empty(0, np.int32), [], None)
        self._jumps = np.zeros(1, bool)  # Whether each state's best path has a jump that is not yet told.
        self._young: list[Floats] = []  # The rows since the start or a break.
        self._before, self._guessed, self._pending, self._lasted = 0.0, first is None, 0, 0
        self._misfit, self._variance, self._n_frames = 0.0, 0.0, 0

    def see(self, evidence: Evidence | None) -> Findings:
        if not isinstance(evidence, AtomEvidence | None):
            raise InputError("this stream began with atoms on a model too large to list, and must go on with them")
        model, timing, shown = self.model, self.pace.timing, evidence or self._nothing
        if self.beam is None and evidence is None:  # Nothing is known yet.
            return Findings("beam", False, [Place(model.packed_initial_state, None, 0.0)], timing=timing)
        self.beam = self.beam or Beam(model, on_demand.first_states(model, shown, self.width), self.width)
        before, last, sight = self.beam.log_likelihood, self.beam.layer, next(sights(model, shown))
        self.layers.append(layer := self.beam.see(sight, timing))
        self._latest, surprise = evidence or self._latest, before - self.beam.log_likelihood
        stayed = _stayed(model, last, layer, sight, surprise) if last and self.pace.adapting else None
        oddness = 0 if evidence is None else self._oddness(surprise / timing.weight + evidence.ceiling()[0])
        self._jumps = (layer.routes[:, 1] == JUMPED) | self._jumps.take(layer.routes[:, 0], mode="clip")
        if jumped := bool(self._jumps[layer.mass.argmax()]):
            self._jumps[:] = False
        row = np.full(model.n_atoms + len(model.derived_atoms), np.nan)
        row[shown.atoms] = shown.values[0]
        guessed, self._before = self._guessed, self._before if self._young else before
        renewed = (oddness > SUSPECT or guessed or bool(self._young)) and self._renew(row, timing)
        flagged = (oddness > 1 or jumped or renewed) and not guessed
        self._lasted = self._lasted + 1 if flagged else 0
        self.pace.note(row, stayed, surprise, not flagged)
        layer, recent = self.layers[-1], list(self.layers)[-self.lag - 1 :]
        self.begun, best = jumped or renewed or self.beam.n_frames == 1, int(layer.mass.argmax())
        self._pass_on(best)
        marginals = zip(recent, smoothed(recent) if self.lag else [layer.mass], strict=True)
        places = [Place(kept.states[row.argmax()].copy(), None, min(1.0, float(row.max()))) for kept, row in marginals]
        step = Findings("beam", False, places, None, surprise, timing, ready(model, layer.states[best]))
        return step._replace(reason=FORBIDDEN, lasted=self._lasted, resumed=jumped or renewed) if flagged else step

    def _renew(self, row: Floats, timing: Timing) -> bool:
        """Take a new beam, if it explains the young frames better: by a margin, unless the old began with a guess."""
        assert self.beam is not None
        young, guessed = [*self._young, row], self._guessed
        self._young, self._guessed = (young, guessed) if len(young) < YOUTH else ([], False)
        if len(young) == 1:
            return False
        recent = self._recent(np.array(young))
        rival = Beam(self.model, on_demand.first_states(self.model, recent, self.width), self.width)
        layers = [rival.see(sight, timing) for sight in sights(self.model, recent)]
        lead = rival.log_likelihood - (self.beam.log_likelihood - self._before)
        if renewed := lead > (0 if guessed else MARGIN * len(young)) and _differ(layers[-1], self.layers[-1]):
            self.beam, self._before, self._jumps, self._guessed = rival, 0.0, np.zeros(1, bool), bool(self._young)
            self.layers = deque(layers, self.layers.maxlen)
        return renewed

    def _oddness(self, misfit: float) -> float:
        """Above 1 is flagged. Such a frame counts for little in what is usual, but a lasting change comes to be."""
        self._n_frames = n_frames = self._n_frames + 1
        most = SPREADS * math.sqrt(self._variance) + MARGIN
        excess, share = misfit - self._misfit, max(MEMORY, 1 / n_frames)
        counted = excess if n_frames == 1 else min(excess, most)
        self._misfit += share * counted
        self._variance = (1 - share) * (self._variance + share * counted**2)
        return float(excess / most) if n_frames > 1 else 0

    def _pass_on(self, best: int) -> None:
        self._pending, self.done, self.likely = 0 if self.begun else self._pending + 1, [], []
        held = 0 if self.layers[-1].mass[best] > SURE else min(self._pending, DELAY - 1)
        for ago in range(1, self._pending + 1):
            best, *operators = self.layers[-ago].routes[best].tolist()
            actions = self.done if ago > held else self.likely
            actions[:0] = [int(self.model.tables.operator_actions[at]) for at in operators if at >= 0]
        self._pending = held

    def _fit(self, rows: Array, _: list[tuple[int, int]]) -> Timing:
        """The beam finds its own way over jumps."""
        recent = self._recent(rows)
        seeds = on_demand.first_states(self.model, recent.excerpt(slice(YOUTH)), self.width)
        return on_demand.fit(self.model, recent, seeds, self.given, self.width, False)

    def _recent(self, rows: Array) -> AtomEvidence:
        recent = copy.copy(self._latest)
        recent.values, recent.n_frames = rows[:, recent.atoms].astype(float), len(rows)
        return recent


class UnlistedActions:
    """One state, to which each action is applied. If it cannot be, what it needs is first made to hold."""

    def __init__(self, model: Model, first: Words, lag: int, recover: bool) -> None:
        self.model, self.relaxation, self.recover = model, Relaxation(own_goal(model)), recover
        self.state, self.places, self.done = first, deque[Place](maxlen=lag + 1), list[int]()
        self._n_frames, self._exact, self._last = 0, True, -1

    def see(self, entry: StreamEntry) -> Findings:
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
        return Findings("actions", self._exact, list(self.places), outlook=ready(self.model, self.state), reason=reason)

    def _choose(self, row: Floats, stay: float) -> int | None:
        """The likeliest action, with a preference for those that apply; None if it is the last one, shown again."""
        rivals = [action for action in np.argsort(-row, kind="stable")[:RIVALS].tolist() if row[action]]
        applies = np.array([self.relaxation.after(self.state, action) is not None for action in rivals])
        weights = (1 - stay) * row[rivals] * np.where(applies, 1, math.exp(-ODDS))
        return None if self._last >= 0 and stay * row[self._last] > weights.max() else int(rivals[weights.argmax()])

    def _after(self, action: int) -> Words:
        model, relaxation = self.model, self.relaxation
        if (step := relaxation.after(self.state, action)) is not None:
            return step.state
        if not (operators := relaxation.operators(action)):
            return self.state
        true = bits.unpack(self.state, model.n_atoms)
        needs = relaxation.literals(model.tables.preconditions[operators[0]])
        true[_atoms(relaxation.rivals(needs))], true[_atoms(needs)] = False, True
        return model.successors.after(bits.pack(np.flatnonzero(true).tolist(), model.successors.words), operators[0])[0]


def ready(model: Model, state: Words) -> Forecast:
    """The actions that apply, as equally likely."""
    chances = np.zeros(model.n_actions)
    chances[model.tables.operator_actions[model.successors.applicable(state)]] = 1
    return Forecast(model, chances / max(1, chances.sum()))


def _stayed(model: Model, last: Layer, layer: Layer, sight: Sight, surprise: float) -> float:
    """The probability that nothing was done between two layers. The likeliest state's score gives the others' scale."""
    best, kept = int(layer.likelihoods.argmax()), (layer.same >= 0) & (layer.same < len(layer.states))
    world = model.successors.worlds(layer.states[best][None])[0]
    score = layer.timing.weight * (sight.base + sight.gains[bits.unpack(world, len(sight.gains))].sum())
    still = layer.timing.stay * float(last.mass[kept] @ layer.likelihoods[layer.same[kept]])
    return math.exp(min(0, math.log(still) + score + surprise)) if still > 0 else 0.0


def _differ(one: Layer, other: Layer) -> bool:
    return bool((one.states[one.mass.argmax()] != other.states[other.mass.argmax()]).any())


def _atoms(literals: Ints) -> Ints:
    """Those of the positive ones."""
    atoms: Ints = literals[literals & 1 == 0] >> 1
    return atoms
