from typing import TypeAlias

from plansight.compiler.graph import Graph
from plansight.runtime.behaviour.costs import Reversed
from plansight.runtime.goals._policy import Policy
from plansight.support.arrays import Floats, Ints

_Belief: TypeAlias = tuple[Ints, Floats, Floats, float]

class Pruning:
    dropped: bool
    def __init__(self, least: float, n_states: int) -> None: ...

class Flow:
    def __init__(
        self, policy: Policy, graph: Graph, backward: Reversed, prior: Floats, gamma: float, has_dead_ends: bool
    ) -> None: ...
    def frame(
        self, belief: _Belief, scores: Floats, stay: float, skip: float, weight: float, back: bool
    ) -> _Belief: ...
    def entry(
        self,
        belief: _Belief,
        likelihoods: Floats,
        moving: float,
        staying: float,
        missed: float,
        tolerance: float,
        pruning: Pruning | None,
        back: bool,
    ) -> _Belief: ...
    def scaled(self, states: Ints, values: Floats, logs: Floats) -> _Belief: ...
    def settled(self, states: Ints, values: Floats, back: bool) -> Floats: ...
    def joined(self, past: _Belief, future: _Belief) -> tuple[Ints, Floats, Floats, float]: ...
    def spending(self, belief: _Belief, n_actions: int) -> Floats: ...
