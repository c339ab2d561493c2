"""What a strategy may ask of any evidence."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from plansight.support.arrays import Array, Floats, Ints


class Evidence(ABC):
    """Scores are logarithms, and are computed for a block of frames when it is asked for."""

    kind: str
    n_frames: int
    n_columns: int

    @abstractmethod
    def score(self, start: int, out: Array) -> None:
        """Fill `out`, of shape (frames, world states) and either float type, from frame `start` on."""

    def raw(self) -> tuple[Array, float] | None:
        """If the scores are just log max(array, floor): the array, contiguous and unchecked, and the floor."""
        return None

    def score_edges(self, start: int, count: int, dtype: np.dtype[Any]) -> Array | None:
        """Scores (count, labels + 1) of the edges that lead to each frame, and last of staying; None if there are none.

        The rows for frame 0 and for frame `n_frames` may be asked for, and are not used.
        """
        return None

    @abstractmethod
    def along(self, states: Ints) -> Floats:
        """The score of one state in each frame."""

    @abstractmethod
    def ceiling(self) -> Floats:
        """The score of each frame's own best reading, whether or not that is a reachable state."""

    @abstractmethod
    def excerpt(self, frames: slice | Array, columns: Ints | None = None) -> "Evidence":
        """Some frames alone, with their columns in another order if one is given."""

    def seal(self, states: Ints) -> None:  # noqa: B027
        """Called when a result keeps this for later. Evidence that borrows the user's array protects itself."""

    def check_seal(self, states: Ints) -> None:  # noqa: B027
        """Raise if the evidence has changed since `seal`."""
