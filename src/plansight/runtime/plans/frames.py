"""Frames of states or atoms, for a filter that meets its states as it goes."""

from contextlib import suppress

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.search import Transitions
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, UnexplainedError
from plansight.runtime.alignment.fitting import PILOT, Given, fit
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.evidence.observations import Table
from plansight.runtime.plans.filtering import small_graph
from plansight.runtime.plans.observers import Account, Camera
from plansight.runtime.plans.recogniser import Recogniser
from plansight.support.arrays import Floats, Words

SKIP, TRIAL_FRAMES = 0.05, 100  # With no graph to fit on, `stay` is read off a first pass over so many frames.


class Frames:
    """Evidence on the graph if that is small or the columns are its nodes, and otherwise on the states it names."""

    def __init__(self, model: HierarchicalModel, table: Table, reading: Reading) -> None:
        self.model = model
        graph = small_graph(model)
        if graph is None and (states := Interpreter(model, reading).named_states(table)) is not None:
            graph = _graph_of(model, np.vstack([states, np.full(model.successors.words, 2**64 - 1, np.uint64)]))
        self.graph = graph or model.graph()
        self.evidence = Interpreter(self.graph, reading)(table)
        if not isinstance(self.evidence, AtomEvidence):
            self._twins = np.arange(self.graph.n_states) if self.graph.twins is None else self.graph.twins

    def camera(self, timing: Timing, from_start: bool, evidence: Evidence | None = None) -> Camera:
        shown = evidence or self.evidence

        def score(frame: int, states: Words) -> Floats:
            if isinstance(shown, AtomEvidence):
                shown.over(_graph_of(self.model, states)).score(frame, out := np.empty((1, len(states))))
                scores: Floats = out[0]
                return scores
            shown.score(frame, out := np.empty((1, self.graph.n_states)))
            best = np.full(self.graph.n_states, -np.inf)
            np.maximum.at(best, self._twins, out[0])
            return best[self.graph.find(states)]  # A state that is not listed takes the last, which stands for all.

        return Camera(score, shown.n_frames, self.model.n_actions, timing, from_start)

    def timing(self, given: Given, from_start: bool) -> Timing:
        if given.stay is not None or self.graph.twins is not None:
            return fit(random_walker(self.graph), self.evidence, 0 if from_start else None, given)
        excerpt = self.evidence.excerpt(slice(TRIAL_FRAMES))
        pilot = self.trial(excerpt, given.over(PILOT), from_start)
        moves = np.count_nonzero(pilot.done()[1] > 0) if pilot else excerpt.n_frames / 2
        stay = max(0.02, 1 - (moves + 0.5) / excerpt.n_frames)
        # The errors of a perceiver outlast a frame, so the many frames of one state count as a few.
        return given.over(Timing(stay, SKIP, min(1.0, (4 * (1 - stay)) ** 0.5)))

    def trial(self, evidence: Evidence, timing: Timing, from_start: bool) -> Recogniser | None:
        with suppress(UnexplainedError, LimitError):
            return Recogniser(self.model, [Account(self.camera(timing, from_start, evidence))], -1)
        return None


def _graph_of(model: HierarchicalModel, states: Words) -> Graph:
    nothing = np.empty(0, np.int32)
    return Graph(model, Transitions(states, np.zeros(len(states) + 1, np.int32), nothing, nothing, None))
