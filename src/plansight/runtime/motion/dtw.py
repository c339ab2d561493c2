"""Dynamic time warping."""

from typing import Any

import numpy as np

from plansight.errors import InputError, LimitError
from plansight.runtime.motion._dtw import Pair
from plansight.runtime.results import Result
from plansight.support.arrays import Array, Floats, frozen
from plansight.support.checks import require_count

MAX_CELLS = 2**31  # A path takes a byte for each.


class Warping(Result):
    """How two sequences match. The path and the mean distance are computed when first read."""

    KEYS = ("distance", "mean_distance", "path")
    distance: float
    _pair: Pair

    def __repr__(self) -> str:
        return f"<Warping at distance {self.distance:.6g}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"distance": self.distance, "_traced": self._trace()}

    @property
    def path(self) -> Array:
        """The matched frames (i, j), a row each. A tie goes to the diagonal, and then to the step in `a`."""
        return self._trace()[0]

    @property
    def mean_distance(self) -> float:
        """The mean Euclidean distance of the frames that `path` matches."""
        return self._trace()[1]

    def _trace(self) -> tuple[Array, float]:
        known = self.__dict__
        if "_traced" not in known:
            if self._pair.n_cells > MAX_CELLS:
                raise LimitError(
                    f"a path through more than {MAX_CELLS:,} pairs of frames is past the limit; give a band"
                )
            path, mean = self._pair.trace()
            known["_traced"] = frozen(path), mean
        traced: tuple[Array, float] = known["_traced"]
        return traced


def dtw(a: Any, b: Any, *, band: int | None = None, open_end: bool = False) -> Any:
    """Match two sequences, arrays (frames, dimensions) or (frames,). If `b` is several such arrays, a list is returned.

    `distance` is the root of the least sum of squared distances between matched frames. `path` has those
    frames (i, j), a row each, and `mean_distance` is their mean distance.
    band      How far apart the numbers of matched frames may be, beyond the difference of the lengths.
    open_end  `a` is still under way, and is matched to the best beginning of `b`.

    >>> found = dtw([0, 1, 1, 2], [0, 1, 2, 5], open_end=True)
    >>> found.distance, found.path.tolist()
    (0.0, [[0, 0], [1, 1], [2, 1], [3, 2]])
    """
    width = -1 if band is None else min(require_count("band", band, least=0), 2**40)
    pair = Pair(a, b, width, open_end)
    if pair.distance < 0:
        a = _frames(a, "a")
        if _is_several(b, a):
            return [dtw(a, _frames(each, f"b[{at}]"), band=band, open_end=open_end) for at, each in enumerate(b)]
        pair = Pair(a, b := _frames(b, "b"), width, open_end)
        if pair.distance < 0:
            raise InputError(f"a has shape {a.shape} and b {b.shape}, but both must be (frames, the same dimensions)")
    found = Warping()
    known = found.__dict__
    known["distance"], known["_pair"] = pair.distance, pair
    return found


def _is_several(b: Any, a: Floats) -> bool:
    if not isinstance(b, list | tuple):
        return np.ndim(b) == 3
    try:
        return bool(b) and (np.ndim(b[0]) == 2 or (a.ndim == np.ndim(b[0]) == 1 and len(b[0]) > 1))
    except ValueError:
        return True


def _frames(given: Any, name: str) -> Floats:
    from plansight.runtime.evidence.observations import as_array

    try:
        frames: Floats = as_array(given).astype(float)
    except InputError:
        raise InputError(f"{name} must be real numbers, with as many in each frame") from None
    if frames.ndim not in (1, 2) or not frames.size:
        raise InputError(f"{name} has shape {frames.shape}, but must be (frames, dimensions), with a frame or more")
    if len(bad := np.nonzero(~(np.abs(frames) < 1e100))[0]):
        raise InputError(f"frame {bad[0]} of {name} is {frames[bad[0]]}, but its numbers must be finite, within ±1e100")
    return frames
