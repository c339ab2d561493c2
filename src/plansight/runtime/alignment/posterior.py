"""Forward–backward: the likelihood of a sequence, and each node's probability in each frame given all frames.

Paths are summed in probabilities, which is fast. If the two sweeps cannot then prove that the floor of those did no
harm, as after a jump under sharp evidence, they are done again in logarithms.
"""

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
TIED = 1 - 1e-11  # Probabilities in this ratio differ by rounding alone.


class Smoothed(NamedTuple):
    nodes: Ints
    confidence: Floats
    log_likelihood: float


class Sweep(NamedTuple):
    """Logarithms: in each frame, of the highest score, and of a path's node against that. Forward, of all paths."""

    scale: Floats
    own: Floats
    total: float


def smoothed(chain: Chain, task: Task) -> Smoothed:
    """Each frame's most probable node. A tie goes to the lower one."""
    total, blocks = marginals(chain, task)
    path, confidence = np.empty(task.evidence.n_frames, np.int32), np.empty(task.evidence.n_frames)
    for start, block in blocks:
        part = slice(start, start + len(block))
        confidence[part] = block.max(axis=1)
        path[part] = (block >= TIED * confidence[part, None]).argmax(axis=1)
    return Smoothed(path, frozen(np.minimum(confidence, 1)), total)


def along(chain: Chain, task: Task, nodes: Ints, scores: Floats) -> Smoothed:
    """The confidence in a path, whose evidence is `scores`. The two sweeps store nothing, and can run side by side."""
    past, future = _both_ways(chain, task, nodes, linear=True)
    if not _is_certain(past.scale, future.scale, past.total) or min(past.own.min(), future.own.min()) < -DEEPEST:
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
    make = partial(Trellis, chain, [task], np.float64, summing=True)
    if chain.states is None and chain.labels is None and task.last is None:
        forward, backward = make(linear=True), make(linear=True, backward=True)
        total = _total(forward, forward.run(check=False))
        backward.run(check=False)
        if _is_certain(_scale(forward), _scale(backward), total):
            return total, _blocks(forward, backward, task)
        del forward, backward
    forward = make()
    return _total(forward, forward.run()), _blocks(forward, make(backward=True), task)


def _is_certain(past: Floats, future: Floats, total: float) -> bool:
    """What the floor adds to one sweep's row grows by at most the other's scale; it must stay far below the total."""
    reach = max((past + np.append(future[1:], 0)).max(), (np.append(0, past[:-1]) + future).max())
    return bool(min(total, future[0]) > -np.inf and reach < total + DEEPEST)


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
    if not linear:
        trellis.require_possible()
    total = np.nan if backward else _total(trellis, rows[-1])
    return Sweep(_scale(trellis), np.log(own) if linear else own - trellis.peaks[:, 0], total)


def _scale(trellis: Trellis) -> Floats:
    peaks = trellis.peaks[:, 0]
    return peaks[::-1].cumsum()[::-1] if trellis.backward else peaks.cumsum()


def _total(forward: Trellis, last: Floats) -> float:
    shares = last if forward.linear else np.exp(last - forward.peaks[-1, 0])
    return float(forward.peaks.sum() + np.log(shares.sum()))


def _by_state(chain: Chain, block: Floats) -> Floats:
    if chain.states is None:
        return block
    return np.array([np.bincount(chain.states, row, chain.n_states) for row in block])


def _blocks(forward: Trellis, backward: Trellis, task: Task) -> Iterator[tuple[int, Floats]]:
    chain = forward.chain
    size = BLOCK_SCORES // chain.n_nodes + 1
    for (start, past), (_, future) in zip(forward.sweep_back(), backward.sweep(), strict=True):
        for at in range(0, len(past), size):
            scores = np.empty((min(size, len(past) - at), chain.n_states))
            task.evidence.score(start + at, scores)
            block = scores if chain.states is None else scores.take(chain.states, axis=1)
            smooth(past[at : at + size], future[at : at + size], forward.linear, task.timing.weight, block)
            yield start + at, block
