from plansight.compiler.tasks._progression import Progression
from plansight.support.arrays import Floats, Ints

class Chart:
    progression: Progression
    pruned: bool
    recording: bool
    work: int
    lost: float
    def __init__(
        self,
        progression: Progression,
        depth: int,
        traits: Floats,
        sharing: bool,
        proving: bool = False,
        recording: bool = False,
    ) -> None: ...
    @property
    def n_frames(self) -> int: ...
    @property
    def n_items(self) -> int: ...
    def advance(
        self,
        lead: Floats,
        scan: Floats,
        stay: float,
        rest: float,
        miss: float,
        budget: int,
        left: float = ...,
        next_state: int = -1,
    ) -> None: ...
    def states(self) -> Ints: ...
    def weigh(self, scores: Floats) -> None: ...
    def finish(
        self, frame: int, lead: Floats, miss: float, tagging: bool, budget: int, floor: float = ...
    ) -> tuple[bool, Floats]: ...
    def foresee(self, frame: int, lead: Floats, scan: Floats, budget: int) -> tuple[bool, Floats]: ...
    def mark(self) -> int: ...
    def forget(self, mark: int) -> None: ...
