"""Forward–backward: the likelihood of a sequence, and each node's probability in each frame given all frames."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plansight.arrays import Floats, Ints, frozen
from plansight.runtime.alignment._smoothing import smooth
from plansight.runtime.alignment.trellis import BLOCK_SCORES, Task, Trellis
from plansight.runtime.behaviour.chain import Chain


class Smoothed(NamedTuple):
    nodes: Ints
    confidence: Floats  # Of each node's world state.
    log_likelihood: float


def smoothed(chain: Chain, task: Task, nodes: Ints | None = None) -> Smoothed:
    """The confidence in a path; without one, in each frame's most probable node. A tie goes to the lower node."""
    total, blocks = marginals(chain, task)
    path = np.empty(task.evidence.n_frames, np.int32) if nodes is None else nodes
    confidence = np.empty(len(path))
    for start, block in blocks:
        part = slice(start, start + len(block))
        if nodes is None:
            path[part] = block.argmax(axis=1)
        states = path[part] if chain.states is None else chain.states[path[part]]
        confidence[part] = _by_state(chain, block)[np.arange(len(block)), states]
    return Smoothed(path, frozen(np.minimum(confidence, 1)), total)


def table(chain: Chain, task: Task) -> Floats:
    """Shape (frames, world states)."""
    probabilities = np.empty((task.evidence.n_frames, chain.n_states))
    for start, block in marginals(chain, task)[1]:
        probabilities[start : start + len(block)] = _by_state(chain, block)
    return probabilities


def log_likelihood(chain: Chain, task: Task) -> float:
    forward = Trellis(chain, [task], np.float64, summing=True)
    return _total(forward, forward.run(keep=False))


def marginals(chain: Chain, task: Task) -> tuple[float, Iterator[tuple[int, Floats]]]:
    """The log-likelihood, and blocks of frames: the first frame of each, and its probabilities (frames, nodes)."""
    forward = Trellis(chain, [task], np.float64, summing=True)
    return _total(forward, forward.run()), _blocks(forward, task)


def _by_state(chain: Chain, block: Floats) -> Floats:
    if chain.states is None:
        return block
    return np.array([np.bincount(chain.states, row, chain.n_states) for row in block])


def _total(forward: Trellis, last: Floats) -> float:
    return float(forward.peaks.sum() + np.log(np.exp(last - forward.peaks[-1, 0]).sum()))


def _blocks(forward: Trellis, task: Task) -> Iterator[tuple[int, Floats]]:
    chain = forward.chain
    backward = Trellis(chain, [task], np.float64, summing=True, backward=True)
    size = BLOCK_SCORES // chain.n_nodes + 1
    for (start, past), (_, future) in zip(forward.sweep_back(), backward.sweep(keep=False), strict=True):
        for at in range(0, len(past), size):
            scores = np.empty((min(size, len(past) - at), chain.n_states))
            task.evidence.score(start + at, scores)
            block = scores if chain.states is None else scores.take(chain.states, axis=1)
            smooth(past[at : at + size], future[at : at + size], task.timing.weight, block)
            yield start + at, block
