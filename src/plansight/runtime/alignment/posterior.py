"""Forward–backward: the likelihood of a sequence, and each node's probability in each frame given all frames."""

from collections.abc import Iterator
from functools import partial
from threading import Event
from typing import NamedTuple

import numpy as np

from plansight.runtime.alignment._smoothing import smooth
from plansight.runtime.alignment.trellis import BLOCK_SCORES, WORTH_A_THREAD, Task, Trellis
from plansight.runtime.behaviour.chain import Chain
from plansight.runtime.threads import cores
from plansight.support.arrays import Floats, Ints, frozen

DEEPEST = 170  # Nats. The floor of `_chances.pxd` is 60 lower, which leaves room for the number of frames and nodes.


class Sweep(NamedTuple):
    """Logarithms: in each frame, of the path's node against the peak, and of the peak. Forward, of all paths."""

    own: Floats
    scale: Floats
    total: float


class Smoothed(NamedTuple):
    nodes: Ints
    confidence: Floats
    log_likelihood: float


def smoothed(chain: Chain, task: Task) -> Smoothed:
    """Each frame's most probable node. A tie goes to the lower one."""
    total, blocks = marginals(chain, task)
    path, confidence = np.empty(task.evidence.n_frames, np.int32), np.empty(task.evidence.n_frames)
    for start, block in blocks:
        part = slice(start, start + len(block))
        path[part], confidence[part] = block.argmax(axis=1), block.max(axis=1)
    return Smoothed(path, frozen(np.minimum(confidence, 1)), total)


def along(chain: Chain, task: Task, nodes: Ints, scores: Floats) -> Smoothed:
    """The confidence in a path, whose evidence is `scores`. The two sweeps store nothing, and can run side by side."""
    past, future = _both_ways(chain, task, nodes, linear=True)
    if not _is_certain(past, future):
        past, future = _both_ways(chain, task, nodes, linear=False)
    logs = past.own + past.scale + future.own + future.scale - past.total
    logs -= task.timing.weight * np.where(scores > -np.inf, scores, 0)
    return Smoothed(nodes, frozen(np.exp(np.minimum(logs, 0))), past.total)


def table(chain: Chain, task: Task) -> Floats:
    """Shape (frames, world states)."""
    probabilities = np.empty((task.evidence.n_frames, chain.n_states))
    for start, block in marginals(chain, task)[1]:
        probabilities[start : start + len(block)] = _by_state(chain, block)
    return probabilities


def marginals(chain: Chain, task: Task) -> tuple[float, Iterator[tuple[int, Floats]]]:
    """The log-likelihood, and blocks of frames: the first frame of each, and its probabilities (frames, nodes)."""
    forward = Trellis(chain, [task], np.float64, summing=True)
    return _total(forward, forward.run()), _blocks(forward, task)


def _both_ways(chain: Chain, task: Task, nodes: Ints, linear: bool) -> tuple[Sweep, Sweep]:
    stopped = Event()  # So that Ctrl-C need not wait for the other thread.
    sweep = partial(_sweep_along, chain, task, nodes, linear, stopped)
    if len(nodes) * chain.n_nodes < WORTH_A_THREAD or cores() < 2:
        return sweep(False), sweep(True)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        try:
            other = pool.submit(sweep, True)
            return sweep(False), other.result()
        finally:
            stopped.set()


def _sweep_along(chain: Chain, task: Task, nodes: Ints, linear: bool, stopped: Event, backward: bool) -> Sweep:
    trellis = Trellis(chain, [task], np.float64, summing=True, linear=linear, backward=backward, rolling=True)
    own = np.empty(len(nodes))
    for start, rows in trellis.sweep():
        if stopped.is_set():
            raise KeyboardInterrupt
        own[start : start + len(rows)] = rows[np.arange(len(rows)), nodes[start : start + len(rows)]]
    peaks = trellis.peaks[:, 0]
    scale = peaks[::-1].cumsum()[::-1] if backward else peaks.cumsum()
    if linear:
        return Sweep(np.log(own), scale, float(scale[-1] + np.log(rows[-1].sum())))
    trellis.require_possible()
    return Sweep(own - peaks, scale, _total(trellis, rows[-1]))


def _is_certain(past: Sweep, future: Sweep) -> bool:
    """Whether the floor of sums in probabilities did no harm.

    What it adds to a row of one sweep grows by no more than the other's scale, which must leave it far below the total.
    """
    reach = (past.scale + np.append(future.scale[1:], 0)).max(), (np.append(0, past.scale[:-1]) + future.scale).max()
    finite = min(past.total, future.scale[0]) > -np.inf
    return bool(finite and max(reach) < past.total + DEEPEST and min(past.own.min(), future.own.min()) > -DEEPEST)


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
    for (start, past), (_, future) in zip(forward.sweep_back(), backward.sweep(), strict=True):
        for at in range(0, len(past), size):
            scores = np.empty((min(size, len(past) - at), chain.n_states))
            task.evidence.score(start + at, scores)
            block = scores if chain.states is None else scores.take(chain.states, axis=1)
            smooth(past[at : at + size], future[at : at + size], task.timing.weight, block)
            yield start + at, block
