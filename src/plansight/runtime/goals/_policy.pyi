from plansight.compiler.graph import Graph
from plansight.support.arrays import Flags, Floats

class Policy:
    def __init__(
        self, graph: Graph, to_go: Floats, arrived: Flags, beta: float, lapse: float, prices: Floats
    ) -> None: ...
    def choices(self, state: int, layer: int) -> list[float]: ...
