from collections.abc import Collection
from typing import Any

from plansight.support.arrays import Floats, Ints

IGNORED: int
UNREAD: int

def laid_out(cells: Collection[Any], atoms: Ints, n_atoms: int, logits: bool) -> Floats | None: ...
def picked(row: Floats, atoms: Ints, groups: list[Ints], tolerance: float) -> Floats | None: ...
