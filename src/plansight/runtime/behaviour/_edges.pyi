from numpy.typing import DTypeLike

from plansight.support.arrays import Array, Floats, Ints

class Edges:
    n_nodes: int
    width: int
    def __init__(
        self, n_nodes: int, sources: Ints, targets: Ints, probabilities: Floats, labels: Ints | None
    ) -> None: ...
    def weights(self, dtype: DTypeLike, logarithms: bool) -> Array: ...

def random_walk(offsets: Ints, targets: Ints) -> tuple[Ints, Ints]: ...
