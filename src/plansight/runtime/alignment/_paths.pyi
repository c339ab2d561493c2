from plansight.arrays import Array, Floats, Ints
from plansight.runtime.behaviour._edges import Edges
from plansight.runtime.behaviour.chain import Timing

DIRECT: int
STAYED: int
UNCONNECTED: int

def backtrack(
    edges: Edges, rows: Array, lane: int, timing: Timing, path: Ints, edge_scores: Array | None = None
) -> None: ...
def find_routes(edges: Edges, path: Ints, timing: Timing) -> tuple[Floats, Ints]: ...
def top_k(scores: Floats, nodes: Ints, values: Floats) -> None: ...
def greedy(edges: Edges, degrees: Ints, nodes: Ints, values: Floats, timing: Timing, start: int) -> Ints: ...
