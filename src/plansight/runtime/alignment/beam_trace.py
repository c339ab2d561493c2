"""The result of an alignment without a graph."""

from functools import cached_property

import numpy as np

from plansight.arrays import Flags, Floats, Ints, frozen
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

JUMP = "no action explains this change, so the trace was picked up again"
CATCHING_UP = 10  # Frames after a bad stretch in which jumps belong to it.
SHUFFLES, NARROW, ENOUGH = 4, 8, 2.5  # Their number, their beam, and the standard deviations to beat them by.


class BeamTrace(Trace):
    """It has a graph only if that was small enough to list. If `proven`, its first state is known to be reachable."""

    def __init__(
        self, model: Model, graph: Graph | None, evidence: AtomEvidence, timing: Timing, route: Route, proven: bool
    ) -> None:
        super().__init__(model, graph, "beam", timing, len(route.states))
        self._evidence, self._route, self._proven = evidence, route, proven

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
        """The stretch that fits best is decoded again, as it is and with its columns shuffled."""
        if len(self) < doubts.MIN_FRAMES or self._regret.mean() < 0.2:
            return False
        size = min(len(self), OPENING)
        first = int(np.convolve(self._regret, np.ones(size), "valid").argmin())
        rng, timing, misfits = np.random.default_rng(0), self._timing, []
        for order in None, *(rng.permutation(self._evidence.n_columns).astype(np.int32) for _ in range(SHUFFLES)):
            part = self._evidence.excerpt(slice(first, first + size), order)
            route = follow(self._model, part, first_states(self._model, part, NARROW), timing, NARROW)
            misfits.append((part.ceiling() - along(self._model, part, route.states)).clip(0, doubts.MAX_REGRET).mean())
        return bool(np.mean(misfits[1:]) - misfits[0] < ENOUGH * np.std(misfits[1:], ddof=1) * min(1, size / OPENING))

    @cached_property
    def _starts(self) -> list[int]:
        states = self._route.states
        return [0, *(np.flatnonzero((states[1:] != states[:-1]).any(axis=1)) + 1).tolist()]

    def _states_at(self, frames: list[int]) -> list[frozenset[str]]:
        return self._model.named_states(self._route.states[frames])

    @property
    def _misfit(self) -> Floats:
        return self._evidence.ceiling() - along(self._model, self._evidence, self._route.states)

    def _doubts(self) -> list[tuple[int, int, str]]:
        found, jumps = super()._doubts(), np.flatnonzero(self._route.operators[:, 0] == JUMPED).tolist()
        alone = [at for at in jumps if not any(start <= at <= end + CATCHING_UP for start, end, _ in found)]
        return sorted([*found, *((at, at + 1, JUMP) for at in alone)])
