from plansight.runtime.behaviour._edges import Edges
from plansight.support.arrays import Array, Floats, Ints

def advance(
    edges: Edges,
    rows: Array,
    scores: list[Array],
    floor: float,
    timings: Floats,
    peaks: Floats,
    summing: bool,
    starting: bool,
    states: Ints | None = None,
    edge_scores: Array | None = None,
) -> bool: ...
