from plansight.compiler._successors import Successors
from plansight.support.arrays import Array, Floats, Ints, Words

class Search:
    n_states: int
    n_expanded: int
    n_transitions: int
    def __init__(self, successors: Successors, operator_actions: Ints) -> None: ...
    def advance(
        self,
        states: Words,
        slots: Words,
        offsets: Ints,
        targets: Ints,
        operators: Ints,
        costs: Floats | None,
        work: int,
    ) -> int: ...

def index_states(states: Words, slots: Words) -> None: ...
def move_slots(old: Words, new: Words) -> None: ...
def find_states(states: Words, slots: Words, sought: Words) -> Ints: ...
def cheapest(offsets: Ints, targets: Ints, costs: Floats, goals: Array) -> float: ...
