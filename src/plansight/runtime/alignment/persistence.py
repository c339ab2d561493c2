"""How long a perceiver's errors last, as the number of frames that are worth one independent frame."""

from functools import lru_cache

import numpy as np

from plansight.runtime.numeric import scatter
from plansight.support.arrays import Array, Floats, Ints

SKETCH = 32
MIN_RETURNS = 6


def of_misfit(residuals: Floats) -> float:
    """From how well each frame fits: 1 + 2·Σ autocorrelations, for as long as they stand above chance."""
    centred = residuals - residuals.mean()
    variance, chance, total = float(centred @ centred), len(centred) ** -0.5, 1.0
    if variance < 1e-6 * len(centred):
        return 1.0
    for lag in range(1, min(60, len(centred) // 4)):
        correlation = float(centred[lag:] @ centred[:-lag]) / variance - chance
        if correlation <= 0:
            break
        total += 2 * correlation
    return total


def of_noise(sketches: Array, path: Ints) -> float | None:
    """From how much more alike two frames of one visit to a state are than two frames of separate visits.

    This also sees errors that the path has followed, and which so leave no misfit. None if there are too few returns.
    """
    order = np.argsort(path, kind="stable")
    same = path[order[:-1]] == path[order[1:]]
    first, second = order[:-1][same], order[1:][same]
    distances, stayed = np.square(sketches[first] - sketches[second]).sum(axis=1), second - first == 1
    if min(stayed.sum(), (~stayed).sum()) < MIN_RETURNS:
        return None
    near, far = float(distances[stayed].mean()), float(distances[~stayed].mean())
    if far < 1e-6:
        return 1.0
    # Wrongly decoded frames alone give a correlation of up to a quarter.
    correlation = max(0.0, (0.75 - near / far) / 0.75) * stayed.sum() / len(path)
    return float((1 + correlation) / (1 - correlation))


def sketch(scores: Array) -> Array:
    """A few random sums of each frame's scores, which keep the distances between frames and ignore a common offset."""
    frames, size = scores.shape
    width = min(SKETCH, size)
    used = (scores if scores.min() >= -1e4 else np.maximum(scores, -1e4))[:, : size // width * width]
    sums: Array = np.einsum("fpw,pw->fw", used.reshape(frames, -1, width), _signs(size // width, width))
    return sums


@lru_cache(4)
def _signs(parts: int, width: int) -> Array:
    signs = (12**0.5 * (scatter(parts, width) - 0.5)).astype(np.float32)
    return signs - signs.mean(axis=0) if parts > 1 else signs
