"""The result of an alignment without a graph."""

from functools import cached_property

import numpy as np

from plansight.compiler import bits
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.runtime.alignment import doubts
from plansight.runtime.alignment._beam import JUMPED
from plansight.runtime.alignment.on_demand import OPENING, Route, along, first_states, follow
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.results import FrozenList
from plansight.support.arrays import Array, Flags, Floats, Ints, Words, frozen

JUMP = "no action explains this change, so the trace was picked up again"
CATCHING_UP = 10  # Frames after a bad stretch in which jumps belong to it.
SHUFFLES, NARROW, ENOUGH = 4, 8, 2.5  # Their number, their beam, and the standard deviations to beat them by.


class BeamTrace(Trace):
    """It has a graph only if that was small enough to list. If `proven`, its first state is known to be reachable."""

    def __init__(
        self, model: Model, graph: Graph | None, evidence: AtomEvidence, timing: Timing, route: Route, proven: bool
    ) -> None:
        super().__init__(model, graph, "beam", timing, len(route.states))
        self._seen, self._route, self._proven = evidence, route, proven

    @property
    def exact(self) -> bool:
        return self._route.exact and self._proven

    @property
    def confidence(self) -> Floats:
        return frozen(self._route.confidence)

    @property
    def log_probability(self) -> float:
        return self._route.log_probability

    @property
    def log_likelihood(self) -> float:
        return self._route.log_likelihood

    @cached_property
    def reachable(self) -> bool | None:
        found = self.indices is not None or (self._proven and None not in self.actions)
        return True if found else None

    @cached_property
    def indices(self) -> Ints | None:
        found = None if self._graph is None else self._graph.find(self._route.states)
        return None if found is None or (found < 0).any() else frozen(found)

    @cached_property
    def actions(self) -> list[list[str] | None]:
        names, labels = self._model.actions, self._model.tables.operator_actions
        return FrozenList(
            None if gap[0] == JUMPED else FrozenList(names[int(labels[operator])] for operator in gap if operator >= 0)
            for gap in self._route.operators[1:].tolist()
        )

    @cached_property
    def corrected(self) -> Flags:
        return frozen(self._regret > 1e-6)

    def raw_state(self, frame: int) -> frozenset[str]:
        """Each atom by its own reading, so they may be no legal state. One without a reading is as it was aligned."""
        true, own = (
            bits.unpack(self._route.states[frame], self._model.n_atoms),
            self._evidence.atoms < self._model.n_atoms,
        )
        atoms, values = self._evidence.atoms[own], self._evidence.values[frame, own]
        true[atoms] = (values > 0.5) | (true[atoms] & ~(values < 0.5))
        return frozenset(self._model.atoms[atom] for atom in np.flatnonzero(true).tolist())

    @cached_property
    def mismatch(self) -> bool:
        """The stretch that fits best is decoded with its columns shuffled, and unless that settles it, as it is."""
        if len(self) < doubts.MIN_FRAMES or self._regret.mean() < 0.2:
            return False
        size = min(len(self), OPENING)
        totals = np.convolve(self._regret, np.ones(size), "valid")
        frames = slice(first := int(totals.argmin()), first + size)

        def misfit(order: Ints | None) -> float:
            model, part = self._model, self._evidence.excerpt(frames, order)
            route = follow(model, part, first_states(model, part, NARROW), self._timing, NARROW)
            return float((part.ceiling() - along(model, part, route.states)).clip(0, doubts.MAX_REGRET).sum())

        one, *others = doubts.shuffles(self._evidence.n_columns)[:SHUFFLES]
        if totals[first] < (1 - doubts.SURE_SHARE) * (shuffled := [misfit(one)])[0]:
            return False
        shuffled += map(misfit, others)
        return bool(np.mean(shuffled) - misfit(None) < ENOUGH * np.std(shuffled, ddof=1) * size / OPENING)

    @cached_property
    def _starts(self) -> list[int]:
        states = self._route.states
        return [0, *(np.flatnonzero((states[1:] != states[:-1]).any(axis=1)) + 1).tolist()]

    def _packed(self, frames: Array) -> Words:
        return self._route.states[frames]

    @property
    def _evidence(self) -> AtomEvidence:
        return self._seen

    @property
    def _misfit(self) -> Floats:
        return self._evidence.ceiling() - along(self._model, self._evidence, self._route.states)

    def _doubts(self) -> list[tuple[int, int, str]]:
        """A jump comes a few frames after the change that it makes up for, and those frames fit badly."""
        found, leaps = super()._doubts(), list[tuple[int, int, str]]()
        middle, high = np.quantile(self._regret, [0.5, 0.75])
        for at in np.flatnonzero(self._route.operators[:, 0] == JUMPED).tolist():
            if any(start <= at <= end + CATCHING_UP for start, end, _ in found):
                continue
            start = leaps.pop()[0] if leaps and at <= leaps[-1][1] + CATCHING_UP else at
            while start > max(0, at - CATCHING_UP) and self._regret[start - 1] > middle + 3 * (high - middle):
                start -= 1
            leaps.append((start, at + 1, JUMP))
        return sorted(found + leaps)
