from collections.abc import Sequence
from typing import Literal

from plansight.compiler.tasks._progression import Progression
from plansight.support.arrays import Floats, Ints

class Walker:
    work: int
    tries: int
    def __init__(
        self, progression: Progression, depth: int, seed: int, length: int, intent: Sequence[int] | None = None
    ) -> None: ...
    def draw(self, budget: int) -> tuple[int, Ints] | None: ...
    def search(
        self, begun: Ints, guide: Floats, noise: float, reach: int, budget: int
    ) -> tuple[int, Ints] | Literal[False] | None: ...
