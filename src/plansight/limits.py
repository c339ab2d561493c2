"""Every limit that a user may raise, and the error for passing one. docs/limits.md says what each counts.

Read `value` where it is needed, never at import. Constants that only tune an algorithm stay beside it.
"""

import sys
from numbers import Real

from plansight.errors import InputError, LimitError, suggest

ALL: dict[str, "Limit"] = {}


class Limit:
    def __init__(self, name: str, default: int, unit: str, ceiling: int = 2**62) -> None:
        """`ceiling` is the most that the code can take, whatever the machine."""
        self.name, self.default, self.unit, self.ceiling = name, default, unit, ceiling
        self.value = default
        ALL[name] = self

    def check(self, amount: float, subject: object, advice: str = "") -> None:
        """`subject` is a file or a noun, such as "the map". `advice` is what else to try, such as "make it coarser"."""
        if amount > self.value:
            raise self.error(subject, advice)

    def error(self, subject: object, advice: str = "") -> LimitError:
        raising = f"raise it with --limit {self.name}=N, or ps.set_limits({self.name}=N) in Python"
        remedy = ", or ".join(filter(None, [advice, raising if self.value < self.ceiling else ""]))
        return LimitError(f"{subject} is past the limit of {self.value:,} {self.unit}; {remedy or 'it is the highest'}")


# Files.
MODEL_BYTES = Limit("model_bytes", 256_000_000, "bytes")
TEXT_BYTES = Limit("text_bytes", 2**30, "bytes")
NESTING = Limit("nesting", 200, "levels of nesting", 900)
ARCHIVE_BYTES = Limit("archive_bytes", 2**30, "unpacked bytes")
ARCHIVE_FILES = Limit("archive_files", 10_000, "files")
PIXELS = Limit("pixels", 80_000_000, "pixels", 2**31)
FRAMES = Limit("frames", 100_000_000, "frames")
VALUES = Limit("values", 2**30, "values")

# Models.
GROUND = Limit("ground", 10_000_000, "ground atoms, actions and methods")
STATES = Limit("states", 5_000_000, "states")
EXPORT_EDGES = Limit("export_edges", 3_000_000, "edges")

# Jobs.
GOALS = Limit("goals", 10_000, "goals")
GOAL_CELLS = Limit("goal_cells", 2**27, "values")
SEARCH = Limit("search", 6_000_000, "moves of search")
PLAN_STATES = Limit("plan_states", 1_000_000, "states of search", 2**30)
PARSE_BYTES = Limit("parse_bytes", 2**31, "bytes")
PICTURES = Limit("pictures", 20_000_000, "pictures")
TRAINING_BYTES = Limit("training_bytes", 2**33, "bytes")

# Scenes.
MAP_CELLS = Limit("map_cells", 2**26, "cells", 2**28)
SCENE_BYTES = Limit("scene_bytes", 4_000_000, "bytes")
PLACES = Limit("places", 2000, "places, objects and facts")
STRIDES = Limit("strides", 200_000, "strides")
HYPOTHESES = Limit("hypotheses", 300_000, "hypotheses", 2**31 - 1)
BOXES = Limit("boxes", 1000, "boxes")


def set_limits(**values: float) -> dict[str, int]:
    """Raise or lower limits by name, for the whole process. Returns every limit as it was before.

    >>> before = set_limits(text_bytes=4e9)
    >>> set_limits(**before)["text_bytes"]
    4000000000
    """
    for name, value in values.items():
        if name not in ALL:
            raise InputError(f"there is no limit '{name}'{suggest(name, ALL) or '; they are ' + ', '.join(ALL)}")
        if isinstance(value, bool) or not isinstance(value, Real) or not 1 <= value <= ALL[name].ceiling:
            raise InputError(f"the limit {name} must be a number from 1 to {ALL[name].ceiling:,}, not {value!r}")
    before = {name: limit.value for name, limit in ALL.items()}
    for name, value in values.items():
        ALL[name].value = int(value)
    if NESTING.value > NESTING.default:  # Formulas are read by recursion, a few calls to a level.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 5 * NESTING.value))
    return before
