from plansight.runtime.behaviour._edges import Edges
from plansight.support.arrays import Array, Floats, Ints

VITERBI: int
LOGARITHMS: int
PROBABILITIES: int

def advance(
    edges: Edges,
    rows: Array,
    scores: list[Array],
    floor: float,
    timings: Floats,
    peaks: Floats,
    mode: int,
    starting: bool,
    states: Ints | None = None,
    edge_scores: Array | None = None,
) -> bool: ...
