from plansight.support.arrays import Floats, Ints

class Edges:
    n_nodes: int
    width: int
    def __init__(
        self, n_nodes: int, sources: Ints, targets: Ints, probabilities: Floats, labels: Ints | None
    ) -> None: ...

def random_walk(offsets: Ints, targets: Ints) -> tuple[Ints, Ints]: ...
