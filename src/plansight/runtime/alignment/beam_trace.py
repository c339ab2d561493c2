"""The result of an alignment without a graph."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from plansight.arrays import Floats, Ints, frozen
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.runtime.alignment import doubts
from plansight.runtime.alignment._beam import JUMPED
from plansight.runtime.alignment.on_demand import OPENING, Route, along, first_states, follow
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.results import FrozenList, Record, Result

JUMP = "no action explains this change, so the trace was picked up again"
CATCHING_UP = 10  # Frames after a bad stretch in which jumps belong to it.
SHUFFLES, NARROW, ENOUGH = 4, 8, 2.5  # Their number, their beam, and the standard deviations to beat them by.


class BeamTrace(Result):
    """As a `Trace`, but `indices` is None unless the graph was small enough to list.

    `reachable` is true if every state is known to be, and None if the start or a jump leaves that unproven.
    """

    KEYS = (*Trace.KEYS, "reachable")
    method = "beam"

    def __init__(
        self, model: Model, graph: Graph | None, evidence: AtomEvidence, timing: Timing, route: Route, proven: bool
    ) -> None:
        self._model, self._graph, self._evidence, self._route, self._proven = model, graph, evidence, route, proven
        vars(self).update(timing._asdict(), exact=route.exact and proven, confidence=frozen(route.confidence))
        vars(self).update(log_probability=route.log_probability, log_likelihood=route.log_likelihood)

    stay: float
    skip: float
    weight: float
    exact: bool
    confidence: Floats
    log_probability: float
    log_likelihood: float

    def __len__(self) -> int:
        return len(self._route.states)

    def __repr__(self) -> str:
        settings = f"stay {self.stay:.3g}, skip {self.skip:.3g}, weight {self.weight:.3g}"
        return f"<Trace of {len(self):,} frames in {len(self.segments):,} segments: beam, {settings}>"

    def __getattr__(self, name: str) -> None:
        if not name.startswith("_") and hasattr(Trace, name):
            raise InputError(f"the beam keeps only some states, so it has no {name}; the other methods do")
        raise AttributeError(name)

    @cached_property
    def reachable(self) -> bool | None:
        found = self.indices is not None or (self._proven and None not in self.actions)
        return True if found else None

    @cached_property
    def indices(self) -> Ints | None:
        found = None if self._graph is None else self._graph.find(self._route.states)
        return None if found is None or (found < 0).any() else frozen(found)

    @cached_property
    def segments(self) -> list[Record]:
        states = self._route.states
        starts = [0, *(np.flatnonzero((states[1:] != states[:-1]).any(axis=1)) + 1).tolist(), len(self)]
        return FrozenList(
            Record(
                state=self._model.true_atoms(states[start]),
                index=None if self.indices is None else int(self.indices[start]),
                start=start,
                end=end,
            )
            for start, end in pairwise(starts)
        )

    @cached_property
    def states(self) -> list[frozenset[str]]:
        return FrozenList(segment.state for segment in self.segments for _ in range(segment.start, segment.end))

    @cached_property
    def actions(self) -> list[list[str] | None]:
        names, labels = self._model.actions, self._model.tables.operator_actions
        return FrozenList(
            None if gap[0] == JUMPED else FrozenList(names[int(labels[operator])] for operator in gap if operator >= 0)
            for gap in self._route.operators[1:].tolist()
        )

    @cached_property
    def plan(self) -> list[str | None]:
        return FrozenList(action for gap in self.actions for action in ([None] if gap is None else gap))

    @cached_property
    def mismatch(self) -> bool:
        """The stretch that fits best is decoded again, as it is and with its columns shuffled."""
        if len(self) < doubts.MIN_FRAMES or self._regret.mean() < 0.2:
            return False
        size = min(len(self), OPENING)
        first = int(np.convolve(self._regret, np.ones(size), "valid").argmin())
        rng, timing, misfits = np.random.default_rng(0), Timing(self.stay, self.skip, self.weight), []
        for order in None, *(rng.permutation(self._evidence.n_columns).astype(np.int32) for _ in range(SHUFFLES)):
            part = self._evidence.excerpt(slice(first, first + size), order)
            route = follow(self._model, part, first_states(self._model, part, NARROW), timing, NARROW)
            misfits.append((part.ceiling() - along(self._model, part, route.states)).clip(0, doubts.MAX_REGRET).mean())
        return bool(np.mean(misfits[1:]) - misfits[0] < ENOUGH * np.std(misfits[1:], ddof=1) * min(1, size / OPENING))

    @cached_property
    def anomalies(self) -> list[Record]:
        stretches = [(0, len(self))] if self.mismatch else doubts.poor_stretches(self._regret)
        found = [(start, end, doubts.MISMATCH if self.mismatch else doubts.POOR_FIT) for start, end in stretches]
        jumps = np.flatnonzero(self._route.operators[:, 0] == JUMPED).tolist()
        found += [
            (at, at + 1, JUMP) for at in jumps if not any(start <= at <= end + CATCHING_UP for start, end in stretches)
        ]
        return FrozenList(
            Record(start=start, end=end, reason=reason, misfit=float(self._regret[start:end].mean()))
            for start, end, reason in sorted(found)
        )

    def write_plan(self, path: PathLike) -> None:
        from plansight.runtime.plans.plan_file import write_plan

        write_plan(self._model, self.plan, path)

    @cached_property
    def _regret(self) -> Floats:
        scores = along(self._model, self._evidence, self._route.states)
        return np.clip(self._evidence.ceiling() - scores, 0, doubts.MAX_REGRET)
