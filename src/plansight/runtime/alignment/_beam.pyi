from typing import Any

from plansight.compiler._successors import Successors
from plansight.support.arrays import Array, Floats, Ints, Words

STAYED: int
JUMPED: int

class Expander:
    branching: float
    pruned: bool
    def __init__(self, successors: Successors) -> None: ...
    def advance(
        self,
        states: Words,
        best: Floats,
        mass: Floats,
        gains: Floats,
        ahead: Floats,
        stay: float,
        skip: float,
        jumps: Words,
        jump: float,
        width: int,
        depth: float,
    ) -> tuple[Any, ...]: ...

def likeliest(leads: Floats, offsets: Ints, groups: Ints, needed: Array, words: int) -> tuple[Words, bool]: ...
