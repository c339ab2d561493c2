"""Placing a small graph's nodes. NetworkX does it through SciPy, and the two take half a second to import."""

import numpy as np

from plansight.support.arrays import Array, Floats

ROUNDS = 40


def spread_out(size: int, edges: Array) -> Floats:
    """Points for a connected graph, about as far apart as their nodes are, and with their longest axis first.

    This is stress majorization (Gansner, Koren and North, 2004), started from classical scaling. O(size³).
    """
    if size == 1:
        return np.zeros((1, 2))
    steps = np.full((size, size), size, np.int16)
    steps[edges[:, 0], edges[:, 1]] = steps[edges[:, 1], edges[:, 0]] = 1
    np.fill_diagonal(steps, 0)
    for through in steps:  # Floyd and Warshall.
        np.minimum(steps, through[:, None] + through, out=steps)

    squares = steps.astype(float) ** 2
    spreads, axes = np.linalg.eigh(squares.mean(0) + squares.mean(1)[:, None] - squares.mean() - squares)
    places = axes[:, -2:] @ ([1, 1j] * np.sqrt(spreads[-2:].clip(0) / 2))
    places += 0.01 * np.exp(2.4j * np.arange(size))  # Nodes with the same neighbours would stay on one spot.
    pulls = 1 / np.where(steps, steps, np.inf)
    inverse = np.linalg.inv(np.diag((pulls**2).sum(1)) - pulls**2 + 1)  # The ones hold the centre still.
    for _ in range(ROUNDS):
        pushes = pulls / (np.abs(places[:, None] - places) + 1e-9)
        places = inverse @ (pushes.sum(1) * places - pushes @ places)
    points = np.column_stack([places.real, places.imag])
    turned: Floats = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    return turned
