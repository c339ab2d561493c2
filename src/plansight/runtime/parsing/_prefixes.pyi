from collections.abc import Sequence

from plansight.compiler.sentences.automaton import Automaton
from plansight.runtime.parsing._earley import Chart
from plansight.runtime.parsing._frames import Frames
from plansight.support.arrays import Floats

class Search:
    best: float
    unexplored: float
    reviving: bool
    def __init__(
        self,
        frames: Frames,
        automaton: Automaton,
        finals: Floats,
        chart: Chart | None,
        derivations: bool,
        margin: float,
    ) -> None: ...
    @property
    def work(self) -> int: ...
    @property
    def has_ended(self) -> bool: ...
    def restart(self, quota: int, reach: float) -> None: ...
    def advance(self, work: int) -> float: ...
    def follow(self, sentence: Sequence[int] | None) -> None: ...
    def dive(self) -> None: ...
    def found(self) -> dict[tuple[int, ...], float]: ...
