from plansight.compiler._successors import Successors
from plansight.runtime.goals._relaxed import Relaxed
from plansight.support.arrays import Array, Flags, Ints, Words

def landmarks(relaxed: Relaxed, starts: Array, sought: Ints) -> Flags: ...
def search(
    relaxed: Relaxed,
    successors: Successors,
    start: Words,
    goal: int,
    condition: int,
    prices: Array,
    greed: float,
    boost: int,
    budget: int,
) -> tuple[list[int] | None, bool]: ...
