"""Slow and plain versions of what the motion kernels compute."""

from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import dijkstra


def warp(a, b, band=None, open_end=False):
    """The DTW distance, by the textbook's table."""
    n, m = len(a), len(b)
    table = np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0
    costs = ((a[:, None] - b[None]) ** 2).sum(axis=2)
    for i in range(n):
        low = 0 if band is None else i - band - max(0, n - m)
        high = m if band is None else i + band + (0 if open_end else max(0, m - n)) + 1
        for j in range(max(0, low), min(m, high)):
            table[i + 1, j + 1] = costs[i, j] + min(table[i, j], table[i, j + 1], table[i + 1, j])
    return np.sqrt(table[n].min() if open_end else table[n, m])


def crossings(start, ends, cells):
    """Whether the segment to each end meets each closed unit square, by clipping it to the square's two slabs."""
    steps = ends - start
    steps = np.where(steps == 0, 1e-300, steps)[:, None]
    first, second = (cells - start) / steps, (cells + 1 - start) / steps
    return np.minimum(first, second).max(axis=2).clip(0) <= np.maximum(first, second).min(axis=2).clip(max=1)


def clearance(blocked, path):
    """The least distance, in cells, from a path to a blocked cell or to the outside."""
    cells, least = np.argwhere(np.pad(blocked, 1, constant_values=True))[:, ::-1] - 1.0, np.inf
    for a, b in pairwise(path):
        near = cells[((cells > np.minimum(a, b) - 12) & (cells < np.maximum(a, b) + 12)).all(axis=1)]
        if len(near):
            if crossings(a, b[None], near).any():
                return 0.0
            corners = (near[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]).reshape(-1, 2)
            along = ((corners - a) @ (b - a) / max(1e-300, (b - a) @ (b - a))).clip(0, 1)
            gaps = [a + along[:, None] * (b - a) - corners, *(end - end.clip(near, near + 1) for end in (a, b))]
            least = min(least, np.hypot(*np.vstack(gaps).T).min())
    return least


def shortest_lengths(blocked, points):
    """Between each two points, for a walker of no size: Dijkstra on the visibility graph of the convex corners."""
    walled = np.pad(blocked, 1, constant_values=True)
    quarters = np.array([walled[:-1, :-1], walled[:-1, 1:], walled[1:, :-1], walled[1:, 1:]])
    ys, xs = np.nonzero(quarters.sum(axis=0) == 1)
    away = np.array([[1, 1], [-1, 1], [1, -1], [-1, -1]])[quarters[:, ys, xs].argmax(axis=0)]
    nodes = np.vstack([points, np.column_stack([xs, ys]) + 1e-6 * away])
    inner = walled[:-2, 1:-1] & walled[2:, 1:-1] & walled[1:-1, :-2] & walled[1:-1, 2:]
    cells = np.argwhere(blocked & ~inner)[:, ::-1].astype(float)
    lengths = np.zeros((len(nodes), len(nodes)))
    for at, node in enumerate(nodes):
        others = np.arange(at + 1, len(nodes))
        nearest_first = cells[np.abs(cells - node).sum(axis=1).argsort()]
        for part in np.split(nearest_first, [16, 64, 256, 1024, 4096]):
            others = others[~crossings(node, nodes[others], part).any(axis=1)]
        lengths[at, others] = np.hypot(*(nodes[others] - node).T)
    return dijkstra(lengths, directed=False, indices=range(len(points)))[:, : len(points)]
