from plansight.support.arrays import Array, Floats, Ints

def closures(
    offsets: Ints, targets: Ints, weights: Floats, sources: Ints, wanted: Array, summing: bool, limit: int
) -> tuple[Ints, Ints, Floats] | None: ...
