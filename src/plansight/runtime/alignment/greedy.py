"""The greedy method of Morgan and Muise (Canadian AI 2023), which follows each frame's top k states."""

import numpy as np

from plansight.runtime.alignment import _paths
from plansight.runtime.alignment.trellis import BLOCK_SCORES, Task, unexplained
from plansight.runtime.behaviour.chain import Chain
from plansight.support.arrays import Ints


def greedy(chain: Chain, task: Task, k: int) -> Ints:
    n_frames, k = task.evidence.n_frames, min(k, chain.n_nodes)
    nodes, values = np.empty((n_frames, k), np.int32), np.empty((n_frames, k))
    scores = np.empty((min(n_frames, BLOCK_SCORES // chain.n_nodes + 1), chain.n_nodes))
    for start in range(0, n_frames, len(scores)):
        block = scores[: n_frames - start]
        task.evidence.score(start, block)
        if start == 0 and task.start is not None and block[0, task.start] == -np.inf:
            raise unexplained(0)
        _paths.top_k(block, nodes[start:], values[start:])
    if (impossible := values[:, 0] == -np.inf).any():
        raise unexplained(int(impossible.argmax()))
    start = -1 if task.start is None else task.start
    return _paths.greedy(chain.forward, chain.degrees, nodes, values, task.timing, start)
