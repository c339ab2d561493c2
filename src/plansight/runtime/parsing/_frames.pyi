from collections.abc import Iterable

from plansight.runtime.parsing.pace import Pace
from plansight.support.arrays import Floats

class Frames:
    n_frames: int
    def __init__(self, scores: Floats, pace: Pace, summing: bool, ongoing: bool) -> None: ...
    def parsing(self, sentence: Iterable[int]) -> tuple[Floats, float]: ...
